"""The exact count of won pairs as a function of the coefficients, built to be called often."""

import numpy as np

from aucopt.core.arrays import Flags, Floats
from aucopt.core.compiled import kernel
from aucopt.metrics.auc import count_pairs, near_one, weigh_pairs

_BLOCK = 1024


@kernel
def _column_scores(columns: Floats, coef: Floats, scores: Floats) -> None:
    """The sums of `linear_scores`, bit for bit, but vectorised across rows."""
    for start in range(0, len(scores), _BLOCK):
        out = scores[start : start + _BLOCK]
        out[:] = 0.0
        paired = len(coef) - len(coef) % 2
        for j in range(0, paired, 2):
            first, second = (
                columns[j, start : start + _BLOCK],
                columns[j + 1, start : start + _BLOCK],
            )
            a, b = coef[j], coef[j + 1]
            for i in range(len(out)):
                out[i] = (out[i] + first[i] * a) + second[i] * b
        if paired < len(coef):
            first, a = columns[paired, start : start + _BLOCK], coef[paired]
            for i in range(len(out)):
                out[i] += first[i] * a


class PairCounter:
    """Counts the pairs that ``X @ coef`` wins, with `tie_credit` for each tied pair."""

    def __init__(self, X: Floats, positive: Flags, weights: Floats | None, tie_credit: float):
        rows = np.concatenate([np.flatnonzero(positive), np.flatnonzero(~positive)])
        n_pos = int(positive.sum())
        self._columns = np.ascontiguousarray(X[rows].T)
        self._scores = np.empty(len(rows))
        self._sides = self._scores[:n_pos], self._scores[n_pos:]
        self._tie_credit = tie_credit
        self._weights = None
        self.pairs = float(n_pos * (len(rows) - n_pos))
        if weights is not None:
            self._weights = near_one(weights[positive]), near_one(weights[~positive])
            self.pairs = float(self._weights[0].sum() * self._weights[1].sum())

    def __call__(self, coef: Floats) -> float:
        _column_scores(self._columns, coef, self._scores)
        won, tied = (
            count_pairs(*self._sides)
            if self._weights is None
            else weigh_pairs(*self._sides, *self._weights)
        )
        return won + self._tie_credit * tied
