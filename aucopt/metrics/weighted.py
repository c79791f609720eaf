"""The AUC of weighted rows.

A large table is cut at its median score, and two threads each sort one half and pass over it once.
The weights are scaled by powers of two, which is exact, so that their products cannot overflow.
"""

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.core.ordering import sort_with_order
from aucopt.core.threads import PARALLEL_FROM, both


def near_one(weights: Floats) -> Floats:
    """Scale weights by a power of two, which is exact, so that the largest lies in [1, 2)."""
    return np.ldexp(weights, 1 - np.frexp(weights.max())[1])


def rough_quantile(scores: Floats, share: float) -> float:
    """Estimate a quantile of the scores from an evenly spaced sample of up to 4,000."""
    sample = np.sort(scores[:: len(scores) // 4000 + 1])
    return float(sample[int(max(share, 0) * (len(sample) - 1))])


@kernel
def _weigh_sorted(
    pos: Floats, neg: Floats, pos_weight: Floats, neg_weight: Floats
) -> tuple[float, float]:
    """Return the weight of the correctly ordered positive-negative pairs, and of the tied ones.

    Each class's scores must be in ascending order.
    """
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
    """Return the total weight of the pairs in which the positive scores higher, and of the ties."""
    (pos, pos_order), (neg, neg_order) = both(
        lambda: sort_with_order(pos), lambda: sort_with_order(neg), len(pos) + len(neg)
    )
    return _weigh_sorted(pos, neg, pos_weight[pos_order], neg_weight[neg_order])


@kernel
def _largest_class_weights(positive: Flags, weights: Floats) -> Floats:
    """Return the largest weight of a negative row, and the largest of a positive row."""
    pos = neg = 0.0
    for i in range(len(weights)):
        pos, neg = max(pos, weights[i] * positive[i]), max(neg, weights[i] * (not positive[i]))
    return np.array([neg, pos])


@kernel
def _gather_half(
    positive: Flags, scores: Floats, weights: Floats, factor: Floats, pivot: float, low: bool
) -> tuple[Floats, Floats]:
    """Return the scores below `pivot` (if `low`) or the others, and those rows' weights.

    Each weight is multiplied by its class's `factor`, which is negative for the negative class.
    """
    kept, signed = np.empty(len(scores) + 1), np.empty(len(scores) + 1)
    count = np.uint64(0)
    for i in range(len(scores)):
        kept[count], signed[count] = scores[i], weights[i] * factor[np.uint64(positive[i])]
        count += np.uint64((scores[i] < pivot) == low)
    return kept[:count], signed[:count]


@kernel
def _weigh_won_pairs(ordered: Floats, order: Indices, signed: Floats) -> tuple[float, float, float]:
    """Return the weight of the pairs won, with ties as half, and the weight of each class.

    `ordered` holds ascending scores. `signed` holds the rows' weights, negated for negative rows.
    """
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
    """Return the weighted AUC of validated rows. A pair weighs the product of its rows' weights."""
    exponents = np.frexp(_largest_class_weights(positive, weights))[1]
    factor = np.ldexp([-1.0, 1.0], np.minimum(1 - exponents, 1000))
    pivot = rough_quantile(scores, 0.5) if len(scores) >= PARALLEL_FROM else -np.inf

    def weigh_half(low: bool) -> tuple[float, float, float]:
        kept, signed = _gather_half(positive, scores, weights, factor, pivot, low)
        return _weigh_won_pairs(*sort_with_order(kept), signed)

    (low, low_pos, low_neg), (high, high_pos, high_neg) = both(
        lambda: weigh_half(True), lambda: weigh_half(False), len(scores)
    )
    # Every positive of the upper half beats every negative of the lower half.
    won = low + high + high_pos * low_neg
    return min(1.0, won / ((low_pos + high_pos) * (low_neg + high_neg)))
