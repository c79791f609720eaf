"""How figures and lists are spelt."""

import math
from collections.abc import Sequence

from aucopt.statistics.estimate import Estimate

NONE = "–"


def fixed(value: float, digits: int = 4) -> str:
    return NONE if math.isnan(value) else f"{value:,.{digits}f}".replace("-", "−")


def signed(value: float, fine: bool = True) -> str:
    """`fine` adds a digit to a value that would otherwise look like zero."""
    if math.isnan(value):
        return NONE
    return f"{value:+.{5 if fine and 5e-6 < abs(value) < 5e-5 else 4}f}".replace("-", "−")


def with_sign(value: float, digits: int) -> str:
    """Format a number with a plus or minus sign, thousands separators and fixed decimals."""
    return NONE if math.isnan(value) else f"{value:+,.{digits}f}".replace("-", "−")


def p_text(value: float) -> str:
    return NONE if math.isnan(value) else "<0.001" if value < 0.001 else f"{value:.3f}"


def gain_interval(gain: Estimate | None) -> str:
    if gain is None or math.isnan(gain.low):
        return NONE
    return f"{signed(gain.low)} to {signed(gain.high)}"


def level_interval(level: Estimate | None, digits: int = 4) -> str:
    if level is None or math.isnan(level.low):
        return NONE
    return f"{fixed(level.low, digits)} to {fixed(level.high, digits)}"


def setting_text(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 and value % 1 == 0 else f"{value:g}"


def joined(items: Sequence[str], most: int = 7) -> str:
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} others"]
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
