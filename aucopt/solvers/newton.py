"""Newton's method with a line search, for the smooth convex losses."""

from dataclasses import replace

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.losses.base import Loss
from aucopt.solvers.problem import Point, Problem
from aucopt.solvers.result import Result, Stop, Trace

# With no penalty, separable classes have no minimum; a loss this small ends the descent.
_NEGLIGIBLE = 1e-20
_ROUNDING = 1e-14


def line_search(
    problem: Problem, loss: Loss, start: Point, direction: Floats, flatness: float
) -> Point | None:
    """A lower point where the slope has fallen to `flatness` times the first, if there is one.

    `start` gives up its row-sized arrays, so that only one evaluation is in memory at a time.
    """
    del start.total
    first_slope = float(start.gradient @ direction)
    low, low_value, low_slope = 0.0, start.value, first_slope
    step = 1.0
    high = high_value = high_slope = np.inf
    for attempt in range(60):
        point = problem.evaluate(loss, start.coef + step * direction)
        slope = float(point.gradient @ direction)
        lower = point.value <= start.value * (1 + _ROUNDING)
        if lower and (abs(slope) <= -flatness * first_slope or (slope < 0 and high == np.inf)):
            return point
        if slope < 0 and lower:
            low, low_value, low_slope = step, point.value, slope
        else:
            high, high_value, high_slope = step, point.value, slope
        del point
        span = high - low
        if not high_slope > low_slope or span <= 1e-15 * high:
            break
        # The secant suits a parabola, the tangents' crossing a corner; the nearer is safer.
        secant = -low_slope / (high_slope - low_slope)
        corner = (high_slope - (high_value - low_value) / span) / (high_slope - low_slope)
        share = secant if attempt % 2 == 0 else max(secant, corner)
        step = low + span * float(np.clip(share, 0.02, 0.9))
    return problem.evaluate(loss, start.coef + low * direction) if low else None


def newton(problem: Problem, loss: Loss, *, tol: float, max_iter: int) -> Result:
    """Minimise until the Newton decrement puts J within `tol`, relative, of its minimum."""
    coef = np.zeros(problem.X.shape[1])
    if sample := problem.sample():
        coef = newton(sample, loss, tol=1e-5, max_iter=max_iter).point
        del sample
    point = problem.evaluate(loss, coef)
    trace = Trace()
    solve = None
    for iteration in range(max_iter + 1):
        trace.add(value=point.value, gradient_norm=float(np.linalg.norm(point.gradient)))
        result = Result(
            point.coef, point.value, iteration, problem.calls, Stop.TOLERANCE, trace.steps
        )
        allowed = 2 * tol * point.value
        # The last Hessian can show convergence, with a margin, and spare building a new one.
        if point.value < _NEGLIGIBLE or (
            solve and point.gradient @ solve(point.gradient) <= allowed / 10
        ):
            return result
        solve = problem.inverse_hessian(point.total)
        direction = -solve(point.gradient)
        if not problem.has_hessian:
            solve = None
        if -point.gradient @ direction <= allowed:
            return result
        if iteration == max_iter:
            break
        moved = line_search(problem, loss, point, direction, flatness=0.9)
        if moved is None:
            return replace(result, stop=Stop.STALLED)
        point = moved
    return replace(result, stop=Stop.ITERATION_CAP)
