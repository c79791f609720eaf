"""The difference between two methods on the same test rows, by the test that applies."""

from collections.abc import Sequence

import numpy as np

from aucopt.core.versioned import DamagedError
from aucopt.metrics.builtin import AUC
from aucopt.metrics.metric import Metric
from aucopt.records.run import Run
from aucopt.records.scores import Scores
from aucopt.statistics.estimate import Estimate, corrected_t_test
from aucopt.statistics.paired_tests import Tested, on_one_split, over_splits


def overlap_ratio(runs: Sequence[Run]) -> float:
    splits = [run.record.split for run in runs]
    return sum(split.n_test for split in splits) / max(sum(split.n_train for split in splits), 1)


def scores_on_test(run: Run) -> Scores:
    return run.scores()["test"]


def aligned(run: Run, other: Run) -> tuple[Scores, Scores]:
    """Both runs' test scores, row for row."""
    ours, theirs = scores_on_test(run), scores_on_test(other)
    if not (
        np.array_equal(ours.rows, theirs.rows)
        and np.array_equal(ours.target.labels, theirs.target.labels)
    ):
        raise DamagedError(f"{run.name}/{run.scores_name} holds other test rows than {other.name}")
    return ours, theirs


def on_rows(metric: Metric, ours: Scores, theirs: Scores | None) -> Tested:
    subtract = None if theirs is None else theirs.scores
    return on_one_split(metric, ours.target, ours.scores, ours.weights, ours.groups, subtract)


def paired(pairs: Sequence[tuple[Run, Run]], metric: Metric) -> Tested:
    """The first of each pair minus the second."""
    gains = np.array([a.measure(metric, "test") - b.measure(metric, "test") for a, b in pairs])
    if len(pairs) > 1:
        units = min(run.record.data.units or np.inf for run in pairs[0])
        ratio = max(overlap_ratio([pair[side] for pair in pairs]) for side in (0, 1))
        return over_splits(gains, ratio, units)
    try:
        method, difference = on_rows(metric, *aligned(*pairs[0]))
    except DamagedError as error:
        return Tested(f"none: {error}", Estimate(float(gains[0])))
    return Tested("paired DeLong test" if method == "DeLong" else f"paired {method}", difference)


def level(runs: Sequence[Run], metric: Metric) -> Estimate:
    """One method's own test figure, with its interval."""
    values = np.array([run.measure(metric, "test") for run in runs])
    if len(runs) > 1:
        return (
            corrected_t_test(values, overlap_ratio(runs)) if np.ptp(values) else Estimate(values[0])
        )
    if metric == AUC or not runs[0].record.split.scored_rows("test"):
        interval = runs[0].record.test_interval
        return Estimate(values[0], interval.low, interval.high) if interval else Estimate(values[0])
    return on_rows(metric, scores_on_test(runs[0]), None).estimate
