"""Experiments on the training rows: rarer positives, fewer rows, or wrong labels."""

import numpy as np
import pandas as pd

from aucopt.core.arrays import Indices
from aucopt.core.errors import InputError, check_integer, check_number
from aucopt.data.splits.split import require_pairs
from aucopt.data.table import Table


def thinned(table: Table, train: Indices, share: float | None, seed: int) -> Indices:
    """Drop training rows of one class, at random, until positives make up the given `share`."""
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


def subsampled(table: Table, train: Indices, n_rows: int | None, seed: int) -> Indices:
    """Return a random sample of `n_rows` of the training rows, or all of them for None.

    Each stratum keeps its share, and at least two rows, unless whole groups are drawn instead. For
    one seed, a larger sample holds every smaller one. Refuse a sample with no pair.
    """
    if n_rows is None:
        return train
    check_integer("split.train_rows", n_rows, 4)
    if n_rows > len(train):
        raise InputError(f"train_rows={n_rows:,}, but this split has {len(train):,} training rows.")
    rng = np.random.default_rng([seed, 2])
    rows = rng.permutation(train)
    if table.within is not None and table.groups is not None:  # Few rows need whole groups.
        turn = rng.permutation(table.within.max() + 1)[table.within[rows]]
    else:
        strata = pd.Series(table.target.strata[rows])
        place = strata.groupby(strata).cumcount().to_numpy()
        turn = np.where(place < 2, place - 2, place / np.bincount(strata)[strata])
    kept = np.sort(rows[np.argsort(turn, kind="stable")[:n_rows]])
    require_pairs(table, kept, f"At train_rows={n_rows}, the training rows")
    return kept


def flipped_rows(table: Table, train: Indices, noise: float | None, seed: int) -> Indices:
    """Return the positions of the training rows whose class is to be flipped, as label noise.

    They are a synthetic table's mislabelled rows, with a random share `noise` of all rows toggled.
    """
    flips = np.zeros(len(table.rows), bool) if table.mislabelled is None else table.mislabelled
    if noise is not None:
        check_number("split.label_noise", noise, zero=True, below=0.5)
        if table.target.type != "binary":
            raise InputError(f"split.label_noise is for two classes, not {table.target.kind}.")
        flips = flips ^ (np.random.default_rng([seed, 3]).random(len(flips)) < noise)
    return train[flips[train]]
