"""From a target column to ordered values, or with an event column to censored times."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats
from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError, check_number, counted, listing
from aucopt.core.messages import CellValue, Message
from aucopt.core.spelling import loosely
from aucopt.data.error_parts import check_setting, quoted_cells
from aucopt.data.names import folded, name_list
from aucopt.data.parsing.cells import Cells
from aucopt.data.parsing.dates import date_as_number
from aucopt.data.parsing.labels import NO, Labels, read_labels, refuse_notes_among_rows
from aucopt.data.parsing.many import read_classes, read_many_labels
from aucopt.data.roles import Roles
from aucopt.pairs.target import CensoredTarget, OrderedTarget

# In a column with such a name, 1 may well mean that nothing happened.
_MAY_BE_REVERSED = re.compile(
    r"(?i)cens|cnsr|alive|surviv|living|(?<!in)active|still|stay|remain|retain|ongoing|current|"
    r"employed|working|running|(^|[\W_])(not?|open)([\W_]|$)|[\W_]free$"
)


_FOR_ONE_SCORE = ("event", "within", "scores", "increasing", "decreasing")


def read_target(
    frame: pd.DataFrame, named: dict[str, list[str]], roles: Roles, cells: Cells
) -> Labels:
    """Two classes, unless the roles declare another kind of target."""
    column, positive = frame[named["target"][0]], roles.positive
    order, event = _declared_order(roles.ordered, cells), next(iter(named["event"]), None)
    if roles.horizon is not None and event is None:
        raise InputError(
            cells.setting("horizon"),
            " is for censored times; name ",
            cells.setting("event"),
            " too.",
        )
    if len(named["target"]) > 1 or roles.multi_class is not None:
        is_labels = len(named["target"]) > 1
        unfit = [key for key in _FOR_ONE_SCORE if named[key]] + ["ordered"] * (order is not None)
        other = "multi_class" if is_labels else "positive"
        if unfit := unfit + [other] * (getattr(roles, other) is not None):
            what = "labels" if is_labels else "classes"
            raise InputError(cells.setting(unfit[0]), f" does not go with many {what}; remove it.")
        if is_labels:
            refuse_notes_among_rows(frame, column, cells.categories(column), cells)
            return read_many_labels(frame[named["target"]], positive, cells)
    if event is not None:
        if order is not None:
            raise InputError(
                "Times are in order already: give ", cells.setting("event"), " without ordered."
            )
        labels = censored_times(column, frame[event], positive, cells)
        if roles.horizon is None:
            return labels
        return _at_horizon(labels, roles.horizon, cells.categories(frame[event]), cells)
    if order is not None:
        if positive is not None:
            raise InputError(
                "An ordered target has no positive class; remove ", cells.setting("positive"), "."
            )
        return _ordered(column, order, cells)
    classes = cells.categories(column)
    refuse_notes_among_rows(frame, column, classes, cells)
    if roles.multi_class is not None:
        return read_classes(column, classes, roles.multi_class, cells)
    return read_labels(column, classes, positive, cells)


def _declared_order(ordered: Any, cells: Cells) -> list[str] | None:
    """The grades from the lowest up; empty for the column's own order, and None for no order."""
    grades = name_list(ordered)
    if ordered is None or [*map(folded, grades)] == ["false"]:
        return None
    if [*map(folded, grades)] == ["true"]:
        return []
    if len(grades) < 2 or isinstance(ordered, set | frozenset | dict):
        raise InputError(
            cells.setting("ordered"),
            " is true for numbers, or a list of the grades from lowest to highest, "
            f"not {ordered!r}.",
        )
    return grades


def _ordered(column: pd.Series, order: list[str], cells: Cells) -> Labels:
    if not order and getattr(column.dtype, "ordered", False):
        order = list(
            replace(cells, keep_default_na=False)
            .categories(column.cat.categories.to_series())
            .dropna()
        )
    if order:
        values = places_in(column, order, cells)
    else:
        advice = Message(
            "; grades are listed in ", cells.setting("ordered"), ", from lowest to highest"
        )
        values = cells.numbers(column, advice)
    labelled = ~np.isnan(values)
    values = values[labelled]
    if not len(values) or np.ptp(values) == 0:
        raise InputError(f"The target {column.name!r} needs two different values or more.")
    low, high = (order[int(end)] if order else f"{end:g}" for end in (values.min(), values.max()))
    notes = _left_out(column, labelled, "no target", cells)
    return Labels(labelled, OrderedTarget(values), (low, high), notes, order=order or None)


def places_in(column: pd.Series, order: list[str], cells: Cells) -> Floats:
    """Each row's place in the order. A listed grade such as NA is no missing value."""
    literal = replace(cells, keep_default_na=False, na_values=[])
    grades, found = list(literal.categories(pd.Series(order))), literal.categories(column)
    if len(set(grades)) < len(grades) or pd.isna(grades).any():
        raise InputError(
            cells.setting("ordered"), f" must list each grade once: {listing(order, 30)}."
        )
    known = [_place(grade, grades) for grade in found.categories]
    places = np.append(known, np.nan)[found.codes]
    strange = np.isnan(places) & (cells.categories(column).codes >= 0)
    if strange.any():
        raise InputError(
            f"The target {column.name!r} holds ",
            quoted_cells(found[strange].unique()),
            ", which ",
            cells.setting("ordered"),
            f" does not list. Add each in its place, or to {cells.prefix}na_values if it means "
            "missing.",
        )
    return places


