"""Folds of some rows of a table, for cross-validation, tuning and calibration."""

import warnings
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from aucopt.core.arrays import Indices
from aucopt.core.errors import InputError
from aucopt.data.splits.split import Split, has_pairs
from aucopt.data.table import Table
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.pairs.target import Target


def divide_spanning_groups(
    linked: Indices, earlier: Indices, later: Indices
) -> tuple[Indices, Indices]:
    """Drop rows from a split by time until no group is on both sides, and return both sides.

    The groups that span the cut are given to the earlier and the later side in turn, and lose their
    rows on the other side.
    """
    spanning = np.intersect1d(linked[earlier], linked[later])
    return (
        earlier[~np.isin(linked[earlier], spanning[::2])],
        later[~np.isin(linked[later], spanning[1::2])],
    )


def stratified_folds(
    table: Table, rows: Indices, n_folds: int, seed: int, whole_groups: bool = True
) -> list[Split]:
    """Split some rows into folds that each get a share of every class, and keep groups whole."""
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


def forward_folds(table: Table, rows: Indices, n_folds: int) -> list[Split]:
    """Split some rows into folds that each test on a later period, and on unseen groups."""
    assert table.times is not None
    times = table.times[rows]
    edges = np.quantile(times, np.arange(1, n_folds + 2) / (n_folds + 1), method="lower")
    folds = []
    for start, end in pairwise(edges):
        train, test = rows[times <= start], rows[(times > start) & (times <= end)]
        if table.linked is not None:
            train, test = divide_spanning_groups(table.linked, train, test)
        folds.append(Split(train, test))
    return folds


def _most_folds(target: Target) -> int:
    """Count the folds that could each test a pair. Of many classes or labels, any one will do."""
    problems = [each.target for each in target.contrasts()] if target.n_scores > 1 else [target]
    rarer_sides = [min(int(side.sum()) for side in each.pairs().sides()) for each in problems]
    return max(rarer_sides, default=0)


def inner_folds(
    table: Table,
    train: Indices,
    n_folds: int,
    seed: int,
    serves: Callable[[Indices], bool] = lambda rows: True,
) -> list[Split]:
    """Split a run's training rows into folds for tuning or calibration.

    The folds run forward in time, or else keep groups whole, or else are of single rows: the first
    of these that the rows allow. A fold is dropped unless the rows on each side hold a pair, and
    pass the caller's test `serves`. Refuse the rows if no fold is left.
    """

    def usable(folds: list[Split]) -> list[Split]:
        with_pairs = [fold for fold in folds if has_pairs(table, fold.train, fold.test)]
        return [fold for fold in with_pairs if serves(fold.train) and serves(fold.test)]

    folds = [] if table.times is None else usable(forward_folds(table, train, n_folds))
    n_folds = min(n_folds, _most_folds(table.target.take(train)))
    n_groups = 0 if table.groups is None else len(np.unique(table.groups[train]))
    if not folds and min(n_folds, n_groups) >= 2:
        folds = usable(stratified_folds(table, train, min(n_folds, n_groups), seed))
    # Among a few large groups, such as sites, one row does not give another away.
    if not folds and n_folds >= 2 and n_groups < FEWEST_UNITS and not table.groups_are_copies:
        folds = usable(stratified_folds(table, train, n_folds, seed, whole_groups=False))
    if not folds:
        need = "both classes" if table.target.has_roc_curve else "a pair that the metric counts"
        more = "rows of the rarer class" if table.target.has_roc_curve else "rows"
        raise InputError(
            f"Cannot tune: no inner fold has {need} on both sides. Add {more}, lower tuning.folds "
            "or set tune=false."
        )
    return folds
