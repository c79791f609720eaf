"""The distributions of scores and columns in training, against which drift is measured."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats, Indices
from aucopt.core.binning import rounded_edges
from aucopt.core.privacy import FEWEST_SHOWN
from aucopt.statistics.bands import band_masses, shift_index, stability_edges

# A number's bands are found from at most about this many rows, evenly spaced.
_MOST_ROWS = 50_000
# Rarer categories share a band, since the index would count each one's noise.
_LEAST_SHARE = 0.01
# Fewer rows give no deciles to compare with.
_FEWEST_IN_SEGMENT = 50


@dataclass(frozen=True)
class Spread:
    """The distribution of one column or score in training, as the share of rows in each band.

    The bands lie between `edges` for numbers, and are the `levels` for categories. The last of the
    `shares` is that of missing cells. Rare categories are not named, and make up what the shares
    lack of 1.
    """

    edges: list[float] | None
    levels: list[str] | None
    shares: list[float]
    rows: int

    @classmethod
    def of(cls, values: Any, weights: Floats | None) -> "Spread":
        """Measure the distribution of a numeric or categorical column."""
        if isinstance(values, pd.Categorical):
            return cls._of_categories(values, weights)
        return cls._of_numbers(values, weights)

    @classmethod
    def _of_categories(cls, values: pd.Categorical, weights: Floats | None) -> "Spread":
        seen = values.remove_unused_categories()
        counts = np.bincount(seen.codes[seen.codes >= 0], minlength=len(seen.categories))
        is_named = counts >= FEWEST_SHOWN
        shares = _level_shares(seen, weights)[np.append(is_named, True)].tolist()
        return cls(None, list(seen.categories[is_named]), shares, len(seen))

    @classmethod
    def _of_numbers(cls, values: Floats, weights: Floats | None) -> "Spread":
        step = len(values) // _MOST_ROWS + 1
        values = values[::step]
        is_counted = ~np.isnan(values)
        if weights is not None:
            weights = weights[::step]
            is_counted &= weights > 0
        edges = stability_edges(values, weights) if is_counted.any() else np.empty(0)
        edges = rounded_edges(edges, np.sort(values[is_counted]))
        masses = band_masses(values, weights, edges)
        return cls(edges.tolist(), None, (masses / masses.sum()).tolist(), len(values))

    def compared(self, values: Any, weights: Floats | None) -> tuple[Floats, Floats]:
        """Return two arrays of the share of rows in each bin: in training, and among new values.

        Rare categories are pooled into one bin. The last bin holds the missing cells.
        """
        before = np.array(self.shares)
        if self.levels is None:
            after = band_masses(values, weights, np.array(self.edges))
            return before, after / after.sum()
        every = [*self.levels, *values.categories.difference(self.levels)]
        after = _level_shares(values.set_categories(every), weights)
        common = np.flatnonzero(before[:-1] >= _LEAST_SHARE)
        return _pool_rare_shares(before, common), _pool_rare_shares(after, common)

    def shift(self, values: Any, weights: Floats | None) -> float:
        """Return the population stability index of new values against the training rows.

        Return NaN if every weight is zero.
        """
        if weights is not None and not weights.any():
            return np.nan
        return shift_index(*self.compared(values, weights), self.rows, len(values))

    def new_levels(self, values: pd.Categorical) -> list[str]:
        """Return the categories among new values that training never saw, the commonest first.

        If training had rare categories, which are not named, a category counts as new only if it is
        now too common to be one of those.
        """
        counts = pd.Series(values).value_counts()
        fewest = 1.0
        if sum(self.shares) < 1 - 1e-9:
            fewest = FEWEST_SHOWN * max(1, 3 * len(values) / self.rows)
        return list(counts.index[(counts >= fewest) & ~counts.index.isin(self.levels or [])])

    @property
    def is_sound(self) -> bool:
        """Tell whether a stored distribution has any rows, and the right number of shares."""
        n_bands = len(self.edges or []) + 1 if self.levels is None else len(self.levels)
        return len(self.shares) == n_bands + 1 and self.rows > 0


def _level_shares(values: pd.Categorical, weights: Floats | None) -> Floats:
    """Return the weighted share of rows in each category, followed by the share that is missing."""
    masses = np.bincount(values.codes + np.int64(1), weights, len(values.categories) + 1)
    return np.roll(masses, -1) / masses.sum()


def _pool_rare_shares(shares: Floats, common: Indices) -> Floats:
    """Pool a column's category shares into: each `common` one, all the others, and missing."""
    rest = 1 - shares[common].sum() - shares[-1]
    return np.append(shares[common], [rest * (rest > 1e-12), shares[-1]])


def column_spreads(features: Any, rows: Indices, weights: Floats | None) -> list[Spread]:
    """Measure the distribution of each feature column in some rows. Return [] without columns."""
    if not isinstance(features, pd.DataFrame):
        return []
    return [Spread.of(column.values[rows], weights) for _, column in features.items()]


def highest(scores: Floats) -> Floats:
    """Return each row's score, or its highest score if it has one for each class or label."""
    return scores if scores.ndim == 1 else scores.max(axis=1)


def segment_spreads(
    scores: Floats, weights: Floats | None, segments: pd.Categorical
) -> dict[str, Spread]:
    """Return the distribution of the scores in each segment (subpopulation) of the rows.

    A segment with fewer than 50 rows of non-zero weight is left out.
    """
    spreads = {}
    for name in segments.categories:
        rows = np.asarray(segments == name)
        own_weights = None if weights is None else weights[rows]
        n_counted = np.count_nonzero(rows if own_weights is None else own_weights)
        if n_counted >= _FEWEST_IN_SEGMENT:
            spreads[name] = Spread.of(scores[rows], own_weights)
    return spreads


@dataclass(frozen=True)
class Training:
    """The distributions of a model's scores and columns in training, for measuring drift.

    `columns` are in the order of the model's columns. `segments` has the distribution of the scores
    in each segment.
    """

    scores: Spread
    columns: list[Spread]
    segments: dict[str, Spread] = field(default_factory=dict)

    def is_sound(self, n_columns: int) -> bool:
        """Tell whether the stored distributions are well formed, and cover `n_columns` columns."""
        spreads = [self.scores, *self.columns, *self.segments.values()]
        return len(self.columns) == n_columns and all(spread.is_sound for spread in spreads)
