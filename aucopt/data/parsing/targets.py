"""Parse the target of a table: classes, labels, ordered values or censored times."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError, listing
from aucopt.core.messages import Message
from aucopt.core.spelling import loosely
from aucopt.data.error_parts import quoted_cells
from aucopt.data.names import folded, name_list
from aucopt.data.parsing.cells import Cells
from aucopt.data.parsing.class_names import cautions_on_spelling
from aucopt.data.parsing.labels import (
    Labels,
    note_rows_left_out,
    read_labels,
    refuse_notes_among_rows,
)
from aucopt.data.parsing.many import read_classes, read_many_labels
from aucopt.data.parsing.survival import censored_times, with_horizon
from aucopt.data.roles import Roles
from aucopt.pairs.many import MOST_OUTPUTS
from aucopt.pairs.target import OrderedTarget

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
    for role in ("horizon", "competing"):
        if getattr(roles, role) is not None and event is None:
            raise InputError(
                cells.setting(role),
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
        labels = censored_times(column, frame[event], roles, cells)
        return labels if roles.horizon is None else with_horizon(labels, roles.horizon, cells)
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
        values, unlisted = places_in(column, order, cells)
        if unlisted:
            raise InputError(
                f"The target {column.name!r} holds ",
                quoted_cells(unlisted),
                ", which ",
                cells.setting("ordered"),
                f" does not list. Add each in its place, or to {cells.prefix}na_values if it means "
                "missing.",
            )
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
    notes = note_rows_left_out(column, labelled, "no target", cells)
    return Labels(labelled, OrderedTarget(values), ends, notes, order=order or None)


def _as_rising_numbers(grades: list[str]) -> Floats | None:
    """Return listed grades as numbers, if they are rising numbers other than their own places."""
    numbers = pd.to_numeric(pd.Series(grades), errors="coerce").to_numpy(float)
    are_rising = np.isfinite(numbers).all() and (np.diff(numbers) > 0).all()
    return numbers if are_rising and (numbers != np.arange(len(numbers))).any() else None


def places_in(column: pd.Series, order: list[str], cells: Cells) -> tuple[Floats, Counter[str]]:
    """Return the position of each row's grade in `order`, from 0, with NaN where missing.

    A grade that is listed, such as NA, does not count as missing. A grade that is not listed does,
    and the second result counts the rows of each such grade.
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
    return places, Counter(found[strange])


def _place_of_grade(grade: str, grades: list[str]) -> float:
    """Return a grade's position in the list of an ordered target's grades, or NaN if absent.

    A grade that differs only in letter case or as 01 from 1 counts, if it matches just one.
    """

    if grade in grades:
        return grades.index(grade)
    alike = [place for place, listed in enumerate(grades) if loosely(listed) == loosely(grade)]
    return alike[0] if len(alike) == 1 else np.nan
