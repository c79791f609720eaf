"""A maximiser of the exact share of pairs that a linear score wins, for any kind of pair.

One or two features are solved exactly. With more, each round anneals a smoothed AUC in whitened
coordinates and polishes the result by exact line searches; later rounds start from a changed copy
of the best point. The budget is counted in evaluations, never in seconds, so a seed fixes the
answer.
"""

from itertools import cycle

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

# In standard deviations of the score.
_WIDEST, _NARROWEST = 0.3, 1.5e-4
# The default budget, in row evaluations; an evaluation's overhead counts as 1,500 rows.
_BUDGET, _OVERHEAD = 4.4e7, 1500
# A penalty levels the far-flung maxima that the later rounds look for.
_PENALISED_SHARE = 0.05


def auc_search(
    X: Floats, target: Target, weights: Floats | None, *, average: str, l2: float, start_l2: float,
    effort: float, rng: np.random.Generator,
) -> Result:  # fmt: skip
    """The best coefficients found, and their share. It starts at a logistic fit with `start_l2`."""
    groups = np.zeros(len(X), int) if target.within is None else target.within
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    varying = np.flatnonzero((X[first[group]] != X).any(axis=0))
    coef, trace = np.zeros(X.shape[1]), Trace()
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


def _whitened(rows: SearchRows) -> tuple[Floats, Floats]:
    """The rows with unit covariance, and the basis that maps coefficients back.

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
    """``(l2/2)·|w|²`` for w scaled to a mean margin of 1, since AUC itself ignores the scale."""

    def __init__(self, l2: float, basis: Floats, mean_difference: Floats) -> None:
        self.l2, self._basis, self._difference = l2, basis, mean_difference

    def __call__(self, coef: Floats) -> tuple[float, Floats]:
        """Value and gradient in whitened coordinates."""
        margin = max(float(coef @ self._difference), 1e-30)
        scaled = self._basis @ coef / margin
        value = self.l2 / 2 * float(scaled @ scaled)
        return value, (self.l2 * scaled @ self._basis - 2 * value * self._difference) / margin


class _Search:
    def __init__(self, rows: SearchRows, l2: float, rng: np.random.Generator, trace: Trace) -> None:
        self._rows, self._rng, self._trace = rows, rng, trace
        self._X, self._basis = _whitened(rows)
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
        """Evaluations so far; a line search costs about three."""
        return self._smooth.calls + 3 * self._sweeps

    def run(self, effort: float, start_l2: float) -> Floats:
        n_rows, rank = self._X.shape
        budget = effort * _BUDGET / (n_rows * (1 + rank / 40) + _OVERHEAD) / self._rows.cost
        if self._penalty:
            budget *= _PENALISED_SHARE
        best = self._logistic_start(start_l2)
        best_value = self._value(best)
        coef, width = best, _WIDEST
        moves = cycle([self._cleave, self._shake, self._rescale, self._shake])
        while best_value < 1 and (self.calls < budget or not self._trace.steps):
            coef, value = self._polish(*self._anneal(coef, width))
            if value >= best_value:
                best, best_value = coef, value
            self._note(best, best_value, value)
            coef, width = next(moves)(best)
        if not self._trace.steps:
            self._note(best, best_value, best_value)
        return self._basis @ best

    def _note(self, best: Floats, value: float, round_value: float) -> None:
        self._trace.add(self._basis @ best, value=value, round_value=round_value, calls=self.calls)

    def _between(self, low: float, high: float) -> float:
        return float(np.exp(self._rng.uniform(np.log(low), np.log(high))))

    def _shake(self, coef: Floats) -> tuple[Floats, float]:
        """A random step. Like each move, it returns a new start and the width to anneal from."""
        width = self._between(0.003, 0.1)
        return coef + self._rng.uniform(1, 10) * width * self._random_unit(), width

    def _rescale(self, coef: Floats) -> tuple[Floats, float]:
        """Multiply each feature's coefficient by a random factor."""
        factors = np.exp(0.7 * self._rng.standard_normal(len(self._basis)))
        return self._to_whitened @ (self._basis @ coef * factors), self._between(0.003, 0.03)

    def _cleave(self, coef: Floats) -> tuple[Floats, float]:
        """Stress the features that split the rows at a random score.

        The best rankings are often nearly lexicographic, which wide smoothing hides.
        """
        direction = np.sign(self._X @ coef - self._rng.uniform(-1, 1.5)) @ self._X
        direction /= max(float(np.linalg.norm(direction)), 1e-300)
        return coef + self._between(1, 8) * direction, self._between(0.002, 0.02)

    def _value(self, coef: Floats) -> float:
        return self._rows.share_won(self._X @ coef) - (
            self._penalty(coef)[0] if self._penalty else 0.0
        )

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
        best, best_value = coef, -np.inf
        while width >= _NARROWEST:
            coef = self._smooth.ascend(coef, width, max_steps=50, tol=self._tol)
            value = self._value(coef)
            if value >= best_value:
                best, best_value = coef, value
            width /= 3.5
        return best, best_value

    def _polish(self, start: Floats, start_value: float) -> tuple[Floats, float]:
        coef, scores = start, self._X @ start
        for _ in range(5):
            direction = self._random_unit()
            rate = self._X @ direction
            step, self._reach = self._sweep.best_step(scores, rate, self._reach)
            coef, scores = coef + step * direction, scores + step * rate
            self._sweeps += 1
        coef = coef / np.linalg.norm(coef)
        value = self._value(coef)
        return (coef, value) if value >= start_value else (start, start_value)
