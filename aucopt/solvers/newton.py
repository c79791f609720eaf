"""Newton's method with a line search, for the smooth convex losses.

A large table starts from the fit to a sample of it. Each Hessian serves a few steps, and is
corrected in between by the change in the gradient, as in BFGS. The search ends when the decrease
that a Newton step promises, the Newton decrement, is a negligible share of the objective.
"""

from dataclasses import replace

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.losses.base import Loss
from aucopt.losses.margin import MarginLoss
from aucopt.solvers.problem import Point, Problem, Solve
from aucopt.solvers.result import Result, Stop, Trace

# With no penalty, separable classes have no minimum; a loss this small ends the descent.
_NEGLIGIBLE = 1e-20
_ROUNDING = 1e-14


def line_search(
    problem: Problem, loss: Loss, start: Point, direction: Floats, flatness: float
) -> Point | None:
    """Search along a direction for a point with a lower loss, and return None if there is none.

    A point is accepted once the size of its slope is at most `flatness` times the starting slope.
    `start.pairs` is deleted, so that only one evaluation's row-sized arrays are in memory at a
    time.
    """
    del start.pairs
    first_slope = float(start.gradient @ direction)
    low, low_value, low_slope = 0.0, start.value, first_slope
    step = 1.0
    high = high_value = high_slope = np.inf
    for attempt in range(60):
        point = problem.evaluate(loss, start.coef + step * direction)
        slope = float(point.gradient @ direction)
        is_lower = point.value <= start.value + _ROUNDING * abs(start.value)
        is_flat = abs(slope) <= -flatness * first_slope
        full_step_still_falls = slope < 0 and high == np.inf
        if is_lower and (is_flat or full_step_still_falls):
            return point
        if slope < 0 and is_lower:
            low, low_value, low_slope = step, point.value, slope
        else:
            high, high_value, high_slope = step, point.value, slope
        del point
        span = high - low
        if not high_slope > low_slope or span <= 1e-15 * high:
            break
        # The secant suits a parabola, and the crossing of the two tangents suits a corner. Every
        # second attempt takes whichever of them lies further on.
        secant = -low_slope / (high_slope - low_slope)
        corner = (high_slope - (high_value - low_value) / span) / (high_slope - low_slope)
        share = secant if attempt % 2 == 0 else max(secant, corner)
        if attempt >= 6 and not low:
            # A loss with no curvature at the start gives a first step that is vastly too long.
            share = min(secant, corner)
        step = low + span * float(np.clip(share, 0.02, 0.9))
    return problem.evaluate(loss, start.coef + low * direction) if low else None


def newton(
    problem: Problem,
    margin_loss: MarginLoss,
    *,
    tol: float,
    max_iter: int,
    start: Floats | None = None,
) -> Result:
    """Minimise a smooth convex pairwise loss by Newton's method, to a relative error of `tol`."""
    coef = np.zeros(problem.X.shape[1])
    if start is not None:
        coef = start
    elif sample := problem.sample():
        coef = newton(sample, margin_loss, tol=1e-5, max_iter=max_iter).point
        del sample
    loss = problem.summed(margin_loss)
    point = problem.evaluate(loss, coef)
    trace = Trace()
    # A Hessian costs several gradients, the more the wider the table, so each serves a few steps.
    steps_per_hessian = 2 + len(coef) // 30 if problem.has_hessian else 1
    solve: Solve | None = None
    age = 0  # The steps taken since the Hessian was last computed.
    for iteration in range(max_iter + 1):
        trace.add(
            point.coef, value=point.value, gradient_norm=float(np.linalg.norm(point.gradient))
        )
        result = Result(point.coef, point.value, iteration, problem.calls, Stop.TOLERANCE, trace)
        allowed = 2 * tol * point.value
        if point.value < _NEGLIGIBLE:
            return result
        # An older Hessian has to show convergence with a wide margin.
        if solve and point.gradient @ solve(point.gradient) <= allowed / 30:
            return result
        if solve is None or age == steps_per_hessian:
            solve, age = problem.inverse_hessian(point.pairs), 0
        direction = -solve(point.gradient)
        if not problem.has_hessian and -point.gradient @ direction <= allowed:
            # A rough solution understates the decrement, so a claim is checked by a close one.
            direction = -problem.inverse_hessian(point.pairs, allowed)(point.gradient)
        if age == 0 and -point.gradient @ direction <= allowed:
            return result
        if iteration == max_iter:
            break
        if not problem.has_hessian:
            solve = None
        moved = line_search(problem, loss, point, direction, flatness=0.9)
        if moved is None and age == 0:
            return replace(result, stop=Stop.STALLED)
        if moved is None:  # Try again from the same point, with a fresh Hessian.
            solve = None
            moved = problem.evaluate(loss, point.coef)
        elif solve:
            solve = _bfgs_update(solve, moved.coef - point.coef, moved.gradient - point.gradient)
        point = moved
        age += 1
    return replace(result, stop=Stop.ITERATION_CAP)


def _bfgs_update(solve: Solve, step: Floats, change: Floats) -> Solve:
    """Apply the BFGS update to an inverse Hessian, given a step and its change in the gradient."""
    curvature = float(step @ change)
    if curvature <= 0:
        return solve

    def corrected(target: Floats) -> Floats:
        share = step @ target / curvature
        solution = solve(target - share * change)
        return solution + (share - change @ solution / curvature) * step

    return corrected
