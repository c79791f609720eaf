"""From a frame of raw cells to a `Table`: each column's role and type."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats
from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError
from aucopt.data.leakage_checks import ColumnChecks
from aucopt.data.names import check_distinct, match_columns, name_list
from aucopt.data.parsing import roles
from aucopt.data.parsing.cells import Cells, with_exact_codes
from aucopt.data.parsing.targets import read_target
from aucopt.data.readers.dataframes import as_pandas, is_frame
from aucopt.data.readers.skipping import Skipped
from aucopt.data.table import Table

Names = str | Sequence[str] | None
_ROLES = ("target", "weight", "group", "time", "folds", "within", "event")
_LISTS = ("drop", "keep", "categorical", "scores", "increasing", "decreasing", "segment")


@dataclass(frozen=True)
class ColumnOptions:
    """What the user says about the columns; `table_from_frame` describes each."""

    target: Any
    positive: object = None
    drop: Names = None
    keep: Names = None
    categorical: Names = None
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    time_format: str | None = None
    scores: Names = None
    increasing: Names = None
    decreasing: Names = None
    special: Any = None
    segment: str | None = None
    period: str | None = None
    folds: str | None = None
    within: str | None = None
    ordered: Any = None
    event: str | None = None

    def named(self) -> dict[str, list[str]]:
        """The columns that each option names."""
        return {option: name_list(getattr(self, option)) for option in _ROLES + _LISTS}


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
    scores: Names = None,
    increasing: Names = None,
    decreasing: Names = None,
    special: Any = None,
    segment: str | None = None,
    period: str | None = None,
    folds: str | None = None,
    within: str | None = None,
    ordered: bool | Sequence[Any] | None = None,
    event: str | None = None,
    keep_default_na: bool = True,
    na_values: Names = None,
    decimal: str | None = None,
    thousands: str | None = None,
    skiprows: int | Sequence[int] = 0,
    skipfooter: int = 0,
) -> Table:
    """A DataFrame as a dataset. The options are those of ``dataset=file``.

    Parameters
    ----------
    frame : DataFrame
        Of pandas or polars.
    target : str
        The column to predict.
    positive : optional
        Its positive value, or that of `event`. 0/1 and true/false need none.
    within : str, optional
        A column of groups, such as users or queries. Only rows of one group make pairs.
    ordered : True or list, optional
        The target is a number, or one of these grades, from lowest to highest.
    event : str, optional
        The target is a time, and this column says whether it ended in the event or was censored.
    drop, keep : str or list of str, optional
        Columns to leave out, or the only ones to use as features.
    categorical : str or list of str, optional
        Columns that are categories, whatever they look like.
    weight, group, time : str, optional
        Columns with those roles. They are not features.
    time_format : str, optional
        Such as ``"%d/%m/%Y"``, for dates that could be read in two ways.
    scores : str or list of str, optional
        Columns that already hold scores. Each joins the comparison, and is not a feature.
    increasing, decreasing : str or list of str, optional
        Columns with which the risk may only rise, or only fall. An existing score for which lower
        is riskier belongs in `decreasing`.
    special : dict or list, optional
        Codes, such as ``{"age": [-9]}``, that get a level of their own and stay out of the curve.
    segment : str, optional
        A column by whose values the report breaks the results down.
    period : {"day", "month", "quarter", "year"}, optional
        The same for `time`; by default the shortest that gives few.
    folds : str, optional
        The column of each row's fold, which ``split={"name": "column", ...}`` sets.
    keep_default_na : bool, default True
        False makes ``NA``, ``?`` and the like ordinary text.
    na_values : str or list of str, optional
        Further markers of a missing value.
    decimal, thousands : str, optional
        How numbers are written in cells that hold text.
    skiprows : int or list of int, default 0
        Rows to leave out: a count from the top, or their numbers, from 1.
    skipfooter : int, default 0
        Rows to leave out at the end.

    Returns
    -------
    Table

    Examples
    --------
    >>> frame = pd.DataFrame({"rate": [3.5, 9.0, 4.0], "status": ["paid", "late", "paid"]})
    >>> table_from_frame(frame, "status", positive="late").positive.tolist()
    [False, True, False]
    """
    options = ColumnOptions(
        target, positive, drop, keep, categorical, weight, group, time, time_format, scores,
        increasing, decreasing, special, segment, period, folds, within, ordered, event,
    )  # fmt: skip
    if not is_frame(frame):
        raise InputError(f"Expected a pandas or polars DataFrame, not {type(frame).__name__}.")
    skipped = Skipped.of(skiprows, skipfooter, "")
    cells = Cells(
        decimal,
        thousands,
        name_list(na_values),
        prefix="",
        keep_default_na=keep_default_na,
        skip_option=lambda rows: skipped.option_with(row + 1 for row in rows),
    )
    return build_table(
        skipped.from_frame(as_pandas(frame), "the table"), cells, "The table", options
    )


def build_table(
    frame: pd.DataFrame,
    cells: Cells,
    source: str,
    options: ColumnOptions,
    *,
    origin: str = "a DataFrame",
    sep: str | None = None,
    first_test_row: int | None = None,
) -> Table:
    header = list(frame.columns)
    check_distinct(header, source)
    if not len(frame):
        raise InputError(f"{source} has no rows.")
    named = {
        key: names and match_columns(header, names, source)
        for key, names in options.named().items()
    }
    if crowded := [key for key in (*_ROLES, "segment") if len(named[key]) > 1]:
        raise InputError(f"{cells.prefix}{crowded[0]} names one column, not several.")
    pair_columns = {role: name for role in ("target", "event", "within") for name in named[role]}
    if len(set(pair_columns.values())) < len(pair_columns):
        raise InputError(f"The columns for {' and '.join(pair_columns)} must all differ.")
    target, event = pair_columns["target"], pair_columns.get("event")
    labels = read_target(frame, target, event, options.ordered, options.positive, cells)
    frame = frame if labels.labelled.all() else frame[labels.labelled]
    if sep == ";":
        cells.refuse_doubtful_points(frame.drop(columns=named["drop"] + named["categorical"]), sep)
    features, left_out = _features(frame, cells, named)
    notes = labels.notes + left_out
    if not features and not named["scores"]:
        raise InputError(" ".join([f"{source} has no usable feature column.", *notes]))
    rows = frame.index.to_numpy(np.int64)
    is_test = None if first_test_row is None else rows >= first_test_row
    numeric = [name for name, values in features.items() if isinstance(values, np.ndarray)]
    meanings = _meanings(frame, cells, named, options, numeric, source)
    for name, codes in meanings["special"].items():
        features[name] = with_exact_codes(features[name], frame[name], codes)
    table = Table(
        pd.DataFrame(features, pd.RangeIndex(len(rows)), copy=False),
        labels.positive,
        rows if is_test is None else rows - is_test * (first_test_row or 0),
        labels.names,
        is_test=is_test,
        cell_options=cells.options(),
        classes=labels.classes,
        origin=origin,
        notes=notes + _missing_scores(meanings["scores"]),
        values=labels.values,
        order=labels.order,
        pair_columns=pair_columns,
        **meanings,
        **row_facts(frame, cells, named, options),
    )
    table = _with_pairs_checked(table, source)
    checks = ColumnChecks(table.target)
    table.doubts.extend(
        Caution(f"Column {name!r} {doubt}. {cells.prefix}drop leaves a column out.", "leak")
        for name, values in features.items()
        if (doubt := checks.warning(name, values))
    )
    return table


def _with_pairs_checked(table: Table, source: str) -> Table:
    """With `within`, the groups that a split keeps whole are settled here."""
    if table.target.is_two_classes:
        return table
    pairs, column = table.target.pairs(table.weights), table.pair_columns.get("within")
    if not len(table.rows) or not pairs.exist:
        where = "" if column is None else f" of one {column!r}"
        raise InputError(
            f"{source} has no pair to compare: no two rows{where} differ in their target, or no "
            "event comes before another time. Check the roles of the columns."
        )
    if column is None:
        return table
    from aucopt.data.independent_groups import kept_together

    groups, note = kept_together(pairs, table.groups, column)
    names = table.group_names if groups is table.groups else None
    return replace(table, groups=groups, group_names=names, notes=[*table.notes, note])


def _features(
    frame: pd.DataFrame, cells: Cells, named: dict[str, list[str]]
) -> tuple[dict[str, Floats | pd.Categorical], list[str]]:
    """The typed columns, and notes on those left out."""
    features: dict[str, Floats | pd.Categorical] = {}
    left_out: dict[str, list[str]] = {}
    role_of = {name: f"the {role} column" for role in _ROLES for name in named[role]}
    role_of |= dict.fromkeys(named["scores"], "compared as an existing score")
    for name, column in frame.items():
        if name == named["target"][0] or (not name and not len(cells.text(column).drop_null())):
            continue
        values: Floats | pd.Categorical | str
        if name in role_of:
            values = role_of[name]
        elif name in named["drop"] or (named["keep"] and name not in named["keep"]):
            values = "as asked"
        else:
            values = _typed(column, cells, name in named["categorical"])
        if isinstance(values, str):
            left_out.setdefault(values, []).append(name)
        else:
            features[name] = values
    notes = [f"Left out {', '.join(map(repr, names))}: {why}." for why, names in left_out.items()]
    return features, notes


def _meanings(
    frame: pd.DataFrame, cells: Cells, named: dict[str, list[str]], options: ColumnOptions,
    numeric: list[str], source: str,
) -> dict[str, Any]:  # fmt: skip
    if named["target"][0] in named["scores"]:
        raise InputError(f"The target cannot be one of {cells.prefix}scores.")
    usable = numeric + named["scores"]
    directions = roles.directions_of(named["increasing"], named["decreasing"], usable, cells)
    special = roles.special_codes(options.special, usable, cells, f"{source}, among its numbers,")
    scores = {
        name: roles.existing_score(
            frame[name], cells, special.pop(name, []), directions.pop(name, 1)
        )
        for name in dict.fromkeys(named["scores"])
    }
    return {"scores": scores, "directions": directions, "special": special}


def _missing_scores(scores: dict[str, Floats]) -> list[str]:
    return [
        f"{name!r} is missing in {count:,} of {len(values):,} rows. Those rows can train, but are "
        "tested under no method, so that all are compared on the same rows."
        for name, values in scores.items()
        if (count := int(np.isnan(values).sum()))
    ]


def row_facts(
    frame: pd.DataFrame, cells: Cells, named: dict[str, list[str]], options: ColumnOptions
) -> dict[str, Any]:
    facts: dict[str, Any] = {"segments": {}}
    for name in named["weight"]:
        facts["weights"] = cells.numbers(frame[name])
        _require(cells, frame[name], facts["weights"] >= 0, "a weight of zero or more")
    for name in named["group"]:
        levels = _levels(frame[name], cells, "a group")
        facts |= {"groups": levels.codes.astype(np.int64), "group_names": list(levels.categories)}
    for name in named["within"]:
        facts["within"] = _levels(frame[name], cells, "a group").codes.astype(np.int64)
    for name in named["folds"]:
        facts["folds"] = _levels(frame[name], cells, "a fold")
    for name in named["segment"]:
        facts["segments"]["segment"] = (name, roles.segments_of(frame[name], cells))
    for name in named["time"]:
        times, offsets = cells.times(frame[name], options.time_format)
        _require(cells, frame[name], ~np.isnan(times), "a time")
        dated = offsets is not None
        facts |= {"times": times, "dated": dated}
        if offsets is not None and offsets.any():
            facts["utc_offsets"] = offsets
            times = times + offsets
        facts["segments"]["period"] = (name, roles.periods_of(times, dated, options.period, cells))
    if options.period and not named["time"]:
        raise InputError(f"{cells.prefix}period needs {cells.prefix}time=COLUMN.")
    return facts


def _levels(column: pd.Series, cells: Cells, need: str) -> pd.Categorical:
    levels = cells.categories(column)
    cells.refuse_errors(column, levels)
    _require(cells, column, levels.codes >= 0, need)
    return levels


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
