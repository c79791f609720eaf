"""What belongs to each row without being a feature: its weight, groups, time and segment."""

from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags
from aucopt.core.errors import InputError
from aucopt.data.parsing.cells import Cells
from aucopt.data.parsing.special_columns import periods_of, segments_of
from aucopt.data.roles import Roles


def row_facts(
    frame: pd.DataFrame,
    cells: Cells,
    named: dict[str, list[str]],
    roles: Roles,
    counted: Flags | None = None,
) -> dict[str, Any]:
    """By the fields of `Table`. `named` has the frame's own spelling of each column.

    Periods are long enough to hold some of the rows that are `counted`.
    """

    def levels(name: str, need: str) -> pd.Categorical:
        values = cells.groups(frame[name], name in named["categorical"])
        _require(cells, frame[name], values.codes >= 0, need)
        return values

    facts: dict[str, Any] = {"segments": {}}
    for name in named["weight"]:
        facts["weights"] = cells.numbers(frame[name])
        _require(cells, frame[name], facts["weights"] >= 0, "a weight of zero or more")
    for name in named["group"]:
        facts["given_groups"] = given = levels(name, "a group")
        facts |= {"groups": given.codes.astype(np.int64), "group_names": list(given.categories)}
    for name in named["within"]:
        facts["within"] = levels(name, "a group").codes.astype(np.int64)
    for name in named["folds"]:
        facts["folds"] = levels(name, "a fold")
    for name in named["segment"]:
        segments = segments_of(frame[name], cells, name in named["categorical"])
        facts["segments"]["segment"] = (name, segments)
    for name in named["time"]:
        times, offsets = cells.times(frame[name], roles.time_format)
        _require(cells, frame[name], ~np.isnan(times), "a time")
        dated = offsets is not None
        facts |= {"times": times, "dated": dated}
        if offsets is not None and offsets.any():
            facts["utc_offsets"] = offsets
            times = times + offsets
        facts["segments"]["period"] = (name, periods_of(times, dated, roles.period, cells, counted))
    if roles.period and not named["time"]:
        raise InputError(cells.setting("period"), " needs ", cells.setting("time", "COLUMN"), ".")
    return facts


def _require(cells: Cells, column: pd.Series, valid: Flags, need: str) -> None:
    if not valid.all():
        advice = cells.marker_advice(column, ~valid)
        raise InputError(cells.describe(column, ~valid), f", but every row needs {need}.{advice}")
