"""The squared hinge and the smoothed hinge over all pairs, by one sweep over sorted scores.

For a margin m, both losses are ``scale · R(offset − m)``, where R's slope is the ramp
``clip(z, 0, width)``. So R is zero, then a parabola, then a line. A row's partners on the parabola
form a window, which slides along the other class as the row's score rises. The window's total
weight and first two moments give the row's loss, slope and curvature.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel, vector_kernel
from aucopt.core.ordering import sort_with_order
from aucopt.core.threads import both
from aucopt.losses.base import Sides

_BLOCK_CELLS = 1 << 16


@kernel
def _sweep(
    own: Floats,
    other: Floats,
    own_order: Indices,
    own_weight: Floats,
    other_weight: Floats,
    width: float,
    sign: int,
    scale: float,
    gradient: Floats,
    curvature: Floats,
    window: NDArray[np.int32],
) -> float:
    """Return a squared or smoothed hinge loss over all pairs, by one pass over sorted scores.

    The derivatives of the class `own` are written into `gradient` and `curvature`. The loss is R(z)
    with ``z = sign · (own − other)``, and both classes are walked in the order of z. The moments of
    the partners on R's parabola are kept about the current score. Prefix sums about zero would lose
    every digit when scores are large and the ramp is narrow.
    """
    n_other = len(other)
    first = 0 if sign > 0 else n_other - 1
    i = 0 if sign > 0 else len(own) - 1
    low = high = first
    end = first + sign * n_other
    mass = moment = second_moment = saturated = excess = total = 0.0
    previous = own[i]
    for _ in range(len(own)):
        score = own[np.uint64(i)]
        advance = sign * (score - previous)
        excess += advance * saturated
        while low != high and sign * (score - other[np.uint64(low)]) >= width:
            weight, left = other_weight[np.uint64(low)], other[np.uint64(low)]
            z = sign * (previous - left)
            mass -= weight
            moment -= weight * z
            second_moment -= weight * z * z
            saturated += weight
            excess += weight * (z + advance - width / 2)
            low += sign
        if low == high:
            mass = moment = second_moment = 0.0
        second_moment += advance * (2 * moment + advance * mass)
        moment += advance * mass
        while high != end:
            z = sign * (score - other[np.uint64(high)])
            if z <= 0:
                break
            weight = other_weight[np.uint64(high)]
            if z >= width:
                saturated += weight
                excess += weight * (z - width / 2)
                low += sign
            else:
                mass += weight
                moment += weight * z
                second_moment += weight * z * z
            high += sign
        slope, value = moment, second_moment / 2
        if saturated > 0:  # An infinite width times no weight would be NaN.
            slope += width * saturated
            value += width * excess
        factor = scale * own_weight[np.uint64(i)]
        row = np.uint64(own_order[np.uint64(i)])
        total += factor * value
        gradient[row] = sign * factor * slope
        curvature[row] = factor * max(mass, 0.0)
        window[np.uint64(i), 0] = low if sign > 0 else high + 1
        window[np.uint64(i), 1] = high if sign > 0 else low + 1
        previous = score
        i += sign
    return total


@kernel
def _positive_part_sum(
    pos: Floats, neg: Floats, pos_weight: Floats, neg_weight: Floats, shift: float
) -> float:
    """Return the weighted sum of ``max(0, neg + shift − pos)`` over all pairs of sorted scores."""
    i = 0
    mass = moment = total = 0.0
    for j in range(len(neg)):
        if j:
            moment += (neg[j] - neg[j - 1]) * mass
        while i < len(pos) and pos[i] < neg[j] + shift:
            mass += pos_weight[i]
            moment += pos_weight[i] * (neg[j] + shift - pos[i])
            i += 1
        total += neg_weight[j] * moment
    return total


@vector_kernel
def _window_sums(
    X: Floats,
    rows: Indices,
    weight: Floats,
    window: NDArray[np.int32],
    running: Floats,
    covered: Indices,
    out: Floats,
) -> None:
    """Write into `out` the weighted sum of the rows of X in each sliding window, for a Hessian.

    Each line of `window` is a start and a stop in `rows`. `running` and `covered` carry the last
    window's sum and bounds over to the next call.
    """
    low, high = covered[0], covered[1]
    for i in range(len(window)):
        start, stop = window[i, 0], window[i, 1]
        if start >= high:
            running[:] = 0.0
            low = high = start
        for k in range(low, start):
            row, factor = X[rows[k]], weight[k]
            for j in range(len(running)):
                running[j] -= factor * row[j]
        for k in range(high, stop):
            row, factor = X[rows[k]], weight[k]
            for j in range(len(running)):
                running[j] += factor * row[j]
        low, high = start, stop
        for j in range(len(running)):
            out[i, j] = running[j]
    covered[0], covered[1] = low, high


@dataclass
class _Sorted:
    """One class's rows in ascending order of score, for summing a hinge loss over pairs.

    `window` gives for each row the span of the other class's rows on which the loss is a parabola.
    """

    scores: Floats
    order: Indices
    weights: Floats
    window: NDArray[np.int32]

    @classmethod
    def of(cls, scores: Floats, weights: Floats) -> "_Sorted":
        ordered, order = sort_with_order(scores)
        uniform = weights.min() == weights.max()
        window = np.empty((len(order), 2), np.int32)
        return cls(ordered, order, weights if uniform else weights[order], window)


class RampSum:
    """A squared or smoothed hinge summed over all pairs of two classes: a `PairSum`."""

    def __init__(
        self,
        scores: Sides[Floats],
        weights: Sides[Floats],
        *,
        offset: float,
        width: float,
        scale: float,
    ) -> None:
        size = len(scores.pos) + len(scores.neg)
        self._offset = offset
        self._width = width
        self._scale = scale
        self._pos, self._neg = pos, neg = both(
            lambda: _Sorted.of(scores.pos, weights.pos),
            lambda: _Sorted.of(scores.neg, weights.neg),
            size,
        )
        neg.scores += offset
        on_pos, on_neg = both(
            lambda: self._sweep(pos, neg, -1), lambda: self._sweep(neg, pos, 1), size
        )
        _, pos_gradient, pos_curvature = on_pos
        self.value, neg_gradient, neg_curvature = on_neg
        self.gradient = Sides(pos_gradient, neg_gradient)
        self.curvature = Sides(pos_curvature, neg_curvature)

    def _sweep(self, own: _Sorted, other: _Sorted, sign: int) -> tuple[float, Floats, Floats]:
        gradient, curvature = np.empty(len(own.order)), np.empty(len(own.order))
        value = _sweep(
            own.scores,
            other.scores,
            own.order,
            own.weights,
            other.weights,
            self._width,
            sign,
            self._scale,
            gradient,
            curvature,
            own.window,
        )
        return value, gradient, curvature

    def hinge(self) -> float:
        """Return the exact hinge loss at the scores for which this smoothed hinge was summed."""
        pos, neg = self._pos, self._neg
        shift = 1 - self._offset
        return _positive_part_sum(pos.scores, neg.scores, pos.weights, neg.weights, shift)

    def least_margin(self) -> float:
        return float(self._pos.scores[0] - self._neg.scores[-1] + self._offset)

    def couple(self, vector: Sides[Floats]) -> Sides[Floats]:
        return Sides(
            self._sum_over_windows(self._pos, self._neg, vector.neg),
            self._sum_over_windows(self._neg, self._pos, vector.pos),
        )

    def _sum_over_windows(self, own: _Sorted, other: _Sorted, vector: Floats) -> Floats:
        prefix = np.append(0.0, np.cumsum(other.weights * vector[other.order]))
        result = np.empty(len(own.order))
        sums = prefix[own.window[:, 1]] - prefix[own.window[:, 0]]
        result[own.order] = self._scale * own.weights * sums
        return result

    def cross(self, X: Floats, rows: Sides[Indices]) -> Floats:
        if len(rows.pos) <= len(rows.neg):
            return self._cross(X, self._pos, rows.pos, self._neg, rows.neg)
        return self._cross(X, self._neg, rows.neg, self._pos, rows.pos).T

    def _cross(
        self, X: Floats, own: _Sorted, own_rows: Indices, other: _Sorted, other_rows: Indices
    ) -> Floats:
        width = X.shape[1]
        other_rows = other_rows[other.order]
        active = np.flatnonzero(own.window[:, 1] > own.window[:, 0])
        block = max(_BLOCK_CELLS // width, 512)
        result = np.zeros((width, width))
        running, covered = np.zeros(width), np.zeros(2, np.int64)
        for start in range(0, len(active), block):
            chosen = active[start : start + block]
            sums = np.empty((len(chosen), width))
            window = own.window.take(chosen, axis=0)
            _window_sums(X, other_rows, other.weights, window, running, covered, sums)
            sums *= own.weights[chosen, None]
            result += X.take(own_rows[own.order[chosen]], axis=0).T @ sums
        return self._scale * result


def squared_hinge(scores: Sides[Floats], weights: Sides[Floats]) -> RampSum:
    """Sum the squared hinge loss over all pairs of two classes, with its derivatives."""
    return RampSum(scores, weights, offset=1.0, width=np.inf, scale=2.0)


def smoothed_hinge(scores: Sides[Floats], weights: Sides[Floats], width: float) -> RampSum:
    """Sum the hinge loss over all pairs, with its corner rounded over margins of 1 ± width/2."""
    return RampSum(scores, weights, offset=1 + width / 2, width=width, scale=1 / width)
