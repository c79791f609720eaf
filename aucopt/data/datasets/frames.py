"""Build a `Table` from a DataFrame of raw cells. Every source of data ends up here."""

import inspect
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError, check_keys
from aucopt.core.messages import Message, Setting
from aucopt.data.datasets.columns import typed_columns
from aucopt.data.datasets.test_sets import refuse_labels_only_in_test, with_test_rows
from aucopt.data.limits import check_cells, check_width
from aucopt.data.names import check_distinct, match_roles, name_list
from aucopt.data.parsing import special_columns
from aucopt.data.parsing.cells import Cells, with_exact_codes
from aucopt.data.parsing.labels import Labels
from aucopt.data.parsing.row_facts import row_facts
from aucopt.data.parsing.targets import read_target
from aucopt.data.parsing.unknown_labels import cautions_on_shared_markers, without_minus_100
from aucopt.data.readers.dataframes import as_pandas, is_frame
from aucopt.data.readers.skipping import Skipped
from aucopt.data.readers.source import Source
from aucopt.data.roles import PER_ROW, ROLES, Names, Roles
from aucopt.data.row_relations import relate_rows
from aucopt.data.row_shapes import entry_cautions, row_of_totals
from aucopt.data.rows_to_relate import Rows
from aucopt.data.table import TEST_SET, Table


def table_from_frame(frame: pd.DataFrame, target: Names, **options: Any) -> Table:
    """Build a labelled table from a DataFrame. The options are those of ``dataset=file``.

    Parameters
    ----------
    frame : DataFrame
        A pandas or polars DataFrame.
    {roles}
    keep_default_na : bool, default True
        False makes ``NA``, ``?`` and the like ordinary text, and −100 an ordinary label.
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
    return frame_table(frame, {"target": target, **options})


def frame_table(
    frame: Any, options: dict[str, Any], prefix: str = "", test: Any = None, **facts: Any
) -> Table:
    """Build a table from a DataFrame and a dict of options, and perhaps a separate test set.

    `test` is a DataFrame or a path. `prefix` precedes an unknown option's name in the error.
    `facts` are passed on to `build_table`.
    """
    check_keys(prefix, options, [*ROLES, *_READING_OPTIONS])
    if not is_frame(frame):
        raise InputError(f"Expected a pandas or polars DataFrame, not {type(frame).__name__}.")
    cells, skipped = _parse_reading_options(
        **{key: options[key] for key in _READING_OPTIONS if key in options}
    )
    roles = Roles(**{key: options[key] for key in ROLES if key in options})
    rows = skipped.from_frame(as_pandas(frame), "the table")
    if test is not None and len(rows):
        first_test_row = rows.index[-1] + 1
        if isinstance(test, str | os.PathLike):
            test = Source(Path(test).expanduser(), na_values=tuple(cells.na_values))
        elif not is_frame(test):
            raise InputError(
                "The data is a DataFrame, so test must be a DataFrame or a path, not "
                f"{type(test).__name__}."
            )
        test_name = test.name if isinstance(test, Source) else TEST_SET
        rows = with_test_rows(rows, test, roles.named())
        facts |= {"first_test_row": first_test_row, "test_name": test_name}

        def where(row: int) -> str:
            if row < first_test_row:
                return f"row {row + 1}"
            return f"row {row - first_test_row + 1} of {test_name}"

        cells = replace(cells, where=where)
    return build_table(rows, cells, "The table", roles, **facts)


def _parse_reading_options(
    *,
    keep_default_na: bool = True,
    na_values: Names = None,
    decimal: str | None = None,
    thousands: str | None = None,
    skiprows: int | Sequence[int] = 0,
    skipfooter: int = 0,
) -> tuple[Cells, Skipped]:
    """Turn the options for reading a DataFrame into a cell parser and the rows to skip."""
    skipped = Skipped.of(skiprows, skipfooter, "")
    cells = Cells(
        decimal,
        thousands,
        name_list(na_values),
        prefix="",
        keep_default_na=keep_default_na,
        skip_option=lambda rows: skipped.option_with(row + 1 for row in rows),
        are_in_memory=True,
    )
    return cells, skipped


def _spell_out_roles(function: Any) -> None:
    """Write every role into a function's signature and docstring, for `help` and the manual."""
    signature = inspect.signature(function)
    keyword = inspect.Parameter.KEYWORD_ONLY
    *first, _ = signature.parameters.values()
    roles = [inspect.Parameter(name, keyword, default=None) for name in list(ROLES)[1:]]
    function.__signature__ = signature.replace(
        parameters=[*first, *roles, *_READING_OPTIONS.values()]
    )
    types = {"column": " : str", "columns": " : str or list of str", "value": ""}
    lines = "\n".join(
        f"{name}{types[role.takes]}\n    {role.meaning}" for name, role in ROLES.items()
    )
    function.__doc__ = (inspect.getdoc(function) or "").replace("{roles}", lines)


