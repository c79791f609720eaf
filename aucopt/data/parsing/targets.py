"""Parse the target of a table: classes, labels, ordered values or censored times."""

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
from aucopt.data.error_parts import quoted_cells
from aucopt.data.names import folded, name_list
from aucopt.data.parsing.cells import Cells
from aucopt.data.parsing.class_names import cautions_on_spelling
from aucopt.data.parsing.dates import date_as_number
from aucopt.data.parsing.labels import NO, Labels, read_labels, refuse_notes_among_rows
from aucopt.data.parsing.many import read_classes, read_many_labels
from aucopt.data.roles import Roles
from aucopt.pairs.many import MOST_OUTPUTS
from aucopt.pairs.target import CensoredTarget, OrderedTarget

# In a column with such a name, 1 may well mean that nothing happened.
_MAY_BE_REVERSED = re.compile(
    r"(?i)cens|cnsr|alive|surviv|living|(?<!in)active|still|stay|remain|retain|ongoing|current|"
    r"employed|working|running|(^|[\W_])(not?|open)([\W_]|$)|[\W_]free$"
)
# These roles need one score for each row, which many classes or labels do not have.
_FOR_ONE_SCORE = ("event", "within", "scores", "increasing", "decreasing")


def read_target(
    frame: pd.DataFrame, named: dict[str, list[str]], roles: Roles, cells: Cells
) -> Labels:
    """Parse a table's target as two classes, unless the roles declare another kind of target.

    `named` lists the columns of each role.
    """
    column = frame[named["target"][0]]
    positive = roles.positive
    order = _declared_order(roles.ordered, cells)
    event = named["event"][0] if named["event"] else None
    if roles.horizon is not None and event is None:
        raise InputError(
            cells.setting("horizon"),
            " is for censored times; name ",
            cells.setting("event"),
            " too.",
        )
    has_many_labels = len(named["target"]) > 1
    if has_many_labels or roles.multi_class is not None:
        _refuse_roles_for_one_score(named, roles, order is not None, cells)
    if has_many_labels:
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
        return _with_horizon(labels, roles.horizon, cells.categories(frame[event]), cells)
    if order is not None:
        if positive is not None:
            raise InputError(
                "An ordered target has no positive class; remove ", cells.setting("positive"), "."
            )
        return _read_ordered(column, order, cells)
    classes = _class_of_each_row(column, roles, cells)
    refuse_notes_among_rows(frame, column, classes, cells)
    cautions = (
        cautions_on_spelling(column, classes) if len(classes.categories) <= MOST_OUTPUTS else []
    )
    if roles.multi_class is not None:
        labels = read_classes(column, classes, roles.multi_class, cells)
    else:
        literal = replace(cells, keep_default_na=False) if "NA" in classes.categories else cells
        labels = read_labels(column, classes, positive, literal)
    return replace(labels, doubts=labels.doubts + cautions)


def _class_of_each_row(column: pd.Series, roles: Roles, cells: Cells) -> pd.Categorical:
    """Parse a column of classes. In a DataFrame, which has NaN for blanks, "NA" may be a class.

    It is one among many classes, or as one of the two that the user compares.
    """
    classes = cells.categories(column)
    if not cells.are_in_memory or "NA" in cells.na_values or column.dtype.kind in "biuf":
        return classes
    is_na = (column == "NA").fillna(False).to_numpy(bool)
    is_wanted = len(classes.categories) == 1 or "NA" in name_list(roles.positive)
    if is_na.any() and "NA" not in classes.categories and (roles.multi_class or is_wanted):
        classes = classes.add_categories("NA")
        classes[is_na] = "NA"
    return classes


def _refuse_roles_for_one_score(
    named: dict[str, list[str]], roles: Roles, is_ordered: bool, cells: Cells
) -> None:
    """Refuse the roles that do not go with a multi-class or multi-label target."""
    has_many_labels = len(named["target"]) > 1
    unfit = [role for role in _FOR_ONE_SCORE if named[role]]
    if is_ordered:
        unfit.append("ordered")
    if has_many_labels and roles.multi_class is not None:
        unfit.append("multi_class")
    if not has_many_labels and roles.positive is not None:
        unfit.append("positive")
    if unfit:
        what = "labels" if has_many_labels else "classes"
        raise InputError(cells.setting(unfit[0]), f" does not go with many {what}; remove it.")


def _declared_order(ordered: Any, cells: Cells) -> list[str] | None:
    """Return the grades that the option ``ordered`` lists, from lowest to highest.

    The list is empty if the column's own order holds. None means that the target is not ordered.
    """
    grades = name_list(ordered)
    words = [folded(grade) for grade in grades]
    if ordered is None or words == ["false"]:
        return None
    if words == ["true"]:
        return []
    if len(grades) < 2 or isinstance(ordered, set | frozenset | dict):
        raise InputError(
            cells.setting("ordered"),
            " is true for numbers, or a list of the grades from lowest to highest, "
            f"not {ordered!r}.",
        )
    return grades


def _read_ordered(column: pd.Series, order: list[str], cells: Cells) -> Labels:
    """Parse an ordered target: the listed grades, an ordered categorical, or numbers.

    Rows with no value are left out. Refuse a target with fewer than two different values.
    """
    if not order and getattr(column.dtype, "ordered", False):
        literal = replace(cells, keep_default_na=False)
        order = list(literal.categories(column.cat.categories.to_series()).dropna())
    if order:
        values = places_in(column, order, cells)
        if (numbers := _as_rising_numbers(order)) is not None:
            # Numbers keep their values, which NDCG takes for gains.
            values = np.append(numbers, np.nan)[np.nan_to_num(values, nan=-1).astype(int)]
            order = []
    else:
        advice = Message(
            "; grades are listed in ", cells.setting("ordered"), ", from lowest to highest"
        )
        values = cells.numbers(column, advice)
    labelled = ~np.isnan(values)
    values = values[labelled]
    if not len(values) or np.ptp(values) == 0:
        raise InputError(f"The target {column.name!r} needs two different values or more.")
    if order:
        ends = (order[int(values.min())], order[int(values.max())])
    else:
        ends = (f"{values.min():g}", f"{values.max():g}")
    notes = _note_rows_left_out(column, labelled, "no target", cells)
    return Labels(labelled, OrderedTarget(values), ends, notes, order=order or None)


