"""Which of a table's columns are features, and of what type."""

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
    """`ids` number the rows by each id that recurs. `left_out` lists columns under the reason.

    `unused` have no role and are no features, but still say how the rows hang together.
    """

    features: dict[str, Values] = field(default_factory=dict)
    unused: dict[str, Values] = field(default_factory=dict)
    ids: dict[str, Indices] = field(default_factory=dict)
    left_out: dict[tuple[str | Setting, ...], list[str]] = field(default_factory=dict)
    about_row_ids: list[Message] = field(default_factory=list)
    doubts: list[Caution] = field(default_factory=list)

    @property
    def notes(self) -> list[str]:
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
        every = self.features | (self.unused if with_unused else {})
        return {name: values for name, values in every.items() if isinstance(values, np.ndarray)}

    def leave_out(self, name: str, *why: str | Setting) -> None:
        self.left_out.setdefault(why, []).append(name)


def typed_columns(frame: pd.DataFrame, cells: Cells, named: dict[str, list[str]]) -> Columns:
    found = Columns()
    role_of = {name: f"the {role} column" for role in PER_ROW for name in named[role]}
    role_of |= dict.fromkeys(named["scores"], "compared as an existing score")
    drop, keep, categorical = (set(named[key]) for key in ("drop", "keep", "categorical"))
    for name, column in frame.items():
        if name in named["target"] or (not name and not len(cells.text(column).drop_null())):
            continue
        if name in role_of or not name:
            found.leave_out(name, role_of.get(name, "no name in the header"))
        elif name in drop or (keep and name not in keep):
            found.leave_out(name, "as asked")
            plain = cells.plain_numbers(column)
            if plain is not None or not cells.holds_dates(column):
                found.unused[name] = cells.categories(column) if plain is None else plain
        elif isinstance(values := _typed(column, cells, name in categorical), str):
            found.leave_out(name, values)
        else:
            found.features[name] = values
    _set_ids_aside(found, cells, named)
    for name, values in found.features.items():
        if isinstance(values, pd.Categorical):
            cells.refuse_errors(frame[name], values)
            found.doubts += _case_twins(name, values)
    return found


def _typed(column: pd.Series, cells: Cells, categorical: bool) -> Values | str:
    """The column's values, or the reason for leaving it out."""
    plain = None if categorical else cells.plain_numbers(column)
    if not categorical and plain is None and cells.holds_dates(column):
        return "dates, which are not features"
    if not categorical and (plain is not None or cells.holds_numbers(column)):
        advice = Message("; a column of codes belongs in ", cells.setting("categorical"))
        numbers = cells.numbers(column, advice, plain)
        return "no values" if np.isnan(numbers).all() else numbers
    values = cells.categories(column)
    return values if len(values.categories) else "no values"


def _set_ids_aside(found: Columns, cells: Cells, named: dict[str, list[str]]) -> None:
    """Where the user has named the groups, an id that recurs is taken as it comes."""
    declared = {
        *named["categorical"],
        *named["numeric"],
        *named["increasing"],
        *named["decreasing"],
        *named["segment"],
    }
    typed, prefix = dict(found.features), cells.prefix
    for name, values in (typed | found.unused).items():
        if name in declared:
            continue
        if not (named["group"] or named["within"]):
            others = (other for key, other in typed.items() if key != name)
            if (numbers := unit_numbers(name, values, others)) is not None:
                found.ids[name] = numbers
        if name in typed and _is_no_feature(found, name, len(typed) == 1, prefix):
            del found.features[name]


def _is_no_feature(found: Columns, name: str, is_alone: bool, prefix: str) -> bool:
    """If so, the reason is noted."""
    values = found.features[name]
    if name in found.ids:
        found.leave_out(name, "an id")
        return True
    if isinstance(values, pd.Categorical):
        is_unique = len(values.categories) > max(20, (values.codes >= 0).sum() / 2)
        if is_unique:
            keeper = Setting(f"{prefix}categorical")
            found.leave_out(
                name, "mostly unique text, like an ID or a comment (", keeper, " keeps it)"
            )
        return bool(is_unique)
    is_id = is_row_id(name, values, is_alone)
    if is_id is None:
        raise InputError(
            f"Column {name!r} holds whole numbers that all differ, in sorted order. If it is a "
            "row ID, list it in ",
            Setting(f"{prefix}drop"),
            "; if it is an amount, in ",
            Setting(f"{prefix}numeric"),
            ".",
        )
    if is_id:
        keeper = Setting(f"{prefix}numeric")
        reason = Message(f"Left out {name!r}: it looks like a row ID (", keeper, " keeps it).")
        found.about_row_ids.append(reason)
        found.doubts.append(Caution(str(reason), "rows"))
    return is_id


def _case_twins(name: str, values: pd.Categorical) -> list[Caution]:
    twins = values.categories[values.categories.str.casefold().duplicated(keep=False)]
    if not len(twins):
        return []
    shown = common_names(values.value_counts()[twins].to_dict(), 4)
    return [
        Caution(
            f"Column {name!r} has categories that differ only in letter case, kept apart: {shown}."
        )
    ]
