"""Which rows train and which test. For one seed, every objective gets the same split."""

import hashlib
import math
import warnings
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.errors import InputError, check_integer, check_number
from aucopt.data.parsing.dates import time_text
from aucopt.data.table import Table
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.pairs.target import BinaryTarget, Target


@dataclass(frozen=True)
class Split:
    """`untested` rows are on the test side, but lack an existing score.

    `unthinned` are the training rows before any thinning. `n_linked` rows are on neither side,
    since they belong with a row of the other. The `flipped` training rows get the other class.
    """

    train: Indices
    test: Indices
    untested: Indices = field(default_factory=lambda: np.empty(0, np.int64))
    unthinned: Indices | None = None
    n_linked: int = 0
    flipped: Indices = field(default_factory=lambda: np.empty(0, np.int64))

    def with_flipped_labels(self, table: Table) -> Table:
        if not len(self.flipped):
            return table
        noisy = BinaryTarget(table.positive ^ _marked(self.flipped, table), within=table.within)
        return replace(table, target=noisy)

    def restoring_factors(self, table: Table) -> Floats | None:
        """For the negatives and the positives, what undoes the thinning of their weight."""
        if self.unthinned is None:
            return None
        before, after = (
            np.bincount(table.target.positive[rows], table.weights_of(rows))
            for rows in (self.unthinned, self.train)
        )
        return before / after

    def restored_weights(self, table: Table) -> Floats | None:
        """With which the training rows stand for the table."""
        weights, factors = table.weights_of(self.train), self.restoring_factors(table)
        if factors is None:
            return weights
        return factors[table.target.labels[self.train]] * (1.0 if weights is None else weights)

    def summary(self, table: Table) -> dict[str, Any]:
        train_id, test_id = (
            hashlib.sha256(rows.astype("<i8").tobytes()).hexdigest()[:16]
            for rows in (np.append(self.train, self.flipped), self.test)
        )
        sizes = {"n_train": len(self.train), "n_test": len(self.test)}
        sizes["positives_train"] = table.target.take(self.train).n_positive
        sizes["positives_test"] = table.target.take(self.test).n_positive
        sizes["n_linked"] = self.n_linked
        if table.is_test is not None and len(self.train) and len(self.test):
            sizes["pairs_train"], sizes["pairs_test"] = map(
                table.count_pairs, (self.train, self.test)
            )
        return {"train_id": train_id, "test_id": test_id, **sizes, "cut_off": self._cut_off(table)}

    def is_forward(self, table: Table) -> bool:
        """Whether all training comes before all testing."""
        if table.times is None or not len(self.train) or not len(self.test):
            return False
        return bool(table.times[self.train].max() < table.times[self.test].min())

    def trains_on_the_future(self, table: Table) -> bool:
        if table.times is None or not len(self.train) or not len(self.test):
            return False
        return bool(table.times[self.train].max() > table.times[self.test].min())

    def _cut_off(self, table: Table) -> str | None:
        """The first time that is tested, if all training comes before it."""
        if table.times is None or not self.is_forward(table):
            return None
        first = self.test[table.times[self.test].argmin()]
        offset = 0 if table.utc_offsets is None else table.utc_offsets[first]
        return time_text(table.times[first] + offset, table.dated)


