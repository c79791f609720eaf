"""Sums of a loss over grouped, ordered or censored pairs, where a row can be on either side.

The rows are taken in order of group and then of rank, and a row's position in that order is its
place. `kernels/blocks.py` cuts the pairs into blocks that each look like two classes.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import vector_kernel
from aucopt.core.threads import both
from aucopt.losses.base import Loss, PairSum, Sides
from aucopt.losses.kernels.blocks import BlockKernel, Blocks, margin_range
from aucopt.losses.kernels.leaf_logistic import (
    LEAF_SIZE,
    add_leaf_derivatives,
    add_leaf_rows,
    leaf_value,
)
from aucopt.losses.kernels.piecewise import Piece
from aucopt.losses.kernels.windows import BlockWindows
from aucopt.losses.margin import NAMED, MarginLoss, block_kernel, refuse_huge_margins
from aucopt.metrics.inputs import plain_scores
from aucopt.pairs.layout import Layout
from aucopt.pairs.pairs import Pairs

_SQUARED = [Piece(-np.inf, 1.0, (0.0, 0.0, 1.0)), Piece(1.0, np.inf, (0.0, 0.0, 1.0))]
_HINGE = [Piece(-np.inf, 1.0, (0.0, 1.0))]


class RankedRows:
    """The rows of a grouped, ordered or censored target, prepared for sums of a pairwise loss.

    Any row can be the upper or the lower row of a pair, so `rows.pos` and `rows.neg` both list
    every row that has weight. A pair's share of the mean is the product of its upper row's
    `shares.pos` and its lower row's `shares.neg`.
    """

    def __init__(self, pairs: Pairs, average: str) -> None:
        self.layout = layout = Layout(pairs)
        self.n_rows = layout.n_rows
        self.rows = Sides(layout.order, layout.order)
        leading = layout.leading * layout.pair_factors(average)[layout.group] * (layout.below > 0)
        self.shares = Sides(leading, layout.weights)
        # A sum pair by pair also visits the pairs whose upper row is censored.
        self.n_pairs = int(layout.rank_start.sum() - layout.starts[:-1] @ np.diff(layout.starts))
        self._blocks: dict[int, Blocks] = {}

    def blocks(self, leaf_size: int) -> Blocks:
        if leaf_size not in self._blocks:
            self._blocks[leaf_size] = Blocks(self.layout, leaf_size)
        return self._blocks[leaf_size]

    @cached_property
    def boosting_scale(self) -> float:
        """Return the factor that puts a mean pairwise loss on the scale of a summed log loss.

        It is twice each group's pairs over its rows, summed, or 2·n·p·(1 − p) for two classes.
        """
        layout, kept = self.layout, self.layout.has_pairs
        per_row = layout.pair_weights[kept] / layout.by_group(layout.weights)[kept]
        return 2 * float(per_row.sum()) * layout.unit

    def summed(self, loss: MarginLoss, width: float = 0.0) -> Loss:
        """Return a function from scores and weights to a loss's `PairSum` over all these pairs.

        Any corners of the loss, such as the hinge's, are smoothed over margins of that `width`.
        """
        return partial(RankedSum, self, loss, width)

    def pairs(self, loss: MarginLoss, scores: ArrayLike) -> PairSum:
        """Sum a loss over all the target's pairs, given a score for every row."""
        values = plain_scores(scores, self.n_rows).take(self.layout.order).astype(float, copy=False)
        return RankedSum(self, loss, 0.0, Sides(values, values), self.shares)

    def merged(self, vector: Sides[Floats]) -> Floats:
        """Return one value for each table row: the sum of its values as upper and as lower row."""
        return self.layout.by_row(vector.pos + vector.neg)


