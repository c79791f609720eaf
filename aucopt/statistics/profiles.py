"""Summaries that charts draw to show how scores relate to a grouped, ordered or censored target."""

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.metrics.concordance_counts import count_pairs
from aucopt.pairs.layout import Layout
from aucopt.pairs.pairs import Pairs
from aucopt.pairs.ranks import percentiles
from aucopt.pairs.target import CensoredTarget


def group_concordances(pairs: Pairs, scores: Floats) -> tuple[Floats, Floats]:
    """Return the concordance of each group that has a pair, and each group's share of the mean."""
    layout = Layout(pairs)
    counts = count_pairs(layout, scores[layout.order])
    kept = layout.has_pairs
    weights = layout.group_weights("rows")[kept]
    own = (counts.won + counts.tied / 2)[kept] / layout.pair_weights[kept]
    return own.clip(0, 1), weights / weights.sum()


def bands_of(values: Floats, weights: Floats | None, count: int) -> Indices:
    """Assign each value to one of `count` bands of about equal weight, from 0 for the lowest.

    Tied values stay together, so some bands may be empty.
    """
    return np.minimum(percentiles(values, weights) * count, count - 1).astype(np.int64)


def quartiles(values: Floats, weights: Floats | None) -> Floats:
    """Return the lower quartile, the median and the upper quartile of weighted values."""
    order = np.argsort(values)
    below = np.cumsum(np.ones(len(values)) if weights is None else weights[order])
    return values[order][np.searchsorted(below, below[-1] * np.array([0.25, 0.5, 0.75]))]


def cumulative_incidence(target: CensoredTarget, weights: Floats | None, at: Floats) -> Floats:
    """Return Aalen and Johansen's estimate of the share with the event by each of the times `at`.

    With no competing event, that is one minus the Kaplan-Meier curve. The estimate is NaN after the
    last observed time. All weights must be above 0.
    """
    moments, index = np.unique(target.times, return_inverse=True)
    weights = np.ones(len(index)) if weights is None else weights
    at_risk = np.cumsum(np.bincount(index, weights)[::-1])[::-1]
    surviving = np.cumprod(1 - np.bincount(index, weights * target.uncensored) / at_risk)
    hazard = np.bincount(index, weights * target.event) / at_risk
    incidence = np.append(0.0, np.cumsum(np.append(1.0, surviving[:-1]) * hazard))
    return np.where(at <= moments[-1], incidence[np.searchsorted(moments, at, "right")], np.nan)