@dataclass(frozen=True, kw_only=True)
class Splitter:
    """`positive_share` thins one class of the training rows until positives make up that share.

    `train_rows` keeps so many of them, and `label_noise` flips that share of their labels.
    """

    positive_share: float | None = None
    train_rows: int | None = None
    label_noise: float | None = None

    def _test_rows(self, table: Table, seed: int) -> Flags:
        raise NotImplementedError

    def check(self, table: Table) -> None:
        """Raise if no seed could split this table."""
        if table.is_test is not None:
            raise InputError(
                "A separate test set (dataset.test_path) fixes the test rows; remove it or "
                "remove split=."
            )

    def __call__(self, table: Table, seed: int) -> Split:
        self.check(table)
        drawn = self._rows(table, seed)
        train, later = drawn if table.linked is None else self._apart(table.linked, *drawn)
        has_scores = np.ones(len(later), bool)
        for scores in table.scores.values():  # Every method is tested on the same rows.
            has_scores &= ~np.isnan(scores[later])
        test = later[has_scores]
        if not isinstance(self, AllTest):
            require_pairs(table, train, "The training rows")
        if not isinstance(self, NoSplit):
            require_pairs(table, test, "The test rows")
        unthinned = None if self.positive_share is None else train
        n_linked = sum(map(len, drawn)) - len(train) - len(later)
        train = self._fewer(table, self._thinned(table, train, seed), seed)
        flipped = self._flipped(table, train, seed)
        return Split(train, test, later[~has_scores], unthinned, n_linked, flipped)

    def _fewer(self, table: Table, train: Indices, seed: int) -> Indices:
        """Each stratum keeps its share and two rows, and a seed's larger sets hold its smaller."""
        if self.train_rows is None:
            return train
        check_integer("split.train_rows", self.train_rows, 4)
        if self.train_rows > len(train):
            raise InputError(
                f"train_rows={self.train_rows:,}, but this split has {len(train):,} training rows."
            )
        rng = np.random.default_rng([seed, 2])
        rows = rng.permutation(train)
        if table.within is not None and table.groups is not None:  # Few rows need whole groups.
            turn = rng.permutation(table.within.max() + 1)[table.within[rows]]
        else:
            strata = pd.Series(table.target.strata[rows])
            place = strata.groupby(strata).cumcount().to_numpy()
            turn = np.where(place < 2, place - 2, place / np.bincount(strata)[strata])
        kept = np.sort(rows[np.argsort(turn, kind="stable")[: self.train_rows]])
        require_pairs(table, kept, f"At train_rows={self.train_rows}, the training rows")
        return kept

    def _flipped(self, table: Table, train: Indices, seed: int) -> Indices:
        flips = np.zeros(len(table.rows), bool) if table.mislabelled is None else table.mislabelled
        if self.label_noise is not None:
            check_number("split.label_noise", self.label_noise, zero=True, below=0.5)
            if table.target.type != "binary":
                raise InputError(f"split.label_noise is for two classes, not {table.target.kind}.")
            flips = flips ^ (np.random.default_rng([seed, 3]).random(len(flips)) < self.label_noise)
        return train[flips[train]]

    def _apart(self, linked: Indices, train: Indices, test: Indices) -> tuple[Indices, Indices]:
        """The test rows stay as they are, and no row trains that is linked to one of them."""
        is_tested = np.isin(linked[train], linked[test])
        if is_tested.sum() > len(train) / 2:
            raise InputError(
                f"{is_tested.sum():,} of the {len(train):,} training rows are copies of a test "
                "row, or share its group or id. Use test rows that are new, or split=holdout or "
                "kfold, which keep such rows on one side."
            )
        return train[~is_tested], test

    def _rows(self, table: Table, seed: int) -> tuple[Indices, Indices]:
        is_test = self._test_rows(table, seed)
        return np.flatnonzero(~is_test), np.flatnonzero(is_test)

    def _thinned(self, table: Table, train: Indices, seed: int) -> Indices:
        share = self.positive_share
        if share is None:
            return train
        check_number("split.positive_share", share, below=1)
        if not table.target.has_classes or table.target.has_many_scores:
            raise InputError(f"split.positive_share cannot thin {table.target.kind}; remove it.")
        shuffled = np.random.default_rng([seed, 1]).permutation(train)
        positive = table.target.positive[shuffled]
        pos, neg = shuffled[positive], shuffled[~positive]
        odds = share / (1 - share)
        kept = np.sort(np.append(pos[: round(len(neg) * odds)], neg[: round(len(pos) / odds)]))
        require_pairs(table, kept, f"At split.positive_share={share}, the training rows")
        return kept


def require_pairs(table: Table, rows: Indices, part: str) -> None:
    if not table.pairs_among(rows).exist:
        lacking = table.target.take(rows).missing_side(table.weights_of(rows))
        weighted = "" if table.weights is None else " with any weight"
        raise InputError(
            f"{part} hold no {lacking}{weighted}. "
            "Choose another split or seed, or add rows of that kind."
        )


def _has_pairs(table: Table, train: Indices, test: Indices) -> bool:
    return table.pairs_among(train).exist and table.pairs_among(test).exist


def _require_rows(table: Table, least: int) -> None:
    for kind, rows in zip(table.target.terms.sides, table.target.pairs().sides(), strict=True):
        count = int(rows.sum())
        if count < least:
            if table.order and table.target.has_many_scores and table.target.type != "labels":
                kind += f", {table.order[np.bincount(table.target.strata).argmin()]!r},"
            raise InputError(
                f"Too few {kind} to split: the table has {count} and this split needs "
                f"{least}. Add rows, or use split=none."
            )


def _marked(rows: Indices, table: Table) -> Flags:
    return np.bincount(rows, minlength=len(table.rows)) > 0


@dataclass(frozen=True)
class NoSplit(Splitter):
    def _test_rows(self, table: Table, seed: int) -> Flags:
        return np.zeros(len(table.rows), bool)


