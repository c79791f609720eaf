"""Signs that a table will flatter any model: leaks, row IDs and repeated rows."""

import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.errors import listing
from aucopt.data.table import Table
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.pairs.target import Target

if TYPE_CHECKING:
    from aucopt.pairs.layout import Layout

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|no|nr|number|index|row))$|[a-z]I[dD]$")
_SEPARATES = "alone separates the classes, and may give the answer away"

_LEAKY = 0.98
# Most columns clear themselves within this many rows.
_GLANCE = 2000


class ColumnChecks:
    """Looks at one table's columns for leaks and row IDs."""

    def __init__(self, target: Target) -> None:
        self._leaks = _ClassLeaks(target.positive) if target.is_two_classes else _PairLeaks(target)

    def warning(self, name: str, values: Floats | pd.Categorical) -> str | None:
        if isinstance(values, pd.Categorical):
            return self._leaks.of_categories(values.codes + np.int64(1)) or _twins(values)
        is_id = "looks like a row ID" if _is_id(name, values) else None
        return self._leaks.of_numbers(values) or is_id


def _twins(values: pd.Categorical) -> str | None:
    twins = values.categories[values.categories.str.casefold().duplicated(keep=False)]
    if len(twins):
        return f"has categories that differ only in letter case, kept apart: {listing(twins, 4)}"
    return None


def _mean_of_others(codes: Indices, values: Floats | Flags) -> Floats:
    """Each row is scored by the other rows of its category, so small categories flatter nothing."""
    return (np.bincount(codes, values)[codes] - values + values.mean()) / np.bincount(codes)[codes]


def _leak_text(title: str, figure: float) -> str | None:
    if figure < _LEAKY:
        return None
    article = "an" if title == "AUC" else "a"
    return f"alone has {article} {title} of {figure:.3f}, and may give the answer away"


class _PairLeaks:
    """By the concordance of the target's own pairs."""

    def __init__(self, target: Target) -> None:
        from aucopt.pairs.layout import Layout

        self._title, pairs = target.kind.title, target.pairs()
        self._has_enough = pairs.independent_units(None) >= FEWEST_UNITS
        self._layout = layout = Layout(pairs)
        rows = np.arange(layout.n_rows)
        some = rows[:: len(rows) // _GLANCE + 1]
        if target.within is not None and len(layout.starts) > 100:  # Small groups stay whole.
            some = rows[target.within % (len(rows) // _GLANCE + 1) == 0]
        self._sample, self._glance = rows, layout
        if len(some) and (few := target.take(some).pairs()).independent_units(None) >= 100:
            self._sample, self._glance = some, Layout(few)
        # A row's share of pairs won less that lost, which says where it ranks in its own group.
        net = layout.leading * layout.below - layout.above
        self._standing = layout.by_row(net / np.diff(layout.starts)[layout.group])

    def of_categories(self, codes: Indices) -> str | None:
        return self.of_numbers(_mean_of_others(codes, self._standing), either_way=False)

    def of_numbers(self, values: Floats, either_way: bool = True) -> str | None:
        from aucopt.metrics.concordance_counts import concordance_by_row

        def own(layout: "Layout", scores: Floats) -> float:
            largest = np.finfo(float).max
            fills = (-largest, largest) if np.isnan(scores).any() else (0.0,)
            found = [concordance_by_row(layout, np.nan_to_num(scores, nan=v)) for v in fills]
            return max(*found, 1 - min(found)) if either_way else max(found)

        if not self._has_enough or own(self._glance, values[self._sample]) < _LEAKY - 0.03:
            return None
        return _leak_text(self._title, own(self._layout, values))


class _ClassLeaks:
    def __init__(self, positive: Flags) -> None:
        self._positive = positive
        self._sides = [np.flatnonzero(positive), np.flatnonzero(~positive)]
        self._samples = [rows[:: 2 * len(rows) // _GLANCE + 1] for rows in self._sides]

    def of_numbers(self, values: Floats) -> str | None:
        return _SEPARATES if _separates(values, self._positive) else self._leak(values)

    def of_categories(self, codes: Indices) -> str | None:
        counts = np.bincount(2 * codes + self._positive, minlength=2 * codes.max() + 2)
        if not counts.reshape(-1, 2).all(axis=1).any():
            return _SEPARATES
        return self._leak(_mean_of_others(codes, self._positive), either_way=False)

    def _leak(self, values: Floats, either_way: bool = True) -> str | None:
        def own_auc(sides: list[Indices]) -> float:
            aucs = _aucs(*(values[rows] for rows in sides))
            return max(*aucs, 1 - min(aucs)) if either_way else max(aucs)

        if min(map(len, self._sides)) < FEWEST_UNITS or own_auc(self._samples) < _LEAKY - 0.03:
            return None
        return _leak_text("AUC", own_auc(self._sides))


def _aucs(pos: Floats, neg: Floats) -> tuple[float, float]:
    """With missing values ranked lowest, and highest. A resumed sweep loads no compiled kernel."""
    known_pos, known_neg = np.sort(pos[~np.isnan(pos)]), np.sort(neg[~np.isnan(neg)])
    below = known_neg.searchsorted(known_pos) + known_neg.searchsorted(known_pos, "right")
    missing_pos, missing_neg = len(pos) - len(known_pos), len(neg) - len(known_neg)
    won, pairs = (below.sum() + missing_pos * missing_neg) / 2, len(pos) * len(neg)
    return (won + len(known_pos) * missing_neg) / pairs, (
        won + missing_pos * len(known_neg)
    ) / pairs


def _is_id(name: str, values: Floats) -> bool:
    if len(values) < 10 or not (
        _distinct_and_whole(values[:_GLANCE]) and _distinct_and_whole(values)
    ):
        return False
    steps = np.diff(values)
    ordered = (steps > 0).all() or (steps < 0).all()
    return bool(ordered or np.ptp(values) < 2 * len(values) or _ID_NAME.search(name))


def _distinct_and_whole(values: Floats) -> bool:
    return bool((values == np.floor(values)).all()) and len(np.unique(values)) == len(values)


def _separates(values: Floats, positive: Flags) -> bool:
    for step in (len(values) // _GLANCE + 1, 1):
        some, side = values[::step], positive[::step]
        known = ~np.isnan(some)
        pos, neg = some[known & side], some[known & ~side]
        if len(pos) and len(neg) and pos.min() <= neg.max() and pos.max() >= neg.min():
            return False
    if not len(pos) or not len(neg):
        return bool(known[positive].all() or known[~positive].all())
    return bool(known.mean() > 0.5)


def repeated_rows(table: Table, train: Indices, test: Indices) -> str | None:
    """A warning if test rows occur in training far more often than chance would have it."""
    if not len(test):
        return None
    copies = table.row_copies
    in_training = np.bincount(copies[train], minlength=len(copies))[copies[test]] > 0
    found, least = int(in_training.sum()), max(5, 0.04 * len(test))
    if found < least:
        return None
    # With no copying, a row is found in training only if one of those happens to equal it.
    by_chance = -np.expm1(-len(train) * table.row_chances[test])
    expected = float(by_chance.sum())
    far_more = min(expected, (len(test) - expected) / 2)
    if found - expected < max(least, far_more, 4 * np.sqrt(by_chance @ (1 - by_chance))):
        return None
    return (
        f"{found:,} of {len(test):,} test rows also occur in training, where the columns' values "
        f"would explain about {expected:,.0f}. Test figures then reward memorising. Remove "
        "repeated rows, or keep copies on one side with dataset.group and split=group."
    )
