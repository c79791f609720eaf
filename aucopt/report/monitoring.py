"""The report on how a stored model does on rows that came after its training."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from aucopt.analysis.calibration import CalibrationCheck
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
from aucopt.report.sections import probabilities, thresholds
from aucopt.report.sections.charts import chance_guide
from aucopt.report.sections.tables import tested_cells, tested_columns
from aucopt.report.wording import MARKS
from aucopt.statistics.bands import shift_in_words

_MOST_COLUMNS = 10
# By convention, a population stability index of this size marks some shift.
_SOME_SHIFT = 0.1
_CHANGES = {"better": "higher", "worse": "lower", "not detectable": "no detectable change"}
_WORKS, _UNKNOWN = "still works", "cannot be compared with its past"
_HOW_TO_READ = (
    "A change is the figure on these rows minus the model's test figure from when it was made. A "
    "segment is compared with its own earlier figure. The test of a change allows for the "
    "uncertainty of both figures, and Holm's adjustment covers all periods and segments together. "
    "The population stability index (PSI) measures how far a column or the score has shifted. It "
    "compares the share of rows in each training decile, or in each category, then and now. By "
    "convention, 0.1 marks some shift and 0.25 a large one. With fewer than "
    f"{FEWEST_ROWS_FOR_SHIFT} rows or groups, chance alone can give such values. summary.csv has "
    "every interval, and the probabilities of each period and segment."
)


class Provenance(NamedTuple):
    """How a monitoring page was made: its command, its inputs' hashes by name, and the versions."""

    command: str
    fingerprints: dict[str, str]
    versions: dict[str, str]


def monitoring_document(
    model: Model,
    metric: Metric,
    source: str,
    found: list[Slice],
    rivals: list[Rival],
    columns: pd.DataFrame,
    notes: list[str],
    made_by: Provenance,
) -> Document:
    """Build the report on whether a stored model still works on later rows, and what has shifted.

    `source` names those rows. `found` has the model's figures on all of them first, and then by
    period and segment. `columns` says how far each of the model's columns has shifted.
    """
    whole = found[0]
    overall = [part for part in found if part.by in (ALL, POOLED)]
    sections = [Section("All rows", [_slices_table(overall, metric), *_notes_on_untested(overall)])]
    if rivals:
        sections.append(Section("Against existing scores", [_rivals_table(rivals, metric)]))
    sections += _breakdown_sections(found, model, metric)
    if len(columns):
        sections.append(Section("The columns", list(_column_blocks(columns, whole))))
    if whole.calibration:
        sections.append(thresholds.threshold_section(model, found))
        sections.append(_probabilities_section(overall, model))
    sections.append(_provenance_section(model, made_by))
    sections.append(Section("How to read this", [_HOW_TO_READ]))
    for number, section in enumerate(sections, 1):
        section.anchor = f"section-{number}"

    paragraphs = [_verdict_paragraph(model, metric, source, found)]
    if whole.calibration:
        paragraphs.append(thresholds.threshold_paragraph(model, found))
    paragraphs += [_rival_sentence(rival) for rival in rivals]
    paragraphs.append(_shifts_paragraph(whole, columns))
    if whole.calibration:
        paragraphs.append(_probabilities_paragraph(overall))
    leading = {f"Stability and {metric.short_title}": _slices_table(found, metric)}
    return Document(f"Monitoring: {model.objective}", paragraphs, notes, sections, leading)


