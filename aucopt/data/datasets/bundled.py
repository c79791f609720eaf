"""The tables that ship with the package. tables/README.md gives their origins and licences."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from aucopt.core.cautions import Caution
from aucopt.core.errors import check_choice, check_flag, check_integer
from aucopt.data.datasets.frames import frame_table
from aucopt.data.table import Table

_FOLDER = Path(__file__).parents[1] / "tables"
_CREDIT_CODES = ["SEX", "EDUCATION", "MARRIAGE", *(f"PAY_{month}" for month in (0, 2, 3, 4, 5, 6))]
# The blog post "AUC as an objective function" used these ten one-hot encoded columns.
_POST_COLUMNS = [
    "PAY_2=2",
    "PAY_0=0",
    "PAY_0=2",
    "LIMIT_BAL",
    "PAY_AMT1",
    "PAY_AMT2",
    "PAY_3=2",
    "PAY_2=0",
    "PAY_AMT3",
    "PAY_4=2",
]
_UCI = "the UCI Machine Learning Repository"
_SOURCES = {
    "the R package modeldata": (
        "cells credit_data lending_club mlc_churn stackoverflow taxi wa_churn job_lengths "
        "churn_times"
    ),
    "the R package nycflights13": "flights flights_by_day",
}
_WITH_COPIES = ("winequality-red-4",)
_UNSOUND = {
    "australian": "this copy, KEEL's, has lost the decimal points of columns A2, A3 and A7.",
    "bupa": "its target is the donors' train/test selector, not a diagnosis.",
}


def _read_bundled_file(table: str) -> pd.DataFrame:
    return pd.read_csv(_FOLDER / f"{table}.csv.gz", engine="pyarrow")


def _build_bundled_table(
    frame: pd.DataFrame,
    name: str,
    *,
    target: str = "target",
    max_rows: int | None = None,
    distinct: bool | None = None,
    **options: Any,
) -> Table:
    """Build a table from a bundled file's rows, noting where the data came from.

    `distinct` drops repeated rows. `max_rows` then keeps a random sample, which is always the same.
    """
    if distinct is not None:
        check_flag("dataset.distinct", distinct)
    if options.get("independent") is None:
        # Their sources document the rows as different observations, unless some repeat.
        options["independent"] = distinct is not False and name not in _WITH_COPIES
    notes = []
    repeats = frame.duplicated() if distinct else pd.Series(False)
    if repeats.any():
        frame = frame[~repeats]
        notes.append(
            f"Left out {repeats.sum():,} rows that repeat an earlier one (dataset.distinct)."
        )
    if max_rows is not None:
        check_integer("dataset.max_rows", max_rows, 2)
        if len(frame) > max_rows:
            notes.append(
                f"A random {max_rows:,} of {len(frame):,} rows are used (dataset.max_rows)."
            )
            frame = frame.sample(max_rows, random_state=0).sort_index()
    table = frame_table(frame, {"target": target, **options}, "dataset.")
    source = _UCI
    for package, names in _SOURCES.items():
        if name in names.split():
            source = package
    rows = frame.index.to_numpy("int64")[table.rows]
    return replace(
        table, rows=rows, notes=notes + table.notes, origin=f"{source}, bundled with aucopt"
    )


def load_bundled(table: str, **options: Any) -> Table:
    """Load one of the tables that ship with aucopt, by its name."""
    names = sorted(path.name.split(".")[0] for path in _FOLDER.glob("*.gz"))
    check_choice("dataset.table", table, names)
    loaded = _build_bundled_table(_read_bundled_file(table), table, **options)
    if table in _UNSOUND:
        text = f"{table} is unfit for conclusions: {_UNSOUND[table]}"
        loaded.doubts.append(Caution(text, "unsound"))
    return loaded


def load_credit(all_columns: bool = False, **options: Any) -> Table:
    """Load the credit-card default table, one-hot encoded: ten chosen columns, or all 91."""
    frame = _read_bundled_file("credit").drop(columns="ID")
    frame = pd.get_dummies(frame, columns=_CREDIT_CODES, prefix_sep="=", dtype=float)
    if not all_columns:
        frame = frame[[*_POST_COLUMNS, "target"]]
    return _build_bundled_table(frame, "credit", **options)
