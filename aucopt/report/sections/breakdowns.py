"""The sections that compare methods within each segment or period, or for each class or label."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from aucopt.analysis import segments
from aucopt.analysis.comparison import Comparison, Row
from aucopt.core.grouping import grouped
from aucopt.figures.classes import by_class
from aucopt.figures.rows import Mark, by_segment
from aucopt.figures.style import shortened
from aucopt.metrics.builtin import AUC
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.pairs.target import TWO_CLASSES, Kind
from aucopt.report import wording
from aucopt.report.document import Block, Cell, Chart, Section, Table
from aucopt.report.numbers import NONE, capitalised, fixed, joined, with_sign
from aucopt.report.palette import Palette
from aucopt.report.references import has_several_references, reference_label, references_in_words
from aucopt.report.sections.charts import (
    MOST_OVERLAID,
    chance_guide,
    if_several_splits,
    leading,
    mark,
    note_on_filling,
    with_intervals,
)
from aucopt.statistics.estimate import Estimate

# A list for each segment, which holds every method's result there.
BySegment = list[list[segments.Cell]]
# More classes than these do not fit a phone, in a chart and in a table.
_MOST_DRAWN = 30
_MOST_TABULATED = 12


def breakdown_section(comparison: Comparison, kind: str, palette: Palette) -> Section | None:
    """Build the section that compares methods within each "segment" or each "period".

    Returns None if the dataset has no such column.
    """
    found = _results_by_segment(comparison, kind)
    if not found:
        return None
    column = comparison.panel.first.data.segments[kind].column
    paragraphs = [_finding(found, comparison), _note_on_untested(found, comparison.panel.kind)]
    if kind == "period":
        found.reverse()  # The table and the chart start with the newest period.
        paragraphs.insert(0, _latest_period_sentence(found, comparison))
    blocks: list[Block] = [paragraph for paragraph in paragraphs if paragraph]
    blocks.append(_table(found, comparison, column, comparison.panel.kind, "segments.csv"))
    blocks += _segment_chart(found, comparison, palette, kind)
    return Section(f"By {kind}: {column}", blocks)


def class_section(comparison: Comparison, palette: Palette) -> Section | None:
    """Build the section that compares methods for each of many classes or labels.

    Returns None for any other kind of target.
    """
    found = _results_by_segment(comparison, segments.CLASS)
    if not found:
        return None
    noun = wording.class_noun(comparison)
    found.sort(key=lambda cells: -max(abs(cell.gain) for cell in cells))
    if comparison.metric == AUC:
        # Over all classes it has a title such as "mean AUC", but one class has a plain AUC.
        comparison = replace(comparison, metric=AUC)
    paragraphs = [_finding(found, comparison), _note_on_untested(found, TWO_CLASSES)]
    blocks: list[Block] = [paragraph for paragraph in paragraphs if paragraph]
    for rival in _rivals_to_draw(comparison):
        blocks += _class_chart(found, comparison, rival, palette, noun)
    table = _table(
        found[:_MOST_TABULATED], comparison, capitalised(noun), TWO_CLASSES, "classes.csv"
    )
    remark = " The largest differences come first." if len(comparison.rows) > 1 else ""
    if len(found) > _MOST_TABULATED:
        remark += (
            f" The table shows {_MOST_TABULATED} of {len(found):,}. The file classes.csv has them "
            "all."
        )
    blocks.append(replace(table, caption=table.caption + remark))
    return Section(f"By {noun}", blocks)


def _results_by_segment(comparison: Comparison, kind: str) -> BySegment:
    return grouped(segments.breakdown(comparison, kind), lambda cell: cell.segment)


def _segment_chart(
    found: BySegment, comparison: Comparison, palette: Palette, kind: str
) -> Iterator[Chart]:
    """Yield the chart of the leading methods' metric in each segment, if there are several."""
    rows, remark = leading(comparison, MOST_OVERLAID)
    shown = {row.label for row in rows}
    names, marks = [], []
    for cells in found:
        in_segment = [
            _level_mark(cell.label, palette[cell.label], cell.level)
            for cell in cells
            if cell.label in shown and cell.level and not math.isnan(cell.level.low)
        ]
        name = cells[0].segment
        names.append(name if in_segment else f"{shortened(name, 30)}: not tested")
        marks.append(in_segment)
    if len(found) > 1 and any(marks):
        measure = f"test {comparison.metric.short_title}"
        column = comparison.panel.first.data.segments[kind].column
        caption = f"The {measure} by {column}, with 95% intervals.{remark}"
        guides = chance_guide(comparison.metric)
        yield Chart(f"by-{kind}", caption, by_segment, (names, marks, measure, guides))