@dataclass(frozen=True)
class AllTrain(NoSplit):
    """For a final model. A separate test set stays out, to judge it, unless `with_test`.

    `fpr` is the false-positive rate for which held-out folds set its threshold.
    """

    with_test: bool = False
    fpr: float | None = None

    def check(self, table: Table) -> None:
        if self.with_test and table.is_test is None:
            raise InputError("This study has no separate test set to take in.")

    def _test_rows(self, table: Table, seed: int) -> Flags:
        if table.is_test is None or self.with_test:
            return super()._test_rows(table, seed)
        return table.is_test

    def __call__(self, table: Table, seed: int) -> Split:
        nothing = np.empty(0, np.int64)
        return replace(super().__call__(table, seed), test=nothing, untested=nothing)


@dataclass(frozen=True)
class AllTest(Splitter):
    """For existing scores alone: with nothing to fit, every row can test."""

    def _apart(self, linked: Indices, train: Indices, test: Indices) -> tuple[Indices, Indices]:
        return train, test

    def check(self, table: Table) -> None:
        pass

    def _test_rows(self, table: Table, seed: int) -> Flags:
        return np.ones(len(table.rows), bool) if table.is_test is None else table.is_test


@dataclass(frozen=True)
class Reference(Splitter):
    def _test_rows(self, table: Table, seed: int) -> Flags:
        return np.arange(len(table.rows)) % 10 >= 7


@dataclass(frozen=True)
class _BySize(Splitter):
    test_size: float = 0.3

    def __post_init__(self) -> None:
        check_number("split.test_size", self.test_size, below=1)


class Holdout(_BySize):
    """The separate test file if there is one; else whole groups, or rows of each class."""

    def check(self, table: Table) -> None:
        if table.is_test is None:
            _require_rows(table, 2)
        elif self.test_size != Holdout.test_size:
            raise InputError("The separate test set fixes the test rows; remove split.test_size.")

    def _test_rows(self, table: Table, seed: int) -> Flags:
        if table.is_test is not None:
            return table.is_test
        strata, groups = table.strata, table.groups
        if groups is not None and table.groups_are_copies:  # Copies go with the first of them.
            _, first, index = np.unique(groups, return_index=True, return_inverse=True)
            return self._share_of_each(strata[first], seed)[index]
        if groups is not None and np.ptp(groups):
            return ByGroup(self.test_size)._test_rows(table, seed)
        return self._share_of_each(strata, seed)

    def _share_of_each(self, strata: Indices, seed: int) -> Flags:
        rng, chosen = np.random.default_rng(seed), np.zeros(len(strata), bool)
        for stratum in np.flatnonzero(np.bincount(strata))[::-1]:
            rows = np.flatnonzero(strata == stratum)
            count = min(max(round(self.test_size * len(rows)), 1), len(rows) - 1)
            chosen[rng.permutation(rows)[:count]] = True
        return chosen


class ByGroup(_BySize):
    """A random `test_size` of the groups, drawn again if a side would lack a class."""

    def check(self, table: Table) -> None:
        super().check(table)
        if table.groups is None or len(np.unique(table.groups)) < 2:
            raise InputError("split=group needs two or more groups: set dataset.group=COLUMN.")
        _require_rows(table, 2)

    def _test_rows(self, table: Table, seed: int) -> Flags:
        from sklearn.model_selection import GroupShuffleSplit

        assert table.groups is not None
        n_groups = len(np.unique(table.groups))
        n_test = min(math.ceil(self.test_size * n_groups), n_groups - 1)
        draws = GroupShuffleSplit(50, test_size=n_test, random_state=seed)
        for train, test in draws.split(table.rows, groups=table.groups):
            if _has_pairs(table, train, test):
                break
        return _marked(test, table)


@dataclass(frozen=True)
class ByTime(_BySize):
    """The latest rows test, or those from `at` on. Rows of one moment stay together."""

    at: Any = None

    def check(self, table: Table) -> None:
        super().check(table)
        if table.times is None or np.ptp(table.times) == 0:
            raise InputError("split=time needs two or more times: set dataset.time=COLUMN.")
        if self.at is not None:
            self._from_the_cut_off(table)

    def _apart(self, linked: Indices, train: Indices, test: Indices) -> tuple[Indices, Indices]:
        return _in_turn(linked, train, test)

    def _test_rows(self, table: Table, seed: int) -> Flags:
        assert table.times is not None
        if self.at is not None:
            return self._from_the_cut_off(table)
        moments, earlier = np.unique(np.sort(table.times), return_index=True)
        distance = np.abs(earlier[1:] - (1 - self.test_size) * len(table.times))
        return table.times >= moments[1:][distance.argmin()]

    def _from_the_cut_off(self, table: Table) -> Flags:
        """A date with no zone of its own is read on each row's clock."""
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
        _require_rows(table, self.n_splits)

    def _test_rows(self, table: Table, seed: int) -> Flags:
        rows = np.arange(len(table.rows))
        return _marked(stratified_folds(table, rows, self.n_splits, seed)[self.fold].test, table)


