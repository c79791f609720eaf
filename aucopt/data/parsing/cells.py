"""Parse raw cells as numbers, categories, times or missing values. Ambiguity is an error."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aucopt.core.arrays import Flags, Floats
from aucopt.core.errors import InputError, check_choice, check_flag
from aucopt.core.messages import Message, Setting
from aucopt.core.spelling import NUMBER, doubt_about_groups, spelt
from aucopt.core.threads import in_halves
from aucopt.data.error_parts import quoted_cell
from aucopt.data.numerals import LIKE_NUMBER, in_plain_digits, matches, without_unit
from aucopt.data.parsing.dates import (
    DURATION,
    LIKE_DATE,
    fitting_formats,
    in_days,
    read_dates,
    utc_offsets,
)

MISSING = ("?", "na", "n/a", "#n/a", "<na>", "nan", "null")
_SPREADSHEET_ERRORS = ("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!")
# Zero is the same on either scale, so it needs no per cent sign.
_PERCENT_OR_ZERO = r"%$|^[0.,]+$"
_FEW_CODES = 20
_MANY_IDS = 100
_LIKE_A_RANGE = r"(?i)^([<>≤≥]|over|under|more|less).*\d|^\d+\s*([+–-]|or |to |and |plus|more)"
# A closing k or m more likely stands for thousands or millions.
_LIKE_AN_ID = r"(?i)^(\d+[a-jln-z]|[a-z]+-?\d+[a-z]?)$"
_POINT_OR_THOUSANDS = r"^[+-]?\p{Sc}? ?[1-9]\d{0,2}\.\d{3}[\s\p{Zs}]?\p{Sc}?$"


def number_cells(column: pd.Series) -> Flags:
    """Mark the cells that are already stored as numbers, and so must not be parsed as text."""
    if column.dtype.kind in "iuf":
        return np.ones(len(column), bool)
    if isinstance(column.dtype, pd.CategoricalDtype):
        by_category = number_cells(column.cat.categories.to_series())
        # A missing cell has the code −1, which picks the appended entry.
        return np.append(by_category, False)[column.cat.codes]
    if column.dtype != object:
        is_decimal = pa.types.is_decimal(getattr(column.dtype, "pyarrow_dtype", pa.null()))
        return np.full(len(column), is_decimal)
    kinds = [type(cell) for cell in column.to_numpy()]
    numeric = {kind for kind in set(kinds) if issubclass(kind, Real | Decimal)} - {bool}
    return np.array([kind in numeric for kind in kinds], bool)


def _as_arrow_strings(column: pd.Series) -> Any:
    if column.dtype != pd.ArrowDtype(pa.string()):
        column = column.astype("string")
    return pa.array(column, from_pandas=True)


def _are_durations(text: pa.Array) -> bool:
    """Tell whether the filled cells, of which there must be some, all read like "3 days"."""
    filled = text.drop_null()
    return len(filled) > 0 and bool(matches(filled, DURATION).all())


def as_stored_in(column: pd.Series, number: float) -> float:
    """Round a number to a column's precision: float32 holds 999999999 as 1e9, for example."""
    dtype = getattr(column.dtype, "numpy_dtype", column.dtype)
    with np.errstate(over="ignore"):
        return float(dtype.type(number)) if dtype.kind == "f" else number


def with_exact_codes(values: Floats, column: pd.Series, codes: list[float]) -> Floats:
    """Restore special codes, such as 999999999, that a column's float type has rounded.

    `values` are the numbers that were read from `column`.
    """
    for code in codes:
        rounded = as_stored_in(column, code)
        if rounded != code:
            values = np.where(values == rounded, code, values)
    return values


