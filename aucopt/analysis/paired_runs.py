"""Pairing two methods' runs by their test set, and testing the difference between them."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.core.errors import one_line
from aucopt.core.versioned import DamagedError
from aucopt.metrics.metric import Metric
from aucopt.metrics.scored import Scores
from aucopt.records.run import Run
from aucopt.statistics.estimate import Estimate, nadeau_bengio
from aucopt.statistics.intervals import OVER_SEEDS, Tested, tested
from aucopt.statistics.over_splits import BY_SPREAD, SHARED_ROWS
from aucopt.statistics.trials import Trial

# The runs on one test set: a method's own, and those of the method that it is compared with.
# Either side has several runs if several seeds share the test set.
Match = tuple[list[Run], list[Run]]
OURS, THEIRS = 0, 1


def matched(
    ours: Sequence[Run], theirs: Sequence[Run] | None, same_training: bool = True
) -> list[Match]:
    """Group two methods' runs by test set, keeping only the splits on which both ran.

    If `theirs` is None, all of our runs are kept, and the second side of each match is empty.
    Without `same_training`, two splits count as the same if only their test rows are.
    """

    def split_of(run: Run) -> tuple[str, str]:
        train_id = run.record.split.train_id if same_training else ""
        return train_id, run.record.split.test_id

    shared = {split_of(run) for run in ours}
    if theirs is not None:
        shared &= {split_of(run) for run in theirs}
    matches: dict[str, Match] = {}
    for side, runs in ((OURS, ours), (THEIRS, theirs or [])):
        for run in runs:
            if split_of(run) in shared:
                match = matches.setdefault(run.record.split.test_id, ([], []))
                match[side].append(run)
    return list(matches.values())


def mean_of(matches: Sequence[Match], side: int, metric: Metric, part: str) -> float:
    """Average a metric over one method's runs, so that each test set counts once.

    `side` is `OURS` or `THEIRS`, and `part` is "train" or "test".
    """
    by_test_set = [np.mean([run.measure(metric, part) for run in match[side]]) for match in matches]
    return float(np.mean(by_test_set))


def overlap_ratio(matches: Sequence[Match]) -> float:
    """Return the number of test rows per training row, for the method that trains on fewer rows.

    A test over splits needs this ratio, to allow for the rows that different splits share.
    """
    ratios = []
    for side in (OURS, THEIRS):
        splits = [match[side][0].record.split for match in matches if match[side]]
        n_test = sum(split.n_test for split in splits)
        n_train = sum(split.n_train for split in splits)
        ratios.append(n_test / max(n_train, 1))
    return max(ratios)


def scores_on_test(run: Run) -> Scores:
    """Read the scores that a run gave to its test rows, unless they were read lately."""
    is_small = run.record.split.n_test * max(len(run.record.data.outputs), 1) <= _FEW_SCORES
    return _small_test_sets(run) if is_small else _large_test_sets(run)


def _read_test_scores(run: Run) -> Scores:
    return run.scores()["test"]


# Every test and every figure needs the scores again, and the baseline's most often.
_FEW_SCORES = 30_000
_small_test_sets = lru_cache(maxsize=256)(_read_test_scores)
_large_test_sets = lru_cache(maxsize=48)(_read_test_scores)


def trials_of(
    matches: Sequence[Match], read: Callable[[Run], Scores] = scores_on_test
) -> list[Trial]:
    """Read the test scores of paired runs, in the form that the statistical tests take.

    A test set is left out if its rows make no pair, such as one with no positive row.
    """
    trials = []
    for ours, theirs in matches:
        first = read(ours[0])
        for run in ours[1:] + theirs:
            if not _have_same_rows(first, read(run)):
                raise DamagedError(
                    f"{run.name}/{run.scores_name} holds other test rows than {ours[0].name}"
                )
        if first.has_pairs:
            same_seeds = [run.record.seed for run in ours] == [run.record.seed for run in theirs]
            our_scores = [read(run) for run in ours]
            their_scores = [read(run) for run in theirs]
            trials.append(Trial(our_scores, their_scores, same_seeds))
    return trials


def _have_same_rows(first: Scores, second: Scores) -> bool:
    same_positions = np.array_equal(first.rows, second.rows)
    return same_positions and np.array_equal(first.target.labels, second.target.labels)


def estimated(matches: Sequence[Match], metric: Metric) -> Tested:
    """Estimate and test the difference in a test metric between two methods' paired runs.

    If the matches have no second side, the estimate is of the first method's own figure. If a file
    of scores is damaged, the estimate comes from the records, and has no interval.
    """
    is_difference = bool(matches[0][THEIRS])
    try:
        test_name, estimate = tested(metric, trials_of(matches), overlap_ratio(matches))
    except DamagedError as error:
        theirs = mean_of(matches, THEIRS, metric, "test") if is_difference else 0.0
        return Tested(
            f"none: {one_line(error, shows_cells=False)}",
            Estimate(mean_of(matches, OURS, metric, "test") - theirs),
        )
    if is_difference and test_name not in (OVER_SEEDS, SHARED_ROWS, BY_SPREAD):
        test_name = "paired DeLong test" if test_name == "DeLong" else f"paired {test_name}"
    return Tested(test_name, estimate)


def p_value_of_nadeau_and_bengio(matches: Sequence[Match], metric: Metric) -> float:
    """Return the p-value of Nadeau and Bengio's test for two methods, or NaN with one split."""
    if len(matches) < 2 or not matches[0][THEIRS]:
        return np.nan
    gains = [
        mean_of([match], OURS, metric, "test") - mean_of([match], THEIRS, metric, "test")
        for match in matches
    ]
    return nadeau_bengio(np.array(gains), overlap_ratio(matches)).p_value


def level(runs: Sequence[Run], metric: Metric) -> Estimate:
    """Estimate one method's mean test metric, with its 95% interval."""
    return estimated(matched(runs, None), metric).estimate


def p_values_of(differences: Iterable[Estimate | None]) -> Floats:
    """Collect the p-values of some differences, with NaN for each that was not tested."""
    return np.array([difference.p_value if difference else np.nan for difference in differences])