class RankedSum:
    """A loss summed over grouped, ordered or censored pairs, with its derivatives: a `PairSum`.

    The pairs are summed in two-class blocks. The logistic loss alone stops cutting blocks at small
    runs of rows, the leaves, and sums the pairs inside those one by one.
    """

    def __init__(
        self,
        rows: RankedRows,
        loss: MarginLoss,
        width: float,
        scores: Sides[Floats],
        weights: Sides[Floats],
    ) -> None:
        layout = rows.layout
        self._rows = rows
        self._weights = weights
        self._scores = scores.pos  # Both sides have the same scores.
        self._has_leaves = loss is NAMED["logistic"]
        self._blocks = rows.blocks(LEAF_SIZE if self._has_leaves else 1)
        self._sorted = self._blocks.sorted_places(self._scores)
        if len(self._sorted):
            low, high = margin_range(layout.starts, layout.rank_start, self._scores, weights.pos)
            self._least_margin = low
            self._kernel = _choose_kernel(loss, width, low, high, rows.n_pairs)
        upper, lower = self._partner_sums(weights)
        on_upper, on_lower = both(
            partial(_apply_weights, upper, weights.pos),
            partial(_apply_weights, lower, weights.neg),
            len(upper),
        )
        self._value_of_blocks = on_upper[0]
        self.gradient = Sides(on_upper[1], on_lower[1])
        self.curvature = Sides(on_upper[2], on_lower[2])

    @cached_property
    def value(self) -> float:
        """Return the mean loss over the pairs, which is computed only when asked for.

        For the logistic loss, the value costs more than both derivatives together.
        """
        if not self._has_leaves:
            return self._value_of_blocks
        return self._value_of_blocks + sum(self._run_on_leaves(leaf_value, *self._weights))

    def _run_on_leaves(self, task: Callable[..., Any], *arguments: Floats) -> tuple[Any, Any]:
        """Run a compiled sum of the logistic loss on each half of the rows; return both results.

        The sum covers the pairs inside short runs of rows, the leaves. Large tables use two
        threads.
        """
        leaves, rank_start = self._blocks.leaves, self._rows.layout.rank_start
        half = int(np.searchsorted(leaves, len(self._scores) // 2))
        return both(
            lambda: task(leaves[: half + 1], rank_start, self._scores, *arguments),
            lambda: task(leaves[half:], rank_start, self._scores, *arguments),
            len(self._scores),
        )

    def _partner_sums(self, weights: Sides[Floats]) -> tuple[Floats, Floats]:
        """Return two arrays of each row's loss and two derivatives, summed over the row's pairs.

        The first covers the pairs in which the row should score higher, and the second the others.
        """
        upper, lower = np.zeros((2, len(self._scores), 3))
        if self._has_leaves:
            self._run_on_leaves(add_leaf_derivatives, *weights, upper, lower)
        for blocks in self._blocks.rounds(self._scores, self._sorted):
            both(
                partial(self._kernel.add, blocks, weights.neg, True, upper),
                partial(self._kernel.add, blocks, weights.pos, False, lower),
                len(self._scores),
            )
        return upper, lower

    def couple(self, vector: Sides[Floats]) -> Sides[Floats]:
        pos, neg = self._weights
        upper, lower = self._partner_sums(Sides(pos * vector.pos, neg * vector.neg))
        return Sides(pos * upper[:, 2], neg * lower[:, 2])

    def cross(self, X: Floats, rows: Sides[Indices]) -> Floats:
        X = X.take(rows.pos, axis=0)
        weighted, coupled = X * self._weights.neg[:, None], np.zeros(X.shape)
        if self._has_leaves:
            self._run_on_leaves(add_leaf_rows, weighted, coupled)

        def add(columns: slice) -> None:
            own, out = (
                np.ascontiguousarray(weighted[:, columns]),
                np.zeros_like(coupled[:, columns]),
            )
            for blocks in self._blocks.rounds(self._scores, self._sorted):
                self._kernel.add_rows(blocks, own, out)
            coupled[:, columns] += out

        half = X.shape[1] // 2
        both(partial(add, slice(0, half)), partial(add, slice(half, None)), X.size // 4)
        return (X * self._weights.pos[:, None]).T @ coupled

    def hinge(self) -> float:
        """Return the exact mean hinge loss at the scores for which this loss was summed."""
        sums, exact = np.zeros((len(self._scores), 3)), BlockWindows(_HINGE)
        for blocks in self._blocks.rounds(self._scores, self._sorted):
            exact.add(blocks, self._weights.neg, True, sums)
        return float(self._weights.pos @ sums[:, 0])

    def least_margin(self) -> float:
        return self._least_margin


@vector_kernel
def _apply_weights(sums: Floats, weights: Floats) -> tuple[float, Floats, Floats]:
    """Weight each row's summed loss and derivatives; return the total, gradient and curvature."""
    value, gradient, curvature = 0.0, np.empty(len(weights)), np.empty(len(weights))
    for k in range(len(weights)):
        value += weights[k] * sums[k, 0]
        gradient[k], curvature[k] = weights[k] * sums[k, 1], weights[k] * sums[k, 2]
    return value, gradient, curvature


def _choose_kernel(
    loss: MarginLoss, width: float, low: float, high: float, n_pairs: int
) -> BlockKernel:
    if loss is NAMED["squared"]:
        refuse_huge_margins(low, high)
        return BlockWindows(_SQUARED)
    return block_kernel(loss, width, low, high, n_pairs)
