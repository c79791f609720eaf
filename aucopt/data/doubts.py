"""Signs that a table will flatter any model: leaks, row IDs and repeated rows."""

import re

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.errors import listing
from aucopt.data.table import Table

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|no|nr|number|index|row))$|[a-z]I[dD]$")
_SEPARATES = "alone separates the classes, and may give the answer away"
# Most columns clear themselves within this many rows.
_GLANCE = 2000


def doubt_about(name: str, values: Floats | pd.Categorical, positive: Flags) -> str | None:
    if isinstance(values, pd.Categorical):
        levels = values.categories
        if len(twins := levels[levels.str.casefold().duplicated(keep=False)]):
            return (
                f"has categories that differ only in letter case, kept apart: {listing(twins, 4)}"
            )
        seen = np.bincount(
            2 * (values.codes + np.int64(1)) + positive, minlength=2 * len(levels) + 2
        )
        return None if seen.reshape(-1, 2).all(axis=1).any() else _SEPARATES
    if _separates(values, positive):
        return _SEPARATES
    if len(values) >= 10 and _distinct_and_whole(values[:_GLANCE]) and _distinct_and_whole(values):
        steps = np.diff(values)
        ordered = (steps > 0).all() or (steps < 0).all()
        if ordered or np.ptp(values) < 2 * len(values) or _ID_NAME.search(name):
            return "looks like a row ID"
    return None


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
