"""A search for the linear score that orders the largest share of pairs correctly.

One or two features are solved exactly. With more, the features are whitened and the search runs in
rounds. Each round climbs a smoothed AUC while the smoothing narrows (annealing), and polishes the
result by exact line searches. Later rounds start from a randomly changed copy of the best point.
The budget is counted in evaluations, never in seconds, so a seed fixes the answer.
"""

from itertools import cycle
from math import ceil, inf

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.core.linear import linear_scores
from aucopt.losses.margin import NAMED
from aucopt.pairs.target import Target
from aucopt.solvers import planar
from aucopt.solvers.line_sweep import LineSweep
from aucopt.solvers.newton import newton
from aucopt.solvers.result import Result, Stop, Trace
from aucopt.solvers.search_rows import RankedSearchRows, SearchRows, TwoClassRows
from aucopt.solvers.smooth_auc import SmoothAuc

# The first and the last width of the smoothing, in standard deviations of the score.
_WIDEST = 0.3
_NARROWEST = 1.5e-4
# The default budget in evaluated rows, and the number of rows that a call's overhead counts as.
_BUDGET = 4.4e7
_OVERHEAD = 1500
# A penalty flattens the distant maxima that later rounds look for, so it needs less of the budget.
_PENALISED_SHARE = 0.05
# With this many pairs the AUC is nearly smooth, and has few maxima that a later round could find.
# The search then also ends when this many rounds in a row have gained next to nothing.
_MANY_PAIRS = 1e7
_IDLE_ROUNDS = 8
_NEGLIGIBLE_GAIN = 1e-5


def auc_search(
    X: Floats,
    target: Target,
    weights: Floats | None,
    *,
    average: str,
    l2: float,
    start_l2: float,
    effort: float,
    rng: np.random.Generator,
) -> Result:
    """Search for the coefficients with the highest exact AUC or concordance.

    The result's value is that share of pairs. The search starts from the pairwise logistic fit with
    the penalty `start_l2`, and `effort` scales its budget.
    """
    groups = np.zeros(len(X), int) if target.within is None else target.within
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    # A column that is constant within every group changes no pair.
    varying = np.flatnonzero((X[first[group]] != X).any(axis=0))
    coef = np.zeros(X.shape[1])
    trace = Trace()
    if not len(varying):
        trace.add(coef, value=0.5)
        return Result(coef, 0.5, 1, 0, Stop.PROVEN_OPTIMAL, trace)
    X = X.take(varying, axis=1)
    rows: SearchRows
    if target.has_roc_curve:
        rows = TwoClassRows(X, target.positive, weights)
    else:
        rows = RankedSearchRows(X, target.pairs(weights), average)
    calls, proven = 1, True
    if len(varying) == 1:
        coef[varying] = 1.0 if rows.share_won(rows.X[:, 0]) >= 0.5 else -1.0
    elif len(varying) == 2 and rows.n_pairs <= planar.MAX_PAIRS and not l2:
        coef[varying] = planar.best_direction(rows)
    else:
        search = _Search(rows, l2, rng, trace)
        coef[varying] = search.run(effort, start_l2)
        calls, proven = search.calls, False
        trace.path = [np.bincount(varying, step, len(coef)).astype(float) for step in trace.path]
    share = rows.share_won(linear_scores(rows.X, coef[varying]))
    if proven:
        trace.add(coef, value=share)
    stop = Stop.PROVEN_OPTIMAL if proven or share >= 1 else Stop.SEARCH_ENDED
    return Result(coef, share, len(trace.steps), calls, stop, trace)


def _whiten(rows: SearchRows) -> tuple[Floats, Floats]:
    """Return the rows transformed to unit covariance, and the matrix that maps coefficients back.

    The covariance matrix itself would square the small difference of two nearly equal columns,
    and lose it. Only directions that vary by no more than the cells' rounding are left out.
    """
    share = sum(side / side.sum() for side in rows.weights) / 2
    centred = rows.X - rows.X.min(axis=0)
    centred -= share @ centred
    spread = np.sqrt(share @ centred**2)
    triangle = np.linalg.qr(centred * np.sqrt(share)[:, None] / spread, mode="r")
    _, lengths, axes = np.linalg.svd(triangle, full_matrices=False)
    rounding = np.finfo(float).eps * np.sqrt(share @ rows.X**2) / spread
    kept = lengths > np.maximum(30 * np.abs(axes) @ rounding, 1e-13)
    kept[0] = True
    basis = axes[kept].T / lengths[kept] / spread[:, None]
    return centred @ basis, basis


class _Penalty:
    """The L2 penalty on coefficients scaled to a mean margin of 1, since AUC ignores scale."""

    def __init__(self, l2: float, basis: Floats, mean_difference: Floats) -> None:
        self.l2 = l2
        self._basis = basis
        self._difference = mean_difference

    def __call__(self, coef: Floats) -> tuple[float, Floats]:
        """Return the L2 penalty and its gradient, for coefficients of whitened features."""
        margin = max(float(coef @ self._difference), 1e-30)
        scaled = self._basis @ coef / margin
        value = self.l2 / 2 * float(scaled @ scaled)
        return value, (self.l2 * scaled @ self._basis - 2 * value * self._difference) / margin


