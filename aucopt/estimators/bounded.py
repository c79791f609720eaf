"""Linear rankers under bounded losses, which stop pulling on badly ranked rows, as AUC does."""

from functools import partial
from typing import Any

import numpy as np

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import check_integer, check_number
from aucopt.estimators.base import LinearRanker, merged_rows, sign_vector
from aucopt.estimators.convex import FixedLoss
from aucopt.estimators.pairwise import logistic_start
from aucopt.losses.kernels.partial import PartialAucSum
from aucopt.losses.kernels.precision import PrecisionSum
from aucopt.metrics.inputs import check_max_fpr
from aucopt.metrics.measures.average_precision import AveragePrecision
from aucopt.metrics.measures.partial_auc import PartialAuc
from aucopt.metrics.metric import Metric
from aucopt.pairs.target import Target
from aucopt.solvers.problem import Problem, dense_if_narrow
from aucopt.solvers.quasi_newton import descend, falling_penalties, lies_on_the_way
from aucopt.solvers.result import Solution

# The starting coefficients are scaled until the scores have this standard deviation.
_START_SPREAD = 3.0


class PairwiseSigmoid(FixedLoss):
    """A linear ranker that minimises the mean of ``1/(1 + exp(margin))`` over all pairs.

    It adds the penalty ``(l2/2)·|w|²``. The loss is a smooth stand-in for 1 − AUC. The smaller
    `l2`, the larger the margins and the closer the sigmoid comes to a step, so `l2` is worth
    tuning.

    Parameters
    ----------
    l2 : float, default 1e-3
        The weight of the penalty ``|w|²/2``. A larger one keeps the coefficients smaller.
    signs : array-like of shape (n_features,), optional
        As for `PairwiseRanker`.
    tol : float, default 1e-9
        The relative gain of a step at which to stop.
    max_iter : int, default 1000
        The most iterations at each of the falling penalties that lead to `l2`.

    Attributes
    ----------
    objective_value_ : float
        The penalised loss at `coef_`, a local minimum.
    {attributes}

    Examples
    --------
    >>> PairwiseSigmoid().fit([[0], [1], [2], [3]], [0, 0, 1, 1]).predict([[0], [3]]).tolist()
    [0, 1]
    """

    loss = "sigmoid"

    def __init__(
        self, l2: float = 1e-3, *, signs: Any = None, tol: float = 1e-9, max_iter: int = 1000
    ) -> None:
        super().__init__(l2, signs=signs, tol=tol, max_iter=max_iter)


class _SmoothedMetricRanker(LinearRanker):
    """The base class of linear rankers that maximise a smoothed metric, such as the partial AUC.

    The search starts from the pairwise logistic fit.
    """

    l2: float
    signs: Any
    tol: float
    max_iter: int

    def _metric_and_loss(self, odds: float) -> tuple[Metric, Any]:
        """Return the `Metric` that this ranker maximises, and the smooth loss that stands for it.

        `odds` is the negatives' total weight over the positives'.
        """
        raise NotImplementedError

    def _check_settings(self) -> None:
        check_number("l2", self.l2, zero=True)
        check_number("tol", self.tol)
        check_integer("max_iter", self.max_iter, 1)

    def _fit_coef(self, X: Matrix, target: Target, weights: Floats | None) -> Floats:
        signs = sign_vector(self.signs, X.shape[1])
        problem = Problem(*merged_rows(dense_if_narrow(X), target.positive, weights), l2=1e-3)
        start = logistic_start(problem, 0.0, signs)
        start *= _START_SPREAD / (problem.spread(start) or 1.0)
        negatives, positives = np.bincount(target.labels, weights)
        metric, loss = self._metric_and_loss(negatives / positives)
        stages = [(loss, l2) for l2 in falling_penalties(float(self.l2))]
        descend_through = partial(
            descend, problem, start=start, l1=0, signs=signs, tol=self.tol, max_iter=self.max_iter
        )
        if lies_on_the_way(self._warm_start):
            remaining = falling_penalties(float(self.l2), reached=self._warm_start.l2)
            result = descend_through([(loss, l2) for l2 in remaining], start=self._warm_start.point)
        else:
            result = descend_through(stages)
        self._solution = Solution(result.point, float(self.l2))
        # Beside outliers, the first penalty can shrink the start away, and the path never recovers.
        at_start = metric(target, X @ start, weights)
        at_end = metric(target, X @ result.point, weights)
        if at_end < at_start and len(stages) > 1:
            result = min(result, descend_through(stages[-1:]), key=lambda found: found.value)
        self.objective_value_ = result.value
        return self._record_result(result)


class PartialAUC(_SmoothedMetricRanker):
    """A linear ranker that maximises a smoothed area under the ROC curve up to `max_fpr`.

    Parameters
    ----------
    max_fpr : float, default 0.1
        The false-positive rate up to which the area counts.
    l2 : float, default 1e-4
        The weight of the penalty ``|w|²/2``.
    min_tpr : float, optional
        Count only the area above this true-positive rate.
    signs : array-like of shape (n_features,), optional
        As for `PairwiseRanker`.
    tol : float, default 1e-9
        The relative gain of a step at which to stop.
    max_iter : int, default 1000
        The most iterations at each of the falling penalties that lead to `l2`.

    Attributes
    ----------
    objective_value_ : float
        The penalised loss at `coef_`, a local minimum.
    {attributes}

    Examples
    --------
    >>> PartialAUC(0.2).fit([[0], [1], [2], [3]], [0, 0, 1, 1]).predict([[0], [3]]).tolist()
    [0, 1]
    """

    def __init__(
        self,
        max_fpr: float = 0.1,
        l2: float = 1e-4,
        *,
        min_tpr: float | None = None,
        signs: Any = None,
        tol: float = 1e-9,
        max_iter: int = 1000,
    ) -> None:
        self.max_fpr = max_fpr
        self.min_tpr = min_tpr
        self.l2 = l2
        self.signs = signs
        self.tol = tol
        self.max_iter = max_iter

    def _check_settings(self) -> None:
        super()._check_settings()
        check_max_fpr(self.max_fpr)
        check_number("min_tpr", self.min_tpr or 0, zero=True, below=1)

    def _metric_and_loss(self, odds: float) -> tuple[Metric, Any]:
        ends: dict[str, Any] = {"max_fpr": float(self.max_fpr), "min_tpr": float(self.min_tpr or 0)}
        return PartialAuc(**ends), partial(PartialAucSum, **ends)


class PrecisionRanker(_SmoothedMetricRanker):
    """A linear ranker that maximises a smoothed average precision, less ``(l2/2)·|w|²``."""

    def __init__(
        self, l2: float = 1e-4, *, signs: Any = None, tol: float = 1e-9, max_iter: int = 1000
    ) -> None:
        self.l2 = l2
        self.signs = signs
        self.tol = tol
        self.max_iter = max_iter

    def _metric_and_loss(self, odds: float) -> tuple[Metric, Any]:
        return AveragePrecision(), partial(PrecisionSum, odds=odds)
