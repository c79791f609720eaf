"""A piecewise quadratic loss over blocks of pairs, exactly.

Among sorted scores, the partners whose margin falls in one piece form a sliding window, and a
quadratic needs only three of its moments. The moments follow the current score: prefix sums about
zero would lose every digit when scores are large and the window is narrow.
"""

from functools import partial

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel, vector_kernel
from aucopt.core.ordering import sort_with_order
from aucopt.core.threads import both
from aucopt.losses.base import Sides
from aucopt.losses.kernels.blocks import Round
from aucopt.losses.kernels.piecewise import Piece


@kernel
def _add_piece(
    bounds: Indices, scores: Floats, places: Indices, weights: Floats, on_upper: bool,
    piece: Floats, out: Floats,
) -> None:  # fmt: skip
    low, high, level, slope, bend = piece[0], piece[1], piece[2], piece[3], piece[4]
    # Each window is walked away from a finite end, so that an endless one only grows.
    rising = low != -np.inf
    if not rising:
        low, high, slope = -high, np.inf, -slope
    way = 1 if rising == on_upper else -1
    for block in range(len(bounds)):
        start, middle, stop = bounds[block, 0], bounds[block, 1], bounds[block, 2]
        own, own_end = (middle, stop) if on_upper else (start, middle)
        first, end = (start, middle) if on_upper else (middle, stop)
        if way < 0:
            own, own_end, first, end = own_end - 1, own - 1, end - 1, first - 1
        last, previous = first, scores[own]
        mass = moment = second = 0.0
        while own != own_end:
            score = scores[np.uint64(own)]
            while rising and first != last and way * (score - scores[first]) >= high:
                weight, z = weights[places[first]], way * (previous - scores[first]) - low
                mass, moment, second = mass - weight, moment - weight * z, second - weight * z * z
                first += way
            if first == last:
                mass = moment = second = 0.0
            advance, previous = way * (score - previous), score
            second += advance * (2 * moment + advance * mass)
            moment += advance * mass
            while last != end:
                difference = way * (score - scores[np.uint64(last)])
                if difference < low or (difference == low and not rising):
                    break
                if difference < high:
                    weight, z = weights[np.uint64(places[np.uint64(last)])], difference - low
                    mass, moment = mass + weight, moment + weight * z
                    second += weight * z * z
                else:
                    first += way
                last += way
            place = np.uint64(places[np.uint64(own)])
            out[place, 0] += level * mass + slope * moment + bend / 2 * second
            out[place, 1] += way * (slope * mass + bend * moment)
            out[place, 2] += bend * mass
            own += way


@vector_kernel
def _add_rows(
    bounds: Indices, scores: Floats, places: Indices, rows: Floats, piece: Floats, out: Floats
) -> None:
    """To each upper place, the piece's bend times the `rows` of the lower places in its window."""
    low, high, bend = piece[0], piece[1], piece[4]
    running = np.empty(rows.shape[1])
    for block in range(len(bounds)):
        start, middle, stop = bounds[block, 0], bounds[block, 1], bounds[block, 2]
        first = last = middle - 1
        for own in range(stop - 1, middle - 1, -1):
            while first != last and scores[own] - scores[first] < low:
                row = rows[places[first]]
                for j in range(len(running)):
                    running[j] -= row[j]
                first -= 1
            if first == last:
                running[:] = 0.0
            while last >= start and scores[own] - scores[last] < high:
                if scores[own] - scores[last] < low:
                    first -= 1
                else:
                    row = rows[places[last]]
                    for j in range(len(running)):
                        running[j] += row[j]
                last -= 1
            if first != last:
                total = out[places[own]]
                for j in range(len(running)):
                    total[j] += bend * running[j]


class BlockWindows:
    def __init__(self, pieces: list[Piece]) -> None:
        self._pieces = np.array([piece for piece in pieces if any(piece[2:])], float).reshape(-1, 5)

    def add(self, blocks: Round, weights: Floats, on_upper: bool, out: Floats) -> None:
        for piece in self._pieces:
            _add_piece(*blocks, weights, on_upper, piece, out)

    def add_rows(self, blocks: Round, rows: Floats, out: Floats) -> None:
        for piece in self._pieces[self._pieces[:, 4] != 0]:
            _add_rows(*blocks, rows, piece, out)


@kernel
def _by_row(sums: Floats, order: Indices, weights: Floats) -> Floats:
    by_row = np.empty((3, len(order)))
    for k in range(len(order)):
        for derivative in range(3):
            by_row[derivative, order[k]] = sums[k, derivative] * weights[order[k]]
    return by_row


class PiecewiseSum:
    """A `PairSum` of two classes, which are one block: the negative rows, then the positive."""

    def __init__(self, scores: Sides[Floats], weights: Sides[Floats], pieces: list[Piece]) -> None:
        self._windows, self._weights = BlockWindows(pieces), weights
        middle, size = len(scores.neg), len(scores.neg) + len(scores.pos)
        pos, neg = both(
            lambda: sort_with_order(scores.pos), lambda: sort_with_order(scores.neg), size
        )
        self._order, self._span = Sides(pos[1], neg[1]), Sides(slice(middle, size), slice(middle))
        bounds = np.array([[0, middle, size]])
        self._block = Round(bounds, np.concatenate([neg[0], pos[0]]), np.arange(size))
        on_pos, on_neg = self._sums(weights)
        self.value = float(on_pos[0].sum())
        self.gradient = Sides(on_pos[1], on_neg[1])
        self.curvature = Sides(on_pos[2], on_neg[2])

    def _sums(self, partners: Sides[Floats]) -> tuple[Floats, Floats]:
        """The loss and its two derivatives, for each row of either side."""
        placed = np.concatenate([partners.neg[self._order.neg], partners.pos[self._order.pos]])
        sums = np.zeros((len(placed), 3))

        def of_side(side: int) -> Floats:
            self._windows.add(self._block, placed, side == 0, sums)
            return _by_row(sums[self._span[side]], self._order[side], self._weights[side])

        return both(partial(of_side, 0), partial(of_side, 1), len(placed))

    def couple(self, vector: Sides[Floats]) -> Sides[Floats]:
        on_pos, on_neg = self._sums(Sides(*map(np.multiply, self._weights, vector)))
        return Sides(on_pos[2], on_neg[2])

    def cross(self, X: Floats, rows: Sides[Indices]) -> Floats:
        pos, neg = (
            X.take(own[order], axis=0) * weights[order, None]
            for own, order, weights in zip(rows, self._order, self._weights, strict=True)
        )
        coupled = np.zeros((len(pos) + len(neg), X.shape[1]))
        self._windows.add_rows(self._block, neg, coupled)
        return pos.T @ coupled[self._span.pos]
