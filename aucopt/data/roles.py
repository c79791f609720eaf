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

    `takes` says what the user gives: one column, several columns, or a value. `meaning` is the help
    text. A `per_row` role's column is no feature, and beside ``(X, y)`` it may be given as an
    array. A `monitored` role also applies to the later rows on which a stored model is monitored.
    """

    takes: Literal["column", "columns", "value"]
    meaning: str
    per_row: bool = False
    monitored: bool = False


def _role(takes: Any, meaning: str, **facts: bool) -> Any:
    """Declare a field of `Roles`, with None as its default and its description as metadata."""
    return field(default=None, metadata={"role": Role(takes, meaning, **facts)})


@dataclass(frozen=True)
class Roles:
    """What a user has said about a table's columns: which is the target, the weight and so on."""

    target: Any = _role(
        "column", "The column to predict, or several that are labels.", per_row=True, monitored=True
    )
    positive: object = _role(
        "value",
        "The positive value of the target or event, or several. 0/1 and true/false need none.",
        monitored=True,
    )
    ordered: Any = _role(
        "value",
        "True if the target is a number, or else its grades from lowest to highest.",
    )
    multi_class: str | None = _role(
        "value",
        "The target has many classes, judged against the rest (ovr) or one against one (ovo).",
    )
    event: str | None = _role(
        "column",
        "The target is a length of time, and this column says whether it ended in the event.",
        per_row=True,
        monitored=True,
    )
    horizon: Any = _role(
        "value",
        "With an event, the time by which it counts. Models then give the risk by that time.",
    )
    competing: Any = _role(
        "value",
        "The event column's values that rule the event out, as death does a relapse. [] says that "
        "all other values are censoring.",
    )
    within: str | None = _role(
        "column",
        "A column of groups, such as users or queries. Only rows of one group make pairs.",
        per_row=True,
        monitored=True,
    )
    weight: str | None = _role("column", "A column of weights.", per_row=True, monitored=True)
    group: str | None = _role(
        "column",
        "A column of groups whose rows are not independent. They stay on one side of each split.",
        per_row=True,
        monitored=True,
    )
    independent: bool | None = _role(
        "value",
        "True if no rows belong together, so that no unit and no copies are looked for.",
        monitored=True,
    )
    time: str | None = _role(
        "column",
        "A column of times. The default split then tests on the latest rows.",
        per_row=True,
        monitored=True,
    )
    time_format: str | None = _role(
        "value", "Such as %d/%m/%Y, for dates that could be read in two ways.", monitored=True
    )
    period: str | None = _role(
        "value", "day, month, quarter or year, to break the results down by time.", monitored=True
    )
    segment: str | None = _role(
        "column", "A column by whose values to break the results down.", monitored=True
    )
    folds: str | None = _role(
        "column", "The column of each row's fold, which split=column sets.", per_row=True
    )
    drop: Names = _role("columns", "Columns to leave out.")
    keep: Names = _role("columns", "The only columns to use as features.")
    categorical: Names = _role(
        "columns", "Columns that are categories exactly as written, whatever they look like."
    )
    numeric: Names = _role("columns", "Columns that are amounts, though they look like ids.")
    scores: Names = _role(
        "columns",
        "Columns that already hold scores. Each joins the comparison, and is no feature.",
        monitored=True,
    )
    increasing: Names = _role("columns", "Columns with which the risk may only rise.")
    decreasing: Names = _role(
        "columns",
        "Those with which it may only fall, and existing scores for which lower is riskier.",
        monitored=True,
    )
    special: Any = _role(
        "value", "Codes, as in {age: [-9, -8]}, that get their own level and stay out of the curve."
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
