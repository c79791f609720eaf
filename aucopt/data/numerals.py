"""Numbers as people write them: with group marks, a decimal comma, a currency or a per cent."""

import pyarrow as pa
import pyarrow.compute as pc

from aucopt.core.arrays import Flags

# Numbers in any local dress: 1.234,5  $1,200  12 %  (300)  1'000
LIKE_NUMBER = (
    r"^[-+−('\p{Sc}\s\p{Zs}]*(?:[A-Z]{3}\s)?[.,]?\p{Nd}[\p{Nd}.,'’\s\p{Zs}]*"
    r"(?:[eE][+-]?\d+)?(?:\s[A-Z]{3})?[-)%\p{Sc}\s\p{Zs}]*$"
)
_GAP = r"[\s\p{Zs}]*"


def matches(text: pa.Array, pattern: str) -> Flags:
    return pc.match_substring_regex(text, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def without_unit(text: pa.Array) -> tuple[pa.Array, str]:
    """The text without its first unit, a currency sign or %. Any other stays, and is an error."""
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
    """Group marks go only where they group by threes, so that 1,5 never becomes 15."""
    text = pc.replace_substring(text, "−", "-")
    if unit and unit != "%" and not decimal and not thousands:
        shows_both = matches(text, r"\d,\d{3}[.,]\d").any()
        thousands = "," if shows_both or unit in "$£" else None
    if thousands:
        mark = r"[\s\p{Zs}]" if thousands == " " else f"[{thousands}]"
        grouped = matches(text, rf"^[+-]?[1-9]\d{{0,2}}({mark}\d{{3}})+([^\d]\d*)?$")
        text = pc.if_else(grouped, pc.replace_substring_regex(text, mark, ""), text)
    if decimal == ",":
        text = pc.replace_substring(pc.replace_substring(text, ".", "!"), ",", ".")
    return text
