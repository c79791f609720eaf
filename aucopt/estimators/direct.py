"""Estimators that maximise the exact 0-1 AUC."""

from functools import partial
from typing import Any

import numpy as np

from aucopt.core.arrays import Flags, Floats, Matrix
from aucopt.core.blas import one_blas_thread
from aucopt.core.errors import check_choice, check_integer, check_number
from aucopt.core.linear import linear_scores
from aucopt.estimators.base import LinearRanker, dense, generator
from aucopt.metrics.auc import roc_auc
from aucopt.solvers.auc_search import auc_search
from aucopt.solvers.nelder_mead import nelder_mead
from aucopt.solvers.pair_count import PairCounter
from aucopt.solvers.pointwise import logistic_regression
from aucopt.solvers.result import Stop

MAX_WIDTH = 1000
TIE_CREDIT = {"strict": 0.0, "half": 0.5}


class NelderMeadAUC(LinearRanker):
    """Maximises the count of won pairs by Nelder-Mead, starting from zero.

    A search that converges below ordinary logistic regression, or below its own reverse, has
    stopped on a plateau, and starts again from there.

    Parameters
    ----------
    max_iter : int, default 1000
        Caps each search.
    restarts : int, default 0
        Further searches, each from a new simplex around the best point.
    ties : {"strict", "half"}, default "strict"
        Whether a tied pair counts nothing or one half.
    tol : float, default 1e-8
        The standard deviation of the vertices' values at which to stop.

    Attributes
    ----------
    minimizer_ : ndarray of shape (n_features + 1,)
        The raw simplex point. Its first entry is an intercept, which cannot change the ranking
        but shapes the path.
    n_calls_ : int
    {attributes}

    Examples
    --------
    >>> NelderMeadAUC().fit([[3], [2], [1], [0]], [0, 0, 1, 1]).predict([[0], [3]]).tolist()
    [1, 0]
    """

    def __init__(
        self, *, max_iter: int = 1000, restarts: int = 0, ties: str = "strict", tol: float = 1e-8
    ) -> None:
        self.max_iter = max_iter
        self.restarts = restarts
        self.ties = ties
        self.tol = tol

    def _check_settings(self) -> None:
        check_integer("max_iter", self.max_iter, 1)
        check_integer("restarts", self.restarts, 0)
        check_choice("ties", self.ties, TIE_CREDIT)
        check_number("tol", self.tol, zero=True)

    def _fit_coef(self, X: Matrix, positive: Flags, weights: Floats | None) -> Floats:
        X = dense(X, self, MAX_WIDTH)
        X = X - X.min(axis=0)  # An offset would round small differences of scores into ties.
        count = PairCounter(X, positive, weights, TIE_CREDIT[self.ties])
        result = nelder_mead(
            lambda point: -count(point[1:]),
            np.zeros(X.shape[1] + 1),
            max_iter=self.max_iter,
            tol=self.tol,
            restarts=self.restarts,
            better_point=partial(_logistic_if_better, X, positive, weights),
        )
        self.minimizer_ = result.point
        return self._keep(result, lambda point: point[1:])


def _logistic_if_better(
    X: Floats, positive: Flags, weights: Floats | None, point: Floats
) -> Floats | None:
    """Logistic regression's coefficients, or the reverse of `point`, if either outranks it."""
    fitted = np.append(0.0, logistic_regression(X, positive, weights, l2=1e-10)[0])
    rivals = [point, fitted, -point]
    aucs = [roc_auc(positive, linear_scores(X, p[1:]), sample_weight=weights) for p in rivals]
    return rivals[int(np.argmax(aucs))] if max(aucs) > aucs[0] + 1e-12 else None


class AUCSearch(LinearRanker):
    """Maximises the exact training AUC by annealing and exact line searches.

    Parameters
    ----------
    effort : float, default 1
        Scales the search's budget, which is counted in evaluations.
    l2 : float, default 0
        Subtracts ``(l2/2)·|w|²`` from the AUC, with w scaled to a mean margin of 1.
    random_state : int, RandomState or None, default 0

    Attributes
    ----------
    proven_optimal_ : bool
        True if no linear score has a higher AUC: with one feature, with two features, no penalty
        and at most 10 million pairs of distinct rows, or at an AUC of 1.
    {attributes}

    Examples
    --------
    >>> AUCSearch().fit([[0, 1], [1, 1], [1, 0], [2, 1]], [0, 1, 0, 1]).proven_optimal_
    True
    """

    def __init__(self, *, effort: float = 1.0, l2: float = 0.0, random_state: Any = 0) -> None:
        self.l2 = l2
        self.effort = effort
        self.random_state = random_state

    def _check_settings(self) -> None:
        check_number("effort", self.effort)
        check_number("l2", self.l2, zero=True)

    def _fit_coef(self, X: Matrix, positive: Flags, weights: Floats | None) -> Floats:
        X, rng = dense(X, self, MAX_WIDTH), generator(self.random_state)
        # The search amplifies rounding, and BLAS rounds differently on each thread count.
        with one_blas_thread():
            result = auc_search(X, positive, weights, l2=self.l2, effort=self.effort, rng=rng)
        self.proven_optimal_ = result.stop is Stop.PROVEN_OPTIMAL
        return self._keep(result)
