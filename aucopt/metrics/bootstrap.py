"""The variance of an AUC on weighted or grouped rows, where DeLong's does not hold."""

import math

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices

REPLICATES = 1000


def _weighted_auc(levels: Indices, pos_weight: Floats, neg_weight: Floats) -> float:
    pos, neg = np.bincount(levels, pos_weight), np.bincount(levels, neg_weight)
    return float(np.sum(pos * (np.cumsum(neg) - neg / 2)) / (pos.sum() * neg.sum()))


def bootstrap_variance(
    positive: Flags,
    scores: Floats,
    weights: Floats | None,
    groups: Indices | None,
    subtract: Floats | None = None,
) -> float:
    """Variance of the AUC of `scores`, less that of `subtract`, over seeded resamples.

    Whole groups are drawn if there are any, and otherwise rows, which keep their weights.
    NaN if a class sits in a single group or row.
    """
    weights = np.ones(len(scores)) if weights is None else weights / weights.max()
    units = np.arange(len(scores)) if groups is None else np.unique(groups, return_inverse=True)[1]
    if min(len(np.unique(units[rows & (weights > 0)])) for rows in (positive, ~positive)) < 2:
        return math.nan
    n_units = int(units.max()) + 1
    levels = [np.unique(s, return_inverse=True)[1] for s in (scores, subtract) if s is not None]
    rng = np.random.default_rng(0)
    replicates: list[float] = []
    while len(replicates) < REPLICATES:
        drawn = weights * np.bincount(rng.integers(n_units, size=n_units), minlength=n_units)[units]
        pos_weight, neg_weight = drawn * positive, drawn * ~positive
        if pos_weight.any() and neg_weight.any():
            first, *rest = (_weighted_auc(level, pos_weight, neg_weight) for level in levels)
            replicates.append(first - sum(rest))
    # Resampling n units shrinks a variance by (n − 1)/n, which matters with few groups.
    return float(np.var(replicates, ddof=1)) * n_units / (n_units - 1)
