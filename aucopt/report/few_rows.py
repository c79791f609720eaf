"""The sentences that say how a shortage of test rows limits a dataset's tests."""

import math

from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.paired_runs import trials_of
from aucopt.core.errors import listing
from aucopt.metrics.many import too_rare_columns
from aucopt.metrics.scored import distinct_rows


def notes_on_few_rows(rows: list[Row], comparison: Comparison) -> list[str]:
    """Explain that a test was withheld because too few independent test rows or groups exist."""
    gains = [row.difference for row in rows if row.difference]
    counts = [gain.units for gain in gains if gain.units is not None]
    if not counts:
        return []
    units = "groups" if comparison.panel.first.data.grouped else "rows"
    if rare := _too_rare_names(rows, comparison):
        noun = "label" if comparison.panel.kind.target == "labels" else "class"
        return [
            f"The mean is not tested, because there are too few independent test {units} of "
            f"{listing(rare)}, which would cause most of the mean's noise. Each {noun} that has "
            "enough of them is tested by itself, in the report and in per_class(). For a verdict "
            f"on the mean of the rest, leave out each {noun} named here."
        ]
    side = "One class" if comparison.panel.kind.has_classes else "One side of the pairs"
    text = (
        f"{side} has only {math.floor(min(counts))} independent test {units}; with so few, a test "
        "would raise too many false alarms."
    )
    if comparison.panel.first.data.weighted:
        text += f" If a few {units} carry most of the weight, the other {units} hardly count."
    return [text]


def _too_rare_names(rows: list[Row], comparison: Comparison) -> list[str]:
    """Name the classes or labels whose rarity alone keeps a mean over all from being tested."""
    names = comparison.panel.first.data.outputs
    if not names:
        return []
    untested = next(row for row in rows if row.difference and row.difference.units is not None)
    tested_rows = distinct_rows([trial.ours[0] for trial in trials_of(untested.matches)])
    rare = too_rare_columns(tested_rows.target, tested_rows.weights, tested_rows.groups)
    return [names[column] for column in rare]
