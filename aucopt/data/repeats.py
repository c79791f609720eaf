"""Find the equal rows of a table, and tell real copies from rows that are equal by chance."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.digests import equal_items

# Fewer rows than this say nothing reliable about how one column depends on others.
_FEWEST_IN_GROUP = 30
_NEIGHBOURS = 8
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Copies(NamedTuple):
    """The rows of a table that are copies of each other.

    Copies share an entry of `numbers`. If they `are_many`, each set of copies counts as one
    observation in statistical tests.
    """

    numbers: Indices
    are_many: bool


def find_copies(features: Any, equal: Indices, labels: Indices, strata: Indices) -> Copies | None:
    """Find the rows that repeat more often than chance explains. Return None if there are none.

    Rows with equal features share a number in `equal`, and rows with equal targets in `labels`. The
    whole table is examined, and so is each of the first ten `strata`, such as the classes.
    """
    n_rows, repeated = len(equal), np.bincount(equal)[equal] > 1
    if not repeated.any():
        return None
    chances = row_chances(features)
    by_chance = -np.expm1(-n_rows * chances)
    parts = [(np.ones(n_rows, bool), 0.06), *((strata == k, 0.2) for k in np.unique(strata)[:10])]
    if any(_repeats_exceed_chance(repeated[rows], by_chance[rows], share) for rows, share in parts):
        # Where many rows are equal anyway, one copy more teaches a model nothing.
        return Copies(_numbers_shared_only_if(n_rows * chances < 5, equal), True)
    exact = pd.factorize(equal * (labels.max() + 1) + labels)[0]
    is_copy = (np.bincount(exact)[exact] > 1) & (n_rows**2 * chances < 0.01)
    return Copies(_numbers_shared_only_if(is_copy, exact), False) if is_copy.any() else None


def _repeats_exceed_chance(repeated: Flags, by_chance: Floats, share: float) -> bool:
    """Tell whether a table has far more duplicate rows than chance explains.

    `by_chance` holds each row's probability of having an equal row. The excess must also be at
    least a `share` of all rows.
    """
    found, expected = int(repeated.sum()), float(by_chance.sum())
    # Rows repeat two at a time, which doubles the variance.
    noise = float(np.sqrt(2 * by_chance @ (1 - by_chance)))
    far_more = min(expected, (len(repeated) - expected) / 2)
    return bool(found - expected >= max(10, share * len(repeated), far_more, 4 * noise))


def _numbers_shared_only_if(tied: Flags, numbers: Indices) -> Indices:
    """Return new ids for sets of equal rows, in which each row that is not `tied` is alone."""
    return pd.factorize(np.where(tied, numbers, -1 - np.arange(len(numbers))))[0]


def equal_rows(features: Any) -> Indices:
    """Return an id for each row of a table, which is the same for rows with equal features."""
    if isinstance(features, np.ndarray):
        return equal_items(features)[1]
    if not isinstance(features, pd.DataFrame):
        return pd.factorize(features @ np.random.default_rng(0).random(features.shape[1]))[0]
    mixed, bits = np.zeros((2, len(features)), np.uint64)
    for values, _ in _columns_as_floats(features):
        np.add(values, 0.0, out=bits.view(float))  # −0.0 becomes 0.0.
        mixed ^= bits
        mixed *= _MIXER
        mixed ^= np.right_shift(mixed, np.uint64(29), out=bits)
    return pd.factorize(mixed)[0]


def row_chances(features: Any) -> Floats:
    """Estimate, for each row, the probability that a newly drawn row would equal it.

    The estimate is a product over the columns, by the chain rule. A value's frequency is taken
    among the rows that agree on all earlier columns, as long as those are many. After that it is
    taken among the rows that agree on the single earlier column that makes the value likeliest.
    """
    n_rows = features.shape[0]
    if isinstance(features, np.ndarray):  # Two images are never equal by chance.
        return np.zeros(n_rows)
    chances, group = np.ones(n_rows), np.zeros(n_rows, np.int64)
    columns = [
        (pd.factorize(v, use_na_sentinel=False), is_number)
        for v, is_number in _columns_as_floats(features)
    ]
    columns.sort(key=lambda column: len(column[0][1]))
    codes = [column for (column, _), _ in columns]
    for k, ((column, distinct), is_number) in enumerate(columns):
        share, finer = _share_within_group(group, column)
        anywhere = np.bincount(column)[column]
        near = [
            _share_within_group(other, column)[0] for other in codes[max(k - _NEIGHBOURS, 0) : k]
        ]
        fallback = np.fmax.reduce([anywhere / n_rows, *near])
        # A value of a handful of rows may be common only because of the copies in question.
        unusual = _chances_on_grid(distinct, np.bincount(column))[column] if is_number else 0.0
        common = np.where(np.isnan(share), fallback, share)
        chances *= np.where(anywhere > 5, common, np.minimum(unusual, common))
        group = finer
        if chances.max() * n_rows < 1e-3:
            break
    return chances


def _chances_on_grid(distinct: Floats, counts: Indices) -> Floats:
    """Estimate the probability of drawing each distinct value of a rounded numeric column.

    It is the density near the value times the least gap between values. A column with few distinct
    values gets their plain frequencies.
    """
    chances = counts / counts.sum()
    order = np.argsort(distinct)[: np.count_nonzero(~np.isnan(distinct))]
    if len(order) > 2 * _NEIGHBOURS:
        values, below = distinct[order], np.cumsum(counts[order])
        places = np.arange(len(order))
        low, high = (np.clip(places + way * _NEIGHBOURS, 0, len(order) - 1) for way in (-1, 1))
        density = (below[high] - below[low]) / (values[high] - values[low]) / counts.sum()
        chances[order] = density * np.diff(values).min()
    return chances


def _share_within_group(group: Indices, column: Indices) -> tuple[Floats, Indices]:
    """Return for each row the share of its group that has the same value in `column`.

    The share is NaN in a small group. Also return finer groups, which split each by that value.
    """
    finer = pd.factorize(group * (column.max() + 1) + column)[0]
    alike = np.bincount(group)[group]
    return np.where(alike >= _FEWEST_IN_GROUP, np.bincount(finer)[finer] / alike, np.nan), finer


def _columns_as_floats(features: Any) -> Iterator[tuple[Floats, bool]]:
    """Yield each feature column as floats (categories as codes), and whether it is numeric."""
    for _, values in columns_of(features):
        is_number = not isinstance(values, pd.Categorical)
        yield (values if is_number else values.codes.astype(float)), is_number


def columns_of(features: Any) -> Iterator[tuple[Any, Any]]:
    """Yield the name and the values of each feature column.

    A sparse table yields only its 200 fullest columns, named by position. Images yield nothing.
    """
    if isinstance(features, pd.DataFrame):
        yield from ((name, column.values) for name, column in features.items())
    if not hasattr(features, "tocsr"):
        return
    filled = np.bincount(features.indices, minlength=features.shape[1])
    places = np.argsort(-filled, kind="stable")[:200]
    fullest = features[:, places].tocsc()
    yield from ((int(place), fullest[:, [k]].toarray()[:, 0]) for k, place in enumerate(places))
