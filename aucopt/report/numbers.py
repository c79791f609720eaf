"""Formatting numbers, intervals and lists for a report."""

import math
from collections.abc import Sequence

from aucopt.statistics.estimate import Estimate

# The dash that stands for a missing number.
NONE = "–"


def fixed(value: float, digits: int = 4) -> str:
    """Format a number with fixed decimals and thousands separators, or as a dash if it is NaN."""
    return NONE if math.isnan(value) else f"{value:,.{digits}f}".replace("-", "−")


def signed(value: float, fine: bool = True) -> str:
    """Format a difference with its sign and four decimals, or as a dash if it is NaN.

    With `fine`, a value that would look like zero gets a fifth decimal.
    """
    if math.isnan(value):
        return NONE
    digits = 5 if fine and 5e-6 < abs(value) < 5e-5 else 4
    return f"{value:+z.{digits}f}".replace("-", "−")


def with_sign(value: float, digits: int) -> str:
    """Format a number with a plus or minus sign, thousands separators and fixed decimals."""
    return NONE if math.isnan(value) else f"{value:+,.{digits}f}".replace("-", "−")


def p_text(value: float) -> str:
    """Format a p-value with three decimals, or as a dash if there was no test."""
    if math.isnan(value):
        return NONE
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def gain_interval(gain: Estimate | None) -> str:
    """Format the interval of a difference, such as "−0.0005 to +0.0009"."""
    if gain is None or math.isnan(gain.low):
        return NONE
    return f"{signed(gain.low)} to {signed(gain.high)}"


def level_interval(level: Estimate | None, digits: int = 4) -> str:
    """Format the interval of a metric's own value, such as "0.7501 to 0.7627"."""
    if level is None or math.isnan(level.low):
        return NONE
    return f"{fixed(level.low, digits)} to {fixed(level.high, digits)}"


def setting_text(value: float) -> str:
    """Format the value of a numeric setting briefly, such as "0.001" or "20,000"."""
    return f"{value:,.0f}" if abs(value) >= 1000 and value % 1 == 0 else f"{value:g}"


def joined(items: Sequence[str], most: int = 7) -> str:
    """Join items as "a, b and c". A list of more than `most` ends with a count of the others."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} others"]
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def capitalised(text: str) -> str:
    """Put the first letter of a text in upper case, and leave the rest as it is."""
    return text[:1].upper() + text[1:]
