"""The adapter of an estimator about which nothing is known."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import InputError
from aucopt.core.linear import linear_scores
from aucopt.core.trees import Tree, tree_scores

_MOST_DENSE_CELLS = 200_000_000
_OPEN_ARGUMENTS = ("fit_params", "params", "kwargs", "kw")
_DIRECTION_SETTINGS = ("signs", "monotonic_cst", "monotone_constraints")

_SOLVER_FACTS = {
    "iterations": "n_iter_",
    "calls": "n_calls_",
    "stop_reason": "stop_reason_",
    "objective_value": "objective_value_",
    "duality_gap": "duality_gap_",
    "proven_optimal": "proven_optimal_",
    "minimizer": "minimizer_",
}


class Portable(NamedTuple):
    """A fitted model as plain numbers: coefficients or trees, and an intercept."""

    coef: Floats | None
    trees: list[Tree] | None
    intercept: float

    def scores(self, X: Matrix) -> Floats:
        if self.coef is not None:
            return linear_scores(X, self.coef) + self.intercept
        return tree_scores(X, self.trees or []) + self.intercept


class Adapter:
    """What a study may assume of an estimator, and how it fits and scores it.

    This class follows scikit-learn's conventions and takes the safe answer to everything else:
    the estimator is random, it can overfit, and it does not report convergence. A subclass states
    what is known of one library.

    Parameters
    ----------
    estimator : object
        Unfitted, and the adapter's own to change.

    Examples
    --------
    >>> class Steady(Adapter):
    ...     def is_random(self, shape):
    ...         return False
    >>> Adapter(object()).is_random((9, 2)), Steady(object()).is_random((9, 2))
    (True, False)
    """

    # Whether a fit that gives no ConvergenceWarning has converged.
    warns_unless_converged = False
    # The kind of model, if known. Losses are compared within a family, and ample rows keep a
    # "linear" one from overfitting.
    family: str | None = None
    uses_usual_loss = False

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @property
    def settings(self) -> dict[str, Any]:
        return self.estimator.get_params() if hasattr(self.estimator, "get_params") else {}

    @property
    def gives_scores(self) -> bool:
        return any(hasattr(self.estimator, name) for name in ("decision_function", "predict_proba"))

    @property
    def gives_probabilities(self) -> bool:
        """Whether `scores` are probabilities, and not margins."""
        return not hasattr(self.estimator, "decision_function")

    @property
    def learns_an_offset(self) -> bool:
        """False under a pairwise loss, which does not change if every score is shifted."""
        return True

    @property
    def takes_weights(self) -> bool:
        return any(
            has_fit_parameter(self.estimator, k) for k in ("sample_weight", *_OPEN_ARGUMENTS)
        )

    @property
    def direction_setting(self) -> str | None:
        """The setting that takes −1, 0 or 1 for each feature, if there is one."""
        return next((key for key in _DIRECTION_SETTINGS if key in self.settings), None)

    @property
    def takes_directions(self) -> bool:
        return self.direction_setting is not None

    def is_random(self, shape: tuple[int, int]) -> bool:
        """Whether another seed could give another fit to the same rows, of this shape."""
        return True

    def seed(self, seed: int, replace_own: bool = False) -> None:
        """Give `seed` to each `random_state` that is unset, or also to its own default."""
        unset = {
            key: seed
            for key, value in self.settings.items()
            if key.split("__")[-1] == "random_state"
            and (value is None or (replace_own and "__" not in key))
        }
        if unset:
            self.estimator.set_params(**unset)

    def constrain(self, signs: Floats) -> None:
        """Hold the score monotone in the features with a sign. The others keep their setting."""
        key = str(self.direction_setting)
        own = self.settings.get(key)
        if own is not None:
            if np.shape(own) != signs.shape or (np.multiply(own, signs) < 0).any():
                raise InputError(
                    f"{key} disagrees with dataset.increasing and decreasing; remove it."
                )
            signs = np.where(signs == 0, own, signs)
        self.estimator.set_params(**{key: tuple(signs.astype(int).tolist())})

    def as_input(self, X: Matrix) -> Matrix:
        """A copy of X, since runs share it, in a form that the estimator takes."""
        is_sparse = hasattr(X, "toarray")
        if is_sparse and X.shape[0] * X.shape[1] <= _MOST_DENSE_CELLS and self._needs_dense():
            return X.toarray()
        return X.copy()

    def _needs_dense(self) -> bool:
        has_tags = hasattr(self.estimator, "__sklearn_tags__")
        return has_tags and not get_tags(self.estimator).input_tags.sparse

    def fit(self, X: Matrix, y: Any, weights: Floats | None) -> None:
        extra = {} if weights is None else {"sample_weight": weights}
        self.estimator.fit(X, y, **extra)

    def converged(self, caught: Sequence[warnings.WarningMessage]) -> bool | None:
        """From the fit's warnings; None if it cannot be told."""
        if hasattr(self.estimator, "converged_"):
            return bool(self.estimator.converged_)
        if any(issubclass(warning.category, ConvergenceWarning) for warning in caught):
            return False
        return True if self.warns_unless_converged else None

    @property
    def remedy(self) -> str:
        """What to do about a fit that did not converge."""
        return "Allow it more iterations, or give it a stronger penalty."

    def solver_facts(self) -> dict[str, Any]:
        """What the fitted estimator says of its search, for the record."""
        facts = {key: getattr(self.estimator, name, None) for key, name in _SOLVER_FACTS.items()}
        if facts["iterations"] is not None:
            facts["iterations"] = int(np.max(facts["iterations"]))
        return {key: value for key, value in facts.items() if value is not None}

    def scores(self, X: Matrix) -> Floats:
        """Higher means more likely positive."""
        if self.gives_probabilities:
            return self.estimator.predict_proba(X)[:, 1]
        return self.estimator.decision_function(X)

    def portable(self, width: int) -> Portable | None:
        """The fit as plain numbers, if it may be such. The caller checks their scores."""
        coef = getattr(self.estimator, "coef_", None)
        if self.gives_probabilities or not isinstance(coef, np.ndarray) or coef.size != width:
            return None
        return Portable(coef.ravel().astype(float), None, self._intercept())

    @property
    def why_not_portable(self) -> str:
        name = type(self.estimator).__name__
        return f"{name} is neither linear nor LightGBM, which model.json holds."

    def _intercept(self) -> float:
        return float(np.ravel(getattr(self.estimator, "intercept_", 0.0))[0])
