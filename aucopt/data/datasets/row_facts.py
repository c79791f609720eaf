"""Parse what each row has beside its features and target: weight, groups, time and segment."""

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
    """Parse each row's weight, groups, fold, time and segment, keyed by the attributes of `Table`.

    `named` lists the columns of each role, as the frame spells them. If `counted` marks some rows,
    periods of time are made long enough to hold a fair number of those. Refuse a missing value in
    any of these columns but the segment.
    """

    def parse_groups(name: str, need: str) -> pd.Categorical:
        values = cells.groups(frame[name], name in named["categorical"])
        _require_in_every_row(cells, frame[name], values.codes >= 0, need)
        return values

    facts: dict[str, Any] = {"segments": {}}
    for name in named["weight"]:
        facts["weights"] = cells.numbers(frame[name])
        _require_in_every_row(cells, frame[name], facts["weights"] >= 0, "a weight of zero or more")
    for name in named["group"]:
        groups = parse_groups(name, "a group")
        facts["given_groups"] = groups
        facts["groups"] = groups.codes.astype(np.int64)
        facts["group_names"] = list(groups.categories)
    for name in named["within"]:
        facts["within"] = parse_groups(name, "a group").codes.astype(np.int64)
    for name in named["folds"]:
        facts["folds"] = parse_groups(name, "a fold")
    for name in named["segment"]:
        segments = segments_of(frame[name], cells, name in named["categorical"])
        facts["segments"]["segment"] = (name, segments)
    for name in named["time"]:
        times, offsets = cells.times(frame[name], roles.time_format)
        _require_in_every_row(cells, frame[name], ~np.isnan(times), "a time")
        dated = offsets is not None
        facts |= {"times": times, "dated": dated}
        if offsets is not None and offsets.any():
            facts["utc_offsets"] = offsets
            times = times + offsets
        facts["segments"]["period"] = (name, periods_of(times, dated, roles.period, cells, counted))
    if roles.period and not named["time"]:
        raise InputError(cells.setting("period"), " needs ", cells.setting("time", "COLUMN"), ".")
    return facts


def _require_in_every_row(cells: Cells, column: pd.Series, valid: Flags, need: str) -> None:
    """Refuse a column unless every row is `valid`. `need` says what each row must have."""
    if not valid.all():
        advice = cells.marker_advice(column, ~valid)
        raise InputError(cells.describe(column, ~valid), f", but every row needs {need}.{advice}")
