"""Whether a figure has changed: between two sets of rows, or from some period on."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aucopt.core.arrays import Indices
from aucopt.metrics.builtin import AUC
from aucopt.metrics.metric import Metric
from aucopt.metrics.scored import Scores
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.statistics.calibration import Z
from aucopt.statistics.estimate import ALPHA, Estimate, t_estimate
from aucopt.statistics.intervals import Trial, tested

# A smaller fall is drift, and no collapse.
_LEAST_FALL = 0.03


def change(now: Estimate, then: Estimate, metric: Metric = AUC) -> Estimate:
    """The two sets of rows are independent, so their variances add."""
    variance = sum(((one.high - one.low) / (2 * Z)) ** 2 for one in (now, then))
    span = metric.bounds[1] - metric.bounds[0]
    return t_estimate(now.estimate - then.estimate, variance, math.inf).within(-span, span)


class Fall(NamedTuple):
    """The figure in all periods from `period` on, and in those before."""

    period: int
    before: Estimate
    after: Estimate
    p_value: float


def fall(
    metric: Metric, runs: Sequence[Sequence[Scores]], test_to_train: float = 0.0
) -> Fall | None:
    """`runs` are by test set. The period is picked by looking, so the test allows for each."""
    parts = [part for same in runs for part in same]
    count = max(int(_periods(part).max()) for part in parts) + 1
    sums, sizes = np.zeros((2, count))
    for part in parts:
        influences = AUC.influences(part.target, part.scores, part.weights)
        rarer = min(part.target.pairs(part.weights).sides(), key=np.sum)
        sums += np.bincount(_periods(part), influences, count)
        sizes += np.bincount(_periods(part), rarer, count) / len(parts)
    early, late = np.cumsum(sizes)[:-1], np.cumsum(sizes[::-1])[-2::-1]
    possible = np.flatnonzero(np.minimum(early, late) >= FEWEST_UNITS / len(runs))
    if not len(possible):
        return None
    # The rows before the best cut have raised the figure most, for their number.
    raised = np.cumsum(sums)[possible] / np.sqrt(early * late)[possible]
    period = int(possible[raised.argmax()]) + 1
    levels = []
    for is_late in (False, True):
        sides = [[p.take((_periods(p) >= period) == is_late) for p in same] for same in runs]
        if not (trials := [Trial(same) for same in sides if same[0].suits(metric)]):
            return None
        levels.append(tested(metric, trials, test_to_train).estimate)
    found = change(levels[1], levels[0], metric)
    p_value = found.p_value * len(possible)
    is_fall = found.estimate < -_LEAST_FALL and p_value < ALPHA
    return Fall(period, levels[0], levels[1], p_value) if is_fall else None


def _periods(part: Scores) -> Indices:
    assert part.period is not None
    return part.period


def levels_by_segment(
    metric: Metric,
    runs: Sequence[Sequence[Scores]],
    names: Sequence[str],
    test_to_train: float = 0.0,
) -> dict[str, list[float]]:
    """The figure and its interval in each segment that has one, as a model remembers them."""
    found = {}
    for code, name in enumerate(names):
        sides = [[part.take(np.asarray(part.segment == code)) for part in same] for same in runs]
        if trials := [Trial(same) for same in sides if same[0].suits(metric)]:
            level = tested(metric, trials, test_to_train).estimate
            if not math.isnan(level.low):
                found[name] = [level.estimate, level.low, level.high]
    return found
