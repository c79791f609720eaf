"""From scored test rows to an interval and a test: for gains, levels, segments and monitoring.

A figure is uncertain because other rows could have been tested, and because other training rows
or another seed would have given another model. docs/statistics.md has the formulas.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from aucopt.core.arrays import Floats, Indices
from aucopt.metrics.metric import REPLICATES, Metric, bootstrap_variance
from aucopt.metrics.scored import Scores, distinct_rows
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.statistics.estimate import ALPHA, NOISE, Estimate, corrected_t_test, t_estimate

OVER_SPLITS = "Nadeau-Bengio corrected t-test"
OVER_SEEDS = "t-test over seeds and test rows"


class Trial(NamedTuple):
    """The runs of one method on one test set, and those of a method to subtract.

    It `is_paired` if the two have the same seeds, in the same order.
    """

    ours: Sequence[Scores]
    theirs: Sequence[Scores] = ()
    is_paired: bool = False


class Tested(NamedTuple):
    test_name: str
    estimate: Estimate


def tested(
    metric: Metric, trials: Sequence[Trial], test_to_train: float = 0.0, fewest: int = FEWEST_UNITS
) -> Tested:
    """The mean over the trials of ours less theirs; no interval with under `fewest` units."""
    trials = [Trial(_distinct(t.ours), _distinct(t.theirs), t.is_paired) for t in trials]
    figures = [
        [np.array([part.measured_by(metric) for part in side]) for side in t[:2]] for t in trials
    ]
    values = np.array(
        [ours.mean() - (theirs.mean() if len(theirs) else 0) for ours, theirs in figures]
    )
    rows, is_level = distinct_rows([t.ours[0] for t in trials]), not trials[0].theirs
    units, mean = (
        metric.independent_units(rows.target, rows.weights, rows.groups),
        float(values.mean()),
    )
    seeds = _seed_variances(figures[0], trials[0].is_paired) if len(trials) == 1 else []
    roles = rows.weights is not None, rows.groups is not None
    name = (
        OVER_SPLITS
        if len(trials) > 1
        else OVER_SEEDS
        if seeds
        else metric.variance_method(rows.target, *roles)
    )
    if units < fewest:
        return Tested(name, Estimate(mean, units=units))
    by_rows = (
        _row_variance(metric, trials, rows),
        metric.degrees_of_freedom(rows.target, units, *roles),
    )
    if len(trials) == 1:
        found = _with_variances(mean, [by_rows, *seeds])
    else:
        found = _over_splits(values, test_to_train, by_rows)
    if is_level and (len(trials) == 1 or not np.ptp(values)):
        ends = (mean, mean) if by_rows[0] < NOISE**2 and not seeds else (found.low, found.high)
        low, high = metric.level_interval(mean, *ends, units, 1 - ALPHA)
        found = replace(found, low=low, high=high)
    low, high = metric.bounds
    return Tested(
        name, found.within(low, high) if is_level else found.within(low - high, high - low)
    )


def _distinct(runs: Sequence[Scores]) -> Sequence[Scores]:
    """A method that ignores its seed has one run."""
    return runs[:1] if all(np.array_equal(run.scores, runs[0].scores) for run in runs[1:]) else runs


# A variance, and its degrees of freedom.
_Variance = tuple[float, float]


def _seed_variances(figures: Sequence[Floats], is_paired: bool) -> list[_Variance]:
    ours, theirs = figures
    samples = [ours - theirs] if is_paired and len(ours) == len(theirs) else [ours, theirs]
    return [(float(s.var(ddof=1)) / len(s), len(s) - 1) for s in samples if len(s) > 1]


def _with_variances(mean: float, parts: Sequence[_Variance]) -> Estimate:
    """They add, with Welch and Satterthwaite's degrees of freedom.

    Those trust each variance too much if two or three seeds gave it. Each then brings the quantile
    of its own degrees of freedom, as Banerjee proposed.
    """
    total = sum(variance for variance, _ in parts)
    shares = [(variance / total, min(freedom, 1e9)) for variance, freedom in parts if variance > 0]
    if len(shares) < 2:
        return t_estimate(mean, total, next((f for variance, f in parts if variance > 0), math.inf))
    if min(freedom for _, freedom in shares) > 2:
        return t_estimate(mean, total, 1 / sum(share**2 / freedom for share, freedom in shares))
    level = 1 - ALPHA / 2
    quantile = math.sqrt(
        sum(share * special.stdtrit(freedom, level) ** 2 for share, freedom in shares)
    )
    return t_estimate(mean, total, float(special.stdtridf(level, quantile)))


def _over_splits(values: Floats, test_to_train: float, by_rows: _Variance) -> Estimate:
    """The narrower of two bounds on the overlap, but never narrower than the rows allow."""
    found, mean = corrected_t_test(values, test_to_train), float(values.mean())
    spread, freedom = float(values.var(ddof=1)), len(values) - 1
    if math.isnan(found.p_value) and spread >= NOISE**2:  # Two halves that train for each other.
        return found
    if test_to_train > 1:
        # Splits that train on few rows share few of them, so most of their spread averages out.
        shared = (math.sqrt(by_rows[0]) + math.sqrt(spread / test_to_train)) ** 2
        few = t_estimate(mean, shared + spread / len(values), freedom)
        found = few if _width(few) < _width(found) else found
    floor = t_estimate(mean, *by_rows)
    wider = floor if _width(floor) > _width(found) else found
    return replace(wider, p_value=float(np.fmax(floor.p_value, found.p_value)))


def _width(found: Estimate) -> float:
    return 0.0 if math.isnan(found.low) else found.high - found.low


def _row_variance(metric: Metric, trials: Sequence[Trial], rows: Scores) -> float:
    """What testing other rows would change, with the models as they are. `rows` are all tested."""
    from aucopt.metrics.jackknife import variance_from_influences

    terms = [
        (sign / len(side) / len(trials), part)
        for trial in trials
        for sign, side in zip((1, -1), trial[:2], strict=True)
        for part in side
    ]
    if len(trials) == 1 and all(abs(factor) == 1 for factor, _ in terms):
        ours, *theirs = (part.scores for _, part in terms)
        return metric.variance(rows.target, ours, rows.weights, rows.groups, *theirs)
    unit = np.arange(len(rows.rows)) if rows.groups is None else _numbered(rows.groups)
    order = np.argsort(rows.rows)
    total = np.zeros(len(unit))
    places = [order[np.searchsorted(rows.rows[order], part.rows)] for _, part in terms]
    for (factor, part), place in zip(terms, places, strict=True):
        influences = metric.influences(part.target, part.scores, part.weights)
        if influences is None:
            resampled = [
                (factor, metric.resampler(part.target, part.scores, part.weights, unit[place]))
                for (factor, part), place in zip(terms, places, strict=True)
            ]
            return bootstrap_variance(
                resampled, unit.max() + 1, max(100, 2 * REPLICATES // len(terms))
            )
        total[place] += factor * influences
    return variance_from_influences(total, rows.groups, rows.target.within)


def _numbered(groups: Indices) -> Indices:
    return np.unique(groups, return_inverse=True)[1]
