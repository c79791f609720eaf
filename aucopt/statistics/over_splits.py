"""The interval of a figure's mean over several splits of one table: the shared-rows test.

Each row has two roles, as a test row and as a training row. What other test rows would change is
known well, from the rows' influences. What other training rows would change is measured on the rows
that two splits both test, since there the two figures differ only because the fits do.
docs/statistics.md derives the test.
"""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.metrics.metric import Metric
from aucopt.statistics.estimate import (
    NOISE,
    Estimate,
    Variance,
    banerjee_estimate,
    corrected_t_test,
    t_estimate,
)
from aucopt.statistics.trials import Trial

SHARED_ROWS = "aucopt's shared-rows test over splits"
BY_SPREAD = "aucopt's t-test on the spread of the splits"

# Up to this ratio of test rows to training rows, half of the rows train, but for rounding.
_MOST_TEST_TO_TRAIN = 1.05
# These are all the pairs of ten splits. More splits get two pairs each, if that is more.
_ENOUGH_PAIRS = 45


def name_of_test(test_to_train: float) -> str:
    """Return the name of the test that serves splits with this ratio of test to training rows."""
    return SHARED_ROWS if test_to_train <= _MOST_TEST_TO_TRAIN else BY_SPREAD


def over_splits(
    metric: Metric,
    trials: Sequence[Trial],
    values: Floats,
    test_to_train: float,
    by_rows: Variance,
    above_chance: float,
) -> Estimate:
    """Return the interval and p-value for the mean of a figure over several splits of one table.

    `values` has each split's figure, and `by_rows` is the mean's variance from the test rows. For a
    gain, `above_chance` is how far the better method lies above chance. It is NaN if not known.
    """
    if name_of_test(test_to_train) == BY_SPREAD:
        return by_spread(values, test_to_train, by_rows)
    of_test_rows, freedom = by_rows
    n_splits = len(trials)
    tested_rows = np.concatenate([trial.ours[0].rows for trial in trials])
    _, times_tested = np.unique(tested_rows, return_counts=True)
    if n_splits == 2 and times_tested.max() == 1 and test_to_train > 1 / _MOST_TEST_TO_TRAIN:
        # Two halves that train for each other mirror each other's luck, and count as one split.
        return by_spread(values, test_to_train, by_rows)

    of_fits = _variance_of_fits(metric, trials) if times_tested.max() > 1 else None
    if of_fits is None:
        # The fits cannot be told from their rows, so the training rows get the most that they can
        # add. The fits get whatever spread the splits' own test rows do not explain.
        of_one_test_set = of_test_rows * n_splits * times_tested.sum() / (times_tested**2).sum()
        of_fits = max(float(values.var(ddof=1)) - of_one_test_set, 0.0)
        of_training_rows = of_test_rows
    else:
        # This is the delete-d jackknife, which errs upward where fits are noisy. There a row moves
        # the figure no more by training than by being tested.
        of_training_rows = min(of_fits / max(test_to_train, NOISE), of_test_rows)
    parts = [(of_test_rows + of_training_rows, freedom), (of_fits / n_splits, n_splits - 1)]
    found = banerjee_estimate(float(values.mean()), parts)
    if above_chance < _width(found) / 2:
        # Both methods may have learnt only noise. Such fits can exceed the cap, if they leave out
        # few rows: the test rows are then what the training rows lack, and score below chance.
        return _more_cautious(found, by_spread(values, test_to_train, by_rows))
    return found


def _variance_of_fits(metric: Metric, trials: Sequence[Trial]) -> float | None:
    """Return how much a figure varies between the splits' fits, on the same test rows.

    Each split's fits get an effect, by least squares on the differences between pairs of splits.
    The result is None if the shared rows hold too few pairs to link all the splits.
    """
    # Of many splits only some pairs are used, and which must not depend on the order of the runs.
    trials = sorted(trials, key=lambda trial: zlib.crc32(np.sort(trial.ours[0].rows).data))
    n_splits = len(trials)
    normal_matrix, totals = np.zeros((n_splits, n_splits)), np.zeros(n_splits)
    n_pairs = 0
    for pairs in _rounds_of_pairs(n_splits):
        for j, k in pairs:
            if found := _difference_on_shared_rows(metric, trials[j], trials[k]):
                difference, weight = found
                normal_matrix[[j, k, j, k], [j, k, k, j]] += weight * np.array([1, 1, -1, -1])
                totals[[j, k]] += weight * difference, -weight * difference
                n_pairs += 1
        has_enough = n_pairs >= max(_ENOUGH_PAIRS, 2 * n_splits)
        if has_enough and np.linalg.matrix_rank(normal_matrix) == n_splits - 1:
            break
    effects, _, rank, _ = np.linalg.lstsq(normal_matrix, totals, rcond=1e-10)
    return float(effects.var(ddof=1)) if rank == n_splits - 1 else None


def _rounds_of_pairs(n_splits: int) -> Iterator[list[tuple[int, int]]]:
    """Yield every pair of splits once, in rounds that each pair all splits with a later one."""
    for distance in range(1, n_splits // 2 + 1):
        count = distance if 2 * distance == n_splits else n_splits
        yield [(j, (j + distance) % n_splits) for j in range(count)]


def _difference_on_shared_rows(
    metric: Metric, first: Trial, second: Trial
) -> tuple[float, float] | None:
    """Return one split's figure minus another's on the rows that both test, and their weight.

    The result is None if the metric cannot be measured on so few rows.
    """
    one, other = first.ours[0], second.ours[0]
    _, in_first, in_second = np.intersect1d(one.rows, other.rows, True, return_indices=True)
    shared = one.take(in_first)
    if not shared.suits(metric):
        return None

    def figure(trial: Trial, places: Indices) -> float:
        ours, theirs = (
            [metric(shared.target, run.scores[places], shared.weights) for run in runs]
            for runs in (trial.ours, trial.theirs)
        )
        return sum(ours) / len(ours) - (sum(theirs) / len(theirs) if theirs else 0.0)

    try:
        difference = figure(first, in_first) - figure(second, in_second)
    except Exception:  # A user's metric may raise anything on so few rows.
        return None
    weight = len(in_first) if shared.weights is None else float(shared.weights.sum())
    return (difference, weight) if math.isfinite(difference) else None


def by_spread(values: Floats, test_to_train: float, by_rows: Variance) -> Estimate:
    """Test a mean over splits by their figures' spread alone, for splits that train on little.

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
    return _more_cautious(found, t_estimate(mean, *by_rows))


def _more_cautious(first: Estimate, second: Estimate) -> Estimate:
    """Return the wider of two intervals of the same mean, with the higher of their p-values."""
    wider = second if _width(second) > _width(first) else first
    return replace(wider, p_value=float(np.fmax(first.p_value, second.p_value)))


def _width(found: Estimate) -> float:
    return 0.0 if math.isnan(found.low) else found.high - found.low
