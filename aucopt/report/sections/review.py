"""The sections for a model's reviewer: segments, stability, probabilities and what was learnt."""

import math
from collections.abc import Iterator

from aucopt.analysis import contributions as additive
from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.frames import row_means
from aucopt.figures.contributions import Shape, contributions
from aucopt.report.document import Block, Chart, Section, Table
from aucopt.report.numbers import NONE, fixed, joined
from aucopt.report.palette import Palette
from aucopt.report.sections.breakdowns import breakdown_section, class_section
from aucopt.report.sections.charts import if_several_splits, leading
from aucopt.report.sections.probabilities import probability_blocks
from aucopt.statistics.bands import shift_in_words

_MOST_MODELS = 4
_MOST_COLUMNS = 12
# Under these splits, the test rows may be distributed differently from the training rows.
_SPLITS_THAT_MAY_SHIFT = (
    "time",
    "column",
    "PredefinedSplit",
    "TimeSeriesSplit",
    "LeaveOneGroupOut",
)


def review_sections(comparison: Comparison, palette: Palette) -> Iterator[Section]:
    """Yield one dataset's sections on segments, stability, probabilities and what was learnt.

    Each section is left out unless the runs stored what it needs.
    """
    if section := class_section(comparison, palette):
        yield section
    for kind in ("period", "segment"):
        if section := breakdown_section(comparison, kind, palette):
            yield section
    records = [row.runs[0].record for row in comparison.rows]
    if _scores_may_shift(comparison) and any(record.stability is not None for record in records):
        yield Section("Stability of the scores", [_stability_table(comparison)])
    probabilities = list(probability_blocks(comparison, palette))
    if probabilities:
        yield Section("Probabilities", probabilities)
    is_reviewed = any(record.config.get("review") or record.data.directions for record in records)
    if probabilities or is_reviewed:
        learnt = list(_contribution_blocks(comparison, palette))
        if learnt:
            yield Section("What the models learnt", learnt)


def _scores_may_shift(comparison: Comparison) -> bool:
    """Tell whether the split is not random, so that test and training scores may differ in kind."""
    record = comparison.panel.first
    if record.split.cut_off or record.data.test_set:
        return True
    return record.config["split"]["name"] in _SPLITS_THAT_MAY_SHIFT


def _stability_table(comparison: Comparison) -> Table:
    rows = []
    for row in comparison.rows:
        index = row_means(row, comparison)["stability"]
        rows.append([row.label, fixed(index), NONE if math.isnan(index) else shift_in_words(index)])
    caption = (
        "The population stability index (PSI) measures how far the test scores have shifted from "
        "the training scores. It compares their shares in each decile of the training scores. By "
        "convention, 0.1 marks some shift and 0.25 a large one."
    )
    return Table(["Method", "PSI", "Reading"], rows, caption)


def _contribution_blocks(comparison: Comparison, palette: Palette) -> Iterator[Block]:
    """Yield a chart and a table of what each column adds, for the leading additive models."""
    by_row = {row: additive.contributions(row) for row in comparison.rows}
    additive_rows = [row for row in comparison.rows if by_row[row]]
    shown, _ = leading(comparison, _MOST_MODELS, additive_rows)
    if not shown:
        return
    if labels := [row.label for row in comparison.rows if row not in additive_rows]:
        yield (
            "These methods are not shown, because their score is not a sum of one term for each "
            f"column: {joined(labels, 12)}."
        )
    if labels := [row.label for row in additive_rows if row not in shown]:
        yield f"To save space, these methods are not shown: {joined(labels, 12)}."
    for row in shown:
        yield _contributions_chart(row, by_row[row], comparison, palette)
        yield from _coefficients_table(row, by_row[row], with_range=comparison.n_splits > 1)


def _contributions_chart(
    row: Row, found: list[additive.Contribution], comparison: Comparison, palette: Palette
) -> Chart:
    shapes = [
        Shape(each.column, each.values, each.curve, each.levels, each.effects)
        for each in found[:_MOST_COLUMNS]
    ]
    caption = (
        f"{row.label}: what each column adds to the score, relative to the training average. "
        "Curves span the 1st to the 99th percentile."
    )
    caption += if_several_splits(comparison, " A band or bar is the range over splits.")
    if len(found) > _MOST_COLUMNS:
        caption += f" These are the largest {_MOST_COLUMNS} of {len(found)} columns."
    arguments = (shapes, palette[row.label])
    return Chart("contributions", caption, contributions, arguments, about=row.label)


def _coefficients_table(
    row: Row, found: list[additive.Contribution], with_range: bool
) -> Iterator[Table]:
    """Yield a table of the columns that enter a score as a straight line, if there are any."""
    header = ["Column", "Score per unit"]
    if with_range:
        header += ["Lowest", "Highest"]
    rows = []
    for contribution in found:
        slopes = contribution.per_unit
        if slopes is not None:
            figures = [slopes.mean(), slopes.min(), slopes.max()] if with_range else [slopes.mean()]
            rows.append([contribution.column, *(f"{figure:.4g}" for figure in figures)])
    if rows:
        yield Table(header, rows, f"{row.label}: coefficients in the columns' own units.")
