"""What ties some rows together, and the inner splits that respect it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.pairs.folds import (
    Fold,
    divide_spanning_groups,
    fold_by_group,
    fold_by_stratum,
    folds_of,
    forward_folds,
    hold_out_groups,
    hold_out_rows,
    most_folds,
)
from aucopt.pairs.pairs import FEWEST_UNITS, MANY_GROUPS
from aucopt.pairs.target import Target

if TYPE_CHECKING:
    import pandas as pd

# Strata with fewer rows are pooled, since folds could not share them out.
_SMALLEST_STRATUM = 10
_PER_ROW = ("groups", "linked", "given_groups", "times", "utc_offsets")


@dataclass(frozen=True, eq=False)
class Relations:
    """The groups, copies, times, segments and periods of some rows.

    Attributes
    ----------
    groups : ndarray of int or None
        Rows that share a number count as one observation, and random splits keep them together.
    linked : ndarray of int or None
        Rows that share a number are one unit's, or copies. No split has them on both sides.
    are_copies : bool
        Whether it is copies that `linked` numbers, and so rows with one target.
    given_groups : Categorical or None
        The groups as the user named them.
    times, utc_offsets : ndarray or None
        Each row's time, in seconds since 1970 if `dated`, and how far its own clock is ahead.
    segments : dict
        Under "segment" and "period", a column's name and each row's category.
    returning : bool
        Whether a unit may train early and be tested later, in a split by time.
    """

    groups: Indices | None = None
    linked: Indices | None = None
    are_copies: bool = False
    given_groups: "pd.Categorical | None" = None
    times: Floats | None = None
    utc_offsets: Floats | None = None
    dated: bool = False
    segments: "dict[str, tuple[str, pd.Categorical]]" = field(default_factory=dict)
    returning: bool = False

    @property
    def are_independent(self) -> bool:
        """Tell whether any random split of the rows would be a fair one."""
        return self.groups is None and self.linked is None and self.times is None

    def take(self, rows: Any) -> "Relations":
        """Return the relations among some of the rows, given by their positions or a mask."""
        arrays = {name: getattr(self, name) for name in _PER_ROW}
        taken = {name: values[rows] for name, values in arrays.items() if values is not None}
        segments = {kind: (name, values[rows]) for kind, (name, values) in self.segments.items()}
        return replace(self, segments=segments, **taken)

    def segment_codes(self) -> dict[str, Indices]:
        """Return each row's number of its "segment" and its "period", if there are such."""
        return {kind: values.codes.astype(np.int64) for kind, (_, values) in self.segments.items()}

    def strata_of(self, target: Target) -> Indices:
        """Return each row's stratum, such as its class, for stratified splitting."""
        strata, within = target.strata, target.within
        if target.has_classes and within is None:
            return strata
        if within is not None and self.groups is None:
            finer = (within + 1) * (strata.max() + np.int64(1)) + strata
            strata = np.where(np.bincount(finer)[finer] < _SMALLEST_STRATUM, strata, finer)
        is_small = np.bincount(strata)[strata] < _SMALLEST_STRATUM
        return np.unique(np.where(is_small, -1, strata), return_inverse=True)[1]

    def separates(self, fold: Fold) -> bool:
        """Tell whether a fold has rows on both sides that belong together."""
        together = self._kept_together
        return together is not None and bool(
            np.isin(together[fold.test], together[fold.train]).any()
        )

    @property
    def _kept_together(self) -> Indices | None:
        return self.linked if self.groups is None else self.groups

    def random_folds(self, target: Target, n_folds: int, seed: int) -> list[Fold]:
        """Deal the rows into folds that each get a share of every class, and keep groups whole."""
        if self.groups is not None:
            return folds_of(fold_by_group(self.groups, target, n_folds, seed), n_folds)
        strata = self.strata_of(target)
        if self.linked is None:
            return folds_of(fold_by_stratum(strata, n_folds, seed), n_folds)
        _, first, index = np.unique(self.linked, return_index=True, return_inverse=True)
        return folds_of(fold_by_stratum(strata[first], n_folds, seed)[index], n_folds)

    def folds(
        self,
        target: Target,
        weights: Floats | None,
        n_folds: int,
        seed: int,
        serves: Callable[[Indices], bool] = lambda rows: True,
    ) -> list[Fold]:
        """Split training rows into inner folds, for tuning or calibration.

        The folds run forward in time, or else keep groups whole, or else are of single rows: the
        first of these that the rows allow. A fold is dropped unless the rows on each side hold a
        pair, and pass the caller's test `serves`. The list is empty if no fold is left.
        """

        def is_usable(rows: Indices) -> bool:
            return _hold_a_pair(target, weights, rows) and serves(rows)

        for folds in self._ways_to_fold(target, n_folds, seed):
            if usable := [fold for fold in folds if all(map(is_usable, fold))]:
                return usable
        return []

    def small_folds(self, target: Target, weights: Floats | None, n_folds: int) -> list[Fold]:
        """Split training rows into folds that each train on all the rows that they do not hold out.

        A fold holds out whole groups, or else a stretch of time, the latest first, or else random
        rows. Unlike those of `folds`, its held-out rows need not hold a pair.
        """
        together = self._kept_together
        n_units = len(target.labels if together is None else np.unique(together))
        if n_units < 2:
            return []
        n_folds = min(n_folds, n_units)
        if together is None and self.times is not None and len(np.unique(self.times)) >= n_folds:
            n_later = np.searchsorted(np.sort(-self.times), -self.times)
            folds = folds_of(n_later * n_folds // n_units, n_folds)
        else:
            folds = self.random_folds(target, n_folds, 0)
        return [f for f in folds if len(f.test) and _hold_a_pair(target, weights, f.train)]

    def _ways_to_fold(self, target: Target, n_folds: int, seed: int) -> Iterator[list[Fold]]:
        if self.times is not None:
            yield [self._without_returns(fold) for fold in forward_folds(self.times, n_folds)]
        together = self._kept_together
        n_units = len(target.labels if together is None else np.unique(together))
        n_folds = min(n_folds, most_folds(target))
        if min(n_folds, n_units) >= 2:
            yield self.random_folds(target, min(n_folds, n_units), seed)
        if n_folds >= 2 and self._has_only_a_few_large_groups():
            yield Relations().random_folds(target, n_folds, seed)

    def _without_returns(self, fold: Fold) -> Fold:
        if self.linked is None or self.returning:
            return fold
        return divide_spanning_groups(self.linked, *fold)

    def _has_only_a_few_large_groups(self) -> bool:
        """Tell whether the groups are a few, such as sites, in which no row gives another away."""
        if self.groups is None or self.are_copies:
            return False
        return len(np.unique(self.groups)) < FEWEST_UNITS

    def hold_out(self, target: Target, share: float, rng: np.random.Generator) -> Fold | None:
        """Hold out a share of the training rows, as for early stopping, and let all others train.

        Whole groups are held out, or else the latest rows, or else random ones. The result is None
        if that leaves a side without a pair.
        """
        for fold in self._ways_to_hold_out(target, share, rng):
            if all(_hold_a_pair(target, None, rows) for rows in fold):
                return fold
        return None

    def _ways_to_hold_out(
        self, target: Target, share: float, rng: np.random.Generator
    ) -> Iterator[Fold]:
        together, within = self._kept_together, target.within
        if together is None and within is not None and len(np.unique(within)) >= MANY_GROUPS:
            together = within
        # Copies share their time, so a cut in time keeps them together.
        if self.times is not None and (together is None or self.returning or self.are_copies):
            is_later = self.times > np.quantile(self.times, 1 - share, method="lower")
            yield Fold(np.flatnonzero(~is_later), np.flatnonzero(is_later))
        if together is not None:
            yield hold_out_groups(together, target.flags, share, rng)
        if together is None or self._has_only_a_few_large_groups():
            yield hold_out_rows(target.strata, share, rng)


def _hold_a_pair(target: Target, weights: Floats | None, rows: Indices) -> bool:
    if not len(rows):
        return False
    classes, weights = target.take(rows).as_classes(None if weights is None else weights[rows])
    return classes.pairs(weights).exist
