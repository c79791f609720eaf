"""How the training rows were spread, so that later rows can be compared with them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats, Indices
from aucopt.core.binning import rounded_edges
from aucopt.core.privacy import FEWEST_SHOWN, masked
from aucopt.statistics.bands import band_masses, shift_index, stability_edges

# A number's bands are found from at most about this many rows, evenly spaced.
_MOST_ROWS = 50_000
# Rarer categories share a band, since the index would count each one's noise.
_LEAST_SHARE = 0.01
# Fewer rows give no deciles to compare with.
_FEWEST_IN_SEGMENT = 50


@dataclass(frozen=True)
class Spread:
    """The share of each band between `edges`, or of each of `levels`, and last of missing cells.

    The `rare` categories are masked, and have what the shares lack of 1.
    """

    edges: list[float] | None
    levels: list[str] | None
    shares: list[float]
    rows: int
    rare: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, values: Any, weights: Floats | None) -> "Spread":
        if isinstance(values, pd.Categorical):
            seen = values.remove_unused_categories()
            is_named = (
                np.bincount(seen.codes[seen.codes >= 0], minlength=len(seen.categories))
                >= FEWEST_SHOWN
            )
            shares = _level_shares(seen, weights)[np.append(is_named, True)].tolist()
            rare = sorted(map(masked, seen.categories[~is_named]))
            return cls(None, list(seen.categories[is_named]), shares, len(seen), rare)
        step = len(values) // _MOST_ROWS + 1
        values, weights = values[::step], None if weights is None else weights[::step]
        counts = ~np.isnan(values) if weights is None else ~np.isnan(values) & (weights > 0)
        edges = stability_edges(values, weights) if counts.any() else np.empty(0)
        edges = rounded_edges(edges, np.sort(values[counts]))
        masses = band_masses(values, weights, edges)
        return cls(edges.tolist(), None, (masses / masses.sum()).tolist(), len(values))

    def compared(self, values: Any, weights: Floats | None) -> tuple[Floats, Floats]:
        """The share of each band in training and among the values."""
        before = np.array(self.shares)
        if self.levels is None:
            after = band_masses(values, weights, np.array(self.edges))
            return before, after / after.sum()
        every = [*self.levels, *values.categories.difference(self.levels)]
        after = _level_shares(values.set_categories(every), weights)
        common = np.flatnonzero(before[:-1] >= _LEAST_SHARE)
        return _with_the_rest(before, common), _with_the_rest(after, common)

    def shift(self, values: Any, weights: Floats | None) -> float:
        """The population stability index."""
        if weights is not None and not weights.any():
            return np.nan
        return shift_index(*self.compared(values, weights), self.rows, len(values))

    def new_levels(self, values: pd.Categorical) -> list[str]:
        """The commonest first."""
        counts = pd.Series(values).value_counts()
        unnamed, rare = (
            counts.index[(counts > 0) & ~counts.index.isin(self.levels or [])],
            set(self.rare),
        )
        return [level for level in unnamed if masked(level) not in rare]

    @property
    def is_sound(self) -> bool:
        n_bands = len(self.edges or []) + 1 if self.levels is None else len(self.levels)
        return len(self.shares) == n_bands + 1 and self.rows > 0


def _level_shares(values: pd.Categorical, weights: Floats | None) -> Floats:
    masses = np.bincount(values.codes + np.int64(1), weights, len(values.categories) + 1)
    return np.roll(masses, -1) / masses.sum()


def _with_the_rest(shares: Floats, common: Indices) -> Floats:
    rest = 1 - shares[common].sum() - shares[-1]
    return np.append(shares[common], [rest * (rest > 1e-12), shares[-1]])


def column_spreads(features: Any, rows: Indices, weights: Floats | None) -> list[Spread]:
    """One for each column, among those rows; none for a sparse table."""
    if not isinstance(features, pd.DataFrame):
        return []
    return [Spread.of(column.values[rows], weights) for _, column in features.items()]


def highest(scores: Floats) -> Floats:
    """Of many scores, each row's highest stands for them."""
    return scores if scores.ndim == 1 else scores.max(axis=1)


def segment_spreads(
    scores: Floats, weights: Floats | None, segments: pd.Categorical
) -> dict[str, Spread]:
    inside = {name: np.asarray(segments == name) for name in segments.categories}
    return {
        name: Spread.of(scores[rows], None if weights is None else weights[rows])
        for name, rows in inside.items()
        if np.count_nonzero(rows if weights is None else weights[rows]) >= _FEWEST_IN_SEGMENT
    }


@dataclass(frozen=True)
class Training:
    """`columns` are in the order of the model's. `segments` has the scores in each segment."""

    scores: Spread
    columns: list[Spread]
    segments: dict[str, Spread] = field(default_factory=dict)

    def is_sound(self, n_columns: int) -> bool:
        spreads = [self.scores, *self.columns, *self.segments.values()]
        return len(self.columns) == n_columns and all(spread.is_sound for spread in spreads)
