"""Counting the pairs that scores put in the right order, for any target, in O(n log n) time.

Each group's rows are walked from the lowest score to the highest. A Fenwick tree holds the weight
passed so far at each rank of the target, so one query tells a row how much lower-ranked weight it
has beaten. A second tree, over the ranks reversed, tells it how much higher-ranked weight it has
wrongly beaten. Rows with equal scores query before and after they all enter, which gives the ties.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.core.ordering import sort_with_order
from aucopt.core.threads import both
from aucopt.pairs.layout import Layout, stably_sorted


@kernel
def _sum_below(tree: Floats, level: int) -> float:
    """Return the total weight that a Fenwick tree holds at the ranks below `level`."""
    total = 0.0
    while level > 0:
        total += tree[np.uint64(level)]
        level &= level - 1
    return total


@kernel
def _weigh_beaten_rows(
    starts: Indices,
    order: Indices,
    scores: Floats,
    level: Indices,
    weights: Floats,
    asks: Floats,
    reverse: bool,
) -> tuple[Floats, Floats]:
    """Count concordant and tied pairs for each row by weight, using a Fenwick tree.

    Return two arrays: the weight of the rows with a lower target that each row outscores, and of
    those that it ties. With `reverse`, the rows with a higher target are weighed instead.

    Rows are numbered by their place in a `Layout`. `order` lists each group's places by ascending
    score, and `scores` are in that order. A row whose `asks` is 0 is skipped and gets 0.
    """
    n = len(order)
    levels, entering, wanted = level[order], weights[order], asks[order] > 0
    beaten, tied, tree = np.zeros(n), np.zeros(n), np.empty(level.max() + 2)
    for g in range(len(starts) - 1):
        start, end = starts[g], starts[g + 1]
        if start == end:
            continue
        top = level[end - 1]
        tree[: top + 2] = 0.0
        if reverse:
            for k in range(start, end):
                levels[k] = top - levels[k]
        while start < end:
            stop = start + 1
            while stop < end and scores[stop] == scores[start]:
                stop += 1
            for k in range(start, stop):
                if wanted[k]:
                    beaten[k] = _sum_below(tree, levels[k])
            for k in range(start, stop):
                node = levels[k] + 1
                while entering[k] and node <= top:
                    tree[np.uint64(node)] += entering[k]
                    node += node & -node
            for k in range(start, stop if stop - start > 1 else start):
                if wanted[k]:
                    tied[k] = _sum_below(tree, levels[k]) - beaten[k]
            start = stop
    by_place = np.empty((2, n))
    for k in range(n):
        by_place[0, order[k]], by_place[1, order[k]] = beaten[k], tied[k]
    return by_place[0], by_place[1]


class Counts(NamedTuple):
    """The weight of the correctly ordered pairs and of the tied pairs, per group and per row.

    `won` and `tied` have an entry for each group. `credit` has one for each row, in the order of
    the `Layout`: the weight of the row's correctly ordered pairs, plus half that of its tied pairs.
    `as_upper` is the part of `credit` from pairs in which the row should score higher.
    """

    won: Floats
    tied: Floats
    credit: Floats | None
    as_upper: Floats | None = None


def count_pairs(layout: Layout, scores: Floats, with_credit: bool = False) -> Counts:
    """Return each group's total weight of correctly ordered pairs and of tied pairs.

    `scores` are finite, and sorted by `layout.order`. With `with_credit`, also find each row's part
    in the total, which the variance needs.
    """
    ordered, order = sort_with_order(scores)
    if len(layout.starts) > 2:
        order = stably_sorted(order, layout.group, len(layout.starts) - 1)[0]
        ordered = scores[order]
    walk = partial(_weigh_beaten_rows, layout.starts, order, ordered, layout.level)
    leading, weights = layout.leading, layout.weights
    rightly, wrongly = both(
        lambda: walk(weights, leading, False),
        lambda: walk(leading, weights, True) if with_credit else None,
        len(scores) if with_credit else 0,
    )
    beaten, tied = rightly[0] * leading, rightly[1] * leading
    credit = as_upper = None
    if wrongly is not None:
        as_upper = beaten + tied / 2
        credit = as_upper + weights * (layout.above - wrongly[0] - wrongly[1] / 2)
    return Counts(layout.by_group(beaten), layout.by_group(tied), credit, as_upper)


def mean_concordance(layout: Layout, counts: Counts, average: str) -> float:
    """Turn each group's counts of won and tied pairs into the mean concordance over the groups."""
    return min(float(layout.pair_factors(average) @ (counts.won + counts.tied / 2)), 1.0)


def concordance_by_row(layout: Layout, scores: Floats, average: str = "rows") -> float:
    """Return the share of pairs in the right order, for finite scores in the table's row order."""
    return mean_concordance(layout, count_pairs(layout, scores[layout.order]), average)