def _level_mark(label: str, look: int, level: Estimate) -> Mark:
    return Mark(label, look, level.estimate, level.low, level.high)


def _rivals_to_draw(comparison: Comparison) -> list[Row | None]:
    """Return the methods whose gain in each class is charted, or [None] if none is tested.

    They are the method with the largest gain or loss in any class, and the leading ones overall.
    """
    shown = [*list(segments.extremes(comparison))[:1], *leading(comparison, 2)[0]]
    return [row for row in dict.fromkeys(shown) if row.reference] or [None]


def _class_chart(
    found: BySegment, comparison: Comparison, rival: Row | None, palette: Palette, noun: str
) -> Iterator[Chart]:
    """Yield the chart of the baseline's metric for each class, beside a rival's gain."""
    base = (rival and rival.reference) or comparison.baseline or comparison.rows[0]
    gainer = rival or base
    lines = []
    for cells in found:
        by_label = {cell.label: cell for cell in cells}
        level, cell = by_label[base.label].level, by_label[gainer.label]
        if level:
            gain = cell.difference or Estimate(0.0)
            verdict = wording.discounted(cell.verdict, base.flaw)
            level_mark = _level_mark(cell.segment, palette[base.label], level)
            gain_mark = mark(cell.segment, palette[gainer.label], gain, verdict)
            lines.append((level_mark, gain_mark))
    if not lines:
        return
    # The largest gain comes first, and the highest level among equal gains.
    lines.sort(key=lambda line: (-line[1].estimate, -line[0].estimate))

    measure = comparison.metric.short_title
    remark = ""
    if len(lines) > _MOST_DRAWN:
        half = _MOST_DRAWN // 2
        what = "gains" if rival else "figures"
        remark = f" Of {len(lines):,}, those with the {half} highest and lowest {what} are shown."
        lines = lines[:half] + lines[-half:]
    levels, gains = zip(*lines, strict=True)
    caption = f"The test {measure} of {base.label} by {noun}{with_intervals(levels)}."
    if rival:
        caption += f" Beside it is the gain of {rival.label} over it.{note_on_filling(gains)}"
    caption += remark
    axes = (
        f"test {measure} of\n{shortened(base.label, 20)}",
        f"gain of\n{shortened(gainer.label, 20)}",
    )
    yield Chart(
        "by-class", caption, by_class, (levels, gains if rival else (), axes), about=gainer.label
    )


def _has_enough_rows(cells: list[segments.Cell]) -> bool:
    """Tell whether a segment has enough independent test rows for some method to be judged."""
    return any(cell.level and cell.level.units is None for cell in cells)


def _baseline_first(cells: list[segments.Cell]) -> list[segments.Cell]:
    return sorted(cells, key=lambda cell: not cell.is_baseline)


def _latest_period_sentence(newest_first: BySegment, comparison: Comparison) -> str:
    """Return a sentence with each method's metric in the latest period that has enough rows.

    The result is "" if no period has enough.
    """
    latest = next((cells for cells in newest_first if _has_enough_rows(cells)), None)
    if latest is None:
        return ""
    figures = [
        f"{fixed(cell.level.estimate, 3)} for {cell.label}"
        for cell in _baseline_first(latest)
        if cell.level
    ]
    which = "period" if latest is newest_first[0] else "period that can be tested"
    measure = comparison.metric.short_title
    return f"In the latest {which}, {latest[0].segment}, test {measure} is {joined(figures, 13)}."


def _finding(found: BySegment, comparison: Comparison) -> str:
    """Say in which segments each method is detectably worse or better than the baseline."""
    if comparison.baseline is None or len(comparison.rows) < 2:
        return ""
    baseline, flaw = comparison.baseline.label, comparison.baseline_flaw
    if has_several_references(comparison):
        baseline = "its baseline"
    clauses = []
    for same in grouped([row for row in comparison.rows if row.reference], reference_label):
        for verdict, singular, plural in (
            ("worse", "is worse than", "are worse than"),
            ("better", "beats", "beat"),
        ):
            # Segments of which the same is said share a clause.
            segments_by_subject = defaultdict(list)
            for cells in found:
                if labels := _labels_with_verdict(cells, verdict, same):
                    subject = wording.with_verb(labels, singular, plural)
                    segments_by_subject[subject].append(cells[0].segment)
            for subject, names in segments_by_subject.items():
                clauses.append(f"{subject} {reference_label(same[0])} in {joined(names)}")
    if clauses:
        return f"Taken one at a time: {'; '.join(clauses)}."
    if flaw:
        return f"The baseline {flaw}, so a lead over it (†) is no gain."
    if any(cell.verdict == "not detectable" for cells in found for cell in cells):
        return f"No method differs detectably from {baseline} in any one of these."
    return f"No difference from {baseline} could be tested in any one of these."


