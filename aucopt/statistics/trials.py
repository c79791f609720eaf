"""The scores that a test is given, and the variance that comes from the choice of test rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aucopt.core.arrays import Indices
from aucopt.metrics.metric import REPLICATES, Metric, bootstrap_variance
from aucopt.metrics.scored import Scores


class Trial(NamedTuple):
    """The scores of one method's runs on one test set, and those of a method to compare it with.

    Each run has another seed. `theirs` is empty if there is no second method. `is_paired` tells
    whether both methods have the same seeds, in the same order.
    """

    ours: Sequence[Scores]
    theirs: Sequence[Scores] = ()
    is_paired: bool = False


def row_variance(metric: Metric, trials: Sequence[Trial], rows: Scores) -> float:
    """Return the variance of a mean metric that comes from the choice of test rows.

    The models are held fixed. `rows` holds every row that any trial tests, once.
    """
    from aucopt.metrics.jackknife import variance_from_influences

    terms = signed_terms(trials)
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


def signed_terms(trials: Sequence[Trial]) -> list[tuple[float, Scores]]:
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
