"""The AUC of weighted rows: one sort of each half of the scores, and one pass."""

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.core.ordering import sort_with_order
from aucopt.core.threads import PARALLEL_FROM, both


def near_one(weights: Floats) -> Floats:
    """Scale by a power of two, which is exact, so that the largest weight is in [1, 2)."""
    return np.ldexp(weights, 1 - np.frexp(weights.max())[1])


def rough_quantile(scores: Floats, share: float) -> float:
    sample = np.sort(scores[:: len(scores) // 4000 + 1])
    return float(sample[int(max(share, 0) * (len(sample) - 1))])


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
def _heaviest(positive: Flags, weights: Floats) -> Floats:
    pos = neg = 0.0
    for i in range(len(weights)):
        pos, neg = max(pos, weights[i] * positive[i]), max(neg, weights[i] * (not positive[i]))
    return np.array([neg, pos])


@kernel
def _half(
    positive: Flags, scores: Floats, weights: Floats, factor: Floats, pivot: float, low: bool
) -> tuple[Floats, Floats]:
    """The scores on one side of the pivot, and their weights times their class's `factor`."""
    kept, signed = np.empty(len(scores) + 1), np.empty(len(scores) + 1)
    count = np.uint64(0)
    for i in range(len(scores)):
        kept[count], signed[count] = scores[i], weights[i] * factor[np.uint64(positive[i])]
        count += np.uint64((scores[i] < pivot) == low)
    return kept[:count], signed[:count]


@kernel
def _won(ordered: Floats, order: Indices, signed: Floats) -> tuple[float, float, float]:
    """The weight of won pairs, ties halved, and of each class. Negatives weigh below 0."""
    won = pos = neg = tied_pos = neg_before_ties = 0.0
    for k in range(len(order)):
        weight = signed[np.uint64(order[k])]
        tied_pos += max(weight, 0.0)
        neg += max(-weight, 0.0)
        if k + 1 == len(order) or ordered[k + 1] != ordered[k]:
            won += tied_pos * (neg + neg_before_ties) / 2
            pos += tied_pos
            tied_pos, neg_before_ties = 0.0, neg
    return won, pos, neg


def weighted_auc(positive: Flags, scores: Floats, weights: Floats) -> float:
    exponents = np.frexp(_heaviest(positive, weights))[1]
    factor = np.ldexp([-1.0, 1.0], np.minimum(1 - exponents, 1000))
    pivot = rough_quantile(scores, 0.5) if len(scores) >= PARALLEL_FROM else -np.inf

    def side(low: bool) -> tuple[float, float, float]:
        kept, signed = _half(positive, scores, weights, factor, pivot, low)
        return _won(*sort_with_order(kept), signed)

    (low, low_pos, low_neg), (high, high_pos, high_neg) = both(
        lambda: side(True), lambda: side(False), len(scores)
    )
    return min(
        1.0, (low + high + high_pos * low_neg) / ((low_pos + high_pos) * (low_neg + high_neg))
    )