_READING_OPTIONS = inspect.signature(_parse_reading_options).parameters
_spell_out_roles(table_from_frame)


def build_table(
    frame: pd.DataFrame,
    cells: Cells,
    source: str,
    roles: Roles,
    *,
    origin: str = "a DataFrame",
    sep: str | None = None,
    first_test_row: int | None = None,
    test_name: str = TEST_SET,
    matrix: Matrix = None,
    first_index: int = 0,
    are_unknown_blank: bool = False,
) -> Table:
    """Parse a DataFrame of raw cells into a table, check it, and group its dependent rows.

    `source` names the table in errors, and `origin` in reports. `sep` is a text file's separator.
    The rows from the index label `first_test_row` on are a separate test set. If the features are a
    `matrix`, sparse or of images, the frame holds only the columns that have a role.
    `are_unknown_blank` tells that the caller has already blanked the labels that mean unknown.
    """
    named = _named_columns(frame, roles, source, cells.prefix)
    pair_columns = _pair_columns(named)
    last_row = frame.index[-1]
    of_unknown: list[Caution] = []
    if not are_unknown_blank:
        frame, of_unknown = without_minus_100(frame, named, roles, cells)
    labels = _read_target_or_name_totals(frame, named, roles, cells)
    unlabelled = frame.loc[~labels.labelled, named["target"]]
    if len(unlabelled):
        frame = frame[labels.labelled]
    rows = frame.index.to_numpy(np.int64)
    is_test = None if first_test_row is None else rows >= first_test_row
    if is_test is not None:
        refuse_labels_only_in_test(frame[named["target"][0]], is_test, labels, cells, test_name)
    if sep == ";":
        cells.refuse_doubtful_points(frame.drop(columns=named["drop"] + named["categorical"]), sep)
    columns = typed_columns(frame, cells, named, is_test, bool(roles.independent))
    numbers = columns.numbers() | _target_as_numbers(frame, labels, pair_columns["target"], cells)
    _refuse_totals(frame, numbers, named["target"], cells, last_row)

    facts = row_facts(frame, cells, named, roles)
    target = replace(labels.target, within=facts.within)
    paired = None if facts.within is None else target.pairs(facts.weights).sides()[0]
    features = None if matrix is None else _take_rows(matrix, rows)
    parsed = columns.features | columns.unused
    related = relate_rows(
        Rows(frame, cells, named, facts, parsed, features, is_test, paired), roles
    )
    monitored = _roles_for_monitoring(roles, named, labels)
    if related.unit:
        monitored["group"] = related.unit.name
        is_text = isinstance(columns.features.get(related.unit.name), pd.Categorical)
        if is_text and related.unit.name not in named["categorical"]:
            columns.leave_out(
                related.unit.name, "an id (", cells.setting("categorical"), " keeps it)"
            )
    if not columns.features and not named["scores"] and matrix is None:
        reasons = [Message(" ", reason) for reason in columns.reasons]
        raise InputError(f"{source} has no usable feature column.", *reasons)

    declared = _parse_scores_and_constraints(
        frame, cells, named, roles, list(columns.numbers()), source
    )
    for name, codes in declared["special"].items():
        columns.features[name] = with_exact_codes(columns.features[name], frame[name], codes)
    of_text = [name for name in columns.features if name not in numbers]
    columns.doubts += cautions_on_shared_markers(unlabelled, frame[of_text], cells)
    columns.doubts += special_columns.cautions_on_absent_codes(
        declared["special"], columns.features, isinstance(roles.special, Mapping)
    )
    cell_options = cells.options()
    percent = [name for name in columns.numbers() if cells.holds_percent(frame[name])]
    if percent:
        cell_options["percent"] = percent
    if features is None:
        features = pd.DataFrame(columns.features, pd.RangeIndex(len(rows)), copy=False)
    if is_test is not None:
        rows = rows - is_test * first_test_row  # A test set numbers its own rows from 0.
    table = Table(
        features,
        target,
        rows,
        labels.names,
        weights=facts.weights,
        relations=related.relations,
        folds=facts.folds,
        is_test=is_test,
        test_name=test_name,
        first_index=first_index,
        cell_options=cell_options,
        classes=labels.classes,
        origin=origin,
        notes=columns.notes + _notes_on_missing_scores(declared["scores"]),
        order=labels.order,
        pair_columns=pair_columns,
        roles=monitored,
        **declared,
    )
    _require_a_pair(table, source)
    table = table.with_cautions(*of_unknown, *labels.doubts, *columns.doubts, *related.cautions)
    if named["event"]:
        starts = columns.numbers(with_unused=True)
        if table.times is not None:
            starts[named["time"][0]] = table.times
        subjects = None if table.relations.are_copies else table.linked
        table = table.with_cautions(
            *entry_cautions(starts, target.labels, table.positive, subjects)
        )
    return replace(table, notes=table.notes + related.notes)


