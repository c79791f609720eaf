"""Read numbers as people write them: with thousands marks, decimal commas, currencies or %."""

import pyarrow as pa
import pyarrow.compute as pc

from aucopt.core.arrays import Flags

# This matches numbers in any local notation: 1.234,5  $1,200  12 %  (300)  1'000
LIKE_NUMBER = (
    r"^[-+−('\p{Sc}\s\p{Zs}]*(?:[A-Z]{3}\s)?[.,]?\p{Nd}[\p{Nd}.,'’\s\p{Zs}]*"
    r"(?:[eE][+-]?\d+)?(?:\s[A-Z]{3})?[-)%\p{Sc}\s\p{Zs}]*$"
)
_GAP = r"[\s\p{Zs}]*"


def matches(text: pa.Array, pattern: str) -> Flags:
    """Tell for each cell of text whether a regular expression matches. Null cells never match."""
    return pc.match_substring_regex(text, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def without_unit(text: pa.Array) -> tuple[pa.Array, str]:
    """Strip a currency sign or % from a column of text. Return the bare text and that unit.

    Only the first unit that occurs is stripped. Any other stays, so that its cell fails to parse.
    """
    units = pc.extract_regex(text, r"(?P<unit>[%\p{Sc}])").drop_null()
    if not len(units):
        return text, ""
    unit = units[0]["unit"].as_py()
    text = pc.replace_substring_regex(text, rf"([\d.]){_GAP}[{unit}]$", r"\1")
    if unit != "%":
        text = pc.replace_substring_regex(text, rf"^([+-]?)[{unit}]{_GAP}([\d.+-])", r"\1\2")
    return text, unit


def in_plain_digits(
    text: pa.Array, unit: str, decimal: str | None, thousands: str | None
) -> pa.Array:
    """Rewrite numbers from local notation to plain digits with a decimal point.

    Thousands marks are removed only where they group digits by threes, so that 1,5 never becomes
    15.
    """
    text = pc.replace_substring(text, "−", "-")
    if not decimal and not thousands:
        shows_both = matches(text, r"\d,\d{3}(\.\d|,\d{3})").any()
        thousands = "," if shows_both or unit in ("$", "£") else None
    if thousands:
        mark = r"[\s\p{Zs}]" if thousands == " " else f"[{thousands}]"
        grouped = matches(text, rf"^[+-]?[1-9]\d{{0,2}}({mark}\d{{3}})+([^\d]\d*)?$")
        text = pc.if_else(grouped, pc.replace_substring_regex(text, mark, ""), text)
    if decimal == ",":
        # A remaining point becomes "!", so that its cell is refused rather than misread.
        text = pc.replace_substring(pc.replace_substring(text, ".", "!"), ",", ".")
    return text
