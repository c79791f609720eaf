"""Any smooth loss over all pairs, in time linear in the rows.

Each box acts on others through the moments of its rows. Moments pass up to the wider boxes, the
polynomials that they induce pass back down, and each row reads its box's polynomial once.
"""

from dataclasses import dataclass

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.threads import both
from aucopt.losses.base import Sides, cross_by_columns
from aucopt.losses.kernels.boxes import locate
from aucopt.losses.kernels.interpolation import TERMS, Level
from aucopt.losses.kernels.multipole import (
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
    """One class's occupied boxes at each level, widest first, and its rows in the narrowest."""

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
    def __init__(self, scores: Sides[Floats], weights: Sides[Floats], levels: list[Level]) -> None:
        self._levels = levels
        size = len(scores.pos) + len(scores.neg)

        def planted(side: int) -> tuple[_Tree, list[Floats]]:
            tree = _Tree.of(scores[side], weights[side], levels)
            return tree, tree.moments(weights[side])

        (pos, pos_moments), (neg, neg_moments) = both(lambda: planted(0), lambda: planted(1), size)
        self._trees = Sides(pos, neg)
        on_pos, on_neg = both(
            lambda: self._act(True, neg_moments), lambda: self._act(False, pos_moments), size
        )
        self.value = float(np.sum(on_pos[0] * pos_moments[-1]))
        self.gradient = Sides(on_pos[1], on_neg[1])
        self.curvature = Sides(on_pos[2], on_neg[2])

    def _act(self, on_pos: bool, moments: list[Floats]) -> tuple[Floats, Floats, Floats]:
        """The polynomial in each narrowest box of one class, and two derivatives at the rows."""
        pos, neg = self._trees
        own = pos if on_pos else neg
        field = np.zeros((len(own.boxes[0]), TERMS))
        for depth, level in enumerate(self._levels):
            if depth:
                field = pass_down(field, *own.links[depth - 1], box_shifts())
            interact(
                pos.boxes[depth], neg.boxes[depth], level.offsets, level.applies,
                level.tables_on(on_pos),
                moments[depth], on_pos, field,
            )  # fmt: skip
        return field, *derivatives(field, own.slot, own.position, own.weights, 2 / level.width)

    def _bend(self, on_pos: bool, vector: Floats) -> Floats:
        other = self._trees.neg if on_pos else self._trees.pos
        return self._act(on_pos, other.moments(other.weights * vector))[2]

    def couple(self, vector: Sides[Floats]) -> Sides[Floats]:
        return Sides(self._bend(True, vector.neg), self._bend(False, vector.pos))

    def cross(self, X: Floats, rows: Sides[Indices]) -> Floats:
        return cross_by_columns(lambda column: self._bend(True, column), X, rows)
