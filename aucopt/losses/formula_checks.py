"""Checks that the polynomials fitted to a user's loss function still describe that function.

A fast pair sum never calls the formula on the pairs. It uses polynomials that were fitted to the
formula's values at chosen margins. That is only right if each value depends on its own margin
alone, if the formula has not changed since, and if it is continuous.
"""

from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError
from aucopt.losses.kernels.interpolation import (
    Function,
    require_finite,
    typical_change,
    values_at,
)

Item = TypeVar("Item")

_PROBES = np.array([0.23, -7.3, 1.9, -0.37, 6.7, -0.011, -2.1, 0.81])
# Tied and whole-numbered scores meet at such margins, and formulas name them.
_ROUND_MARGINS = np.union1d(np.arange(-200, 201) / 20, np.arange(-100, 101))
_MOST_KEPT = 50_000
# A break is sought over the first of these steps to either side, and confirmed over the others.
_STEPS = 2e-10 * np.array([1, 10, 100, 1000])


def _agree(found: Floats, expected: Floats) -> bool:
    """Tell whether two arrays are equal up to rounding, counting NaN as equal to NaN."""
    if np.array_equal(found, expected):
        return True
    return bool(np.allclose(found, expected, rtol=1e-12, atol=1e-14, equal_nan=True))


def _not_elementwise() -> InputError:
    return InputError(
        "The loss of a margin changes with the other margins in the array, or from call to call. "
        "It must depend on that margin alone: remove any max, mean, sum, sort or random draw."
    )


class Derived(Generic[Item]):
    """A cached approximation of a user's loss function, which can tell if the function changed.

    `item` is what `derive` returns for the function, such as polynomials. The margins that
    `derive` tried are kept with their values, so that `describes` can try them again.
    """

    def __init__(self, function: Function, derive: Callable[[Function], Item]) -> None:
        in_small_batches = np.concatenate(
            [values_at(function, pair) for pair in _PROBES.reshape(-1, 2)]
        )
        if not _agree(values_at(function, _PROBES), in_small_batches):
            raise _not_elementwise()
        margins, values = [_PROBES], [in_small_batches]

        def recorded(asked: Floats) -> Floats:
            margins.append(asked.copy())
            values.append(values_at(function, asked).copy())
            return values[-1].copy()

        self.item = derive(recorded)
        stride = sum(map(len, margins)) // _MOST_KEPT + 1
        self._margins = np.concatenate(margins)[::stride].copy()
        self._values = np.concatenate(values)[::stride].copy()
        if not self.describes(function):
            raise _not_elementwise()

    def describes(self, function: Function) -> bool:
        """Tell whether a loss function still gives the values that were cached from it."""
        return _agree(values_at(function, self._margins), self._values)


def refuse_breaks(function: Function, low: float, high: float, suspects: list[float]) -> None:
    """Refuse a loss function that jumps, or that takes a special value at one margin such as 0.

    Round margins and the `suspects` are tried. At a break, the value differs from a near neighbour
    by far more than the neighbours on each side differ among themselves. At a corner or on a steep
    slope, it does not.
    """
    margins = np.union1d(_ROUND_MARGINS, suspects)
    margins = margins[(low <= margins) & (margins <= high)]
    value = require_finite(function, margins)
    steps = np.multiply.outer(np.outer([-1, 1], _STEPS), np.maximum(np.abs(margins), 1))
    sides = values_at(function, margins + steps)
    with np.errstate(all="ignore"):
        gaps = np.abs(sides[:, 0] - value)
        # A formula in single precision moves in steps of about 1e-7, which are no breaks.
        is_broken = gaps > 1e-6 * (np.abs(value) + typical_change(function))
        is_broken &= np.ptp(sides, axis=1).max(axis=0) < 0.1 * gaps
        is_isolated = is_broken.all(axis=0) & (np.ptp(sides[:, 0], axis=0) < 0.1 * gaps[0])
    if is_isolated.any():
        raise InputError(
            f"The loss has a value of its own at a margin of exactly {margins[is_isolated][0]:g}, "
            "where it has no gradient. Make it continuous there."
        )
    if is_broken.any():
        place = min(margins[is_broken.any(axis=0)], key=abs)
        raise InputError(
            f"The loss jumps at a margin of {round(place, 9) + 0.0:g}, where it has no gradient. "
            "Make it continuous; auc_search optimises the 0-1 loss."
        )


def steepest_places(function: Function, low: float, high: float) -> list[float]:
    """Return margins at which a loss may jump, by closing in on its steepest rises and falls."""
    edges = np.sinh(np.linspace(np.arcsinh(low), np.arcsinh(high), 201))
    left, right = edges[:-1], edges[1:]
    for _ in range(40):
        middle = (left + right) / 2
        changes = np.abs(np.diff(require_finite(function, np.array([left, middle, right])), axis=0))
        left, right = np.where(changes[0] > changes[1], (left, middle), (middle, right))
    return left.tolist()
