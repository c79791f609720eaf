"""Parse the columns that a user marks as existing scores, monotone, specially coded or segments."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError, check_choice, listing
from aucopt.core.grouping import natural
from aucopt.core.privacy import FEWEST_SHOWN
from aucopt.core.spelling import spelt
from aucopt.data.names import match_columns, name_list
from aucopt.data.parsing.cells import Cells, with_exact_codes

_MOST_SEGMENTS = 30
_MOST_PERIODS = 16
# With fewer positives in a period, its interval is too wide to show a fall.
_COUNTED_IN_A_PERIOD = 30
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_PERIODS = {"day": "D", "month": "M", "quarter": "Q", "year": "Y"}


def special_codes(
    special: Any, columns: list[str], cells: Cells, source: str
) -> dict[str, list[float]]:
    """Return the special codes of each column: numbers, such as −9, that are not amounts.

    `special` maps columns to codes, or lists codes that hold for all of the numeric `columns`.
    """
    if isinstance(special, Mapping):
        given = special
        names = match_columns(columns, map(str, given), source)
    else:
        given = dict.fromkeys(columns, special)
        names = columns
    try:
        codes = [sorted(set(map(float, name_list(listed)))) for listed in given.values()]
    except ValueError:
        raise InputError(
            cells.setting("special"),
            " gives numbers for each column, as in {age:[-9,-8]}, not "
            f"{special!r}. A word for a missing value belongs in {cells.prefix}na_values.",
        ) from None
    return {name: found for name, found in zip(names, codes, strict=True) if found}


def cautions_on_absent_codes(
    special: dict[str, list[float]], features: Mapping[str, Any], are_by_column: bool
) -> list[Caution]:
    """Return a caution if none of a column's special codes occurs in it, as after a slip in typing.

    Codes that were not given by column need to occur in only one.
    """
    absent = [name for name, codes in special.items() if not np.isin(features[name], codes).any()]
    if not absent or (not are_by_column and len(absent) < len(special)):
        return []
    return [Caution(f"None of the special codes occurs in {listing(absent)}. Check their values.")]


def directions_of(
    increasing: list[str], decreasing: list[str], numeric: list[str], cells: Cells
) -> dict[str, int]:
    """Map each monotone column to 1 if the risk may only rise with it, or −1 if only fall.

    Refuse a column that is listed as both, or that is not numeric.
    """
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
    """Parse a column of scores made elsewhere, with the sign set so that higher is riskier.

    A missing cell, or one of the special `codes`, gives NaN.
    """
    values = with_exact_codes(cells.numbers(column), column, codes)
    values = np.where(np.isin(values, codes), np.nan, values)
    if np.isnan(values).all():
        raise InputError(f"The score column {column.name!r} is empty.")
    return -values if direction < 0 else values


def segments_of(column: pd.Series, cells: Cells, as_written: bool = False) -> pd.Categorical:
    """Parse the segment column, by whose values a report breaks its results down.

    Values that only a few rows have share the segment "(rare)", so that no report names them. Blank
    cells make up the segment "(missing)". Refuse a column with too many values.
    """
    values = cells.groups(column, as_written)
    if len(values.categories) > _MOST_SEGMENTS:
        raise InputError(
            f"The segment column {column.name!r} has {len(values.categories):,} values; the limit "
            f"is {_MOST_SEGMENTS}. Group them into fewer."
        )
    counts = values.value_counts()
    rare = counts.index[counts < FEWEST_SHOWN]
    if len(rare):
        is_rare = values.isin(rare)
        common = counts.index.astype(str).drop(rare)
        values = values.set_categories(common.union(["(rare)"], sort=False))
        values[is_rare] = "(rare)"
    if values.isna().any():
        values = values.set_categories(values.categories.union(["(missing)"], sort=False))
        values = values.fillna("(missing)")
    return values


def periods_of(
    times: Floats, dated: bool, period: str | None, cells: Cells, counted: Flags | None = None
) -> pd.Categorical:
    """Assign each row to a period of time, by which the results are broken down.

    Dates fall into the calendar `period`, by default the shortest that gives few enough periods.
    Times that are plain numbers fall into ranges. If `counted` marks some rows, such as the
    positives, the periods are made long enough to hold a fair number of those.
    """
    moments, index = np.unique(times, return_inverse=True)
    most = _MOST_PERIODS
    if counted is not None:
        most = int(np.clip(counted.sum() // _COUNTED_IN_A_PERIOD, 2, most))
    if period is not None:
        check_choice(cells.setting("period"), period, _PERIODS)
        if not dated:
            raise InputError(cells.setting("period"), " needs a time column that holds dates.")
    if dated:
        units = [_PERIODS[period]] if period else list(_PERIODS.values())
        codes, names = _calendar_periods(moments, index, counted, units, most)
    else:
        codes, names = _numeric_ranges(moments, most)
    return pd.Categorical.from_codes(codes[index], names)


def named_periods(column: pd.Series) -> pd.Categorical:
    """Parse a column that names each row's period, and put the periods in the order of time.

    An ordered category keeps its order. Numbers and months go by value, and any other name by the
    numbers in it.
    """
    codes, values = pd.factorize(column, sort=getattr(column.dtype, "ordered", False))
    names = [spelt(str(value)) for value in values]
    if not getattr(column.dtype, "ordered", False):
        numbers = pd.to_numeric(pd.Series(names), errors="coerce")
        if numbers.notna().all():
            keys: list[Any] = list(numbers)
        elif all(name[:3].title() in _MONTHS and name.isalpha() for name in names):
            keys = [_MONTHS.index(name[:3].title()) for name in names]
        else:
            keys = [natural(name) for name in names]
        order = [names[k] for k in sorted(range(len(names)), key=keys.__getitem__)]
    else:
        order = names
    return pd.Categorical(names, list(dict.fromkeys(order))).take(codes, allow_fill=True)


def _calendar_periods(
    moments: Floats, index: Indices, counted: Flags | None, units: list[str], most: int
) -> tuple[Indices, pd.Index]:
    """Group distinct dates by the first calendar unit that gives at most `most` periods.

    Return each date's period, and the periods' names. `index` gives each row's place in `moments`.
    """
    dates = pd.to_datetime(moments, unit="s")
    periods = dates[:0]
    for unit in units:
        longer_codes, longer_periods = pd.factorize(dates.to_period(unit))
        sizes = np.bincount(longer_codes[index], counted)
        # One period alone would show no change, so the previous, shorter unit is then kept.
        one_dominates = (sizes >= sizes.max() / 10).sum() == 1
        if one_dominates and 1 < len(periods) <= _MOST_PERIODS:
            break
        codes, periods = longer_codes, longer_periods
        if len(periods) <= most:
            break
    return codes, periods.astype(str)


def _numeric_ranges(moments: Floats, most: int) -> tuple[Indices, list[str]]:
    """Cut distinct, sorted times into at most `most` ranges. Return their codes and names."""
    codes = np.arange(len(moments)) * min(most, len(moments)) // len(moments)
    names = []
    for code in range(codes[-1] + 1):
        first, last = moments[codes == code][[0, -1]]
        names.append(f"{first:.15g}" if first == last else f"{first:.15g} to {last:.15g}")
    return codes, names
