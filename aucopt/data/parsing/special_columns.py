"""Columns that say more than their values: existing scores, directions, codes and segments."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats
from aucopt.core.errors import InputError, check_choice, listing
from aucopt.core.privacy import FEWEST_SHOWN
from aucopt.data.error_parts import check_setting
from aucopt.data.names import match_columns, name_list
from aucopt.data.parsing.cells import Cells, with_exact_codes

_MOST_SEGMENTS, _MOST_PERIODS = 30, 16
# With fewer positives in a period, its interval is too wide to show a fall.
_COUNTED_IN_A_PERIOD = 30
_PERIODS = {"day": "D", "month": "M", "quarter": "Q", "year": "Y"}


def special_codes(
    special: Any, columns: list[str], cells: Cells, source: str
) -> dict[str, list[float]]:
    """From a mapping of columns to codes, or from codes that hold for every numeric column."""
    given = special if isinstance(special, Mapping) else dict.fromkeys(columns, special)
    names = match_columns(columns, map(str, given), source) if given is special else columns
    try:
        codes = [sorted({float(code) for code in name_list(c)}) for c in given.values()]
    except ValueError:
        raise InputError(
            cells.setting("special"),
            " gives numbers for each column, as in {age:[-9,-8]}, not "
            f"{special!r}. A word for a missing value belongs in {cells.prefix}na_values.",
        ) from None
    return {name: found for name, found in zip(names, codes, strict=True) if found}


def directions_of(
    increasing: list[str], decreasing: list[str], numeric: list[str], cells: Cells
) -> dict[str, int]:
    if both := set(increasing) & set(decreasing):
        raise InputError(f"{listing(sorted(both))} cannot be both increasing and decreasing.")
    if unusable := [name for name in increasing + decreasing if name not in numeric]:
        raise InputError(
            cells.setting("increasing"),
            " and ",
            cells.setting("decreasing"),
            f" take numeric features and existing scores, which {listing(unusable)} is not.",
        )
    return dict.fromkeys(increasing, 1) | dict.fromkeys(decreasing, -1)


def existing_score(column: pd.Series, cells: Cells, codes: list[float], direction: int) -> Floats:
    """Turned so that higher is riskier; NaN where it is missing or a special code."""
    values = with_exact_codes(cells.numbers(column), column, codes)
    values = np.where(np.isin(values, codes), np.nan, values)
    if np.isnan(values).all():
        raise InputError(f"The score column {column.name!r} is empty.")
    return -values if direction < 0 else values


def segments_of(column: pd.Series, cells: Cells, as_written: bool = False) -> pd.Categorical:
    """Values of only a few rows share one segment, so that no report names them."""
    values = cells.groups(column, as_written)
    if len(values.categories) > _MOST_SEGMENTS:
        raise InputError(
            f"The segment column {column.name!r} has {len(values.categories):,} values; the limit "
            f"is {_MOST_SEGMENTS}. Group them into fewer."
        )
    counts = values.value_counts()
    if len(rare := counts.index[counts < FEWEST_SHOWN]):
        is_rare = values.isin(rare)
        values = values.set_categories(
            counts.index.astype(str).drop(rare).union(["(rare)"], sort=False)
        )
        values[is_rare] = "(rare)"
    if values.isna().any():
        values = values.set_categories(values.categories.union(["(missing)"], sort=False))
        values = values.fillna("(missing)")
    return values


def periods_of(
    times: Floats, dated: bool, period: str | None, cells: Cells, counted: Flags | None = None
) -> pd.Categorical:
    """Calendar periods, by default the shortest that are few; or ranges of numbered times."""
    moments, index = np.unique(times, return_inverse=True)
    most = _MOST_PERIODS
    if counted is not None:
        most = int(np.clip(counted.sum() // _COUNTED_IN_A_PERIOD, 2, most))
    if period is not None:
        check_setting(check_choice, cells.setting("period"), period, _PERIODS)
        if not dated:
            raise InputError(cells.setting("period"), " needs a time column that holds dates.")
    if dated:
        dates = pd.to_datetime(moments, unit="s")
        found = dates[:0]
        for unit in [_PERIODS[period]] if period else _PERIODS.values():
            longer = pd.factorize(dates.to_period(unit))
            sizes = np.bincount(longer[0][index], counted)
            # One period alone would show no change.
            if (sizes >= sizes.max() / 10).sum() == 1 < len(found) <= _MOST_PERIODS:
                break
            codes, found = longer
            if len(found) <= most:
                break
        names = found.astype(str)
    else:
        codes = np.arange(len(moments)) * min(most, len(moments)) // len(moments)
        ends = [moments[codes == code][[0, -1]] for code in range(codes[-1] + 1)]
        names = [f"{a:.15g}" if a == b else f"{a:.15g} to {b:.15g}" for a, b in ends]
    return pd.Categorical.from_codes(codes[index], names)
