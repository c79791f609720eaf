"""Decide which of a table's columns are features, and parse each as numbers or categories."""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats, Indices
from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError
from aucopt.core.messages import Message, Setting
from aucopt.core.privacy import common_names
from aucopt.data.identifiers import is_row_id, unit_numbers
from aucopt.data.parsing.cells import Cells
from aucopt.data.roles import PER_ROW

Values: TypeAlias = Floats | pd.Categorical


@dataclass
class Columns:
    """A table's parsed feature columns, and an account of the columns that were left out.

    `unused` are the columns that the user dropped, which can still show that rows belong together.
    `ids` gives a number to each row, for each column that is a recurring id. `left_out` maps a
    reason, as the parts of a message, to the names of its columns.
    """

    features: dict[str, Values] = field(default_factory=dict)
    unused: dict[str, Values] = field(default_factory=dict)
    ids: dict[str, Indices] = field(default_factory=dict)
    left_out: dict[tuple[str | Setting, ...], list[str]] = field(default_factory=dict)
    about_row_ids: list[Message] = field(default_factory=list)
    doubts: list[Caution] = field(default_factory=list)

    @property
    def notes(self) -> list[str]:
        """Return a sentence for each reason to leave columns out, naming those columns."""
        return [str(message) for message in self._about_left_out()]

    @property
    def reasons(self) -> list[Message]:
        """Return the sentences that say why columns were left out, row ids included."""
        return self._about_left_out() + self.about_row_ids

    def _about_left_out(self) -> list[Message]:
        return [
            Message(f"Left out {', '.join(map(repr, names))}: ", *why, ".")
            for why, names in self.left_out.items()
        ]

    def numbers(self, with_unused: bool = False) -> dict[str, Floats]:
        """Return the numeric feature columns by name; `with_unused` adds those the user dropped."""
        every = self.features | (self.unused if with_unused else {})
        return {name: values for name, values in every.items() if isinstance(values, np.ndarray)}

    def leave_out(self, name: str, *why: str | Setting) -> None:
        """Record that a column is not used as a feature, and why."""
        self.left_out.setdefault(why, []).append(name)


def typed_columns(frame: pd.DataFrame, cells: Cells, named: dict[str, list[str]]) -> Columns:
    """Parse a table's feature columns, leaving out ids, dates and columns that have a role.

    `named` lists the columns of each role.
    """
    found = Columns()
    role_of: dict[str, str] = {}
    for role in PER_ROW:
        role_of |= dict.fromkeys(named[role], f"the {role} column")
    role_of |= dict.fromkeys(named["scores"], "compared as an existing score")
    drop, keep, categorical = set(named["drop"]), set(named["keep"]), set(named["categorical"])
    for name, column in frame.items():
        is_empty_and_unnamed = not name and not len(cells.text(column).drop_null())
        if name in named["target"] or is_empty_and_unnamed:
            continue
        if name in role_of:
            found.leave_out(name, role_of[name])
        elif not name:
            found.leave_out(name, "no name in the header")
        elif name in drop or (keep and name not in keep):
            found.leave_out(name, "as asked")
            plain = cells.plain_numbers(column)
            if plain is not None:
                found.unused[name] = plain
            elif not cells.holds_dates(column):
                found.unused[name] = cells.categories(column)
        else:
            values_or_reason = _parse_feature(column, cells, name in categorical)
            if isinstance(values_or_reason, str):
                found.leave_out(name, values_or_reason)
            else:
                found.features[name] = values_or_reason
    _set_ids_aside(found, cells, named)
    for name, values in found.features.items():
        if isinstance(values, pd.Categorical):
            cells.refuse_errors(frame[name], values)
            found.doubts += _caution_about_letter_case(name, values)
    return found


def _parse_feature(column: pd.Series, cells: Cells, categorical: bool) -> Values | str:
    """Return a column as numbers or categories, or else the reason why it is no feature."""
    if not categorical:
        plain = cells.plain_numbers(column)
        if plain is None and cells.holds_dates(column):
            return "dates, which are not features"
        if plain is not None or cells.holds_numbers(column):
            advice = Message("; a column of codes belongs in ", cells.setting("categorical"))
            numbers = cells.numbers(column, advice, plain)
            return "no values" if np.isnan(numbers).all() else numbers
    values = cells.categories(column)
    return values if len(values.categories) else "no values"


def _set_ids_aside(found: Columns, cells: Cells, named: dict[str, list[str]]) -> None:
    """Remove id columns from the features, and record the ids that recur, such as a customer's.

    Recurring ids are not looked for if the user has named the groups. A column whose type or use
    the user has declared is never an id.
    """
    declared = {
        *named["categorical"],
        *named["numeric"],
        *named["increasing"],
        *named["decreasing"],
        *named["segment"],
    }
    typed = dict(found.features)
    for name, values in (typed | found.unused).items():
        if name in declared:
            continue
        if not (named["group"] or named["within"]):
            others = (other for key, other in typed.items() if key != name)
            numbers = unit_numbers(name, values, others)
            if numbers is not None:
                found.ids[name] = numbers
        if name in typed and _note_if_id(found, name, len(typed) == 1, cells):
            del found.features[name]


def _note_if_id(found: Columns, name: str, is_alone: bool, cells: Cells) -> bool:
    """Tell whether a column is an id or free text, and if so record why it is no feature.

    Refuse a column of sorted, distinct whole numbers, which could be an id or an amount.
    """
    values = found.features[name]
    if name in found.ids:
        found.leave_out(name, "an id")
        return True
    if isinstance(values, pd.Categorical):
        is_unique = len(values.categories) > max(20, (values.codes >= 0).sum() / 2)
        if is_unique:
            option = cells.setting("categorical")
            found.leave_out(
                name, "mostly unique text, like an ID or a comment (", option, " keeps it)"
            )
        return bool(is_unique)
    is_id = is_row_id(name, values, is_alone)
    if is_id is None:
        raise InputError(
            f"Column {name!r} holds whole numbers that all differ, in sorted order. If it is a "
            "row ID, list it in ",
            cells.setting("drop"),
            "; if it is an amount, in ",
            cells.setting("numeric"),
            ".",
        )
    if is_id:
        option = cells.setting("numeric")
        reason = Message(f"Left out {name!r}: it looks like a row ID (", option, " keeps it).")
        found.about_row_ids.append(reason)
        found.doubts.append(Caution(str(reason), "rows"))
    return is_id


def _caution_about_letter_case(name: str, values: pd.Categorical) -> list[Caution]:
    """Return a caution if some of a column's categories differ only in letter case."""
    twins = values.categories[values.categories.str.casefold().duplicated(keep=False)]
    if not len(twins):
        return []
    shown = common_names(values.value_counts()[twins].to_dict(), 4)
    text = f"Column {name!r} has categories that differ only in letter case, kept apart: {shown}."
    return [Caution(text)]
