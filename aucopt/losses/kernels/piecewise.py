"""A piecewise quadratic loss over all pairs, exactly.

Among sorted scores, the partners whose margin falls in one piece form a sliding window, and a
quadratic needs only three of its moments.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.core.errors import InputError
from aucopt.core.ordering import sort_with_order
from aucopt.core.threads import both
from aucopt.losses.base import Sides, cross_by_columns
from aucopt.losses.kernels.interpolation import Function, require_finite


class Piece(NamedTuple):
    """``level + slope·z + bend·z²/2`` for margins in [low, high). Pieces that overlap add up.

    z is the margin less `low`, or less `high` if `low` is −∞.
    """

    low: float
    high: float
    level: float
    slope: float
    bend: float

    def at(self, margins: Floats | float) -> tuple[Floats, Floats]:
        """Value and slope."""
        z = np.subtract(margins, self.high if self.low == -np.inf else self.low)
        return self.level + z * (self.slope + z * self.bend / 2), self.slope + z * self.bend


def fit_pieces(function: Function, kinks: list[float]) -> list[Piece]:
    pieces = []
    for low, high in pairwise([-np.inf, *kinks, np.inf]):
        start = high if low == -np.inf else low
        step = (high - low if high - low < np.inf else 4.0 if start == low else -4.0) / 4
        values = require_finite(function, start + step * np.arange(1.0, 4))
        noise = 16 * np.finfo(float).eps * np.abs(values).max() * (1 + abs(start / step))
        second = values[0] - 2 * values[1] + values[2]
        second *= abs(second) > noise
        first = values[1] - values[0] - 1.5 * second
        first *= abs(first) > noise
        pieces.append(
            Piece(low, high, values[0] - first - second / 2, first / step, second / step**2)
        )
    check_pieces(function, pieces, kinks[0] - 100, kinks[-1] + 100)
    scale = max(abs(piece.level) + abs(piece.slope) + abs(piece.bend) for piece in pieces)
    for left, right in pairwise(pieces):
        if abs(left.at(right.low)[0] - right.level) > 1e-10 * scale:
            raise InputError(
                f"The loss jumps at a margin of {right.low:g}, where it has no gradient. Make it "
                "continuous, or give the kink's exact place; auc_search optimises the 0-1 loss."
            )
    return pieces


def check_pieces(function: Function, pieces: list[Piece], low: float, high: float) -> None:
    """Refuse a function that departs from its pieces anywhere from `low` to `high`."""
    shares = np.append(np.linspace(0, 1, 64)[1:-1], np.geomspace(1e-12, 0.99999, 160))
    scale = max(abs(piece.level) + abs(piece.slope) for piece in pieces)
    for piece in pieces:
        start, stop = max(piece.low, low), min(piece.high, high)
        if start < stop:
            margins = np.append(start + (stop - start) * shares, stop - (stop - start) * shares)
            margins = margins[(piece.low < margins) & (margins < piece.high)]
            values = require_finite(function, margins)
            wrong = np.abs(piece.at(margins)[0] - values) > 1e-10 * (np.abs(values) + scale)
            if wrong.any():
                raise InputError(
                    f"The loss is not quadratic between its kinks at {piece.low:g} and "
                    f"{piece.high:g}. Declare every kink exactly; a loss with kinks must be "
                    "piecewise quadratic, and a smooth one needs none."
                )


def corners(pieces: list[Piece]) -> list[tuple[float, float]]:
    """Each kink at which the slope jumps, and the jump."""
    scale = max(abs(piece.slope) + abs(piece.bend) for piece in pieces)
    jumps = [(b.low, b.slope - float(a.at(b.low)[1])) for a, b in pairwise(pieces)]
    return [(place, jump) for place, jump in jumps if abs(jump) > 1e-10 * scale]


def rounding(pieces: list[Piece], width: float) -> list[Piece]:
    """What must be added to round each corner to a parabola of that width."""
    added = []
    for place, jump in corners(pieces):
        added.append(Piece(place - width / 2, place, 0.0, 0.0, jump / width))
        added.append(Piece(place, place + width / 2, jump * width / 8, -jump / 2, jump / width))
    return added


@kernel
def _window_moments(
    own: Floats, other: Floats, weight: Floats, low: float, high: float, closed_below: bool
) -> Floats:
    """Sums of weight·z^k for ``z = own − other − low``, over the differences from low to high.

    The moments follow the current score. Prefix sums about zero would lose every digit when
    scores are large and the window is narrow.
    """
    moments = np.empty((3, len(own)))
    first = stop = 0
    mass = moment = second = 0.0
    previous = own[0]
    for i in range(len(own)):
        while first < stop:
            difference = own[i] - other[first]
            if difference < high or (difference == high and not closed_below):
                break
            z = previous - other[first] - low
            mass, moment = mass - weight[first], moment - weight[first] * z
            second -= weight[first] * z * z
            first += 1
        if first == stop:
            mass = moment = second = 0.0
        advance, previous = own[i] - previous, own[i]
        second += advance * (2 * moment + advance * mass)
        moment += advance * mass
        while stop < len(other):
            difference = own[i] - other[stop]
            if difference < low or (difference == low and not closed_below):
                break
            if difference < high or (difference == high and not closed_below):
                z = difference - low
                mass, moment = mass + weight[stop], moment + weight[stop] * z
                second += weight[stop] * z * z
            else:
                first += 1
            stop += 1
        moments[0, i], moments[1, i], moments[2, i] = mass, moment, second
    return moments


class PiecewiseSum:
    def __init__(self, scores: Sides[Floats], weights: Sides[Floats], pieces: list[Piece]) -> None:
        self._pieces = [piece for piece in pieces if any(piece[2:])]
        self._weights, size = weights, len(scores.pos) + len(scores.neg)
        self._sorted = both(
            lambda: sort_with_order(scores.pos), lambda: sort_with_order(scores.neg), size
        )
        on_pos, on_neg = both(
            lambda: self._sums(0, weights.neg, self._pieces),
            lambda: self._sums(1, weights.pos, self._pieces),
            size,
        )
        self.value = float(on_pos[0].sum())
        self.gradient = Sides(on_pos[1], -on_neg[1])
        self.curvature = Sides(on_pos[2], on_neg[2])

    def _sums(self, side: int, other_weights: Floats, pieces: list[Piece]) -> Floats:
        """The loss and its two derivatives in the margin, for each row of one side."""
        (own, order), (other, other_order) = self._sorted[side], self._sorted[1 - side]
        weights = other_weights[other_order]
        sums = np.zeros((3, len(own)))
        for low, high, level, slope, bend in pieces:
            # Each window is walked away from a finite end, so that an endless one only grows.
            sign = -1 if low == -np.inf else 1
            ends = (low, high, True) if sign > 0 else (-high, np.inf, False)
            if (sign > 0) == (side == 0):
                mass, first, second = _window_moments(own, other, weights, *ends)
            else:
                mirrored = -own[::-1], -other[::-1], weights[::-1].copy()
                mass, first, second = _window_moments(*mirrored, *ends)[:, ::-1]
            sums[0] += level * mass + sign * slope * first + bend / 2 * second
            sums[1] += slope * mass + sign * bend * first
            sums[2] += bend * mass
        by_row = np.empty_like(sums)
        by_row[:, order] = sums
        return by_row * self._weights[side]

    def _bend(self, side: int, vector: Floats) -> Floats:
        bent = [piece for piece in self._pieces if piece.bend]
        return self._sums(side, self._weights[1 - side] * vector, bent)[2]

    def couple(self, vector: Sides[Floats]) -> Sides[Floats]:
        return Sides(self._bend(0, vector.neg), self._bend(1, vector.pos))

    def cross(self, X: Floats, rows: Sides[Indices]) -> Floats:
        return cross_by_columns(lambda column: self._bend(0, column), X, rows)
