"""Decide which of a table's columns are features, and parse each as numbers or categories."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats
from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError
from aucopt.core.messages import Message, Setting
from aucopt.core.privacy import common_names
from aucopt.data.identifiers import FEWEST_IDS, Values, could_be_ids, is_named_like_an_id, is_row_id
from aucopt.data.parsing.cells import Cells
from aucopt.data.roles import PER_ROW


@dataclass
class Columns:
    """A table's parsed feature columns, and an account of the columns that were left out.

    `unused` are the ids, and the numbers that the user dropped. They can still show that rows
    belong together. `left_out` maps a reason, as the parts of a message, to the names of its
    columns.
    """

    features: dict[str, Values] = field(default_factory=dict)
    unused: dict[str, Values] = field(default_factory=dict)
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
        if name in self.features:
            self.unused[name] = self.features.pop(name)


def typed_columns(
    frame: pd.DataFrame,
    cells: Cells,
    named: dict[str, list[str]],
    is_test: Flags | None,
    independent: bool,
) -> Columns:
    """Parse a table's feature columns, leaving out ids, dates and columns that have a role.

    `named` lists the columns of each role, and `is_test` marks a separate test set. If the rows are
    `independent`, an id that recurs is a feature like any other.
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
        else:
            values_or_reason = _parse_feature(column, cells, name in categorical)
            if isinstance(values_or_reason, str):
                found.leave_out(name, values_or_reason)
            else:
                found.features[name] = values_or_reason
    _set_ids_aside(found, cells, named, is_test, independent)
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
            try:
                numbers = cells.numbers(column, advice, plain)
            except InputError:
                if not (is_named_like_an_id(str(column.name)) or cells.holds_codes(column)):
                    raise
                return cells.categories(column)
            return "no values" if np.isnan(numbers).all() else numbers
    values = cells.categories(column)
    return values if len(values.categories) else "no values"


def _set_ids_aside(
    found: Columns,
    cells: Cells,
    named: dict[str, list[str]],
    is_test: Flags | None,
    independent: bool,
) -> None:
    """Remove ids and free text from the features, unless the user declared their type or use."""
    roles = ("categorical", "numeric", "increasing", "decreasing", "segment")
    declared = {name for role in roles for name in named[role]}
    is_alone = len(found.features) == 1
    for name, values in list(found.features.items()):
        if name in declared:
            continue
        is_text = isinstance(values, pd.Categorical)
        option = cells.setting("categorical" if is_text else "numeric")
        if isinstance(values, pd.Categorical):
            if len(values.categories) > max(20, (values.codes >= 0).sum() / 2):
                why = "mostly unique text, like an ID or a comment ("
                found.leave_out(name, why, option, " keeps it)")
                continue
        elif is_row_id(name, values, is_test, is_alone):
            reason = Message(f"Left out {name!r}: it looks like a row ID (", option, " keeps it).")
            found.about_row_ids.append(reason)
            found.doubts.append(Caution(str(reason), "rows"))
            found.unused[name] = found.features.pop(name)
            continue
        if not independent and _is_a_named_id(name, values):
            found.leave_out(name, "an id (", option, " keeps it)")


def _is_a_named_id(name: str, values: Values) -> bool:
    if not (is_named_like_an_id(name) and could_be_ids(values)):
        return False
    return pd.Series(values).nunique() >= FEWEST_IDS


def _caution_about_letter_case(name: str, values: pd.Categorical) -> list[Caution]:
    """Return a caution if some of a column's categories differ only in letter case."""
    twins = values.categories[values.categories.str.casefold().duplicated(keep=False)]
    if not len(twins):
        return []
    shown = common_names(values.value_counts()[twins].to_dict(), 4)
    text = f"Column {name!r} has categories that differ only in letter case, kept apart: {shown}."
    return [Caution(text)]
