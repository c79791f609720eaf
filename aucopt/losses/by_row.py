"""Sums over pairs for callers whose rows are in one vector."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Flags, Floats
from aucopt.core.errors import InputError
from aucopt.core.threads import both
from aucopt.losses.base import Loss, PairSum, Sides, class_shares
from aucopt.losses.margin import as_loss, summed
from aucopt.metrics.inputs import (
    NOT_FINITE,
    positive_rows,
    require_weight_in_both_classes,
    weight_vector,
)


@dataclass(frozen=True)
class PairwiseLoss:
    """The mean over pairs, with its first and second derivative in each row's own score."""

    value: float
    gradient: Floats
    curvature: Floats


class Classes:
    """The weighted rows of each class, which stay the same from one set of scores to the next."""

    def __init__(self, positive: Flags, sample_weight: ArrayLike | None) -> None:
        self.n_rows, weights, sides = len(positive), None, [positive, ~positive]
        if sample_weight is not None:
            weights = weight_vector(sample_weight, len(positive))
            require_weight_in_both_classes(positive, weights)
            sides = [side & (weights > 0) for side in sides]
        self.rows = Sides(*map(np.flatnonzero, sides))
        self.shares = Sides(*(class_shares(weights, rows) for rows in self.rows))
        self.totals = Sides(*(len(r) if weights is None else weights[r].sum() for r in self.rows))

    def pairs(self, loss: Loss, scores: ArrayLike) -> PairSum:
        values = np.asarray(scores)
        if values.shape != (self.n_rows,) or values.dtype.kind not in "biuf":
            raise InputError(
                f"Expected one number for each of {self.n_rows} labels, got {values.dtype} of "
                f"shape {values.shape}."
            )
        if not np.isfinite(values).all():
            raise InputError(NOT_FINITE)
        return loss(
            Sides(*(values.take(r).astype(float, copy=False) for r in self.rows)), self.shares
        )

    def merged(self, vector: Sides[Floats], dtype: Any = float) -> Floats:
        merged = np.zeros(self.n_rows, dtype)
        merged[self.rows.pos], merged[self.rows.neg] = vector
        return merged


def pairwise_loss(
    y: ArrayLike, scores: ArrayLike, loss: Any, sample_weight: ArrayLike | None = None
) -> PairwiseLoss:
    """The mean of a loss over all positive-negative pairs, in time linear in the rows.

    Parameters
    ----------
    y : array-like of shape (n,)
        Two labels, of which the greater is the positive one.
    scores : array-like of shape (n,)
    loss : str, callable or MarginLoss
        ``"logistic"``, ``"hinge"``, ``"squared_hinge"``, ``"squared"``, ``"sigmoid"``, or a
        function of the margin, which is the positive's score minus the negative's.
    sample_weight : array-like of shape (n,), optional
        A pair weighs the product of its rows' weights.

    Returns
    -------
    PairwiseLoss
        With `value`, and `gradient` and `curvature`: its first and second derivatives in each
        row's score, as float64 arrays in row order.

    Examples
    --------
    >>> total = pairwise_loss([0, 1], [0.0, 2.0], lambda m: np.exp(-m))
    >>> round(total.value, 6), total.gradient.round(6).tolist()
    (0.135335, [0.135335, -0.135335])
    """
    classes = Classes(positive_rows(y), sample_weight)
    pairs = classes.pairs(summed(as_loss(loss)), scores)
    gradient, curvature = both(
        lambda: classes.merged(pairs.gradient),
        lambda: classes.merged(pairs.curvature),
        classes.n_rows,
    )
    if not np.isfinite(pairs.value):
        raise InputError("The loss overflows at these margins; scale the scores down.")
    return PairwiseLoss(float(pairs.value), gradient, curvature)