def _verdict_paragraph(model: Model, metric: Metric, source: str, found: list[Slice]) -> str:
    """Say whether a model still works on the monitored rows and, if it does not, since when."""
    whole = found[0]
    all_rows = f"{counted(whole.rows, 'row')} of {source}"
    if whole.level is None:
        reason = "there are no labels" if whole.positives is None else whole.why_not_tested
        return f"Whether {model.objective} still works on {all_rows} is unknown: {reason}."

    # If the metric fell at some period, the model is judged by the rows since then.
    pooled = [part for part in found if part.by == POOLED]
    has_fallen = bool(pooled) and pooled[1].verdict in ("worse", "not tested")
    judged = pooled[1] if has_fallen else whole
    where = f"in {source}, {judged.name}" if has_fallen else f"on {all_rows}"
    state = _state_of_model(model, metric, judged, has_fallen)
    sentences = [f"{model.objective} {state}: {where}, {_evidence(judged, metric)}."]
    if thresholds.where_the_rate_is_lost(found) and state in (_WORKS, _UNKNOWN):
        opening = f"{model.objective} no longer keeps the false-positive rate of its threshold."
        sentences = [opening, f"{capitalised(where)}, {_evidence(judged, metric)}."]
    if judged.left_out:
        both = "Both figures leave" if judged.then else "That leaves"
        sentences.append(
            f"{both} out {joined(judged.left_out, 12)}, for which these rows or the model's test "
            "rows have no positive or no negative."
        )
    if has_fallen and pooled[0].level:
        sentences.append(f"Before that it was {fixed(pooled[0].level.estimate, 3)}.")
    kinds = ["segment"] if has_fallen else ["period", "segment"]
    lower = [part.name for part in found if part.by in kinds and part.verdict == "worse"]
    if lower:
        sentences.append(f"It is detectably lower in {joined(lower)}.")
    return " ".join(sentences)


def _state_of_model(model: Model, metric: Metric, judged: Slice, has_fallen: bool) -> str:
    """Sum up a monitored model in a few words, such as "still works" or "no longer works"."""
    assert judged.level is not None
    chance = metric.chance_for(model.pair_kind, (judged.positives or 0) / judged.rows)
    may_be_chance = chance is not None and judged.level.low <= chance
    is_worse = has_fallen or judged.verdict == "worse"
    if may_be_chance and (is_worse or is_at_chance(judged.level, chance)):
        return "no longer works"
    if is_worse:
        return "works less well than it did"
    return _UNKNOWN if judged.verdict == "not tested" else _WORKS


def _evidence(judged: Slice, metric: Metric) -> str:
    """Return a clause that compares a monitored model's metric now with that when it was made."""
    assert judged.level is not None
    text = f"its {metric.title} is {fixed(judged.level.estimate, 3)}"
    if judged.then:
        text += f", against {fixed(judged.then.estimate, 3)} when it was made"
    if judged.change and judged.verdict != "not tested":
        test = f"95% interval {gain_interval(judged.change)}, p {p_text(judged.adjusted_p)}"
        text += f" ({_CHANGES[judged.verdict]}: {signed(judged.change.estimate)}, {test})"
    if judged.why_not_tested:
        text += f"; {judged.why_not_tested}"
    return text


def _rival_sentence(rival: Rival) -> str:
    """Return a sentence on whether a monitored model beats an existing score column."""
    if rival.runs_backwards:
        return f"{rival.column} runs backwards; if lower is riskier, list it in decreasing."
    verbs = {"better": "beats", "worse": "is worse than", "not detectable": "cannot be told from"}
    verb = verbs.get(rival.verdict, "could not be tested against")
    gain = f"{signed(rival.gain.estimate)}, 95% interval {gain_interval(rival.gain)}"
    return f"It {verb} {rival.column} ({gain})."


def _rivals_table(rivals: list[Rival], metric: Metric) -> Table:
    rows: list[list[str | Cell]] = []
    for rival in rivals:
        verdict = Cell(rival.verdict, "doubtful" if rival.runs_backwards else rival.verdict)
        tested = tested_cells(rival.gain, rival.adjusted_p, verdict)
        rows.append([rival.column, f"{rival.rows:,}", fixed(rival.level.estimate), *tested])
    caption = "A difference is the model's figure minus the score's, on the rows that have both."
    return Table(["Score", "Rows", f"Its {metric.short_title}", *tested_columns()], rows, caption)


def _describe_shift(index: float, rows: Slice) -> str:
    """Put a population stability index into words, or say why it cannot be read."""
    if math.isnan(index):
        return "no past"
    if rows.can_tell(index):
        return shift_in_words(index)
    return "too few rows" if rows.rows < FEWEST_ROWS_FOR_SHIFT else "too few groups"


