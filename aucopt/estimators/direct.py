"""Estimators that maximise the exact 0-1 AUC."""

from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from aucopt.core.arrays import Flags, Floats, Matrix
from aucopt.core.errors import check_choice, check_integer, check_number
from aucopt.estimators.base import LinearRanker, dense, generator
from aucopt.solvers.auc_search import auc_search
from aucopt.solvers.nelder_mead import nelder_mead
from aucopt.solvers.pair_count import PairCounter
from aucopt.solvers.result import Stop

MAX_WIDTH = 1000
_TIE_CREDIT = {"strict": 0.0, "half": 0.5}


class NelderMeadAUC(LinearRanker):
    """Maximises the count of won pairs by Nelder-Mead, starting from zero.

    With ``ties="strict"`` a tied pair counts nothing, and with ``"half"`` one half. `max_iter`
    caps each of the ``1 + restarts`` searches. `minimizer_` is the raw simplex point, whose first
    entry is an intercept that cannot change the ranking but shapes the path.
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
        check_choice("ties", self.ties, _TIE_CREDIT)
        check_number("tol", self.tol, zero=True)

    def _fit_coef(self, X: Matrix, positive: Flags, weights: Floats | None) -> Floats:
        count = PairCounter(dense(X, self, MAX_WIDTH), positive, weights, _TIE_CREDIT[self.ties])
        result = nelder_mead(
            lambda point: -count(point[1:]),
            np.zeros(X.shape[1] + 1),
            max_iter=self.max_iter,
            tol=self.tol,
            restarts=self.restarts,
        )
        self._keep(result)
        self.minimizer_ = result.point
        return result.point[1:].copy()


class AUCSearch(LinearRanker):
    """Maximises the exact training AUC by annealing and exact line searches.

    `effort` scales the search's budget. `proven_optimal_` is true if no linear score can do
    better: with one feature, with two features and at most 10 million pairs of distinct rows,
    or at an AUC of 1.
    """

    def __init__(self, *, effort: float = 1.0, random_state: Any = 0) -> None:
        self.effort = effort
        self.random_state = random_state

    def _check_settings(self) -> None:
        check_number("effort", self.effort)

    def _fit_coef(self, X: Matrix, positive: Flags, weights: Floats | None) -> Floats:
        X, rng = dense(X, self, MAX_WIDTH), generator(self.random_state)
        # The search amplifies rounding, and BLAS rounds differently on each thread count.
        with threadpool_limits(1, "blas"):
            result = auc_search(X, positive, weights, effort=self.effort, rng=rng)
        self._keep(result)
        self.proven_optimal_ = result.stop is Stop.PROVEN_OPTIMAL
        return result.point
