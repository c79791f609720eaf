"""The sum of a piecewise polynomial loss over pairs, by sliding windows on sorted scores.

Among sorted scores, the partners whose margin falls in one piece form a sliding window, and a
quadratic needs only three of its moments. The moments follow the current score: prefix sums about
zero would lose every digit when scores are large and the window is narrow. Pieces of higher degree
go to `polynomial_windows`, which is slower.
"""

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel, vector_kernel
from aucopt.losses.kernels.blocks import BlockKernel, Round
from aucopt.losses.kernels.piecewise import Piece
from aucopt.losses.kernels.polynomial_windows import add_polynomial_piece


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
        low, high = -high, np.inf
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


def _as_quadratic(piece: Piece) -> Floats:
    """Return the two ends of a piece of degree 2 or less, then its level, slope and curvature."""
    level, slope, square = (*piece.terms, 0.0, 0.0)[:3]
    return np.array([piece.low, piece.high, level, slope / piece.unit, 2 * square / piece.unit**2])


class BlockWindows(BlockKernel):
    """A piecewise polynomial loss, prepared for summing over pairs by sliding windows on scores."""

    def __init__(self, pieces: list[Piece]) -> None:
        pieces = [piece for piece in pieces if any(piece.terms)]
        self._quadratics = [_as_quadratic(piece) for piece in pieces if len(piece.terms) <= 3]
        self._others = [
            (float(low), float(high), np.array(terms), float(unit))
            for low, high, terms, unit in pieces
            if len(terms) > 3
        ]

    def add(self, blocks: Round, weights: Floats, on_upper: bool, out: Floats) -> None:
        for quadratic in self._quadratics:
            _add_piece(*blocks, weights, on_upper, quadratic, out)
        bounds, scores, places = blocks
        for piece in self._others:
            add_polynomial_piece(bounds, scores, places, weights, on_upper, *piece, out)

    def add_rows(self, blocks: Round, rows: Floats, out: Floats) -> None:
        if self._others:
            super().add_rows(blocks, rows, out)
            return
        for quadratic in self._quadratics:
            if quadratic[4]:
                _add_rows(*blocks, rows, quadratic, out)
