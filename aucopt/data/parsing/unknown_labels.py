"""Blank the labels that stand for "unknown", which in a training loop are usually −1 or −100."""

from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.cautions import Caution
from aucopt.core.spelling import spelt
from aucopt.data.names import name_list
from aucopt.data.parsing.cells import Cells

MARKERS = ["-100", "-1"]


def markers_among_classes(labels: pd.DataFrame, real: Any = None) -> list[str]:
    """Return those of −1 and −100 that mean "unknown" in some columns of classes or labels.

    Beside only one other value, −1 is the second class, as in the coding −1 and 1. `real` lists
    values that the user has named, and which therefore are classes.
    """
    values = _distinct_values(labels) - {"-100"}
    markers = MARKERS if len(values) > 2 else ["-100"]
    named = {spelt(name) for name in name_list(real)}
    return [marker for marker in markers if marker not in named]


def markers_among_amounts(labels: pd.Series) -> tuple[list[str], list[Caution]]:
    """Return ["-100"] if that value lies far below all other grades or amounts, or else [].

    A −1 is an ordinary number there. It gets a caution if no other value is negative.
    """
    numbers = pd.to_numeric(labels.astype(object), errors="coerce").to_numpy(float)
    negatives = set(np.unique(numbers[numbers < 0])) - {-100}
    markers = ["-100"] if min(negatives, default=0) > -50 else []
    text = (
        "A label of -1 counts as the lowest grade. If it means unknown, give na_values=[-1, -100]; "
        "if not, na_values=[] says so."
    )
    return markers, [Caution(text)] if negatives == {-1} else []


def _distinct_values(labels: pd.DataFrame) -> set[str]:
    columns = (Cells().categories(column.drop_duplicates()) for _, column in labels.items())
    return {value for column in columns for value in column.categories}


def blanked(labels: pd.DataFrame, markers: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """Return columns of labels with their `markers` made missing, and the markers that occurred."""
    wanted = [spelt(marker.strip()) for marker in markers]
    numbers = pd.to_numeric(pd.Series(wanted, dtype=object), errors="coerce").dropna()
    columns, found = {}, set()
    for name, column in labels.items():
        values = column[column.isin(numbers)] if column.dtype.kind in "iuf" else column
        marks = [value for value in values.dropna().unique() if spelt(str(value).strip()) in wanted]
        if marks:
            found |= {spelt(str(value).strip()) for value in marks}
            # As floats, long integers would be rounded.
            column = column.convert_dtypes() if column.dtype.kind in "iu" else column
            column = column.mask(column.isin(marks))
        columns[name] = column
    return pd.DataFrame(columns), [marker for marker in wanted if marker in found]
