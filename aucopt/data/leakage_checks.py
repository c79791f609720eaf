"""Columns that give the answer away: by their values or by being blank, for any kind of target."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats, Indices
from aucopt.core.cautions import Caution
from aucopt.data.repeats import columns_of
from aucopt.metrics.concordance_counts import concordance_by_row, count_pairs
from aucopt.pairs.layout import Layout
from aucopt.pairs.many import AgainstTheRest
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.pairs.target import BinaryTarget, CensoredTarget, Target

_LEAKY = 0.98
# Blank cells leak if they decide this share of the pairs, and nearly all of those one way.
_DECIDED, _ONE_WAY = 0.4, 0.99
# Most columns clear themselves within this many rows.
_GLANCE = 2000


def leak_cautions(
    features: Any, target: Target, first_index: int = 0, names: list[str] | None = None
) -> Iterator[Caution]:
    answers: list[Callable[[Any], str | None]]
    if isinstance(target, AgainstTheRest):
        answers = [partial(_sorts_the_classes, target.codes)]
    else:
        answers = [
            _Answer(each.target, f" for {names[each.column]!r}" if names else "", each.rows)
            for each in target.contrasts()
        ]
    if isinstance(target, CensoredTarget):
        answers.append(_Answer(BinaryTarget(target.event), " for the event"))
    for name, values in columns_of(features):
        if leak := next(filter(None, (answer(values) for answer in answers)), None):
            shown = name if isinstance(name, str) else name + first_index
            text = (
                f"Column {shown!r} {leak}, and may give the answer away. If it is not known in "
                "time, leave it out with drop."
            )
            yield Caution(text, "leak")


class _Answer:
    """A target to set columns against, first on a sample of its rows."""

    def __init__(self, target: Target, about: str, rows: Any = slice(None)) -> None:
        self._target, self._about, self._rows = target, about, rows
        self._units = target.pairs().independent_units(None)
        self._sample: Any = slice(None)
        if len(target.labels) > 2 * _GLANCE:
            some = _some_rows(target)
            if target.take(some).pairs().independent_units(None) >= min(100, self._units):
                self._sample = some

    @cached_property
    def _all(self) -> Layout:
        return Layout(self._target.pairs())

    @cached_property
    def _few(self) -> Layout:
        return Layout(self._target.take(self._sample).pairs())

    @cached_property
    def _standing(self) -> Floats:
        """A row's share of pairs won less that lost, which says where it ranks in its group."""
        layout = self._all
        net = layout.leading * layout.below - layout.above
        return layout.by_row(net / np.diff(layout.starts)[layout.group])

    def __call__(self, values: Floats | pd.Categorical) -> str | None:
        """How a column gives it away, if it does."""
        values = values[self._rows]
        if self._units < 2:
            return None
        is_category = isinstance(values, pd.Categorical)
        blank = np.asarray(pd.isna(values))
        scores: Any = values
        if is_category:
            scores = _mean_of_others(scores.codes + np.int64(1), self._standing)
        if _best(self._few, scores[self._sample], is_category) >= _LEAKY - 0.03:
            figure, title = _best(self._all, scores, is_category), self._target.kind.title
            if figure > 1 - 1e-12 and self._target.has_roc_curve:
                return f"alone separates the classes{self._about}"
            if figure >= _LEAKY and self._units >= FEWEST_UNITS:
                return (
                    f"alone has {'an' if title == 'AUC' else 'a'} {title} of "
                    f"{figure:.3f}{self._about}"
                )
        if self._units >= FEWEST_UNITS and blank.sum() >= FEWEST_UNITS and self._decides(blank):
            return f"is blank on one side of the pairs{self._about}"
        return None

    def _decides(self, blank: Any) -> bool:
        layout = self._few
        counts = count_pairs(layout, blank[self._sample][layout.order].astype(float))
        total, won = layout.pair_weights.sum(), counts.won.sum()
        decided = total - counts.tied.sum()
        return bool(decided >= _DECIDED * total and max(won, decided - won) >= _ONE_WAY * decided)


def _sorts_the_classes(codes: Indices, values: Floats | pd.Categorical) -> str | None:
    """One class may well stand apart. It is a leak if rows of like value share any class."""
    if len(codes) < 3 * FEWEST_UNITS:
        return None
    rows = np.random.default_rng(0).choice(len(codes), min(len(codes), 10 * _GLANCE), False)
    values = values.codes if isinstance(values, pd.Categorical) else values
    ordered, sizes = codes[rows[np.argsort(values[rows], kind="stable")]], np.bincount(codes[rows])
    by_chance = (len(rows) - 1) * (1 - ((sizes / len(rows)) ** 2).sum())
    fewest = np.count_nonzero(sizes) - 1
    needless = np.count_nonzero(np.diff(ordered)) - fewest
    return "alone tells the classes apart" if needless < 0.05 * (by_chance - fewest) else None


def _some_rows(target: Target) -> Indices:
    """Small groups stay whole, and rare kinds of row are all kept."""
    if target.within is not None and target.within.max() > 100:
        return np.flatnonzero(target.within % (len(target.within) // _GLANCE + 1) == 0)
    strata = target.strata
    kinds = [np.flatnonzero(strata == kind) for kind in range(strata.max() + 1)]
    return np.concatenate([rows[:: len(kinds) * len(rows) // _GLANCE + 1] for rows in kinds])


def _mean_of_others(codes: Indices, values: Floats) -> Floats:
    """Each row is scored by the other rows of its category, so small categories flatter nothing."""
    return (np.bincount(codes, values)[codes] - values + values.mean()) / np.bincount(codes)[codes]


def _best(layout: Layout, scores: Floats, has_direction: bool) -> float:
    """The concordance, with blank cells at whichever end does best."""
    largest = np.finfo(float).max
    fills = (-largest, largest) if np.isnan(scores).any() else (0.0,)
    found = [concordance_by_row(layout, np.nan_to_num(scores, nan=fill)) for fill in fills]
    return max(found) if has_direction else max(*found, 1 - min(found))
