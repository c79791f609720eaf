"""The report on a stored model and later rows."""

import math
from collections.abc import Iterator

import pandas as pd

from aucopt.analysis.monitoring import ALL, FEWEST_ROWS_FOR_SHIFT, Slice, measured_auc
from aucopt.core.errors import counted
from aucopt.figures.rows import Mark, by_segment
from aucopt.models.model import Model
from aucopt.report.document import Block, Cell, Chart, Document, Section, Table
from aucopt.report.numbers import NONE, fixed, gain_interval, joined, level_interval, signed
from aucopt.report.sections import probabilities
from aucopt.statistics.bands import shift_in_words

_MOST_COLUMNS = 60
_CHANGES = {"better": "higher", "worse": "lower", "not detectable": "no detectable change"}
_READING = (
    "The population stability index (PSI) compares the shares of the training deciles, or of the "
    "categories, then and now. By convention, 0.1 marks some shift and 0.25 a large one; with "
    f"fewer than {FEWEST_ROWS_FOR_SHIFT} rows, chance can reach those. A change in AUC is from the "
    "test AUC measured when the model was made, and allows for the uncertainty of both. Within a "
    "segment, AUC is often lower than over all rows even if nothing has changed. Holm's adjustment "
    "covers all periods and segments together."
)


def monitoring_document(
    model: Model, source: str, found: list[Slice], columns: pd.DataFrame, notes: list[str]
) -> Document:
    whole = found[0]
    sections = [_slices_section("All rows", [whole], model)]
    if len(columns):
        sections.append(Section("The columns", list(_column_blocks(columns, whole.rows))))
    for kind in ("period", "segment"):
        if parts := [part for part in found if part.by == kind]:
            sections.append(
                _slices_section(f"By {kind}", parts[::-1] if kind == "period" else parts, model)
            )
    if whole.calibration:
        chart = probabilities.reliability_chart(
            {model.objective: whole.calibration}, {model.objective: -1}, ""
        )
        blocks: list[Block] = [probabilities.bands_table(whole.calibration, model.objective), chart]
        sections.append(Section("Probabilities", blocks))
    sections.append(Section("How to read this", [_READING, probabilities.READING]))
    for number, section in enumerate(sections, 1):
        section.anchor = f"section-{number}"
    said = [_shift_finding(model, source, whole, columns), *_labelled_findings(model, found)]
    leading = {"Stability and AUC": _ranking_table(found)}
    return Document(f"Monitoring: {model.objective}", " ".join(said), notes, sections, leading)


def _reading(index: float, rows: int) -> str:
    return shift_in_words(index) if rows >= FEWEST_ROWS_FOR_SHIFT and index >= 0 else "too few rows"


def _shift_finding(model: Model, source: str, whole: Slice, columns: pd.DataFrame) -> str:
    said = (
        f"On {counted(whole.rows, 'row')} of {source}, the score of {model.objective} has a PSI of "
        f"{whole.shift:.3f}: {_reading(whole.shift, whole.rows)}."
    )
    if len(columns) and whole.rows >= FEWEST_ROWS_FOR_SHIFT:
        moved = columns[columns["stability"] >= 0.1]
        names = [f"{row.column} ({row.stability:.2f})" for row in moved.itertuples()]
        said += (
            f" Columns that have shifted: {joined(names)}." if names else " No column has shifted."
        )
    if new := list(columns["column"][columns["rows_in_new"] > 0]):
        said += f" There are new categories in {joined(new)}."
    return said


def _labelled_findings(model: Model, found: list[Slice]) -> Iterator[str]:
    whole, then = found[0], measured_auc(model)
    if whole.auc is None:
        yield "With no labels, AUC and calibration are not checked."
        return
    text = f"Its AUC is {fixed(whole.auc.estimate)}"
    if then and whole.change:
        text += f", against {fixed(then.estimate)} when it was made: {_change_words(whole)}"
    if whole.change and not math.isnan(whole.change.low):
        text += f" ({signed(whole.change.estimate)}, 95% interval {gain_interval(whole.change)})"
    yield f"{text}."
    periods = [
        part for part in found if part.by == "period" and part.auc and part.auc.units is None
    ]
    if periods and periods[-1].auc:
        name, auc = periods[-1].name, fixed(periods[-1].auc.estimate)
        yield f"In {name}, the latest period that can be tested, it is {auc}."
    if lower := [part.name for part in found[1:] if part.verdict == "worse"]:
        yield f"It is detectably lower in {joined(lower)}."
    if check := whole.calibration:
        rates = map(probabilities.percent, (check.expected, check.observed.estimate))
        yield "Its probabilities: {} ({} expected, {} observed).".format(check.verdict, *rates)


def _change_words(part: Slice) -> str:
    return _CHANGES.get(part.verdict, part.verdict)


def _ranking_table(parts: list[Slice]) -> Table:
    header, has_labels = ["Rows of", "Rows", "PSI", "Reading"], parts[0].positives is not None
    rows: list[list[str | Cell]] = []
    for part in parts:
        rows.append(
            [part.name, f"{part.rows:,}", fixed(part.shift, 3), _reading(part.shift, part.rows)]
        )
        if has_labels:
            auc = part.auc if part.auc and part.auc.units is None else None
            rows[-1] += [
                f"{part.positives:,}",
                fixed(auc.estimate, 3) if auc else NONE,
                level_interval(auc, (0, 1)),
                signed(part.change.estimate) if auc and part.change else NONE,
                gain_interval(part.change),
                Cell(_change_words(part), part.verdict),
            ]
    if has_labels:
        header += ["Positives", "AUC", "Its 95% interval", "Change", "Change's interval", "Verdict"]
    return Table(header, rows)


def _slices_section(title: str, parts: list[Slice], model: Model) -> Section:
    blocks: list[Block] = [_ranking_table(parts)]
    if checked := [(part.name, part.calibration) for part in parts if part.calibration]:
        rows = [[name, *probabilities.calibration_cells(check)] for name, check in checked]
        caption = "The probabilities. Each interval stands alone."
        blocks.append(Table(["Rows of", *probabilities.HEADER], rows, caption, 2))
    marks = [
        [Mark(model.objective, -1, auc.estimate, max(auc.low, 0), min(auc.high, 1))]
        if auc and not math.isnan(auc.low)
        else []
        for auc in (part.auc for part in parts)
    ]
    if parts[0].by != ALL and any(marks):
        names = [
            p.name if m else f"{p.name}: not tested" for p, m in zip(parts, marks, strict=True)
        ]
        caption = f"AUC by {parts[0].by}, with 95% intervals."
        blocks.append(Chart(f"by-{parts[0].by}", caption, by_segment, (names, marks, "AUC")))
    return Section(title, blocks)


def _column_blocks(columns: pd.DataFrame, n_rows: int) -> Iterator[Block]:
    is_shown = (columns.index < _MOST_COLUMNS) | (columns["rows_in_new"] > 0)
    rows = [
        [
            row.column,
            f"{joined(row.new_categories, 5) or 'rare ones'} ({counted(row.rows_in_new, 'row')})"
            if row.rows_in_new
            else NONE,
            fixed(row.stability, 3),
            _reading(row.stability, n_rows),
            f"{row.missing_before:.1%}",
            f"{row.missing_now:.1%}",
        ]
        for row in columns[is_shown].itertuples()
    ]
    header = ["Column", "New categories", "PSI", "Reading", "Missing then", "Missing now"]
    yield Table(header, rows, "The most shifted first. A new category is scored as the average.", 2)
    if not is_shown.all():
        yield f"columns.csv has the other {counted(int((~is_shown).sum()), 'column')}."