@dataclass(frozen=True)
class Cells:
    """A parser for columns of raw cells, with the user's options such as the decimal mark.

    The other fields serve error messages. `prefix` precedes an option's name. `where` turns a row's
    index label into words, such as "row 3". `skip_option` turns several index labels into the
    option that would leave those rows out.
    """

    decimal: str | None = None
    thousands: str | None = None
    na_values: list[str] = field(default_factory=list)
    prefix: str = "dataset."
    where: Callable[[int], str] = lambda row: f"row {row + 1}"
    keep_default_na: bool = True
    skip_option: Callable[[list[int]], str] | None = None
    are_in_memory: bool = False  # They come from a DataFrame or an array, and not from a file.

    def __post_init__(self) -> None:
        check_flag(f"{self.prefix}keep_default_na", self.keep_default_na)
        if self.decimal is not None:
            check_choice(f"{self.prefix}decimal", self.decimal, (".", ","))
        if self.thousands is not None:
            others = [mark for mark in ".,' " if mark != (self.decimal or ".")]
            check_choice(f"With this decimal mark, {self.prefix}thousands", self.thousands, others)

    def setting(self, name: str, value: str | None = None) -> Setting:
        """Return an option's name for an error message, prefixed as in dataset.sep or --sep."""
        return Setting(f"{self.prefix}{name}", value)

    def options(self) -> dict[str, Any]:
        """Return the parsing options that a model stores, to read new rows as in training."""
        names = ("decimal", "thousands", "na_values", "keep_default_na")
        return {name: getattr(self, name) for name in names}

    def text(self, column: pd.Series) -> pa.Array:
        """Return a column's cells as trimmed text, with null for each missing value."""
        return self._trim_and_mark_missing(_as_arrow_strings(column))

    def _trim_and_mark_missing(self, strings: Any) -> pa.Array:
        strings = strings.cast(pa.large_string())
        if isinstance(strings, pa.ChunkedArray):
            strings = strings.combine_chunks()
        trimmed = pc.utf8_trim_whitespace(strings)
        markers = ["", *(marker.strip().lower() for marker in self.na_values)]
        if self.keep_default_na:
            markers += MISSING
        missing = pc.is_in(pc.utf8_lower(trimmed), pa.array(markers, pa.large_string()))
        return pc.if_else(missing, None, trimmed)

    def categories(self, column: pd.Series) -> pd.Categorical:
        """Parse a column as categories, in one standard spelling: 2.0 is 2, and TRUE is true."""
        if column.dtype.kind in "biu":  # Spelling each distinct value once is far quicker.
            codes, distinct = pd.factorize(column)
            texts = self.text(distinct.to_series())
        else:
            encoded = _as_arrow_strings(column).dictionary_encode()
            if isinstance(encoded, pa.ChunkedArray):
                encoded = encoded.combine_chunks()
            codes = encoded.indices.fill_null(-1).to_numpy()
            texts = self._trim_and_mark_missing(encoded.dictionary)
        names = [spelt(text, self.decimal) if text else text for text in texts.to_pylist()]
        markers = {spelt(marker.strip(), self.decimal) for marker in self.na_values}
        spellings = pd.Categorical([None if name in markers else name for name in names])
        return spellings.take(codes, allow_fill=True)

    def refuse_errors(self, column: pd.Series, values: pd.Categorical) -> None:
        """Refuse a column whose categories include a spreadsheet's error, such as #DIV/0!."""
        errors = values.categories.intersection(_SPREADSHEET_ERRORS)
        if len(errors):
            raise InputError(
                self.describe(column, values.isin(errors)),
                ", a spreadsheet's error. Mend the "
                f"formula, or list it in {self.prefix}na_values if it means missing.",
            )

    def groups(self, column: pd.Series, as_written: bool = False) -> pd.Categorical:
        """Parse a column of group names, and refuse names that may split or merge groups.

        Examples are 7 beside 007, and a long id that a spreadsheet has rounded. With `as_written`,
        such names are accepted.
        """
        values = self.categories(column)
        self.refuse_errors(column, values)
        if as_written or column.dtype.kind in "biu":
            return values
        if doubt := doubt_about_groups(values.categories):
            raise InputError(
                f"Column {column.name!r} holds {doubt}, or list the column in ",
                self.setting("categorical"),
                " to take it as written.",
            )
        return values

    def plain_numbers(self, column: pd.Series) -> Floats | None:
        """Parse a column quickly if it holds only plain numbers or durations, or else return None.

        Durations are given in days.
        """
        if column.dtype.kind in "iuf":
            return column.to_numpy(float, na_value=np.nan)
        if column.dtype.kind == "m" or pd.api.types.infer_dtype(column) == "timedelta":
            return in_days(column)
        if column.dtype != pd.ArrowDtype(pa.string()) or self.decimal == ",":
            return None
        strings = _as_arrow_strings(column)
        try:
            # A failing cast still goes through every cell, so a few cells are tried first.
            strings[:50].cast(pa.float64())
            halves = in_halves(lambda rows: strings[rows].cast(pa.float64()), len(strings))
        except pa.ArrowInvalid:
            return None
        return np.concatenate([half.to_numpy(zero_copy_only=False) for half in halves])

    def holds_numbers(self, column: pd.Series) -> bool:
        """Tell whether a column is mostly numbers, in any local notation, or else all durations.

        Text is judged by a sample if the column is long. A categorical column never counts.
        """
        if isinstance(column.dtype, pd.CategoricalDtype):
            return False
        if column.dtype.kind in "iufm" or self._mostly_matches(column, f"{LIKE_NUMBER}|{NUMBER}"):
            return True
        starts_with_durations = _are_durations(self.text(column.dropna().head(50)))
        return starts_with_durations and _are_durations(self.text(column))

    def holds_dates(self, column: pd.Series) -> bool:
        """Tell whether at least half of a column looks like dates, going by a sample if long."""
        return column.dtype.kind not in "iuf" and self._mostly_matches(column, LIKE_DATE)

    def holds_percent(self, column: pd.Series) -> bool:
        """Tell whether a column of numbers is written with per cent signs, as in 12.7%."""
        if column.dtype.kind in "biufm":
            return False
        sample = column.iloc[:: len(column) // 500 + 1]
        if not self._mostly_matches(sample, _PERCENT_OR_ZERO):
            return False
        return bool(matches(self.text(column), "%$").any())

    def _mostly_matches(self, column: pd.Series, pattern: str) -> bool:
        """Tell whether a pattern matches half of a column's filled cells, or of its values.

        A long column is judged by a sample. The rule on distinct values needs five of them. It
        catches numbers that are outnumbered by one unlisted marker of a missing value.
        """
        filled = self.text(column.iloc[:: len(column) // 20_000 + 1]).drop_null()
        if len(filled) < 100 and len(column) >= 20_000:
            filled = self.text(column).drop_null()
        counted = filled.value_counts()
        found = matches(counted.field("values"), pattern)
        by_cell = found @ counted.field("counts").to_numpy() >= max(len(filled), 1) / 2
        return bool(by_cell or (len(found) >= 5 and found.mean() >= 0.5))

    def numbers(
        self, column: pd.Series, advice: Message | str = "", plain: Floats | None = None
    ) -> Floats:
        """Parse a column as finite numbers, with NaN where missing. Refuse any other cell.

        `advice` is added to the error for a cell that is no number. A caller that already has the
        result of `plain_numbers` passes it as `plain`.
        """
        values = self.plain_numbers(column) if plain is None else plain
        if values is None:
            is_number = number_cells(column)
            values = np.empty(len(column))
            values[is_number] = column[is_number].astype(object).fillna(np.nan).to_numpy(float)
            text_cells = column[~is_number] if is_number.any() else column
            values[~is_number] = self._parse_numbers(text_cells, advice)
        for marker in self.na_values:
            if re.match(NUMBER, marker):
                values = np.where(values == as_stored_in(column, float(marker)), np.nan, values)
        infinite = np.isinf(values)
        if infinite.any():
            raise InputError(
                self.describe(column, infinite),
                f", which is infinite. Mend it, or list it in {self.prefix}na_values.",
            )
        return values

    def _parse_numbers(self, column: pd.Series, advice: Message | str) -> Floats:
        """Parse a column of text as floats, and refuse any cell that is no number.

        Durations, currencies, % and local notation are allowed. Durations become days, and 12.7%
        becomes 0.127. Missing cells become NaN.
        """
        text = self.text(column)
        if self.decimal != ",":
            try:
                text[:50].cast(pa.float64())  # This fails early if the text is not plain digits.
                return text.cast(pa.float64()).to_numpy(zero_copy_only=False)
            except pa.ArrowInvalid:
                pass
        if _are_durations(text):
            return in_days(text.to_pandas())
        bare, unit = without_unit(text)
        digits = in_plain_digits(bare, unit, self.decimal, self.thousands)
        filled = text.is_valid().to_numpy(zero_copy_only=False)
        stray = filled & ~matches(digits, NUMBER)
        if stray.any():
            raise self._not_a_number_error(column, stray, bare[int(stray.argmax())].as_py(), advice)
        if unit != "%":
            return digits.cast(pa.float64()).to_numpy(zero_copy_only=False)
        unmarked = filled & ~matches(text, _PERCENT_OR_ZERO)
        if unmarked.any():
            raise InputError(
                self.describe(column, unmarked),
                ", which is not a number in per cent as other "
                "cells are, so its scale is unknown. Write the whole column in one way.",
            )
        values = digits.cast(pa.float64()).to_numpy(zero_copy_only=False)
        # Rounding gives 12.7% the very float that 0.127 has.
        return np.where(np.abs(values) > 1e-3, np.round(values / 100, 15), values / 100)

    def _not_a_number_error(
        self, column: pd.Series, stray: Flags, cell: str, advice: Message | str
    ) -> InputError:
        """Return the error for a numeric column's `stray` cells, which hold text such as `cell`."""
        fix = f"Mend the cell, or list it in {self.prefix}na_values if it means missing"
        how_to_skip = ""
        if re.fullmatch(r"[-+]?\d*([.,'\s]\d+)+([eE].*)?", cell):
            fix = f"Say how numbers are written, as with {self._options_for_notation(cell)}"
        elif stray.sum() <= 20 and not re.match(r"[<>≤≥]?\s*\d+\S{0,3}$", cell):  # Not 90+ or 207a.
            how_to_skip = self.skip_advice(list(column.index[stray]), column.index[-1])
        return InputError(
            self.describe(column, stray),
            f", which is not a number. {fix}",
            advice,
            f".{how_to_skip}",
        )

    def _options_for_notation(self, cell: str) -> str:
        """Return the options under which a number in local notation would be read."""
        comma, thousands = f"\"{self.prefix}decimal=','\"", f"{self.prefix}thousands"
        if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell):
            return f"\"{thousands}=','\", or else {comma}"
        options = [comma] if re.search(r",\d+([eE].*)?$", cell) or cell.count(".") > 1 else []
        if mark := re.search(r"\d([.'\s])\d{3}([.,'\s]\d|$)", cell):
            quoted = {".": ".", "'": '\\"\'\\"'}.get(mark[1], "' '")
            options.append(f'"{thousands}={quoted}"')
        return " and ".join(options) or f"{self.prefix}decimal and {thousands}"

    def holds_codes(self, column: pd.Series) -> bool:
        """Tell whether the text among a column's whole numbers shows them to be codes or ids.

        Among a few values, such text is a bound or a range, as "3+" is. Among over a hundred, it is
        an id such as 207a. Any other is more likely a slip in a column of amounts.
        """
        distinct = self.text(column).drop_null().unique()
        is_stray = ~matches(distinct, f"{LIKE_NUMBER}|{NUMBER}")
        if not is_stray.any() or not matches(distinct, r"^-?\d+(\.0)?$")[~is_stray].all():
            return False
        if len(distinct) <= _FEW_CODES:
            return bool(matches(distinct, _LIKE_A_RANGE)[is_stray].all())
        return len(distinct) > _MANY_IDS and bool(matches(distinct, _LIKE_AN_ID)[is_stray].all())

    def refuse_doubtful_points(self, frame: pd.DataFrame, sep: str | None) -> None:
        """Refuse a semicolon-separated file in which 1.234 could mean either a fraction or 1234.

        Semicolons come from locales in which the point marks thousands. One cell such as 1.5
        settles that it marks decimals.
        """
        if sep != ";" or self.decimal or self.thousands:
            return
        doubt = None
        for _, column in frame.items():
            text_cells = column[~number_cells(column)]
            text = self.text(text_cells)
            doubtful = matches(text, _POINT_OR_THOUSANDS)
            if (matches(text, r"^[+-]?\d*\.\d+$") & ~doubtful).any():
                return
            if doubt is None and doubtful.any():
                doubt = self.describe(text_cells, doubtful)
        if doubt:
            raise InputError(
                doubt,
                f", whose point may mark decimals or thousands. Set {self.prefix}decimal=. "
                f"or else \"{self.prefix}decimal=','\" {self.prefix}thousands=.",
            )

    def times(self, column: pd.Series, time_format: str | None) -> tuple[Floats, Floats | None]:
        """Parse a column of dates or numbers as times. Return them, and each date's UTC offset.

        Dates become seconds since 1970, and missing cells NaN. For numbers, the offsets are None.
        Refuse a placeholder date, before the year 1700 or after 2250.
        """
        if isinstance(column.dtype, pd.PeriodDtype):
            column = column.dt.start_time
        elif isinstance(column.dtype, pd.CategoricalDtype):
            column = column.astype(object)
        if column.dtype.kind == "M":
            moments = pd.to_datetime(column, utc=True)
        elif not time_format and not self.holds_dates(column) and self.holds_numbers(column):
            return self.numbers(column, Message(", or set ", self.setting("time_format"))), None
        else:
            moments = self._parse_dates(column, time_format)
        is_placeholder = ((moments.dt.year > 2250) | (moments.dt.year < 1700)).to_numpy()
        if is_placeholder.any():
            raise InputError(
                self.describe(column, is_placeholder),
                ", which stands for no date at all. Give those "
                "rows their true time, or remove them.",
            )
        seconds = (moments - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
        return seconds, utc_offsets(column)

    def _parse_dates(self, column: pd.Series, time_format: str | None) -> pd.Series:
        """Parse text as UTC dates, in the given format or in the only one that fits every cell.

        Refuse dates that can be read in several ways, and any cell that does not fit.
        """
        text = self.text(column).to_pandas()
        formats = [time_format] if time_format else fitting_formats(text)
        if len(formats) > 1:
            raise InputError(
                f"The dates in column {column.name!r}, such as ",
                quoted_cell(text.dropna().iloc[0]),
                ", can be read in several ways. Set ",
                self.setting("time_format"),
                f" to {' or '.join(formats)}.",
            )
        if not formats:  # The first cell's format lets the error point to a cell that differs.
            formats = fitting_formats(text.dropna().head(1)) or ["ISO8601"]
        time_format = formats[0]
        moments = read_dates(text, time_format)
        if column.dtype == object:
            is_date = column.map(lambda cell: hasattr(cell, "year"))
            if any(is_date):  # Cells that are dates already follow no format of the user's.
                moments = moments.mask(is_date.to_numpy(), read_dates(text, "ISO8601"))
        unread = (moments.isna() & text.notna()).to_numpy()
        if unread.any():
            form = time_format.replace("ISO8601", "year-month-day")
            raise InputError(
                self.describe(column, unread),
                f", which is not a date in the form {form}. Mend it, or give the form, as in ",
                self.setting("time_format", "%d/%m/%Y"),
                ".",
            )
        return moments

    def describe(self, column: pd.Series, faulty: Flags) -> Message:
        """Return the start of an error that names the first faulty cell's column, value and row."""
        first = int(faulty.argmax())
        others = int(faulty.sum()) - 1
        cell = column.iloc[first]
        is_blank = pd.isna(cell) or not str(cell).strip()
        shown = "nothing" if is_blank else quoted_cell(str(cell)[:40])
        more = f" (and {others:,} more like it)" if others else ""
        place = self.where(column.index[first])
        return Message(f"Column {column.name!r} holds ", shown, f" in {place}{more}")

    def marker_advice(self, column: pd.Series, missing: Flags) -> str:
        """Return a sentence of advice if a word such as NA was read as missing, or else "".

        The sentence names the option that keeps such words as values.
        """
        words = {str(cell).strip() for cell in column[missing].dropna().unique()}
        found = sorted(word for word in words if word.lower() in MISSING and word != "?")
        if not found:
            return ""
        return f" If {found[0]!r} is a real value, set {self.prefix}keep_default_na=false."

    def skip_advice(self, rows: list[int], last_row: int) -> str:
        """Return a sentence on the option that skips rows of notes or units, or "" if none can."""
        option = self.skip_option(rows) if self.skip_option else ""
        if not option:
            return ""
        advice = f" A note or a row of units is left out with {option}"
        if rows[0] > last_row - 3:
            advice += f", and lines below the table with {self.prefix}skipfooter"
        return f"{advice}."
