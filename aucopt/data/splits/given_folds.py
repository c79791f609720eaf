"""Folds that the user made: by a scikit-learn splitter, or in a column."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Indices
from aucopt.core.errors import InputError, listing
from aucopt.core.grouping import natural
from aucopt.core.messages import CellValue
from aucopt.data.limits import check_folds
from aucopt.data.splits.split import Split
from aucopt.data.splits.splitters import Splitter
from aucopt.data.table import Table


@dataclass(frozen=True, eq=False)
class GivenFold(Splitter):
    """A splitter that returns one fixed train-test split of the user's, whatever the seed."""

    train: Indices
    test: Indices

    def _draw_rows(self, table: Table, seed: int) -> tuple[Indices, Indices]:
        return self.train, self.test


def column_folds(table: Table) -> list[GivenFold]:
    """Return a train-test split for each value in the table's column of folds.

    As in scikit-learn's PredefinedSplit, the rows of fold −1 always train. Refuse a table with no
    such column, or with only one value in it.
    """
    if table.folds is None:
        raise InputError("This table has no column of folds; give folds= to table_from_frame.")
    check_folds("The column of folds", len(table.folds.categories), len(table.rows))
    names = sorted(set(table.folds.categories) - {"-1"}, key=natural)
    if len(table.folds.categories) < 2:
        raise InputError(
            f"The column of folds needs two values or more, not only {listing(names)}."
        )
    tested = (np.asarray(table.folds == name) for name in names)
    folds = [GivenFold(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in tested]
    return _require_a_testable_fold(folds, table, "the column")


def _require_a_testable_fold(folds: list[GivenFold], table: Table, source: str) -> list[GivenFold]:
    if not any(table.pairs_among(fold.test).exist for fold in folds):
        raise InputError(f"No fold of {source} holds a pair to test. Use fewer and larger folds.")
    return folds


def splitter_folds(splitter: Any, table: Table) -> list[GivenFold]:
    """Return the folds that a scikit-learn splitter makes of the table, after checking them."""
    name = type(splitter).__name__
    if not hasattr(splitter, "get_n_splits"):
        raise InputError(f"split takes a scikit-learn splitter, with get_n_splits, not {name}.")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            given = (table.features, table.strata, _group_values(table))
            check_folds(name, splitter.get_n_splits(*given) or 0, len(table.rows))
            made = list(splitter.split(*given))
    except InputError:
        raise
    except ValueError as error:
        advice = "" if table.groups is not None else " Groups come from group=COLUMN."
        raise InputError(
            f"{name} cannot split this table: ", CellValue(str(error), type(error).__name__), advice
        ) from None
    if len(getattr(splitter, "test_fold", table.rows)) != len(table.rows):
        raise InputError(
            f"{name} has {len(splitter.test_fold):,} rows, but the table has {len(table.rows):,} "
            "with a label. Give the folds as a column."
        )
    every = np.arange(len(table.rows))
    folds = [GivenFold(every[train], np.sort(every[test])) for train, test in made]
    if not folds or any(np.isin(fold.test, fold.train).any() for fold in folds):
        raise InputError(f"{name} gives no folds, or puts a row on both sides of one.")
    is_by_position = all(f.train.max(initial=0) < f.test.min(initial=len(every)) for f in folds)
    if is_by_position and any(Split(f.train, f.test).trains_on_the_future(table) for f in folds):
        raise InputError(
            f"{name} tests on rows that come later in the table, but the table is not in the "
            "order of time, so it would train on the future. Sort it, oldest first, or use "
            "split=time."
        )
    return _require_a_testable_fold(folds, table, name)


def _group_values(table: Table) -> Any:
    """Return each row's group as the user wrote it, for a scikit-learn splitter to sort by.

    Without groups of the user's, return the table's own group numbers, or None.
    """
    if table.given_groups is None:
        return table.groups
    names = pd.Series(table.given_groups.categories)
    numbers = pd.to_numeric(names, errors="coerce")
    are_numbers = numbers.notna().all() and numbers.is_unique
    return (numbers if are_numbers else names).to_numpy()[table.given_groups.codes]