def _in_turn(linked: Indices, earlier: Indices, later: Indices) -> tuple[Indices, Indices]:
    """A group that spans both periods keeps its rows on one side, each side in turn."""
    spanning = np.intersect1d(linked[earlier], linked[later])
    return (
        earlier[~np.isin(linked[earlier], spanning[::2])],
        later[~np.isin(linked[later], spanning[1::2])],
    )


def stratified_folds(
    table: Table, rows: Indices, n_folds: int, seed: int, whole_groups: bool = True
) -> list[Split]:
    if table.groups is None or not whole_groups:
        from sklearn.model_selection import StratifiedKFold

        folds = StratifiedKFold(n_folds, shuffle=True, random_state=seed)
        strata = table.strata[rows]
        if np.bincount(strata).max() < n_folds:
            strata = np.zeros_like(strata)
        with warnings.catch_warnings():  # A stratum may be too small to reach every fold.
            warnings.filterwarnings("ignore", "The least populated class")
            return [Split(rows[a], rows[b]) for a, b in folds.split(rows, strata)]
    fold = _fold_by_group(table.groups[rows], table.target.take(rows), n_folds, seed)
    return [Split(rows[fold != k], rows[fold == k]) for k in range(n_folds)]


def _fold_by_group(groups: Indices, target: Target, n_folds: int, seed: int) -> Indices:
    """Deal out the groups, large ones roughly first, each to the fold that most lacks its rows.

    scikit-learn's StratifiedGroupKFold takes 11 s for 30,000 groups, and its seed only breaks ties.
    """
    index = np.unique(groups, return_inverse=True)[1]
    if index.max() + 1 < n_folds:
        raise InputError(f"There are too few groups for {n_folds} folds; use fewer folds.")
    pos, neg = (np.bincount(index, side) / max(side.sum(), 1) for side in target.pairs().sides())
    rng = np.random.default_rng(seed)
    order = np.argsort(-(pos + neg) * rng.lognormal(0, 1, len(pos)))
    held = [[0.0, 0.0] for _ in range(n_folds)]
    fold = np.empty(len(pos), np.int64)
    for turn, (group, p, n) in enumerate(
        zip(order, pos[order].tolist(), neg[order].tolist(), strict=True)
    ):
        crowding = [p * has_pos + n * has_neg for has_pos, has_neg in held]
        in_turn = turn < n_folds or p + n == 0  # A group with no pair crowds no fold.
        fold[group] = chosen = turn % n_folds if in_turn else crowding.index(min(crowding))
        held[chosen][0] += p
        held[chosen][1] += n
    return fold[index]


def forward_folds(table: Table, rows: Indices, n_folds: int) -> list[Split]:
    """Each fold validates on a later period than it trains on, and on unseen groups."""
    assert table.times is not None
    times = table.times[rows]
    edges = np.quantile(times, np.arange(1, n_folds + 2) / (n_folds + 1), method="lower")
    folds = []
    for start, end in pairwise(edges):
        train, test = rows[times <= start], rows[(times > start) & (times <= end)]
        if table.linked is not None:
            train, test = _in_turn(table.linked, train, test)
        folds.append(Split(train, test))
    return folds


def inner_folds(table: Table, train: Indices, n_folds: int, seed: int) -> list[Split]:
    """Forward in time, or else of whole groups, or else of rows: the first that the rows allow."""

    def usable(folds: list[Split]) -> list[Split]:
        return [fold for fold in folds if _has_pairs(table, fold.train, fold.test)]

    folds = [] if table.times is None else usable(forward_folds(table, train, n_folds))
    n_folds = min(n_folds, *(int(side.sum()) for side in table.target.take(train).pairs().sides()))
    n_groups = 0 if table.groups is None else len(np.unique(table.groups[train]))
    if not folds and min(n_folds, n_groups) >= 2:
        folds = usable(stratified_folds(table, train, min(n_folds, n_groups), seed))
    # Among a few large groups, such as sites, one row does not give another away.
    if not folds and n_folds >= 2 and n_groups < FEWEST_UNITS and not table.groups_are_copies:
        folds = usable(stratified_folds(table, train, n_folds, seed, whole_groups=False))
    if not folds:
        need = "both classes" if table.target.has_roc_curve else "a pair"
        more = "rows of the rarer class" if table.target.has_roc_curve else "rows"
        raise InputError(
            f"Cannot tune: no inner fold has {need} on both sides. Add {more}, lower tuning.folds "
            "or set tune=false."
        )
    return folds
