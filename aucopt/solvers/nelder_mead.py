"""The Nelder-Mead simplex method, with Gao and Han's adaptive coefficients, as in Optim.jl."""

import math
from collections.abc import Callable

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.solvers.result import Result, Stop, Trace

# On a step function the simplex can shrink onto a step while its values still differ.
_COLLAPSED = 1e-10


def nelder_mead(
    function: Callable[[Floats], float],
    start: Floats,
    *,
    max_iter: int = 1000,
    tol: float = 1e-8,
    restarts: int = 0,
    better_point: Callable[[Floats], Floats | None] = lambda point: None,
) -> Result:
    """Minimise a function without derivatives, by the Nelder-Mead simplex method.

    Equal values at all vertices may mean a plateau and not a minimum. So a point that has converged
    is passed to `better_point`, and the search starts again from any point that it returns. Each of
    the `restarts` then builds a new simplex around the best point so far.
    """
    search = _Search(function)
    point, value, stop = search.run(start, max_iter, tol)
    better = better_point(point) if stop.converged else None
    if better is not None:
        point, value, stop = search.run(better, max_iter, tol)
    for _ in range(restarts):
        before = value
        point, value, stop = search.run(point, max_iter, tol)
        if value >= before:  # The next restart would retrace this one.
            break
    return Result(point, value, len(search.trace.steps), search.calls, stop, search.trace)


class _Search:
    """A Nelder-Mead search, whose count of calls and trace carry on across restarts."""

    def __init__(self, function: Callable[[Floats], float]) -> None:
        self._function = function
        self.calls = 0
        self.trace = Trace()

    def _call(self, point: Floats) -> float:
        self.calls += 1
        return self._function(point)

    def run(self, start: Floats, max_iter: int, tol: float) -> tuple[Floats, float, Stop]:
        """Run Nelder-Mead from `start`, and return the best point, its value and why it stopped."""
        simplex = np.tile(start, (len(start) + 1, 1))
        np.fill_diagonal(simplex[1:], 1.5 * start + 0.025)
        values = np.array([self._call(vertex) for vertex in simplex], dtype=float)
        stop = Stop.ITERATION_CAP
        for _ in range(max_iter):
            self._iterate(simplex, values)
            deviations = values - values.sum() / len(values)
            spread = math.sqrt(deviations @ deviations / len(values))
            best = values.argmin()
            self.trace.add(simplex[best], value=values[best], spread=spread, calls=self.calls)
            if spread <= tol:
                stop = Stop.TOLERANCE
                break
            extent = (simplex.max(axis=0) - simplex.min(axis=0)).max()
            if extent < _COLLAPSED * np.abs(simplex).max():
                stop = Stop.SIMPLEX_COLLAPSED
                break
        order = values.argsort(kind="stable")
        centroid = _centroid(simplex, order[-1])
        at_centroid = self._call(centroid)
        if at_centroid < values[order[0]]:
            return centroid, at_centroid, stop
        return simplex[order[0]].copy(), float(values[order[0]]), stop

    def _iterate(self, simplex: Floats, values: Floats) -> None:
        """Reflect, expand or contract the simplex's worst vertex, or else shrink the simplex."""
        n = simplex.shape[1]
        order = values.argsort(kind="stable")
        best, second_worst, worst = order[0], order[-2], order[-1]
        centroid = _centroid(simplex, worst)
        reflected = centroid + (centroid - simplex[worst])
        at_reflected = self._call(reflected)
        point, value = reflected, at_reflected
        if at_reflected < values[best]:
            expanded = centroid + (1 + 2 / n) * (reflected - centroid)
            at_expanded = self._call(expanded)
            if at_expanded < at_reflected:
                point, value = expanded, at_expanded
        elif at_reflected >= values[second_worst]:
            side = 1 if at_reflected < values[worst] else -1
            point = centroid + side * (0.75 - 1 / (2 * n)) * (reflected - centroid)
            value = self._call(point)
            if value >= min(at_reflected, values[worst]):
                for slot in order[1:]:
                    simplex[slot] = simplex[best] + (1 - 1 / n) * (simplex[slot] - simplex[best])
                    values[slot] = self._call(simplex[slot])
                return
        simplex[worst], values[worst] = point, value


def _centroid(simplex: Floats, worst: int) -> Floats:
    """Return the mean of all the simplex's vertices except the worst."""
    return simplex[np.arange(len(simplex)) != worst].sum(axis=0) * (1 / simplex.shape[1])
