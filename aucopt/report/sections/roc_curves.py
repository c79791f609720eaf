"""The curve that goes with a study's metric: ROC, its left end, or precision and recall."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from aucopt.analysis.comparison import Comparison
from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError
from aucopt.figures.curves import Series, curves
from aucopt.figures.style import N_COLOURS
from aucopt.records.record import ROC_GRID
from aucopt.records.run import Run
from aucopt.report.document import Chart
from aucopt.report.palette import Palette
from aucopt.report.sections.charts import MOST_OVERLAID, leading, over_splits


def _heights(run: Run, part: str, end: float | None) -> Floats:
    """Up to the false-positive rate `end`; or else the precision at each recall."""
    if end == 1 and run.record.roc:
        return np.array(run.record.roc)
    from aucopt.metrics.curves import roc_curve

    scored = run.scores()[part].as_classes()
    curve = roc_curve(scored.target.positive, scored.scores, scored.weights)
    if end is not None:
        return np.interp(end * ROC_GRID, curve.fpr, curve.tpr)
    first = curve.tpr.searchsorted(ROC_GRID - 1e-12).clip(1)
    return curve.true_positives[first] / (curve.true_positives + curve.false_positives)[first]


def curve_charts(comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    if comparison.panel.kind.has_probabilities:
        with suppress(InputError):  # The report names a damaged file elsewhere.
            yield from _charts(comparison, palette, comparison.metric.curve_end)


def _charts(comparison: Comparison, palette: Palette, end: float | None) -> Iterator[Chart]:
    def mean(runs: list[Run]) -> Floats:
        return np.mean([_heights(run, comparison.part, end) for run in runs], axis=0)

    name, what, axes = "roc", "ROC curves", ("false-positive rate", "true-positive rate")
    if end is None:
        name, what, axes = "precision", "Precision-recall curves", ("recall", "precision")
    elif end < 1:
        what = "The left ends of the ROC curves"
    x, (rows, remark) = (end or 1) * ROC_GRID, leading(comparison, 2)
    lines = [Series(row.label, palette[row.label], x, mean(row.runs)) for row in rows]
    horizon = f" at {at:g}" if (at := comparison.panel.kind.horizon) else ""
    averaged = over_splits(comparison, ", averaged over splits")
    caption = f"{what} of the {comparison.part} rows{horizon}{averaged}.{remark}"
    yield Chart(name, caption, curves, (lines, *axes), {"guide": end and "diagonal"})
    if (baseline := comparison.baseline) is None:
        return
    rows, remark = leading(comparison, MOST_OVERLAID)
    gaps = [
        Series(row.label, palette[row.label], x, np.mean([mean(a) - mean(b) for a, b in pairs], 0))
        for row in rows
        if row is not baseline and (pairs := row.against(baseline))
    ]
    if len({line.look % N_COLOURS for line in gaps}) < len(gaps):  # Settings of one objective.
        gaps = [line._replace(look=place) for place, line in enumerate(gaps)]
    if gaps:
        caption = f"{what} less that of {baseline.label}: where each gains and loses.{remark}"
        axes = (axes[0], f"gain in {axes[1]}")
        yield Chart(f"{name}-differences", caption, curves, (gaps, *axes), {"guide": "zero"})
