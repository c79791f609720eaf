"""A solver for the pairwise hinge loss, by Newton's method on a smoothed hinge.

The hinge's corner is rounded to a parabola of some width, which Newton's method can minimise. Once
a width is solved well enough it is narrowed, and the minimiser's move is forecast from the same
Hessian. The slopes α of the pairs at any point are a feasible point of the SVM's dual problem, and
so give a lower bound on the minimum. The fit ends when that bound meets the best value seen. J
stands for the penalised loss.
"""

import math
from typing import cast

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.losses.base import Loss, Sides, hessian_product
from aucopt.losses.kernels.ramp import RampSum
from aucopt.solvers.newton import line_search
from aucopt.solvers.problem import Point, Problem
from aucopt.solvers.result import Result, Stop, Trace

_FIRST_WIDTH = 4.0
# The first width of a fit that starts from the minimum under another penalty.
_WARM_WIDTH = 0.5
_NARROWEST = 1e-10
# More steps than this at one width mean that rough iterative solutions miss a direction.
_SLOW = 40


class HingeBounds:
    """The upper and lower bounds on the hinge objective's minimum, and the best point so far."""

    def __init__(self, l2: float, coef: Floats) -> None:
        self._l2 = l2
        self.coef = coef
        self.upper = np.inf
        self.lower = 0.0

    @property
    def gap(self) -> float:
        return max(self.upper - self.lower, 0.0)

    def update(self, point: Point, solved_l2: float) -> float:
        """Tighten the upper and lower bounds on the hinge objective's minimum with a new point.

        Return the part of the point's duality gap that only a narrower smoothing of the hinge
        removes. The point was evaluated under the penalty `solved_l2`, which raises the objective
        by at most the factor ``solved_l2 / l2``.
        """
        pairs = cast(RampSum, point.pairs)
        inflation = solved_l2 / self._l2
        hinge = pairs.hinge()
        penalty = self._l2 / 2 * float(point.coef @ point.coef)
        self._keep_if_better(point.coef, hinge + penalty)
        margin = pairs.least_margin() * (1 - 1e-12)
        if margin > 0:
            # The classes are separated, so scaling the least margin to 1 leaves no loss.
            self._keep_if_better(point.coef / margin, penalty / margin**2)

        mean_slope = float(pairs.gradient.neg.sum())
        pull = solved_l2 * point.coef - point.gradient
        cost = float(pull @ pull) / (2 * solved_l2)
        # Shrinking every α keeps the point feasible and may raise the bound.
        scale = min(1.0, mean_slope / (2 * cost)) if cost > 0 else 1.0
        self.lower = max(self.lower, (scale * mean_slope - scale**2 * cost) / inflation)
        return (hinge - mean_slope + float(point.coef @ pull)) / inflation

    def _keep_if_better(self, coef: Floats, value: float) -> None:
        if value <= self.upper:
            self.coef, self.upper = coef, value


def minimise_hinge(
    problem: Problem, *, tol: float, max_iter: int, start: Floats | None = None
) -> Result:
    """Minimise the penalised pairwise hinge loss, to a relative duality gap of `tol`."""
    coef, width = np.zeros(problem.X.shape[1]), _FIRST_WIDTH
    if start is not None:
        coef, width = start, _WARM_WIDTH
    elif sample := problem.sample():
        rough = minimise_hinge(sample, tol=1e-4, max_iter=max_iter)
        coef, width = rough.point, max(rough.trace.steps[-1]["width"], 0.05)
        del sample
    descent = _Descent(problem.with_l2(problem.l2), coef, width)
    bounds = HingeBounds(problem.l2, coef)
    trace = Trace()
    lightest_pair = math.prod(float(side[side > 0].min()) for side in problem.weights)
    stop = None
    while stop is None:
        smoothing_gap = bounds.update(descent.point, descent.problem.l2)
        trace.add(bounds.coef, value=bounds.upper, duality_gap=bounds.gap, width=descent.width)
        allowed_gap = tol * bounds.upper
        if bounds.gap <= allowed_gap:
            stop = Stop.TOLERANCE
        elif len(trace.steps) > max_iter:
            stop = Stop.ITERATION_CAP
        elif bounds.upper * descent.problem.l2 / problem.l2 < 0.001 * lightest_pair:
            # So small a J means a hard margin, whose minimiser stays the same under a larger
            # penalty. That lifts the slopes α out of the rounding error of the scores.
            descent.restart(bounds.coef, problem.l2 * 0.4 * lightest_pair / bounds.upper)
        elif not descent.step(smoothing_gap, allowed_gap):
            stop = Stop.STALLED
    iterations, calls = len(trace.steps) - 1, descent.problem.calls
    return Result(bounds.coef, bounds.upper, iterations, calls, stop, trace, bounds.gap)


