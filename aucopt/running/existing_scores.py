"""Runs that fit nothing, and take their scores from a column of the table."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError
from aucopt.data.datasets.scored_table import PARTS, Sides
from aucopt.data.splits.split import Split
from aucopt.data.table import Table
from aucopt.metrics.scored import Scores
from aucopt.records.record import Review
from aucopt.records.reviews import review
from aucopt.running import measuring
from aucopt.running.calibration import platt, undo_thinning
from aucopt.running.cautions import direction_cautions
from aucopt.running.held_out import TRAINING_ROWS
from aucopt.running.result import Result


def take_column(result: Result, table: Table, split: Split) -> None:
    """Fill a run's result with the scores in an existing column of the table, in place of a fit's.

    Rows with no score are left out. It raises if the other rows make no pair.
    """
    record, parts = result.record, result.parts
    column, values = record.objective, table.scores[record.objective]
    sides = {}
    for name, rows in zip(PARTS, (split.train, split.test), strict=True):
        known = rows[~np.isnan(values[rows])]
        if table.pairs_among(known).exist:
            sides[name] = known, values[known]
    if not sides:
        raise InputError(f"The score {column!r} is missing for a whole class, or in every pair.")
    take_scores(result, table, sides)
    record.add_cautions(direction_cautions(column, [*parts.values()][-1]))
    record.is_random = False
    if result.wants_stability and len(parts) == 2:
        train, test, untested = values[split.train], values[split.test], values[split.untested]
        record.stability = measuring.stability(table, split, train, test, untested)
    if result.is_reviewed and "test" in parts and table.target.kind.has_probabilities:
        record.review = _review(table, split, column, parts.get("train"), parts["test"])


def take_scores(result: Result, table: Table, sides: Sides) -> None:
    """Fill a run's result with given scores of its training and test rows."""
    record, parts = result.record, result.parts
    for name, (rows, scores) in sides.items():
        parts[name] = measuring.scored(table, rows, scores)
    record.fit_seconds, record.converged = 0.0, True
    record.no_model_reason = f"{record.objective} is an existing score."
    record.split.n_train_scored = len(parts["train"].rows) if "train" in parts else 0


def _review(
    table: Table, split: Split, column: str, train: Scores | None, test: Scores
) -> Review | None:
    """Return how well an existing score, read as a probability, matches the test outcomes.

    A score that is no probability is calibrated on the training rows, or gives None if there are
    none.
    """
    if to_probability := own_probabilities(table.scores[column]):
        return review(test, to_probability(test.scores), "nothing: it is a probability already")
    if train is None:
        return None
    train = train.as_classes()
    fitted = platt(train.target.positive, train.scores, train.weights, TRAINING_ROWS)
    fitted = undo_thinning(fitted, split, table)
    probabilities = expit(fitted["slope"] * test.scores + fitted["offset"])
    return review(test, probabilities, fitted["fitted_on"])


def own_probabilities(existing: Floats) -> Callable[[Floats], Floats] | None:
    """Return a function from a score column to probabilities, or None if it does not hold any.

    A score for which lower is riskier was negated when it was loaded.
    """
    known = existing[~np.isnan(existing)]
    if np.isin(known, (-1, 0, 1)).all():
        return None
    if known.min() >= 0 and known.max() <= 1:
        return np.asarray
    if known.min() >= -1 and known.max() <= 0:
        return lambda scores: 1 + scores
    return None
