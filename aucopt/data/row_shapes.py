"""Detect rows that are not one observation each: totals, pieces of a survival time, counts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError


def row_of_totals(columns: Mapping[str, Floats], targets: list[str]) -> int | None:
    """Return the position of a row that holds the totals of the other rows, or None.

    Only the first row and the last three are examined. A row of totals must be the others' sum in
    one of the `targets`, or in two other columns.
    """
    votes: dict[int, int] = {}
    for name, values in columns.items():
        candidates = np.array([0, *range(max(len(values) - 3, 1), len(values))])
        rest = np.nansum(values) - values[candidates]
        # Each cell may have been rounded after the sum was taken.
        is_sum = np.abs(values[candidates] - rest) < 2e-3 * np.abs(rest)
        for row in candidates[is_sum]:
            has_many_terms = np.count_nonzero(np.abs(values) > 0) > 10
            if has_many_terms and np.count_nonzero(values == values[row]) == 1:
                votes[row] = votes.get(row, 0) + (2 if name in targets else 1)
    for row, count in votes.items():
        if count >= 2:
            return int(row)
    return None


def entry_cautions(
    columns: Mapping[str, Floats], stops: Floats, event: Flags, units: Indices | None
) -> list[Caution]:
    """Return a caution for each column that looks like a time of late entry in survival data.

    Such a column is hardly ever above the survival time, `stops`. If the rows are (start, stop]
    pieces of longer times, the table is refused. `units` number the subjects, if those are known.
    """
    found = []
    for name, starts in columns.items():
        if not np.mean(starts <= stops) >= 0.99 or np.nanmin(starts) < 0:
            continue
        if np.mean(starts == stops) < 0.5 and _rows_continue_each_other(
            starts, stops, event, units
        ):
            raise InputError(
                f"Rows start, in {name!r}, where others stop. So each row seems to be one piece "
                "(start, stop] of a subject's follow-up. aucopt takes one row for each subject: "
                "keep its whole time, its final outcome and the columns as they were at its start."
            )
        shuffled = np.random.default_rng(0).permutation(starts)
        if np.count_nonzero(shuffled > stops) >= max(20, 0.05 * len(stops)):
            text = (
                f"Column {name!r} is never above the time, as a time of entry would be. Every row "
                "is taken to be at risk from time 0, so the figures will be too high if subjects "
                "entered late, or if this column grows with the time."
            )
            found.append(Caution(text, "leak"))
    return found


def _rows_continue_each_other(
    starts: Floats, stops: Floats, event: Flags, units: Indices | None
) -> bool:
    """Tell whether survival data is in (start, stop] form, with several rows for a subject.

    The sign is that rows start at the times at which others stop. `units` number the subjects.
    """
    starts_late = (starts > np.nanmin(starts)) & (starts < stops)
    if units is not None:
        pieces = pd.MultiIndex.from_arrays([units[starts_late], starts[starts_late]])
        matched = pieces.isin(pd.MultiIndex.from_arrays([units, stops])).sum()
        return bool(matched >= max(10, 0.5 * (len(units) - len(np.unique(units)))))
    begun = pd.Series(starts[starts_late]).value_counts()
    # Only a censored piece can be followed by another.
    ended = pd.Series(stops[~event]).value_counts()
    matched = np.minimum(begun, ended.reindex(begun.index, fill_value=0)).sum()
    most_are_continued = len(begun) > 1 and matched >= 0.5 * np.count_nonzero(~event)
    # Whole numbers may well match by chance, but fractions seldom do.
    has_fractions = np.count_nonzero(starts[starts_late] % 1) >= 10
    nearly_all_match = matched >= max(10, 0.95 * starts_late.sum())
    return bool(nearly_all_match and (most_are_continued or has_fractions))


def holds_counts(copies: Indices, labels: Indices, weights: Floats) -> bool:
    """Tell whether a table is aggregated: one row per features and outcome, weighted by a count.

    Rows with equal features share a number in `copies`, and rows with equal targets in `labels`.
    """
    repeated = np.bincount(copies)[copies] > 1
    if repeated.sum() < max(12, 0.3 * len(copies)) or labels.max() > len(labels) / 4:
        return False
    return bool(np.ptp(weights)) and pd.Index(copies * (labels.max() + 1) + labels).is_unique
