"""The exact count of won pairs as a function of the coefficients, built to be called often.

Only the smaller class is sorted. Each row of the larger class looks up how many of those lie below
it, starting from a grid over their range, so a call costs less than a sort of all the rows.
"""

import numpy as np

from aucopt.core.arrays import Flags, Floats
from aucopt.core.compiled import kernel
from aucopt.metrics.weighted import near_one, weigh_pairs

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


@kernel
def _count_by_lookup(few: Floats, many: Floats) -> tuple[int, int]:
    """Pairs in which `many`'s value is the greater, and tied pairs. Only `few` is sorted.

    An even grid over the bulk of `few` says where each value's search starts, and three
    steps of bisection nearly always end it.
    """
    distinct = np.full(len(few) + 9, np.inf)
    below = np.empty(len(few) + 2, np.int64)
    size = 0
    for k in range(len(few)):
        if k == 0 or few[k] != few[k - 1]:
            distinct[size], below[size] = few[k], k
            size += 1
    below[size] = below[size + 1] = len(few)

    last = 4.0 * size
    low, high = distinct[size // 50], distinct[size - 1 - size // 50]
    scale = last / (high - low) if 1e-290 < high - low < np.inf else 1.0
    first = np.zeros(4 * size + 2, np.uint32)
    for k in range(size):
        first[int(min(max((distinct[k] - low) * scale, 0.0), last)) + 1] += 1
    total = 0
    for cell in range(len(first)):
        total += first[cell]
        first[cell] = total

    # One loop for each stage keeps the searches independent, so the processor overlaps them.
    cells = np.empty(len(many), np.uint32)
    for i in range(len(many)):
        cells[i] = np.int32(min(max((many[i] - low) * scale, 0.0), last))
    places = np.empty(len(many), np.uint32)
    for i in range(len(many)):
        places[i] = first[cells[i]]
    for stride in (4, 2, 1):
        for i in range(len(many)):
            ahead = distinct[np.uint64(places[i]) + np.uint64(stride - 1)]
            places[i] += np.uint32(ahead < many[i]) * np.uint32(stride)

    greater = tied = 0
    one = np.uint64(1)
    for i in range(len(many)):
        at, value = np.uint64(places[i]), many[i]
        if distinct[at] < value:
            span = np.uint64(first[cells[i] + 1]) - at
            while span > one:
                half = span >> one
                at += np.uint64(distinct[at + half] < value) * half
                span -= half
            at += one
        greater += below[at]
        tied += (distinct[at] == value) * (below[at + one] - below[at])
    return greater, tied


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
        if not np.isfinite(self._scores).all():
            return -1.0  # The point has overflowed, and is worse than any other.
        won, tied = (
            self._count() if self._weights is None else weigh_pairs(*self._sides, *self._weights)
        )
        return won + self._tie_credit * tied

    def _count(self) -> tuple[float, float]:
        pos, neg = self._sides
        few, many = (neg, pos) if len(neg) < len(pos) else (pos, neg)
        few.sort()
        greater, tied = _count_by_lookup(few, many)
        return (greater if many is pos else self.pairs - greater - tied), tied