class _Search:
    """A search for the linear coefficients with the highest AUC, on whitened features.

    Each round anneals: it climbs a smoothed AUC while the smoothing narrows. Each `_perturb_...`
    method returns a starting point for a new round, and the smoothing width to start from.
    """

    def __init__(self, rows: SearchRows, l2: float, rng: np.random.Generator, trace: Trace) -> None:
        self._rows = rows
        self._rng = rng
        self._trace = trace
        self._X, self._basis = _whiten(rows)
        spread = np.ptp(rows.X, axis=0)
        self._to_whitened = np.linalg.pinv(self._basis * spread[:, None]) * spread
        self._penalty = _Penalty(l2, self._basis, rows.balance @ self._X) if l2 else None
        self._smooth = SmoothAuc(self._X, rows, self._penalty)
        self._sweep = LineSweep(rows, capacity=2 * len(rows.X) + 4000)
        self._reach = 1 / len(rows.X)
        self._tol = max(0.02 / rows.n_pairs, 2e-7)
        self._sweeps = 0

    @property
    def calls(self) -> int:
        """Return the AUC search's cost so far in evaluations, counting a line search as three."""
        return self._smooth.calls + 3 * self._sweeps

    def run(self, effort: float, start_l2: float) -> Floats:
        """Search for the highest AUC until budget or gains run out; return the coefficients."""
        n_rows, rank = self._X.shape
        budget = effort * _BUDGET / (n_rows * (1 + rank / 40) + _OVERHEAD) / self._rows.cost
        if self._penalty:
            budget *= _PENALISED_SHARE
        best = self._logistic_start(start_l2)
        best_value = self._penalised_auc(best)
        coef, width = best, _WIDEST
        moves = cycle(
            [
                self._perturb_towards_a_split,
                self._perturb_by_a_step,
                self._perturb_by_scaling,
                self._perturb_by_a_step,
            ]
        )
        patience = ceil(effort * _IDLE_ROUNDS) if self._rows.n_pairs > _MANY_PAIRS else inf
        idle_rounds, value_to_beat = 0, -inf
        while best_value < 1:
            coef, value = self._polish(*self._anneal(coef, width))
            if value >= best_value:
                best, best_value = coef, value
            self._record_round(best, best_value, value)
            idle_rounds += 1
            if best_value > value_to_beat:
                idle_rounds, value_to_beat = 0, best_value + _NEGLIGIBLE_GAIN
            if self.calls >= budget or idle_rounds >= patience:
                break
            coef, width = next(moves)(best)
        if not self._trace.steps:
            self._record_round(best, best_value, best_value)
        return self._basis @ best

    def _record_round(self, best: Floats, value: float, round_value: float) -> None:
        self._trace.add(self._basis @ best, value=value, round_value=round_value, calls=self.calls)

    def _draw_log_uniform(self, low: float, high: float) -> float:
        return float(np.exp(self._rng.uniform(np.log(low), np.log(high))))

    def _perturb_by_a_step(self, coef: Floats) -> tuple[Floats, float]:
        """Return a restart for the AUC search, a short random step away, and a smoothing width."""
        width = self._draw_log_uniform(0.003, 0.1)
        return coef + self._rng.uniform(1, 10) * width * self._random_unit(), width

    def _perturb_by_scaling(self, coef: Floats) -> tuple[Floats, float]:
        """Return a restart for the AUC search, with randomly scaled coefficients, and a width."""
        factors = np.exp(0.7 * self._rng.standard_normal(len(self._basis)))
        return self._to_whitened @ (self._basis @ coef * factors), self._draw_log_uniform(
            0.003, 0.03
        )

    def _perturb_towards_a_split(self, coef: Floats) -> tuple[Floats, float]:
        """Return a restart for the AUC search that sharpens one random cut of the scores.

        It gives more weight to the features that separate the rows above and below the cut. The
        best rankings are often nearly lexicographic, which wide smoothing hides. Also return the
        smoothing width to start from.
        """
        direction = np.sign(self._X @ coef - self._rng.uniform(-1, 1.5)) @ self._X
        direction /= max(float(np.linalg.norm(direction)), 1e-300)
        return coef + self._draw_log_uniform(1, 8) * direction, self._draw_log_uniform(0.002, 0.02)

    def _penalised_auc(self, coef: Floats) -> float:
        penalty = self._penalty(coef)[0] if self._penalty else 0.0
        return self._rows.share_won(self._X @ coef) - penalty

    def _random_unit(self) -> Floats:
        direction = self._rng.standard_normal(self._X.shape[1])
        return direction / np.linalg.norm(direction)

    def _logistic_start(self, l2: float) -> Floats:
        problem = self._rows.problem(self._rows.X if l2 else self._X, l2 or 1e-12)
        coef = newton(problem, NAMED["logistic"], tol=1e-3, max_iter=40).point
        if l2:
            coef = self._to_whitened @ coef
        length = np.linalg.norm(coef)
        return coef / length if length > 0 else self._random_unit()

    def _anneal(self, coef: Floats, width: float) -> tuple[Floats, float]:
        """Maximise a smoothed AUC while the smoothing narrows, and return the best coefficients.

        Also return their exact AUC, less any penalty.
        """
        best, best_value = coef, -np.inf
        while width >= _NARROWEST:
            coef = self._smooth.ascend(coef, width, max_steps=50, tol=self._tol)
            value = self._penalised_auc(coef)
            if value >= best_value:
                best, best_value = coef, value
            width /= 3.5
        return best, best_value

    def _polish(self, start: Floats, start_value: float) -> tuple[Floats, float]:
        """Raise the exact AUC by line searches in five random directions.

        Return the coefficients and their penalised AUC, which are the start's if those were better.
        """
        coef, scores = start, self._X @ start
        for _ in range(5):
            direction = self._random_unit()
            rate = self._X @ direction
            step, self._reach = self._sweep.best_step(scores, rate, self._reach)
            coef, scores = coef + step * direction, scores + step * rate
            self._sweeps += 1
        coef = coef / np.linalg.norm(coef)
        value = self._penalised_auc(coef)
        return (coef, value) if value >= start_value else (start, start_value)
