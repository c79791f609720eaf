"""Ways to deal rows into folds: by class, by group, and forward in time."""

import warnings
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.errors import InputError
from aucopt.pairs.target import Target


class Fold(NamedTuple):
    """The positions of the rows that train, and of those that are held out."""

    train: Indices
    test: Indices


def folds_of(numbers: Indices, n_folds: int) -> list[Fold]:
    """Return the folds that hold out the rows of each number in turn."""
    return [
        Fold(np.flatnonzero(numbers != k), np.flatnonzero(numbers == k)) for k in range(n_folds)
    ]


def fold_by_stratum(strata: Indices, n_folds: int, seed: int) -> Indices:
    """Return each row's fold, such that each fold gets a share of every stratum."""
    from sklearn.model_selection import StratifiedKFold

    if np.bincount(strata).max() < n_folds:
        strata = np.zeros_like(strata)
    splitter = StratifiedKFold(n_folds, shuffle=True, random_state=seed)
    numbers = np.empty(len(strata), np.int64)
    with warnings.catch_warnings():  # A stratum may be too small to reach every fold.
        warnings.filterwarnings("ignore", "The least populated class")
        for number, (_, test) in enumerate(splitter.split(strata, strata)):
            numbers[test] = number
    return numbers


def fold_by_group(groups: Indices, target: Target, n_folds: int, seed: int) -> Indices:
    """Return each row's fold, by dealing each group to the fold that most lacks its classes.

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


def forward_folds(times: Floats, n_folds: int) -> list[Fold]:
    """Return folds that each train on all earlier rows, and hold out the next period."""
    edges = np.quantile(times, np.arange(1, n_folds + 2) / (n_folds + 1), method="lower")
    return [
        Fold(np.flatnonzero(times <= start), np.flatnonzero((times > start) & (times <= end)))
        for start, end in pairwise(edges)
    ]


def divide_spanning_groups(linked: Indices, earlier: Indices, later: Indices) -> Fold:
    """Drop rows from a split by time until no group is on both sides, and return both sides.

    The groups that span the cut are given to the earlier and the later side in turn, and lose their
    rows on the other side.
    """
    spanning = np.intersect1d(linked[earlier], linked[later])
    return Fold(
        earlier[~np.isin(linked[earlier], spanning[::2])],
        later[~np.isin(linked[later], spanning[1::2])],
    )


def hold_out_rows(strata: Indices, share: float, rng: np.random.Generator) -> Fold:
    """Hold out a random share of each stratum's rows. At least one row of each still trains."""
    held_out, train = [], []
    for stratum in np.unique(strata):
        rows = rng.permutation(np.flatnonzero(strata == stratum))
        count = min(ceil(share * len(rows)), len(rows) - 1)
        held_out.append(rows[:count])
        train.append(rows[count:])
    return Fold(np.concatenate(train), np.concatenate(held_out))


def hold_out_groups(
    groups: Indices, flags: Flags | None, share: float, rng: np.random.Generator
) -> Fold:
    """Hold out a random share of the groups that have a flagged row, and of those with none."""
    index = np.unique(groups, return_inverse=True)[1]
    has_flag = np.zeros(index.max() + 1, bool) if flags is None else np.bincount(index, flags) > 0
    is_held_out = np.isin(index, hold_out_rows(1 * has_flag, share, rng).test)
    return Fold(np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out))


def most_folds(target: Target) -> int:
    """Count the folds that could each test a pair. Of many classes or labels, any one will do."""
    problems = [each.target for each in target.contrasts()] if target.n_scores > 1 else [target]
    rarer_sides = [min(int(side.sum()) for side in each.pairs().sides()) for each in problems]
    return max(rarer_sides, default=0)
