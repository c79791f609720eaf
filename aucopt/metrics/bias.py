"""Estimates of a metric's small-sample bias.

The *bias* is how far a metric on a test set lies above the metric of the whole population, on
average. It differs between two methods, most of all if only one has tied scores. A mean over
labels, lists or splits shrinks the variance but keeps the bias, so a test must allow for it.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.metrics.over_groups import GroupFigures
from aucopt.pairs.target import Target

# Not 0: data that were made up with that seed must not be shuffled into the order of their labels.
_SEED = 7_368_787


def bias_from_ties(
    measure: Callable[[Target, Floats, Floats | None], GroupFigures],
    target: Target,
    scores: Floats,
    weights: Floats | None,
) -> float:
    """Return how much higher a mean over lists is than it would be with ties broken at random.

    A list is as long as it is, so its shortness is no bias. But random scores do better on a short
    list than one constant score does, and a lead that a coin would give is no gain. `measure`
    returns the metric of each list.
    """
    within = np.zeros(len(scores), np.int64) if target.within is None else target.within
    order = np.lexsort((scores, within))
    is_tied = (np.diff(scores[order]) == 0) & (np.diff(within[order]) == 0)
    if not is_tied.any():
        return 0.0
    ranks = np.empty(len(scores))
    ranks[order] = np.cumsum(np.append(0, ~is_tied))
    shuffles = np.random.default_rng(_SEED).random((2, len(scores))) / 2
    # Each shuffle is also used backwards, which cancels much of its noise.
    untied = [measure(target, ranks + nudges, weights).mean for nudges in (*shuffles, *-shuffles)]
    return measure(target, scores, weights).mean - float(np.mean(untied))


def precision_of_other_rows(
    positive: Flags, scores: Floats, weights: Floats | None, groups: Indices | None
) -> float:
    """Return the average precision, with no positive counted in the precision at its own score.

    That a positive counts itself is the cause of average precision's bias. With `groups`, the
    positive's whole group is left out. The other rows of a class stand for all of that class.
    """
    from aucopt.metrics.curves import roc_curve

    curve = roc_curve(positive, scores, weights)
    counts = np.stack([curve.true_positives, curve.false_positives])
    mass = np.ones(len(scores)) if weights is None else weights
    hits = np.flatnonzero(positive & (mass > 0))
    place = (-curve.scores).searchsorted(-scores[hits]) + 1
    if groups is None:
        own_above = own_total = np.stack([mass[hits], np.zeros(len(hits))])
    else:
        by_class = np.stack([mass * positive, mass * ~positive])
        own_above, own_total = _weights_in_own_group(by_class, scores, groups, hits)

    totals = counts[:, -1:]
    others = totals - own_total
    above = np.maximum(counts[:, place] - own_above, 0)
    # Where no other row scores as high, the rows that come next stand in.
    is_first = above.sum(axis=0) <= 1e-9 * counts[:, place].sum(axis=0)
    following = np.minimum(place + 1, len(curve.scores))
    above = np.where(is_first, counts[:, following] - counts[:, place], above)
    # A positive earns nothing if a class has no other row, which errs on the low side.
    known = (others > 1e-9 * totals).all(axis=0) & (above[0] > 0)
    true, false = above[:, known] * (totals / others[:, known])
    return float(mass[hits][known] @ (true / (true + false)) / totals[0, 0])


def _weights_in_own_group(
    by_class: Floats, scores: Floats, groups: Indices, rows: Indices
) -> tuple[Floats, Floats]:
    """Return each class's weight in some rows' groups: at or above the row's score, and in all.

    `by_class` has a line of row weights for each class.
    """
    n_rows = len(scores)
    first_key = np.unique(groups, return_inverse=True)[1] * n_rows
    keys = first_key + np.unique(-scores, return_inverse=True)[1]
    order = np.argsort(keys)
    running = np.pad(np.cumsum(by_class[:, order], axis=1), ((0, 0), (1, 0)))
    bounds = [first_key[rows], keys[rows] + 1, first_key[rows] + n_rows]
    start, own, end = (running[:, at] for at in keys[order].searchsorted(bounds))
    return own - start, end - start


def row_share(side: Flags, weights: Floats | None, groups: Indices | None) -> float:
    """Return one over the effective number of independent rows, or groups, of one class."""
    mass: Any = np.ones(np.count_nonzero(side)) if weights is None else weights[side]
    if groups is not None:
        mass = np.bincount(np.unique(groups[side], return_inverse=True)[1], mass)
    return float(np.square(mass / mass.sum()).sum())


def bias_from_noisy_limit(
    area: Callable[[float], float], limit: float, counts: Floats, step: float
) -> float:
    """Return how much an area under a ROC curve gains, on average, from the noise in one limit.

    `area` takes the limit, which is a rate of one class. `counts` are that class's along the curve,
    and `step` is its `row_share`. The area is convex in the limit, so noise gains more on one side
    than it loses on the other. Two points with the right variance stand for the noise.
    """
    rates = counts / counts[-1]
    stop = int(rates.searchsorted(limit))
    width = rates[stop] - rates[stop - 1]
    inside = (limit - rates[stop - 1]) / width
    # A rate's variance is binomial, but less inside a tie, and zero for a constant score.
    variance = (limit * (1 - limit) - inside * (1 - inside) * max(width - step, 0)) * step
    if variance <= 0:
        return 0.0
    down = min(max(math.sqrt(variance), variance / (1 - limit)), limit)
    up = min(variance / down, 1 - limit)
    return float((up * area(limit - down) + down * area(limit + up)) / (up + down) - area(limit))
