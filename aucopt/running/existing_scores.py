"""A score that the table already holds, taken as a run that fits nothing."""

import numpy as np

from aucopt.core.errors import InputError
from aucopt.data.splits import Split
from aucopt.data.table import Table
from aucopt.running import calibration, measuring
from aucopt.running.result import Result


def take_existing(result: Result, table: Table, split: Split) -> None:
    record, parts = result.record, result.parts
    column, values = record.objective, table.scores[record.objective]
    for name, rows in (("train", split.train), ("test", split.test)):
        known = rows[~np.isnan(values[rows])]
        scored = measuring.scored(table, known, values[known])
        if scored.has_pairs:
            parts[name] = scored
    if not parts:
        raise InputError(f"The score {column!r} is missing for a whole class, or in every pair.")
    train, last = parts.get("train"), [*parts.values()][-1]
    record.fit_seconds, record.converged, record.is_random = 0.0, True, False
    record.no_model_reason = f"{column} is an existing score."
    record.split.n_train_scored = len(train.rows) if train else 0
    record.add_cautions(measuring.reversed_score(column, last))
    if result.wants_stability and len(parts) == 2:
        sides = (values[rows] for rows in (split.train, split.test, split.untested))
        record.stability = measuring.stability(table, split, *sides)
    if result.is_reviewed and "test" in parts and table.target.kind.has_probabilities:
        record.review = calibration.review_existing(table, split, column, train, last)