def _shifts_paragraph(whole: Slice, columns: pd.DataFrame) -> str:
    """Return a paragraph on how far a model's scores and columns have shifted since training."""
    shift = _describe_shift(whole.shift, whole)
    sentences = [f"The spread of its scores has a PSI of {whole.shift:.3f}: {shift}."]
    shifted = columns[columns["stability"] >= _SOME_SHIFT].itertuples()
    names = [
        f"{row.column} ({row.stability:.2f})" for row in shifted if whole.can_tell(row.stability)
    ]
    if names:
        sentences.append(f"Columns that have shifted: {joined(names)}.")
    elif len(columns) and whole.can_tell(_SOME_SHIFT):
        sentences.append("No column has shifted.")
    with_new_categories = list(columns["column"][columns["rows_in_new"] > 0])
    if with_new_categories:
        sentences.append(f"There are new categories in {joined(with_new_categories)}.")
    return " ".join(sentences)


def _calibrations(overall: list[Slice]) -> dict[str, CalibrationCheck]:
    """Return the checks of a model's probabilities before and after a fall, or else on all rows."""
    whole, *pooled = overall
    parts = pooled if pooled and all(part.calibration for part in pooled) else [whole]
    return {part.name: part.calibration for part in parts if part.calibration}


def _probabilities_paragraph(overall: list[Slice]) -> str:
    checks = _calibrations(overall)
    sentences = []
    for name, check in checks.items():
        expected = probabilities.percent(check.expected)
        observed = probabilities.percent(check.observed.estimate)
        evidence = f"{expected} expected, {observed} observed"
        if check.slope:
            interval = level_interval(check.slope, 2)
            evidence += f"; a slope of {fixed(check.slope.estimate, 2)}, 95% interval {interval}"
        when = f" {name}" if len(checks) > 1 else ""
        sentences.append(f"Its probabilities{when}: {check.verdict} ({evidence}).")
    return " ".join(sentences)


def _probabilities_section(overall: list[Slice], model: Model) -> Section:
    checks = _calibrations(overall)
    blocks: list[Block] = []
    if horizon := model.pair_kind.horizon:
        blocks.append(probabilities.horizon_note(horizon))
    header = ["Rows of", *probabilities.HEADER]
    rows = [[name, *probabilities.calibration_cells(check)] for name, check in checks.items()]
    blocks.append(Table(header, rows, probabilities.READING, text_columns=2))
    palette = {name: number for number, name in enumerate(checks, -1)}
    blocks.append(probabilities.reliability_chart(checks, palette, ""))
    for name, check in checks.items():
        if check.bands_off.any():
            blocks.append(probabilities.bands_table(check, f"{model.objective}, {name}"))
    return Section("Probabilities", blocks)


def _breakdown_sections(found: list[Slice], model: Model, metric: Metric) -> Iterator[Section]:
    """Yield a section on the model's figures by period, newest first, and another by segment."""
    for kind in ("period", "segment"):
        parts = [part for part in found if part.by == kind]
        if not parts:
            continue
        if kind == "period":
            parts.reverse()
        blocks: list[Block] = [
            *_slices_chart(parts, model, metric),
            _slices_table(parts, metric),
            *_notes_on_untested(parts),
        ]
        yield Section(f"By {kind}", blocks)


def _slices_table(parts: list[Slice], metric: Metric) -> Table:
    """Tabulate a model's figures on some subsets of rows, in few enough columns to fit a phone."""
    has_labels = parts[0].positives is not None
    if has_labels:
        header = ["Rows of", capitalised(metric.short_title), "Change", "Holm p", "PSI"]
        caption = "▲ higher, ▼ lower, · no detectable change, ? not tested."
        return Table(header, [_labelled_slice_cells(part) for part in parts], caption)
    rows = [
        [
            part.name,
            f"{part.rows:,}",
            fixed(part.shift, 3),
            _describe_shift(part.shift, part),
        ]
        for part in parts
    ]
    return Table(["Rows of", "Rows", "PSI", "Reading"], rows)


def _labelled_slice_cells(part: Slice) -> list[str | Cell]:
    level = change = NONE
    if part.level and part.level.units is None:  # `units` is set if there are too few rows.
        level = fixed(part.level.estimate, 3)
    if part.change and part.verdict != "not tested":
        change = with_sign(part.change.estimate, 3)
    words = _CHANGES.get(part.verdict, part.verdict)
    change_cell = Cell(change, part.verdict, MARKS[part.verdict], words)
    return [part.name, level, change_cell, p_text(part.adjusted_p), fixed(part.shift, 3)]


