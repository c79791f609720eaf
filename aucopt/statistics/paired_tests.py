"""Intervals and paired tests on a single test set."""

import math

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.metrics.delong import delong_variance
from aucopt.metrics.metric import FEWEST_UNITS, Metric
from aucopt.statistics.bootstrap import bootstrap_variance
from aucopt.statistics.estimate import Estimate, t_estimate

# From this many rows of each class, DeLong's statistic is taken as normal, as is usual.
_NORMAL_FROM = 30


def independent_units(positive: Flags, weights: Floats | None, groups: Indices | None) -> float:
    """Kish's effective number of rows or groups, in the class that has fewer."""
    counts = []
    for side in (positive, ~positive):
        mass = np.ones(side.sum()) if weights is None else weights[side] / weights.max()
        if groups is not None:
            mass = np.bincount(np.unique(groups[side], return_inverse=True)[1], mass)
        counts.append(float(mass.sum() ** 2 / (mass @ mass)) if mass.any() else 0.0)
    return round(min(counts), 9)


def method_name(metric: Metric, weighted: bool, grouped: bool) -> str:
    if grouped or weighted:
        return "group bootstrap" if grouped else "weighted bootstrap"
    return "DeLong" if metric.name == "auc" else "bootstrap"


def on_one_split(
    metric: Metric,
    positive: Flags,
    scores: Floats,
    weights: Floats | None,
    groups: Indices | None,
    subtract: Floats | None = None,
    fewest: int = FEWEST_UNITS,
) -> Estimate:
    """The metric of `scores`, less that of `subtract`; bare if a class has under `fewest` units."""
    estimate = metric(positive, scores, weights)
    if subtract is not None:
        estimate -= metric(positive, subtract, weights)
    if (units := independent_units(positive, weights, groups)) < fewest:
        return Estimate(estimate, units=units)
    if method_name(metric, weights is not None, groups is not None) == "DeLong":
        variance = delong_variance(positive, scores, subtract)[1]
        return t_estimate(estimate, variance, units - 1 if units < _NORMAL_FROM else math.inf)
    variance = bootstrap_variance(metric, positive, scores, weights, groups, subtract)
    return t_estimate(estimate, variance, units - 1)
