"""Append a separate test set to the training rows, so that both are parsed alike."""

from typing import Any

import pandas as pd

from aucopt.core.arrays import Flags
from aucopt.core.errors import InputError
from aucopt.data.names import check_distinct, folded, match_columns
from aucopt.data.parsing.cells import Cells
from aucopt.data.parsing.labels import Labels, all_there_are, refuse_new_labels
from aucopt.data.readers.dataframes import as_pandas
from aucopt.data.readers.reader import read_sheet
from aucopt.data.readers.source import Source
from aucopt.data.roles import PER_ROW
from aucopt.pairs.target import BinaryTarget


def with_test_rows(frame: pd.DataFrame, test: Any, named: dict[str, list[str]]) -> pd.DataFrame:
    """Return the training rows' raw cells, with those of a test set below them.

    `test` is a file's `Source` or a DataFrame. It may lack the columns that are not used. `named`
    lists the columns of each role.
    """
    frame = frame.drop(columns="", errors="ignore")
    needed = _needed_columns(frame, named)
    rows = read_sheet(test, needed).frame if isinstance(test, Source) else as_pandas(test)
    check_distinct(list(rows.columns), "The test set")
    match_columns(rows.columns, needed, "The test set")
    if not len(rows):
        raise InputError("The test set has no rows.")
    # A dropped id still tells which rows belong together.
    in_test = set(map(folded, rows.columns))
    shared = [name for name in frame.columns if folded(name) in in_test]
    rows = rows[match_columns(rows.columns, shared, "The test set")].set_axis(shared, axis=1)
    # One common type would turn long integers into floats, or numbers into text.
    mixed = {name: object for name in shared if frame[name].dtype != rows[name].dtype}
    both = pd.concat([frame.astype(mixed), rows.astype(mixed)])
    both.index = frame.index.append(rows.index + frame.index[-1] + 1)
    for name in mixed:
        if frame[name].dtype == "category":
            both[name] = _as_categories_like(both[name], frame[name])
    return both


def refuse_labels_only_in_test(
    column: pd.Series, is_test: Flags, labels: Labels, cells: Cells, test_name: str
) -> None:
    """Refuse a test set's new labels, unless the training rows lead one to expect some."""
    if not isinstance(labels.target, BinaryTarget):
        return
    found, is_negative = cells.categories(column), ~labels.target.is_positive
    in_training = found[is_negative & ~is_test].remove_unused_categories().value_counts()
    if negatives := all_there_are(in_training.to_dict()):
        in_test = found[is_negative & is_test].dropna().unique()
        subject = f"In {test_name}, the target {column.name!r}"
        refuse_new_labels(in_test, [*negatives, *labels.positives], subject, cells)


def _needed_columns(frame: pd.DataFrame, named: dict[str, list[str]]) -> list[str]:
    """Return the columns that a test set must have: the features, and those with a role."""
    candidates = named["keep"] or frame.columns
    used = set(map(folded, candidates)) - set(map(folded, named["drop"]))
    for role in (*PER_ROW, "scores", "segment"):
        used.update(map(folded, named[role]))
    return [name for name in frame.columns if folded(name) in used]


def _as_categories_like(column: pd.Series, training: pd.Series) -> pd.Categorical:
    """Give a column the training column's categories, followed by any new ones."""
    known = training.cat.categories
    new = pd.Index(column.dropna().unique()).difference(known, sort=False)
    is_ordered = training.cat.ordered and not len(new)
    return pd.Categorical(column, known.append(new), is_ordered)
