"""A later table, as a stored model sees it."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError
from aucopt.data.datasets.frames import ColumnOptions, row_facts
from aucopt.data.names import match_columns
from aucopt.data.parsing.labels import Labels, read_labels
from aucopt.models.model import Model
from aucopt.models.new_rows import typed_rows
from aucopt.models.scoring import read_rows
from aucopt.models.training_spread import Spread, Training, column_spreads


@dataclass(frozen=True)
class LaterRows:
    """`facts` are the weights, groups and segments. `labels` cover the rows that have one."""

    features: Any
    scores: Floats
    facts: dict[str, Any]
    labels: Labels | None
    notes: list[str]


def later_rows(
    model: Model, data: Any, roles: ColumnOptions, prefix: str, **reading: Any
) -> LaterRows:
    further = [name for names in roles.named().values() for name in names]
    rows, cells = read_rows(model, data, further, prefix, **reading)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        features = typed_rows(rows, model.encoding, cells)
    if not features.shape[0]:
        raise InputError("The table has no rows.")
    # New categories get a column of their own in the report.
    notes = [
        str(found.message) for found in caught if "unseen in training" not in str(found.message)
    ]
    named = {
        key: names and match_columns(rows.columns, names, "The table")
        for key, names in roles.named().items()
    }
    labels = None
    for name in named["target"]:
        positive = model.labels[1] if roles.positive is None else roles.positive
        labels = read_labels(rows[name], cells.categories(rows[name]), positive, cells)
        notes += [
            note.replace("Left out", "AUC and calibration leave out") for note in labels.notes
        ]
    facts = row_facts(rows, cells, named, roles)
    return LaterRows(features, model.score_typed(features), facts, labels, notes)


def training_of(later: LaterRows) -> Training:
    """The rows as a reference, in place of those that the model was trained on."""
    weights, every = later.facts.get("weights"), np.arange(len(later.scores))
    return Training(
        Spread.of(later.scores, weights), column_spreads(later.features, every, weights)
    )
