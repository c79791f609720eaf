"""What a model's reviewer asks for: segments, stability, probabilities and what was learnt."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from aucopt.analysis import contributions as additive
from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.frames import row_means
from aucopt.figures.contributions import Shape, contributions
from aucopt.report.document import Block, Chart, Section, Table
from aucopt.report.numbers import NONE, fixed, joined
from aucopt.report.palette import Palette
from aucopt.report.sections.breakdowns import breakdown_section, class_section
from aucopt.report.sections.charts import leading, over_splits
from aucopt.report.sections.probabilities import probability_blocks
from aucopt.statistics.bands import shift_in_words

_MOST_MODELS, _MOST_COLUMNS = 4, 12
_MAY_SHIFT = ("time", "column", "PredefinedSplit", "TimeSeriesSplit", "LeaveOneGroupOut")


def review_sections(comparison: Comparison, palette: Palette) -> Iterator[Section]:
    if section := class_section(comparison, palette):
        yield section
    for kind in ("period", "segment"):
        if section := breakdown_section(comparison, kind, palette):
            yield section
    records = [row.runs[0].record for row in comparison.rows]
    first = comparison.panel.first
    # Both sides of a random split are spread alike.
    may_shift = (
        first.split.cut_off or first.data.test_set or first.config["split"]["name"] in _MAY_SHIFT
    )
    if may_shift and any(record.stability is not None for record in records):
        yield Section("Stability of the scores", [_stability(comparison)])
    if probabilities := list(probability_blocks(comparison, palette)):
        yield Section("Probabilities", probabilities)
    asked = probabilities or any(r.config.get("review") or r.data.directions for r in records)
    learnt = list(_learnt(comparison, palette)) if asked else []
    if learnt:
        yield Section("What the models learnt", learnt)


def _stability(comparison: Comparison) -> Table:
    def cells(row: Row) -> list[str]:
        index = row_means(row, comparison)["stability"]
        return [row.label, fixed(index), NONE if math.isnan(index) else shift_in_words(index)]

    caption = (
        "The population stability index (PSI) between training and test scores, over the training "
        "deciles. By convention, 0.1 marks some shift and 0.25 a large one."
    )
    return Table(["Method", "PSI", "Reading"], [*map(cells, comparison.rows)], caption)


def _learnt(comparison: Comparison, palette: Palette) -> Iterator[Block]:
    additive_rows = {
        row: found for row in comparison.rows if (found := additive.contributions(row))
    }
    shown = leading(comparison, _MOST_MODELS, list(additive_rows))[0]
    reasons = {
        "as they are no sum of one term for each column": [
            r for r in comparison.rows if r not in additive_rows
        ],
        "to save space": [row for row in additive_rows if row not in shown],
    }
    for reason, rows in reasons.items():
        if shown and rows:
            yield f"Not shown, {reason}: {joined([row.label for row in rows], 12)}."
    spread = over_splits(comparison, " A band or bar is the range over splits.")
    for row in shown:
        found = additive_rows[row]
        shapes = [Shape(c.column, c.values, c.curve, c.levels, c.effects) for c in found]
        caption = (
            f"{row.label}: what each column adds to the score, relative to the training average. "
            f"Curves span the 1st to the 99th percentile.{spread}"
        )
        if len(found) > _MOST_COLUMNS:
            caption += f" These are the largest {_MOST_COLUMNS} of {len(found)} columns."
        yield Chart(
            "contributions",
            caption,
            contributions,
            (shapes[:_MOST_COLUMNS], palette[row.label]),
            about=row.label,
        )
        if slopes := [(c.column, c.per_unit) for c in found if c.per_unit is not None]:
            figures: dict[str, Any] = {"Score per unit": np.mean}
            figures |= {"Lowest": np.min, "Highest": np.max} if spread else {}
            yield Table(
                ["Column", *figures],
                [[name, *(f"{f(s):.4g}" for f in figures.values())] for name, s in slopes],
                f"{row.label}: coefficients in the columns' own units.",
            )
