"""The choice of how to sum a formula over pairs: by boxes, by polynomial pieces, or directly."""

from typing import NamedTuple

import numpy as np

from aucopt.losses.formula_checks import refuse_breaks, steepest_places
from aucopt.losses.kernels.direct import choose_step
from aucopt.losses.kernels.interpolation import Function, Level, interpolate, require_finite
from aucopt.losses.kernels.piecewise import Piecewise
from aucopt.losses.kernels.subdivision import fit_pieces


class Smooth(NamedTuple):
    """A smooth loss as the polynomials of the fast multipole method, widest level first."""

    levels: list[Level]


class Rough(NamedTuple):
    """A loss that no polynomials match, with the step for its central differences."""

    step: float


Approximation = Smooth | Piecewise | Rough


def approximate(
    function: Function, kinks: tuple[float, ...], low: float, high: float
) -> Approximation:
    """Return the quickest form in which a loss can be summed, for margins from `low` to `high`.

    Refuse a loss that is not finite and continuous there.
    """
    require_finite(function, np.linspace(low, high, 33))
    if not kinks and (levels := interpolate(function, low, high)):
        refuse_breaks(function, low, high, [])
        return Smooth(levels)
    if high - low < 1e-3:  # Slopes cannot be read from a single margin.
        low, high = low - 1e-3, high + 1e-3
    if piecewise := fit_pieces(function, kinks, low, high):
        refuse_breaks(function, low, high, [piece.low for piece in piecewise.pieces])
        return piecewise
    refuse_breaks(function, low, high, [*kinks, *steepest_places(function, low, high)])
    return Rough(choose_step(function, low, high))
