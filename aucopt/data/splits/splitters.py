"""The ways of splitting a table that ``conf/split`` offers."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Indices
from aucopt.core.errors import InputError, check_flag, check_integer, check_number
from aucopt.core.messages import Setting
from aucopt.data.parsing.dates import time_text
from aucopt.data.splits.split import Split, has_pairs, marked, require_pairs
from aucopt.data.splits.training_rows import flipped_rows, subsampled, thinned
from aucopt.data.table import Table
from aucopt.pairs.folds import divide_spanning_groups


@dataclass(frozen=True, kw_only=True)
class Splitter:
    """A way to split a table, which is called with the table and a seed.

    `positive_share` thins one class of the training rows until positives make up that share.
    `train_rows` keeps only so many of them, and `label_noise` flips that share of their labels.
    """

    positive_share: float | None = None
    train_rows: int | None = None
    label_noise: float | None = None

    def _test_rows(self, table: Table, seed: int) -> Flags:
        raise NotImplementedError

    def check(self, table: Table) -> None:
        """Refuse a table that this way of splitting cannot handle under any seed."""
        if table.is_test is not None:
            raise InputError(
                "A separate test set (dataset.test_path) fixes the test rows; remove it or "
                "remove split=."
            )

    def __call__(self, table: Table, seed: int) -> Split:
        self.check(table)
        train, later = self._draw_rows(table, seed)
        n_drawn = len(train) + len(later)
        if table.linked is not None:
            train, later = self._separate_linked_rows(table.linked, train, later)
        n_linked = n_drawn - len(train) - len(later)
        has_scores = np.ones(len(later), bool)
        for scores in table.scores.values():  # Every method is tested on the same rows.
            has_scores &= ~np.isnan(scores[later])
        test = later[has_scores]
        if not isinstance(self, AllTest):
            require_pairs(table, train, "The training rows")
        if not isinstance(self, NoSplit):
            require_pairs(table, test, "The test rows")
        unthinned = None if self.positive_share is None else train
        train = thinned(table, train, self.positive_share, seed)
        train = subsampled(table, train, self.train_rows, seed)
        flipped = flipped_rows(table, train, self.label_noise, seed)
        return Split(train, test, later[~has_scores], unthinned, n_linked, flipped)

    def _separate_linked_rows(
        self, linked: Indices, train: Indices, test: Indices
    ) -> tuple[Indices, Indices]:
        """Return a split's training and test rows, less training rows that are linked to the test.

        A linked row is a copy of a test row, or shares its group. Refuse to drop over half.
        """
        is_tested = np.isin(linked[train], linked[test])
        if is_tested.sum() > len(train) / 2:
            raise InputError(
                f"{is_tested.sum():,} of the {len(train):,} training rows are copies of a test "
                "row, or share its group or id. Use test rows that are new, or split=holdout or "
                "kfold, which keep such rows on one side. If the same units come back later, give "
                "split=time and split.returning=true. If equal ids mean different units, set ",
                Setting("dataset.independent"),
                " to true, with no group.",
            )
        return train[~is_tested], test

    def _draw_rows(self, table: Table, seed: int) -> tuple[Indices, Indices]:
        is_test = self._test_rows(table, seed)
        return np.flatnonzero(~is_test), np.flatnonzero(is_test)


@dataclass(frozen=True)
class NoSplit(Splitter):
    """The split in which every row trains, and none is tested."""

    def _test_rows(self, table: Table, seed: int) -> Flags:
        return np.zeros(len(table.rows), bool)


@dataclass(frozen=True)
class AllTrain(NoSplit):
    """The split of a final model, in which every row trains.

    A separate test set stays out, so that it can still judge the model, unless `with_test`. `fpr`
    is the false-positive rate for which held-out folds set the model's threshold.
    """

    with_test: bool = False
    fpr: float | None = None

    def check(self, table: Table) -> None:
        if self.with_test and table.is_test is None:
            raise InputError("This study has no separate test set to add to the training rows.")

    def _test_rows(self, table: Table, seed: int) -> Flags:
        if table.is_test is None or self.with_test:
            return super()._test_rows(table, seed)
        return table.is_test

    def __call__(self, table: Table, seed: int) -> Split:
        nothing = np.empty(0, np.int64)
        return replace(super().__call__(table, seed), test=nothing, untested=nothing)


@dataclass(frozen=True)
class AllTest(Splitter):
    """The split for existing scores alone. Nothing is fitted, so every row can be tested."""

    def _separate_linked_rows(
        self, linked: Indices, train: Indices, test: Indices
    ) -> tuple[Indices, Indices]:
        return train, test

    def check(self, table: Table) -> None:
        pass

    def _test_rows(self, table: Table, seed: int) -> Flags:
        return np.ones(len(table.rows), bool) if table.is_test is None else table.is_test


@dataclass(frozen=True)
class Reference(Splitter):
    """A fixed train-test split, which tests the last three of every ten rows."""

    def _test_rows(self, table: Table, seed: int) -> Flags:
        return np.arange(len(table.rows)) % 10 >= 7


@dataclass(frozen=True)
class _WithTestSize(Splitter):
    test_size: float = 0.3

    def __post_init__(self) -> None:
        check_number("split.test_size", self.test_size, below=1)


class Holdout(_WithTestSize):
    """A split that tests a random share of the groups, or of each class's rows.

    If the table has a separate test set, that is tested instead.
    """

    def check(self, table: Table) -> None:
        if table.is_test is None:
            _require_rows_on_each_side(table, 2)
        elif self.test_size != Holdout.test_size:
            raise InputError("The separate test set fixes the test rows; remove split.test_size.")

    def _test_rows(self, table: Table, seed: int) -> Flags:
        if table.is_test is not None:
            return table.is_test
        strata, groups = table.strata, table.groups
        if table.linked is not None and table.relations.are_copies:  # They go with their first.
            _, first, index = np.unique(table.linked, return_index=True, return_inverse=True)
            return self._draw_from_each_stratum(strata[first], seed)[index]
        if groups is not None and np.ptp(groups):
            return ByGroup(self.test_size)._test_rows(table, seed)
        return self._draw_from_each_stratum(strata, seed)

    def _draw_from_each_stratum(self, strata: Indices, seed: int) -> Flags:
        rng, chosen = np.random.default_rng(seed), np.zeros(len(strata), bool)
        for stratum in np.flatnonzero(np.bincount(strata))[::-1]:
            rows = np.flatnonzero(strata == stratum)
            count = min(max(round(self.test_size * len(rows)), 1), len(rows) - 1)
            chosen[rng.permutation(rows)[:count]] = True
        return chosen


class ByGroup(_WithTestSize):
    """A split that tests a random share of the groups, drawn again if a side would lack a class."""

    def check(self, table: Table) -> None:
        super().check(table)
        if table.groups is None or len(np.unique(table.groups)) < 2:
            raise InputError(
                "split=group needs two or more groups: set ",
                Setting("dataset.group", "COLUMN"),
                ".",
            )
        _require_rows_on_each_side(table, 2)

    def _test_rows(self, table: Table, seed: int) -> Flags:
        from sklearn.model_selection import GroupShuffleSplit

        assert table.groups is not None
        n_groups = len(np.unique(table.groups))
        n_test = min(math.ceil(self.test_size * n_groups), n_groups - 1)
        draws = GroupShuffleSplit(50, test_size=n_test, random_state=seed)
        for train, test in draws.split(table.rows, groups=table.groups):
            if has_pairs(table, train, test):
                break
        return marked(test, table)


@dataclass(frozen=True)
class ByTime(_WithTestSize):
    """A split that tests the latest rows, or those from `at` on. One moment is never divided.

    With `returning`, a group may train before the cut and be tested after it.
    """

    at: Any = None
    returning: bool | None = None

    def check(self, table: Table) -> None:
        if self.returning is not None:
            check_flag("split.returning", self.returning)
        if self.returning and table.is_test is not None:
            self._require_a_later_test_set(table, table.is_test)
            return
        super().check(table)
        if table.times is None or np.ptp(table.times) == 0:
            raise InputError(
                "split=time needs two or more times: set ", Setting("dataset.time", "COLUMN"), "."
            )
        if self.at is not None:
            self._rows_from_the_cut_off(table)

    def _separate_linked_rows(
        self, linked: Indices, train: Indices, test: Indices
    ) -> tuple[Indices, Indices]:
        return (train, test) if self.returning else divide_spanning_groups(linked, train, test)

    def _test_rows(self, table: Table, seed: int) -> Flags:
        assert table.times is not None
        if table.is_test is not None:
            return table.is_test
        if self.at is not None:
            return self._rows_from_the_cut_off(table)
        moments, earlier = np.unique(np.sort(table.times), return_index=True)
        distance = np.abs(earlier[1:] - (1 - self.test_size) * len(table.times))
        return table.times >= moments[1:][distance.argmin()]

    def _require_a_later_test_set(self, table: Table, is_test: Flags) -> None:
        if self.at is not None or self.test_size != ByTime.test_size:
            raise InputError("The separate test set fixes the cut; remove split.at or test_size.")
        if not Split(np.flatnonzero(~is_test), np.flatnonzero(is_test)).is_forward(table):
            raise InputError(
                "Groups may return only in a test set that is later than every training row, by "
                "the column in ",
                Setting("dataset.time"),
                ". Name that column, and remove any rows that overlap in time.",
            )

    def _rows_from_the_cut_off(self, table: Table) -> Flags:
        """Return a mask of the test rows of a split by time: those from the time `at` on.

        A date with no zone is compared with each row's local time. Refuse a time that cannot be
        parsed, or that leaves one side empty.
        """
        assert table.times is not None
        times = table.times
        form = "a date written year-month-day" if table.dated else "a number, as the times are"
        try:
            date = pd.to_datetime(str(self.at), format="ISO8601") if table.dated else None
            moment = float(self.at) if date is None else date.timestamp()
        except (ValueError, TypeError):
            raise InputError(f"split.at must be {form}, not {self.at!r}.") from None
        if date is not None and date.tz is None and table.utc_offsets is not None:
            times = times + table.utc_offsets
        if not times.min() < moment <= times.max():
            first, last = (time_text(end, table.dated) for end in (times.min(), times.max()))
            raise InputError(
                f"split.at={self.at} leaves one side empty: the times run from {first} to {last}."
            )
        return times >= moment


@dataclass(frozen=True)
class KFold(Splitter):
    """One of `n_splits` stratified folds, which keep groups whole if the table has any."""

    n_splits: int = 5
    fold: int = 0

    def check(self, table: Table) -> None:
        super().check(table)
        check_integer("split.fold", self.fold, 0)
        if self.fold >= self.n_splits:
            raise InputError(f"split.fold must be below split.n_splits, {self.n_splits}.")
        _require_rows_on_each_side(table, self.n_splits)

    def _test_rows(self, table: Table, seed: int) -> Flags:
        folds = table.relations.random_folds(table.target, self.n_splits, seed)
        return marked(folds[self.fold].test, table)


def _require_rows_on_each_side(table: Table, least: int) -> None:
    for kind, rows in zip(table.target.terms.sides, table.target.pairs().sides(), strict=True):
        count = int(rows.sum())
        if count < least:
            if table.order and table.target.has_many_scores and table.target.type != "labels":
                kind += f", {table.order[np.bincount(table.target.strata).argmin()]!r},"
            raise InputError(
                f"Too few {kind} to split: the table has {count} and this split needs "
                f"{least}. Add rows, or use split=none."
            )
