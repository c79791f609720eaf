"""A comparison by segment, by period, or by class or label."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from aucopt.analysis import segments
from aucopt.analysis.comparison import Comparison
from aucopt.core.grouping import grouped
from aucopt.figures.classes import by_class
from aucopt.figures.rows import Mark, by_segment
from aucopt.figures.style import shortened
from aucopt.metrics.builtin import AUC
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.pairs.target import TWO_CLASSES, Kind
from aucopt.report import wording
from aucopt.report.document import Block, Cell, Chart, Section, Table
from aucopt.report.numbers import NONE, capitalised, fixed, joined
from aucopt.report.palette import Palette
from aucopt.report.sections.charts import MOST_OVERLAID, leading, mark, over_splits
from aucopt.statistics.estimate import Estimate, qualified

BySegment = list[list[segments.Cell]]
_MOST_CLASSES = 100


def breakdown_section(comparison: Comparison, kind: str, palette: Palette) -> Section | None:
    found = grouped(segments.breakdown(comparison, kind), lambda cell: cell.segment)
    if not found:
        return None
    column = comparison.panel.first.data.segments[kind].column
    said = [_finding(found, comparison), _untested(found, comparison.panel.kind)]
    if kind == "period":
        found.reverse()
        said.insert(0, _latest(found, comparison))
    blocks: list[Block] = [
        *said,
        _table(found, comparison, column, comparison.panel.kind, "segments.csv"),
    ]
    rows, remark = leading(comparison, MOST_OVERLAID)
    shown, measure = [row.label for row in rows], f"test {comparison.metric.short_title}"
    marks = [
        [
            Mark(
                cell.label,
                palette[cell.label],
                cell.level.estimate,
                cell.level.low,
                cell.level.high,
            )
            for cell in same
            if cell.label in shown and cell.level and not math.isnan(cell.level.low)
        ]
        for same in found
    ]
    if len(found) > 1 and any(marks):
        names = [
            same[0].segment if drawn else f"{shortened(same[0].segment, 30)}: not tested"
            for same, drawn in zip(found, marks, strict=True)
        ]
        caption = f"The {measure} by {column}, with 95% intervals.{remark}"
        guides = {"chance": 0.5} if comparison.metric.chance(0.1) == 0.5 else {}
        blocks.append(Chart(f"by-{kind}", caption, by_segment, (names, marks, measure, guides)))
    return Section(f"By {kind}: {column}", [block for block in blocks if block])


def class_section(comparison: Comparison, palette: Palette) -> Section | None:
    found = grouped(segments.breakdown(comparison, segments.CLASS), lambda cell: cell.segment)
    if not found:
        return None
    word = "label" if comparison.panel.kind.target == "labels" else "class"
    # One class has a plain AUC, whatever the mean of all is called.
    one = replace(comparison, metric=AUC) if comparison.metric == AUC else comparison
    blocks: list[Block] = [_finding(found, one), _untested(found, TWO_CLASSES)]
    blocks += _class_chart(found, one, palette, word)
    blocks.append(_table(found, one, capitalised(word), TWO_CLASSES, "classes.csv"))
    return Section(f"By {word}", [block for block in blocks if block])


def _class_chart(
    found: BySegment, comparison: Comparison, palette: Palette, word: str
) -> Iterator[Chart]:
    base = comparison.baseline or comparison.rows[0]
    rival = next((row for row in comparison.rows if row.reference is base), None)
    cells = [{cell.label: cell for cell in same} for same in found]
    lines = []
    for own in cells:
        if level := own[base.label].level:
            cell = own[(rival or base).label]
            gain, verdict = (
                cell.difference or Estimate(0.0),
                wording.discounted(cell.verdict, base.flaw),
            )
            lines.append(
                (
                    mark(cell.segment, palette[base.label], level, "better"),
                    mark(cell.segment, palette[cell.label], gain, verdict),
                )
            )
    lines.sort(key=lambda line: (-line[1].estimate, -line[0].estimate))
    measure = comparison.metric.short_title
    caption = f"The test {measure} of {base.label} for each {word}, with 95% intervals."
    if rival:
        caption += (
            f" Beside it is the gain of {rival.label}, the best of the others. A filled point is "
            "significant after Holm's adjustment."
        )
    if len(lines) > _MOST_CLASSES:
        caption += f" Shown are the first and last {_MOST_CLASSES // 2} of {len(lines):,}."
        del lines[_MOST_CLASSES // 2 : -_MOST_CLASSES // 2]
    if lines:
        levels, gains = zip(*lines, strict=True)
        axes = (
            f"test {measure} of\n{shortened(base.label, 20)}",
            f"gain of\n{shortened((rival or base).label, 20)}",
        )
        yield Chart("by-class", caption, by_class, (levels, gains if rival else (), axes))


def _can_be_judged(same: list[segments.Cell]) -> bool:
    return any(cell.level and cell.level.units is None for cell in same)


def _latest(newest_first: BySegment, comparison: Comparison) -> str:
    judged = [same for same in newest_first if _can_be_judged(same)]
    if not judged:
        return ""
    cells = sorted(judged[0], key=lambda cell: not cell.is_baseline)
    figures = [f"{fixed(cell.level.estimate, 3)} for {cell.label}" for cell in cells if cell.level]
    which = "period" if judged[0] is newest_first[0] else "period that can be tested"
    measure = comparison.metric.short_title
    return f"In the latest {which}, {cells[0].segment}, test {measure} is {joined(figures, 13)}."


def _finding(found: BySegment, comparison: Comparison) -> str:
    if comparison.baseline is None or len(comparison.rows) < 2:
        return ""
    baseline, clauses, flaw = comparison.baseline.label, [], comparison.baseline_flaw
    for verdict, one, many in (
        ("worse", "is worse than", "are worse than"),
        ("better", "beats", "beat"),
    ):
        places = defaultdict(list)
        for same in found:
            if labels := [
                cell.label for cell in same if wording.discounted(cell.verdict, flaw) == verdict
            ]:
                if len(labels) == len(same) - 1 > 2:
                    labels = ["every method"]
                places[wording.with_verb(labels, one, many)].append(same[0].segment)
        clauses += [f"{who} {baseline} in {joined(names)}" for who, names in places.items()]
    if clauses:
        return f"Taken one at a time: {'; '.join(clauses)}."
    if flaw:
        return f"The baseline {flaw}, so a lead over it (†) is no gain."
    if any(cell.verdict == "not detectable" for same in found for cell in same):
        return f"No method differs detectably from {baseline} in any one of these."
    return f"No difference from {baseline} could be tested in any one of these."


def _untested(found: BySegment, kind: Kind) -> str:
    def size(cell: segments.Cell) -> str:
        rows = f"{fixed(cell.rows, 0)} rows"
        if kind.terms.counted is None:
            return rows
        which = "positive" if kind.has_classes else "with an event"
        return f"{_positives(cell)} of {rows} {which}"

    names = [
        f"{same[0].segment} ({size(same[0])})"
        for same in found
        if not _can_be_judged(same) and not same[0].fault
    ]
    units = "rows or groups" if kind.is_within else "rows"
    reason = f"fewer than {FEWEST_UNITS} independent test {units} on one side of the pairs"
    said = [f"Not tested, with {reason}: {joined(names, 30)}."] if names else []
    said += [
        f"{s[0].segment} is not tested, since the metric failed there ({s[0].fault})."
        for s in found
        if s[0].fault
    ]
    return " ".join(said)


def _positives(cell: segments.Cell) -> str:
    return fixed(cell.positives, 0 if cell.positives % 1 == 0 or cell.positives >= 10 else 1)


def _table(found: BySegment, comparison: Comparison, column: str, kind: Kind, file: str) -> Table:
    def shown(cell: segments.Cell, is_judged: bool) -> Cell:
        if cell.level is None or not is_judged:
            return Cell(NONE)
        if cell.difference is None:
            return Cell(fixed(cell.level.estimate, 3))
        words = wording.one_verdict(cell.verdict, cell.difference, comparison.margin)
        words += f"; {comparison.metric.short_title} {fixed(cell.level.estimate, 3)}"
        text = f"{cell.difference.estimate:+.3f}".replace("-", "−")
        if cell.verdict == "better" and comparison.baseline_flaw:
            return Cell(text, "doubtful", "?†", qualified(cell.verdict, comparison.baseline_flaw))
        return Cell(text, cell.verdict, wording.MARKS[cell.verdict], words)

    ordered = [sorted(same, key=lambda cell: not cell.is_baseline) for same in found]
    counted = [capitalised(name)] if (name := kind.terms.counted) else []
    rows: list[list[str | Cell]] = [
        [
            same[0].segment,
            fixed(same[0].rows, 0),
            *([_positives(same[0])] if counted else []),
            *(shown(cell, _can_be_judged(same)) for cell in same),
        ]
        for same in ordered
    ]
    caption = f"Test {comparison.metric.title}."
    if comparison.baseline and len(ordered[0]) > 1:
        caption = (
            f"The test {comparison.metric.title} of {comparison.baseline.label}, and each method's "
            "difference from it: ▲ better, ▼ worse, · not detectable, ? not tested. Holm's "
            f"adjustment covers the whole table; {file} has the intervals."
        )
    caption += over_splits(comparison, " Counts are means over splits.")
    return Table([column, "Test rows", *counted, *(c.label for c in ordered[0])], rows, caption)
