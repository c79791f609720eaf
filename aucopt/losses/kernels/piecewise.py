"""The description of a loss with kinks as quadratic pieces, and the rounding of its corners."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError
from aucopt.losses.kernels.interpolation import Function, require_finite


class Piece(NamedTuple):
    """One quadratic piece of a loss, for margins from `low` up to but not including `high`.

    Its value is ``level + slope·z + bend·z²/2``, where z is the margin less `low`, or less `high`
    if `low` is −∞. Pieces that overlap add up.
    """

    low: float
    high: float
    level: float
    slope: float
    bend: float

    def at(self, margins: Floats | float) -> tuple[Floats, Floats]:
        """Return this quadratic's value and slope at the given margins."""
        z = np.subtract(margins, self.high if self.low == -np.inf else self.low)
        return self.level + z * (self.slope + z * self.bend / 2), self.slope + z * self.bend


def fit_pieces(function: Function, kinks: list[float]) -> list[Piece]:
    """Fit a quadratic to a loss function between each two kinks, and refuse a loss that jumps."""
    pieces = []
    for low, high in pairwise([-np.inf, *kinks, np.inf]):
        # Three values at equal steps from the piece's finite end fix the quadratic.
        if low == -np.inf:
            start, step = high, -1.0
        elif high - low == np.inf:
            start, step = low, 1.0
        else:
            start, step = low, (high - low) / 4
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
    """Refuse a loss function that differs from its quadratic pieces between `low` and `high`."""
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
    """Return each margin at which a piecewise loss's slope jumps, with the size of the jump."""
    scale = max(abs(piece.slope) + abs(piece.bend) for piece in pieces)
    jumps = [(b.low, b.slope - float(a.at(b.low)[1])) for a, b in pairwise(pieces)]
    return [(place, jump) for place, jump in jumps if abs(jump) > 1e-10 * scale]


def rounding(pieces: list[Piece], width: float) -> list[Piece]:
    """Return quadratic pieces which, added to a piecewise loss, smooth its corners over `width`."""
    added = []
    for place, jump in corners(pieces):
        added.append(Piece(place - width / 2, place, 0.0, 0.0, jump / width))
        added.append(Piece(place, place + width / 2, jump * width / 8, -jump / 2, jump / width))
    return added