def _labels_with_verdict(cells: list[segments.Cell], verdict: str, among: list[Row]) -> list[str]:
    """Return the labels of the methods that got a given verdict in one segment.

    If all of more than two methods got it, the result is ``["every method"]``.
    """
    flaws = {row.label: row.reference_flaw for row in among}
    labels = [
        cell.label
        for cell in cells
        if cell.label in flaws and wording.discounted(cell.verdict, flaws[cell.label]) == verdict
    ]
    is_every_method = len(labels) == len(cells) - 1  # The baseline has no verdict.
    return ["every method"] if is_every_method and len(labels) > 2 else labels


def _note_on_untested(found: BySegment, kind: Kind) -> str:
    """Name the segments that have too few rows for a test, or in which the metric failed."""
    too_small, failed = [], []
    for cells in found:
        first = cells[0]
        if first.fault:
            failed.append(
                f"{first.segment} is not tested, since the metric failed there ({first.fault})."
            )
        elif not _has_enough_rows(cells):
            too_small.append(f"{first.segment} ({_describe_size(first, kind)})")
    sentences = []
    if too_small:
        units = "rows or groups" if kind.is_within else "rows"
        reason = f"fewer than {FEWEST_UNITS} independent test {units} on one side of the pairs"
        sentences.append(f"Not tested, with {reason}: {joined(too_small, 30)}.")
    return " ".join(sentences + failed)


def _describe_size(cell: segments.Cell, kind: Kind) -> str:
    rows = f"{fixed(cell.rows, 0)} rows"
    if kind.terms.counted is None:
        return rows
    which = "positive" if kind.has_classes else "with an event"
    return f"{_format_positives(cell)} of {rows} {which}"


def _format_positives(cell: segments.Cell) -> str:
    """Format a segment's mean number of positives, with a decimal if it is a small fraction."""
    needs_decimal = cell.positives < 10 and cell.positives % 1 != 0
    return fixed(cell.positives, 1 if needs_decimal else 0)


def _table(found: BySegment, comparison: Comparison, column: str, kind: Kind, file: str) -> Table:
    """Tabulate the baseline's metric and each method's difference from it, by segment.

    `column` heads the segments' names, and the caption points to the `file` for intervals.
    """
    found = [_baseline_first(cells) for cells in found]
    counted = kind.terms.counted
    header = [column, "Test rows"]
    if counted:
        header.append(capitalised(counted) + (f" by {kind.horizon:g}" if kind.horizon else ""))
    header += [cell.label for cell in found[0]]
    rows = []
    for cells in found:
        row: list[str | Cell] = [cells[0].segment, fixed(cells[0].rows, 0)]
        if counted:
            row.append(_format_positives(cells[0]))
        is_judged = _has_enough_rows(cells)
        row += [_result_cell(cell, comparison) if is_judged else Cell(NONE) for cell in cells]
        rows.append(row)

    caption = f"Test {comparison.metric.title}."
    if comparison.baseline and len(found[0]) > 1:
        several = has_several_references(comparison)
        source = f". {references_in_words([comparison])}" if several else " from it:"
        caption = (
            f"The test {comparison.metric.title} of {comparison.baseline.label}, and each method's "
            f"difference{source} {wording.legend(comparison.margin)} Holm's adjustment covers all "
            f"of these differences; {file} has the intervals."
        )
    caption += if_several_splits(comparison, " Counts are means over splits.")
    return Table(header, rows, caption)


def _result_cell(result: segments.Cell, comparison: Comparison) -> Cell:
    """Show a method's difference from the baseline in a segment, or else its own metric there."""
    if result.level is None:
        return Cell(NONE)
    if result.difference is None:
        return Cell(fixed(result.level.estimate, 3))
    text = with_sign(result.difference.estimate, 3)
    row = comparison.row(result.label)
    flaw = row.reference_flaw if row else ""
    return wording.marked_cell(text, result.verdict, result.difference, comparison.margin, flaw)
