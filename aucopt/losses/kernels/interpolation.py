"""The approximation of a smooth loss by polynomials, each checked against the function itself.

At each level the score axis is cut into boxes of width 2**level. Two boxes that lie `offset` apart
hold margins within one width of ``offset · width``. If a polynomial serves that stretch, the two
boxes are settled at this level; otherwise their halves meet at the next. So a loss costs narrow
boxes only where it bends quickly, however far the scores spread.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.errors import InputError

TERMS = 12
NODES = np.cos(np.pi * np.arange(65) / 64)
_MIDDLE = 32  # This node lies at zero.
_TOLERANCE = 2e-10
# A narrow feature near zero must not slip between the nodes of a wide box.
_WIDEST_AT_ZERO = 0
_NARROWEST = -16
_MOST_OFFSETS = 20_000

Function = Callable[[Floats], Floats]


class NotFiniteError(InputError):
    """The error for a loss that overflows or is NaN at a margin that occurs."""


@dataclass(frozen=True)
class Level:
    """One level of the fast multipole method, which sums a smooth loss over all pairs of rows.

    The method bins the scores into intervals, called boxes, and replaces the loss between two boxes
    by a polynomial. A level holds the polynomials for boxes of one `width`.

    Each polynomial serves two boxes that lie one of the `offsets` apart. `applies` says whether it
    is used when the negatives' box has an even number, and when an odd one. Where it is not, a
    wider level has covered those pairs. `tables` hold the coefficients of ``v^l u^k`` for a
    positive at u and a negative at v, each in [−1, 1] within its box.
    """

    width: float
    offsets: Floats
    applies: Flags
    tables: Floats

    def tables_on(self, positives: bool) -> Floats:
        return self.tables if positives else np.ascontiguousarray(self.tables.transpose(0, 2, 1))


def values_at(function: Function, margins: Floats) -> Floats:
    """Call a user's loss function on an array of margins, with a clear error if it fails."""
    try:
        with np.errstate(all="ignore"):
            values = np.asarray(function(margins.flatten()), float)
    except InputError:
        raise
    except (TypeError, ValueError, ArithmeticError, AttributeError, RuntimeError) as error:
        raise InputError(
            "A loss must take a NumPy array of margins and return the loss of each. "
            f"{_advice_after(error)} This one raised {type(error).__name__}: {error}"
        ) from error
    if values.shape != (margins.size,):
        raise InputError(f"A loss must return one value for each margin, not shape {values.shape}.")
    return values.reshape(margins.shape)


def _advice_after(error: Exception) -> str:
    """Return the likely fix for an error that a loss function raised on an array of margins."""
    to_network = "call it in the forward of a torch.nn.Module, and give that to NetworkRanker."
    if "required positional argument" in str(error):
        return f"Give any parameters to MarginLoss. If it takes outputs and labels, {to_network}"
    lacks_method = isinstance(error, AttributeError) and isinstance(error.obj, np.ndarray)
    if lacks_method or "Tensor" in str(error):
        return f"If it is written for tensors, rewrite it with NumPy, or else {to_network}"
    return "Use np.exp and np.maximum, not math.exp, max or if."


def require_finite(function: Function, margins: Floats) -> Floats:
    """Return a loss function's values at the margins, and refuse any that is NaN or infinite."""
    values = values_at(function, margins)
    finite = np.isfinite(values)
    if not finite.all():
        at = np.flatnonzero(~finite)[np.abs(margins[~finite]).argmin()]
        fault = "is NaN" if np.isnan(values.flat[at]) else "overflows"
        raise NotFiniteError(
            f"The loss {fault} at a margin of {margins.flat[at]:.6g}. Write it in a form that "
            "stays finite, such as np.logaddexp(0, -m), or scale the scores down."
        )
    return values


@cache
def _matrices() -> tuple[Floats, Floats, Floats]:
    """Return three constant matrices that serve to approximate a loss by Chebyshev series.

    The first turns the loss's values at the nodes into Chebyshev coefficients. The second turns
    those into a polynomial in two rows' scores. The third turns their sizes into bounds on the
    series and its first two derivatives.
    """
    order = np.arange(len(NODES))
    ends = np.where(order % order[-1], 1.0, 0.5)
    turns = np.outer(order, order) % (2 * order[-1])
    to_series = np.cos(np.pi * turns / order[-1]) * np.outer(ends, ends) * 2 / order[-1]
    to_table = np.zeros((TERMS, TERMS, TERMS))
    for degree in range(TERMS):
        for power, factor in enumerate(chebyshev.cheb2poly(np.eye(TERMS)[degree])):
            for own in range(power + 1):
                other = power - own
                to_table[degree, other, own] = (
                    factor * math.comb(power, own) * (-1) ** other / 2**power
                )
    squares = order**2.0
    return to_series, to_table, np.stack([order**0, squares, squares * (squares - 1) / 3], axis=1)


