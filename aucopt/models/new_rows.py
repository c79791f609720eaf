"""Typing the rows that a model is asked to score, and warning where they are unlike training's."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import InputError, listing
from aucopt.data.features.columns import CategoricalColumn, NumericColumn
from aucopt.data.features.encoding import Encoding
from aucopt.data.names import check_distinct, match_columns
from aucopt.data.parsing.cells import Cells, with_exact_codes
from aucopt.data.readers.dataframes import as_pandas, is_frame
from aucopt.data.readers.libsvm import check_finite

# A share of fewer rows than this says nothing about a column.
_TELLING = 5


def typed_rows(rows: Any, encoding: Encoding, cells: Cells) -> Any:
    if encoding.sparse_indices:
        return _sparse(rows, len(range(*encoding.sparse_indices)))
    needed = [column.name for column in encoding.columns]
    by_position = [f"x{k}" for k in range(len(needed))]
    if needed == by_position and not is_frame(rows):  # It was trained on an array.
        if np.shape(rows)[1:] != (len(needed),):
            raise InputError(f"The model takes {len(needed)} columns, not shape {np.shape(rows)}.")
        rows = pd.DataFrame(rows, columns=needed)
    if not is_frame(rows):
        raise InputError(f"The model takes a DataFrame with columns {listing(needed)}.")
    frame = as_pandas(rows)
    check_distinct(list(frame.columns), "The table")
    typed: dict[str, Any] = {}
    for column, name in zip(
        encoding.columns, match_columns(frame.columns, needed, "The table"), strict=True
    ):
        if isinstance(column, CategoricalColumn):
            typed[column.name] = values = cells.categories(frame[name])
            cells.refuse_errors(frame[name], values)
            doubts = [_unseen(column, pd.Series(values)), _emptied(values.isna(), column.missing)]
        elif isinstance(column, NumericColumn):
            numbers = with_exact_codes(cells.numbers(frame[name]), frame[name], column.codes)
            typed[column.name] = numbers
            missing = column.seen.missing if column.seen else None
            doubts = [_outside(column, numbers), _emptied(np.isnan(numbers), missing)]
        for doubt in filter(None, doubts):
            warnings.warn(f"Column {name!r} {doubt}", stacklevel=4)
    return pd.DataFrame(typed)


def _sparse(rows: Any, width: int) -> Matrix:
    from scipy import sparse

    X = sparse.csr_matrix(rows, dtype=float)
    if X.shape[1] != width:
        raise InputError(f"The model takes {width:,} columns, not {X.shape[1]:,}.")
    check_finite(X, "the table")
    return X


def _unseen(column: CategoricalColumn, values: pd.Series) -> str | None:
    unseen = values[column.slots(values) < 0]
    if not len(unseen):
        return None
    shown = unseen.astype(object).fillna("(missing)").unique()
    return (
        f"holds categories unseen in training, or too rare there, in {len(unseen):,} row(s), "
        f"scored as the training average: {listing(shown, 5)}."
    )


def _emptied(missing: Any, in_training: float | None) -> str | None:
    if (
        in_training is None
        or len(missing) < _TELLING
        or missing.mean() <= max(0.5, in_training + 0.25)
    ):
        return None
    return f"is mostly empty: {missing.mean():.0%} of cells, against {in_training:.0%} in training."


def _outside(column: NumericColumn, values: Floats) -> str | None:
    """Values beyond the range by more than its width, or a column that has left it altogether."""
    values = values[~np.isnan(values) & ~np.isin(values, column.codes)]
    if column.seen is None or not len(values):
        return None
    low, high = column.seen.low, column.seen.high
    distance = np.maximum(low - values, values - high)
    moved = len(values) >= _TELLING and (distance > 0).mean() > 0.9
    if not (count := int((distance > (0 if moved else high - low)).sum())):
        return None
    return (
        f"has {count:,} value(s) far outside the training range of {low:.6g} to {high:.6g}, "
        f"such as {values[distance.argmax()]:.6g}. Check its unit and its codes."
    )
