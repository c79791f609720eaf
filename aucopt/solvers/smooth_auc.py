"""Gradient ascent on a smoothed AUC, over coefficient vectors of unit length."""

from collections.abc import Callable

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.core.compiled import vector_kernel
from aucopt.solvers.search_rows import SearchRows

_MEMORY = 20
# A function of the coefficients that returns a value and its gradient.
Penalty = Callable[[Floats], tuple[float, Floats]]


@vector_kernel
def _lbfgs_direction(gradient: Floats, steps: Floats, changes: Floats, count: int) -> Floats:
    """Return the L-BFGS direction, from circular buffers of the last steps and gradient changes."""
    direction = gradient.copy()
    used = min(count, len(steps))
    shares = np.empty(used)
    for age in range(used):
        k = (count - 1 - age) % len(steps)
        shares[age] = _dot(steps[k], direction) / _dot(steps[k], changes[k])
        for j in range(len(direction)):
            direction[j] -= shares[age] * changes[k, j]
    k = (count - 1) % len(steps)
    scale = _dot(steps[k], changes[k]) / _dot(changes[k], changes[k])
    for j in range(len(direction)):
        direction[j] *= scale
    for age in range(used - 1, -1, -1):
        k = (count - 1 - age) % len(steps)
        share = shares[age] - _dot(changes[k], direction) / _dot(steps[k], changes[k])
        for j in range(len(direction)):
            direction[j] += share * steps[k, j]
    return direction


@vector_kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for j in range(len(first)):
        total += first[j] * second[j]
    return total


class SmoothAuc:
    """A smoothed AUC as a function of linear coefficients, with a method to maximise it.

    Only the coefficients' direction counts. X holds the features of `rows`, as the search has
    whitened them.
    """

    def __init__(self, X: Floats, rows: SearchRows, penalty: Penalty | None = None) -> None:
        self._X = np.asfortranarray(X)  # Both of its products are then twice as quick.
        self._rows = rows
        self._penalty = penalty
        self.calls = 0

    def __call__(self, coef: Floats, width: float) -> tuple[float, Floats]:
        """Return the smoothed AUC of the coefficients, less any penalty, and its gradient.

        `width` is the range of margins over which each pair's 0-1 step is smoothed.
        """
        self.calls += 1
        length = np.sqrt(coef @ coef)
        unit = coef / length
        value, slope = self._rows.smoothed(self._X @ (unit / width))
        gradient = slope @ self._X / (width * length)
        if self._penalty:
            cost, push = self._penalty(coef)
            value, gradient = value - cost, gradient - push
        return value, gradient - (gradient @ unit) * unit

    def ascend(self, coef: Floats, width: float, max_steps: int, tol: float) -> Floats:
        """Maximise the smoothed AUC by L-BFGS, and return the coefficients as a unit vector.

        The climb ends once three steps in a row each gain less than `tol`.
        """
        coef = coef / np.linalg.norm(coef)
        value, gradient = self(coef, width)
        steps, changes = np.empty((2, _MEMORY, len(coef)))
        count = small_gains = 0
        for _ in range(max_steps):
            steepness = np.sqrt(gradient @ gradient)
            if steepness < 1e-12:
                break
            if count:
                step = _lbfgs_direction(gradient, steps, changes, count)
            else:
                step = gradient * (min(width, 0.1) / steepness)
            step *= min(1.0, 0.5 / float(np.sqrt(step @ step)))
            for _ in range(6):
                new_value, new_gradient = self(coef + step, width)
                if new_value > value:
                    break
                step *= 0.3
            else:
                break
            change = gradient - new_gradient
            if step @ change > 1e-10 * (change @ change):
                steps[count % _MEMORY], changes[count % _MEMORY] = step, change
                count += 1
            small_gains = small_gains + 1 if new_value - value < tol else 0
            coef, value, gradient = coef + step, new_value, new_gradient
            if small_gains == 3:
                break
        return coef / np.linalg.norm(coef)
