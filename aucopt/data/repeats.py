"""Which rows of a table are equal, and how likely each was to recur by chance."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats, Indices

# Fewer rows than this say nothing reliable about how one column depends on others.
_ENOUGH = 30
_NEIGHBOURS = 8
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def row_copies(features: Any) -> Indices:
    """A number for each row, shared by equal rows."""
    if not isinstance(features, pd.DataFrame):
        return pd.factorize(features @ np.random.default_rng(0).random(features.shape[1]))[0]
    mixed, bits = np.zeros((2, len(features)), np.uint64)
    for values in _columns(features):
        np.add(values, 0.0, out=bits.view(float))  # −0.0 becomes 0.0.
        mixed ^= bits
        mixed *= _MIXER
        mixed ^= np.right_shift(mixed, np.uint64(29), out=bits)
    return pd.factorize(mixed)[0]


def row_chances(features: Any) -> Floats:
    """The chance that a new row equals each row, as a product over the columns.

    A column's value is counted among the rows that agree on all earlier columns while those are
    many, and after that among those that agree on the one that predicts it best.
    """
    n_rows = features.shape[0]
    chances, group = np.ones(n_rows), np.zeros(n_rows, np.int64)
    codes = [pd.factorize(values, use_na_sentinel=False)[0] for values in _columns(features)]
    codes.sort(key=np.max)
    for k, column in enumerate(codes):
        share, finer = _share_among(group, column)
        anywhere = np.bincount(column)[column]
        near = [_share_among(other, column)[0] for other in codes[max(k - _NEIGHBOURS, 0) : k]]
        fallback = np.fmax.reduce([anywhere / n_rows, *near])
        # A value of a handful of rows is common only because of the copies in question.
        chances *= np.where(np.isnan(share), fallback, share) * (anywhere > 5)
        group = finer
        if chances.max() * n_rows < 1e-3:
            break
    return chances


def _share_among(group: Indices, column: Indices) -> tuple[Floats, Indices]:
    """The share of each row's group that has its value (NaN if small), and those subgroups."""
    finer = pd.factorize(group * (column.max() + 1) + column)[0]
    alike = np.bincount(group)[group]
    return np.where(alike >= _ENOUGH, np.bincount(finer)[finer] / alike, np.nan), finer


def _columns(features: Any) -> Iterator[Floats]:
    if isinstance(features, pd.DataFrame):
        for _, column in features.items():
            yield (column.cat.codes if column.dtype == "category" else column).to_numpy(float)
    else:  # The fullest columns stand for a sparse table.
        filled = np.bincount(features.indices, minlength=features.shape[1])
        yield from features[:, np.argsort(-filled)[:200]].toarray().T
