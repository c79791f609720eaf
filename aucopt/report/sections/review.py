"""What a model's reviewer asks for: segments, stability, probabilities and what was learnt."""

import math
from collections.abc import Iterator

import numpy as np

from aucopt.analysis import contributions as additive
from aucopt.analysis import segments
from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.frames import bands_frame, row_means
from aucopt.figures.contributions import Shape, contributions
from aucopt.figures.curves import Series, curves
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.report import wording
from aucopt.report.document import Block, Cell, Chart, Section, Table
from aucopt.report.numbers import NONE, fixed, joined, level_interval
from aucopt.report.palette import Palette
from aucopt.report.sections.charts import MOST_SERIES, leading
from aucopt.report.sections.tables import TESTED, tested_cells

_MOST_MODELS, _MOST_COLUMNS = 4, 12


def review_sections(comparison: Comparison, palette: Palette) -> Iterator[Section]:
    for kind in segments.KINDS:
        if cells := segments.breakdown(comparison, kind):
            yield _breakdown(comparison, kind, cells, palette)
    records = [row.runs[0].record for row in comparison.rows]
    if any(record.stability is not None for record in records):
        yield Section("Stability of the scores", [_stability(comparison)])
    if reviewed := [row for row in comparison.rows if row.runs[0].record.review]:
        yield Section("Probabilities", list(_probabilities(reviewed, comparison, palette)))
    asked = reviewed or any(r.config.get("review") or r.data.directions for r in records)
    learnt = list(_learnt(comparison, palette)) if asked else []
    if learnt:
        yield Section("What the models learnt", learnt)


def _breakdown(
    comparison: Comparison, kind: str, cells: list[segments.Cell], palette: Palette
) -> Section:
    column = comparison.panel.first.data.segments[kind].column
    measure, bounds = comparison.metric.short_title, comparison.metric.bounds
    rows: list[list[str | Cell]] = [
        [
            cell.segment, cell.label, fixed(cell.rows, 0), fixed(cell.positives, 0),
            fixed(cell.level.estimate) if cell.level else NONE, level_interval(cell.level, bounds),
            *tested_cells(cell.difference, cell.adjusted_p),
            wording.verdict_cell(cell.verdict, "", comparison.baseline_converged),
        ]
        for cell in cells
    ]  # fmt: skip
    header = [column, "Objective", "Test rows", "Positives", f"Test {measure}", "Its 95% interval"]
    caption = (
        "Rows and positives are for one split. Holm's adjustment covers the whole table. With "
        f"fewer than {FEWEST_UNITS} independent rows of a class there is no test."
    )
    blocks: list[Block] = []
    if comparison.baseline and len(comparison.rows) > 1:
        blocks.append(
            wording.segment_finding(cells, comparison.baseline.label)
            + wording.baseline_caution([comparison])
        )
    names = list(dict.fromkeys(cell.segment for cell in cells))
    lines = []
    for row in leading(comparison, MOST_SERIES)[0]:
        own = [(names.index(c.segment), c.level) for c in cells if c.label == row.label and c.level]
        if own:
            ends = np.array([(e.estimate, e.low, e.high) for _, e in own]).clip(*bounds).T
            lines.append(Series(row.label, palette[row.label], [x for x, _ in own], *ends))
    if lines and len(names) > 1:
        said = f"Test {measure} by {column}, with 95% intervals."
        options = {"ticks": names, "joined": kind == "period"}
        blocks.append(
            Chart(f"by-{kind}", said, curves, (lines, column, f"test {measure}"), options)
        )
    blocks.append(Table([*header, *TESTED, "Verdict"], rows, caption, 2))
    return Section(f"By {kind}: {column}", blocks)


def _stability(comparison: Comparison) -> Table:
    def cells(row: Row) -> list[str]:
        index = row_means(row, comparison)["stability"]
        word = "stable" if index < 0.1 else "some shift" if index < 0.25 else "large shift"
        return [row.label, fixed(index), NONE if math.isnan(index) else word]

    caption = (
        "The population stability index (PSI) between training and test scores, over the training "
        "deciles. By convention, 0.1 marks some shift and 0.25 a large one."
    )
    return Table(["Objective", "PSI", "Reading"], [*map(cells, comparison.rows)], caption)


def _probabilities(rows: list[Row], comparison: Comparison, palette: Palette) -> Iterator[Block]:
    def fitted_on(row: Row) -> str:
        return joined(sorted({r.record.review.calibration for r in row.runs if r.record.review}))

    yield Table(
        ["Objective", "Calibrated on", "Brier score"],
        [[row.label, fitted_on(row), fixed(row_means(row, comparison)["brier"])] for row in rows],
        "The Brier score is the mean squared error of the test probabilities; lower is better.",
        2,
    )
    bands = {row: bands_frame(row) for row in rows}
    lines = [
        Series(row.label, palette[row.label], frame["predicted"], frame["bad_rate"])
        for row, frame in list(bands.items())[:MOST_SERIES]
    ]
    caption = (
        "Reliability on the test rows, by score decile. Right probabilities lie on the diagonal."
    )
    axes = ("predicted probability", "observed bad rate")
    yield Chart("reliability", caption, curves, (lines, *axes), {"guide": "diagonal"})
    for row in (row for row in leading(comparison, _MOST_MODELS)[0] if row in bands):
        yield Table(
            ["Band", "Rows", "Bad rate", "Predicted", "Bads captured"],
            [
                [str(band), fixed(count, 0), *(f"{share:.1%}" for share in shares)]
                for band, count, *shares in bands[row].itertuples(index=False)
            ],
            f"Score bands of {row.label} on the test rows, riskiest first. Bads captured is "
            "cumulative.",
        )


def _learnt(comparison: Comparison, palette: Palette) -> Iterator[Block]:
    shown = 0
    for row in comparison.rows:
        has_room = shown < _MOST_MODELS or row.is_baseline
        found = additive.contributions(row) if has_room else []
        if not found:
            continue
        shown += 1
        shapes = [Shape(c.column, c.values, c.curve, c.levels, c.effects) for c in found]
        caption = (
            f"{row.label}: what each column adds to the score, relative to the training average. "
            "A band or bar is the range over splits; curves span the 1st to the 99th percentile."
        )
        if len(found) > _MOST_COLUMNS:
            caption += f" These are the largest {_MOST_COLUMNS} of {len(found)} columns."
        yield Chart(
            "contributions", caption, contributions, (shapes[:_MOST_COLUMNS], palette[row.label])
        )
        if slopes := [(c.column, c.per_unit) for c in found if c.per_unit is not None]:
            yield Table(
                ["Column", "Score per unit", "Lowest", "Highest"],
                [[name, *(f"{f(s):.4g}" for f in (np.mean, np.min, np.max))] for name, s in slopes],
                f"{row.label}: coefficients in the columns' own units, and their range.",
            )
