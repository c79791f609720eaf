"""Rows are matched by position, so pandas objects must not list them in different orders."""

import sys
import warnings
from collections.abc import Collection, Mapping
from itertools import combinations
from typing import Any

from aucopt.core.errors import CautionWarning, InputError


def index_of(values: Any) -> Any:
    """Return the index of a pandas Series or DataFrame, or None for anything else."""
    pandas = sys.modules.get("pandas")
    return values.index if pandas and isinstance(values, pandas.Series | pandas.DataFrame) else None


def check_row_order(indexes: Mapping[str, Any], scores: Collection[str] = ()) -> None:
    """Refuse pandas objects whose indexes hold the same rows in different orders.

    `indexes` maps the words for each argument to its index, or to None, and any y comes first.
    Indexes of different rows say nothing about order. The arguments named in `scores` may be a
    model's output, indexed 0, 1, 2 and so on whatever the rows were. Beside a shuffled y, such
    scores get only a warning.
    """
    distinct: dict[str, Any] = {}
    for name, index in indexes.items():
        if index is not None and not any(index.equals(other) for other in distinct.values()):
            distinct[name] = index
    for first, second in combinations(distinct, 2):
        if not _are_same_rows(distinct[first], distinct[second]):
            continue
        fault = (
            f"The indexes of {first} and of {second} have the same rows in another order, but rows "
            "are matched by their position. Put them in one order with .loc, or if the positions "
            "are right, give arrays with .to_numpy()."
        )
        alike = [n for n, index in indexes.items() if distinct[second].equals(index)]
        if first != "y" or not set(alike) <= set(scores) or not _is_default(distinct[second]):
            raise InputError(fault)
        warnings.warn(fault, CautionWarning, stacklevel=3)


def _are_same_rows(first: Any, second: Any) -> bool:
    if len(first) != len(second) or first.nlevels != second.nlevels:
        return False
    return bool(first.isin(second).all() and second.isin(first).all())


def _is_default(index: Any) -> bool:
    return index.equals(sys.modules["pandas"].RangeIndex(len(index)))
