"""Fitting any scikit-learn classifier to encoded training rows, and scoring with it."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from aucopt.core.arrays import Flags, Floats, Matrix
from aucopt.core.clock import working_seconds
from aucopt.core.linear import linear_scores
from aucopt.estimators.foreign import as_input, weight_arguments
from aucopt.records.trees import Tree, tree_scores, trees_of


@dataclass(frozen=True)
class Scorer:
    """`coef` or `trees` are set if they and the intercept alone give the estimator's scores."""

    estimator: Any
    coef: Floats | None = None
    trees: list[Tree] | None = None
    intercept: float = 0.0

    @property
    def is_portable(self) -> bool:
        return self.coef is not None or self.trees is not None

    @property
    def gives_probabilities(self) -> bool:
        return not hasattr(self.estimator, "decision_function") and not _is_lightgbm(self.estimator)

    def __call__(self, X: Matrix) -> Floats:
        if self.coef is not None:
            return linear_scores(X, self.coef) + self.intercept
        if self.trees is not None:
            return tree_scores(X, self.trees) + self.intercept
        X = as_input(self.estimator, X)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            if self.gives_probabilities:
                return np.asarray(self.estimator.predict_proba(X)[:, 1], float)
            if _is_lightgbm(self.estimator):
                return np.asarray(self.estimator.predict(X, raw_score=True), float)
            return np.asarray(self.estimator.decision_function(X), float).ravel()


def _is_lightgbm(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("lightgbm")


@dataclass(frozen=True)
class Fit:
    scorer: Scorer
    seconds: float
    converged: bool
    warnings: list[str]


def fit_estimator(
    estimator: Any, name: str, X: Matrix, positive: Flags, weights: Floats | None
) -> Fit:
    extra, rows = weight_arguments(estimator, weights, name), as_input(estimator, X)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        # `objective.C` is our own setting, so its users cannot act on this advice.
        warnings.filterwarnings("ignore", "'C' was deprecated", FutureWarning)
        start = working_seconds()
        estimator.fit(rows, positive.astype(int), **extra)
        seconds = max(working_seconds() - start, 0.0)
    capped = [w for w in caught if issubclass(w.category, ConvergenceWarning)]
    others = dict.fromkeys(" ".join(str(w.message).split()) for w in caught if w not in capped)
    converged = bool(getattr(estimator, "converged_", not capped))
    return Fit(_plainest(estimator, X[:200]), seconds, converged, list(others))


def _plainest(estimator: Any, sample: Matrix) -> Scorer:
    """A scorer of plain numbers if it agrees with the estimator, and otherwise the estimator."""
    own = Scorer(estimator)
    if own.gives_probabilities or hasattr(sample, "columns"):
        return own
    coef: Any = getattr(estimator, "coef_", None)
    trees = trees_of(estimator)
    is_linear = isinstance(coef, np.ndarray) and coef.size == sample.shape[1]
    if not is_linear and trees is None:
        return own
    intercept = float(np.ravel(getattr(estimator, "intercept_", 0.0))[0])
    plain = Scorer(estimator, np.ravel(coef).astype(float) if is_linear else None, trees, intercept)
    expected = own(sample)
    agrees = np.abs(plain(sample) - expected).max() <= 1e-9 * max(np.abs(expected).max(), 1e-300)
    return plain if agrees else own