def _place(grade: str, grades: list[str]) -> float:
    """Letter case, and the spelling of a number, count only where they tell grades apart."""

    if grade in grades:
        return grades.index(grade)
    alike = [place for place, listed in enumerate(grades) if loosely(listed) == loosely(grade)]
    return alike[0] if len(alike) == 1 else np.nan


def censored_times(
    column: pd.Series, event: pd.Series, positive: object, cells: Cells, known: Sequence[str] = ()
) -> Labels:
    """`known` are the events that a model was trained on, which later rows need not hold."""
    times = _lengths(column, cells)
    events = _events(event, positive, times, cells, known)
    has_time = ~np.isnan(times)
    _refuse_one_sided_gaps(column, ~has_time[events.labelled], events.target.positive)
    labelled = has_time & events.labelled
    doubts = events.doubts + _left_out(column, has_time | ~events.labelled, "no time", cells)
    happened = events.target.positive[has_time[events.labelled]]
    target = CensoredTarget(times[labelled], happened)
    return replace(events, labelled=labelled, target=target, doubts=doubts, classes=None)


def _at_horizon(labels: Labels, given: Any, outcomes: pd.Categorical, cells: Cells) -> Labels:
    with suppress(ValueError):
        given = float(given) if isinstance(given, str) else given
    check_setting(check_number, cells.setting("horizon"), given)
    assert isinstance(labels.target, CensoredTarget)
    target = replace(labels.target, horizon=float(given))
    if not all(map(np.any, target.by_horizon(given))):
        raise InputError(
            f"There is no {target.missing_side(None)}. The times run from ",
            CellValue(f"{target.times.min():g}"),
            " to ",
            CellValue(f"{target.times.max():g}"),
            "; give a ",
            cells.setting("horizon"),
            " among them, in their unit.",
        )
    doubts = []
    if len(outcomes.categories) > len(labels.positives) + 1:
        text = (
            "Several outcomes count as censored. If one of them rules the event out, it competes, "
            "and the risks by the horizon are too high."
        )
        doubts.append(Caution(text))
    return replace(labels, target=target, doubts=labels.doubts + doubts)


def _lengths(column: pd.Series, cells: Cells) -> Floats:
    need = Message("with ", cells.setting("event"), ", the target holds lengths of time")
    is_dated = column.dtype.kind == "M" or cells.holds_dates(column)
    times = np.empty(0) if is_dated else cells.numbers(column, Message("; ", need))
    if is_dated or date_as_number(times[~np.isnan(times)]):
        raise InputError(
            f"The target {column.name!r} holds dates, but ",
            need,
            ". Subtract each row's start from its end.",
        )
    if (times < 0).any():
        raise InputError(cells.describe(column, times < 0), ", but a time cannot be negative.")
    return times


def _refuse_one_sided_gaps(column: pd.Series, is_blank: Flags, happened: Flags) -> None:
    """Leaving out rows of one outcome alone would change every figure."""
    sides = {"events": is_blank[happened], "censored rows": is_blank[~happened]}
    for (name, own), other in zip(sides.items(), [*sides.values()][::-1], strict=True):
        if len(own) and len(other) and own.sum() >= 10 and own.mean() > 0.1 + 4 * other.mean():
            raise InputError(
                f"The time {column.name!r} is empty for {own.mean():.0%} of the {name}, and for "
                f"{other.mean():.0%} of the others. Leaving them out would bend the result: give "
                "each the time for which it was followed, or remove them yourself."
            )


def _events(
    column: pd.Series, positive: object, times: Floats, cells: Cells, known: Sequence[str]
) -> Labels:
    found = cells.categories(column)
    held = set(map(folded, found.categories))
    if not held:
        raise InputError(f"The event column {column.name!r} is empty.")
    if positive is None:
        ones = [name for name in found.categories if name in ("1", "true")]
        is_plain = held <= {"0", "1", "false", "true"}
        if is_plain and not ones:
            raise InputError(
                f"The event column {column.name!r} holds only ",
                quoted_cells(found.categories),
                ", so there is no event to learn from. If that is the event, name it with ",
                cells.setting("positive"),
                ".",
            )
        is_named_oddly = _MAY_BE_REVERSED.search(str(column.name))
        if not is_plain or is_named_oddly or _end_together(times, found.isin(ones)):
            raise InputError(
                f"Say which value of {column.name!r} means that the event happened, with ",
                cells.setting("positive"),
                ". The values are ",
                quoted_cells(found.categories),
                ".",
            )
        positive = ones
    events = read_labels(column, found, positive, cells, "event column", known)
    blank = ~events.labelled & ~np.isnan(times)
    if not held & NO and blank.sum() > (~events.target.positive).sum():
        raise InputError(
            cells.describe(column, blank),
            ". If an empty cell means that the time is censored, fill it in, as with 0; if the "
            "outcome is unknown, remove those rows.",
            cells.marker_advice(column, blank),
        )
    return events


def _end_together(times: Floats, marked: Flags) -> bool:
    """Rows that last to the end of a study are censored, so their mark is not the event's."""
    last = times == np.nanmax(times, initial=0)
    return bool(
        last.sum() >= max(10, 0.05 * len(times)) and marked[last].all() and not marked.all()
    )


def _left_out(column: pd.Series, kept: Flags, lack: str, cells: Cells) -> list[Caution]:
    if kept.all():
        return []
    advice = cells.marker_advice(column, ~kept)
    return [Caution(f"Left out {counted(int((~kept).sum()), 'row')} with {lack}.{advice}", "rows")]
