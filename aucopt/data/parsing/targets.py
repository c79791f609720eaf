"""From a target column to ordered values, or with an event column to censored times."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats
from aucopt.core.errors import InputError, counted, listing
from aucopt.data.names import folded, name_list
from aucopt.data.numerals import NUMBER
from aucopt.data.parsing.cells import Cells
from aucopt.data.parsing.labels import Labels, read_labels, refuse_notes_among_rows

# In a column with such a name, 1 may well mean that nothing happened.
_MAY_BE_REVERSED = re.compile(r"(?i)cens|cnsr|alive|surviv|living")


def read_target(
    frame: pd.DataFrame,
    target: str,
    event: str | None,
    ordered: Any,
    positive: object,
    cells: Cells,
) -> Labels:
    """Two classes, unless there is an `event` column or the target is declared `ordered`."""
    column, prefix = frame[target], cells.prefix
    order = _declared_order(ordered, prefix)
    if event is not None:
        if order is not None:
            raise InputError(f"Times are in order already: give {prefix}event without ordered.")
        return _censored(column, frame[event], positive, cells)
    if order is not None:
        if positive is not None:
            raise InputError(f"An ordered target has no positive class; remove {prefix}positive.")
        return _ordered(column, order, cells)
    classes = cells.categories(column)
    refuse_notes_among_rows(frame, column, classes, cells)
    return read_labels(column, classes, positive, cells)


def _declared_order(ordered: Any, prefix: str) -> list[str] | None:
    """The grades from the lowest up; empty for the column's own order, and None for no order."""
    grades = name_list(ordered)
    if ordered is None or [*map(folded, grades)] == ["false"]:
        return None
    if [*map(folded, grades)] == ["true"]:
        return []
    if len(grades) < 2 or isinstance(ordered, set | frozenset | dict):
        raise InputError(
            f"{prefix}ordered is true for numbers, or a list of the grades from lowest to highest, "
            f"not {ordered!r}."
        )
    return grades


def _ordered(column: pd.Series, order: list[str], cells: Cells) -> Labels:
    if not order and getattr(column.dtype, "ordered", False):
        order = name_list(column.cat.categories)
    if order:
        values = _places(column, order, cells)
    else:
        advice = f"; grades are listed in {cells.prefix}ordered, from lowest to highest"
        values = cells.numbers(column, advice)
    labelled = ~np.isnan(values)
    values = values[labelled]
    if not len(values) or np.ptp(values) == 0:
        raise InputError(f"The target {column.name!r} needs two different values or more.")
    low, high = (order[int(end)] if order else f"{end:g}" for end in (values.min(), values.max()))
    notes = _left_out(column, labelled, "no target", cells)
    return Labels(labelled, None, (low, high), notes, values=values, order=order or None)


def _places(column: pd.Series, order: list[str], cells: Cells) -> Floats:
    """Each row's place in the order. A listed grade such as NA is no missing value."""
    literal = replace(cells, keep_default_na=False, na_values=[])
    grades, found = list(literal.categories(pd.Series(order))), literal.categories(column)
    if len(set(grades)) < len(grades) or pd.isna(grades).any():
        raise InputError(f"{cells.prefix}ordered must list each grade once: {listing(order, 30)}.")
    known = [_place(grade, grades) for grade in found.categories]
    places = np.append(known, np.nan)[found.codes]
    strange = np.isnan(places) & (cells.categories(column).codes >= 0)
    if strange.any():
        raise InputError(
            f"The target {column.name!r} holds {listing(found[strange].unique())}, which "
            f"{cells.prefix}ordered does not list. Add each in its place, or to "
            f"{cells.prefix}na_values if it means missing."
        )
    return places


def _place(grade: str, grades: list[str]) -> float:
    """Letter case, and the spelling of a number, count only where they tell grades apart."""

    def loosely(text: str) -> str | float:
        return float(text) if re.match(NUMBER, text) else folded(text)

    if grade in grades:
        return grades.index(grade)
    alike = [place for place, listed in enumerate(grades) if loosely(listed) == loosely(grade)]
    return alike[0] if len(alike) == 1 else np.nan


def _censored(column: pd.Series, event: pd.Series, positive: object, cells: Cells) -> Labels:
    times = cells.numbers(column, f"; with {cells.prefix}event, the target holds lengths of time")
    if (times < 0).any():
        raise InputError(f"{cells.describe(column, times < 0)}, but a time cannot be negative.")
    events = _events(event, positive, cells)
    has_time = ~np.isnan(times)
    labelled = has_time & events.labelled
    notes = events.notes + _left_out(column, has_time | ~events.labelled, "no time", cells)
    happened = events.positive[has_time[events.labelled]]
    return Labels(labelled, happened, events.names, notes, values=times[labelled])


def _events(column: pd.Series, positive: object, cells: Cells) -> Labels:
    found = cells.categories(column)
    held = set(map(folded, found.categories))
    if not held:
        raise InputError(f"The event column {column.name!r} is empty.")
    if positive is None:
        is_plain = held <= {"0", "1"} or held <= {"false", "true"}
        if not is_plain or _MAY_BE_REVERSED.search(str(column.name)):
            raise InputError(
                f"Say which value of {column.name!r} means that the event happened, with "
                f"{cells.prefix}positive. The values are {listing(found.categories)}."
            )
        positive = "1" if held <= {"0", "1"} else "true"
    if len(held) > 1:
        return read_labels(column, found, positive, cells, "event column")
    if held != {folded(cells.categories(pd.Series([str(positive)]))[0])}:
        raise InputError(
            f"The event column {column.name!r} holds only {listing(found.categories)}, so there "
            f"is no event to learn from. If that is the event, name it with {cells.prefix}positive."
        )
    labelled = found.codes >= 0  # No time is censored.
    names, notes = ("censored", found.categories[0]), _left_out(column, labelled, "no label", cells)
    return Labels(labelled, np.ones(labelled.sum(), bool), names, notes)


def _left_out(column: pd.Series, kept: Flags, lack: str, cells: Cells) -> list[str]:
    if kept.all():
        return []
    advice = cells.marker_advice(column, ~kept)
    return [f"Left out {counted(int((~kept).sum()), 'row')} with {lack}.{advice}"]
