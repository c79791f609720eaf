"""The sum of a loss over the pairs of two classes, by a kernel that was made for blocks of rows."""

from functools import partial

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.core.ordering import sort_with_order
from aucopt.core.threads import both
from aucopt.losses.base import Sides
from aucopt.losses.kernels.blocks import BlockKernel, Round


@kernel
def _weigh_and_unsort(sums: Floats, order: Indices, weights: Floats) -> Floats:
    """Return each row's weighted loss and two derivatives, moved from score order to row order."""
    by_row = np.empty((3, len(order)))
    for k in range(len(order)):
        for derivative in range(3):
            by_row[derivative, order[k]] = sums[k, derivative] * weights[order[k]]
    return by_row


class OneBlockSum:
    """A loss summed over all pairs of two classes: a `PairSum`.

    The two classes make a single block, with the negative rows first.
    """

    def __init__(self, scores: Sides[Floats], weights: Sides[Floats], loss: BlockKernel) -> None:
        self._loss = loss
        self._weights = weights
        middle = len(scores.neg)
        size = middle + len(scores.pos)
        pos, neg = both(
            lambda: sort_with_order(scores.pos), lambda: sort_with_order(scores.neg), size
        )
        self._order = Sides(pos[1], neg[1])
        self._span = Sides(slice(middle, size), slice(middle))
        bounds = np.array([[0, middle, size]])
        self._block = Round(bounds, np.concatenate([neg[0], pos[0]]), np.arange(size))
        on_pos, on_neg = self._partner_sums(weights)
        self.value = float(on_pos[0].sum())
        self.gradient = Sides(on_pos[1], on_neg[1])
        self.curvature = Sides(on_pos[2], on_neg[2])

    def _partner_sums(self, partners: Sides[Floats]) -> tuple[Floats, Floats]:
        """Return each row's loss and two derivatives, summed over its pairs with the other class.

        The positives' array comes first, then the negatives'. `partners` weighs a pair's other row.
        """
        placed = np.concatenate([partners.neg[self._order.neg], partners.pos[self._order.pos]])
        sums = np.zeros((len(placed), 3))

        def of_side(side: int) -> Floats:
            self._loss.add(self._block, placed, side == 0, sums)
            return _weigh_and_unsort(sums[self._span[side]], self._order[side], self._weights[side])

        return both(partial(of_side, 0), partial(of_side, 1), len(placed))

    def couple(self, vector: Sides[Floats]) -> Sides[Floats]:
        on_pos, on_neg = self._partner_sums(Sides(*map(np.multiply, self._weights, vector)))
        return Sides(on_pos[2], on_neg[2])

    def cross(self, X: Floats, rows: Sides[Indices]) -> Floats:
        pos, neg = (
            X.take(own[order], axis=0) * weights[order, None]
            for own, order, weights in zip(rows, self._order, self._weights, strict=True)
        )
        coupled = np.zeros((len(pos) + len(neg), X.shape[1]))
        self._loss.add_rows(self._block, neg, coupled)
        return pos.T @ coupled[self._span.pos]
