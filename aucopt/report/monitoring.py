"""The report on a stored model and later rows."""

import math
from collections.abc import Iterator

import pandas as pd

from aucopt.analysis.monitoring import ALL, FEWEST_ROWS_FOR_SHIFT, POOLED, Slice
from aucopt.analysis.rivals import Rival
from aucopt.core.errors import counted
from aucopt.core.grouping import grouped
from aucopt.figures.rows import Mark, by_segment
from aucopt.metrics.metric import Metric
from aucopt.models.model import Model
from aucopt.report.document import Block, Cell, Chart, Code, Document, Section, Table
from aucopt.report.doubts import is_at_chance
from aucopt.report.numbers import (
    NONE,
    capitalised,
    fixed,
    gain_interval,
    joined,
    level_interval,
    p_text,
    signed,
    with_sign,
)
from aucopt.report.sections import probabilities
from aucopt.report.sections.tables import tested_cells, tested_columns
from aucopt.report.wording import MARKS
from aucopt.statistics.bands import shift_in_words

_MOST_COLUMNS = 10
_CHANGES = {"better": "higher", "worse": "lower", "not detectable": "no detectable change"}
_READING = (
    "A change is from the test figure from when the model was made, or in a segment from that "
    "segment's own, and allows for the uncertainty of both. Holm's adjustment covers all periods "
    "and segments together. The population stability index (PSI) compares the shares of the "
    "training deciles, or of the categories, then and now. By convention, 0.1 marks some shift and "
    f"0.25 a large one; with fewer than {FEWEST_ROWS_FOR_SHIFT} rows, chance can reach those. "
    "summary.csv has every interval, and the probabilities of each period and segment."
)


def monitoring_document(
    model: Model,
    metric: Metric,
    source: str,
    found: list[Slice],
    rivals: list[Rival],
    columns: pd.DataFrame,
    notes: list[str],
    command: str,
) -> Document:
    whole = found[0]
    overall = [part for part in found if part.by in (ALL, POOLED)]
    sections = [Section("All rows", [_table(overall, metric), *_untested(overall)])]
    if rivals:
        sections.append(Section("Against existing scores", [_rivals_table(rivals, metric)]))
    for kind in ("period", "segment"):
        if parts := [part for part in found if part.by == kind]:
            parts = parts[::-1] if kind == "period" else parts
            sections.append(
                Section(
                    f"By {kind}",
                    [*_chart(parts, model, metric), _table(parts, metric), *_untested(parts)],
                )
            )
    if len(columns):
        sections.append(Section("The columns", list(_column_blocks(columns, whole.rows))))
    if check := whole.calibration:
        chart = probabilities.reliability_chart({model.objective: check}, {model.objective: -1}, "")
        table = Table(
            ["Rows of", *probabilities.HEADER],
            [[whole.name, *probabilities.calibration_cells(check)]],
            probabilities.READING,
            2,
        )
        horizon = model.pair_kind.horizon
        note = [probabilities.horizon_note(horizon)] if horizon else []
        sections.append(Section("Probabilities", [*note, table, chart]))
    sections += [_provenance(model, command), Section("How to read this", [_READING])]
    for number, section in enumerate(sections, 1):
        section.anchor = f"section-{number}"
    said = [" ".join(_verdict(model, metric, source, found)), *map(_against, rivals)]
    said.append(_shifts(whole, columns))
    if check:
        said.append(_probabilities(whole))
    return Document(
        f"Monitoring: {model.objective}",
        said,
        notes,
        sections,
        {f"Stability and {metric.short_title}": _table(found, metric)},
    )


