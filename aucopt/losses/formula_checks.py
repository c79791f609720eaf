"""Checks that the polynomials fitted to a user's loss function still describe that function.

A pair sum never calls the formula on the pairs. It uses polynomials that were fitted to the
formula's values at chosen margins. That is only right if each value depends on its own margin
alone, if the formula has not changed since, and if it singles out no margin such as zero.
"""

from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError
from aucopt.losses.kernels.interpolation import Function, values_at

Item = TypeVar("Item")

_PROBES = np.array([0.23, -7.3, 1.9, -0.37, 6.7, -0.011, -2.1, 0.81])
# Tied and whole-numbered scores meet at such margins, and formulas name them.
_ROUND_MARGINS = np.union1d(np.arange(-200, 201) / 20, np.arange(-100, 101))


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

    `item` is what `derive` returns for the function, such as polynomials. Every margin that
    `derive` tried is kept with its value, so that `describes` can try them again.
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
        self._margins, self._values = np.concatenate(margins), np.concatenate(values)
        if not self.describes(function):
            raise _not_elementwise()

    def describes(self, function: Function) -> bool:
        """Tell whether a loss function still gives the values that were cached from it."""
        return _agree(values_at(function, self._margins), self._values)


def refuse_isolated_values(
    function: Function, low: float, high: float, kinks: tuple[float, ...]
) -> None:
    """Refuse a loss function that takes a special value at one margin, such as exactly 0.

    Round margins and the kinks are tried. Such a value stands as far from near neighbours as from
    those twice as far away, whereas a bend or a corner shows less at the nearer ones.
    """
    margins = np.union1d(_ROUND_MARGINS, kinks)
    margins = margins[(low <= margins) & (margins <= high)]
    step = 1e-6 * np.maximum(np.abs(margins), 1)
    far_left, left, value, right, far_right = values_at(
        function, margins + step * np.arange(-2, 3)[:, None]
    )
    with np.errstate(all="ignore"):
        near = np.abs(value - (left + right) / 2)
        far = np.abs(value - (far_left + far_right) / 2)
        isolated = (near > 1e-9 * (np.abs(value) + 1)) & (far < 1.5 * near)
        isolated &= np.abs(right - left) < near  # A jump has its own message.
    if isolated.any():
        raise InputError(
            f"The loss has a value of its own at a margin of exactly {margins[isolated][0]:g}, "
            "where it has no gradient. Make it continuous there."
        )
