"""The pairwise hinge, by Newton's method on a smoothed hinge whose width shrinks.

The smoothed slopes α of the pairs lie in [0, 1], so they are a feasible point of the SVM's dual,
``mean(α) − |mean(α·δ)|²/(2·l2)``. The gap to that bound certifies the answer.
"""

from functools import partial
from typing import cast

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.losses.base import Sides, hessian_product
from aucopt.losses.ramp import RampSum, smoothed_hinge
from aucopt.solvers.newton import line_search
from aucopt.solvers.problem import Point, Problem
from aucopt.solvers.result import Result, Stop, Trace

_FIRST_WIDTH = 4.0
_NARROWEST = 1e-10


class _Bounds:
    """The best point seen, and the best lower bound on the minimum."""

    def __init__(self, l2: float, coef: Floats) -> None:
        self._l2 = l2
        self.coef, self.upper, self.lower = coef, np.inf, 0.0

    @property
    def gap(self) -> float:
        return max(self.upper - self.lower, 0.0)

    def update(self, point: Point, boost: float) -> float:
        """Take in a point, and return the part of its gap that only a narrower width removes.

        The point was evaluated with `boost` times the penalty, which raises J at most as much.
        """
        total = cast(RampSum, point.total)
        hinge, penalty = total.hinge(), self._l2 / 2 * float(point.coef @ point.coef)
        self._offer(point.coef, hinge + penalty)
        if (margin := total.least_margin() * (1 - 1e-12)) > 0:
            # Separated classes: scaling the closest pair to a margin of 1 leaves no loss.
            self._offer(point.coef / margin, penalty / margin**2)

        mean_slope = float(total.gradient.neg.sum())
        pull = boost * self._l2 * point.coef - point.gradient
        cost = float(pull @ pull) / (2 * boost * self._l2)
        # Shrinking every α keeps the point feasible and may raise the bound.
        scale = min(1.0, mean_slope / (2 * cost)) if cost > 0 else 1.0
        self.lower = max(self.lower, (scale * mean_slope - scale**2 * cost) / boost)
        return (hinge - mean_slope + float(point.coef @ pull)) / boost

    def _offer(self, coef: Floats, value: float) -> None:
        if value <= self.upper:
            self.coef, self.upper = coef, value


def _narrowing_force(problem: Problem, point: Point) -> Floats:
    """Minus the change in the gradient as the width closes, at its present rate."""
    curvature = point.total.curvature
    bent = hessian_product(point.total, problem.scores(point.coef))
    return problem.to_features(Sides(curvature.pos - bent.pos, -curvature.neg - bent.neg))


def minimise_hinge(problem: Problem, *, tol: float, max_iter: int) -> Result:
    """Minimise until the duality gap is at most `tol` times J."""
    coef, width = np.zeros(problem.X.shape[1]), _FIRST_WIDTH
    if sample := problem.sample():
        start = minimise_hinge(sample, tol=1e-4, max_iter=max_iter)
        coef, width = start.point, max(start.trace[-1]["width"], 0.05)
        del sample
    loss = partial(smoothed_hinge, width=width)
    point: Point | None = problem.evaluate(loss, coef)
    bounds, trace = _Bounds(problem.l2, coef), Trace()
    stop = Stop.STALLED
    care, boost = 1.0, 1.0
    lightest_pair = float(problem.weights.pos.min() * problem.weights.neg.min())
    while point is not None:
        smoothing = bounds.update(point, boost)
        trace.add(value=bounds.upper, duality_gap=bounds.gap, width=width)
        allowed = tol * bounds.upper
        if bounds.gap <= allowed or len(trace.steps) > max_iter:
            stop = Stop.TOLERANCE if bounds.gap <= allowed else Stop.ITERATION_CAP
            break
        if bounds.upper * boost < 0.001 * lightest_pair:
            # So small a J means a hard margin, whose minimiser stays the same under a larger
            # penalty. That lifts the slopes α out of the rounding error of the scores.
            factor = 0.4 * lightest_pair / (bounds.upper * boost)
            boost, problem.l2 = boost * factor, problem.l2 * factor
            width = 0.5
            loss = partial(smoothed_hinge, width=width)
            point = problem.evaluate(loss, bounds.coef)
            continue
        solve = problem.inverse_hessian(point.total)
        direction = -solve(point.gradient)
        decrement = -float(point.gradient @ direction)
        if smoothing > 0.7 * allowed and decrement < care * smoothing and width > _NARROWEST:
            shrink = float(np.clip(np.sqrt(0.4 * allowed / smoothing), 0.2, 0.5))
            # While the same pairs stay on the parabola, the minimiser is linear in the width.
            direction += (1 - shrink) * solve(_narrowing_force(problem, point))
            width *= shrink
            loss = partial(smoothed_hinge, width=width)
            coef, before = point.coef, point.value
            del point, solve
            point = problem.evaluate(loss, coef + direction)
            if point.value <= before:
                continue
            del point
            point = problem.evaluate(loss, coef)
            care = 0.001  # The forecast failed, so solve each width more fully from here.
            if point.gradient @ direction >= 0:
                continue
        else:
            del solve
        point = line_search(problem, loss, point, direction, flatness=0.5)
    iterations = len(trace.steps) - 1
    return Result(
        bounds.coef, bounds.upper, iterations, problem.calls, stop, trace.steps, bounds.gap
    )
