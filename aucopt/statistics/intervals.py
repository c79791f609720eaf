"""The one function, `tested`, behind the intervals of a study and of monitoring.

A metric's value is uncertain for two reasons. Other rows could have been tested, and other training
rows or another seed would have given another model. `tested` counts both. It serves a *level*,
which is one method's value, and a *gain*, which is the difference between two methods.
docs/statistics.md has the formulas.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.metrics.metric import Metric
from aucopt.metrics.scored import Scores, distinct_rows
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.pairs.target import BinaryTarget, Target
from aucopt.statistics.estimate import (
    ALPHA,
    NOISE,
    Estimate,
    Variance,
    banerjee_estimate,
    t_estimate,
)
from aucopt.statistics.few_hits import gain_variance, level_ends
from aucopt.statistics.over_splits import BY_SPREAD, name_of_test, over_splits
from aucopt.statistics.trials import Trial, row_variance, signed_terms

OVER_SEEDS = "t-test over seeds and test rows"


class Tested(NamedTuple):
    """An estimate with its interval and p-value, and the name of the test that gave them."""

    test_name: str
    estimate: Estimate


def tested(
    metric: Metric,
    trials: Sequence[Trial],
    test_to_train: float = 0.0,
    fewest: float = FEWEST_UNITS,
) -> Tested:
    """Estimate a method's metric, or its gain over another method, with an interval and a p-value.

    There is one trial for each test set, and the estimate is the mean over the trials.
    `test_to_train` is the ratio of test rows to training rows in a split. With an effective sample
    size below `fewest`, there is no interval.
    """
    trials = [
        Trial(_drop_identical_runs(ours), _drop_identical_runs(theirs), is_paired)
        for ours, theirs, is_paired in trials
    ]
    figures = [
        (_measure_runs(metric, trial.ours), _measure_runs(metric, trial.theirs)) for trial in trials
    ]
    values = np.array(
        [ours.mean() - (theirs.mean() if len(theirs) else 0) for ours, theirs in figures]
    )
    mean = float(values.mean())
    has_one_test_set = len(trials) == 1
    by_seeds = _seed_variances(figures[0], trials[0].is_paired) if has_one_test_set else []

    rows = distinct_rows([trial.ours[0] for trial in trials])
    units = metric.independent_units(rows.target, rows.weights, rows.groups)
    weighted, grouped = rows.weights is not None, rows.groups is not None
    if not has_one_test_set:
        name = name_of_test(test_to_train)
    elif by_seeds:
        name = OVER_SEEDS
    else:
        name = metric.variance_method(rows.target, weighted, grouped)
    if units < fewest:
        return Tested(name, Estimate(mean, units=units))

    of_rows = row_variance(metric, trials, rows)
    first = trials[0].ours[0]
    tally = metric._tally(first.target, units, len(rows.rows) / len(first.rows))
    above_chance = math.nan
    if trials[0].theirs:
        our_mean = float(np.mean([ours.mean() for ours, _ in figures]))
        of_rows = gain_variance(tally, of_rows, our_mean, our_mean - mean)
        above_chance = max(our_mean, our_mean - mean) - _chance(metric, rows.target)
    by_rows = of_rows, metric.degrees_of_freedom(rows.target, units, weighted, grouped)
    if has_one_test_set:
        found = _combine_variances(mean, [by_rows, *by_seeds])
    else:
        found = over_splits(metric, trials, values, test_to_train, by_rows, above_chance)

    bias = sum(factor * run.bias_of(metric) for factor, run in signed_terms(trials))
    lowest, highest = metric.bounds
    if trials[0].theirs:
        return Tested(name, found.allowing_for(bias).within(lowest - highest, highest - lowest))
    if name != BY_SPREAD or not np.ptp(values):
        # This interval rests on the rows' influences, so the metric may mend it near its bounds.
        has_no_variance = of_rows < NOISE**2 and not by_seeds and not np.ptp(values)
        ends = (mean, mean) if has_no_variance else (found.low, found.high)
        low, high = metric.level_interval(mean, *ends, units, 1 - ALPHA)
        found = replace(found, low=low, high=high)
    low, high = level_ends(tally, mean, found.low, found.high, 1 - ALPHA)
    found = replace(found, low=low, high=high)
    return Tested(name, found.allowing_for(bias).within(lowest, highest))


def _chance(metric: Metric, target: Target) -> float:
    """Return the metric's value for random scores, or NaN if that is not known."""
    share = float(target.positive.mean()) if isinstance(target, BinaryTarget) else math.nan
    chance = metric.chance_for(target.kind, share)
    return math.nan if chance is None else chance


def _measure_runs(metric: Metric, runs: Sequence[Scores]) -> Floats:
    return np.array([run.measured_by(metric) for run in runs])


def _drop_identical_runs(runs: Sequence[Scores]) -> Sequence[Scores]:
    """Return a method's runs, or only the first if all seeds gave exactly the same scores."""
    if all(np.array_equal(run.scores, runs[0].scores) for run in runs[1:]):
        return runs[:1]
    return runs


def _seed_variances(figures: Sequence[Floats], is_paired: bool) -> list[Variance]:
    """Return the variances that random seeds add to a mean metric, with degrees of freedom.

    The list has one entry for the difference of two methods with paired seeds, and otherwise one
    for each method. A method with a single run adds none.
    """
    ours, theirs = figures
    samples = [ours - theirs] if is_paired and len(ours) == len(theirs) else [ours, theirs]
    return [(float(s.var(ddof=1)) / len(s), len(s) - 1) for s in samples if len(s) > 1]


def _combine_variances(mean: float, parts: Sequence[Variance]) -> Estimate:
    """Return the t-interval of a mean whose variance is a sum of independent parts.

    The degrees of freedom are Welch and Satterthwaite's. Those trust a part too much if it comes
    from only two or three seeds, and Banerjee's interval then serves.
    """
    total = sum(variance for variance, _ in parts)
    shares = [(variance / total, min(freedom, 1e9)) for variance, freedom in parts if variance > 0]
    if len(shares) < 2 or min(freedom for _, freedom in shares) <= 2:
        return banerjee_estimate(mean, parts)
    return t_estimate(mean, total, 1 / sum(share**2 / freedom for share, freedom in shares))
