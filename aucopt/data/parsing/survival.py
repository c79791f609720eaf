"""Parse a target of censored times: the durations, the events, and any horizon."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats
from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError, check_number
from aucopt.core.messages import CellValue, Message
from aucopt.core.privacy import common_names
from aucopt.core.spelling import loosely
from aucopt.data.error_parts import quoted_cells
from aucopt.data.names import folded, name_list
from aucopt.data.parsing.cells import Cells
from aucopt.data.parsing.dates import date_as_number
from aucopt.data.parsing.labels import (
    NO,
    Labels,
    label_key,
    note_rows_left_out,
    read_labels,
    unpunctuated,
)
from aucopt.data.roles import Roles
from aucopt.pairs.target import CensoredTarget

# In a column with such a name, 1 may well mean that nothing happened.
_MAY_BE_REVERSED = re.compile(
    r"(?i)cens|cnsr|alive|surviv|living|(?<!in)active|still|stay|remain|retain|ongoing|current|"
    r"employed|working|running|(^|[\W_])(not?|open)([\W_]|$)|[\W_]free$"
)


def censored_times(
    column: pd.Series, event: pd.Series, roles: Roles, cells: Cells, known: Sequence[str] = ()
) -> Labels:
    """Parse a column of durations and a column of events as a survival target.

    `known` are the values for an event that a model was trained on. Later rows need not hold those,
    nor the competing events.
    """
    times = _read_durations(column, cells)
    events = _read_events(event, roles.positive, times, cells, known)
    has_time = ~np.isnan(times)
    _refuse_one_sided_gaps(column, ~has_time[events.labelled], events.target.positive)
    labelled = has_time & events.labelled
    doubts = events.doubts + note_rows_left_out(
        column, has_time | ~events.labelled, "no time", cells
    )
    happened = events.target.positive[has_time[events.labelled]]
    outcomes = cells.categories(event)[labelled]
    others = outcomes[~happened].remove_unused_categories()
    competing = _competing_values(event.name, others, roles, cells, are_later_rows=bool(known))
    doubts += _note_other_outcomes(others, competing, roles)
    competed = np.asarray(outcomes.isin(competing)) if competing else None
    target = CensoredTarget(times[labelled], happened, competing=competed)
    return replace(events, labelled=labelled, target=target, doubts=doubts, classes=None)


def _competing_values(
    name: str, others: pd.Categorical, roles: Roles, cells: Cells, are_later_rows: bool
) -> list[str]:
    """Return the values of an event column that the user calls competing, as the column has them.

    `others` are the outcomes of the rows without the event. At a horizon, refuse several kinds of
    them until the user says which compete, since the risks depend on that.
    """
    held = {_outcome_key(value) for value in others.categories}
    if roles.competing is None:
        if roles.horizon is not None and len(held) > 1:
            raise InputError(
                f"Besides the event, {name!r} holds ",
                quoted_cells(others.categories),
                ". List those that rule the event out, as death does a relapse, in ",
                cells.setting("competing"),
                " when you compare methods. If they all mean only that the follow-up ended, set it "
                "to [].",
            )
        return []
    wanted = set()
    for value in _listed_values(roles.competing, held):
        key = _outcome_key(cells.categories(pd.Series([value]))[0])
        if key not in held and not are_later_rows:
            raise InputError(
                cells.setting("competing"),
                f" lists {value!r}, which is not among the other outcomes in {name!r}: ",
                quoted_cells(others.categories),
                ".",
            )
        wanted.add(key)
    return [value for value in others.categories if _outcome_key(value) in wanted]


def _outcome_key(value: str) -> str:
    """Normalise an outcome for comparison, so that "Death." is "death", and 02 is 2."""
    return loosely(unpunctuated(label_key(value)))


def _listed_values(given: Any, held: Collection[str]) -> list[str]:
    """Turn the option ``competing`` into a list of values.

    A shell gives the text "[]" for none, and "a,b" for two, unless the column holds that very text.
    """
    if not isinstance(given, str) or _outcome_key(given) in held:
        return name_list(given)
    return [part.strip() for part in given.strip("[]").split(",") if part.strip()]


def _note_other_outcomes(
    others: pd.Categorical, competing: list[str], roles: Roles
) -> list[Caution]:
    """Say how the outcomes other than the event are counted, unless they are plain censoring."""
    counts = others.value_counts()
    if competing:
        names = common_names(counts[competing].to_dict())
        text = f"Competing events, which rule the event out: {names}."
        if censored := counts.drop(competing).to_dict():
            text += f" Counted as censored: {common_names(censored)}."
        if roles.horizon is None:
            text += " With no horizon, they end a row's follow-up as censoring does."
        return [Caution(text, "rows")]
    if len(set(map(_outcome_key, others.categories))) > 1:
        return [Caution(f"These all count as censored: {common_names(counts.to_dict())}.", "rows")]
    return []


def with_horizon(labels: Labels, given: Any, cells: Cells) -> Labels:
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
    return replace(labels, target=target)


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
                f"{other.mean():.0%} of the others. Leaving them out would bias the result. Give "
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
