"""Sums over pairs for callers whose rows are in one vector."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Flags, Floats
from aucopt.core.errors import InputError, check_choice
from aucopt.core.tensors import takes_tensors
from aucopt.core.threads import both
from aucopt.losses.base import PairSum, Sides, class_shares
from aucopt.losses.margin import MarginLoss, as_loss, summed
from aucopt.losses.ranked import RankedRows
from aucopt.metrics.inputs import (
    plain_scores,
    positive_rows,
    require_weight_in_both_classes,
    weight_vector,
)
from aucopt.metrics.many import columns_of
from aucopt.metrics.targets import pairs_of
from aucopt.pairs.layout import AVERAGES
from aucopt.pairs.target import Contrast, Target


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

    @property
    def boosting_scale(self) -> float:
        return float(2 * self.totals.pos * self.totals.neg / sum(self.totals))

    def pairs(self, loss: MarginLoss, scores: ArrayLike) -> PairSum:
        values = plain_scores(scores, self.n_rows)
        sides = Sides(*(values.take(rows).astype(float, copy=False) for rows in self.rows))
        return summed(loss)(sides, self.shares)

    def merged(self, vector: Sides[Floats]) -> Floats:
        merged = np.zeros(self.n_rows)
        merged[self.rows.pos], merged[self.rows.neg] = vector
        return merged


def paired_rows(
    y: Any, sample_weight: Any, event: Any = None, within: Any = None, average: str = "rows"
) -> Classes | RankedRows:
    check_choice("average", average, AVERAGES)
    target, weights = pairs_of(y, event, within, sample_weight)
    if target.has_roc_curve and target.positive.all():
        positive_rows(y)  # It raises, with the label's name.
    return rows_of(target, weights, average)


def rows_of(target: Target, weights: Floats | None, average: str = "rows") -> Classes | RankedRows:
    """Two classes have quicker kernels of their own."""
    if target.has_roc_curve:
        return Classes(target.positive, weights)
    return RankedRows(target.pairs(weights), average)


@takes_tensors
def pairwise_loss(
    y: Any,
    scores: ArrayLike,
    loss: Any,
    sample_weight: ArrayLike | None = None,
    *,
    event: ArrayLike | None = None,
    within: ArrayLike | None = None,
    average: str = "rows",
    multi_class: str = "ovr",
    labels: ArrayLike | None = None,
) -> PairwiseLoss:
    """The mean of a loss over all pairs, in about the time of a sort.

    Parameters
    ----------
    y : array-like of shape (n,)
        Two labels, of which the greater is the positive one; or any target of `concordance`.
    scores : array-like of shape (n,) or (n, k)
        With a column for each class or label, as for `roc_auc`, the loss is their mean.
    loss : str, callable or MarginLoss
        ``"logistic"``, ``"hinge"``, ``"squared_hinge"``, ``"squared"``, ``"sigmoid"``, or a
        function of the margin, which is the higher row's score minus the lower's.
    sample_weight : array-like of shape (n,), optional
        A pair weighs the product of its rows' weights.
    event, within, average : optional
        As for `concordance`.
    multi_class, labels : optional
        As for `roc_auc`.
    Returns
    -------
    PairwiseLoss
        With `value`, and `gradient` and `curvature`: its first and second derivatives in each
        row's score, as float64 arrays in the shape of the scores.

    Examples
    --------
    >>> total = pairwise_loss([0, 1], [0.0, 2.0], lambda m: np.exp(-m))
    >>> round(total.value, 6), total.gradient.round(6).tolist()
    (0.135335, [0.135335, -0.135335])
    """
    if columns := columns_of(y, scores, sample_weight, "macro", multi_class, labels):
        if event is not None or within is not None or average != "rows":
            raise InputError("event, within and average are for one score in each row.")
        return _mean_over(columns.contrasts, columns.checked(scores), as_loss(loss))
    classes = paired_rows(y, sample_weight, event, within, average)
    pairs = classes.pairs(as_loss(loss), scores)
    gradient, curvature = both(
        lambda: classes.merged(pairs.gradient),
        lambda: classes.merged(pairs.curvature),
        classes.n_rows,
    )
    if not np.isfinite(pairs.value):
        raise InputError("The loss overflows at these margins; scale the scores down.")
    return PairwiseLoss(float(pairs.value), gradient, curvature)


def _mean_over(contrasts: list[Contrast], scores: Floats, loss: MarginLoss) -> PairwiseLoss:
    value, (gradient, curvature) = 0.0, np.zeros((2, *scores.shape))
    for each in contrasts:
        own = pairwise_loss(each.target.positive, each.own(scores), loss, each.weights)
        value += each.share * own.value
        gradient[each.rows, each.column] = each.share * own.gradient
        curvature[each.rows, each.column] = each.share * own.curvature
    return PairwiseLoss(value, gradient, curvature)
