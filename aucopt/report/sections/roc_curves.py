"""The charts of the curve that goes with a study's metric: ROC, or precision and recall."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from aucopt.analysis.comparison import Comparison
from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError
from aucopt.figures.curves import Series, curves
from aucopt.records.record import ROC_GRID
from aucopt.records.run import Run
from aucopt.report.document import Chart
from aucopt.report.palette import Palette
from aucopt.report.sections.charts import MOST_OVERLAID, if_several_splits, leading


class _CurveKind(NamedTuple):
    """The choice between a ROC and a precision-recall chart, with its title and axis labels.

    `end` is the false-positive rate at which a ROC curve stops, or None for precision and recall.
    """

    end: float | None
    name: str
    title: str
    xlabel: str
    ylabel: str

    @property
    def x(self) -> Floats:
        """Return the false-positive rates, or the recalls, at which the curve is drawn."""
        return (self.end or 1) * ROC_GRID


def curve_charts(comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    """Yield the ROC or precision-recall curves on one dataset, and their gaps to the baseline's."""
    if not comparison.panel.kind.has_probabilities:
        return
    kind = _curve_kind(comparison.metric.curve_end)
    with suppress(InputError):  # The report names a damaged file elsewhere.
        yield _curves_chart(comparison, palette, kind)
        yield from _differences_chart(comparison, palette, kind)


def _curve_kind(end: float | None) -> _CurveKind:
    if end is None:
        return _CurveKind(None, "precision", "Precision-recall curves", "recall", "precision")
    title = "The left ends of the ROC curves" if end < 1 else "ROC curves"
    return _CurveKind(end, "roc", title, "false-positive rate", "true-positive rate")


def _curve_heights(run: Run, part: str, end: float | None) -> Floats:
    """Return a run's ROC curve up to the false-positive rate `end`, or its precision by recall."""
    if end == 1 and run.record.roc:
        return np.array(run.record.roc)
    from aucopt.metrics.curves import roc_curve

    scored = run.scores()[part].as_classes()
    curve = roc_curve(scored.target.positive, scored.scores, scored.weights)
    if end is not None:
        return np.interp(end * ROC_GRID, curve.fpr, curve.tpr)
    # Precision is taken at the first threshold that reaches each recall.
    first = curve.tpr.searchsorted(ROC_GRID - 1e-12).clip(1)
    return curve.true_positives[first] / (curve.true_positives + curve.false_positives)[first]


def _mean_curve(runs: list[Run], part: str, kind: _CurveKind) -> Floats:
    return np.mean([_curve_heights(run, part, kind.end) for run in runs], axis=0)


def _curves_chart(comparison: Comparison, palette: Palette, kind: _CurveKind) -> Chart:
    """Make the chart of the mean curves of the baseline and of the best other method."""
    rows, remark = leading(comparison, 2)
    lines = [
        Series(row.label, palette[row.label], kind.x, _mean_curve(row.runs, comparison.part, kind))
        for row in rows
    ]
    horizon = comparison.panel.kind.horizon
    at_horizon = f" at {horizon:g}" if horizon else ""
    averaged = if_several_splits(comparison, ", averaged over splits")
    caption = f"{kind.title} of the {comparison.part} rows{at_horizon}{averaged}.{remark}"
    options = {"guide": None if kind.end is None else "diagonal"}
    return Chart(kind.name, caption, curves, (lines, kind.xlabel, kind.ylabel), options)


def _differences_chart(
    comparison: Comparison, palette: Palette, kind: _CurveKind
) -> Iterator[Chart]:
    """Yield the chart of each leading method's curve minus the baseline's, on the same splits."""
    baseline, part = comparison.baseline, comparison.part
    if baseline is None:
        return
    rows, remark = leading(comparison, MOST_OVERLAID)
    lines = []
    for row in rows:
        matches = [] if row is baseline else row.against(baseline)
        gaps = [
            _mean_curve(ours, part, kind) - _mean_curve(theirs, part, kind)
            for ours, theirs in matches
        ]
        if gaps:
            lines.append(Series(row.label, palette[row.label], kind.x, np.mean(gaps, axis=0)))
    if lines:
        caption = (
            f"{kind.title} minus that of {baseline.label}. A method is better where its line is "
            f"above zero, and worse where it is below.{remark}"
        )
        arguments = (lines, kind.xlabel, f"gain in {kind.ylabel}")
        yield Chart(f"{kind.name}-differences", caption, curves, arguments, {"guide": "zero"})
