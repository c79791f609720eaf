"""The rows of a set of pairs, in order of group and then of rank."""

from typing import Any

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.core.errors import InputError, check_choice
from aucopt.pairs.pairs import Pairs

AVERAGES = ("rows", "pairs", "groups")


class NoPairError(InputError):
    """The rows make no pair."""


@kernel
def stably_sorted(items: Indices, key: Indices, n_keys: int) -> tuple[Indices, Indices]:
    """The items by their `key`, and where each key's items start and the last ones stop."""
    starts = np.zeros(n_keys + 1, np.int64)
    for item in items:
        starts[key[item] + 1] += 1
    starts = np.cumsum(starts)
    free, ordered = starts.copy(), np.empty(len(items), np.int64)
    for item in items:
        ordered[free[key[item]]] = item
        free[key[item]] += 1
    return ordered, starts


@kernel
def _runs(starts: Indices, rank: Indices, weights: Floats, leading: Floats) -> tuple:
    n = len(rank)
    group, level = np.empty(n, np.int64), np.empty(n, np.int64)
    first, last = np.empty(n, np.int64), np.empty(n, np.int64)
    below, above = np.empty(n), np.empty(n)
    for g in range(len(starts) - 1):
        passed = lower = 0.0
        for k in range(starts[g], starts[g + 1]):
            if k == starts[g]:
                level[k], first[k] = 0, k
            elif rank[k] != rank[k - 1]:
                level[k], first[k], lower = level[k - 1] + 1, k, passed
            else:
                level[k], first[k] = level[k - 1], first[k - 1]
            group[k], below[k] = g, lower
            passed += weights[k]
        passed = higher = 0.0
        for k in range(starts[g + 1] - 1, starts[g] - 1, -1):
            if k + 1 == starts[g + 1] or rank[k] != rank[k + 1]:
                last[k], higher = k + 1, passed
            else:
                last[k] = last[k + 1]
            above[k] = higher
            passed += leading[k]
    return group, level, first, last, below, above


class Layout:
    """Rows of weight zero are left out. `order` gives each place's row; the rest are by place.

    Group g runs from `starts[g]` to `starts[g + 1]`. A place's rank runs from `rank_start` to
    `rank_stop`, and is its group's `level`-th. It can lead the weight `below`, and be led by the
    weight `above`. Weights are divided by `unit`, so that their products cannot overflow.
    """

    def __init__(self, pairs: Pairs) -> None:
        self.n_rows, self.is_weighted = len(pairs.rank), pairs.weights is not None
        rank = pairs.rank.astype(np.int64, copy=False)
        rows = np.arange(self.n_rows) if pairs.weights is None else np.flatnonzero(pairs.weights)
        self.order, self.starts = (
            stably_sorted(rows, rank, rank.max() + 1)[0],
            np.array([0, len(rows)]),
        )
        if pairs.within is not None:
            self.order, self.starts = stably_sorted(
                self.order, pairs.within, pairs.within.max() + 1
            )
        self.unit, self.weights = 1.0, np.ones(len(rows))
        if pairs.weights is not None:
            self.unit = float(np.ldexp(0.5, np.frexp(pairs.weights.max())[1]))
            self.weights = pairs.weights[self.order] / self.unit
        self.leading = (
            self.weights if pairs.leads is None else self.weights * pairs.leads[self.order]
        )
        found = _runs(self.starts, rank[self.order], self.weights, self.leading)
        self.group, self.level, self.rank_start, self.rank_stop, self.below, self.above = found
        self.pair_weights = self.by_group(self.leading * self.below)
        self.has_pairs = self.pair_weights > 0

    def by_group(self, values: Floats) -> Floats:
        if len(self.starts) == 2:
            return values.sum(keepdims=True)
        return np.bincount(self.group, values, len(self.starts) - 1).astype(float, copy=False)

    @property
    def groups_left_out(self) -> int:
        """Those that have rows, but no pair."""
        return int(np.count_nonzero(~self.has_pairs & (np.diff(self.starts) > 0)))

    def group_weights(self, average: str) -> Floats:
        """What each group weighs in the mean, by its rows, its pairs, or equally."""
        check_choice("average", average, AVERAGES)
        if not self.has_pairs.any():
            raise NoPairError(
                "There is no comparable pair: no two rows (of one group, and with any weight) "
                "differ in their target, or no event comes before another time."
            )
        if average == "pairs":
            return self.pair_weights
        return np.where(
            self.has_pairs, self.by_group(self.weights) if average == "rows" else 1.0, 0.0
        )

    def pair_factors(self, average: str) -> Floats:
        """For each group, what turns a pair's weight into its share of the mean."""
        weights = self.group_weights(average)
        factors: Any = weights / weights.sum() / np.where(self.has_pairs, self.pair_weights, 1)
        return factors

    def by_row(self, values: Floats) -> Floats:
        merged = np.zeros(self.n_rows)
        merged[self.order] = values
        return merged
