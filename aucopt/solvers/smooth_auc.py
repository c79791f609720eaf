"""A smoothed AUC, and its ascent on the unit sphere.

Each pair counts with the Laplace distribution function of its margin. That kernel is an
exponential on either side of zero, so two passes over the sorted scores sum it exactly.
"""

from collections.abc import Callable

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel, vector_kernel
from aucopt.core.ordering import sort_with_order

_MEMORY = 20
# From coefficients to a value and its gradient.
Penalty = Callable[[Floats], tuple[float, Floats]]


@kernel
def _laplace_sum(order: Indices, decay: Floats, pos: Floats, neg: Floats, slope: Floats) -> float:
    """The smoothed AUC. `slope` gets its derivative in each score, times twice the width."""
    n = len(order)
    value = neg_below = near_pos = near_neg = 0.0
    for k in range(n):
        row = np.uint64(order[k])
        value += pos[row] * (neg_below - near_neg / 2)
        slope[row] = pos[row] * near_neg - neg[row] * near_pos
        neg_below += neg[row]
        near_pos = (near_pos + pos[row]) * decay[k] + 1e-200  # Subnormal numbers are slow.
        near_neg = (near_neg + neg[row]) * decay[k] + 1e-200
    near_pos = near_neg = 0.0
    for k in range(n - 1, -1, -1):
        row = np.uint64(order[k])
        near_pos, near_neg = near_pos * decay[k] + 1e-200, near_neg * decay[k] + 1e-200
        value += pos[row] * (near_neg + neg[row]) / 2
        slope[row] += pos[row] * near_neg - neg[row] * near_pos
        near_pos += pos[row]
        near_neg += neg[row]
    return value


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
    """`pos` and `neg` hold each row's share of its class's weight."""

    def __init__(self, X: Floats, pos: Floats, neg: Floats, penalty: Penalty | None = None) -> None:
        self._X, self._pos, self._neg, self._penalty = X, pos, neg, penalty
        self.calls = 0

    def __call__(self, coef: Floats, width: float) -> tuple[float, Floats]:
        """Value and gradient, for the direction of `coef`."""
        self.calls += 1
        length = np.sqrt(coef @ coef)
        unit = coef / length
        scores, order = sort_with_order(self._X @ (unit / width))
        decay = np.zeros(len(scores))
        np.subtract(scores[:-1], scores[1:], out=decay[:-1])
        np.exp(np.maximum(decay, -100, out=decay), out=decay)
        slope = np.empty(len(scores))
        value = _laplace_sum(order, decay, self._pos, self._neg, slope)
        gradient = slope @ self._X / (2 * width * length)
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
