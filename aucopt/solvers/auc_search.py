"""A maximiser of the exact training AUC of a linear score.

One or two features are solved exactly. With more, each round anneals a smoothed AUC in whitened
coordinates and polishes the result by exact line searches; later rounds start from a changed copy
of the best point. The budget is counted in evaluations, never in seconds, so a seed fixes the
answer.
"""

from dataclasses import dataclass
from itertools import cycle

import numpy as np

from aucopt.core.arrays import Flags, Floats
from aucopt.core.linear import linear_scores
from aucopt.losses.margin import NAMED
from aucopt.metrics.weighted import near_one, weigh_pairs
from aucopt.solvers import planar
from aucopt.solvers.line_sweep import LineSweep
from aucopt.solvers.newton import newton
from aucopt.solvers.problem import Problem
from aucopt.solvers.result import Result, Stop, Trace
from aucopt.solvers.smooth_auc import SmoothAuc

# In standard deviations of the score.
_WIDEST, _NARROWEST = 0.3, 1.5e-4
# The default budget, in row evaluations; an evaluation's overhead counts as 1,500 rows.
_BUDGET, _OVERHEAD = 4.4e7, 1500
# A penalty levels the far-flung maxima that the later rounds look for.
_PENALISED_SHARE = 0.05


@dataclass(frozen=True)
class _Rows:
    """Distinct rows, with the weight that each has as a positive and as a negative."""

    X: Floats
    pos: Floats
    neg: Floats

    @classmethod
    def merged(cls, X: Floats, positive: Flags, weights: Floats | None) -> "_Rows":
        X = np.ascontiguousarray(X + 0.0)  # Adding zero makes −0.0 equal to 0.0 as bytes.
        as_bytes = X.view(f"V{X.shape[1] * X.itemsize}").ravel()
        _, first, index = np.unique(as_bytes, return_index=True, return_inverse=True)
        weights = np.ones(len(X)) if weights is None else weights
        pos, neg = (np.bincount(index, weights * side) for side in (positive, ~positive))
        return cls(X[first], near_one(pos.astype(float)), near_one(neg.astype(float)))

    def auc(self, scores: Floats) -> float:
        pos, neg = self.pos > 0, self.neg > 0
        won, tied = weigh_pairs(scores[pos], scores[neg], self.pos[pos], self.neg[neg])
        return (won + tied / 2) / float(self.pos.sum() * self.neg.sum())

    @property
    def n_pairs(self) -> int:
        return int(np.count_nonzero(self.pos)) * int(np.count_nonzero(self.neg))


def auc_search(
    X: Floats,
    positive: Flags,
    weights: Floats | None,
    *,
    l2: float,
    effort: float,
    rng: np.random.Generator,
) -> Result:
    """The best coefficients found, with their AUC as the value."""
    varying = np.flatnonzero(np.ptp(X, axis=0) > 0)
    coef = np.zeros(X.shape[1])
    trace = Trace()
    if not len(varying):
        trace.add(coef, value=0.5)
        return Result(coef, 0.5, 1, 0, Stop.PROVEN_OPTIMAL, trace)
    X = X.take(varying, axis=1)
    rows = _Rows.merged(X, positive, weights)
    calls, proven = 1, True
    if len(varying) == 1:
        coef[varying] = 1.0 if rows.auc(rows.X[:, 0]) >= 0.5 else -1.0
    elif len(varying) == 2 and rows.n_pairs <= planar.MAX_PAIRS and not l2:
        coef[varying] = planar.best_direction(rows.X, rows.pos, rows.neg)
    else:
        search = _Search(rows, l2, rng, trace)
        coef[varying] = search.run(effort)
        calls, proven = search.calls, False
        trace.path = [np.bincount(varying, step, len(coef)).astype(float) for step in trace.path]
    auc = rows.auc(linear_scores(rows.X, coef[varying]))
    if proven:
        trace.add(coef, value=auc)
    stop = Stop.PROVEN_OPTIMAL if proven or auc >= 1 else Stop.SEARCH_ENDED
    return Result(coef, auc, len(trace.steps), calls, stop, trace)


def _whitened(rows: _Rows) -> tuple[Floats, Floats]:
    """The rows with unit covariance, and the basis that maps coefficients back.

    The covariance matrix itself would square the small difference of two nearly equal columns,
    and lose it. Only directions that vary by no more than the cells' rounding are left out.
    """
    share = (rows.pos / rows.pos.sum() + rows.neg / rows.neg.sum()) / 2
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
    def __init__(self, rows: _Rows, l2: float, rng: np.random.Generator, trace: Trace) -> None:
        # Ordered by value, the rows and so the search's rounding are the same at any offset.
        order = np.lexsort(rows.X.T)
        self._rows = rows = _Rows(rows.X[order], rows.pos[order], rows.neg[order])
        self._rng, self._trace = rng, trace
        self._X, self._basis = _whitened(rows)
        spread = np.ptp(rows.X, axis=0)
        self._to_whitened = np.linalg.pinv(self._basis * spread[:, None]) * spread
        pos, neg = rows.pos / rows.pos.sum(), rows.neg / rows.neg.sum()
        self._penalty = _Penalty(l2, self._basis, (pos - neg) @ self._X) if l2 else None
        self._smooth = SmoothAuc(self._X, pos, neg, self._penalty)
        self._sweep = LineSweep(pos, neg, capacity=2 * len(pos) + 4000)
        self._reach = 1 / len(pos)
        self._tol = max(0.02 / rows.n_pairs, 2e-7)
        self._sweeps = 0

    @property
    def calls(self) -> int:
        """Evaluations so far; a line search costs about three."""
        return self._smooth.calls + 3 * self._sweeps

    def run(self, effort: float) -> Floats:
        n_rows, rank = self._X.shape
        budget = effort * _BUDGET / (n_rows * (1 + rank / 40) + _OVERHEAD)
        if self._penalty:
            budget *= _PENALISED_SHARE
        best = self._logistic_start()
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
        return self._rows.auc(self._X @ coef) - (self._penalty(coef)[0] if self._penalty else 0.0)

    def _random_unit(self) -> Floats:
        direction = self._rng.standard_normal(self._X.shape[1])
        return direction / np.linalg.norm(direction)

    def _logistic_start(self) -> Floats:
        pos, neg = np.flatnonzero(self._rows.pos), np.flatnonzero(self._rows.neg)
        weights = np.concatenate([self._rows.pos[pos], self._rows.neg[neg]])
        positive = np.arange(len(weights)) < len(pos)
        rows = np.concatenate([pos, neg])
        if self._penalty:
            problem = Problem(self._rows.X[rows], positive, weights, self._penalty.l2)
            coef = (
                self._to_whitened @ newton(problem, NAMED["logistic"], tol=1e-3, max_iter=40).point
            )
        else:
            problem = Problem(self._X[rows], positive, weights, l2=1e-12)
            coef = newton(problem, NAMED["logistic"], tol=1e-3, max_iter=40).point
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
