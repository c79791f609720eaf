"""Intervals and paired tests, on one test set or over several splits."""

from dataclasses import replace
from typing import NamedTuple

from aucopt.core.arrays import Floats, Indices
from aucopt.metrics.builtin import AUC
from aucopt.metrics.few_rows import covering
from aucopt.metrics.metric import Metric
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.pairs.target import Target
from aucopt.statistics.estimate import ALPHA, Estimate, corrected_t_test, t_estimate

NADEAU_BENGIO = "Nadeau-Bengio corrected t-test"


class Tested(NamedTuple):
    test_name: str
    estimate: Estimate


def on_one_split(
    metric: Metric,
    target: Target,
    scores: Floats,
    weights: Floats | None,
    groups: Indices | None,
    subtract: Floats | None = None,
    fewest: int = FEWEST_UNITS,
) -> Tested:
    """The metric of `scores`, less that of `subtract`; no interval with under `fewest` units."""
    weighted, grouped = weights is not None, groups is not None
    method = metric.variance_method(target, weighted, grouped)
    estimate = metric(target, scores, weights)
    if subtract is not None:
        estimate -= metric(target, subtract, weights)
    units = target.pairs(weights).independent_units(groups)
    if units < fewest:
        return Tested(method, Estimate(estimate, units=units))
    variance = metric.variance(target, scores, weights, groups, subtract)
    freedom = metric.degrees_of_freedom(target, units, weighted, grouped)
    found = t_estimate(estimate, variance, freedom)
    if subtract is None and metric == AUC:
        ends = (estimate, estimate) if variance < 1e-24 else (found.low, found.high)
        low, high = covering(estimate, *ends, units, 1 - ALPHA)
        found = replace(found, low=low, high=high)
    return Tested(method, found)


def over_splits(values: Floats, test_to_train: float, units: float) -> Tested:
    """The mean of one figure for each split. Splits of very few `units` are all one evidence."""
    if units < FEWEST_UNITS:
        return Tested(NADEAU_BENGIO, Estimate(float(values.mean()), units=units))
    return Tested(NADEAU_BENGIO, corrected_t_test(values, test_to_train))
