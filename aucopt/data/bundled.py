"""The tables that ship with the package. tables/README.md gives their origins and licences."""

from pathlib import Path

import pandas as pd

from aucopt.core.errors import check_choice
from aucopt.data.frames import table_from_frame
from aucopt.data.table import Table

_FOLDER = Path(__file__).with_name("tables")
_CREDIT_CODES = ["SEX", "EDUCATION", "MARRIAGE", *(f"PAY_{month}" for month in (0, 2, 3, 4, 5, 6))]
_POST_COLUMNS = [
    "PAY_2=2", "PAY_0=0", "PAY_0=2", "LIMIT_BAL", "PAY_AMT1",
    "PAY_AMT2", "PAY_3=2", "PAY_2=0", "PAY_AMT3", "PAY_4=2",
]  # fmt: skip


_UNSOUND = {
    "australian": "this copy, KEEL's, has lost the decimal points of columns A2, A3 and A7.",
    "bupa": "its target is the donors' train/test selector, not a diagnosis.",
}


def _read(table: str) -> pd.DataFrame:
    return pd.read_csv(_FOLDER / f"{table}.csv.gz", engine="pyarrow")


def load_bundled(table: str) -> Table:
    check_choice("dataset.table", table, sorted(p.name.split(".")[0] for p in _FOLDER.glob("*.gz")))
    loaded = table_from_frame(_read(table), "target")
    if table in _UNSOUND:
        loaded.warnings.append(f"{table} is unfit for conclusions: {_UNSOUND[table]}")
    return loaded


def load_credit(all_columns: bool = False) -> Table:
    """The credit table, one-hot encoded: all 91 columns, or the ten that the post chose."""
    frame = pd.get_dummies(
        _read("credit").drop(columns="ID"), columns=_CREDIT_CODES, prefix_sep="=", dtype=float
    )
    return table_from_frame(frame if all_columns else frame[[*_POST_COLUMNS, "target"]], "target")
