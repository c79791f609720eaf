"""A linear ranker under any loss over all pairs, with penalties and sign constraints."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import check_integer, check_number
from aucopt.estimators.base import Estimator, LinearRanker, merged_rows, sign_vector
from aucopt.losses.margin import (
    NAMED,
    MarginLoss,
    as_loss,
    has_corners,
    has_own_kernel,
    is_convex,
)
from aucopt.pairs.target import Target
from aucopt.solvers.hinge import minimise_hinge
from aucopt.solvers.newton import newton
from aucopt.solvers.orthant_newton import minimise_convex
from aucopt.solvers.problem import MAX_HESSIAN_WIDTH, Problem, RankedProblem, dense_if_narrow
from aucopt.solvers.quasi_newton import descend, falling_penalties, lies_on_the_way
from aucopt.solvers.result import Result, Solution

# A loss that is not convex has its corners rounded over each of these widths in turn.
_CORNER_WIDTHS = (1.0, 0.1, 1e-2, 1e-3)
_MOST_SPAN_CELLS = 2_000_000


class PenalisedLoss(Estimator):
    """A mixin that fits linear coefficients under a pairwise loss with L1 and L2 penalties."""

    loss: Any
    l2: float
    l1: float
    signs: Any
    tol: float | None
    max_iter: int

    def _check_settings(self) -> None:
        check_number("l2", self.l2, zero=True)
        check_number("l1", self.l1, zero=True)
        if self.tol is not None:
            check_number("tol", self.tol)
        check_integer("max_iter", self.max_iter, 1)

    def _copy_loss(self) -> MarginLoss:
        loss = as_loss(self.loss)
        # A loss caches what it works out, and a fit must not change its settings.
        return loss if loss in NAMED.values() else MarginLoss(**loss.get_params())

    def _fit_coef(self, X: Matrix, target: Target, weights: Floats | None) -> Floats:
        X = dense_if_narrow(X)
        loss = self._copy_loss()
        signs = sign_vector(self.signs, X.shape[1])
        convex = has_own_kernel(loss) or is_convex(loss)
        make_problem: Callable[..., Problem]
        if target.has_roc_curve and 0 < target.n_positive < X.shape[0]:
            positive = target.positive
            if not convex:
                X, positive, weights = merged_rows(X, positive, weights)
            make_problem = partial(Problem, positive=positive, weights=weights)
        else:
            make_problem = partial(RankedProblem, pairs=target.pairs(weights), average=self.average)
        to_coef: Callable[[Floats], Floats] = np.asarray
        reduced = None if self.l1 or signs.any() else _reduce_to_row_span(X)
        if reduced:
            X, to_coef = reduced
            signs = signs[: len(X)]
        problem = make_problem(X, l2=float(self.l2))
        if convex:
            start = None if self._warm_start is None else self._warm_start.point
            result = convex_fit(problem, loss, self.l1, signs, self.tol, self.max_iter, start)
        else:
            result = self._local_fit(problem, loss, signs)
        self._solution = Solution(result.point, problem.l2)
        self.objective_value_ = result.value
        if result.duality_gap is not None:
            self.duality_gap_ = result.duality_gap
        return self._record_result(result, to_coef)

    def _local_fit(self, problem: Problem, loss: MarginLoss, signs: Floats) -> Result:
        """Find a local minimum of a non-convex loss, by lowering the penalty step by step."""
        if lies_on_the_way(self._warm_start):
            penalties = falling_penalties(problem.l2, reached=self._warm_start.l2)
            start = self._warm_start.point
        else:
            penalties = falling_penalties(problem.l2)
            start = logistic_start(problem.with_l2(penalties[0]), self.l1, signs)
        widths = _CORNER_WIDTHS if has_corners(loss) else (0.0,)
        stages = [(problem.summed(loss, widths[0]), l2) for l2 in penalties]
        stages += [(problem.summed(loss, width), problem.l2) for width in widths[1:]]
        result = descend(
            problem,
            stages,
            start,
            l1=self.l1,
            signs=signs,
            tol=self.tol or 1e-9,
            max_iter=self.max_iter,
        )
        value = problem.evaluate(problem.summed(loss), result.point).value
        return replace(result, value=value + self.l1 * float(np.abs(result.point).sum()))


class PairwiseRanker(PenalisedLoss, LinearRanker):
    """A linear ranker that minimises any loss over all pairs of a positive and a negative row.

    The objective is ``mean over all pairs of loss(margin) + (l2/2)·|w|² + l1·|w|₁``. A convex loss
    is solved to its minimum. Any other starts from the pairwise logistic fit and reaches a local
    minimum. No pair is sampled or stored.

    Parameters
    ----------
    loss : str, callable or MarginLoss, default "logistic"
        As for `pairwise_loss`.
    l2 : float, default 1e-3
        The weight of the penalty ``|w|²/2``. A larger one keeps the coefficients smaller.
    l1 : float, default 0
        Sets coefficients to exactly zero.
    signs : array-like of shape (n_features,), optional
        1 keeps a coefficient at or above zero, −1 at or below, and 0 leaves it free.
    tol : float, optional
        The relative distance from the minimum at which to stop: by default 1e-9, or 1e-6 for
        the hinge, whose bound is proven.
    max_iter : int, default 1000

    Attributes
    ----------
    objective_value_ : float
        The penalised loss at `coef_`.
    {attributes}

    Examples
    --------
    >>> X, y = [[0, 1], [1, 0], [2, 1], [3, 0]], [0, 0, 1, 1]
    >>> model = PairwiseRanker(lambda m: np.exp(-m), l1=0.1, signs=[1, -1]).fit(X, y)
    >>> np.sign(model.coef_).tolist()
    [[1.0, 0.0]]
    """

    fits_any_pairs = True

    def __init__(
        self,
        loss: Any = "logistic",
        l2: float = 1e-3,
        l1: float = 0,
        signs: Any = None,
        *,
        tol: float | None = None,
        max_iter: int = 1000,
    ) -> None:
        self.loss = loss
        self.l2 = l2
        self.l1 = l1
        self.signs = signs
        self.tol = tol
        self.max_iter = max_iter


def _reduce_to_row_span(X: Matrix) -> tuple[Floats, Callable[[Floats], Floats]] | None:
    """Rewrite a table with few rows and many columns in an orthonormal basis of its rows' span.

    Under an L2 penalty alone the minimiser lies in that span, where Newton's systems are small.
    Return the new table and a function that maps its coefficients back, or None if nothing is
    gained.
    """
    n_rows, width = X.shape
    if n_rows > MAX_HESSIAN_WIDTH:
        return None
    is_dense = isinstance(X, np.ndarray)
    used = np.arange(width) if is_dense else np.unique(X.indices)
    if len(used) <= n_rows or (not is_dense and n_rows * len(used) > _MOST_SPAN_CELLS):
        return None
    rows = X if is_dense else X[:, used].toarray()
    basis, triangle = np.linalg.qr((rows - rows[0]).T)

    def to_coef(point: Floats) -> Floats:
        coef = np.zeros(width)
        coef[used] = basis @ point
        return coef

    return np.ascontiguousarray(triangle.T), to_coef


def convex_fit(
    problem: Problem,
    loss: MarginLoss,
    l1: float,
    signs: Floats,
    tol: float | None,
    max_iter: int,
    start: Floats | None = None,
) -> Result:
    """Minimise a convex pairwise loss with the quickest solver that supports its constraints."""
    if not l1 and not signs.any():
        if has_own_kernel(loss):
            return newton(problem, loss, tol=tol or 1e-9, max_iter=max_iter, start=start)
        if loss is NAMED["hinge"] and problem.l2:
            return minimise_hinge(problem, tol=tol or 1e-6, max_iter=max_iter, start=start)
    return minimise_convex(
        problem,
        partial(problem.summed, loss),
        corners=has_corners(loss),
        l1=l1,
        signs=signs,
        tol=tol or 1e-9,
        max_iter=max_iter,
        start=start,
    )


def logistic_start(problem: Problem, l1: float, signs: Floats) -> Floats:
    """Return the coefficients of a rough pairwise logistic fit, as a start for a local search."""
    return convex_fit(problem, NAMED["logistic"], l1, signs, 1e-6, 100).point
