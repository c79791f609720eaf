"""The weight of the pairs that scores put in the right order, and each row's part in it.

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
def _below(tree: Floats, level: int) -> float:
    total = 0.0
    while level > 0:
        total += tree[np.uint64(level)]
        level &= level - 1
    return total


@kernel
def _walk(
    starts: Indices, order: Indices, scores: Floats, level: Indices, weights: Floats,
    asks: Floats, reverse: bool,
) -> tuple[Floats, Floats]:  # fmt: skip
    """The `weights` of lower rank that each place beats, and that it ties; 0 unless it `asks`.

    `order` lists each group's places by ascending score, and `scores` are in that order.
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
                    beaten[k] = _below(tree, levels[k])
            for k in range(start, stop):
                node = levels[k] + 1
                while entering[k] and node <= top:
                    tree[np.uint64(node)] += entering[k]
                    node += node & -node
            for k in range(start, stop if stop - start > 1 else start):
                if wanted[k]:
                    tied[k] = _below(tree, levels[k]) - beaten[k]
            start = stop
    by_place = np.empty((2, n))
    for k in range(n):
        by_place[0, order[k]], by_place[1, order[k]] = beaten[k], tied[k]
    return by_place[0], by_place[1]


class Counts(NamedTuple):
    """`won` and `tied` are by group. `credit` is by place: its won pairs and half its tied ones.

    `as_upper` is the part of that from pairs in which it should lead.
    """

    won: Floats
    tied: Floats
    credit: Floats | None
    as_upper: Floats | None = None


def count_pairs(layout: Layout, scores: Floats, with_credit: bool = False) -> Counts:
    """`scores` are finite, and by place."""
    ordered, order = sort_with_order(scores)
    if len(layout.starts) > 2:
        order = stably_sorted(order, layout.group, len(layout.starts) - 1)[0]
        ordered = scores[order]
    walk = partial(_walk, layout.starts, order, ordered, layout.level)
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
    return min(float(layout.pair_factors(average) @ (counts.won + counts.tied / 2)), 1.0)


def concordance_by_row(layout: Layout, scores: Floats, average: str = "rows") -> float:
    """`scores` are finite, and in the order of the rows."""
    return mean_concordance(layout, count_pairs(layout, scores[layout.order]), average)