def _verdict(model: Model, metric: Metric, source: str, found: list[Slice]) -> Iterator[str]:
    """Whether it still works and, if not, since when."""
    whole, pooled = found[0], [part for part in found if part.by == POOLED]
    where = f"{counted(whole.rows, 'row')} of {source}"
    if whole.level is None:
        reason = "there are no labels" if whole.positives is None else whole.why_not_tested
        yield f"Whether {model.objective} still works on {where} is unknown: {reason}."
        return
    judged = pooled[1] if pooled and pooled[1].verdict in ("worse", "not tested") else whole
    assert judged.level is not None
    chance = metric.chance_for(model.pair_kind, (judged.positives or 0) / judged.rows)
    is_near_chance = chance is not None and judged.level.low <= chance
    if is_near_chance and (
        judged.verdict == "worse" or judged is not whole or is_at_chance(judged.level, chance)
    ):
        state = "no longer works"
    elif judged.verdict == "worse" or judged is not whole:
        state = "works less well than it did"
    else:
        state = (
            "cannot be compared with its past" if judged.verdict == "not tested" else "still works"
        )
    when = f"on {where}" if judged is whole else f"in {source}, {judged.name}"
    figure = fixed(judged.level.estimate, 3)
    text = f"{model.objective} {state}: {when}, its {metric.title} is {figure}"
    if judged.then:
        text += f", against {fixed(judged.then.estimate, 3)} when it was made"
    if judged.change and judged.verdict != "not tested":
        evidence = f"95% interval {gain_interval(judged.change)}, p {p_text(judged.adjusted_p)}"
        text += f" ({_CHANGES[judged.verdict]}: {signed(judged.change.estimate)}, {evidence})"
    yield f"{text}." if not judged.why_not_tested else f"{text}; {judged.why_not_tested}."
    if judged is not whole and pooled[0].level:
        yield f"Before that it was {fixed(pooled[0].level.estimate, 3)}."
    kinds = ["segment"] if judged is not whole else ["period", "segment"]
    if lower := [part.name for part in found if part.by in kinds and part.verdict == "worse"]:
        yield f"It is detectably lower in {joined(lower)}."


def _against(rival: Rival) -> str:
    if rival.runs_backwards:
        return f"{rival.column} runs backwards; if lower is riskier, list it in decreasing."
    how = {"better": "beats", "worse": "is worse than", "not detectable": "cannot be told from"}
    gain = f"{signed(rival.gain.estimate)}, 95% interval {gain_interval(rival.gain)}"
    return f"It {how.get(rival.verdict, 'could not be tested against')} {rival.column} ({gain})."


def _rivals_table(rivals: list[Rival], metric: Metric) -> Table:
    rows: list[list[str | Cell]] = []
    for rival in rivals:
        verdict = Cell(rival.verdict, "doubtful" if rival.runs_backwards else rival.verdict)
        tested = tested_cells(rival.gain, rival.adjusted_p, verdict)
        rows.append([rival.column, f"{rival.rows:,}", fixed(rival.level.estimate), *tested])
    caption = "A difference is the model's figure minus the score's, on the rows that have both."
    return Table(["Score", "Rows", f"Its {metric.short_title}", *tested_columns()], rows, caption)


def _reading(index: float, rows: int) -> str:
    if math.isnan(index):
        return "no past"
    return shift_in_words(index) if rows >= FEWEST_ROWS_FOR_SHIFT else "too few rows"