def _as_rising_numbers(grades: list[str]) -> Floats | None:
    """Return listed grades as numbers, if they are rising numbers other than their own places."""
    numbers = pd.to_numeric(pd.Series(grades), errors="coerce").to_numpy(float)
    are_rising = np.isfinite(numbers).all() and (np.diff(numbers) > 0).all()
    return numbers if are_rising and (numbers != np.arange(len(numbers))).any() else None


def places_in(column: pd.Series, order: list[str], cells: Cells) -> Floats:
    """Return the position of each row's grade in `order`, from 0, with NaN where missing.

    A grade that is listed, such as NA, does not count as missing. An unlisted grade is refused.
    """
    literal = replace(cells, keep_default_na=False, na_values=[])
    grades = list(literal.categories(pd.Series(order)))
    found = literal.categories(column)
    if len(set(grades)) < len(grades) or pd.isna(grades).any():
        raise InputError(
            cells.setting("ordered"), f" must list each grade once: {listing(order, 30)}."
        )
    known = [_place_of_grade(grade, grades) for grade in found.categories]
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


def _place_of_grade(grade: str, grades: list[str]) -> float:
    """Return a grade's position in the list of an ordered target's grades, or NaN if absent.

    A grade that differs only in letter case or as 01 from 1 counts, if it matches just one.
    """

    if grade in grades:
        return grades.index(grade)
    alike = [place for place, listed in enumerate(grades) if loosely(listed) == loosely(grade)]
    return alike[0] if len(alike) == 1 else np.nan


def censored_times(
    column: pd.Series, event: pd.Series, positive: object, cells: Cells, known: Sequence[str] = ()
) -> Labels:
    """Parse a column of durations and a column of events as a survival target.

    `known` are the values for an event that a model was trained on, which later rows need not hold.
    """
    times = _read_durations(column, cells)
    events = _read_events(event, positive, times, cells, known)
    has_time = ~np.isnan(times)
    _refuse_one_sided_gaps(column, ~has_time[events.labelled], events.target.positive)
    labelled = has_time & events.labelled
    doubts = events.doubts + _note_rows_left_out(
        column, has_time | ~events.labelled, "no time", cells
    )
    happened = events.target.positive[has_time[events.labelled]]
    target = CensoredTarget(times[labelled], happened)
    return replace(events, labelled=labelled, target=target, doubts=doubts, classes=None)


def _with_horizon(labels: Labels, given: Any, outcomes: pd.Categorical, cells: Cells) -> Labels:
    """Return a parsed survival target with its horizon set: the time by which an event counts.

    Refuse a horizon that no event precedes, or that no row is known to reach without one.
    """
    if isinstance(given, str):
        with suppress(ValueError):  # The next check refuses text that is no number.
            given = float(given)
    check_number(cells.setting("horizon"), given)
    assert isinstance(labels.target, CensoredTarget)
    target = replace(labels.target, horizon=float(given))
    had_event, had_none = target.by_horizon(given)
    if not (had_event.any() and had_none.any()):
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


def _read_durations(column: pd.Series, cells: Cells) -> Floats:
    """Parse survival times as lengths of time. Refuse dates and negative numbers."""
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
    """Refuse survival times that are missing far more often for one outcome than for the other."""
    of_events = is_blank[happened]
    of_censored = is_blank[~happened]
    if not len(of_events) or not len(of_censored):
        return
    for name, own, other in (
        ("events", of_events, of_censored),
        ("censored rows", of_censored, of_events),
    ):
        if own.sum() >= 10 and own.mean() > 0.1 + 4 * other.mean():
            raise InputError(
                f"The time {column.name!r} is empty for {own.mean():.0%} of the {name}, and for "
                f"{other.mean():.0%} of the others. Leaving them out would bend the result: give "
                "each the time for which it was followed, or remove them yourself."
            )


def _read_events(
    column: pd.Series, positive: object, times: Floats, cells: Cells, known: Sequence[str]
) -> Labels:
    """Parse the event column of survival data. Refuse it if the value for an event is in doubt."""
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
        if not is_plain or is_named_oddly or _marks_the_end_of_study(times, found.isin(ones)):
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


def _marks_the_end_of_study(times: Floats, marked: Flags) -> bool:
    """Tell whether the supposed events of survival data look like the censored rows instead.

    They do if many rows last to the longest time, and all of those are `marked`.
    """
    # Rows that last to the end of a study are censored, so their mark cannot mean an event.
    last = times == np.nanmax(times, initial=0)
    return bool(
        last.sum() >= max(10, 0.05 * len(times)) and marked[last].all() and not marked.all()
    )


def _note_rows_left_out(column: pd.Series, kept: Flags, lack: str, cells: Cells) -> list[Caution]:
    """Return a list with one caution that counts the rows not `kept`, or [] if all are kept.

    `lack` says what those rows have, such as "no time".
    """
    if kept.all():
        return []
    advice = cells.marker_advice(column, ~kept)
    return [Caution(f"Left out {counted(int((~kept).sum()), 'row')} with {lack}.{advice}", "rows")]
