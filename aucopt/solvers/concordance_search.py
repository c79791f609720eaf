"""Searches on the exact share of pairs in the right order, for any kind of pair.

The share is a step function of the coefficients. The line search first follows a sigmoid that
grows steeper, which smooths the steps, and then moves to the exact best point along random lines.
"""

from typing import Any

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.core.linear import linear_scores
from aucopt.losses.margin import NAMED
from aucopt.metrics.concordance_counts import count_pairs
from aucopt.solvers.line_sweep import RankedSweep
from aucopt.solvers.nelder_mead import nelder_mead
from aucopt.solvers.newton import newton
from aucopt.solvers.quasi_newton import descend
from aucopt.solvers.ranked_problem import RankedProblem
from aucopt.solvers.result import Result, Stop, Trace

_LINES = 150
_MOST_SWAPS = 300_000


def share_won(problem: RankedProblem, coef: Floats, tie_credit: float = 0.5) -> float:
    scores, layout = linear_scores(problem.X, coef), problem.ranked.layout
    if not np.isfinite(scores).all():
        return -1.0  # The point has overflowed, and is worse than any other.
    counts = count_pairs(layout, scores)
    return float(layout.pair_factors(problem.average) @ (counts.won + tie_credit * counts.tied))


def _logistic_fit(problem: RankedProblem) -> Floats:
    return newton(problem, NAMED["logistic"], tol=1e-6, max_iter=60).point


def simplex_search(problem: RankedProblem, tie_credit: float, **options: Any) -> Result:
    """Nelder-Mead from zero. If it stops below the logistic fit, it starts again from there."""

    def better_point(point: Floats) -> Floats | None:
        rivals = [point, _logistic_fit(problem), -point]
        shares = [share_won(problem, rival) for rival in rivals]
        return rivals[int(np.argmax(shares))] if max(shares) > shares[0] + 1e-12 else None

    start = np.zeros(problem.X.shape[1])
    return nelder_mead(
        lambda coef: -share_won(problem, coef, tie_credit),
        start,
        better_point=better_point,
        **options,
    )


def line_search_on_pairs(problem: RankedProblem, effort: float, rng: np.random.Generator) -> Result:
    trace, X, free = Trace(), problem.X, np.zeros(problem.X.shape[1])
    spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
    candidates = [_logistic_fit(problem)]
    for l2 in (1e-3, 1e-4, 1e-5, 1e-6):
        stage = [(problem.summed(NAMED["sigmoid"]), l2)]
        steps = descend(problem, stage, candidates[-1], l1=0, signs=free, tol=1e-6, max_iter=25)
        candidates.append(steps.point)
    coef = max(candidates, key=lambda point: share_won(problem, point))
    best = share_won(problem, coef)
    trace.add(coef, value=-best)
    capacity = max(_MOST_SWAPS, 4 * len(X))
    sweep, reach = RankedSweep(problem.ranked.layout, *problem.weights, capacity), 1.0
    lines = round(_LINES * effort)
    for _ in range(lines):
        direction = rng.standard_normal(len(coef)) / spread
        scores, rate = X @ coef, X @ direction
        if best >= 1 or not rate.std():
            break
        scale = (scores.std() or 1.0) / rate.std()
        step, reach = sweep.best_step(scores, scale * rate, reach)
        moved = coef + step * scale * direction
        share = share_won(problem, moved)
        if share >= best:
            coef, best = moved, share
            trace.add(coef, value=-best)
    stop = Stop.PROVEN_OPTIMAL if best >= 1 else Stop.SEARCH_ENDED
    return Result(coef, -best, len(trace.steps), problem.calls + lines, stop, trace)
