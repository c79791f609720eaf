"""The choice of how to sum a formula over pairs: by boxes, by polynomial pieces, or directly."""

from typing import NamedTuple

import numpy as np

from aucopt.losses.formula_checks import refuse_breaks, steepest_places
from aucopt.losses.kernels.direct import choose_step
from aucopt.losses.kernels.interpolation import Function, Level, interpolate, require_finite
from aucopt.losses.kernels.piecewise import Piecewise
from aucopt.losses.kernels.subdivision import fit_pieces
from aucopt.losses.narrow_features import missed_margins

_ATTEMPTS = 4


class Smooth(NamedTuple):
    """A smooth loss as the polynomials of the fast multipole method, widest level first."""

    levels: list[Level]


class Rough(NamedTuple):
    """A loss that no polynomials match, with the step for its central differences."""

    step: float


Approximation = Smooth | Piecewise | Rough


def approximate(
    function: Function,
    kinks: tuple[float, ...],
    low: float,
    high: float,
    unrecorded: Function | None = None,
) -> Approximation:
    """Return the quickest form in which a loss can be summed, for margins from `low` to `high`.

    Refuse a loss that is not finite and continuous there. If `function` records its margins to try
    them again before each sum, give the bare loss as `unrecorded`, for the search on a fine grid.
    """
    require_finite(function, np.linspace(low, high, 33))
    missed: list[float] = []
    if not kinks and (levels := interpolate(function, low, high)):
        missed = missed_margins(unrecorded or function, levels, low, high)
        if not missed:
            refuse_breaks(function, low, high, [])
            return Smooth(levels)
    if high - low < 1e-3:  # Slopes cannot be read from a single margin.
        low, high = low - 1e-3, high + 1e-3
    for _ in range(_ATTEMPTS):
        # A piece is examined most closely at its ends, so a cut inside a feature reveals it.
        kinks = tuple(sorted({*kinks, *missed}))
        piecewise = fit_pieces(function, kinks, low, high)
        if not piecewise:
            break
        missed = missed_margins(unrecorded or function, piecewise, low, high)
        if not missed:
            refuse_breaks(function, low, high, [piece.low for piece in piecewise.pieces])
            return piecewise
    refuse_breaks(function, low, high, [*kinks, *steepest_places(function, low, high)])
    return Rough(choose_step(function, low, high))
