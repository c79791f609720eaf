"""Signs that a table will flatter any model: leaks, row IDs and repeated rows."""

import re

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.errors import listing
from aucopt.data.table import Table
from aucopt.pairs.pairs import FEWEST_UNITS

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|no|nr|number|index|row))$|[a-z]I[dD]$")
_SEPARATES = "alone separates the classes, and may give the answer away"

_LEAKY = 0.98
# Most columns clear themselves within this many rows.
_GLANCE = 2000


class ColumnChecks:
    """Palette at one table's columns for leaks and row IDs."""

    def __init__(self, positive: Flags) -> None:
        self._positive = positive
        self._sides = [np.flatnonzero(positive), np.flatnonzero(~positive)]
        self._samples = [rows[:: 2 * len(rows) // _GLANCE + 1] for rows in self._sides]

    def warning(self, name: str, values: Floats | pd.Categorical) -> str | None:
        if isinstance(values, pd.Categorical):
            return self._of_categories(values)
        if _separates(values, self._positive):
            return _SEPARATES
        return self._leak(values) or ("looks like a row ID" if _is_id(name, values) else None)

    def _of_categories(self, values: pd.Categorical) -> str | None:
        levels, codes = values.categories, values.codes + np.int64(1)
        counts = np.bincount(2 * codes + self._positive, minlength=2 * len(levels) + 2).reshape(
            -1, 2
        )
        if not counts.all(axis=1).any():
            return _SEPARATES
        # Each row is scored by the other rows of its category, so small categories flatter nothing.
        others = counts.sum(axis=1)[codes] - 1
        rate = (counts[codes, 1] - self._positive + self._positive.mean()) / (others + 1)
        if leak := self._leak(rate, either_way=False):
            return leak
        twins = levels[levels.str.casefold().duplicated(keep=False)]
        if len(twins):
            return (
                f"has categories that differ only in letter case, kept apart: {listing(twins, 4)}"
            )
        return None

    def _leak(self, values: Floats, either_way: bool = True) -> str | None:
        def own_auc(sides: list[Indices]) -> float:
            aucs = _aucs(*(values[rows] for rows in sides))
            return max(*aucs, 1 - min(aucs)) if either_way else max(aucs)

        if min(map(len, self._sides)) < FEWEST_UNITS or own_auc(self._samples) < _LEAKY - 0.03:
            return None
        auc = own_auc(self._sides)
        return (
            f"alone has an AUC of {auc:.3f}, and may give the answer away"
            if auc >= _LEAKY
            else None
        )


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
