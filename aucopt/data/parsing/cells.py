"""What raw cells mean: numbers, categories, times or nothing. Nothing ambiguous is guessed."""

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
_POINT_OR_THOUSANDS = r"^[+-]?\p{Sc}? ?[1-9]\d{0,2}\.\d{3}[\s\p{Zs}]?\p{Sc}?$"


def number_cells(column: pd.Series) -> Flags:
    """The cells that are numbers already, and must never be read again as text."""
    if column.dtype.kind in "iuf":
        return np.ones(len(column), bool)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.append(number_cells(column.cat.categories.to_series()), False)[column.cat.codes]
    if column.dtype != object:
        is_decimal = pa.types.is_decimal(getattr(column.dtype, "pyarrow_dtype", pa.null()))
        return np.full(len(column), is_decimal)
    kinds = [type(cell) for cell in column.to_numpy()]
    numeric = {kind for kind in set(kinds) if issubclass(kind, Real | Decimal)} - {bool}
    return np.array([kind in numeric for kind in kinds], bool)


def _strings(column: pd.Series) -> Any:
    if column.dtype != pd.ArrowDtype(pa.string()):
        column = column.astype("string")
    return pa.array(column, from_pandas=True)


def _are_durations(text: pa.Array) -> bool:
    filled = text.drop_null()
    return len(filled) > 0 and bool(matches(filled, DURATION).all())


def as_stored_in(column: pd.Series, number: float) -> float:
    """`number` in the column's own precision: float32 holds 999999999 as 1e9."""
    dtype = getattr(column.dtype, "numpy_dtype", column.dtype)
    with np.errstate(over="ignore"):
        return float(dtype.type(number)) if dtype.kind == "f" else number


def with_exact_codes(values: Floats, column: pd.Series, codes: list[float]) -> Floats:
    """The column's `values`, with special codes restored where its type has rounded them."""
    for code in codes:
        rounded = as_stored_in(column, code)
        if rounded != code:
            values = np.where(values == rounded, code, values)
    return values


