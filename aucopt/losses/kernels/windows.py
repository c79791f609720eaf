"""The exact sum of a piecewise quadratic loss over pairs, by sliding windows on sorted scores.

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
    bounds: Indices,
    scores: Floats,
    places: Indices,
    weights: Floats,
    on_upper: bool,
    piece: Floats,
    out: Floats,
) -> None:
    """Add to `out` each row's sum over its pairs of one quadratic piece of a piecewise loss.

    The pairs are those between the upper and the lower rows of each block in `bounds`. The upper
    rows if `on_upper`, and else the lower, get the value and the two derivatives.
    """
    low, high, level, slope, bend = piece[0], piece[1], piece[2], piece[3], piece[4]
    # Each window is walked away from a finite end, so that an unbounded window only grows.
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
    """Multiply features by the second derivative of one quadratic piece of a loss, for a Hessian.

    Each row's line of `out` gains that multiple of the `rows` of those that it should outscore in
    its block. Only pairs whose margin falls within the piece count.
    """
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
    """A piecewise quadratic loss, prepared for summing over pairs by sliding windows on scores."""

    def __init__(self, pieces: list[Piece]) -> None:
        self._pieces = np.array([piece for piece in pieces if any(piece[2:])], float).reshape(-1, 5)

    def add(self, blocks: Round, weights: Floats, on_upper: bool, out: Floats) -> None:
        """Add to `out` each row's sum of the piecewise loss over its pairs, and two derivatives.

        The sums are those of the blocks' upper rows if `on_upper`, and else of their lower rows.
        """
        for piece in self._pieces:
            _add_piece(*blocks, weights, on_upper, piece, out)

    def add_rows(self, blocks: Round, rows: Floats, out: Floats) -> None:
        """Multiply features by the piecewise loss's second derivatives, for a model's Hessian.

        Each row's line of `out` gains the `rows` of those that it should outscore in its block,
        each times the pair's second derivative.
        """
        for piece in self._pieces[self._pieces[:, 4] != 0]:
            _add_rows(*blocks, rows, piece, out)


@kernel
def _weigh_and_unsort(sums: Floats, order: Indices, weights: Floats) -> Floats:
    """Return each row's weighted loss and two derivatives, moved from score order to row order."""
    by_row = np.empty((3, len(order)))
    for k in range(len(order)):
        for derivative in range(3):
            by_row[derivative, order[k]] = sums[k, derivative] * weights[order[k]]
    return by_row


class PiecewiseSum:
    """A piecewise quadratic loss summed over all pairs of two classes: a `PairSum`.

    The two classes make a single block, with the negative rows first.
    """

    def __init__(self, scores: Sides[Floats], weights: Sides[Floats], pieces: list[Piece]) -> None:
        self._windows = BlockWindows(pieces)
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
            self._windows.add(self._block, placed, side == 0, sums)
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
        self._windows.add_rows(self._block, neg, coupled)
        return pos.T @ coupled[self._span.pos]