def chebyshev_series(values: Floats) -> Floats:
    """Return the Chebyshev coefficients for each line of a function's values at the `NODES`."""
    series = (values - values[:, _MIDDLE, None]) @ _matrices()[0]
    series[:, 0] += values[:, _MIDDLE]
    return series


def typical_change(function: Function) -> float:
    """Return by how much a loss varies near a margin of zero, as a yardstick for its errors."""
    for reach in (1, 16):
        values = values_at(function, reach * NODES)
        if np.isfinite(values).all() and np.ptp(values):
            return float(np.ptp(values))
    return 0.0


class _Fit(NamedTuple):
    """Chebyshev series that approximate a loss, one series for each interval of margins.

    `size` bounds the series and its two derivatives, and `rounding` is the noise in the values.
    """

    series: Floats
    size: Floats
    rounding: Floats
    is_accurate: Any


def _fit_series(values: Floats, offsets: Indices, width: float, scale: float) -> _Fit:
    """Approximate a loss by a Chebyshev series on each of several intervals of margins.

    Each line of `values` holds the loss at one interval's nodes. The result says which series are
    accurate enough.
    """
    _, _, peaks = _matrices()
    with np.errstate(all="ignore"):
        series = chebyshev_series(values)
        # Rounding comes from the value, the margin, and terms that the formula cancels.
        reach = (np.abs(offsets) + 1) * np.ptp(values, axis=1) / 2
        reach += scale * np.minimum((np.abs(offsets) + 1) * width, 1000)
        rounding = 3 * np.finfo(float).eps * (np.abs(values).max(axis=1) + reach)
        series[:, 1:] *= np.abs(series[:, 1:]) > rounding[:, None]
        per_width = width ** -np.arange(3.0)
        size = np.abs(series[:, :TERMS]) @ peaks[:TERMS] * per_width
        error = np.abs(series[:, TERMS:]) @ peaks[TERMS:] * per_width
        is_accurate = (error <= _TOLERANCE * np.maximum(size, scale)).all(axis=1)
    return _Fit(series[:, :TERMS], size, rounding, is_accurate & np.isfinite(size).all(axis=1))


def interpolate(function: Function, low: float, high: float) -> list[Level] | None:
    """Approximate a smooth loss by polynomials, for every margin from `low` to `high`.

    Return a `Level` for each box width, widest first, or None if the loss is not smooth.
    """
    _, to_table, peaks = _matrices()
    near_zero = values_at(function, NODES)
    scale = float(np.ptp(near_zero)) if np.isfinite(near_zero).all() else 0.0
    level = max(math.frexp(max(-low, high))[1], 0)
    offsets = np.arange(-1, 2)
    applies = np.ones((3, 2), bool)
    levels, roundings, sizes = [], [], []
    while len(offsets):
        width = 2.0**level
        needed = (width * (offsets + 1) > low) & (width * (offsets - 1) < high)
        offsets, applies = offsets[needed], applies[needed]
        margins: Any = width * (offsets[:, None] + NODES)
        centres = margins[:, _MIDDLE]
        fit = _fit_series(values_at(function, margins), offsets, width, scale)
        served = fit.is_accurate & ((np.abs(offsets) > 1) | (level <= _WIDEST_AT_ZERO))
        tables = np.tensordot(fit.series[served], to_table, 1)
        levels.append(Level(width, offsets[served].astype(float), applies[served], tables))
        noise = fit.rounding * peaks[TERMS - 1, 2] / width**2
        roundings.append(np.c_[noise, fit.size[:, 2]][served])
        sizes.append(fit.size[served, 2][np.abs(centres[served]) < 8].max(initial=scale))
        if not served.all() and (level == _NARROWEST or (~served).sum() > _MOST_OFFSETS):
            require_finite(function, margins[~served].clip(low, high))
            return None
        offsets, applies = _halve_boxes(offsets[~served])
        level -= 1
    # In very narrow boxes, the rounding of the values can swamp the second derivative.
    noise, curvature = np.vstack(roundings).T
    drowned = noise > 1e-8 * np.maximum(curvature, max(sizes))
    return None if drowned.any() and max(sizes) > 0 else levels


def _halve_boxes(open_offsets: Indices) -> tuple[Indices, Flags]:
    """Halve the score intervals that are too wide for a polynomial to approximate the loss.

    Return the distances between the halves as the next `Level`'s `offsets`, and its `applies`.
    """
    offsets = np.unique(2 * open_offsets[:, None] + np.arange(-1, 2))
    return offsets, np.isin((offsets[:, None] + np.arange(2)) // 2, open_offsets)
