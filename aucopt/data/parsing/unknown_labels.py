"""Blank the labels that stand for "unknown", which in a training loop are usually −1 or −100."""

import re
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags
from aucopt.core.cautions import Caution
from aucopt.core.errors import listing
from aucopt.core.spelling import spelt
from aucopt.data.names import name_list
from aucopt.data.numerals import matches
from aucopt.data.parsing.cells import Cells
from aucopt.data.roles import Roles
from aucopt.losses.unknown_labels import has_low_amounts

MARKERS = ["-100", "-1"]
# Grades are whole numbers, no further from 0 than this.
_HIGHEST_GRADE = 20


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
    markers = [] if has_low_amounts(numbers) else ["-100"]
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
    wanted = list(map(_marker_key, markers))
    numbers = pd.to_numeric(pd.Series(wanted, dtype=object), errors="coerce").dropna()
    columns, found = {}, set()
    for name, column in labels.items():
        values = column[column.isin(numbers)] if column.dtype.kind in "iuf" else column
        marks = [value for value in values.dropna().unique() if _marker_key(value) in wanted]
        if marks:
            found |= set(map(_marker_key, marks))
            column = _masked(column, column.isin(marks).to_numpy())
        columns[name] = column
    return pd.DataFrame(columns), [marker for marker in wanted if marker in found]


def _marker_key(value: object) -> str:
    return spelt(str(value)).lower()


def _masked(column: pd.Series, is_unknown: Flags) -> pd.Series:
    # As floats, long integers would be rounded.
    return (column.convert_dtypes() if column.dtype.kind in "iu" else column).mask(is_unknown)


def cautions_on_shared_markers(
    unlabelled: pd.DataFrame, features: pd.DataFrame, cells: Cells
) -> list[Caution]:
    """Return a caution if a word in `na_values` blanks both labels and categories of a feature.

    A word such as "open" may be listed for the target's sake, and be a real category elsewhere.
    `unlabelled` has the target's cells in the rows left out, and `features` the columns of text.
    """

    def words_in(column: pd.Series) -> set[str]:
        return set(map(_marker_key, column.dropna().unique()))

    listed = {_marker_key(marker) for marker in cells.na_values if re.search(r"[^\W\d]", marker)}
    in_target = {word for _, column in unlabelled.items() for word in words_in(column) & listed}
    if not in_target:
        return []
    return [
        Caution(
            f"{cells.prefix}na_values also makes {listing(sorted(shared))} a missing value of "
            f"{name!r}. If it is a real category there, empty those cells of the target instead."
        )
        for name, column in features.items()
        if (shared := words_in(column) & in_target)
    ]


def without_minus_100(
    frame: pd.DataFrame, named: dict[str, list[str]], roles: Roles, cells: Cells
) -> tuple[pd.DataFrame, list[Caution]]:
    """Blank each class, label, event or grade of −100, which in PyTorch means "unknown".

    Return the table and a caution. An amount of −100 may be real, so it stays. So does a −100 that
    the user has named, as the positive class for example. `named` lists the columns of each role.
    """
    listed = [*cells.na_values, *name_list(roles.positive), *name_list(roles.competing)]
    grades = name_list(roles.ordered)
    if not cells.keep_default_na or len(grades) > 1 or "-100" in map(spelt, listed):
        return frame, []
    names = named["event"] or named["target"]
    marks = {name: is_it for name in names if (is_it := _is_minus_100(frame[name], cells)).any()}
    if not marks:
        return frame, []
    name, is_real = next(iter(marks)), f"{cells.prefix}keep_default_na=false"
    others = frame[name][~marks[name]]
    if grades and spelt(grades[0]) == "true":
        numbers = pd.to_numeric(cells.text(others.drop_duplicates()).to_pandas(), errors="coerce")
        if has_low_amounts(numbers):
            return frame, []
        if ((numbers % 1 > 0) | (numbers.abs() > _HIGHEST_GRADE)).any():
            text = (
                f"-100 counts as the lowest amount of {name!r}, though it lies far below the "
                f"others. If it means unknown, list it in {cells.prefix}na_values; if not, "
                f"{is_real} says so."
            )
            return frame, [Caution(text)]
    elif len(names) == 1:
        values = _distinct_values(others.to_frame())
        if len(values) == 1 and not values <= {"0", "1", "false", "true"}:
            return frame, []  # It is one of two classes, as beside 100.
    frame = frame.copy(deep=False)
    for column, is_unknown in marks.items():
        frame[column] = _masked(frame[column], is_unknown)
    where = listing(marks, 5)
    text = f"-100 in {where} is taken to mean unknown. If it is a real value, set {is_real}."
    return frame, [Caution(text, "rows")]


def _is_minus_100(column: pd.Series, cells: Cells) -> Flags:
    if column.dtype.kind in "biuf":
        return column.to_numpy(float, na_value=np.nan) == -100
    # A long column has few distinct labels, and matching each cell would be slow.
    labels = column.drop_duplicates()
    return column.isin(labels[matches(cells.text(labels), r"^-100([.,]00?)?$")]).to_numpy()
