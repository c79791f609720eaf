"""Match the categories of new rows to a model's, and refuse a column that was recoded."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import scipy  # It loads `special` at first use, which rows with known categories never make.

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError, listing
from aucopt.core.spelling import loosely
from aucopt.data.error_parts import quoted_cell, quoted_cells
from aucopt.data.features.columns import CategoricalColumn, NumericColumn
from aucopt.data.parsing.labels import NO, YES

# Even if training had no rare category, this share of new rows is expected to bring one.
_LEAST_RARE_SHARE = 0.001
# Rows like training's should be refused less often than this.
_UNLIKELY = 0.01
# This many rows of one value are not what a column of several categories would give, recoded.
_MANY_ROWS = 20


def respell_as_in_training(column: CategoricalColumn, values: pd.Categorical) -> pd.Categorical:
    """Respell the categories of new rows as in training, where only case or 1 for 001 differs.

    Refuse a category that could be any of several in training.
    """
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


def describe_unknown(column: CategoricalColumn, values: pd.Categorical) -> str | None:
    """Return a warning's text if new rows hold categories that the model does not name, or None.

    Refuse the column if they seem to stand in for training's categories. A column that had rare
    categories in training gets no warning for about as many of them.
    """
    slots = column.slots(pd.Series(values))
    is_filled = values.codes >= 0
    is_unknown = slots < 0
    if column.pooled_hashes is None:
        is_unknown |= is_filled & (slots == len(column.levels))
    if not is_unknown.any():
        return None

    shares = _shares_among_filled_cells(column)
    n_unknown, n_filled = int((is_unknown & is_filled).sum()), int(is_filled.sum())
    rare_share = max(1 - sum(shares.values()), _LEAST_RARE_SHARE)
    are_too_many = scipy.special.bdtrc(n_unknown - 1, n_filled, rare_share) < _UNLIKELY
    shown = pd.Series(values[is_unknown]).astype(object).fillna("(missing)").unique()
    if are_too_many and len(column.levels) > 1 and not _is_one_new_category(values, shares):
        present = set(values.dropna().unique())
        absent = {level: share for level, share in shares.items() if level not in present}
        if n_unknown == n_filled or _were_replaced(sum(absent.values()), n_unknown, n_filled):
            raise InputError(
                f"Column {column.name!r} holds ",
                quoted_cells(shown, 5),
                ", and none of training's ",
                quoted_cells(absent, 5),
                ", so it may have been recoded. Write them as in training. If they are truly new, "
                "list them in na_values to score them as missing.",
            )
    are_pooled = slots.min() >= 0
    if are_pooled and not are_too_many and n_unknown < n_filled:
        return None
    return (
        f"holds categories unseen in training, or too rare there, in {is_unknown.sum():,} row(s), "
        f"scored as {'its rare categories' if are_pooled else 'the training average'}: "
        f"{listing(shown, 5)}."
    )


def refuse_recoded_flag(column: NumericColumn, values: Floats) -> None:
    """Refuse a column of 0 and 1 in which 2 or −1 seems to have taken the place of 0."""
    if column.seen is None or not column.seen.is_flag or (values == 0).any():
        return
    others = np.unique(values[~np.isnan(values) & ~np.isin(values, [1, *column.codes])])
    if len(others) == 1 and others[0] in (-1, 2):
        raise InputError(
            f"Column {column.name!r} held only 0 and 1 in training. Here it holds {others[0]:g} "
            "and no 0, so it may have been recoded. Write it as in training."
        )


def _shares_among_filled_cells(column: CategoricalColumn) -> dict[str, float]:
    """Return each named category's share of the training cells that were not empty.

    An older model does not store them, so its categories are taken to be equally common.
    """
    shares = column.shares or np.ones(len(column.levels)).tolist()
    named = {level: share for level, share in zip(column.levels, shares, strict=True) if level}
    total = 1 - (column.missing or 0) if column.shares else len(named)
    return {level: share / total for level, share in named.items()}


def _is_one_new_category(values: pd.Categorical, levels: Iterable[str]) -> bool:
    """Tell whether many rows hold one value, such as a new branch, that is no code for another.

    A number or a yes or no could be such a code, and so could a shorter or longer form of a name.
    """
    filled = values.dropna()
    if len(filled) < _MANY_ROWS or len(filled.unique()) > 1:
        return False
    name = loosely(filled[0])
    if name.lstrip("-").isdigit() or name in YES | NO:
        return False
    return not any(
        name.startswith(known) or known.startswith(name) for known in map(loosely, levels)
    )


def _were_replaced(absent_share: float, n_unknown: int, n_filled: int) -> bool:
    """Tell whether some categories are missing beyond chance, with unknown ones in their place."""
    are_missed = max(1 - absent_share, 0) ** n_filled < _UNLIKELY
    return are_missed and absent_share / 2 < n_unknown / n_filled < 2 * absent_share
