"""The description of a loss with kinks as polynomial pieces, and the rounding of its corners."""

from typing import Any, NamedTuple

import numpy as np

from aucopt.core.arrays import Floats


class Piece(NamedTuple):
    """One polynomial piece of a loss, for margins from `low` up to but not including `high`.

    Its value is ``Σ terms[k]·z^k``. Here z is the margin's distance from `low`, or from `high` if
    `low` is −∞, in multiples of `unit`. Pieces that overlap add up.
    """

    low: float
    high: float
    terms: tuple[float, ...]
    unit: float = 1.0

    def at(self, margins: Floats | float) -> tuple[Any, Any]:
        """Return this polynomial's value and slope at the given margins."""
        start, step = (self.high, -self.unit) if self.low == -np.inf else (self.low, self.unit)
        z: Any = (margins - start) / step
        value = slope = 0.0
        for term in reversed(self.terms):
            value, slope = value * z + term, slope * z + value
        return value, slope / step


class Piecewise(NamedTuple):
    """A loss as consecutive polynomial pieces.

    `corners` has each margin at which the slope jumps, with the size of the jump.
    """

    pieces: list[Piece]
    corners: list[tuple[float, float]]

    def rounded(self, width: float) -> list[Piece]:
        """Return the pieces, and further ones that smooth each corner over margins of `width`."""
        pieces = list(self.pieces)
        for place, jump in self.corners if width else []:
            square = jump / width / 2
            pieces.append(Piece(place - width / 2, place, (0.0, 0.0, square)))
            pieces.append(Piece(place, place + width / 2, (jump * width / 8, -jump / 2, square)))
        return pieces
