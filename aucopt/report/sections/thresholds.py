"""What a monitoring report says of the model's threshold: its false-positive rate and recall."""

from aucopt.analysis.monitoring import ALL, POOLED, Slice
from aucopt.models.model import Model
from aucopt.report.document import Cell, Section, Table
from aucopt.report.numbers import NONE, joined
from aucopt.report.sections.probabilities import percent
from aucopt.statistics.thresholds import Rate


def where_the_rate_is_lost(found: list[Slice]) -> list[Slice]:
    """Return those of all rows, the rows since a fall, and the latest period that lose the rate."""
    periods = [part for part in found if part.by == "period" and part.false_positives]
    since_a_fall = [part for part in found if part.by == POOLED][1:]
    return [part for part in (found[0], *since_a_fall, *periods[-1:]) if part.has_lost_its_rate]


def _in_words(rate: Rate) -> str:
    interval = rate.interval
    return f"{percent(rate.share)} ({percent(interval.low)} to {percent(interval.high)})"


def threshold_paragraph(model: Model, found: list[Slice]) -> str:
    """Say what shares of the negatives and the positives a model's threshold flags."""
    whole = found[0]
    shares = [
        f"{_in_words(rate)} of the {name}"
        for name, rate in (("negatives", whole.false_positives), ("positives", whole.recall))
        if rate
    ]
    text = f"Its threshold flags {joined(shares)}, with 95% intervals in brackets."
    if model.threshold_rate:
        text += f" It was set to flag {percent(model.threshold_rate['rate'])} of the negatives."
    missed = [
        f"{part.name} ({percent(part.false_positives.share)})"
        for part in reversed(found)
        if part.by == "period" and part.false_positives and part.has_lost_its_rate
    ]
    return f"{text} It misses that rate in {joined(missed)}." if missed else text


def threshold_section(model: Model, found: list[Slice]) -> Section:
    """Build the section with the threshold's two rates, on all rows and in each period."""
    parts = [part for part in found if part.by in (ALL, POOLED)]
    parts += [part for part in reversed(found) if part.by == "period"]
    rows: list[list[str | Cell]] = []
    for part in parts:
        false_positives, recall = (
            _in_words(rate) if rate else NONE for rate in (part.false_positives, part.recall)
        )
        marked = Cell(false_positives, "worse", "*", "differs from the rate that was set")
        rows.append([part.name, marked if part.has_lost_its_rate else false_positives, recall])
    caption = "The shares of the negatives and of the positives that it flags, with 95% intervals."
    if model.threshold_rate:
        caption += (
            f" A star marks a rate that differs detectably, and by over a fifth, from the "
            f"{percent(model.threshold_rate['rate'])} that was set."
        )
    return Section(
        "The threshold", [Table(["Rows of", "False-positive rate", "Recall"], rows, caption)]
    )