class _Descent:
    """The state of Newton's method on the smoothed hinge: the current point and smoothing width.

    Old points and solvers are deleted early, since each holds arrays as long as the table.
    """

    def __init__(self, problem: Problem, coef: Floats, width: float) -> None:
        self.problem = problem
        self.width = width
        # The width shrinks once the Newton decrement is under this share of the smoothing's gap.
        self._narrow_below = 1.0
        self._steps_at_width = 0
        self._solve_closely = False
        self.point: Point = problem.evaluate(self._loss, coef)

    @property
    def _loss(self) -> Loss:
        return self.problem.smoothed_hinge(self.width)

    def _move_to(self, coef: Floats) -> None:
        del self.point
        self.point = self.problem.evaluate(self._loss, coef)

    def restart(self, coef: Floats, l2: float) -> None:
        self.problem = self.problem.with_l2(l2)
        self.width = 0.5
        self._move_to(coef)

    def step(self, smoothing_gap: float, allowed_gap: float) -> bool:
        """Take a Newton step on the smoothed hinge, and return False if no step helps.

        If the present width is solved well enough, the step also narrows the smoothing.
        """
        self._steps_at_width += 1
        self._solve_closely |= self._steps_at_width > _SLOW
        tolerance = allowed_gap / 100 if self._solve_closely else None
        solve = self.problem.inverse_hessian(self.point.pairs, tolerance)
        direction = -solve(self.point.gradient)
        solved = -self.point.gradient @ direction < self._narrow_below * smoothing_gap
        if not (solved and smoothing_gap > 0.7 * allowed_gap and self.width > _NARROWEST):
            del solve
            return self._search_along(direction)
        shrink = float(np.clip(np.sqrt(0.4 * allowed_gap / smoothing_gap), 0.2, 0.5))
        # While the same pairs stay on the parabola, the minimiser is linear in the width.
        direction += (1 - shrink) * solve(self._narrowing_force())
        del solve
        return self._narrow(shrink, direction)

    def _narrow(self, shrink: float, forecast: Floats) -> bool:
        """Narrow the hinge's smoothing by the factor `shrink`, and follow the moving minimum.

        `forecast` is the predicted move. If it raises the loss, a line search along it is tried
        instead. Return False if that search fails.
        """
        coef, before = self.point.coef, self.point.value
        self.width *= shrink
        self._steps_at_width = 0
        self._move_to(coef + forecast)
        if self.point.value <= before:
            return True
        self._move_to(coef)
        self._narrow_below = 0.001  # The forecast failed, so solve each width more fully.
        return bool(self.point.gradient @ forecast >= 0) or self._search_along(forecast)

    def _search_along(self, direction: Floats) -> bool:
        moved = line_search(self.problem, self._loss, self.point, direction, flatness=0.5)
        if moved is None and not (self._solve_closely or self.problem.has_hessian):
            self._solve_closely = True
            moved = self.problem.evaluate(self._loss, self.point.coef)
        self.point = moved or self.point
        return moved is not None

    def _narrowing_force(self) -> Floats:
        """Estimate how much the smoothed hinge's gradient would fall if the smoothing vanished."""
        curvature = self.point.pairs.curvature
        hessian_times_scores = hessian_product(
            self.point.pairs, self.problem.scores(self.point.coef)
        )
        return self.problem.to_features(
            Sides(
                curvature.pos - hessian_times_scores.pos, -curvature.neg - hessian_times_scores.neg
            )
        )
