"""A Nelder-Mead search for the coefficients that order the most pairs correctly.

The count is needed thousands of times, so two classes have a quick way of their own. Only the
smaller class is sorted. Each row of the larger class looks up how many of those lie below it,
starting from a grid over their range, so a count costs less than a sort of all the rows.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from aucopt.core.arrays import Flags, Floats
from aucopt.core.compiled import kernel
from aucopt.core.linear import linear_scores
from aucopt.core.ordering import sort_in_place
from aucopt.losses.margin import NAMED
from aucopt.metrics.weighted import near_one, weigh_pairs
from aucopt.pairs.target import Target
from aucopt.solvers.nelder_mead import nelder_mead
from aucopt.solvers.newton import newton
from aucopt.solvers.pointwise import logistic_regression
from aucopt.solvers.result import Result
from aucopt.solvers.search_rows import RankedSearchRows, SearchRows

_BLOCK = 1024
# This stands for the count at a point whose scores overflow. It is worse than any real count.
_OVERFLOWED = -1.0


@kernel
def _column_scores(columns: Floats, coef: Floats, scores: Floats) -> None:
    """Compute linear scores from a transposed feature matrix, vectorised across the rows.

    The results go into `scores`, and equal those of `linear_scores` bit for bit.
    """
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
    """Count the pairs in which the value from `many` exceeds that from `few`, and the tied pairs.

    Only `few` must be sorted. An even grid over the bulk of `few` says where each value's search
    starts, and three steps of bisection nearly always end it.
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
    """A quick counter of the positive-negative pairs that given coefficients order correctly.

    Each tied pair counts as `tie_credit`. With weights, the result is in proportion to the weighted
    count.
    """

    def __init__(self, X: Floats, positive: Flags, weights: Floats | None) -> None:
        rows = np.concatenate([np.flatnonzero(positive), np.flatnonzero(~positive)])
        n_pos = int(positive.sum())
        self._columns = np.ascontiguousarray(X[rows].T)
        self._scores = np.empty(len(rows))
        self._sides = self._scores[:n_pos], self._scores[n_pos:]
        self._weights = None
        self._n_pairs = float(n_pos * (len(rows) - n_pos))
        if weights is not None:
            self._weights = near_one(weights[positive]), near_one(weights[~positive])

    def __call__(self, coef: Floats, tie_credit: float) -> float:
        _column_scores(self._columns, coef, self._scores)
        if not np.isfinite(self._scores).all():
            return _OVERFLOWED
        if self._weights is None:
            won, tied = self._count()
        else:
            won, tied = weigh_pairs(*self._sides, *self._weights)
        return won + tie_credit * tied

    def _count(self) -> tuple[float, float]:
        pos, neg = self._sides
        few, many = (neg, pos) if len(neg) < len(pos) else (pos, neg)
        sort_in_place(few)
        greater, tied = _count_by_lookup(few, many)
        won = greater if many is pos else self._n_pairs - greater - tied
        return won, tied


def simplex_search(
    X: Floats,
    target: Target,
    weights: Floats | None,
    *,
    average: str,
    tie_credit: float,
    guide_l2: float,
    **limits: Any,
) -> Result:
    """Maximise the number of correctly ordered pairs by Nelder-Mead, starting from zero.

    If the search ends below a logistic fit, or below its own negated point, it starts again from
    there. For two classes it reproduces a published run of Optim.jl, so the value is minus a count
    of pairs, and a point's first entry is an intercept. Otherwise the value is minus a share of the
    pairs, and a point holds the coefficients alone.
    """
    n_intercepts = int(target.has_roc_curve)
    count: Callable[[Floats, float], float]
    if target.has_roc_curve:
        X = X - X.min(axis=0)  # An offset would round small differences of scores into ties.
        count = PairCounter(X, target.positive, weights)
    else:
        rows = RankedSearchRows(X, target.pairs(weights), average)
        count = partial(_share_won, rows)

    def logistic_point() -> Floats:
        if target.has_roc_curve:
            return np.append(0.0, logistic_regression(X, target.positive, weights, l2=guide_l2)[0])
        problem = rows.problem(rows.X, guide_l2)
        return newton(problem, NAMED["logistic"], tol=1e-6, max_iter=60).point

    def better_point(point: Floats) -> Floats | None:
        rivals = [point, logistic_point(), -point]
        won = [count(rival[n_intercepts:], 0.5) for rival in rivals]
        return rivals[int(np.argmax(won))] if max(won) > won[0] * (1 + 1e-12) else None

    start = np.zeros(n_intercepts + X.shape[1])
    return nelder_mead(
        lambda point: -count(point[n_intercepts:], tie_credit),
        start,
        better_point=better_point,
        **limits,
    )


def _share_won(rows: SearchRows, coef: Floats, tie_credit: float) -> float:
    scores = linear_scores(rows.X, coef)
    return rows.share_won(scores, tie_credit) if np.isfinite(scores).all() else _OVERFLOWED