def _named_columns(
    frame: pd.DataFrame, roles: Roles, source: str, prefix: str
) -> dict[str, list[str]]:
    """Check a table's size and header, and return each role's columns as the header spells them."""
    header = list(frame.columns)
    given = roles.named()
    width = len(given["keep"]) or len(header) - sum(map(len, given.values()))
    check_width(source, width)
    check_cells(source, len(frame), width)
    check_distinct(header, source)
    if not len(frame):
        raise InputError(f"{source} has no rows.")
    for key in (*PER_ROW, "segment", "scores"):
        count = len(given[key])
        if (count > len(header) or 1 < count == len(frame)) and set(given[key]) - set(header):
            raise InputError(
                Setting(f"{prefix}{key}"),
                f" takes the name of a column, and not {count:,} values. Add them to the table as "
                "a column, and give its name.",
            )
    named = match_roles(header, given, source)
    for key, names in named.items():
        if ROLES[key].takes == "column" and len(names) > 1 and key != "target":
            raise InputError(Setting(f"{prefix}{key}"), " names one column, not several.")
    check_distinct(named["target"], Setting(f"{prefix}target"))
    if not named["target"]:
        raise InputError("Name the column to predict with ", Setting(f"{prefix}target"), ".")
    return named


def _pair_columns(named: dict[str, list[str]]) -> dict[str, str]:
    """Map the roles target, event and within to their columns. Refuse a column that has two."""
    columns = {role: named[role][-1] for role in ("target", "event", "within") if named[role]}
    if len(set(columns.values())) < len(columns):
        raise InputError(f"The columns for {' and '.join(columns)} must all differ.")
    return columns


def _roles_for_monitoring(
    roles: Roles, named: dict[str, list[str]], labels: Labels
) -> dict[str, Any]:
    """Return the columns' roles, such as target and weight, that a model stores for monitoring."""
    given = {key: named[key][0] if named.get(key) else getattr(roles, key) for key in ROLES}
    given |= {"positive": labels.positives, "scores": None, "decreasing": None}
    stored = {key: given[key] for key, role in ROLES.items() if role.monitored and given[key]}
    if labels.negatives:
        stored["negative"] = labels.negatives
    if labels.target.kind.horizon is not None:
        stored["horizon"] = labels.target.kind.horizon
    if (competing := roles.competing) is not None:
        stored["competing"] = competing if isinstance(competing, str) else name_list(competing)
    return stored


