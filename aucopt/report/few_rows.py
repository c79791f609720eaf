"""The sentences that say how a shortage of test rows limits a dataset's tests."""

import math

from aucopt.analysis.comparison import Comparison, Row


def notes_on_few_rows(rows: list[Row], comparison: Comparison) -> list[str]:
    """Explain that a test was withheld because too few independent test rows or groups exist."""
    gains = [row.difference for row in rows if row.difference]
    counts = [gain.units for gain in gains if gain.units is not None]
    if not counts:
        return []
    units = "groups" if comparison.panel.first.data.grouped else "rows"
    side = "One class" if comparison.panel.kind.has_classes else "One side of the pairs"
    return [
        f"{side} has only {math.floor(min(counts))} independent test {units}; with so few, a test "
        "would raise too many false alarms."
    ]
