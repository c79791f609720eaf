"""Parse the rows that a model is asked to score, and warn where they are unlike training's."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import InputError, listing
from aucopt.core.tensors import as_array, finite_items
from aucopt.data.features.columns import CategoricalColumn, NumericColumn
from aucopt.data.features.encoding import Encoding
from aucopt.data.names import check_distinct, match_columns
from aucopt.data.parsing.cells import Cells, with_exact_codes
from aucopt.data.readers.dataframes import as_pandas, is_frame
from aucopt.data.readers.libsvm import check_finite
from aucopt.models.new_categories import (
    describe_unknown,
    refuse_recoded_flag,
    respell_as_in_training,
)

# A share of fewer rows than this says nothing about a column.
_FEWEST_FOR_A_SHARE = 5
# From this many rows on, it also means something if none of them holds a usual value.
_MANY_ROWS = 20


def typed_rows(
    rows: Any, encoding: Encoding, cells: Cells, trained: Mapping[str, Any], reports_new: bool
) -> Any:
    """Parse new rows into the columns and types that a model was trained on.

    Warn about each column that looks unlike training's. `trained` are the model's cell options. A
    caller that reports new categories itself sets `reports_new`, and then those raise no warning or
    error here.
    """
    if encoding.shape:
        if list(np.shape(rows)[1:]) != encoding.shape:
            wanted = ", ".join(map(str, encoding.shape))
            raise InputError(f"The model takes shape (n, {wanted}), not {tuple(np.shape(rows))}.")
        return finite_items(rows, "X")
    rows = as_array(rows)
    if encoding.sparse_indices:
        return _checked_sparse(rows, len(range(*encoding.sparse_indices)))
    needed = [column.name for column in encoding.columns]
    frame = _as_frame(rows, needed, trained)
    names = match_columns(frame.columns, needed, "The table")
    typed: dict[str, Any] = {}
    for column, name in zip(encoding.columns, names, strict=True):
        if isinstance(column, CategoricalColumn):
            values = cells.categories(frame[name])
            cells.refuse_errors(frame[name], values)
            values = respell_as_in_training(column, values)
            typed[column.name] = values
            unseen = None if reports_new else describe_unknown(column, values)
            doubts = [unseen, describe_emptiness(values.isna(), column.missing)]
        elif isinstance(column, NumericColumn):
            numbers = with_exact_codes(cells.numbers(frame[name]), frame[name], column.codes)
            was_percent = column.name in trained.get("percent", [])
            if was_percent != cells.holds_percent(frame[name]):
                numbers = _on_the_training_scale(column, numbers, was_percent)
            typed[column.name] = numbers
            if not reports_new:
                refuse_recoded_flag(column, numbers)
            missing = column.seen.missing if column.seen else None
            doubts = [
                _describe_outliers(column, numbers),
                describe_emptiness(np.isnan(numbers), missing),
            ]
        for doubt in filter(None, doubts):
            warnings.warn(f"Column {name!r} {doubt}", stacklevel=4)
    return pd.DataFrame(typed)


def _as_frame(rows: Any, needed: list[str], trained: Mapping[str, Any]) -> pd.DataFrame:
    """Convert new rows to a DataFrame. An array is accepted if the model was trained on one.

    Refuse any other array, a wrong width, and duplicate column names.
    """
    if not is_frame(rows):
        has_array_names = needed == [f"x{k}" for k in range(len(needed))]
        width = trained.get("array_width", len(needed) if has_array_names else None)
        if not width:
            raise InputError(f"The model takes a DataFrame with columns {listing(needed)}.")
        if np.shape(rows)[1:] != (width,):
            raise InputError(f"The model takes {width} columns, not shape {np.shape(rows)}.")
        rows = pd.DataFrame(rows).add_prefix("x")
    frame = as_pandas(rows)
    check_distinct(list(frame.columns), "The table")
    return frame


def _checked_sparse(rows: Any, width: int) -> Matrix:
    """Convert new rows to a CSR matrix. Refuse a wrong width, and values that are not finite."""
    from scipy import sparse

    X = sparse.csr_matrix(rows, dtype=float)
    if X.shape[1] != width:
        raise InputError(f"The model takes {width:,} columns, not {X.shape[1]:,}.")
    check_finite(X, "the table")
    return X


def _on_the_training_scale(column: NumericColumn, values: Floats, was_percent: bool) -> Floats:
    """Rescale a column that has per cent signs either in training or now, but not in both.

    Without its sign, 12.7% may have been saved as 12.7 or as 0.127. The scale that fits the
    training range is chosen. If both fit, or neither, the column is refused.
    """
    known = np.abs(values[~np.isnan(values) & ~np.isin(values, column.codes)])
    if column.seen is None or not known.any():
        return values
    seen = column.seen
    top = np.quantile(known, 0.99)
    if len(known) >= _MANY_ROWS:
        usual_top = max(abs(seen.bulk_low), abs(seen.bulk_high))
        least, most = usual_top / 5, usual_top * 5
    else:  # A few rows need not come near training's top, but they do lie in its range.
        least = max(seen.low, -seen.high, 0) / 2
        most = max(seen.high, -seen.low) * 2
    factors = (1, 0.01 if was_percent else 100)
    fitting = [factor for factor in factors if least <= top * factor <= most]
    if len(fitting) != 1:
        then, now = ("with", "without") if was_percent else ("without", "with")
        raise InputError(
            f"Column {column.name!r} was written {then} % in training, and is {now} it here, so "
            "its scale is unknown. Write it as in training."
        )
    if fitting == [1]:
        return values
    # Rounding gives the very float that the training file would have.
    scaled = np.round(values / 100, 15) if was_percent else np.round(values * 100, 12)
    return np.where(np.isin(values, column.codes), values, scaled)


def describe_emptiness(missing: Any, in_training: float | None) -> str | None:
    """Return a warning's text if a column is mostly empty, unlike in training, or else None."""
    if in_training is None or len(missing) < _FEWEST_FOR_A_SHARE:
        return None
    if missing.mean() <= max(0.5, in_training + 0.25):
        return None
    return f"is mostly empty: {missing.mean():.0%} of cells, against {in_training:.0%} in training."


def _describe_outliers(column: NumericColumn, values: Floats) -> str | None:
    """Return a warning's text if values lie far outside a column's training range, or else None.

    Far means by more than the range's width, or by any amount if nearly all values are outside.
    """
    values = values[~np.isnan(values) & ~np.isin(values, column.codes)]
    if column.seen is None or not len(values):
        return None
    low, high = column.seen.low, column.seen.high
    distance = np.maximum(low - values, values - high)
    has_moved = len(values) >= _FEWEST_FOR_A_SHARE and (distance > 0).mean() > 0.9
    tolerance = 0 if has_moved else high - low
    count = int((distance > tolerance).sum())
    if not count:
        return None
    farthest = float(f"{values[distance.argmax()]:.1g}")  # One digit reveals no row's value.
    return (
        f"has {count:,} value(s) far outside the training range of {low:.6g} to {high:.6g}, "
        f"such as about {farthest:g}. Check its unit and its codes."
    )