@dataclass(frozen=True)
class Cells:
    """Reads columns by the user's options.

    Given rows' index labels, `where` names one, and `skip_option` says how to leave some out.
    """

    decimal: str | None = None
    thousands: str | None = None
    na_values: list[str] = field(default_factory=list)
    prefix: str = "dataset."
    where: Callable[[int], str] = lambda row: f"row {row + 1}"
    keep_default_na: bool = True
    skip_option: Callable[[list[int]], str] | None = None

    def __post_init__(self) -> None:
        check_flag(f"{self.prefix}keep_default_na", self.keep_default_na)
        if self.decimal is not None:
            check_choice(f"{self.prefix}decimal", self.decimal, (".", ","))
        if self.thousands is not None:
            others = [mark for mark in ".,' " if mark != (self.decimal or ".")]
            check_choice(f"With this decimal mark, {self.prefix}thousands", self.thousands, others)

    def setting(self, name: str, value: str | None = None) -> Setting:
        """Return an option as a part of a message, spelt as this user would type it."""
        return Setting(f"{self.prefix}{name}", value)

    def options(self) -> dict[str, Any]:
        """What a model stores, so that new rows are read as the training rows were."""
        names = ("decimal", "thousands", "na_values", "keep_default_na")
        return {name: getattr(self, name) for name in names}

    def text(self, column: pd.Series) -> pa.Array:
        """Trimmed text, null where missing."""
        return self._trimmed(_strings(column))

    def _trimmed(self, strings: Any) -> pa.Array:
        strings = strings.cast(pa.large_string())
        if isinstance(strings, pa.ChunkedArray):
            strings = strings.combine_chunks()
        trimmed = pc.utf8_trim_whitespace(strings)
        markers = [
            "",
            *MISSING * self.keep_default_na,
            *(v.strip().lower() for v in self.na_values),
        ]
        missing = pc.is_in(pc.utf8_lower(trimmed), pa.array(markers, pa.large_string()))
        return pc.if_else(missing, None, trimmed)

    def categories(self, column: pd.Series) -> pd.Categorical:
        """Text in one spelling, whichever program saved it: 2.0 is 2, and TRUE is true."""
        if column.dtype.kind in "biu":  # Spelling each distinct value once is far quicker.
            codes, distinct = pd.factorize(column)
            texts = self.text(distinct.to_series())
        else:
            encoded = _strings(column).dictionary_encode()
            if isinstance(encoded, pa.ChunkedArray):
                encoded = encoded.combine_chunks()
            codes, texts = (
                encoded.indices.fill_null(-1).to_numpy(),
                self._trimmed(encoded.dictionary),
            )
        names = [text and spelt(text, self.decimal) for text in texts.to_pylist()]
        markers = {spelt(marker.strip(), self.decimal) for marker in self.na_values}
        spellings = pd.Categorical([None if name in markers else name for name in names])
        return spellings.take(codes, allow_fill=True)

    def refuse_errors(self, column: pd.Series, values: pd.Categorical) -> None:
        """A spreadsheet's failed formula is no category."""
        errors = values.categories.intersection(_SPREADSHEET_ERRORS)
        if len(errors):
            raise InputError(
                self.describe(column, values.isin(errors)),
                ", a spreadsheet's error. Mend the "
                f"formula, or list it in {self.prefix}na_values if it means missing.",
            )

    def groups(self, column: pd.Series, as_written: bool = False) -> pd.Categorical:
        """Categories in which one name is one group. `as_written` vouches for odd spellings."""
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
        """The usual case, quickly: every cell is a number, a duration in days, or plain digits."""
        if column.dtype.kind in "iuf":
            return column.to_numpy(float, na_value=np.nan)
        if column.dtype.kind == "m" or pd.api.types.infer_dtype(column) == "timedelta":
            return in_days(column)
        if column.dtype != pd.ArrowDtype(pa.string()) or self.decimal == ",":
            return None
        strings = _strings(column)
        try:
            strings[:50].cast(pa.float64())  # A failing cast still goes through every cell.
            halves = in_halves(lambda rows: strings[rows].cast(pa.float64()), len(strings))
        except pa.ArrowInvalid:
            return None
        return np.concatenate([half.to_numpy(zero_copy_only=False) for half in halves])

    def holds_numbers(self, column: pd.Series) -> bool:
        if isinstance(column.dtype, pd.CategoricalDtype):
            return False
        if column.dtype.kind in "iufm" or self._mostly(column, f"{LIKE_NUMBER}|{NUMBER}"):
            return True
        return _are_durations(self.text(column.dropna().head(50))) and _are_durations(
            self.text(column)
        )

    def holds_dates(self, column: pd.Series) -> bool:
        return column.dtype.kind not in "iuf" and self._mostly(column, LIKE_DATE)

    def holds_percent(self, column: pd.Series) -> bool:
        """Whether a column of numbers is written as 12.7% is."""
        if column.dtype.kind in "biufm":
            return False
        return self._mostly(column.iloc[:: len(column) // 500 + 1], r"%$|^[0.,]+$") and bool(
            matches(self.text(column), "%$").any()
        )

    def _mostly(self, column: pd.Series, pattern: str) -> bool:
        """Whether half of the filled cells match, or half of five or more distinct ones.

        The second catches numbers outnumbered by one unlisted marker of a missing value.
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
        """Finite numbers, NaN where missing. Any other cell is an error."""
        values = self.plain_numbers(column) if plain is None else plain
        if values is None:
            stored = number_cells(column)
            values = np.empty(len(column))
            values[stored] = column[stored].astype(object).fillna(np.nan).to_numpy(float)
            values[~stored] = self._parse(column[~stored] if stored.any() else column, advice)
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

    def _parse(self, column: pd.Series, advice: Message | str) -> Floats:
        text = self.text(column)
        if self.decimal != ",":
            try:
                text[:50].cast(pa.float64())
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
            raise self._not_a_number(column, stray, bare[int(stray.argmax())].as_py(), advice)
        if unit != "%":
            return digits.cast(pa.float64()).to_numpy(zero_copy_only=False)
        unmarked = filled & ~matches(text, r"%$|^[0.,]+$")
        if unmarked.any():
            raise InputError(
                self.describe(column, unmarked),
                ", which is not a number in per cent as other "
                "cells are, so its scale is unknown. Write the whole column in one way.",
            )
        values = digits.cast(pa.float64()).to_numpy(zero_copy_only=False)
        # Rounding gives 12.7% the very float that 0.127 has.
        return np.where(np.abs(values) > 1e-3, np.round(values / 100, 15), values / 100)

    def _not_a_number(
        self, column: pd.Series, stray: Flags, cell: str, advice: Message | str
    ) -> InputError:
        fix = f"Mend the cell, or list it in {self.prefix}na_values if it means missing"
        how_to_skip = ""
        if re.fullmatch(r"[-+]?\d*([.,'\s]\d+)+([eE].*)?", cell):
            fix = (
                f"Say how numbers are written with {self.prefix}decimal and "
                f"{self.prefix}thousands, as in \"{self.prefix}decimal=','\""
            )
        elif stray.sum() <= 20:
            how_to_skip = self.skip_advice(list(column.index[stray]), column.index[-1])
        return InputError(
            self.describe(column, stray),
            f", which is not a number. {fix}",
            advice,
            f".{how_to_skip}",
        )

    def refuse_doubtful_points(self, frame: pd.DataFrame, sep: str | None) -> None:
        """Semicolons come from locales in which 1.234 is a thousand, unless a cell says not."""
        if sep != ";" or self.decimal or self.thousands:
            return
        doubt = None
        for _, column in frame.items():
            text = self.text(column[~number_cells(column)])
            doubtful = matches(text, _POINT_OR_THOUSANDS)
            if (matches(text, r"^[+-]?\d*\.\d+$") & ~doubtful).any():
                return
            if doubt is None and doubtful.any():
                doubt = self.describe(column[~number_cells(column)], doubtful)
        if doubt:
            raise InputError(
                doubt,
                f", whose point may mark decimals or thousands. Set {self.prefix}decimal=. "
                f"or else \"{self.prefix}decimal=','\" {self.prefix}thousands=.",
            )

    def times(self, column: pd.Series, time_format: str | None) -> tuple[Floats, Floats | None]:
        """Numbers that order the rows in time, NaN where missing; for dates, also UTC offsets."""
        if isinstance(column.dtype, pd.PeriodDtype):
            column = column.dt.start_time
        elif isinstance(column.dtype, pd.CategoricalDtype):
            column = column.astype(object)
        if column.dtype.kind == "M":
            moments = pd.to_datetime(column, utc=True)
        elif not time_format and not self.holds_dates(column) and self.holds_numbers(column):
            return self.numbers(column, Message(", or set ", self.setting("time_format"))), None
        else:
            moments = self._dates(column, time_format)
        never = ((moments.dt.year > 2250) | (moments.dt.year < 1700)).to_numpy()
        if never.any():
            raise InputError(
                self.describe(column, never),
                ", which stands for no date at all. Give those "
                "rows their true time, or remove them.",
            )
        seconds = (moments - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
        return seconds, utc_offsets(column)

    def _dates(self, column: pd.Series, time_format: str | None) -> pd.Series:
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
        time_format = (formats or fitting_formats(text.dropna().head(1)) or ["ISO8601"])[0]
        moments = read_dates(text, time_format)
        stored: Any = (
            column.map(lambda cell: hasattr(cell, "year")) if column.dtype == object else []
        )
        if any(stored):  # Cells that are dates already follow no format of the user's.
            moments = moments.mask(stored.to_numpy(), read_dates(text, "ISO8601"))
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
        """The start of a sentence about the first faulty cell."""
        first, others = int(faulty.argmax()), int(faulty.sum()) - 1
        cell = column.iloc[first]
        is_blank = pd.isna(cell) or not str(cell).strip()
        shown = "nothing" if is_blank else quoted_cell(str(cell)[:40])
        more = f" (and {others:,} more like it)" if others else ""
        place = self.where(column.index[first])
        return Message(f"Column {column.name!r} holds ", shown, f" in {place}{more}")

    def marker_advice(self, column: pd.Series, missing: Flags) -> str:
        """A sentence on how to keep a word such as NA, if that is what made cells missing."""
        words = {str(cell).strip() for cell in column[missing].dropna().unique()}
        if not (found := sorted(word for word in words if word.lower() in MISSING and word != "?")):
            return ""
        return f" If {found[0]!r} is a real value, set {self.prefix}keep_default_na=false."

    def skip_advice(self, rows: list[int], last_row: int) -> str:
        """A sentence on how to leave out rows that are notes or units."""
        option = self.skip_option(rows) if self.skip_option else ""
        if not option:
            return ""
        advice = f" A note or a row of units is left out with {option}"
        if rows[0] > last_row - 3:
            advice += f", and lines below the table with {self.prefix}skipfooter"
        return f"{advice}."
