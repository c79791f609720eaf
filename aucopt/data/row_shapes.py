"""Rows that are not one observation each: totals, pieces of a life, and cells of counts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError


def row_of_totals(columns: Mapping[str, Floats], target: str) -> int | None:
    """The first or one of the last rows, if it is the others' sum in the target or two columns."""
    votes: dict[int, int] = {}
    for name, values in columns.items():
        ends = np.array([0, *range(max(len(values) - 3, 1), len(values))])
        rest = np.nansum(values) - values[ends]
        # Each cell may have been rounded after the sum was taken.
        is_sum = np.abs(values[ends] - rest) < 2e-3 * np.abs(rest)
        for row in ends[is_sum]:
            if (
                np.count_nonzero(np.abs(values) > 0) > 10
                and np.count_nonzero(values == values[row]) == 1
            ):
                votes[row] = votes.get(row, 0) + 1 + (name == target)
    return next((int(row) for row, count in votes.items() if count > 1), None)


def entry_cautions(
    columns: Mapping[str, Floats], stops: Floats, event: Flags, units: Indices | None
) -> list[Caution]:
    """Refuses (start, stop] rows, and doubts a column that bounds the times from below."""
    found = []
    for name, starts in columns.items():
        if not np.mean(starts <= stops) >= 0.99 or np.nanmin(starts) < 0:
            continue
        if np.mean(starts == stops) < 0.5 and _continues(starts, stops, event, units):
            raise InputError(
                f"Rows start, in {name!r}, where others stop, so each is one piece (start, stop] "
                "of a longer time. aucopt takes one row for each subject: keep its whole time, "
                "its final outcome and the columns as they were at its start."
            )
        shuffled = np.random.default_rng(0).permutation(starts)
        if np.count_nonzero(shuffled > stops) >= max(20, 0.05 * len(stops)):
            text = (
                f"Column {name!r} is never above the time, as a time of entry would be. Every row "
                "is taken to be at risk from time 0, so late entry, or a column that grows with "
                "the time, flatters the figures."
            )
            found.append(Caution(text, "leak"))
    return found


def _continues(starts: Floats, stops: Floats, event: Flags, units: Indices | None) -> bool:
    later = (starts > np.nanmin(starts)) & (starts < stops)
    if units is None:  # Only a censored piece can be followed by another.
        begun, ended = (pd.Series(v).value_counts() for v in (starts[later], stops[~event]))
        matched = np.minimum(begun, ended.reindex(begun.index, fill_value=0)).sum()
        is_telling = len(begun) > 1 and matched >= 0.5 * np.count_nonzero(~event)
        exact = np.count_nonzero(starts[later] % 1) >= 10
        return bool(matched >= max(10, 0.95 * later.sum()) and (is_telling or exact))
    pieces = pd.MultiIndex.from_arrays([units[later], starts[later]])
    matched = pieces.isin(pd.MultiIndex.from_arrays([units, stops])).sum()
    return bool(matched >= max(10, 0.5 * (len(units) - len(np.unique(units)))))


def holds_counts(copies: Indices, labels: Indices, weights: Floats) -> bool:
    """Whether equal rows were merged into one for each outcome, with their number as its weight."""
    repeated = np.bincount(copies)[copies] > 1
    if repeated.sum() < max(20, 0.3 * len(copies)) or labels.max() > len(labels) / 4:
        return False
    return bool(np.ptp(weights)) and pd.Index(copies * (labels.max() + 1) + labels).is_unique