def _notes_on_untested(parts: list[Slice]) -> Iterator[str]:
    """Yield a sentence for each reason why some periods or segments were not tested."""
    untested = [part for part in parts if part.positives is not None and part.why_not_tested]
    for same_reason in grouped(untested, lambda part: part.why_not_tested):
        names = joined([part.name for part in same_reason], 30)
        yield f"Not tested, since {same_reason[0].why_not_tested}: {names}."
    if all(part.by == "segment" and math.isnan(part.shift) for part in parts):
        yield (
            "The model has no earlier figures for these segments. To get them, name the segment "
            "column in the study, or give reference rows."
        )


def _slices_chart(parts: list[Slice], model: Model, metric: Metric) -> Iterator[Chart]:
    """Yield the chart of a model's metric by period or by segment, if any has an interval."""
    marks = [_marks_of(part) for part in parts]
    if not any(marks):
        return
    positives = model.pair_kind.terms.counted
    names = []
    for part in parts:
        name = f"{part.name}: {part.rows:,} rows"
        if positives and part.positives is not None:
            name += f", {part.positives:,} {positives}"
        names.append(name)
    kind, then = parts[0].by, parts[0].then
    guides = chance_guide(metric)
    if then and kind == "period":
        guides["when made"] = then.estimate
    caption = f"The {metric.title} by {kind}, with 95% intervals."
    yield Chart(f"by-{kind}", caption, by_segment, (names, marks, metric.short_title, guides))


def _marks_of(part: Slice) -> list[Mark]:
    """Return the chart points for one monitored period or segment: its metric and interval.

    A segment also gets its metric from when the model was made. A point with no interval is left
    out.
    """
    levels = [("now", -1, part.level)]
    if part.by == "segment":
        levels.append(("when made", 0, part.then))
    return [
        Mark(name, look, level.estimate, level.low, level.high)
        for name, look, level in levels
        if level and not math.isnan(level.low)
    ]


def _provenance_section(model: Model, made_by: Provenance) -> Section:
    origin = model.origin
    text = f"The model is {model.objective}"
    if "run" in origin:
        rows = counted(origin["training_rows"], "row")
        text += f", run {origin['run']}, fitted to {rows} of {origin['dataset']}"
    blocks: list[Block]
    if origin.get("command"):
        blocks = [f"{text}. Its study came from:", Code([origin["command"]])]
    else:
        blocks = [f"{text}."]
    blocks += ["This page came from:", Code([made_by.command])]
    fingerprints = made_by.fingerprints | {"its training table": origin.get("data_fingerprint")}
    hashes = [[name, value[:16]] for name, value in fingerprints.items() if value]
    caption = "The fingerprint of a file is the start of its SHA-256 hash."
    blocks.append(Table(["Input", "Fingerprint"], hashes, caption, text_columns=2))
    for when, versions in (
        ("for this page", made_by.versions),
        ("of the fit", origin.get("versions")),
    ):
        if versions:
            listed = ", ".join(f"{name} {version}" for name, version in versions.items())
            blocks.append(f"Versions {when}: {listed}.")
    return Section("How this was made", blocks)


def _column_blocks(columns: pd.DataFrame, whole: Slice) -> Iterator[Block]:
    """Yield the table of a model's most shifted columns, and a note on any new categories."""
    is_shown = (columns.index < _MOST_COLUMNS) | (columns["stability"] >= _SOME_SHIFT)
    rows = [
        [
            row.column,
            fixed(row.stability, 3),
            _describe_shift(row.stability, whole),
            f"{row.missing_before:.0%}, {row.missing_now:.0%}",
        ]
        for row in columns[is_shown].itertuples()
    ]
    caption = "The most shifted first."
    if not is_shown.all():
        caption += f" columns.csv has the other {int((~is_shown).sum()):,}."
    yield Table(["Column", "PSI", "Reading", "Missing then, now"], rows, caption)

    new = []
    for row in columns[columns["rows_in_new"] > 0].itertuples():
        categories = joined(row.new_categories, 5) or "rare ones"
        new.append(f"{row.column}: {categories} ({counted(row.rows_in_new, 'row')})")
    if new:
        yield (
            "New categories, for which the model has no weight of their own, are in these "
            f"columns. {'; '.join(new)}."
        )
