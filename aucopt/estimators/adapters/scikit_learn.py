"""The adapters of scikit-learn's and scikit-survival's estimators."""

import math
import warnings
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import InputError, check_number
from aucopt.estimators.adapters.base import Adapter
from aucopt.estimators.pipelines import needs_many_outputs
from aucopt.estimators.refusals import NEEDS_MANY_LABELS
from aucopt.pairs.target import CensoredTarget, Kind, Target

# Above this many rows, the boosting libraries find their bins from a random sample.
MOST_ROWS_BINNED_WHOLE = 200_000
# An unpenalised logistic fit is checked for separated classes after these numbers of steps.
_CHECKED_AFTER = (15, 45)


class ScikitLearn(Adapter):
    """The adapter of any scikit-learn estimator that has no adapter of its own."""

    warns_unless_converged = True
    needs_a_matrix = True

    @property
    def takes_weights(self) -> bool:
        # A catch-all argument, as in `LarsCV`, is only for the splitter's metadata.
        return self.fit_takes("sample_weight")

    def refusal(self, target: Target) -> str | None:
        reason = super().refusal(target)
        if reason is None and needs_many_outputs(self.estimator):
            return NEEDS_MANY_LABELS
        return reason

    def as_input(self, X: Matrix) -> Matrix:
        X = super().as_input(X)
        if hasattr(X, "toarray") and self._needs_dense():
            raise InputError(
                f"{type(self.estimator).__name__} takes no sparse input, and this table is too "
                "large to be made dense. Select columns with features=top_k."
            )
        return X


class _Linear(ScikitLearn):
    """The base adapter of scikit-learn's linear models, which need no copy of their input."""

    family = "linear"

    def as_input(self, X: Matrix) -> Matrix:
        return X


class LinearSvm(_Linear):
    """The adapter of scikit-learn's `LinearSVC`."""

    penalty_setting = "C"

    def match_penalty(self, l2: float, target: Target, weights: Floats | None) -> None:
        check_number("The SVM's l2", l2)
        # At zero, each row's squared hinge has a curvature of 2.
        total = len(target.labels) if weights is None else weights.sum()
        self.estimator.set_params(C=float(1 / (4 * l2 * total)))

    def is_random(self, shape: tuple[int, int]) -> bool:
        """Tell whether liblinear will shuffle the rows, as all its solvers but the primal do."""
        svm = self.estimator
        has_primal = svm.loss == "squared_hinge" and svm.penalty == "l2"
        takes_primal = not svm.dual or (svm.dual == "auto" and shape[0] >= shape[1])
        return not (has_primal and takes_primal and svm.multi_class == "ovr")


class HistogramBoosting(ScikitLearn):
    """The adapter of scikit-learn's histogram gradient boosting, classifier or regressor."""

    family = "histogram trees"

    @property
    def uses_usual_loss(self) -> bool:  # type: ignore[override]
        return self.estimator.loss in ("log_loss", "squared_error")

    def for_kind(self, kind: Kind, is_named: bool) -> Adapter:
        if not (is_named and kind.target == "ordered" and self.is_classifier):
            return self
        from sklearn.ensemble import HistGradientBoostingRegressor

        settings = {key: value for key, value in self.settings.items() if key != "loss"}
        if settings.pop("class_weight") is not None:
            return self
        return HistogramBoosting(HistGradientBoostingRegressor(**settings))

    def is_random(self, shape: tuple[int, int]) -> bool:
        trees = self.estimator
        return bool(
            shape[0] > MOST_ROWS_BINNED_WHOLE or trees.max_features < 1 or trees.early_stopping
        )


