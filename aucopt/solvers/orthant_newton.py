"""Newton's method for any convex loss, with an L1 penalty and sign constraints.

An orthant is a region in which no coefficient changes its sign. Within one the L1 penalty is
linear, so each step is a Newton step on the coefficients that are free to move. A coefficient that
reaches zero is set to exactly zero, and stays there until the gradient frees it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.losses.base import Loss
from aucopt.losses.kernels.interpolation import NotFiniteError
from aucopt.solvers.newton import line_search
from aucopt.solvers.problem import Point, Problem
from aucopt.solvers.result import Result, Stop, Trace

# The first and the least width over which a loss's corners are rounded.
_FIRST_WIDTH = 2.0
_NARROWEST = 1e-9


@dataclass
class _Orthant:
    """The L1-penalised problem with each coefficient's sign held fixed, which makes it smooth.

    `sides` has each sign, or 0 where none is held. A coefficient that crosses zero is set to zero.
    """

    problem: Problem
    l1: float
    sides: Floats
    start: Floats

    def evaluate(self, loss: Loss, coef: Floats) -> Point:
        crossed = (self.sides != 0) & (coef * self.sides <= 1e-14 * np.abs(self.start))
        point = self.problem.evaluate(loss, np.where(crossed, 0.0, coef))
        point.value += self.l1 * float(np.abs(point.coef).sum())
        point.gradient += self.l1 * self.sides
        return point


def minimise_convex(
    problem: Problem,
    rounded: Callable[[float], Loss],
    *,
    corners: bool,
    l1: float,
    signs: Floats,
    tol: float,
    max_iter: int,
    start: Floats | None = None,
) -> Result:
    """Minimise a convex pairwise loss under an L1 penalty and sign constraints.

    ``rounded(width)`` gives the loss with any corners rounded over that width. If the loss has
    `corners`, the width shrinks until the rounding no longer matters.
    """
    descent = _Descent(problem, l1, signs, max_iter)
    coef = np.zeros(len(signs)) if start is None else start
    width = _FIRST_WIDTH if corners else 0.0
    previous = None
    # Narrow parabolas lose digits, so a loss with corners is solved less closely.
    tol = max(tol, 1e-7) if corners else tol
    while True:
        point, stop = descent.run(rounded(width), coef, tol / 10 if corners else tol)
        exact = descent.value(rounded(0.0), point.coef) if corners else point.value
        if stop is Stop.ITERATION_CAP or 2 * (point.value - exact) <= tol * descent.tolerance_scale(
            exact
        ):
            break
        if width < _NARROWEST:
            stop = Stop.STALLED
            break
        width /= 4
        coef = point.coef
        if previous is not None:  # While the same pairs stay on a parabola, the path is straight.
            ahead = coef + (coef - previous) / 4
            ahead *= ahead * coef > 0
            coef = min(ahead, coef, key=lambda c: descent.value(rounded(width), c))
        previous = point.coef
    # Where a corner and a zero coincide, the rounding leaves a coefficient of its own size.
    coef = point.coef * (np.abs(point.coef) > 10 * width * np.abs(point.coef).max(initial=1))
    value = descent.value(rounded(0.0), coef) if corners else np.inf
    if not value <= exact:
        coef, value = point.coef, exact
    return Result(coef, value, descent.iterations, problem.calls, stop, descent.trace)


class _Descent:
    """The state of Newton's method under an L1 penalty and sign constraints.

    The trace and the count of iterations carry on from one call of `run` to the next.
    """

    def __init__(self, problem: Problem, l1: float, signs: Floats, max_iter: int) -> None:
        self._problem = problem
        self._l1 = l1
        self._signs = signs
        self._max_iter = max_iter
        self.trace = Trace()
        self.iterations = 0

    def _evaluate(self, loss: Loss, coef: Floats) -> Point:
        return _Orthant(self._problem, self._l1, np.zeros(len(coef)), coef).evaluate(loss, coef)

    def value(self, loss: Loss, coef: Floats) -> float:
        return self._evaluate(loss, coef).value

    def tolerance_scale(self, value: float) -> float:
        """Return the size of the loss for a relative stopping rule, kept positive as it nears 0."""
        return abs(value) + 1e-6 * abs(self.trace.steps[0]["value"] - value)

    def run(self, loss: Loss, coef: Floats, tol: float) -> tuple[Point, Stop]:
        """Take Newton steps from `coef`, and return the last point and why the descent stopped."""
        point = self._evaluate(loss, coef)
        while True:
            sides, slope = self._choose_orthant(point)
            self.trace.add(
                point.coef, value=point.value, gradient_norm=float(np.linalg.norm(slope))
            )
            allowed = 2 * tol * self.tolerance_scale(point.value)
            direction, decrement = self._newton_direction(point, sides, slope, None)
            if decrement <= allowed:  # The quick direction is damped and rough, so look again.
                direction, decrement = self._newton_direction(point, sides, slope, allowed)
            if decrement <= allowed:
                return point, Stop.TOLERANCE
            if self.iterations == self._max_iter:
                return point, Stop.ITERATION_CAP
            self.iterations += 1
            moved = self._move(loss, replace(point, gradient=slope), sides, direction)
            if moved is None or np.array_equal(moved.coef, point.coef):
                return point, Stop.STALLED
            moved.gradient -= self._l1 * sides
            point = moved

    def _choose_orthant(self, point: Point) -> tuple[Floats, Floats]:
        """Choose the signs that the coefficients keep during one Newton step under an L1 penalty.

        Return the signs, with 0 where none is held, and the gradient. That includes the L1 penalty,
        and is zero for coefficients that must stay at zero.
        """
        coef, gradient = point.coef, point.gradient
        sides = np.where(coef != 0, np.sign(coef), -np.sign(gradient))
        slope = gradient + self._l1 * sides
        held = (coef == 0) & ((slope * sides >= 0) | (sides * self._signs < 0))
        bound = (self._signs != 0) | (self._l1 > 0)
        return sides * bound, np.where(held, 0.0, slope)

    def _newton_direction(
        self, point: Point, sides: Floats, slope: Floats, within: float | None
    ) -> tuple[Floats, float]:
        """Return a Newton direction that respects the coefficients' signs, and its decrement.

        With `within` None the direction is quick and rough. Otherwise the decrement, which is the
        decrease that the step promises, is accurate to within that bound.
        """
        direction = np.zeros(len(slope))
        if not slope.any():
            return direction, 0.0
        entering = (point.coef == 0) & (sides != 0) & (slope != 0)
        free = (point.coef != 0) | (sides == 0) | entering
        problem = self._problem
        if within is None:
            # Few enter at a time, which keeps the system small while the answer is sparse.
            most = max(np.count_nonzero(point.coef), 20)
            free[np.flatnonzero(entering)[np.argsort(-np.abs(slope[entering]))[most:]]] = False
            damping = 1e-3 * np.linalg.norm(slope) / (np.linalg.norm(point.coef) + 1)
            problem = problem.with_l2(max(problem.l2, float(damping)))
        decrement = None
        for _ in range(4):
            columns = np.flatnonzero(free)
            direction[:] = 0.0
            solve = problem.of_columns(columns).inverse_hessian(point.pairs, within)
            direction[columns] = -solve(slope[columns])
            decrement = -float(slope @ direction) if decrement is None else decrement
            wrong = entering & (direction * sides < 0)
            direction[wrong], free = 0.0, free & ~wrong
            if not wrong.any() or not slope[free].any():
                break
        return direction, float(decrement or 0.0)

    def _move(self, loss: Loss, start: Point, sides: Floats, direction: Floats) -> Point | None:
        """Return a point of lower loss along a direction, or None if the line search finds none.

        A coefficient whose sign is held stops at zero, and does not cross it.
        """
        orthant: Any = _Orthant(self._problem, self._l1, sides, start.coef)
        closing = direction * sides < 0
        first_zero = float(np.min(-start.coef[closing] / direction[closing], initial=1.0))
        for _ in range(100):
            try:
                # A long step may bring many coefficients to zero at once, so it is tried first.
                for step in (1.0, 0.3, 0.05):
                    if step <= first_zero:
                        break
                    point = orthant.evaluate(loss, start.coef + step * direction)
                    enough = start.value + 0.1 * start.gradient @ (point.coef - start.coef)
                    if point.value < enough < start.value:
                        return point
                return line_search(orthant, loss, replace(start), first_zero * direction, 0.5)
            except NotFiniteError:  # The loss overflowed, so the step was far too long.
                direction = direction / 8
                first_zero = min(8 * first_zero, 1.0)
        return None