def _take_rows(matrix: Matrix, rows: Any) -> Matrix:
    """Return some rows of a sparse matrix, or of an array of images."""
    from scipy import sparse

    if isinstance(matrix, np.ndarray):
        return matrix if len(rows) == len(matrix) else matrix[rows]
    X = matrix[rows]
    X.indices, X.indptr = sparse.safely_cast_index_arrays(X)  # liblinear takes 32 bits only.
    return X


def _read_target_or_name_totals(
    frame: pd.DataFrame, named: dict[str, list[str]], roles: Roles, cells: Cells
) -> Labels:
    """Parse a table's target. If that fails for a row of totals, refuse the row as such."""
    try:
        return read_target(frame, named, roles, cells)
    except InputError as error:
        refusal = error
    parsed = {name: cells.plain_numbers(column) for name, column in frame.items()}
    numbers = {name: values for name, values in parsed.items() if values is not None}
    _refuse_totals(frame, numbers, named["target"] + named["event"], cells, frame.index[-1])
    raise refusal


def _target_as_numbers(
    frame: pd.DataFrame, labels: Labels, target: str, cells: Cells
) -> dict[str, Floats]:
    """Return the target by its name, if it is a number that a row of totals could sum up."""
    if not labels.target.has_classes and labels.order is None:
        return {target: labels.target.labels}
    # A total among the classes is an extra value, and so raises a doubt.
    plain = cells.plain_numbers(frame[target]) if labels.doubts else None
    return {} if plain is None else {target: plain}


def _refuse_totals(
    frame: pd.DataFrame, numbers: dict[str, Floats], targets: list[str], cells: Cells, last_row: int
) -> None:
    """Refuse a table that has a row of totals, as spreadsheets often do."""
    position = row_of_totals(numbers, targets)
    if position is not None:
        row = int(frame.index[position])
        advice = cells.skip_advice([row], last_row) or " Remove it."
        raise InputError(
            f"The numbers in {cells.where(row)} are the totals of the other rows.{advice}"
        )


def _require_a_pair(table: Table, source: str) -> None:
    """Refuse a table in which no two rows can be ranked against each other."""
    if table.target.has_roc_curve or (len(table.rows) and table.target.pairs(table.weights).exist):
        return
    column = table.pair_columns.get("within")
    where = "" if column is None else f" of one {column!r}"
    raise InputError(
        f"{source} has no pair to compare: no two rows{where} differ in their target, or no "
        "event comes before another time. Check the roles of the columns."
    )


def _parse_scores_and_constraints(
    frame: pd.DataFrame,
    cells: Cells,
    named: dict[str, list[str]],
    roles: Roles,
    numeric: list[str],
    source: str,
) -> dict[str, Any]:
    """Parse the existing scores, monotone directions and special codes into `Table` arguments.

    Existing scores are columns of predictions that were made elsewhere. Special codes are numbers,
    such as −9, that are not amounts.
    """
    if named["target"][0] in named["scores"]:
        raise InputError("The target cannot be one of ", cells.setting("scores"), ".")
    usable = numeric + named["scores"]
    directions = special_columns.directions_of(
        named["increasing"], named["decreasing"], usable, cells
    )
    special = special_columns.special_codes(
        roles.special, usable, cells, f"{source}, among its numbers,"
    )
    scores = {}
    for name in dict.fromkeys(named["scores"]):
        # An existing score is no feature, so its codes and direction are applied here and removed.
        codes = special.pop(name, [])
        direction = directions.pop(name, 1)
        scores[name] = special_columns.existing_score(frame[name], cells, codes, direction)
    return {"scores": scores, "directions": directions, "special": special}


def _notes_on_missing_scores(scores: dict[str, Floats]) -> list[str]:
    notes = []
    for name, values in scores.items():
        count = int(np.isnan(values).sum())
        if count:
            notes.append(
                f"{name!r} is missing in {count:,} of {len(values):,} rows. Those rows can train, "
                "but are tested under no method, so that all are compared on the same rows."
            )
    return notes
