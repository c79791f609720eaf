"""A fitted estimator as one function from features to scores."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from aucopt.core.arrays import Floats, Matrix
from aucopt.estimators.adapters.base import Adapter
from aucopt.scorers.portable import Portable

_MOST_CHECKED_ROWS = 2000


@dataclass(frozen=True)
class Scorer:
    """Scores rows with a fitted estimator, or with `plain` numbers that give the same scores."""

    adapter: Adapter
    plain: Portable | None = None

    @property
    def estimator(self) -> Any:
        return self.adapter.estimator

    @property
    def coef(self) -> Floats | None:
        """Return the coefficients of a linear score, or None if the scorer has none."""
        return self.plain.coef if self.plain else None

    @property
    def gives_probabilities(self) -> bool:
        return self.adapter.gives_probabilities

    def __call__(self, X: Matrix) -> Floats:
        if self.plain:
            return self.plain.scores(X)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            scores = np.asarray(self.adapter.scores(self.adapter.as_input(X)), float)
        return scores.ravel() if scores.size == X.shape[0] else scores


def scorer_for(adapter: Adapter, X: Matrix) -> Scorer:
    """Return a `Scorer` for a fitted estimator, by its extracted coefficients or trees if possible.

    Those must match the estimator on rows from all over X and, unless it is linear, far outside it.
    Otherwise the scorer calls the estimator.
    """
    by_estimator = Scorer(adapter)
    is_matrix = X.ndim == 2 and not hasattr(X, "columns")
    plain = adapter.portable(X.shape[1]) if is_matrix else None
    if plain is None:
        return by_estimator
    sample = X[:: X.shape[0] // _MOST_CHECKED_ROWS + 1]
    trials = [sample]
    if adapter.family != "linear":
        trials += [30 * sample[:50], -30 * sample[:50]]
    for rows in trials:
        try:
            expected = by_estimator(rows)
        except ValueError:  # The estimator refuses rows that plain numbers would score.
            return by_estimator
        if not np.abs(plain.scores(rows) - expected).max() <= 1e-9 * np.abs(expected).max():
            return by_estimator
    return Scorer(adapter, plain)
