"""The exact AUC, at the cost of one sort.

Each class is sorted by score. A walk up the scores of one class moves a pointer into the other
class. The pointer says how many rows of the other class lie below, which is the number of pairs
that the current row wins. A large table is first cut at its median score, so that two threads can
each take a side. Every pair across the cut has a known order.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Flags, Floats
from aucopt.core.compiled import kernel
from aucopt.core.errors import InputError
from aucopt.core.ordering import sort_in_place
from aucopt.core.tensors import takes_tensors
from aucopt.core.threads import PARALLEL_FROM, both
from aucopt.metrics.inputs import NOT_FINITE, checked, positive_rows, score_vector
from aucopt.metrics.many import columns_of
from aucopt.metrics.many_auc import average_over_columns
from aucopt.metrics.weighted import rough_quantile, weighted_auc
from aucopt.pairs.target import Target


@kernel
def _count_sorted(few: Floats, many: Floats) -> tuple[int, int]:
    """Return how many pairs have the value from `few` above that from `many`, and how many tie.

    Both vectors are in ascending order.
    """
    n = np.uint64(len(many))
    one, stride = np.uint64(1), np.uint64(8)
    below = np.uint64(0)
    not_above = np.uint64(0)
    won = np.uint64(0)
    tied = np.uint64(0)
    for value in few:
        # Eight comparisons at a time leave no branch to mispredict.
        step = stride
        while step == stride and below + stride <= n:
            step = np.uint64(0)
            for k in range(8):
                step += np.uint64(many[below + np.uint64(k)] < value)
            below += step
        if step == stride:
            while below < n and many[below] < value:
                below += one
        won += below
        if below < n and many[below] == value:
            not_above = max(not_above, below)
            while not_above < n and many[not_above] == value:
                not_above += one
            tied += not_above - below
    return int(np.int64(won)), int(np.int64(tied))


def _sort_finite(scores: Floats) -> None:
    """Sort the scores in place, and raise `InputError` if any is NaN or infinite."""
    sort_in_place(scores)
    if len(scores) and not -np.inf < scores[0] <= scores[-1] < np.inf:
        raise InputError(NOT_FINITE)


def _count_pairs(pos: Floats, neg: Floats) -> tuple[int, int]:
    """Count the pairs that the positives win, and the tied pairs. Sort both vectors in place."""
    _sort_finite(pos)
    _sort_finite(neg)
    if len(pos) <= len(neg):
        return _count_sorted(pos, neg)
    lost, tied = _count_sorted(neg, pos)
    return len(pos) * len(neg) - lost - tied, tied


@kernel
def _gather_side(
    positive: Flags, scores: Floats, pivot: float, low: bool, out: Floats
) -> tuple[int, int]:
    """Copy the scores below `pivot` (if `low`) or the others into `out`, split by class.

    Positives fill the front and negatives the back. Return where the positives stop and where the
    negatives start. The loop has no branch, for speed.
    """
    front, back = np.uint64(0), np.uint64(len(out) - 1)
    for i in range(len(scores)):
        value = scores[i]
        wanted = np.uint64((value < pivot) == low)
        is_positive = np.uint64(positive[i])
        out[front] = value
        out[back] = value
        front += wanted & is_positive
        back -= wanted & ~is_positive
    return int(np.int64(front)), int(np.int64(back)) + 1


def _count_side(positive: Flags, scores: Floats, pivot: float, low: bool) -> tuple[int, int, int]:
    """Count the AUC's pairs among the scores below `pivot` (if `low`), or among the others.

    Return twice the correctly ordered pairs plus the ties, then the numbers of positives and of
    negatives.
    """
    buffer = np.empty(len(scores) + 2)
    front, back = _gather_side(positive, scores, pivot, low, buffer)
    won, tied = _count_pairs(buffer[:front], buffer[back:])
    return 2 * won + tied, front, len(buffer) - back


def _unweighted_auc(positive: Flags, scores: Floats) -> float:
    if len(scores) < PARALLEL_FROM:
        doubled, n_pos, n_neg = _count_side(positive, scores, -np.inf, False)
        return doubled / (2 * n_pos * n_neg)
    pivot = rough_quantile(scores, 0.5)
    (low, low_pos, low_neg), (high, high_pos, high_neg) = both(
        lambda: _count_side(positive, scores, pivot, True),
        lambda: _count_side(positive, scores, pivot, False),
        len(scores),
    )
    doubled = low + high + 2 * high_pos * low_neg
    return doubled / (2 * (low_pos + high_pos) * (low_neg + high_neg))


def area_up_to(positive: Flags, scores: Floats, max_fpr: float) -> float:
    """Return the area under the ROC curve up to a false-positive rate of `max_fpr`.

    Only the highest-scoring share `max_fpr` of the negatives counts. So a cut-off a little below
    them is guessed from a sample, and only the scores above the cut-off are sorted. If the guess
    keeps too few negatives, all scores are sorted.
    """
    if scores.min() == -np.inf:
        raise InputError(NOT_FINITE)
    n_pos = np.count_nonzero(positive)
    n_neg = len(scores) - n_pos
    counted_negatives = max_fpr * n_neg

    cutoff = _guess_cutoff(positive, scores, max_fpr)
    buffer = np.empty(len(scores) + 2)
    front, back = _gather_side(positive, scores, cutoff, False, buffer)
    if len(buffer) - back < counted_negatives:
        front, back = _gather_side(positive, scores, -np.inf, False, buffer)
    pos, neg = buffer[:front], buffer[back:]
    both(lambda: _sort_finite(pos), lambda: _sort_finite(neg), len(pos) + len(neg))

    last = neg[-int(np.ceil(counted_negatives))]
    pos_from, pos_above = int(pos.searchsorted(last)), int(pos.searchsorted(last, "right"))
    neg_from, neg_above = int(neg.searchsorted(last)), int(neg.searchsorted(last, "right"))
    won, tied = _count_sorted(pos[pos_above:], neg[neg_above:])
    # The rows that tie at `last` make a diagonal step in the curve, which `max_fpr` cuts short.
    left = counted_negatives - (len(neg) - neg_above)
    rise = (pos_above - pos_from) * left / (neg_above - neg_from)
    return float((won + tied / 2 + left * (len(pos) - pos_above + rise / 2)) / (n_pos * n_neg))


def _guess_cutoff(positive: Flags, scores: Floats, max_fpr: float) -> float:
    """Guess from a sample the score that a little over `max_fpr` of the negatives reach.

    A partial AUC needs no lower score. Return −∞ if the sample is small or `max_fpr` is near 1.
    """
    step = len(scores) // 8000 + 1
    sample = scores[::step][~positive[::step]]
    if len(sample) > 500 and max_fpr < 0.95:
        return rough_quantile(sample, 1 - max_fpr - 0.04 * np.sqrt(max_fpr) - 0.002)
    return -np.inf


@takes_tensors
def roc_auc(
    y: ArrayLike,
    scores: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    average: str | None = "macro",
    multi_class: str = "ovr",
    labels: ArrayLike | None = None,
) -> Any:
    """Return the AUC: the share of positive-negative pairs that `scores` orders correctly.

    A tie counts one half.

    Parameters
    ----------
    y : array-like of shape (n,) or (n, k)
        Two labels, of which the greater is the positive one. Beside k columns of scores, each row's
        class; or k labels of 1, 0 or NaN, which leaves the row out of that label alone.
    scores : array-like of shape (n,) or (n, k)
        Finite numbers or times; higher means more likely positive. They need not sum to one.
    sample_weight : array-like of shape (n,), optional
        A pair weighs the product of its rows' weights.
    average : {"macro", "weighted", "micro", "samples", None}, default "macro"
        As in scikit-learn. A column with no pair is left out of the mean, with a warning.
    multi_class : {"ovr", "ovo"}, default "ovr"
        Each class against the rest, or against each other class, as by Hand and Till.
    labels : array-like of shape (k,), optional
        The class of each column; by default, the sorted classes.

    Returns
    -------
    float, or an ndarray of shape (k,) with ``average=None``

    Examples
    --------
    >>> roc_auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    if columns := columns_of(y, scores, sample_weight, average, multi_class, labels):
        return average_over_columns(_auc_of_target, columns, scores)
    if sample_weight is None:
        positive = positive_rows(y)
        return float(_unweighted_auc(positive, score_vector(scores, len(positive))))
    return weighted_auc(*checked(y, scores, sample_weight))


def _auc_of_target(target: Target, scores: Floats, weights: Floats | None) -> float:
    return roc_auc(target.positive, scores, sample_weight=weights)
