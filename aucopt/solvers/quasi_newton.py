"""L-BFGS-B for losses that are not convex, down a path of penalties."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import optimize, sparse

from aucopt.core.arrays import Floats, Matrix
from aucopt.losses.base import Loss
from aucopt.losses.kernels.interpolation import NotFiniteError
from aucopt.losses.margin import NAMED
from aucopt.solvers.problem import Problem, inverse_root
from aucopt.solvers.result import Result, Stop, Trace

# A bounded loss bends about this many times less than the squared loss, which preconditions it.
_FLATTER = 50


def falling_penalties(l2: float) -> list[float]:
    """A strong penalty keeps margins small, where a bounded loss is nearly convex."""
    return [stage for stage in (1e-2, 1e-3, 1e-4, 1e-5) if stage > 1.5 * l2] + [l2]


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
    """A local minimum under the last of `stages`, each a loss and its `l2`."""
    trace, coef, calls = Trace(), start, 0
    for index, (loss, l2) in enumerate(stages):
        stage = problem.with_l2(l2)
        stage.calls = 0
        accuracy = tol if index == len(stages) - 1 else max(tol, 1e-6)
        coef, value, stop = _minimise(stage, loss, coef, l1, signs, accuracy, max_iter, trace)
        calls += stage.calls
    if not trace.steps:
        trace.add(coef, value=value)
    return Result(coef, value, len(trace.steps), calls, stop, trace)


def _coordinates(
    problem: Problem, l1: float, signs: Floats
) -> tuple[Matrix, Floats, Callable[[Floats], Floats]]:
    """The matrix from variables to coefficients, the variables' lower bounds, and the way back.

    A bound or penalised coefficient is a difference of parts that are not negative.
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
    problem: Problem, loss: Loss, start: Floats, l1: float, signs: Floats, tol: float,
    max_iter: int, trace: Trace,
) -> tuple[Floats, float, Stop]:  # fmt: skip
    basis, lower, to_variables = _coordinates(problem, l1, signs)
    cost = l1 * abs(basis).sum(axis=0)

    def objective(variables: Floats) -> tuple[float, Floats]:
        point = problem.evaluate(loss, basis @ variables)
        return point.value + cost @ variables, point.gradient @ basis + cost

    def guarded(variables: Floats) -> tuple[float, Floats]:
        try:
            value, gradient = objective(variables)
        except NotFiniteError:  # A trial step went too far.
            value, gradient = first + 10 * unit, np.zeros(len(variables))
        return value / unit, gradient / unit

    def note(intermediate_result: Any) -> None:
        trace.add(
            basis @ intermediate_result.x, value=intermediate_result.fun * unit, l2=problem.l2
        )

    variables = to_variables(start)
    first, slope = objective(variables)
    unit = max(abs(first), float(np.linalg.norm(slope))) or 1.0
    found = optimize.minimize(
        guarded,
        variables,
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(lower, np.inf) if np.isfinite(lower).any() else None,
        callback=note,
        options={
            "maxiter": max_iter,
            "maxfun": 50 * max_iter,
            "ftol": tol,
            "gtol": 1e-9,
            "maxcor": 20,
        },
    )
    stop = {0: Stop.TOLERANCE, 1: Stop.ITERATION_CAP}.get(found.status, Stop.STALLED)
    # A line search that fails where the slope is all but zero has arrived.
    if (
        stop is Stop.STALLED
        and np.abs(np.maximum(found.x - found.jac, lower) - found.x).max() < 1e-5
    ):
        stop = Stop.TOLERANCE
    return basis @ found.x, float(found.fun * unit), stop
