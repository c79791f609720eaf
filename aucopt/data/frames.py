"""From a frame of raw cells to a `Table`: each column's role and type, and what looks wrong."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats
from aucopt.core.errors import InputError
from aucopt.data.cells import Cells
from aucopt.data.doubts import doubt_about
from aucopt.data.labels import read_labels
from aucopt.data.names import check_distinct, match_columns, name_list
from aucopt.data.table import Table

Names = str | Sequence[str] | None


def table_from_frame(
    frame: pd.DataFrame,
    target: str,
    *,
    positive: object = None,
    drop: Names = None,
    keep: Names = None,
    categorical: Names = None,
    weight: str | None = None,
    group: str | None = None,
    time: str | None = None,
    time_format: str | None = None,
    keep_default_na: bool = True,
) -> Table:
    """A DataFrame as a dataset. The options are those of ``dataset=file``."""
    return build_table(
        frame.reset_index(drop=True).rename(columns=str),
        Cells(prefix="", keep_default_na=keep_default_na),
        "The table",
        roles={"target": target, "weight": weight, "group": group, "time": time},
        lists={"drop": drop, "keep": keep, "categorical": categorical},
        positive=positive,
        time_format=time_format,
    )


def build_table(
    frame: pd.DataFrame,
    cells: Cells,
    source: str,
    *,
    roles: dict[str, str | None],
    lists: dict[str, Names],
    positive: object,
    time_format: str | None,
    sep: str | None = None,
    first_test_row: int | None = None,
) -> Table:
    check_distinct(list(frame.columns), source)
    if not len(frame):
        raise InputError(f"{source} has no rows.")
    named = {
        role: match_columns(frame.columns, [str(name)], source)[0]
        for role, name in roles.items()
        if name is not None
    }
    drop, keep, categorical = (
        match_columns(frame.columns, name_list(lists[option]), source)
        for option in ("drop", "keep", "categorical")
    )
    labels = read_labels(frame[named["target"]], positive, cells)
    frame = frame if labels.labelled.all() else frame[labels.labelled]
    if sep == ";":
        cells.refuse_doubtful_points(frame.drop(columns=drop + categorical), sep)

    features: dict[str, Floats | pd.Categorical] = {}
    left_out: dict[str, list[str]] = {}
    role_of = {name: f"the {role} column" for role, name in named.items()}
    for name, column in frame.items():
        if name == named["target"] or (not name and not len(cells.text(column).drop_null())):
            continue
        values: Floats | pd.Categorical | str
        if name in role_of:
            values = role_of[name]
        elif name in drop or (keep and name not in keep):
            values = "as asked"
        else:
            values = _typed(column, cells, name in categorical)
        if isinstance(values, str):
            left_out.setdefault(values, []).append(name)
        else:
            features[name] = values
    notes = labels.notes + [
        f"Left out {', '.join(map(repr, names))}: {reason}." for reason, names in left_out.items()
    ]
    if not features:
        raise InputError(" ".join([f"{source} has no usable feature column.", *notes]))

    weights = groups = times = None
    if "weight" in named:
        column = frame[named["weight"]]
        weights = cells.numbers(column)
        _require(cells, column, weights >= 0, "a weight of zero or more")
    if "group" in named:
        column = frame[named["group"]]
        cells.refuse_errors(column, levels := cells.categories(column))
        groups = levels.codes.astype(np.int64)
        _require(cells, column, groups >= 0, "a group")
    if "time" in named:
        column = frame[named["time"]]
        times = cells.times(column, time_format)
        _require(cells, column, ~np.isnan(times), "a time")
    rows = frame.index.to_numpy(np.int64)
    is_test = None if first_test_row is None else rows >= first_test_row
    return Table(
        pd.DataFrame(features),
        labels.positive,
        rows
        if first_test_row is None
        else np.where(rows < first_test_row, rows, rows - first_test_row),
        labels.names,
        weights,
        groups,
        times,
        is_test,
        cell_options=cells.options(),
        classes=labels.classes,
        notes=notes,
        warnings=[
            f"Column {name!r} {doubt}. {cells.prefix}drop leaves a column out."
            for name, values in features.items()
            if (doubt := doubt_about(name, values, labels.positive))
        ],
    )


def _require(cells: Cells, column: pd.Series, valid: Flags, need: str) -> None:
    if not valid.all():
        advice = cells.marker_advice(column, ~valid)
        raise InputError(f"{cells.describe(column, ~valid)}, but every row needs {need}.{advice}")


def _typed(column: pd.Series, cells: Cells, categorical: bool) -> Floats | pd.Categorical | str:
    """The column's values, or the reason for leaving it out."""
    if not column.name:
        return "no name in the header"
    plain = None if categorical else cells.plain_numbers(column)
    if not categorical and plain is None and cells.holds_dates(column):
        return "dates, which are not features"
    if not categorical and (plain is not None or cells.holds_numbers(column)):
        advice = f"; a column of codes belongs in {cells.prefix}categorical"
        numbers = cells.numbers(column, advice, plain)
        return "no values" if np.isnan(numbers).all() else numbers
    values = cells.categories(column)
    distinct, filled = len(values.categories), int((values.codes >= 0).sum())
    if not distinct:
        return "no values"
    if not categorical and distinct > max(20, filled / 2):
        return f"mostly unique text, like an ID or a comment ({cells.prefix}categorical keeps it)"
    cells.refuse_errors(column, values)
    return values
