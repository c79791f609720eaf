"""From a method's runs, and another's on the same splits, to the trials that a test takes."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from aucopt.core.versioned import DamagedError
from aucopt.metrics.metric import Metric
from aucopt.metrics.scored import Scores
from aucopt.records.run import Run
from aucopt.statistics.estimate import Estimate
from aucopt.statistics.intervals import OVER_SEEDS, OVER_SPLITS, Tested, Trial, tested

# The runs on one test set: a method's own, and those of the method that it is set against.
Match = tuple[list[Run], list[Run]]


def matched(
    ours: Sequence[Run], theirs: Sequence[Run] | None, same_training: bool = True
) -> list[Match]:
    """One for each test set that both have. With `theirs` None, for each of ours."""

    def split(run: Run) -> tuple[str, str]:
        return run.record.split.train_id if same_training else "", run.record.split.test_id

    shared = {*map(split, ours)} & {*map(split, ours if theirs is None else theirs)}
    matches: dict[str, Match] = {}
    for side, runs in enumerate((ours, theirs or [])):
        for run in runs:
            if split(run) in shared:
                matches.setdefault(run.record.split.test_id, ([], []))[side].append(run)
    return list(matches.values())


def mean_of(matches: Sequence[Match], side: int, metric: Metric, part: str) -> float:
    """Each test set counts once, however many seeds share it."""
    return float(
        np.mean([np.mean([run.measure(metric, part) for run in m[side]]) for m in matches])
    )


def overlap_ratio(matches: Sequence[Match]) -> float:
    """Test rows for each training row, of the side that trains on fewer."""
    sides = [[m[side][0].record.split for m in matches if m[side]] for side in (0, 1)]
    return max(
        sum(s.n_test for s in splits) / max(sum(s.n_train for s in splits), 1) for splits in sides
    )


@lru_cache(maxsize=48)  # The baseline's are asked for once for each other method.
def scores_on_test(run: Run) -> Scores:
    return run.scores()["test"]


def trials_of(
    matches: Sequence[Match], read: Callable[[Run], Scores] = scores_on_test
) -> list[Trial]:
    """Of the test sets that hold a pair."""
    trials = []
    for ours, theirs in matches:
        first = read(ours[0])
        for run in ours[1:] + theirs:
            other = read(run)
            if not (
                np.array_equal(first.rows, other.rows)
                and np.array_equal(first.target.labels, other.target.labels)
            ):
                raise DamagedError(
                    f"{run.name}/{run.scores_name} holds other test rows than {ours[0].name}"
                )
        seeds = [[run.record.seed for run in side] for side in (ours, theirs)]
        if first.has_pairs:
            trials.append(Trial([*map(read, ours)], [*map(read, theirs)], seeds[0] == seeds[1]))
    return trials


def estimated(matches: Sequence[Match], metric: Metric) -> Tested:
    """Ours less theirs on the test rows, or else our own level."""
    is_gain = bool(matches[0][1])
    try:
        name, found = tested(metric, trials_of(matches), overlap_ratio(matches))
    except DamagedError as error:
        theirs = mean_of(matches, 1, metric, "test") if is_gain else 0.0
        return Tested(f"none: {error}", Estimate(mean_of(matches, 0, metric, "test") - theirs))
    if is_gain and name not in (OVER_SEEDS, OVER_SPLITS):
        name = "paired DeLong test" if name == "DeLong" else f"paired {name}"
    return Tested(name, found)


def level(runs: Sequence[Run], metric: Metric) -> Estimate:
    """One method's own test figure, with its interval."""
    return estimated(matched(runs, None), metric).estimate
