"""The public function `pairwise_loss`, and helpers that prepare a target's rows for it."""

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
from aucopt.losses.unknown_labels import refuse_unknown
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
    """A mean loss over pairs, with its first and second derivative in each row's score."""

    value: float
    gradient: Floats
    curvature: Floats


class Classes:
    """The positive and negative rows and their weights, prepared for sums of a pairwise loss."""

    def __init__(self, positive: Flags, sample_weight: ArrayLike | None) -> None:
        self.n_rows = len(positive)
        weights = None
        sides = [positive, ~positive]
        if sample_weight is not None:
            weights = weight_vector(sample_weight, len(positive))
            require_weight_in_both_classes(positive, weights)
            sides = [side & (weights > 0) for side in sides]
        self.rows = Sides(*map(np.flatnonzero, sides))
        self.shares = Sides(*(class_shares(weights, rows) for rows in self.rows))
        self.totals = Sides(*(len(r) if weights is None else weights[r].sum() for r in self.rows))

    @property
    def boosting_scale(self) -> float:
        """Return the factor that puts a mean pairwise loss on the scale of a summed log loss.

        It is 2·n·p·(1 − p), for n rows of which a share p is positive.
        """
        return float(2 * self.totals.pos * self.totals.neg / sum(self.totals))

    def pairs(self, loss: MarginLoss, scores: ArrayLike) -> PairSum:
        """Sum a loss over all positive-negative pairs, given a score for every row."""
        values = plain_scores(scores, self.n_rows)
        sides = Sides(*(values.take(rows).astype(float, copy=False) for rows in self.rows))
        return summed(loss)(sides, self.shares)

    def merged(self, vector: Sides[Floats]) -> Floats:
        """Combine the positives' and the negatives' values into one vector in the rows' order."""
        merged = np.zeros(self.n_rows)
        merged[self.rows.pos], merged[self.rows.neg] = vector
        return merged


def paired_rows(
    y: Any, sample_weight: Any, event: Any = None, within: Any = None, average: str = "rows"
) -> Classes | RankedRows:
    """Check a user's labels, weights, events and groups, and prepare their rows for pair sums."""
    check_choice("average", average, AVERAGES)
    target, weights = pairs_of(y, event, within, sample_weight)
    if target.has_roc_curve and target.positive.all():
        positive_rows(y)  # This raises an error that names the only label.
    return rows_of(target, weights, average)


def rows_of(target: Target, weights: Floats | None, average: str = "rows") -> Classes | RankedRows:
    """Return a target's rows, prepared for summing a loss over their pairs at any scores.

    Two classes without groups give `Classes`, which is quicker. All else gives `RankedRows`.
    """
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
    """Return the mean of a loss over all pairs, and its derivatives, in about the time of a sort.

    Parameters
    ----------
    y : array-like of shape (n,)
        Two labels, of which the greater is the positive one; or any target of `concordance`. A
        label of −100 far below the others is refused, since it usually means "unknown".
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
    columns = columns_of(y, scores, sample_weight, "macro", multi_class, labels)
    if columns:
        if event is not None or within is not None or average != "rows":
            raise InputError(
                "event, within and average need one score in each row, and not a matrix of scores."
            )
        return _mean_over_columns(columns.contrasts, columns.checked(scores), as_loss(loss))
    rows = paired_rows(y, sample_weight, event, within, average)
    refuse_unknown(y, sample_weight)
    pairs = rows.pairs(as_loss(loss), scores)
    gradient, curvature = both(
        lambda: rows.merged(pairs.gradient),
        lambda: rows.merged(pairs.curvature),
        rows.n_rows,
    )
    if not np.isfinite(pairs.value):
        raise InputError("The loss overflows at these margins; scale the scores down.")
    return PairwiseLoss(float(pairs.value), gradient, curvature)


def _mean_over_columns(contrasts: list[Contrast], scores: Floats, loss: MarginLoss) -> PairwiseLoss:
    """Average the two-class pairwise loss over the score columns of many classes or labels."""
    value = 0.0
    gradient, curvature = np.zeros((2, *scores.shape))
    for each in contrasts:
        own = pairwise_loss(each.target.positive, each.own(scores), loss, each.weights)
        value += each.share * own.value
        gradient[each.rows, each.column] = each.share * own.gradient
        curvature[each.rows, each.column] = each.share * own.curvature
    return PairwiseLoss(value, gradient, curvature)
