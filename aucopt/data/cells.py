"""What raw cells mean: numbers, categories, times or nothing. Nothing ambiguous is guessed."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aucopt.core.arrays import Flags, Floats
from aucopt.core.errors import InputError, check_choice

MISSING = ("", "?", "na", "n/a", "#n/a", "<na>", "nan", "null")
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
# Numbers in any local dress: 1.234,5  $1,200  12 %  (300)  1'000
_LIKE_NUMBER = (
    r"^[-+−('\p{Sc}\s\p{Zs}]*(?:[A-Z]{3}\s)?[.,]?\p{Nd}[\p{Nd}.,'’\s\p{Zs}]*"
    r"(?:[eE][+-]?\d+)?(?:\s[A-Z]{3})?[-)%\p{Sc}\s\p{Zs}]*$"
)
_LIKE_DATE = (
    r"^(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[- ][A-Za-z]{3,9}[- ]\d{2,4}"
    r"|[A-Za-z]{3,9} \d{1,2}, \d{4})([ T].*)?$"
)
_POINT_OR_THOUSANDS = r"^[+-]?[1-9]\d{0,2}\.\d{3}$"


def _matches(text: pa.Array, pattern: str) -> Flags:
    return pc.match_substring_regex(text, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


@dataclass(frozen=True)
class Cells:
    """Reads columns by the user's options. `where` names a row, given its index label."""

    decimal: str | None = None
    thousands: str | None = None
    na_values: list[str] = field(default_factory=list)
    prefix: str = "dataset."
    where: Callable[[int], str] = lambda row: f"row {row + 1}"

    def __post_init__(self) -> None:
        if self.decimal is not None:
            check_choice(f"{self.prefix}decimal", self.decimal, (".", ","))
        if self.thousands is not None:
            others = [mark for mark in ".,' " if mark != (self.decimal or ".")]
            check_choice(f"With this decimal mark, {self.prefix}thousands", self.thousands, others)

    def text(self, column: pd.Series) -> pa.Array:
        """Trimmed text, null where missing."""
        strings = pa.array(column.astype("string"), pa.large_string(), from_pandas=True)
        if isinstance(strings, pa.ChunkedArray):
            strings = strings.combine_chunks()
        trimmed = pc.utf8_trim_whitespace(strings)
        markers = [*MISSING, *(value.strip().lower() for value in self.na_values)]
        missing = pc.is_in(pc.utf8_lower(trimmed), pa.array(markers, pa.large_string()))
        return pc.if_else(missing, None, trimmed)

    def categories(self, column: pd.Series) -> pd.Categorical:
        """Text in one spelling, whichever program saved it: 2.0 is 2, and TRUE is true."""
        zeros = re.compile(rf"^(-?\d+)[.{self.decimal or ''}]0+$")

        def spelt(text: str) -> str:
            text = " ".join(unicodedata.normalize("NFKC", text).split())
            return text.lower() if text.lower() in ("true", "false") else zeros.sub(r"\1", text)

        encoded = self.text(column).dictionary_encode()
        spellings = pd.Categorical([spelt(text) for text in encoded.dictionary.to_pylist()])
        return spellings.take(encoded.indices.fill_null(-1).to_numpy(), allow_fill=True)

    def holds_numbers(self, column: pd.Series) -> bool:
        if _is_numeric(column):
            return True
        if isinstance(column.dtype, pd.CategoricalDtype):
            return False
        return self._mostly(column, f"{_LIKE_NUMBER}|{_NUMBER}")

    def holds_dates(self, column: pd.Series) -> bool:
        return not _is_numeric(column) and self._mostly(column, _LIKE_DATE)

    def _mostly(self, column: pd.Series, pattern: str) -> bool:
        """Whether half of the filled cells match, or half of five or more distinct ones.

        The second catches numbers outnumbered by one unlisted marker of a missing value.
        """
        filled = self.text(column).drop_null()
        sample = filled.take(np.arange(0, len(filled), len(filled) // 5000 + 1))
        return any(
            len(cells) >= least and _matches(cells, pattern).mean() >= 0.5
            for cells, least in ((sample, 1), (sample.unique(), 5))
        )

    def numbers(self, column: pd.Series, advice: str = "") -> Floats:
        """Finite numbers, NaN where missing. Any other cell is an error."""
        if _is_numeric(column):
            values = column.to_numpy(float, na_value=np.nan)
        else:
            values = self._parse(column, advice)
        for marker in self.na_values:
            if re.match(_NUMBER, marker):
                values = np.where(values == float(marker), np.nan, values)
        if (infinite := np.isinf(values)).any():
            cell = self.describe(column, infinite)
            raise InputError(
                f"{cell}, which is infinite. Mend it, or list it in {self.prefix}na_values."
            )
        return values

    def _parse(self, column: pd.Series, advice: str) -> Floats:
        text = original = self.text(column)
        if self.thousands:
            mark = r"[\s\p{Zs}]" if self.thousands == " " else f"[{self.thousands}]"
            grouped = _matches(text, rf"^[+-]?[1-9]\d{{0,2}}({mark}\d{{3}})+([^\d]\d*)?$")
            text = pc.if_else(grouped, pc.replace_substring_regex(text, mark, ""), text)
        if self.decimal == ",":
            text = pc.replace_substring(pc.replace_substring(text, ".", "!"), ",", ".")
        try:
            return text.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            stray = text.is_valid().to_numpy(zero_copy_only=False) & ~_matches(text, _NUMBER)
        fix = f"Mend the cell, or list it in {self.prefix}na_values if it means missing{advice}."
        if re.fullmatch(r"[-+]?\d*([.,'\s]\d+)+([eE].*)?", original[int(stray.argmax())].as_py()):
            fix = (
                f"Say how numbers are written with {self.prefix}decimal and "
                f"{self.prefix}thousands, as in \"{self.prefix}decimal=','\"{advice}."
            )
        raise InputError(f"{self.describe(column, stray)}, which is not a number. {fix}")

    def refuse_doubtful_points(self, frame: pd.DataFrame, sep: str | None) -> None:
        """Semicolons come from locales in which 1.234 is a thousand, unless a cell says not."""
        if sep != ";" or self.decimal or self.thousands:
            return
        doubt = None
        for _, column in frame.items():
            text = self.text(column)
            doubtful = _matches(text, _POINT_OR_THOUSANDS)
            if (_matches(text, r"^[+-]?\d*\.\d+$") & ~doubtful).any():
                return
            if doubt is None and doubtful.any():
                doubt = self.describe(column, doubtful)
        if doubt:
            raise InputError(
                f"{doubt}, whose point may mark decimals or thousands. Set {self.prefix}decimal=. "
                f"or else \"{self.prefix}decimal=','\" {self.prefix}thousands=."
            )

    def times(self, column: pd.Series, time_format: str | None) -> Floats:
        """Numbers that order the rows in time, NaN where missing."""
        if column.dtype.kind == "M":
            moments = pd.to_datetime(column, utc=True)
        elif not time_format and not self.holds_dates(column) and self.holds_numbers(column):
            return self.numbers(column, f", or set {self.prefix}time_format")
        else:
            text = self.text(column).to_pandas()
            moments = pd.to_datetime(
                text, format=time_format or "ISO8601", errors="coerce", utc=True
            )
            if (unread := (moments.isna() & text.notna()).to_numpy()).any():
                raise InputError(
                    f"{self.describe(column, unread)}, which is not a date in the form "
                    f"{time_format or 'year-month-day'}. Give the order of day and month, as in "
                    f"{self.prefix}time_format=%d/%m/%Y."
                )
        return (moments - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()

    def describe(self, column: pd.Series, faulty: Flags) -> str:
        """The start of a sentence about the first faulty cell."""
        first, others = int(faulty.argmax()), int(faulty.sum()) - 1
        cell = column.iloc[first]
        shown = "nothing" if pd.isna(cell) or not str(cell).strip() else repr(str(cell)[:40])
        more = f" (and {others:,} more like it)" if others else ""
        return f"Column {column.name!r} holds {shown} in {self.where(column.index[first])}{more}"
