"""A search for narrow features of a loss, such as a spike, that its polynomials have missed.

Each polynomial is fitted to a few dozen margins, and a feature can lie between two of them. So the
finished polynomials are compared with the loss on a far finer grid.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.losses.kernels.interpolation import TERMS, Function, Level, typical_change, values_at
from aucopt.losses.kernels.piecewise import Piecewise

# The grid's margins lie this far apart near zero, and relatively as far beyond a margin of 1.
_STEP = 7e-4
_FARTHEST = 1000.0
_TOLERANCE = 1e-8


@cache
def _grid() -> Floats:
    reach = np.arcsinh(_FARTHEST) + _STEP
    return np.sinh(np.arange(-reach, reach, _STEP))


class _Polynomials(NamedTuple):
    """Polynomials that each stand for a loss from one of the `lows` to one of the `highs`.

    Each has a line of `terms`, for the powers of (margin − origin) / unit.
    """

    lows: Floats
    highs: Floats
    origins: Floats
    units: Floats
    terms: Floats


def _of_levels(levels: list[Level]) -> _Polynomials:
    widths = np.concatenate([np.full(len(level.offsets), level.width) for level in levels])
    centres = widths * np.concatenate([level.offsets for level in levels])
    # With the negative at the middle of its box, the positive's place gives the margin.
    terms = np.concatenate([level.tables[:, 0] for level in levels])
    return _Polynomials(centres - widths, centres + widths, centres, widths / 2, terms)


def _of_pieces(piecewise: Piecewise) -> _Polynomials:
    lows, highs, units = np.array([(p.low, p.high, p.unit) for p in piecewise.pieces]).T
    terms = np.array([[*p.terms, *[0.0] * (TERMS - len(p.terms))] for p in piecewise.pieces])
    is_first = lows == -np.inf
    origins: Any = np.where(is_first, highs, lows)
    return _Polynomials(lows, highs, origins, units * (1 - 2 * is_first), terms)


def missed_margins(
    function: Function, fitted: list[Level] | Piecewise, low: float, high: float
) -> list[float]:
    """Return a margin inside each stretch, from `low` to `high`, where polynomials miss a loss."""
    margins = _grid()[slice(*np.searchsorted(_grid(), [low, high]))]
    if not len(margins):
        return []
    own = _of_pieces(fitted) if isinstance(fitted, Piecewise) else _of_levels(fitted)
    starts = np.searchsorted(margins, own.lows)
    counts = np.searchsorted(margins, own.highs) - starts
    # These list the grid's positions under the first polynomial, then the second, and so on.
    places = np.arange(counts.sum()) + np.repeat(starts + counts - counts.cumsum(), counts)
    z = (margins[places] - own.origins.repeat(counts)) / own.units.repeat(counts)
    expected = values_at(function, margins)[places]
    with np.errstate(all="ignore"):
        found = np.zeros(len(places))
        for term in own.terms.T[::-1]:
            found *= z
            found += term.repeat(counts)
        size = np.abs(expected) + np.abs(own.terms).sum(axis=1).repeat(counts)
        is_missed = np.abs(found - expected) > _TOLERANCE * (size + typical_change(function))
    missed = np.unique(places[is_missed])
    stretches = np.split(missed, np.flatnonzero(np.diff(missed) > 1) + 1)
    return [float(margins[stretch[len(stretch) // 2]]) for stretch in stretches if len(stretch)]
