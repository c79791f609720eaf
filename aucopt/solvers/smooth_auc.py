"""The ascent of a smoothed share of won pairs, on the unit sphere."""

from collections.abc import Callable

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.core.compiled import vector_kernel
from aucopt.solvers.search_rows import SearchRows

_MEMORY = 20
# From coefficients to a value and its gradient.
Penalty = Callable[[Floats], tuple[float, Floats]]


@vector_kernel
def _quasi_newton(gradient: Floats, steps: Floats, changes: Floats, count: int) -> Floats:
    """L-BFGS's direction from the last steps and gradient changes, kept in circular buffers."""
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
    """X holds the `rows` in the coordinates of the search."""

    def __init__(self, X: Floats, rows: SearchRows, penalty: Penalty | None = None) -> None:
        self._X, self._rows, self._penalty = X, rows, penalty
        self.calls = 0

    def __call__(self, coef: Floats, width: float) -> tuple[float, Floats]:
        """Value and gradient, for the direction of `coef`."""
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
        """Climb by L-BFGS until three steps in a row gain under `tol`; returns a unit vector."""
        coef = coef / np.linalg.norm(coef)
        value, gradient = self(coef, width)
        steps, changes = np.empty((2, _MEMORY, len(coef)))
        count = small_gains = 0
        for _ in range(max_steps):
            steepness = np.sqrt(gradient @ gradient)
            if steepness < 1e-12:
                break
            if count:
                step = _quasi_newton(gradient, steps, changes, count)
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
