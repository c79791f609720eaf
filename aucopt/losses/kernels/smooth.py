"""Any smooth loss over all pairs, in time linear in the rows.

Each box acts on others through the moments of its rows. Moments pass up to the wider boxes, the
polynomials that they induce pass back down, and each row reads its box's polynomial once.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.compiled import kernel, vector_kernel
from aucopt.core.threads import both
from aucopt.losses.base import Sides, cross_by_columns
from aucopt.losses.kernels.boxes import locate
from aucopt.losses.kernels.interpolation import TERMS, Level


@cache
def _shifts() -> Floats:
    """[half, k, j]: the coefficient of ``u^j`` in the k-th power of the position in the parent."""
    return np.array(
        [
            [
                [math.comb(k, j) * side ** max(k - j, 0) / 2**k for j in range(TERMS)]
                for k in range(TERMS)
            ]
            for side in (-1, 1)
        ]
    )


@vector_kernel
def _moments(slot: Indices, position: Floats, weight: Floats, n_boxes: int) -> Floats:
    moments = np.zeros((n_boxes, TERMS))
    for i in range(len(slot)):
        box, u = np.uint64(slot[i]), position[i]
        even, odd, square = weight[i], weight[i] * u, u * u
        for k in range(0, TERMS, 2):
            moments[box, k] += even
            moments[box, k + 1] += odd
            even, odd = even * square, odd * square
    return moments


@kernel
def _parents(boxes: Floats) -> tuple[Floats, Indices, Indices]:
    """The occupied boxes of twice the width, each box's slot among them, and which half it is."""
    parents, count = np.empty(len(boxes)), 0
    slot, half = np.empty(len(boxes), np.int64), np.empty(len(boxes), np.int64)
    for i in range(len(boxes)):
        parent = np.floor(boxes[i] / 2)
        if count == 0 or parents[count - 1] != parent:
            parents[count] = parent
            count += 1
        slot[i], half[i] = count - 1, int(boxes[i] - 2 * parent)
    return parents[:count], slot, half


@vector_kernel
def _pass_up(moments: Floats, slot: Indices, half: Indices, shifts: Floats) -> Floats:
    wider = np.zeros((slot[-1] + 1, TERMS))
    for i in range(len(slot)):
        for k in range(TERMS):
            total = 0.0
            for j in range(TERMS):
                total += shifts[half[i], k, j] * moments[i, j]
            wider[slot[i], k] += total
    return wider


@vector_kernel
def _pass_down(field: Floats, slot: Indices, half: Indices, shifts: Floats) -> Floats:
    narrower = np.zeros((len(slot), TERMS))
    for i in range(len(slot)):
        for k in range(TERMS):
            term = field[slot[i], k]
            for j in range(TERMS):
                narrower[i, j] += shifts[half[i], k, j] * term
    return narrower


@vector_kernel
def _interact(
    pos: Floats, neg: Floats, offsets: Floats, applies: Flags, tables: Floats, moments: Floats,
    on_pos: bool, field: Floats,
) -> None:  # fmt: skip
    """Add what the other class's `moments` induce, for the box pairs settled at this level."""
    for entry in range(len(offsets)):
        table = tables[entry] if on_pos else tables[entry].T.copy()
        b = 0
        for a in range(len(pos)):
            while b < len(neg) and pos[a] - neg[b] > offsets[entry]:
                b += 1
            if b == len(neg):
                break
            if pos[a] - neg[b] == offsets[entry] and applies[entry, int(neg[b] % 2)]:
                own, other = (a, b) if on_pos else (b, a)
                for power in range(TERMS):
                    moment = moments[other, power]
                    for k in range(TERMS):
                        field[own, k] += table[power, k] * moment


@vector_kernel
def _derivatives(
    field: Floats, slot: Indices, position: Floats, weight: Floats, rate: float
) -> tuple[Floats, Floats]:
    """`rate` is the change in position for a unit of score."""
    slopes, bends = np.empty(len(slot)), np.empty(len(slot))
    for i in range(len(slot)):
        box, u = np.uint64(slot[i]), position[i]
        slope = bend = 0.0
        for k in range(TERMS - 1, 0, -1):
            bend = bend * u + slope
            slope = slope * u + k * field[box, k]
        slopes[i], bends[i] = weight[i] * rate * slope, weight[i] * rate * rate * bend
    return slopes, bends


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
            parents, parent_slot, half = _parents(boxes[-1])
            boxes.append(parents)
            links.append((parent_slot, half))
        return cls(boxes[::-1], links[::-1], slot, position, weights)

    def moments(self, weights: Floats) -> list[Floats]:
        moments = [_moments(self.slot, self.position, weights, len(self.boxes[-1]))]
        for link in reversed(self.links):
            moments.append(_pass_up(moments[-1], *link, _shifts()))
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
                field = _pass_down(field, *own.links[depth - 1], _shifts())
            _interact(
                pos.boxes[depth], neg.boxes[depth], level.offsets, level.applies, level.tables,
                moments[depth], on_pos, field,
            )  # fmt: skip
        return field, *_derivatives(field, own.slot, own.position, own.weights, 2 / level.width)

    def _bend(self, on_pos: bool, vector: Floats) -> Floats:
        other = self._trees.neg if on_pos else self._trees.pos
        return self._act(on_pos, other.moments(other.weights * vector))[2]

    def couple(self, vector: Sides[Floats]) -> Sides[Floats]:
        return Sides(self._bend(True, vector.neg), self._bend(False, vector.pos))

    def cross(self, X: Floats, rows: Sides[Indices]) -> Floats:
        return cross_by_columns(lambda column: self._bend(True, column), X, rows)
