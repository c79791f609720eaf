"""Rows sorted by group and target rank, so that a sum over all pairs needs only one pass."""

from typing import Any

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.core.errors import InputError, check_choice
from aucopt.pairs.pairs import Pairs

AVERAGES = ("rows", "pairs", "groups")


class NoPairError(InputError):
    """The error for rows among which no two can be compared, such as rows of a single class."""


@kernel
def stably_sorted(items: Indices, key: Indices, n_keys: int) -> tuple[Indices, Indices]:
    """Sort indices by an integer key with a counting sort, keeping the order of ties.

    Return the sorted `items`, and `starts`: the items of key k lie from ``starts[k]`` up to
    ``starts[k + 1]``.
    """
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
def _locate_ranks(starts: Indices, rank: Indices, weights: Floats, leading: Floats) -> tuple:
    """Index rows that are sorted by group and target rank, and return six arrays for `Layout`.

    For each row they give its group, its dense rank there, the start and stop of its run of equal
    ranks, and the total weight of its group's rows that rank below it and above it.
    """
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


@kernel
def _sum_runs(starts: Indices, values: Floats) -> Floats:
    """Return the sum of the values from each start up to the next."""
    sums = np.empty(len(starts) - 1)
    for run in range(len(sums)):
        sums[run] = values[starts[run] : starts[run + 1]].sum()
    return sums


class Layout:
    """The rows of a table, sorted by group and then by target rank, ready for sums over pairs.

    Rows of weight zero are left out. A *place* is a position in the sorted order. A row *leads* a
    pair if it should get the higher score of the two.

    Attributes
    ----------
    order
        The table's row at each place.
    starts
        Group g holds the places from ``starts[g]`` up to ``starts[g + 1]``.
    group, level
        For each place, its group, and how many distinct ranks of that group lie below its own.
    rank_start, rank_stop
        For each place, where the places of the same group and rank start and stop.
    weights, leading
        For each place, its weight as the lower row of a pair, and as the leading row. Both are
        divided by `unit`, a power of two, so that their products cannot overflow.
    below, above
        For each place, the total weight of the rows that it can lead, and of those that lead it.
    pair_weights, has_pairs
        For each group, the total weight of its pairs, and whether it has any.
    """

    def __init__(self, pairs: Pairs) -> None:
        self.n_rows = len(pairs.rank)
        self.is_weighted = pairs.weights is not None
        rank = pairs.rank.astype(np.int64, copy=False)
        rows = np.arange(self.n_rows) if pairs.weights is None else np.flatnonzero(pairs.weights)

        self.order, _ = stably_sorted(rows, rank, rank.max() + 1)
        if pairs.within is None:
            self.starts = np.array([0, len(rows)])
        else:
            n_groups = pairs.within.max() + 1
            self.order, self.starts = stably_sorted(self.order, pairs.within, n_groups)

        if pairs.weights is None:
            self.unit = 1.0
            self.weights = np.ones(len(rows))
        else:
            self.unit = float(np.ldexp(0.5, np.frexp(pairs.weights.max())[1]))
            self.weights = pairs.weights[self.order] / self.unit
        self.leading = self.weights
        if pairs.leads is not None:
            self.leading = self.weights * pairs.leads[self.order]

        located = _locate_ranks(self.starts, rank[self.order], self.weights, self.leading)
        self.group, self.level, self.rank_start, self.rank_stop, self.below, self.above = located
        self.pair_weights = self.by_group(self.leading * self.below)
        self.has_pairs = self.pair_weights > 0

    def by_group(self, values: Floats) -> Floats:
        """Return each group's sum of `values`, which has an entry for each row in sorted order."""
        if len(self.starts) == 2:
            return values.sum(keepdims=True)
        return _sum_runs(self.starts, np.asarray(values, float))

    @property
    def groups_left_out(self) -> int:
        """Return the number of groups that have rows but no comparable pair."""
        return int(np.count_nonzero(~self.has_pairs & (np.diff(self.starts) > 0)))

    def group_weights(self, average: str) -> Floats:
        """Return each group's weight in a mean over groups. A group with no pair weighs 0.

        With `average` "rows" a group weighs as much as its rows, with "pairs" as much as its pairs,
        and with "groups" 1. Raise `NoPairError` if no group has a pair.
        """
        check_choice("average", average, AVERAGES)
        if not self.has_pairs.any():
            raise NoPairError(
                "There is no comparable pair: no two rows (of one group, and with any weight) "
                "differ in their target, or no event comes before another time."
            )
        if average == "pairs":
            return self.pair_weights
        weights = self.by_group(self.weights) if average == "rows" else 1.0
        return np.where(self.has_pairs, weights, 0.0)

    def pair_factors(self, average: str) -> Floats:
        """Return each group's factor from a pair's weight to its share in a mean over pairs."""
        weights = self.group_weights(average)
        factors: Any = weights / weights.sum() / np.where(self.has_pairs, self.pair_weights, 1)
        return factors

    def by_row(self, values: Floats) -> Floats:
        """Return per-row values in the table's order, given them sorted by group and rank.

        Rows of weight zero, which the sorted order leaves out, get 0.
        """
        merged = np.zeros(self.n_rows)
        merged[self.order] = values
        return merged
