"""Folds that the user made: by a scikit-learn splitter, or in a column."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Indices
from aucopt.core.errors import InputError, listing
from aucopt.core.grouping import natural
from aucopt.data.splits import Splitter
from aucopt.data.table import Table


@dataclass(frozen=True, eq=False)
class GivenFold(Splitter):
    train: Indices
    test: Indices

    def _rows(self, table: Table, seed: int) -> tuple[Indices, Indices]:
        return self.train, self.test


def column_folds(table: Table) -> list[GivenFold]:
    """As in scikit-learn's PredefinedSplit, rows of fold −1 always train."""
    if table.folds is None:
        raise InputError("This table has no column of folds; give folds= to table_from_frame.")
    names = sorted(set(table.folds.categories) - {"-1"}, key=natural)
    if len(table.folds.categories) < 2:
        raise InputError(
            f"The column of folds needs two values or more, not only {listing(names)}."
        )
    tested = [np.asarray(table.folds == name) for name in names]
    return [GivenFold(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in tested]


def splitter_folds(splitter: Any, table: Table) -> list[GivenFold]:
    name = type(splitter).__name__
    if not hasattr(splitter, "get_n_splits"):
        raise InputError(f"split takes a scikit-learn splitter, with get_n_splits, not {name}.")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            made = list(splitter.split(table.features, table.strata, _group_values(table)))
    except ValueError as error:
        advice = "" if table.groups is not None else " Groups come from group=COLUMN."
        raise InputError(f"{name} cannot split this table: {error}{advice}") from None
    if len(getattr(splitter, "test_fold", table.rows)) != len(table.rows):
        raise InputError(
            f"{name} has {len(splitter.test_fold):,} rows, but the table has {len(table.rows):,} "
            "with a label. Give the folds as a column."
        )
    every = np.arange(len(table.rows))
    folds = [GivenFold(every[train], np.sort(every[test])) for train, test in made]
    if not folds or any(np.isin(fold.test, fold.train).any() for fold in folds):
        raise InputError(f"{name} gives no folds, or puts a row on both sides of one.")
    return folds


def _group_values(table: Table) -> Any:
    """As the user wrote them, since splitters deal groups out in their sorted order."""
    if table.groups is None or table.group_names is None:
        return table.groups
    names = pd.Series(table.group_names)
    numbers = pd.to_numeric(names, errors="coerce")
    are_numbers = numbers.notna().all() and numbers.is_unique
    return (numbers if are_numbers else names).to_numpy()[table.groups]
