"""Tests of whether a model's metric changed between two sets of rows, or from some period on."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from aucopt.core.arrays import Flags, Indices
from aucopt.metrics.builtin import AUC
from aucopt.metrics.metric import Metric
from aucopt.metrics.scored import Scores
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.statistics.calibration import Z
from aucopt.statistics.estimate import ALPHA, Estimate, t_estimate
from aucopt.statistics.intervals import tested
from aucopt.statistics.trials import Trial

# A metric that falls by less than this is only drifting, and the fall is not reported.
_LEAST_FALL = 0.03


def change(now: Estimate, then: Estimate, metric: Metric = AUC) -> Estimate:
    """Test the change in a metric between two independent sets of rows, from their intervals."""
    variance = sum(((one.high - one.low) / (2 * Z)) ** 2 for one in (now, then))
    span = metric.bounds[1] - metric.bounds[0]
    return t_estimate(now.estimate - then.estimate, variance, math.inf).within(-span, span)


class Fall(NamedTuple):
    """A significant drop in a metric over time: when it starts, and the metric before and after.

    `after` covers all periods from `period` on. `p_value` allows for the search among the periods.
    """

    period: int
    before: Estimate
    after: Estimate
    p_value: float


def fall(
    metric: Metric, runs: Sequence[Sequence[Scores]], test_to_train: float = 0.0
) -> Fall | None:
    """Find the period from which a model's metric drops, or return None if it does not drop.

    `runs` has a list for each test set, with the scores of each run on that set. The period is
    picked by looking at the data, so the p-value is multiplied by the number of periods that could
    have been picked (Bonferroni's correction).
    """
    cut = _find_likeliest_cut(runs)
    if cut is None:
        return None
    period, n_possible = cut

    def level(first: float, stop: float) -> Estimate | None:
        return _level_in_periods(metric, runs, first, stop, test_to_train)

    def is_on_the_way_down(period: int) -> bool:
        before, own, rest = level(0, period), level(period, period + 1), level(period + 1, math.inf)
        if before is None or own is None or rest is None or math.isnan(rest.low):
            return False
        still_to_fall = own.estimate - rest.estimate
        return own.low > rest.estimate and still_to_fall > (before.estimate - rest.estimate) / 4

    # After a few lucky periods the search cuts too early. So a period counts as before the fall if
    # it is detectably above all the later ones, with over a quarter of the fall still to come.
    while is_on_the_way_down(period):
        period += 1
    found = fall_at(period, metric, runs, test_to_train)
    if found is None or not found.p_value * n_possible < ALPHA:
        return None
    # A dip from which the metric has recovered is no fall.
    last = max(int(_periods(run).max()) for same_test_set in runs for run in same_test_set)
    midpoint = (found.before.estimate + found.after.estimate) / 2
    for start in {last, (period + last + 1) // 2} - {period}:
        latest = level(start, math.inf)
        if latest and latest.low > found.after.estimate and latest.estimate > midpoint:
            return None
    return found._replace(p_value=found.p_value * n_possible)


def fall_at(
    period: int, metric: Metric, runs: Sequence[Sequence[Scores]], test_to_train: float = 0.0
) -> Fall | None:
    """Compare a metric before a given period and from then on, or return None if a side is empty.

    The p-value is 1 unless the metric is lower by enough to be called a fall.
    """
    before = _level_in_periods(metric, runs, 0, period, test_to_train)
    after = _level_in_periods(metric, runs, period, math.inf, test_to_train)
    if before is None or after is None:
        return None
    found = change(after, before, metric)
    return Fall(period, before, after, found.p_value if found.estimate < -_LEAST_FALL else 1.0)


def _level_in_periods(
    metric: Metric, runs: Sequence[Sequence[Scores]], first: float, stop: float, ratio: float
) -> Estimate | None:
    def are_inside(part: Scores) -> Flags:
        return (first <= _periods(part)) & (_periods(part) < stop)

    return _level_among(metric, runs, are_inside, ratio)


def _find_likeliest_cut(runs: Sequence[Sequence[Scores]]) -> tuple[int, int] | None:
    """Find the period at which a model's AUC most likely dropped, by a change-point search.

    Return that period's number, and how many periods were tried. Return None if no cut leaves
    enough rows of the rarer class both before and after it.
    """
    parts = [part for same_test_set in runs for part in same_test_set]
    n_periods = max(int(_periods(part).max()) for part in parts) + 1
    influence_sums = np.zeros(n_periods)
    sizes = np.zeros(n_periods)
    for part in parts:
        influences = AUC.influences(part.target, part.scores, part.weights)
        rarer = min(part.target.pairs(part.weights).sides(), key=np.sum)
        influence_sums += np.bincount(_periods(part), influences, n_periods)
        sizes += np.bincount(_periods(part), rarer, n_periods) / len(parts)
    # Entry k is for the cut just after period k.
    size_before = np.cumsum(sizes)[:-1]
    size_after = np.cumsum(sizes[::-1])[-2::-1]
    possible = np.flatnonzero(np.minimum(size_before, size_after) >= FEWEST_UNITS / len(runs))
    if not len(possible):
        return None
    # The rows before the best cut have raised the AUC most, for their number.
    raised = np.cumsum(influence_sums)[possible] / np.sqrt(size_before * size_after)[possible]
    return int(possible[raised.argmax()]) + 1, len(possible)


def _level_among(
    metric: Metric,
    runs: Sequence[Sequence[Scores]],
    select_rows: Callable[[Scores], Flags],
    test_to_train: float,
) -> Estimate | None:
    """Return a metric's `Estimate`, with its interval, on a selection of the test rows.

    A test set whose selected rows have no pair is skipped. Return None if all are.
    """
    trials = []
    for same_test_set in runs:
        selected = [part.take(select_rows(part)) for part in same_test_set]
        if selected[0].suits(metric):
            trials.append(Trial(selected))
    if not trials:
        return None
    return tested(metric, trials, test_to_train).estimate


def _periods(part: Scores) -> Indices:
    assert part.period is not None
    return part.period


def levels_by_segment(
    metric: Metric,
    runs: Sequence[Sequence[Scores]],
    names: Sequence[str],
    test_to_train: float = 0.0,
) -> dict[str, list[float]]:
    """Return a metric's value and interval in each segment of the rows, for a model to store.

    Each segment's name maps to ``[value, low, high]``. A segment with no interval is left out.
    """
    found = {}
    for code, name in enumerate(names):
        level = _level_among(metric, runs, partial(_is_in_segment, code), test_to_train)
        if level is not None and not math.isnan(level.low):
            found[name] = [level.estimate, level.low, level.high]
    return found


def _is_in_segment(code: int, part: Scores) -> Flags:
    return np.asarray(part.segment == code)
