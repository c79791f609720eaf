"""The base class of adapters, which also serves any estimator about which nothing is known."""

import warnings
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import has_fit_parameter

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import CautionWarning, InputError
from aucopt.core.known_settings import settings_of
from aucopt.core.messages import Setting
from aucopt.estimators.inner_splits import split_by
from aucopt.estimators.pipelines import is_a, parts_of, tags_of
from aucopt.estimators.refusals import NEEDS_GROUPS
from aucopt.pairs.ranks import dense_ranks
from aucopt.pairs.relations import Relations
from aucopt.pairs.target import CensoredTarget, Kind, Target
from aucopt.scorers.portable import Portable

_MOST_DENSE_CELLS = 200_000_000
# A fit with one of these catch-all arguments may pass sample weights on.
_OPEN_ARGUMENTS = ("fit_params", "params", "kwargs", "kw")
_DIRECTION_SETTINGS = ("signs", "monotonic_cst", "monotone_constraints")

# Rankers take whole grades from 0, and have a gain for no more than this many.
_MOST_GRADES = 31

# For each key of a run's record, the attribute of a fitted estimator that supplies it.
_SOLVER_FACTS = {
    "iterations": "n_iter_",
    "calls": "n_calls_",
    "stop_reason": "stop_reason_",
    "objective_value": "objective_value_",
    "duality_gap": "duality_gap_",
    "proven_optimal": "proven_optimal_",
    "minimizer": "minimizer_",
}


