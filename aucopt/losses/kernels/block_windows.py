"""A piecewise quadratic loss over the blocks of one round, by sliding windows."""

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel, vector_kernel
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
