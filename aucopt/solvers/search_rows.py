"""The training rows as a search for the highest exact AUC needs them, exact and smoothed.

A pair is won if its upper row has the higher score. To smooth the share that is won, a pair of two
classes counts with the Laplace distribution function of its margin. That is an exponential on
either side of zero, so two passes over the sorted scores sum it.
"""

from abc import ABC, abstractmethod

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.compiled import vector_kernel
from aucopt.core.ordering import sort_with_order
from aucopt.losses.base import Sides
from aucopt.losses.margin import MarginLoss
from aucopt.metrics.concordance_counts import count_pairs
from aucopt.metrics.weighted import near_one, weigh_pairs
from aucopt.pairs.pairs import Pairs
from aucopt.solvers.problem import Problem, RankedProblem


class SearchRows(ABC):
    """The training rows and their pairs, in the form that the searches for the highest AUC use.

    Row i should score above the rows j from `first[i]`, where its group starts, up to `stop[i]`.
    That pair weighs ``weights.pos[i] · weights.neg[j]``, and its share of the mean is the same
    product of `shares`. `balance` is a row's share of the pairs as their upper row, less its share
    as their lower row.
    """

    X: Floats
    first: Indices
    stop: Indices
    weights: Sides[Floats]
    shares: Sides[Floats]
    balance: Floats
    # The cost of an evaluation in a search's budget, relative to that for two classes.
    cost = 1

    @property
    def n_pairs(self) -> int:
        lower = np.append(0, np.cumsum(self.weights.neg > 0))
        return int((lower[self.stop] - lower[self.first])[self.weights.pos > 0].sum())

    @abstractmethod
    def share_won(self, scores: Floats, tie_credit: float = 0.5) -> float:
        """Return the share of pairs that the scores order correctly; a tie counts `tie_credit`."""

    @abstractmethod
    def smoothed(self, scores: Floats) -> tuple[float, Floats]:
        """Return a smoothed AUC and its gradient in the scores.

        Each pair counts by a smooth step of its margin, which rises over a few units of score.
        """

    @abstractmethod
    def problem(self, X: Floats, l2: float) -> Problem:
        """Return the `Problem` that fits a convex pairwise loss to these rows, with features X."""


@vector_kernel
def _decays(ordered: Floats) -> Floats:
    """Return ``exp(−gap)`` for each gap between neighbouring sorted scores, and a last 0.

    The result is the 256th power of a short series, which vectorises where NumPy's exp does not.
    """
    decay = np.zeros(len(ordered))
    for k in range(len(ordered) - 1):
        x = max(ordered[k] - ordered[k + 1], -50.0) / 256
        power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x / 720)))))
        for _ in range(8):
            power *= power
        decay[k] = power
    return decay


@vector_kernel
def _laplace_sum(order: Indices, decay: Floats, pos: Floats, neg: Floats, slope: Floats) -> float:
    """Return the AUC smoothed by a Laplace kernel, and write its gradient into `slope`.

    `order` sorts the rows by score, and `decay[k]` is ``exp(−gap)`` from sorted row k to the next.
    """
    n = len(order)
    own_pos, own_neg, from_below = np.empty(n), np.empty(n), np.empty(n)
    value = neg_below = near_pos = near_neg = 0.0
    for k in range(n):
        row = np.uint64(order[k])
        own_pos[k], own_neg[k] = p, q = pos[row], neg[row]
        value += p * (neg_below - near_neg / 2)
        from_below[k] = p * near_neg - q * near_pos
        neg_below += q
        near_pos = (near_pos + p) * decay[k] + 1e-200  # Subnormal numbers are slow.
        near_neg = (near_neg + q) * decay[k] + 1e-200
    near_pos = near_neg = 0.0
    for k in range(n - 1, -1, -1):
        p, q = own_pos[k], own_neg[k]
        near_pos, near_neg = near_pos * decay[k] + 1e-200, near_neg * decay[k] + 1e-200
        value += p * (near_neg + q) / 2
        slope[np.uint64(order[k])] = (from_below[k] + p * near_neg - q * near_pos) / 2
        near_pos += p
        near_neg += q
    return value


class TwoClassRows(SearchRows):
    """A two-class table for the AUC search, with equal rows merged and weighted by class."""

    def __init__(self, X: Floats, positive: Flags, weights: Floats | None) -> None:
        X = np.ascontiguousarray(X + 0.0)  # Adding zero makes −0.0 equal to 0.0 as bytes.
        as_bytes = X.view(f"V{X.shape[1] * X.itemsize}").ravel()
        _, distinct, index = np.unique(as_bytes, return_index=True, return_inverse=True)
        # Ordered by value, the rows and so the search's rounding are the same at any offset.
        order = np.lexsort(X[distinct].T)
        mass = np.ones(len(X)) if weights is None else weights
        sums = [np.bincount(index, mass * side)[order] for side in (positive, ~positive)]
        self.X = X[distinct[order]]
        self.weights = Sides(*(near_one(side.astype(float)) for side in sums))
        self.shares = Sides(*(side / side.sum() for side in self.weights))
        self.balance = self.shares.pos - self.shares.neg
        self.first, self.stop = np.zeros_like(order), np.full_like(order, len(order))
        self._rows = Sides(*map(np.flatnonzero, self.weights))
        self._own_weights = Sides(*map(np.take, self.weights, self._rows))

    def share_won(self, scores: Floats, tie_credit: float = 0.5) -> float:
        won, tied = weigh_pairs(scores[self._rows.pos], scores[self._rows.neg], *self._own_weights)
        return (won + tie_credit * tied) / float(self.weights.pos.sum() * self.weights.neg.sum())

    def smoothed(self, scores: Floats) -> tuple[float, Floats]:
        ordered, order = sort_with_order(scores)
        slope = np.empty(len(scores))
        return _laplace_sum(order, _decays(ordered), *self.shares, slope), slope

    def problem(self, X: Floats, l2: float) -> Problem:
        rows = np.concatenate(self._rows)
        positive = np.arange(len(rows)) < len(self._rows.pos)
        return Problem(X[rows], positive, np.concatenate(self._own_weights), l2)


def _smooth_step(margins: Floats) -> Floats:
    """Return a smoothed 0-1 step of the margins, made of two parabolas between −4 and 4."""
    z = np.clip(margins / 4, -1, 1)
    return 0.5 + z - z * np.abs(z) / 2


class RankedSearchRows(SearchRows):
    """The rows of a grouped, ordered or censored target, for a search for the best concordance."""

    cost = 4

    def __init__(self, X: Floats, pairs: Pairs, average: str) -> None:
        self._problem = problem = RankedProblem(X, pairs, average, 0.0)
        self._layout = layout = problem.ranked.layout
        self._factors = layout.pair_factors(average)
        self._step = problem.summed(MarginLoss(_smooth_step, (-4, 0, 4)))
        self.X = problem.X
        self.first = layout.starts[layout.group]
        self.stop = layout.rank_start
        self.weights = self.shares = problem.weights
        lower = self.shares.neg * layout.above * self._factors[layout.group]
        self.balance = self.shares.pos * layout.below - lower

    def share_won(self, scores: Floats, tie_credit: float = 0.5) -> float:
        counts = count_pairs(self._layout, scores)
        return float(self._factors @ (counts.won + tie_credit * counts.tied))

    def smoothed(self, scores: Floats) -> tuple[float, Floats]:
        total = self._step(Sides(scores, scores), self.shares)
        return total.value, total.gradient.pos + total.gradient.neg

    def problem(self, X: Floats, l2: float) -> Problem:
        problem = self._problem.with_l2(l2)
        problem.X = X
        return problem