class Adapter:
    """The interface through which a study fits and scores an estimator of any library.

    This class follows scikit-learn's conventions and takes the safe answer to everything else: the
    fit is random, it can overfit, and it does not report convergence. A subclass states what is
    known of one library, by overriding methods and by setting these attributes:

    - `family` names the kind of model, if it is known. Losses are compared within a family, and a
      "linear" model with ample rows is taken not to overfit.
    - `uses_usual_loss` is true for the loss that users fit anyway: log loss, squared error or Cox's
      partial likelihood.
    - `warns_unless_converged` is true if a fit that gives no ConvergenceWarning has converged.
    - `penalty_setting` names the estimator's own penalty, such as `C`. If an objective leaves that
      setting empty and has the key `l2`, or tuning searches `l2`, the study calls `match_penalty`.
      This attribute is read from the class.
    - `needs_a_matrix` is true if the estimator takes only rows and columns. Otherwise it gets
      images and other arrays in their own shape.
    - `takes_a_horizon` is true if the estimator turns censored times into "event by the horizon or
      not" by itself. Otherwise the study does that, and gives it two weighted classes.
    - `has_an_output_per_score` is true if one fit gives a score for every class or label, even for
      those that the training rows lack, as a network does.
    - `scores_log_hazards` is true if the score is a log hazard ratio, as under Cox's loss. Risks at
      a horizon then get the complementary log-log link.
    - `network` is set by `fit` to the trained PyTorch scorer, if there is one, so that the study
      can store its weights.
    - `held_out_rows` is set by `fit` to the positions in X of any rows that it kept out of
      training, so that the study can calibrate on them.

    Parameters
    ----------
    estimator : object
        An unfitted estimator. The adapter may change its settings.

    Examples
    --------
    >>> class Steady(Adapter):
    ...     def is_random(self, shape):
    ...         return False
    >>> Adapter(object()).is_random((9, 2)), Steady(object()).is_random((9, 2))
    (True, False)
    """

    family: str | None = None
    uses_usual_loss = False
    warns_unless_converged = False
    penalty_setting: ClassVar[str | None] = None
    needs_a_matrix = False
    takes_a_horizon = False
    has_an_output_per_score = False
    scores_log_hazards = False
    network: Any = None
    held_out_rows: Any = None

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @property
    def settings(self) -> dict[str, Any]:
        """Return the parameters of the estimator and its parts, as `set_params` takes them."""
        return settings_of(self.estimator)

    @property
    def is_classifier(self) -> bool:
        """Tell whether the estimator has `decision_function` or `predict_proba` once fitted."""
        return self._will_have("classifier", "decision_function", "predict_proba")

    def _will_have(self, role: str, *methods: str) -> bool:
        """Tell whether the estimator has one of these methods, or hides it until it is fitted.

        Only an estimator whose tags declare `role`, such as "classifier", is taken to hide one.
        """
        if any(hasattr(self.estimator, name) for name in methods):
            return True
        kind = type(self.estimator)
        defined = [getattr(kind, name) for name in (*methods, "__getattr__") if hasattr(kind, name)]
        # Where scikit-learn's own code hides a method, as under hard voting, no fit brings it back.
        packages = {str(getattr(method, "__module__", "")).partition(".")[0] for method in defined}
        return bool(packages - {"sklearn"}) and self._role == role

    @property
    def _role(self) -> str | None:
        tags = tags_of(self.estimator)
        return None if tags is None else tags.estimator_type

    @property
    def is_ranker(self) -> bool:
        """Tell whether `fit` takes query groups, as the boosting libraries' rankers do."""
        is_declared = getattr(type(self.estimator), "_estimator_type", None) == "ranker"
        return self.fit_takes("group") or (is_declared and self.fit_takes("group_id"))

    @property
    def gives_scores(self) -> bool:
        """Tell whether the estimator can score rows, as a classifier, regressor or ranker can."""
        if self.is_classifier:
            return True
        predicts = self._will_have("regressor", "predict")
        return predicts and self._role in (None, "regressor", "ranker")

    @property
    def gives_probabilities(self) -> bool:
        """Tell whether the method `scores` returns probabilities, and not raw margins."""
        return self.is_classifier and not hasattr(self.estimator, "decision_function")

    @property
    def score_sign(self) -> int:
        """Return −1 if `predict` gives a survival time, which falls with the risk, and else 1."""
        return 1

    def fit_takes(self, argument: str) -> bool:
        """Tell whether the estimator's `fit` has a parameter named `argument`."""
        return has_fit_parameter(self.estimator, argument)

    def for_kind(self, kind: Kind, is_named: bool) -> "Adapter":
        """Return the adapter to use for a kind of target, which by default is this adapter.

        A subclass may swap the estimator, such as a classifier for its regressor when the target is
        ordered. It should do so only if `is_named`, which means that a config names the estimator
        and the user did not give an object.
        """
        return self

    def refusal(self, target: Target) -> str | None:
        """Return the reason why the estimator cannot fit a target, or None if it can.

        The text follows the method's name in a sentence, as in "logistic is a classifier".
        """
        kind = target.kind
        if self.is_ranker and not kind.is_within:
            return NEEDS_GROUPS
        if kind.is_within and not self.fit_takes("within"):
            for part in parts_of(self.estimator):
                if has_fit_parameter(part, "within"):
                    return f"would not pass within on to its {type(part).__name__}"
        if self.is_classifier:
            return None if kind.has_classes else "is a classifier"
        if kind.target == "censored":
            return None if self.fit_takes("event") else "takes no event in its fit"
        is_regressor = self._will_have("regressor", "predict") and not self.fit_takes("within")
        return "is no classifier" if kind.has_roc_curve and is_regressor else None

    @property
    def is_survival_model(self) -> bool:
        """Tell whether the estimator gets the full censored times, even if there is a horizon."""
        return self.fit_takes("event")

    @property
    def learns_an_offset(self) -> bool:
        """Tell whether the fit learns an intercept, which a pairwise loss cannot do."""
        return True

    @property
    def takes_weights(self) -> bool:
        """Tell whether the estimator's `fit` takes a weight for each row.

        A ranker counts as taking none, since its weights may be for whole groups.
        """
        return not self.is_ranker and any(map(self.fit_takes, ("sample_weight", *_OPEN_ARGUMENTS)))

    @property
    def why_no_weights(self) -> str:
        """Return the words that follow a method's name if `takes_weights` is false."""
        return "takes no sample weights"

    @property
    def direction_setting(self) -> str | None:
        """Return the name of the estimator's parameter for monotone constraints, or None.

        Such a parameter takes −1, 0 or 1 for each feature.
        """
        return next((key for key in _DIRECTION_SETTINGS if key in self.settings), None)

    @property
    def takes_directions(self) -> bool:
        """Tell whether the estimator can keep its score monotone in chosen features."""
        return self.direction_setting is not None

    def is_random(self, shape: tuple[int, int]) -> bool:
        """Tell whether another seed could give another fit to the same table of this `shape`."""
        return True

    def seed(self, seed: int, replace_own: bool = False) -> None:
        """Set every `random_state` that is None to `seed`, in the estimator and its parts.

        With `replace_own`, the outer estimator's `random_state` is replaced even if it is set.
        """
        changes, settings = {}, self.settings
        for key, value in settings.items():
            # CatBoost has a second name for its seed, and refuses to be given both.
            other_name = key.removesuffix("state") + "seed"
            is_seed = key.split("__")[-1] == "random_state" and settings.get(other_name) is None
            if is_seed and (value is None or (replace_own and key == "random_state")):
                changes[key] = seed
        if changes:
            self.estimator.set_params(**changes)

    def match_penalty(self, l2: float, target: Target, weights: Floats | None) -> None:
        """Set the estimator's penalty to shrink as much as `l2` does in the pairwise logistic fit.

        An adapter that names a `penalty_setting` must implement this. To convert between the two
        scales, note that at zero coefficients the pairwise logistic loss has a curvature of one
        half for a standardised feature.
        """
        raise NotImplementedError

    def start_from(self, fitted: "Adapter") -> None:
        """Let the next fit start from a fit to the same rows under a stronger penalty.

        Tuning calls this to save time. By default it does nothing.
        """

    def make_quicker(self) -> None:
        """Lower any setting that buys only the last digits of the training figure.

        A study calls this before the further fits that calibrate a model. By default it does
        nothing.
        """

    def split_by(self, relations: Relations, target: Target, weights: Floats | None) -> None:
        """Make any inner split of the next fit respect the groups and times of its rows.

        A study calls this just before `fit`, unless the rows are independent.
        """
        split_by(self.estimator, relations, target, weights)

    def constrain(self, signs: Floats) -> None:
        """Make the score rise with the features whose sign is 1, and fall where it is −1.

        A feature whose sign is 0 keeps any constraint that the estimator has already. Refuse signs
        that contradict such a constraint.
        """
        key = str(self.direction_setting)
        existing = self.settings.get(key)
        if existing is not None:
            if np.shape(existing) != signs.shape or (np.multiply(existing, signs) < 0).any():
                raise InputError(
                    f"{key} disagrees with ",
                    Setting("dataset.increasing"),
                    " and decreasing; remove it.",
                )
            signs = np.where(signs == 0, existing, signs)
        form = list if is_a(self.estimator, "CatBoost") else tuple  # CatBoost refuses a tuple.
        self.estimator.set_params(**{key: form(signs.astype(int).tolist())})

    def as_input(self, X: Matrix) -> Matrix:
        """Return a copy of the feature matrix, made dense if the estimator takes no sparse input.

        Runs share the matrix, so the estimator must not be able to change it.
        """
        is_sparse = hasattr(X, "toarray")
        if is_sparse and X.shape[0] * X.shape[1] <= _MOST_DENSE_CELLS and self._needs_dense():
            return X.toarray()
        return X.copy()

    def _needs_dense(self) -> bool:
        tags = tags_of(self.estimator)
        return tags is not None and not tags.input_tags.sparse

    def fit(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        """Fit the wrapped estimator to X and a target, sorting a ranker's rows by group first."""
        if self.is_ranker and target.within is not None:
            order = np.argsort(target.within, kind="stable")
            X = X.iloc[order] if hasattr(X, "iloc") else X[order]
            target = target.take(order)
            weights = None if weights is None else weights[order]
        self.estimator.fit(X, self.labels(target), **self.fit_keywords(target, weights))

    def labels(self, target: Target) -> Any:
        """Return the target in the form that the estimator's `fit` takes as `y`."""
        return _ranker_grades(target) if self.is_ranker else target.for_fitting()

    def fit_keywords(self, target: Target, weights: Floats | None) -> dict[str, Any]:
        """Return the keyword arguments that give the estimator's `fit` weights, events and groups.

        An estimator that takes no groups is fitted to all rows pooled, as its users would fit it.
        """
        keywords: dict[str, Any] = {} if weights is None else {"sample_weight": weights}
        if isinstance(target, CensoredTarget):
            keywords["event"] = target.event.copy()
        if target.within is not None and self.is_ranker:
            if self.fit_takes("group"):
                keywords["group"] = np.unique(target.within, return_counts=True)[1]
            else:  # CatBoost takes each row's group, and not the groups' sizes.
                keywords["group_id"] = target.within.copy()
        elif target.within is not None and self.fit_takes("within"):
            keywords["within"] = target.within.copy()
        return keywords

    def converged(self, caught: Sequence[warnings.WarningMessage]) -> bool | None:
        """Tell whether the last fit converged, or return None if that cannot be known.

        `caught` holds the warnings that the fit gave.
        """
        if hasattr(self.estimator, "converged_"):
            return bool(self.estimator.converged_)
        if any(issubclass(warning.category, ConvergenceWarning) for warning in caught):
            return False
        return True if self.warns_unless_converged else None

    @property
    def remedy(self) -> str:
        """Return a sentence of advice for the user about a fit that did not converge."""
        return "Allow it more iterations, or give it a stronger penalty."

    def solver_facts(self) -> dict[str, Any]:
        """Return a dict of the fitted estimator's convergence figures, such as its iterations."""
        facts = {key: getattr(self.estimator, name, None) for key, name in _SOLVER_FACTS.items()}
        if facts["iterations"] is not None:
            facts["iterations"] = int(np.max(facts["iterations"]))
        return {key: value for key, value in facts.items() if value is not None}

    def scores(self, X: Matrix) -> Floats:
        """Score rows with the fitted estimator.

        A higher score means more likely positive, a larger target, or an earlier event.
        """
        if self.gives_probabilities:
            return self.estimator.predict_proba(X)[:, 1]
        if self.is_classifier:
            return self.estimator.decision_function(X)
        return self.score_sign * self.estimator.predict(X)

    def portable(self, width: int) -> Portable | None:
        """Return the fitted model as plain coefficients or trees, or None if it has no such form.

        `width` is the number of features. The caller checks that the result gives the same scores
        as the estimator.
        """
        coef = getattr(self.estimator, "coef_", None)
        if self.gives_probabilities or not isinstance(coef, np.ndarray) or coef.size % width:
            return None
        if coef.size > width:
            coef = coef.reshape(-1, width)
            intercepts = np.zeros(len(coef)) + getattr(self.estimator, "intercept_", 0.0)
            return Portable(coef.astype(float), None, intercepts.tolist())
        return Portable(coef.ravel().astype(float), None, self.intercept())

    @property
    def why_not_portable(self) -> str:
        """Return a sentence that tells the user why the fitted model cannot be stored."""
        name = type(self.estimator).__name__
        return f"{name} is neither linear nor LightGBM, so model.json cannot hold it."

    def intercept(self) -> float:
        """Return the fitted estimator's intercept, or 0 if it has none."""
        return float(np.ravel(getattr(self.estimator, "intercept_", 0.0))[0])


def _ranker_grades(target: Target) -> Any:
    """Convert a target to the small whole relevance grades that a learning-to-rank model takes.

    A target with too many distinct values is cut into quantiles, with a warning.
    """
    values = np.asarray(target.labels, float)
    if np.isin(values, np.arange(_MOST_GRADES)).all():
        return values.astype(int)
    ranks = dense_ranks(values)
    if ranks.max() < _MOST_GRADES:
        return ranks
    warnings.warn(
        f"A ranker takes {_MOST_GRADES} grades at most, so it is fitted to the target's quantiles.",
        CautionWarning,
        stacklevel=2,
    )
    return np.searchsorted(np.sort(values), values) * _MOST_GRADES // len(values)
