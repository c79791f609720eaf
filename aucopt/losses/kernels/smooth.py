"""Any smooth loss over all pairs, in time linear in the rows, by a fast multipole method.

The score axis is cut into intervals, called boxes, at several widths. Between two boxes the loss is
a polynomial, which `interpolation` finds. So one box acts on another only through its moments, the
weighted sums of the powers of its rows' positions. Moments pass up from narrow boxes to wider ones.
The polynomials that they induce, called the field, pass back down, and each row reads its sum over
pairs from its box's polynomial.
"""

from dataclasses import dataclass
from itertools import dropwhile

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.threads import both
from aucopt.losses.base import Sides, cross_by_columns
from aucopt.losses.kernels.blocks import BlockKernel, Round
from aucopt.losses.kernels.boxes import locate
from aucopt.losses.kernels.interpolation import TERMS, Level
from aucopt.losses.kernels.multipole import (
    add_smooth_blocks,
    box_moments,
    box_shifts,
    derivatives,
    interact,
    parent_boxes,
    pass_down,
    pass_up,
)


@dataclass
class _Tree:
    """One class's scores binned into nested intervals (boxes), for the fast multipole method.

    The widest level comes first. `links` gives each box's parent, and which half of it the box is.
    `slot` and `position` place the rows in the narrowest boxes.
    """

    boxes: list[Floats]
    links: list[tuple[Indices, Indices]]
    slot: Indices
    position: Floats
    weights: Floats

    @classmethod
    def of(cls, scores: Floats, weights: Floats, levels: list[Level]) -> "_Tree":
        narrowest, slot, position = locate(scores, levels[-1].width)
        boxes, links = [narrowest], []
        for _ in levels[1:]:
            parents, parent_slot, half = parent_boxes(boxes[-1])
            boxes.append(parents)
            links.append((parent_slot, half))
        return cls(boxes[::-1], links[::-1], slot, position, weights)

    def moments(self, weights: Floats) -> list[Floats]:
        moments = [box_moments(self.slot, self.position, weights, len(self.boxes[-1]))]
        for link in reversed(self.links):
            moments.append(pass_up(moments[-1], *link, box_shifts()))
        return moments[::-1]


class SmoothSum:
    """A smooth loss summed over all pairs of two classes, with its derivatives: a `PairSum`."""

    def __init__(self, scores: Sides[Floats], weights: Sides[Floats], levels: list[Level]) -> None:
        self._levels = levels
        size = len(scores.pos) + len(scores.neg)

        def build_tree(side: int) -> tuple[_Tree, list[Floats]]:
            tree = _Tree.of(scores[side], weights[side], levels)
            return tree, tree.moments(weights[side])

        (pos, pos_moments), (neg, neg_moments) = both(
            lambda: build_tree(0), lambda: build_tree(1), size
        )
        self._trees = Sides(pos, neg)
        on_pos, on_neg = both(
            lambda: self._field_and_derivatives(True, neg_moments),
            lambda: self._field_and_derivatives(False, pos_moments),
            size,
        )
        self.value = float(np.sum(on_pos[0] * pos_moments[-1]))
        self.gradient = Sides(on_pos[1], on_neg[1])
        self.curvature = Sides(on_pos[2], on_neg[2])

    def _field_and_derivatives(
        self, on_pos: bool, moments: list[Floats]
    ) -> tuple[Floats, Floats, Floats]:
        """Sum the loss for one class's rows by the downward pass of the fast multipole method.

        Return the polynomial of each narrowest score bin, and each row's gradient and curvature.
        `moments` are those of the other class, at each level.
        """
        pos, neg = self._trees
        own = pos if on_pos else neg
        field = np.zeros((len(own.boxes[0]), TERMS))
        for depth, level in enumerate(self._levels):
            if depth:
                field = pass_down(field, *own.links[depth - 1], box_shifts())
            interact(
                pos.boxes[depth],
                neg.boxes[depth],
                level.offsets,
                level.applies,
                level.tables_on(on_pos),
                moments[depth],
                on_pos,
                field,
            )
        return field, *derivatives(field, own.slot, own.position, own.weights, 2 / level.width)

    def _couple_one_side(self, on_pos: bool, vector: Floats) -> Floats:
        other = self._trees.neg if on_pos else self._trees.pos
        return self._field_and_derivatives(on_pos, other.moments(other.weights * vector))[2]

    def couple(self, vector: Sides[Floats]) -> Sides[Floats]:
        return Sides(
            self._couple_one_side(True, vector.neg), self._couple_one_side(False, vector.pos)
        )

    def cross(self, X: Floats, rows: Sides[Indices]) -> Floats:
        return cross_by_columns(lambda column: self._couple_one_side(True, column), X, rows)


class BlockBoxes(BlockKernel):
    """A smooth loss, prepared for the fast multipole method on grouped, ordered or censored pairs.

    Such pairs come in blocks of upper and lower rows. The polynomials that approximate the loss are
    held as the flat arrays that compiled code takes.
    """

    def __init__(self, levels: list[Level]) -> None:
        levels = list(dropwhile(lambda level: not len(level.offsets), levels))
        self._width = levels[-1].width
        self._entries = (
            np.cumsum([0, *(len(level.offsets) for level in levels)]),
            np.concatenate([level.offsets for level in levels]),
            np.concatenate([level.applies for level in levels]),
        )
        self._tables = {
            side: np.concatenate([level.tables_on(side) for level in levels])
            for side in (True, False)
        }
        widths = np.repeat([level.width for level in levels], np.diff(self._entries[0]))
        centres = widths * self._entries[1]
        ends = np.unique([centres - widths, centres + widths])
        # Narrower polynomials come later, and so take over where several hold.
        chosen = np.zeros(len(ends) - 1, np.int64)
        spans = np.searchsorted(ends, [centres - widths, centres + widths]).T
        for entry, (start, stop) in enumerate(spans):
            chosen[start:stop] = entry
        self._edges = ends[1:-1]
        self._stretches = np.c_[centres, 2 / widths, self._tables[True][:, 0]][chosen]

    def add(self, blocks: Round, weights: Floats, on_upper: bool, out: Floats) -> None:
        add_smooth_blocks(
            *blocks,
            weights,
            on_upper,
            self._width,
            *self._entries,
            self._tables[on_upper],
            box_shifts(),
            self._edges,
            self._stretches,
            out,
        )
