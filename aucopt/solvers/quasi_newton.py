"""A local search by L-BFGS-B for losses that are not convex, as the L2 penalty is lowered."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeGuard

import numpy as np
from scipy import optimize, sparse

from aucopt.core.arrays import Floats, Matrix
from aucopt.losses.base import Loss
from aucopt.losses.kernels.interpolation import NotFiniteError
from aucopt.losses.margin import NAMED
from aucopt.solvers.problem import Problem, inverse_root
from aucopt.solvers.result import Result, Solution, Stop, Trace

# The squared loss's Hessian is the preconditioner. A bounded loss curves this many times less.
_FLATTER = 50
_STAGES = (1e-2, 1e-3, 1e-4, 1e-5)


def falling_penalties(l2: float, reached: float = math.inf) -> list[float]:
    """Return a falling sequence of L2 penalties that ends at `l2`, for a non-convex fit to follow.

    A strong penalty keeps margins small, where a bounded loss is nearly convex. A fit that has
    `reached` some penalty already skips those down to it.
    """
    return [stage for stage in _STAGES if 1.5 * l2 < stage < reached] + [l2]


def lies_on_the_way(solution: Solution | None) -> TypeGuard[Solution]:
    """Tell whether a non-convex fit under a weaker penalty may go on from an earlier `solution`.

    Under a stronger penalty than any of the usual stages, it could lead to another local minimum.
    """
    return solution is not None and solution.l2 <= _STAGES[0]


def descend(
    problem: Problem,
    stages: Sequence[tuple[Loss, float]],
    start: Floats,
    *,
    l1: float,
    signs: Floats,
    tol: float,
    max_iter: int,
) -> Result:
    """Find a local minimum by L-BFGS-B through several stages, each starting where the last ended.

    Each of the `stages` is a loss and its L2 penalty.
    """
    trace = Trace()
    coef = start
    calls = 0
    for index, (loss, l2) in enumerate(stages):
        stage = problem.with_l2(l2)
        stage.calls = 0
        accuracy = tol if index == len(stages) - 1 else max(tol, 1e-6)
        coef, value, stop = _minimise(stage, loss, coef, l1, signs, accuracy, max_iter, trace)
        calls += stage.calls
    if not trace.steps:
        trace.add(coef, value=value)
    return Result(coef, value, len(trace.steps), calls, stop, trace)


def _choose_variables(
    problem: Problem, l1: float, signs: Floats
) -> tuple[Matrix, Floats, Callable[[Floats], Floats]]:
    """Choose preconditioned variables in which L-BFGS-B can handle L1 and sign constraints.

    Return the matrix from variables to coefficients, the variables' lower bounds, and a function
    from coefficients to variables. Under an L1 penalty, a coefficient of free sign is the
    difference of two variables that are not negative.
    """
    model = problem.with_l2(_FLATTER * problem.l2 + 1e-8)
    pairs = problem.summed(NAMED["squared"])(problem.scores(np.zeros(len(signs))), problem.weights)
    if problem.has_hessian and not l1 and not signs.any():
        hessian, scale = model.scaled_hessian(pairs)
        basis = (inverse_root(hessian + 1e-10 * np.eye(len(signs))) * scale).T
        return basis, np.full(len(signs), -np.inf), partial(np.linalg.solve, basis)
    scale = model.diagonal_scale(pairs)
    split = np.flatnonzero(signs == 0) if l1 else np.empty(0, int)
    column = np.append(np.arange(len(signs)), split)
    factor = np.append(np.where(signs < 0, -scale, scale), -scale[split])
    lower = np.where((signs[column] != 0) | (l1 > 0), 0.0, -np.inf)
    basis = sparse.csr_array((factor, (column, np.arange(len(column)))))
    return basis, lower, lambda coef: np.maximum(coef[column] / factor, lower)


def _minimise(
    problem: Problem,
    loss: Loss,
    start: Floats,
    l1: float,
    signs: Floats,
    tol: float,
    max_iter: int,
    trace: Trace,
) -> tuple[Floats, float, Stop]:
    """Minimise a penalised loss by L-BFGS-B; return the coefficients, loss and stop reason."""
    basis, lower, to_variables = _choose_variables(problem, l1, signs)
    cost = l1 * abs(basis).sum(axis=0)

    def objective(variables: Floats) -> tuple[float, Floats]:
        point = problem.evaluate(loss, basis @ variables)
        return point.value + cost @ variables, point.gradient @ basis + cost

    def scaled_objective(variables: Floats) -> tuple[float, Floats]:
        try:
            value, gradient = objective(variables)
        except NotFiniteError:  # A trial step went too far.
            value, gradient = first + 10 * unit, np.zeros(len(variables))
        return value / unit, gradient / unit

    def record_step(intermediate_result: Any) -> None:
        trace.add(
            basis @ intermediate_result.x, value=intermediate_result.fun * unit, l2=problem.l2
        )

    variables = to_variables(start)
    first, slope = objective(variables)
    unit = max(abs(first), float(np.linalg.norm(slope))) or 1.0
    found = optimize.minimize(
        scaled_objective,
        variables,
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(lower, np.inf) if np.isfinite(lower).any() else None,
        callback=record_step,
        options={
            "maxiter": max_iter,
            "maxfun": 50 * max_iter,
            "ftol": tol,
            "gtol": 1e-9,
            "maxcor": 20,
            "maxls": 50,  # A step into a narrowly rounded corner takes more than the usual 20.
        },
    )
    stop = {0: Stop.TOLERANCE, 1: Stop.ITERATION_CAP}.get(found.status, Stop.STALLED)
    if stop is Stop.STALLED:
        # A line search that fails where the slope is nearly zero has reached the minimum.
        projected_gradient = np.maximum(found.x - found.jac, lower) - found.x
        if np.abs(projected_gradient).max() < 1e-5:
            stop = Stop.TOLERANCE
    return basis @ found.x, float(found.fun * unit), stop
