"""The sum of a loss pair by pair, for a formula that is too rough for any polynomials to match.

The formula is called on a batch of margins at a time, so memory does not grow with the pairs. Its
derivatives are central differences.
"""

from itertools import pairwise

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.losses.kernels.blocks import BlockKernel, Round
from aucopt.losses.kernels.interpolation import Function, require_finite, values_at

MOST_PAIRS = 100_000_000
_BATCH = 1 << 14
_STEPS = 2.0 ** -np.arange(4, 27)


def choose_step(function: Function, low: float, high: float) -> float:
    """Return the step at which a loss's central differences change least if the step is halved.

    A longer step blurs the formula's bends, and a shorter one magnifies its rounding.
    """
    middle = min(max(0.0, low), high)
    margins = np.random.default_rng(0).uniform(max(low, middle - 4), min(high, middle + 4), 200)
    steps = _STEPS[:, None] * np.maximum(np.abs(margins), 1)
    with np.errstate(all="ignore"):
        rises = values_at(function, margins + steps) - values_at(function, margins - steps)
        slopes = np.nan_to_num(rises / steps)
        # Below the formula's resolution every difference is zero, which is no sign of accuracy.
        changes = np.abs(np.diff(slopes, axis=0)).sum(axis=1) / np.abs(slopes[1:]).sum(axis=1)
    return float(_STEPS[1 + np.nan_to_num(changes, nan=np.inf).argmin()])


def _ranges(starts: Indices, counts: Indices) -> Indices:
    """Return several runs of consecutive integers, joined into one array."""
    return np.arange(counts.sum()) + np.repeat(starts - np.cumsum(counts) + counts, counts)


class DirectSum(BlockKernel):
    """A loss function that is summed by calling it on every pair's margin.

    `step` is that of the central differences, relative to the margin where that exceeds 1.
    """

    def __init__(self, function: Function, step: float) -> None:
        self._function = function
        self._step = step

    def add(self, blocks: Round, weights: Floats, on_upper: bool, out: Floats) -> None:
        start, middle, stop = blocks.bounds.T
        upper, lower = (middle, stop - middle), (start, middle - start)
        (own, n_own), (other, n_other) = (upper, lower) if on_upper else (lower, upper)
        rows, firsts, counts = _ranges(own, n_own), other.repeat(n_own), n_other.repeat(n_own)
        batch_starts = np.flatnonzero(np.diff(np.cumsum(counts) // _BATCH, prepend=-1))
        sign = 1.0 if on_upper else -1.0
        for begin, end in pairwise([*batch_starts, len(rows)]):
            batch, count = rows[begin:end], counts[begin:end]
            partners = _ranges(firsts[begin:end], count)
            margins = sign * (blocks.scores[batch].repeat(count) - blocks.scores[partners])
            terms = self._value_and_derivatives(margins) * weights[blocks.places[partners]]
            sums = np.add.reduceat(terms, np.cumsum(count) - count, axis=1)
            out[blocks.places[batch]] += sums.T * (1.0, sign, 1.0)

    def _value_and_derivatives(self, margins: Floats) -> Floats:
        """Return the loss, its slope and its curvature at each margin, as three lines."""
        steps = self._step * np.maximum(np.abs(margins), 1)
        value = require_finite(self._function, margins)
        left = require_finite(self._function, margins - steps)
        right = require_finite(self._function, margins + steps)
        return np.array([value, (right - left) / steps / 2, (right - 2 * value + left) / steps**2])
