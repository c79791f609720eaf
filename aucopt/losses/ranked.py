"""A loss over grouped, ordered or censored pairs, where a row may be on both sides of its pairs."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import vector_kernel
from aucopt.core.threads import both
from aucopt.losses.base import Loss, PairSum, Sides
from aucopt.losses.kernels.blocks import Blocks, margin_range
from aucopt.losses.kernels.leaf_logistic import (
    LEAF_SIZE,
    add_leaf_derivatives,
    add_leaf_rows,
    leaf_value,
)
from aucopt.losses.kernels.piecewise import Piece, rounding
from aucopt.losses.kernels.smooth import BlockBoxes
from aucopt.losses.kernels.windows import BlockWindows
from aucopt.losses.margin import NAMED, MarginLoss, refuse_huge_margins
from aucopt.metrics.inputs import plain_scores
from aucopt.pairs.layout import Layout
from aucopt.pairs.pairs import Pairs

_SQUARED = [Piece(-np.inf, 1.0, 0.0, 0.0, 2.0), Piece(1.0, np.inf, 0.0, 0.0, 2.0)]


class RankedRows:
    """What stays the same from one set of scores to the next. Both sides list every counted row.

    A pair's share of the mean is the product of its upper row's `shares.pos` and its lower row's
    `shares.neg`.
    """

    def __init__(self, pairs: Pairs, average: str) -> None:
        self.layout = layout = Layout(pairs)
        self.n_rows, self.rows = layout.n_rows, Sides(layout.order, layout.order)
        leading = layout.leading * layout.pair_factors(average)[layout.group] * (layout.below > 0)
        self.shares = Sides(leading, layout.weights)
        self._blocks: dict[int, Blocks] = {}

    def blocks(self, leaf_size: int) -> Blocks:
        if leaf_size not in self._blocks:
            self._blocks[leaf_size] = Blocks(self.layout, leaf_size)
        return self._blocks[leaf_size]

    @cached_property
    def boosting_scale(self) -> float:
        """Twice the pairs of each group over its rows, summed: 2·n·p·(1 − p) for two classes."""
        layout, kept = self.layout, self.layout.has_pairs
        per_row = layout.pair_weights[kept] / layout.by_group(layout.weights)[kept]
        return 2 * float(per_row.sum()) * layout.unit

    def summed(self, loss: MarginLoss, width: float = 0.0) -> Loss:
        """With any corners rounded over `width`."""
        return partial(RankedSum, self, loss, width)

    def pairs(self, loss: MarginLoss, scores: ArrayLike) -> PairSum:
        values = plain_scores(scores, self.n_rows).take(self.layout.order).astype(float, copy=False)
        return RankedSum(self, loss, 0.0, Sides(values, values), self.shares)

    def merged(self, vector: Sides[Floats]) -> Floats:
        return self.layout.by_row(vector.pos + vector.neg)


class RankedSum:
    """A `PairSum`. The logistic loss sums small parts pair by pair; all else goes by blocks."""

    def __init__(
        self, rows: RankedRows, loss: MarginLoss, width: float, scores: Sides[Floats],
        weights: Sides[Floats],
    ) -> None:  # fmt: skip
        layout, self._rows, self._weights, self._scores = rows.layout, rows, weights, scores.pos
        self._has_leaves = loss is NAMED["logistic"]
        self._blocks = rows.blocks(LEAF_SIZE if self._has_leaves else 1)
        self._sorted = self._blocks.sorted_places(self._scores)
        if len(self._sorted):
            low, high = margin_range(layout.starts, layout.rank_start, self._scores, weights.pos)
            self._least_margin, self._kernel = low, _kernel(loss, width, low, high)
        upper, lower = self._sums(weights)
        (self._value_of_blocks, *on_upper), (_, *on_lower) = both(
            partial(_weighed, upper, weights.pos), partial(_weighed, lower, weights.neg), len(upper)
        )
        self.gradient = Sides(on_upper[0], on_lower[0])
        self.curvature = Sides(on_upper[1], on_lower[1])

    @cached_property
    def value(self) -> float:
        """Late, since boosting needs none, and in the leaves it costs more than all the rest."""
        if not self._has_leaves:
            return self._value_of_blocks
        return self._value_of_blocks + sum(self._on_leaves(leaf_value, *self._weights))

    def _on_leaves(self, task: Callable[..., Any], *arguments: Floats) -> tuple[Any, Any]:
        leaves, rank_start = self._blocks.leaves, self._rows.layout.rank_start
        half = int(np.searchsorted(leaves, len(self._scores) // 2))
        return both(
            lambda: task(leaves[: half + 1], rank_start, self._scores, *arguments),
            lambda: task(leaves[half:], rank_start, self._scores, *arguments),
            len(self._scores),
        )

    def _sums(self, weights: Sides[Floats]) -> tuple[Floats, Floats]:
        """At each place, the sums over its partners of their weight times the loss, its slope and
        its bend: first as the upper row of the pair, then as the lower.
        """
        upper, lower = np.zeros((2, len(self._scores), 3))
        if self._has_leaves:
            self._on_leaves(add_leaf_derivatives, *weights, upper, lower)
        for blocks in self._blocks.rounds(self._scores, self._sorted):
            both(
                partial(self._kernel.add, blocks, weights.neg, True, upper),
                partial(self._kernel.add, blocks, weights.pos, False, lower),
                len(self._scores),
            )
        return upper, lower

    def couple(self, vector: Sides[Floats]) -> Sides[Floats]:
        pos, neg = self._weights
        upper, lower = self._sums(Sides(pos * vector.pos, neg * vector.neg))
        return Sides(pos * upper[:, 2], neg * lower[:, 2])

    def cross(self, X: Floats, rows: Sides[Indices]) -> Floats:
        X = X.take(rows.pos, axis=0)
        weighted, coupled = X * self._weights.neg[:, None], np.zeros(X.shape)
        if self._has_leaves:
            self._on_leaves(add_leaf_rows, weighted, coupled)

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
        """The exact hinge loss at the same scores."""
        sums, exact = np.zeros((len(self._scores), 3)), BlockWindows(NAMED["hinge"]._pieces())
        for blocks in self._blocks.rounds(self._scores, self._sorted):
            exact.add(blocks, self._weights.neg, True, sums)
        return float(self._weights.pos @ sums[:, 0])

    def least_margin(self) -> float:
        return self._least_margin


@vector_kernel
def _weighed(sums: Floats, weights: Floats) -> tuple[float, Floats, Floats]:
    value, gradient, curvature = 0.0, np.empty(len(weights)), np.empty(len(weights))
    for k in range(len(weights)):
        value += weights[k] * sums[k, 0]
        gradient[k], curvature[k] = weights[k] * sums[k, 1], weights[k] * sums[k, 2]
    return value, gradient, curvature


def _kernel(loss: MarginLoss, width: float, low: float, high: float) -> BlockWindows | BlockBoxes:
    refuse_huge_margins(low, high)
    if loss is NAMED["squared"]:
        return BlockWindows(_SQUARED)
    if not loss.kinks:
        return BlockBoxes(loss._levels(low, high))
    pieces = loss._pieces(max(-low, high))
    return BlockWindows(pieces + (rounding(pieces, width) if width else []))
