"""Parse what each row has beside its features and target: weight, groups, time and segment."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.errors import InputError
from aucopt.data.parsing.cells import Cells
from aucopt.data.parsing.special_columns import periods_of, segments_of
from aucopt.data.roles import Roles
from aucopt.pairs.relations import Relations


class RowFacts(NamedTuple):
    """Each row's weight, group for pairing and fold, and the relations that the user declared."""

    weights: Floats | None
    within: Indices | None
    folds: pd.Categorical | None
    relations: Relations


def row_facts(
    frame: pd.DataFrame,
    cells: Cells,
    named: dict[str, list[str]],
    roles: Roles,
    counted: Flags | None = None,
) -> RowFacts:
    """Parse each row's weight, groups, fold, time and segment.

    `named` lists the columns of each role, as the frame spells them. If `counted` marks some rows,
    periods of time are made long enough to hold a fair number of those. Refuse a missing value in
    any of these columns but the segment.
    """

    def parse_groups(name: str, need: str) -> pd.Categorical:
        values = cells.groups(frame[name], name in named["categorical"])
        _require_in_every_row(cells, frame[name], values.codes >= 0, need)
        return values

    weights = within = folds = None
    relations, segments = Relations(), {}
    for name in named["weight"]:
        weights = cells.numbers(frame[name])
        _require_in_every_row(cells, frame[name], weights >= 0, "a weight of zero or more")
    for name in named["group"]:
        groups = parse_groups(name, "a group")
        numbers = groups.codes.astype(np.int64)
        relations = Relations(groups=numbers, linked=numbers, given_groups=groups)
    for name in named["within"]:
        within = parse_groups(name, "a group").codes.astype(np.int64)
    for name in named["folds"]:
        folds = parse_groups(name, "a fold")
    for name in named["segment"]:
        segments["segment"] = (name, segments_of(frame[name], cells, name in named["categorical"]))
    for name in named["time"]:
        times, offsets = cells.times(frame[name], roles.time_format)
        _require_in_every_row(cells, frame[name], ~np.isnan(times), "a time")
        dated = offsets is not None
        relations = replace(relations, times=times, dated=dated)
        if offsets is not None and offsets.any():
            relations = replace(relations, utc_offsets=offsets)
            times = times + offsets
        segments["period"] = (name, periods_of(times, dated, roles.period, cells, counted))
    if roles.period and not named["time"]:
        raise InputError(cells.setting("period"), " needs ", cells.setting("time", "COLUMN"), ".")
    return RowFacts(weights, within, folds, replace(relations, segments=segments))


def _require_in_every_row(cells: Cells, column: pd.Series, valid: Flags, need: str) -> None:
    """Refuse a column unless every row is `valid`. `need` says what each row must have."""
    if not valid.all():
        advice = cells.marker_advice(column, ~valid)
        raise InputError(cells.describe(column, ~valid), f", but every row needs {need}.{advice}")
