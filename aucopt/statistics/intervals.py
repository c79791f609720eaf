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
import scipy  # It loads `special` at first use, which a report that is current never makes.

from aucopt.core.arrays import Floats, Indices
from aucopt.metrics.metric import REPLICATES, Metric, bootstrap_variance
from aucopt.metrics.scored import Scores, distinct_rows
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.statistics.estimate import ALPHA, NOISE, Estimate, corrected_t_test, t_estimate
from aucopt.statistics.few_hits import gain_variance, level_ends

OVER_SPLITS = "Nadeau-Bengio corrected t-test"
OVER_SEEDS = "t-test over seeds and test rows"


class Trial(NamedTuple):
    """The scores of one method's runs on one test set, and those of a method to compare it with.

    Each run has another seed. `theirs` is empty if there is no second method. `is_paired` tells
    whether both methods have the same seeds, in the same order.
    """

    ours: Sequence[Scores]
    theirs: Sequence[Scores] = ()
    is_paired: bool = False


class Tested(NamedTuple):
    """An estimate with its interval and p-value, and the name of the test that gave them."""

    test_name: str
    estimate: Estimate


def tested(
    metric: Metric, trials: Sequence[Trial], test_to_train: float = 0.0, fewest: int = FEWEST_UNITS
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
        name = OVER_SPLITS
    elif by_seeds:
        name = OVER_SEEDS
    else:
        name = metric.variance_method(rows.target, weighted, grouped)
    if units < fewest:
        return Tested(name, Estimate(mean, units=units))

    row_variance = _row_variance(metric, trials, rows)
    first = trials[0].ours[0]
    tally = metric._tally(first.target, units, len(rows.rows) / len(first.rows))
    if trials[0].theirs:
        our_mean = float(np.mean([ours.mean() for ours, _ in figures]))
        row_variance = gain_variance(tally, row_variance, our_mean, our_mean - mean)
    by_rows = row_variance, metric.degrees_of_freedom(rows.target, units, weighted, grouped)
    if has_one_test_set:
        found = _combine_variances(mean, [by_rows, *by_seeds])
    else:
        found = _test_over_splits(values, test_to_train, by_rows)

    bias = sum(factor * run.bias_of(metric) for factor, run in _signed_terms(trials))
    lowest, highest = metric.bounds
    if trials[0].theirs:
        return Tested(name, found.allowing_for(bias).within(lowest - highest, highest - lowest))
    if has_one_test_set or not np.ptp(values):
        # No spread between splits backs this interval, so the metric may mend it near its bounds.
        has_no_variance = row_variance < NOISE**2 and not by_seeds
        ends = (mean, mean) if has_no_variance else (found.low, found.high)
        low, high = metric.level_interval(mean, *ends, units, 1 - ALPHA)
        found = replace(found, low=low, high=high)
    low, high = level_ends(tally, mean, found.low, found.high, 1 - ALPHA)
    found = replace(found, low=low, high=high)
    return Tested(name, found.allowing_for(bias).within(lowest, highest))


def _measure_runs(metric: Metric, runs: Sequence[Scores]) -> Floats:
    return np.array([run.measured_by(metric) for run in runs])


def _drop_identical_runs(runs: Sequence[Scores]) -> Sequence[Scores]:
    """Return a method's runs, or only the first if all seeds gave exactly the same scores."""
    if all(np.array_equal(run.scores, runs[0].scores) for run in runs[1:]):
        return runs[:1]
    return runs


# A variance, and its degrees of freedom.
_Variance = tuple[float, float]


def _seed_variances(figures: Sequence[Floats], is_paired: bool) -> list[_Variance]:
    """Return the variances that random seeds add to a mean metric, with degrees of freedom.

    The list has one entry for the difference of two methods with paired seeds, and otherwise one
    for each method. A method with a single run adds none.
    """
    ours, theirs = figures
    samples = [ours - theirs] if is_paired and len(ours) == len(theirs) else [ours, theirs]
    return [(float(s.var(ddof=1)) / len(s), len(s) - 1) for s in samples if len(s) > 1]


def _combine_variances(mean: float, parts: Sequence[_Variance]) -> Estimate:
    """Return the t-interval of a mean whose variance is a sum of independent parts.

    The degrees of freedom are Welch and Satterthwaite's. Those trust a part too much if it comes
    from only two or three seeds. Each part then brings the t quantile of its own degrees of
    freedom, as Banerjee proposed.
    """
    total = sum(variance for variance, _ in parts)
    positive = [(variance, freedom) for variance, freedom in parts if variance > 0]
    if not positive:
        return t_estimate(mean, total, math.inf)
    if len(positive) == 1:
        _, freedom = positive[0]
        return t_estimate(mean, total, freedom)
    shares = [(variance / total, min(freedom, 1e9)) for variance, freedom in positive]
    if min(freedom for _, freedom in shares) > 2:
        return t_estimate(mean, total, 1 / sum(share**2 / freedom for share, freedom in shares))
    level = 1 - ALPHA / 2
    quantile = math.sqrt(
        sum(share * scipy.special.stdtrit(freedom, level) ** 2 for share, freedom in shares)
    )
    return t_estimate(mean, total, float(scipy.special.stdtridf(level, quantile)))


def _test_over_splits(values: Floats, test_to_train: float, by_rows: _Variance) -> Estimate:
    """Return the interval and p-value for the mean of a figure over several splits of one table.

    This is the corrected t-test, or a narrower bound if few rows train. The result is never
    narrower than the interval that the variance of the test rows, `by_rows`, gives alone.
    """
    found = corrected_t_test(values, test_to_train)
    mean = float(values.mean())
    spread = float(values.var(ddof=1))
    if math.isnan(found.p_value) and spread >= NOISE**2:
        # This is 2-fold cross-validation, run once. It counts as one split, and has no test.
        return found
    if test_to_train > 1:
        # Splits that train on few rows share few of them, so most of their spread averages out.
        shared = (math.sqrt(by_rows[0]) + math.sqrt(spread / test_to_train)) ** 2
        with_few_rows = t_estimate(mean, shared + spread / len(values), len(values) - 1)
        if _width(with_few_rows) < _width(found):
            found = with_few_rows
    floor = t_estimate(mean, *by_rows)
    wider = floor if _width(floor) > _width(found) else found
    return replace(wider, p_value=float(np.fmax(floor.p_value, found.p_value)))


def _width(found: Estimate) -> float:
    return 0.0 if math.isnan(found.low) else found.high - found.low


def _row_variance(metric: Metric, trials: Sequence[Trial], rows: Scores) -> float:
    """Return the variance of a mean metric that comes from the choice of test rows.

    The models are held fixed. `rows` holds every row that any trial tests, once.
    """
    from aucopt.metrics.jackknife import variance_from_influences

    terms = _signed_terms(trials)
    if len(trials) == 1 and all(abs(factor) == 1 for factor, _ in terms):
        # Each method has a single run, which is the case that the metric's own variance covers.
        ours, *theirs = (run.scores for _, run in terms)
        return metric.variance(rows.target, ours, rows.weights, rows.groups, *theirs)
    # For each run, find where its test rows lie among `rows`.
    order = np.argsort(rows.rows)
    places = [order[np.searchsorted(rows.rows[order], run.rows)] for _, run in terms]
    total = np.zeros(len(rows.rows))
    for (factor, run), place in zip(terms, places, strict=True):
        influences = metric.influences(run.target, run.scores, run.weights)
        if influences is None:
            return _bootstrap_row_variance(metric, terms, places, rows)
        total[place] += factor * influences
    return variance_from_influences(total, rows.groups, rows.target.within)


def _signed_terms(trials: Sequence[Trial]) -> list[tuple[float, Scores]]:
    """Return (factor, run) pairs whose weighted sum is a mean metric, less any rival method's."""
    terms = []
    for trial in trials:
        for run in trial.ours:
            terms.append((1 / len(trial.ours) / len(trials), run))
        for run in trial.theirs:
            terms.append((-1 / len(trial.theirs) / len(trials), run))
    return terms


def _bootstrap_row_variance(
    metric: Metric, terms: Sequence[tuple[float, Scores]], places: Sequence[Indices], rows: Scores
) -> float:
    """Return the bootstrap variance of a weighted sum of several runs' values of a metric.

    Each resample draws the same test rows, or whole groups, for all runs.
    """
    if rows.groups is None:
        unit = np.arange(len(rows.rows))
    else:
        unit = np.unique(rows.groups, return_inverse=True)[1]
    resampled = [
        (factor, metric.resampler(run.target, run.scores, run.weights, unit[place]))
        for (factor, run), place in zip(terms, places, strict=True)
    ]
    # Each resample measures every run, so more runs get fewer resamples.
    n_resamples = max(100, 2 * REPLICATES // len(terms))
    return bootstrap_variance(resampled, unit.max() + 1, n_resamples)
