"""Exact AUC: sort each class by score, then count pairs while merging."""

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Flags, Floats
from aucopt.core.compiled import PARALLEL_FROM, both, kernel
from aucopt.core.errors import InputError
from aucopt.core.ordering import sort_with_order
from aucopt.metrics.inputs import NOT_FINITE, checked, positive_rows, score_vector


@kernel
def _count_sorted(few: Floats, many: Floats) -> tuple[int, int]:
    """Pairs in which the first vector's value is greater, and tied pairs. Both are ascending."""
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


def _count_pairs(pos: Floats, neg: Floats) -> tuple[int, int]:
    """Won and tied pairs. Sorts both score vectors in place."""
    for scores in (pos, neg):
        scores.sort()
        if len(scores) and not -np.inf < scores[0] <= scores[-1] < np.inf:
            raise InputError(NOT_FINITE)
    if len(pos) <= len(neg):
        return _count_sorted(pos, neg)
    lost, tied = _count_sorted(neg, pos)
    return len(pos) * len(neg) - lost - tied, tied


@kernel
def _weigh_sorted(
    pos: Floats, neg: Floats, pos_weight: Floats, neg_weight: Floats
) -> tuple[float, float]:
    below = not_above = 0
    weight_below = weight_not_above = won = tied = 0.0
    for i in range(len(pos)):
        while below < len(neg) and neg[below] < pos[i]:
            weight_below += neg_weight[below]
            below += 1
        while not_above < len(neg) and neg[not_above] <= pos[i]:
            weight_not_above += neg_weight[not_above]
            not_above += 1
        won += pos_weight[i] * weight_below
        tied += pos_weight[i] * (weight_not_above - weight_below)
    return won, tied


def weigh_pairs(
    pos: Floats, neg: Floats, pos_weight: Floats, neg_weight: Floats
) -> tuple[float, float]:
    """Total weight of the won pairs and of the tied pairs."""
    (pos, pos_order), (neg, neg_order) = both(
        lambda: sort_with_order(pos), lambda: sort_with_order(neg), len(pos) + len(neg)
    )
    return _weigh_sorted(pos, neg, pos_weight[pos_order], neg_weight[neg_order])


@kernel
def _gather_side(
    positive: Flags, scores: Floats, pivot: float, low: bool, out: Floats
) -> tuple[int, int]:
    """Copy one side of the pivot without branching: positives to the front, negatives behind."""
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
    """Twice the pairs won within one side of the pivot, and that side's class sizes."""
    buffer = np.empty(len(scores) + 2)
    front, back = _gather_side(positive, scores, pivot, low, buffer)
    won, tied = _count_pairs(buffer[:front], buffer[back:])
    return 2 * won + tied, front, len(buffer) - back


def _unweighted_auc(positive: Flags, scores: Floats) -> float:
    if len(scores) < PARALLEL_FROM:
        doubled, n_pos, n_neg = _count_side(positive, scores, -np.inf, False)
        return doubled / (2 * n_pos * n_neg)
    sample = np.sort(scores[:: len(scores) // 1000])
    pivot = float(sample[len(sample) // 2])
    (low, low_pos, low_neg), (high, high_pos, high_neg) = both(
        lambda: _count_side(positive, scores, pivot, True),
        lambda: _count_side(positive, scores, pivot, False),
        len(scores),
    )
    doubled = low + high + 2 * high_pos * low_neg
    return doubled / (2 * (low_pos + high_pos) * (low_neg + high_neg))


def roc_auc(y: ArrayLike, scores: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """The share of positive-negative pairs that `scores` orders correctly; ties count one half.

    The greater of the two labels is the positive one. A pair weighs the product of its rows'
    weights.
    """
    if sample_weight is None:
        positive = np.ascontiguousarray(positive_rows(y))
        return _unweighted_auc(positive, score_vector(scores, len(positive)))
    positive, values, weights = checked(y, scores, sample_weight)
    pos_weight, neg_weight = (near_one(weights[rows]) for rows in (positive, ~positive))
    won, tied = weigh_pairs(values[positive], values[~positive], pos_weight, neg_weight)
    return min(1.0, float((won + tied / 2) / (pos_weight.sum() * neg_weight.sum())))


def near_one(weights: Floats) -> Floats:
    """Scale by a power of two, which is exact, so that the largest weight is in [1, 2)."""
    return np.ldexp(weights, 1 - np.frexp(weights.max())[1])