class Logistic(_Linear):
    """The adapter of scikit-learn's `LogisticRegression`.

    With no penalty, separable classes have no optimum. The fit then ends once they are separated,
    and counts as not converged.
    """

    uses_usual_loss = True
    penalty_setting = "C"
    _separated = False

    def __init__(self, estimator: Any) -> None:
        super().__init__(estimator)
        settings = self.settings
        self._inverse_penalty: Any = settings.get("C")
        if not isinstance(self._inverse_penalty, Real):  # From 1.10, alpha = 1/C replaces C.
            alpha = settings.get("alpha")
            self._inverse_penalty = math.inf if alpha == 0 else 1 / (alpha or 1.0)
        if settings.get("penalty", "l2") is None:
            self._inverse_penalty = math.inf

    def is_random(self, shape: tuple[int, int]) -> bool:
        solver = self.settings.get("solver", "lbfgs")
        if solver == "auto":  # The default from 1.10. With no L1 penalty it is L-BFGS.
            return self.settings.get("l1_ratio") != 0
        return solver not in ("lbfgs", "newton-cg", "newton-cholesky")

    def match_penalty(self, l2: float, target: Target, weights: Floats | None) -> None:
        total = len(target.labels) if weights is None else weights.sum()
        contrasts = target.contrasts(weights)
        shares = np.array([np.average(each.target.positive, weights=weights) for each in contrasts])
        if self.estimator.class_weight == "balanced":
            shares[:] = 1 / max(len(contrasts), 2)
        # At zero, the summed log loss has a curvature of total·p·(1 − p) for a positive share p.
        penalty = (2 * l2 * total * shares * (1 - shares)).mean()
        self._inverse_penalty = float(1 / penalty) if l2 else math.inf
        self.estimator.set_params(C=self._inverse_penalty)

    def start_from(self, fitted: Adapter) -> None:
        if "warm_start" in self.settings:
            self.estimator.set_params(warm_start=True)
            self.estimator.coef_ = fitted.estimator.coef_.copy()
            self.estimator.intercept_ = fitted.estimator.intercept_.copy()

    @property
    def takes_directions(self) -> bool:
        settings = self.settings
        is_ridge = (
            settings.get("penalty") in ("l2", "deprecated", None) and not settings["l1_ratio"]
        )
        return is_ridge and settings["fit_intercept"]

    def constrain(self, signs: Floats) -> None:
        from aucopt.estimators.regression import SignedLogistic

        self.estimator = SignedLogistic(
            signs.astype(int).tolist(), self._inverse_penalty, self.estimator.class_weight
        )

    def fit(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        unpenalised = self._inverse_penalty == math.inf
        y = self.labels(target)
        if unpenalised and self.settings.get("solver") == "newton-cg":
            self._fit_until_separated(X, y, weights)
        else:
            super().fit(X, target, weights)
        self._separated = unpenalised and self._separates(X, y, weights)

    def _fit_until_separated(self, X: Matrix, y: Any, weights: Floats | None) -> None:
        """Fit an unpenalised logistic regression, stopping early if it separates the classes.

        Separation is checked at growing iteration caps. Each attempt starts afresh, since a warm
        start would not give exactly scikit-learn's fit.
        """
        model = self.estimator
        max_iter = model.max_iter
        for steps in _CHECKED_AFTER:
            if isinstance(max_iter, int) and steps < max_iter:
                with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                    model.set_params(max_iter=steps).fit(X, y, sample_weight=weights)
                model.set_params(max_iter=max_iter)
                if model.n_iter_[0] < steps or self._separates(X, y, weights):
                    return
        model.fit(X, y, sample_weight=weights)

    def _separates(self, X: Matrix, y: Any, weights: Floats | None) -> bool:
        """Tell whether the fitted model separates the classes of the training rows perfectly."""
        counted = True if weights is None else weights > 0
        if len(self.estimator.coef_) > 1 or y.max() > 1:
            return not ((self.estimator.predict(X) != y) & counted).any()
        scores = X @ self.estimator.coef_[0]
        return bool(scores[(y == 1) & counted].min() > scores[(y == 0) & counted].max())

    def converged(self, caught: Sequence[warnings.WarningMessage]) -> bool | None:
        # Newton-CG gives up with an ordinary warning.
        gave_up = any("Line Search failed" in str(warning.message) for warning in caught)
        return False if self._separated or gave_up else super().converged(caught)

    @property
    def remedy(self) -> str:
        if self._inverse_penalty != math.inf:
            return super().remedy
        if self._separated:
            cause = "it separates the training classes, and has no optimum"
        else:
            cause = "it may have no optimum"
        return f"With no penalty {cause}. Give it a penalty, such as C=1, or set tune=true."


class ScikitSurvival(Adapter):
    """The adapter of scikit-survival's models, which take events and times in a structured `y`.

    Most of them predict a risk. The others predict a time, whose sign is reversed for a score.
    """

    # A survival model that is built on a classifier inherits a decision_function. That runs the
    # wrong way, so it must not be used.
    is_classifier = False

    def __init__(self, estimator: Any) -> None:
        super().__init__(estimator)
        is_cox = type(estimator).__name__.startswith("Cox")
        self.scores_log_hazards = is_cox or getattr(estimator, "loss", None) == "coxph"

    @property
    def gives_scores(self) -> bool:
        return hasattr(self.estimator, "predict")

    def refusal(self, target: Target) -> str | None:
        return None if target.type == "censored" else "is a survival model"

    def labels(self, target: Target) -> Any:
        assert isinstance(target, CensoredTarget)
        y = np.empty(len(target.times), [("event", bool), ("time", float)])
        y["event"], y["time"] = target.event, target.times
        return y

    def fit_keywords(self, target: Target, weights: Floats | None) -> dict[str, Any]:
        return {} if weights is None else {"sample_weight": weights}

    @property
    def score_sign(self) -> int:
        return 1 if getattr(self.estimator, "_predict_risk_score", True) else -1
