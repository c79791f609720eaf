"""Estimators that minimise ``mean over all pairs of loss(margin) + (l2/2)·|w|²``."""

import numpy as np

from aucopt.core.arrays import Flags, Floats, Matrix
from aucopt.core.errors import check_integer, check_number
from aucopt.estimators.base import LinearRanker, dense_if_narrow
from aucopt.losses.base import Loss
from aucopt.losses.logistic import LogisticSum
from aucopt.losses.ramp import squared_hinge
from aucopt.losses.squared import SquaredSum
from aucopt.solvers.hinge import minimise_hinge
from aucopt.solvers.newton import newton
from aucopt.solvers.problem import MAX_HESSIAN_WIDTH, Problem
from aucopt.solvers.result import Result


class _AllPairs(LinearRanker):
    _loss: Loss

    def __init__(self, l2: float = 1e-3, *, tol: float = 1e-9, max_iter: int = 200) -> None:
        self.l2 = l2
        self.tol = tol
        self.max_iter = max_iter

    def _check_settings(self) -> None:
        check_number("l2", self.l2, zero=True)
        check_number("tol", self.tol)
        check_integer("max_iter", self.max_iter, 1)

    def _solve(self, problem: Problem) -> Result:
        return newton(problem, type(self)._loss, tol=self.tol, max_iter=self.max_iter)

    def _fit_coef(self, X: Matrix, positive: Flags, weights: Floats | None) -> Floats:
        X = dense_if_narrow(X)
        basis = None
        if isinstance(X, np.ndarray) and len(X) < X.shape[1] and len(X) <= MAX_HESSIAN_WIDTH:
            # The minimiser lies in the span of the rows, where Newton's systems are small.
            basis, triangle = np.linalg.qr((X - X[0]).T)
            X = np.ascontiguousarray(triangle.T)
        result = self._solve(Problem(X, positive, weights, float(self.l2)))
        self.objective_value_ = result.value
        return self._keep(result, lambda point: point if basis is None else basis @ point)


class PairwiseLogistic(_AllPairs):
    """Minimises the mean of ``log(1 + exp(−margin))`` over all pairs, plus ``(l2/2)·|w|²``.

    `tol` is the relative distance from the minimum, estimated by the Newton decrement, at which
    the fit stops. `objective_value_` is the objective at `coef_`.
    """

    _loss = LogisticSum


class PairwiseSquaredHinge(_AllPairs):
    """Like `PairwiseLogistic`, with the loss ``max(0, 1 − margin)²``."""

    _loss = staticmethod(squared_hinge)


class PairwiseSquared(_AllPairs):
    """Like `PairwiseLogistic`, with the loss ``(1 − margin)²``."""

    _loss = SquaredSum


class PairwiseHinge(_AllPairs):
    """The ranking SVM: the mean of ``max(0, 1 − margin)`` over all pairs, plus ``(l2/2)·|w|²``.

    The fit stops once `duality_gap_`, a proven bound on the distance of `objective_value_` from
    the minimum, is at most `tol` times that value. The bound needs ``l2 > 0``.
    """

    def __init__(self, l2: float = 1e-3, *, tol: float = 1e-6, max_iter: int = 1000) -> None:
        super().__init__(l2, tol=tol, max_iter=max_iter)

    def _check_settings(self) -> None:
        check_number("The hinge's l2", self.l2)
        super()._check_settings()

    def _solve(self, problem: Problem) -> Result:
        result = minimise_hinge(problem, tol=self.tol, max_iter=self.max_iter)
        self.duality_gap_ = result.duality_gap
        return result
