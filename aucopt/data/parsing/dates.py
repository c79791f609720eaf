"""Parse dates and durations, and find out whether a column of dates is ambiguous."""

import warnings
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from aucopt.core.arrays import Floats

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
LIKE_DATE = (
    r"^(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[- ][A-Za-z]{3,9}[- ]\d{2,4}"
    rf"|[A-Za-z]{{3,9}} \d{{1,2}}, \d{{4}}|\d{{1,2}}[./]? ?{_MONTH}[ /]?\d{{2,4}}"
    rf"|{_MONTH}([- /]\d{{1,2}})?[- /](\d\d|\d{{4}})|\d{{4}}[- ]{_MONTH}(-\d\d?)?"
    r"|(19|20)\d\d[-/](0[1-9]|1[0-2])|(0?[1-9]|1[0-2])[-/](19|20)\d\d)([ T].*)?$"
)

# This matches a duration as pandas and Python write it: 3 days, or -1 days +23:00:00.
DURATION = r"^-?\d+ days?(,? \+?\d+:\d\d:\d\d(\.\d+)?)?$"
_OFFSET = r"\d:\d\d(?::\d\d(?:\.\d+)?)? ?(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?\s*$"
# pandas guesses no format with a two-digit year, nor every one without a day.
_UNGUESSED_ORDERS = (
    "%d %m %y",
    "%m %d %y",
    "%y %m %d",
    "%d %b %y",
    "%b %y",
    "%b %Y",
    "%B %Y",
    "%m %Y",
)
_UNGUESSED_FORMATS = [
    order.replace(" ", separator) + clock
    for order, separator, clock in product(_UNGUESSED_ORDERS, "/-. ", ("", " %H:%M", " %H:%M:%S"))
]


def read_dates(text: pd.Series, time_format: str) -> pd.Series:
    """Parse text as UTC dates in one format, with NaT for each cell that does not fit."""
    return pd.to_datetime(text, format=time_format, errors="coerce", utc=True)


def fitting_formats(text: pd.Series) -> list[str]:
    """Return the date formats that can parse every cell of a column of text.

    Of several formats that give the same dates, only the first is kept.
    """
    distinct = text.dropna().drop_duplicates()
    if read_dates(distinct, "ISO8601").notna().all():
        return ["ISO8601"]
    guesses = []
    with warnings.catch_warnings(action="ignore"):
        for cell in distinct.iloc[:: len(distinct) // 20 + 1]:
            guesses.append(guess_datetime_format(cell, dayfirst=False))
            guesses.append(guess_datetime_format(cell, dayfirst=True))
    readings: dict[bytes, str] = {}
    for candidate in dict.fromkeys([*filter(None, guesses), *_UNGUESSED_FORMATS]):
        year_day_month = candidate.startswith("%Y") and candidate[3:5] == "%d"
        if year_day_month or read_dates(distinct.head(1), candidate).isna().all():
            continue
        moments = read_dates(distinct, candidate)
        if moments.notna().all():
            readings.setdefault(moments.to_numpy("datetime64[us]").tobytes(), candidate)
    return list(readings.values())


def utc_offsets(column: pd.Series) -> Floats:
    """Return the seconds by which each date's time zone is ahead of UTC, or 0 if it has none."""
    if column.dtype.kind == "M":
        if column.dt.tz is None:
            return np.zeros(len(column))
        # In pandas 2.2, an Arrow column would drop its zone without moving to local time.
        moments = pd.to_datetime(column, utc=True).astype("datetime64[us, UTC]")
        local = moments.dt.tz_convert(column.dt.tz).dt.tz_localize(None)
        return (local - moments.dt.tz_localize(None)).dt.total_seconds().to_numpy()
    found = pc.extract_regex(pa.array(column.astype("string"), from_pandas=True), _OFFSET)
    sign, hours, minutes = (pc.struct_field(found, [k]).fill_null("") for k in range(3))

    def as_numbers(digits: pa.Array) -> Floats:
        return np.asarray(pc.utf8_lpad(digits, 2, "0").cast(pa.float64()))

    seconds = 3600 * as_numbers(hours) + 60 * as_numbers(minutes)
    return np.where(np.asarray(pc.equal(sign, "-")), -seconds, seconds)


def in_days(durations: pd.Series) -> Floats:
    """Convert durations to numbers of days, with NaN where missing."""
    return (pd.to_timedelta(durations) / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)


def time_text(moment: float, dated: bool) -> str:
    """Format a time for display: as a date if `dated` (seconds since 1970), or else as a number."""
    return f"{pd.Timestamp(moment, unit='s'):%Y-%m-%d}" if dated else f"{moment:.15g}"


def date_as_number(values: Floats) -> bool:
    """Tell whether numbers are really dates: all like 20200131 or 202001, or recent Unix times."""
    if len(values) < 10:
        return False
    low, high = values.min(), values.max()
    if any(9e8 * unit < low and high < 2.3e9 * unit for unit in (1, 1e3, 1e6, 1e9)):
        return True
    if high > 1e7:
        if not ((values % 100 >= 1) & (values % 100 <= 31)).all():
            return False
        values = values // 100
    is_month = (values > 190000) & (values < 220000) & np.isin(values % 100, np.arange(1, 13))
    return bool(is_month.all())
