"""scikit-learn's own estimators, and scikit-survival's."""

import math
import warnings
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import InputError
from aucopt.estimators.adapters.base import Adapter
from aucopt.pairs.target import CensoredTarget, Kind, Target

# Above this many rows, the boosting libraries find their bins from a random sample.
BINNED_WHOLE = 200_000
_CHECKED_AFTER = (15, 45)


class ScikitLearn(Adapter):
    warns_unless_converged = needs_a_matrix = True

    def as_input(self, X: Matrix) -> Matrix:
        X = super().as_input(X)
        if hasattr(X, "toarray") and self._needs_dense():
            raise InputError(
                f"{type(self.estimator).__name__} takes no sparse input, and this table is too "
                "large to be made dense. Select columns with features=top_k."
            )
        return X


class _Linear(ScikitLearn):
    family = "linear"

    def as_input(self, X: Matrix) -> Matrix:
        return X


class LinearSvm(_Linear):
    def is_random(self, shape: tuple[int, int]) -> bool:
        """liblinear shuffles in every solver but the primal one."""
        svm = self.estimator
        has_primal = svm.loss == "squared_hinge" and svm.penalty == "l2"
        takes_primal = not svm.dual or (svm.dual == "auto" and shape[0] >= shape[1])
        return not (has_primal and takes_primal and svm.multi_class == "ovr")


class HistogramBoosting(ScikitLearn):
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
        return bool(shape[0] > BINNED_WHOLE or trees.max_features < 1 or trees.early_stopping)


class Logistic(_Linear):
    """With no penalty, separable classes have no optimum, and the fit ends once they separate."""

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
        is_balanced = self.estimator.class_weight == "balanced"
        each = target.contrasts(weights)
        shares = np.array([np.average(own.target.positive, weights=weights) for own in each])
        if is_balanced:
            shares[:] = 1 / max(len(each), 2)
        bend = (2 * l2 * total * shares * (1 - shares)).mean()
        self._inverse_penalty = float(1 / bend) if l2 else math.inf
        self.estimator.set_params(C=self._inverse_penalty)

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
        unpenalised, y = self._inverse_penalty == math.inf, self.labels(target)
        if unpenalised and self.settings.get("solver") == "newton-cg":
            self._fit_until_separated(X, y, weights)
        else:
            super().fit(X, target, weights)
        self._separated = unpenalised and self._separates(X, y, weights)

    def _fit_until_separated(self, X: Matrix, y: Any, weights: Floats | None) -> None:
        """Each attempt starts afresh, since a warm start would not give scikit-learn's very fit."""
        model, most = self.estimator, self.estimator.max_iter
        for steps in _CHECKED_AFTER:
            if isinstance(most, int) and steps < most:
                with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                    model.set_params(max_iter=steps).fit(X, y, sample_weight=weights)
                model.set_params(max_iter=most)
                if model.n_iter_[0] < steps or self._separates(X, y, weights):
                    return
        model.fit(X, y, sample_weight=weights)

    def _separates(self, X: Matrix, y: Any, weights: Floats | None) -> bool:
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
        cause = (
            "it separates the training classes, and has no optimum"
            if self._separated
            else "it may have no optimum"
        )
        return f"With no penalty {cause}. Give it a penalty, such as C=1, or set tune=true."


class ScikitSurvival(Adapter):
    """It takes the events inside a structured `y`, and predicts a risk or else a time."""

    # One that is built on a classifier has its decision_function, which runs the other way.
    is_classifier = False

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
