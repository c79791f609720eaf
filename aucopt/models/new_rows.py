"""Typing the rows that a model is asked to score, and warning where they are unlike training's."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import InputError, listing
from aucopt.core.spelling import loosely
from aucopt.core.tensors import as_array, finite_items
from aucopt.data.error_parts import quoted_cell, quoted_cells
from aucopt.data.features.columns import CategoricalColumn, NumericColumn
from aucopt.data.features.encoding import Encoding
from aucopt.data.names import check_distinct, match_columns
from aucopt.data.parsing.cells import Cells, with_exact_codes
from aucopt.data.readers.dataframes import as_pandas, is_frame
from aucopt.data.readers.libsvm import check_finite

# A share of fewer rows than this says nothing about a column.
_TELLING = 5
# From this many rows on, what none of them holds is telling too.
_MANY = 20


def typed_rows(
    rows: Any, encoding: Encoding, cells: Cells, trained: Mapping[str, Any], reports_new: bool
) -> Any:
    """`trained` are the model's cell options. A caller that `reports_new` categories gets all."""
    if encoding.shape:
        if list(np.shape(rows)[1:]) != encoding.shape:
            wanted = ", ".join(map(str, encoding.shape))
            raise InputError(f"The model takes shape (n, {wanted}), not {tuple(np.shape(rows))}.")
        return finite_items(rows, "X")
    rows = as_array(rows)
    if encoding.sparse_indices:
        return _sparse(rows, len(range(*encoding.sparse_indices)))
    needed = [column.name for column in encoding.columns]
    is_array = needed == [f"x{k}" for k in range(len(needed))]
    width = trained.get("array_width", len(needed) if is_array else None)
    if width and not is_frame(rows):
        if np.shape(rows)[1:] != (width,):
            raise InputError(f"The model takes {width} columns, not shape {np.shape(rows)}.")
        rows = pd.DataFrame(rows).add_prefix("x")
    if not is_frame(rows):
        raise InputError(f"The model takes a DataFrame with columns {listing(needed)}.")
    frame = as_pandas(rows)
    check_distinct(list(frame.columns), "The table")
    typed: dict[str, Any] = {}
    for column, name in zip(
        encoding.columns, match_columns(frame.columns, needed, "The table"), strict=True
    ):
        if isinstance(column, CategoricalColumn):
            values = cells.categories(frame[name])
            cells.refuse_errors(frame[name], values)
            typed[column.name] = values = _as_in_training(column, values)
            unseen = None if reports_new else _unseen(column, pd.Series(values))
            doubts = [unseen, _emptied(values.isna(), column.missing)]
        elif isinstance(column, NumericColumn):
            numbers = with_exact_codes(cells.numbers(frame[name]), frame[name], column.codes)
            was_percent = column.name in trained.get("percent", [])
            if was_percent != cells.holds_percent(frame[name]):
                numbers = _on_the_training_scale(column, numbers, was_percent)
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


def _as_in_training(column: CategoricalColumn, values: pd.Categorical) -> pd.Categorical:
    """Each category in training's spelling, if it differs only in case or as 1 does from 001."""
    alike: dict[str, list[str]] = {}
    for level in filter(None, column.levels):
        alike.setdefault(loosely(level), []).append(level)
    spellings = []
    for name in values.categories:
        found = alike.get(loosely(name), [name])
        if name not in found and len(found) > 1:
            raise InputError(
                f"Column {column.name!r} holds ",
                quoted_cell(name),
                ", which could be any of training's ",
                quoted_cells(found),
                ". Spell it as in training.",
            )
        spellings.append(name if name in found else found[0])
    return pd.Categorical(spellings).take(values.codes, allow_fill=True) if spellings else values


def _on_the_training_scale(column: NumericColumn, values: Floats, was_percent: bool) -> Floats:
    """Without its sign, 12.7% may have been saved as 12.7 or as 0.127."""
    known = np.abs(values[~np.isnan(values) & ~np.isin(values, column.codes)])
    if column.seen is None or not known.any():
        return values
    seen, factors = column.seen, (1, 0.01 if was_percent else 100)
    top, usual = np.quantile(known, 0.99), max(abs(seen.bulk_low), abs(seen.bulk_high))
    fitting = [f for f in factors if usual / 5 <= top * f <= usual * 5]
    if len(known) < _MANY:  # So few need not reach the top, but do lie in the range.
        least, most = max(seen.low, -seen.high, 0), max(seen.high, -seen.low)
        fitting = [f for f in factors if least / 2 <= top * f <= most * 2]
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


def _unseen(column: CategoricalColumn, values: pd.Series) -> str | None:
    unseen = values[column.slots(values) < 0]
    if not len(unseen):
        return None
    shown = unseen.astype(object).fillna("(missing)").unique()
    is_recoded = unseen.count() == values.count() >= _MANY and unseen.nunique() > 1
    if is_recoded and len(column.levels) > 1 and not column.pooled:
        raise InputError(
            f"Column {column.name!r} holds ",
            quoted_cells(shown, 5),
            ", and none of training's ",
            quoted_cells(filter(None, column.levels), 5),
            ". Write them as in training, or leave the cells empty to score without them.",
        )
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
        f"such as about {float(f'{values[distance.argmax()]:.1g}'):g}. Check its unit and its "
        "codes."
    )