def _shifts(whole: Slice, columns: pd.DataFrame) -> str:
    said = (
        f"The spread of its scores has a PSI of {whole.shift:.3f}: "
        f"{_reading(whole.shift, whole.rows)}."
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


def _probabilities(whole: Slice) -> str:
    check = whole.calibration
    assert check is not None
    expected, observed = map(probabilities.percent, (check.expected, check.observed.estimate))
    evidence = f"{expected} expected, {observed} observed"
    if slope := check.slope:
        evidence += (
            f"; a slope of {fixed(slope.estimate, 2)}, 95% interval {level_interval(slope, 2)}"
        )
    return f"Its probabilities: {check.verdict} ({evidence})."


def _table(parts: list[Slice], metric: Metric) -> Table:
    """Few columns, so that it stays a table on a phone."""
    if parts[0].positives is None:
        rows = [
            [p.name, f"{p.rows:,}", fixed(p.shift, 3), _reading(p.shift, p.rows)] for p in parts
        ]
        return Table(["Rows of", "Rows", "PSI", "Reading"], rows)

    def cells(part: Slice) -> list[str | Cell]:
        auc = part.level if part.level and part.level.units is None else None
        is_tested = part.change is not None and part.verdict != "not tested"
        gain = with_sign(part.change.estimate, 3) if part.change and is_tested else NONE
        return [
            part.name,
            fixed(auc.estimate, 3) if auc else NONE,
            Cell(
                gain,
                part.verdict,
                MARKS[part.verdict],
                _CHANGES.get(part.verdict, part.verdict),
            ),
            p_text(part.adjusted_p),
            fixed(part.shift, 3),
        ]

    caption = "▲ higher, ▼ lower, · no detectable change, ? not tested."
    header = ["Rows of", capitalised(metric.short_title), "Change", "Holm p", "PSI"]
    return Table(header, [*map(cells, parts)], caption)


def _untested(parts: list[Slice]) -> Iterator[str]:
    untested = [part for part in parts if part.positives is not None and part.why_not_tested]
    for same in grouped(untested, lambda part: part.why_not_tested):
        names = joined([part.name for part in same], 30)
        yield f"Not tested, since {same[0].why_not_tested}: {names}."
    if all(part.by == "segment" and math.isnan(part.shift) for part in parts):
        yield "Segments get a past from a study with that segment, or from reference rows."


def _chart(parts: list[Slice], model: Model, metric: Metric) -> Iterator[Chart]:
    def marks(part: Slice) -> list[Mark]:
        levels = [
            ("now", -1, part.level),
            *([("when made", 0, part.then)] * (part.by == "segment")),
        ]
        return [
            Mark(name, look, e.estimate, e.low, e.high)
            for name, look, e in levels
            if e and not math.isnan(e.low)
        ]

    if any(drawn := [*map(marks, parts)]):
        kind, then = parts[0].by, parts[0].then
        what = model.pair_kind.terms.counted
        sizes = [f"{p.rows:,} rows" + (f", {p.positives:,} {what}" if what else "") for p in parts]
        names = [f"{p.name}: {size}" for p, size in zip(parts, sizes, strict=True)]
        guides = ({"chance": 0.5} if metric.chance(0.1) == 0.5 else {}) | (
            {"when made": then.estimate} if then and kind == "period" else {}
        )
        caption = f"The {metric.title} by {kind}, with 95% intervals."
        yield Chart(f"by-{kind}", caption, by_segment, (names, drawn, metric.short_title, guides))


def _provenance(model: Model, command: str) -> Section:
    origin = model.origin
    said = f"The model is {model.objective}"
    if "run" in origin:
        said += (
            f", run {origin['run']}, fitted to {counted(origin['training_rows'], 'row')} of "
            f"{origin['dataset']}"
        )
    blocks: list[Block] = [f"{said}."]
    if origin.get("command"):
        blocks = [f"{said}. Its study came from:", Code([origin["command"]])]
    return Section("How this was made", [*blocks, "This page came from:", Code([command])])


def _column_blocks(columns: pd.DataFrame, n_rows: int) -> Iterator[Block]:
    is_shown = (columns.index < _MOST_COLUMNS) | (columns["stability"] >= 0.1)
    rows = [
        [
            row.column,
            fixed(row.stability, 3),
            _reading(row.stability, n_rows),
            f"{row.missing_before:.0%}, {row.missing_now:.0%}",
        ]
        for row in columns[is_shown].itertuples()
    ]
    rest = "" if is_shown.all() else f" columns.csv has the other {int((~is_shown).sum()):,}."
    yield Table(
        ["Column", "PSI", "Reading", "Missing then, now"],
        rows,
        f"The most shifted first.{rest}",
    )
    if new := [
        f"{row.column}: {joined(row.new_categories, 5) or 'rare ones'} "
        f"({counted(row.rows_in_new, 'row')})"
        for row in columns[columns["rows_in_new"] > 0].itertuples()
    ]:
        yield f"New categories, which are scored as the average. {'; '.join(new)}."
