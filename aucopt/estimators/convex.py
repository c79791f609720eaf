"""The linear rankers for the four classic convex losses, as `PairwiseRanker`s with a fixed loss."""

from typing import Any

from aucopt.core.errors import check_number
from aucopt.estimators.pairwise import PairwiseRanker

_DOC = """A linear ranker that minimises the mean of ``{formula}`` over all pairs.

    It adds the penalty ``(l2/2)·|w|²``.

    Parameters
    ----------
    l2 : float, default 1e-3
        The weight of the penalty ``|w|²/2``. A larger one keeps the coefficients smaller.
    signs : array-like of shape (n_features,), optional
        As for `PairwiseRanker`.
    tol : float, default 1e-9
        The relative distance from the minimum, by the Newton decrement, at which to stop.
    max_iter : int, default 200

    Attributes
    ----------
    objective_value_ : float
        The penalised loss at `coef_`.
    {{attributes}}

    Examples
    --------
    >>> {name}().fit([[0], [1], [2], [3]], [0, 0, 1, 1]).predict([[0.5], [2.5]]).tolist()
    [0, 1]
    """


class FixedLoss(PairwiseRanker):
    """The base class of linear rankers whose loss is a class attribute, with no L1 penalty."""

    l1 = 0

    def __init__(
        self, l2: float = 1e-3, *, signs: Any = None, tol: float = 1e-9, max_iter: int = 200
    ) -> None:
        self.l2 = l2
        self.signs = signs
        self.tol = tol
        self.max_iter = max_iter


class PairwiseLogistic(FixedLoss):
    __doc__ = _DOC.format(name="PairwiseLogistic", formula="log(1 + exp(−margin))")
    loss = "logistic"


class PairwiseSquaredHinge(FixedLoss):
    __doc__ = _DOC.format(name="PairwiseSquaredHinge", formula="max(0, 1 − margin)²")
    loss = "squared_hinge"


class PairwiseSquared(FixedLoss):
    __doc__ = _DOC.format(name="PairwiseSquared", formula="(1 − margin)²")
    loss = "squared"


class PairwiseHinge(FixedLoss):
    """The ranking SVM, which minimises the mean of ``max(0, 1 − margin)`` over all pairs.

    It adds the penalty ``(l2/2)·|w|²``.

    Parameters
    ----------
    l2 : float, default 1e-3
        The weight of the penalty ``|w|²/2``. It must be above zero for the duality gap.
    signs : array-like of shape (n_features,), optional
        As for `PairwiseRanker`.
    tol : float, default 1e-6
        The fit stops once `duality_gap_` is at most this share of `objective_value_`.
    max_iter : int, default 1000

    Attributes
    ----------
    objective_value_ : float
        The penalised loss at `coef_`.
    duality_gap_ : float
        A proven bound on its distance from the minimum.
    {attributes}

    Examples
    --------
    >>> model = PairwiseHinge().fit([[0], [1], [2], [3]], [0, 0, 1, 1])
    >>> model.coef_.round(4).tolist(), model.duality_gap_ < 1e-9
    ([[1.0]], True)
    """

    loss = "hinge"

    def __init__(
        self, l2: float = 1e-3, *, signs: Any = None, tol: float = 1e-6, max_iter: int = 1000
    ) -> None:
        super().__init__(l2, signs=signs, tol=tol, max_iter=max_iter)

    def _check_settings(self) -> None:
        check_number("The hinge's l2", self.l2)
        super()._check_settings()
