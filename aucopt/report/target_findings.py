"""What a report's answer adds for many classes or labels, and for risks at a horizon."""

from aucopt.analysis import segments
from aucopt.analysis.calibration import calibration_of
from aucopt.analysis.comparison import Comparison, Row
from aucopt.core.errors import counted
from aucopt.metrics.builtin import AUC
from aucopt.report.numbers import fixed, joined, level_interval, with_sign
from aucopt.report.sections.probabilities import calibration_finding
from aucopt.report.wording import DETECTED, class_noun, discounted

_MOST_METHODS = 12


def target_findings(comparison: Comparison) -> list[str]:
    """Return the paragraphs that one dataset's kind of target adds to a report's answer."""
    if comparison.part != "test":
        return []
    if comparison.panel.kind.horizon:
        return [_at_the_horizon(comparison)]
    return _extremes_by_class(comparison)


def _at_the_horizon(comparison: Comparison) -> str:
    """Write a paragraph on the events by the horizon, the AUC, and whether the risks hold."""
    data = comparison.panel.first.data
    sentences = []
    if data.pairs and data.pairs.events_by_horizon is not None:
        events = counted(data.pairs.events_by_horizon, "event")
        sentences.append(f"The {data.rows:,} rows have {events} by {data.pairs.horizon:g}.")
    shown = dict.fromkeys(row for row in (comparison.rows[0], comparison.baseline) if row)
    levels = [
        f"{fixed(row.level.estimate, 3)} for {row.label} "
        f"(95% interval {level_interval(row.level, 3)})"
        for row in shown
    ]
    sentences.append(f"The test {comparison.metric.title} is {joined(levels)}.")
    checks = {row.label: check for row in comparison.rows if (check := calibration_of(row))}
    if checks:
        sentences.append(calibration_finding(checks, "risks"))
    return " ".join(sentences)


def _extremes_by_class(comparison: Comparison) -> list[str]:
    """Write a paragraph on each method's largest gain and loss among many classes or labels."""
    found = segments.extremes(comparison)
    if not found:
        return []
    noun = class_noun(comparison)
    measure = (AUC if comparison.metric == AUC else comparison.metric).short_title
    references = {row.reference.label for row in found if row.reference}
    against = f" against {min(references)}" if len(references) == 1 else ""
    sentences = [
        f"A mean can hide a single {noun}. Here are each method's largest gain and loss in one "
        f"{noun}'s {measure}{against}."
    ]
    for row, ends in list(found.items())[:_MOST_METHODS]:
        subject = row.label
        if not against and row.reference:
            subject += f", against {row.reference.label},"
        sentences.append(f"{subject} {' and '.join(_change(cell, row) for cell in ends)}.")
    if len(found) > _MOST_METHODS:
        sentences.append("classes.csv has the other methods, whose extremes are smaller.")
    return [" ".join(sentences)]


def _change(cell: segments.Cell, row: Row) -> str:
    """Return a phrase such as "gains on weather (+0.340, from 0.520 to 0.860)"."""
    assert cell.level is not None
    level = cell.level.estimate
    details = f"{with_sign(cell.gain, 3)}, from {fixed(level - cell.gain, 3)} to {fixed(level, 3)}"
    verdict = discounted(cell.verdict, row.reference_flaw)
    if verdict not in DETECTED:
        details += f"; {verdict}"
    return f"{'gains' if cell.gain > 0 else 'loses'} most on {cell.segment} ({details})"
