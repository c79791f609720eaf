"""A separate test set, put below its training rows so that both are read alike."""

from typing import Any

import pandas as pd

from aucopt.core.errors import InputError
from aucopt.data.names import check_distinct, folded, match_columns
from aucopt.data.readers.dataframes import as_pandas
from aucopt.data.readers.reader import read_sheet
from aucopt.data.readers.source import Source
from aucopt.data.roles import PER_ROW


def with_test_rows(frame: pd.DataFrame, test: Any, named: dict[str, list[str]]) -> pd.DataFrame:
    """`test` is a file's `Source`, or a DataFrame. It may lack the columns that are not used."""
    frame = frame.drop(columns="", errors="ignore")
    dropped, kept = ({folded(name) for name in named[key]} for key in ("drop", "keep"))
    used = {folded(name) for key in (*PER_ROW, "scores", "segment") for name in named[key]}
    used |= (kept or set(map(folded, frame.columns))) - dropped
    needed = [name for name in frame.columns if folded(name) in used]
    rows = read_sheet(test, needed).frame if isinstance(test, Source) else as_pandas(test)
    check_distinct(list(rows.columns), "The test set")
    match_columns(rows.columns, needed, "The test set")
    if not len(rows):
        raise InputError("The test set has no rows.")
    # A dropped id still tells which rows belong together.
    at_hand = set(map(folded, rows.columns))
    shared = [name for name in frame.columns if folded(name) in at_hand]
    rows = rows[match_columns(rows.columns, shared, "The test set")].set_axis(shared, axis=1)
    # One common type would turn long integers into floats, or numbers into text.
    mixed = {name: object for name in shared if frame[name].dtype != rows[name].dtype}
    both = pd.concat([frame.astype(mixed), rows.astype(mixed)])
    both.index = frame.index.append(rows.index + frame.index[-1] + 1)
    for name in (name for name in mixed if frame[name].dtype == "category"):
        own = frame[name].cat
        further = pd.Index(both[name].dropna().unique()).difference(own.categories, sort=False)
        is_ordered = own.ordered and not len(further)
        both[name] = pd.Categorical(both[name], own.categories.append(further), is_ordered)
    return both
