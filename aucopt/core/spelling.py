"""The rules by which two cells count as the same value, in files, frames and arrays alike."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from aucopt.core.errors import listing

NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_IS_NUMBER = re.compile(NUMBER).match
_WHOLE = re.compile(r"^(-?\d+)\.0+$")
# Beside decimal commas, 2.000 is two thousand.
_WHOLE_BESIDE_COMMAS = re.compile(r"^(-?\d+)(,0+|\.(?!000$)0+)$")
# Spreadsheets shorten a number from 12 digits on, and floats from 17.
_ROUNDED = re.compile(r"(?i)\d[.,]\d+e\+(1[1-9]|[2-9]\d)")


def spelt(text: str, decimal: str | None = None) -> str:
    """Return a cell's text in one spelling, whichever program saved it: 2.0 is 2, TRUE is true."""
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    if text.lower() in ("true", "false"):
        return text.lower()
    return (_WHOLE_BESIDE_COMMAS if decimal == "," else _WHOLE).sub(r"\1", text)


def loosely(text: str) -> str:
    """Return a cell's text without its letter case or number format, so that 007 equals 7."""
    if text.isascii() and text.isdigit():
        return text.lstrip("0") or "0"
    if len(text) < 25 and _IS_NUMBER(text) and abs(Decimal(text).adjusted()) < 30:
        return f"{Decimal(text).normalize():f}"
    return text.casefold()


def doubt_about_groups(names: Iterable[str]) -> str | None:
    """Return a warning's words if a column's group ids look rounded or spelt in two ways.

    The result is None if they do not. The words continue a sentence that ends in "holds".
    """
    known: dict[str, str] = {}
    for name in names:
        if _ROUNDED.fullmatch(name):
            return (
                f"{name!r}, a long number that was rounded, which merges groups. Save the ids as "
                "text"
            )
        if (twin := known.setdefault(loosely(name), name)) != name:
            return f"{listing([twin, name])}, which may or may not be one group. Spell them alike"
    return None
