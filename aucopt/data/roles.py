"""The roles that a user can give to the columns of a table, such as target, weight or group.

The class `Roles` gives the Python arguments, the commands' flags, the ``dataset.`` keys and their
reference. This module imports no numerical library, since ``--help`` reads it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

from aucopt.data.names import name_list

Names = str | Sequence[str] | None


class Role(NamedTuple):
    """The description of one role that a column can have, such as target or weight.

    `takes` says what the user gives: one column, several columns, or a value. `meaning` explains
    the role, and `default` says what happens if it is not given. A `per_row` role's column is no
    feature, and beside ``(X, y)`` it may be given as an array. A `monitored` role also applies to
    the later rows on which a stored model is monitored.
    """

    takes: Literal["column", "columns", "value"]
    meaning: str
    default: str
    per_row: bool = False
    monitored: bool = False

    @property
    def summary(self) -> str:
        """Return the first sentence of the meaning, which is all that ``--help`` shows."""
        return self.meaning.partition(". ")[0].removesuffix(".")


def _role(takes: Any, meaning: str, default: str, **facts: bool) -> Any:
    """Declare a field of `Roles`, with None as its value and its description as metadata."""
    return field(default=None, metadata={"role": Role(takes, meaning, default, **facts)})


@dataclass(frozen=True)
class Roles:
    """What a user has said about a table's columns: which is the target, the weight and so on."""

    target: Any = _role(
        "column",
        "The column to predict; give several for many labels.",
        default="A bundled table or a LIBSVM file has its own. Any other file needs one.",
        per_row=True,
        monitored=True,
    )
    positive: object = _role(
        "value",
        "The value, or values, of the target or event column that count as positive.",
        default="1 or true, if the column holds only 0/1, −1/1 or true/false.",
        monitored=True,
    )
    ordered: Any = _role(
        "value",
        "The target is ordered: list its grades from lowest to highest, or give true (or the flag "
        "alone) for a number.",
        default="The target's values are classes.",
    )
    multi_class: str | None = _role(
        "value",
        "For many classes: ovr judges each against the rest, and ovo against each other class.",
        default="The target has two classes.",
    )
    event: str | None = _role(
        "column",
        "The column that says if the event happened, when the target is a length of time. A row "
        "without the event is censored.",
        default="The target is not a time to an event.",
        per_row=True,
        monitored=True,
    )
    horizon: Any = _role(
        "value",
        "The time by which an event must happen to count. Models then give the risk by that time. "
        "It needs an event column.",
        default="Events count at any time.",
    )
    competing: Any = _role(
        "value",
        "The event column's values that rule the event out, as death rules out a relapse. An empty "
        "list, [], says that all the other values mean censoring.",
        default="There is no competing event. With a horizon, a third outcome is refused.",
    )
    within: str | None = _role(
        "column",
        "A column of groups, such as users or queries; rows are ranked only within their group.",
        default="All rows are ranked together.",
        per_row=True,
        monitored=True,
    )
    weight: str | None = _role(
        "column",
        "A column that holds each row's weight.",
        default="All rows weigh the same.",
        per_row=True,
        monitored=True,
    )
    group: str | None = _role(
        "column",
        "A column such as a patient's id, whose groups of rows each stay on one side of every "
        "split. Each group counts as one observation.",
        default="aucopt looks for such a column, and then for rows that are copies.",
        per_row=True,
        monitored=True,
    )
    independent: bool | None = _role(
        "value",
        "No rows belong together, so do not look for any. If this is true, aucopt looks neither "
        "for a column of groups nor for rows that are copies.",
        default="False, so aucopt looks for both.",
        monitored=True,
    )
    time: str | None = _role(
        "column",
        "A column of dates or times; a study then tests on the latest rows by default. The report "
        "breaks its results down by period.",
        default="The rows have no order in time.",
        per_row=True,
        monitored=True,
    )
    time_format: str | None = _role(
        "value",
        "The format of the dates, such as %d/%m/%Y, if they could be read in two ways.",
        default="aucopt finds the format from the dates.",
        monitored=True,
    )
    period: str | None = _role(
        "value",
        "Break results down by day, month, quarter or year. It needs a time column of dates.",
        default="The shortest of these that gives at most 16 periods.",
        monitored=True,
    )
    segment: str | None = _role(
        "column",
        "Break results down by this column's values. It may have up to 30 of them.",
        default="The results are not broken down by any column.",
        monitored=True,
    )
    folds: str | None = _role(
        "column",
        "A column of folds, each of which is tested in turn. Rows marked -1 always train. The flag "
        "also chooses that split; as settings, write split=column split.column=COLUMN.",
        default="aucopt makes the splits itself.",
        per_row=True,
    )
    drop: Names = _role("columns", "Columns to leave out.", default="No column.")
    keep: Names = _role(
        "columns",
        "The only columns to use as features.",
        default="Every usable column, apart from those such as the target, weights and groups.",
    )
    categorical: Names = _role(
        "columns",
        "Columns to read as categories, exactly as written. Use it for codes that look like "
        "numbers.",
        default="A column is numeric if at least half of its cells look like numbers.",
    )
    numeric: Names = _role(
        "columns",
        "Columns of amounts to keep, though they look like ids.",
        default="A column that looks like an id is left out.",
    )
    scores: Names = _role(
        "columns",
        "Existing scores, to compare with the fitted methods. No model gets them as features.",
        default="No column.",
        monitored=True,
    )
    increasing: Names = _role(
        "columns",
        "Columns whose higher values may only raise the risk.",
        default="A model may use each column in either direction.",
    )
    decreasing: Names = _role(
        "columns",
        "Columns whose higher values may only lower the risk, and existing scores whose lower "
        "values are riskier.",
        default="A model may use each column in either direction, and higher scores are riskier.",
        monitored=True,
    )
    special: Any = _role(
        "value",
        "Numbers that are codes, as in '{age:[-9,-8]}'. A model treats each code as a category of "
        "its own, and not as an amount. A plain list, such as [-9], holds for all numeric columns.",
        default="Every number is an amount.",
    )

    def named(self) -> dict[str, list[str]]:
        """Return a dict from each role, such as "weight", to the column names given for it."""
        return {
            name: name_list(getattr(self, name))
            for name, role in ROLES.items()
            if role.takes != "value"
        }


ROLES: dict[str, Role] = {item.name: item.metadata["role"] for item in fields(Roles)}
PER_ROW = [name for name, role in ROLES.items() if role.per_row]
