"""The section on a numeric setting that a study ran with several values."""

import math
from collections.abc import Sequence

import numpy as np

from aucopt.analysis.setting_curves import Curve, Point, Sweep
from aucopt.figures.curves import Series, curves
from aucopt.report import wording
from aucopt.report.document import Block, Bullets, Cell, Chart, Section, Table, file_word
from aucopt.report.numbers import NONE, fixed, setting_text
from aucopt.report.palette import Palette
from aucopt.report.sections.charts import MOST_SERIES
from aucopt.report.sections.provenance import mean_positives
from aucopt.report.sweep_wording import best_setting, sweep_finding
from aucopt.statistics.estimate import Estimate

_MOST_LEVEL_LINES = 4


def sweep_section(sweep: Sweep, palette: Palette, with_finding: bool) -> Section:
    """Build the section that charts and tabulates each method's metric against a swept setting."""
    charts = _SweepCharts(sweep, palette)
    blocks: list[Block] = [sweep_finding(sweep)] if with_finding else []
    blocks += [charts.metric_chart(), sweep_table(sweep)]
    if len(sweep.curves) > 1 and not sweep.changes_the_rows:
        blocks.append(Bullets([best_setting(curve, sweep) for curve in sweep.curves]))
    if gain_chart := charts.gain_chart():
        blocks.append(gain_chart)
    blocks.append(charts.time_chart())
    title = f"The setting {sweep.name}, on {sweep.dataset}"
    return Section(title, blocks, subject=file_word(sweep.dataset))


def _swept_values(sweep: Sweep) -> list[float]:
    return sorted({point.setting for curve in sweep.curves for point in curve.points})


def sweep_table(sweep: Sweep) -> Table:
    """Tabulate each method's result, with a row for each value of a swept setting."""
    baseline_first = sorted(sweep.curves, key=lambda curve: not curve.points[0].row.is_baseline)
    comparison = baseline_first[0].points[0].comparison
    # A setting that changes the rows also changes how many positives or events there are to learn.
    counted = comparison.panel.kind.terms.counted if sweep.changes_the_rows else None
    header = [sweep.name]
    if counted:
        header.append(f"Training {counted}")
    header += [curve.label for curve in baseline_first]

    rows = []
    for value in _swept_values(sweep):
        points = [_point_at(curve, value) for curve in baseline_first]
        cells: list[str | Cell] = [setting_text(value)]
        if counted:
            any_point = next(point for point in points if point)
            cells.append(fixed(mean_positives(any_point.row.runs, "train"), 0))
        cells += [_point_cell(point) for point in points]
        rows.append(cells)

    caption = f"Mean test {comparison.metric.title}."
    if comparison.baseline:
        caption += (
            f" A signed figure is the difference from {comparison.baseline.label}: "
            f"{wording.legend(comparison.margin)}"
        )
    return Table(header, rows, caption)


def _point_at(curve: Curve, value: float) -> Point | None:
    return next((point for point in curve.points if point.setting == value), None)


def _point_cell(point: Point | None) -> Cell:
    if point is None:
        return Cell(NONE)
    if point.row.difference is None:
        return wording.level_cell(fixed(point.level.estimate), point.row)
    return wording.difference_cell(point.row, point.comparison)


class _SweepCharts:
    """Makes the charts of a swept setting, which all have its values on the same x axis."""

    def __init__(self, sweep: Sweep, palette: Palette) -> None:
        self._sweep = sweep
        self._palette = palette
        self._curves = sweep.curves[:MOST_SERIES]
        self._comparison = self._curves[0].points[0].comparison
        self._measure = f"test {self._comparison.metric.short_title}"
        # The methods that lack the setting are drawn as dotted level lines.
        self._levels = list(sweep.levels.items())[:_MOST_LEVEL_LINES]
        self._remark = " Dotted lines are methods without that setting." if self._levels else ""

        # Values of very different sizes call for a log axis. That has no place for zero or
        # infinity, so values that include those are spaced evenly instead.
        self._values = values = _swept_values(sweep)
        smallest = min((abs(value) for value in values if value), default=1)
        is_wide = max(values) >= 20 * smallest
        self._is_evenly_spaced = is_wide and (min(values) <= 0 or math.isinf(max(values)))
        self._log_x = "x" if is_wide and not self._is_evenly_spaced else ""

    def metric_chart(self) -> Chart:
        """Make the chart of each method's test metric against the swept setting."""
        lines = [
            self._line(curve, [point.level for point in curve.points]) for curve in self._curves
        ]
        for label, point in self._levels:
            lines.append(Series(label, self._palette[point.row.label], None, point.level.estimate))
        caption = f"Mean {self._measure} against {self._sweep.key}, with 95% intervals."
        return self._chart("", caption + self._remark, lines, self._measure)

    def gain_chart(self) -> Chart | None:
        """Make the chart of each method's gain over the baseline, or None if none was tested."""
        lines = []
        for curve in self._curves:
            differences = [point.row.difference for point in curve.points]
            if any(differences):
                lines.append(self._line(curve, differences))
        baseline = self._comparison.baseline
        if not lines or baseline is None:
            return None
        caption = (
            f"The difference from {baseline.label} on the same splits, with 95% intervals. Pairing "
            "removes the noise that the splits share."
        )
        return self._chart("-gain", caption, lines, f"gain in {self._measure}", guide="zero")

    def time_chart(self) -> Chart:
        """Make the chart of each method's fit time against the swept setting."""

        def seconds(point: Point) -> float:
            return max(point.row.seconds, 1e-6)  # A log axis cannot show zero.

        lines = [
            self._line(curve, [Estimate(seconds(point)) for point in curve.points])
            for curve in self._curves
        ]
        for label, point in self._levels:
            lines.append(Series(label, self._palette[point.row.label], None, seconds(point)))
        caption = f"The median time of one fit.{self._remark}"
        return self._chart("-time", caption, lines, "seconds", log="y" + self._log_x)

    def _line(self, curve: Curve, estimates: Sequence[Estimate | None]) -> Series:
        """Turn an estimate for each point of a method's curve into a line with intervals."""
        x = [point.setting for point in curve.points]
        if self._is_evenly_spaced:
            x = [self._values.index(value) for value in x]
        known = [estimate or Estimate(math.nan) for estimate in estimates]
        y, low, high = np.array([(each.estimate, each.low, each.high) for each in known]).T
        return Series(curve.label, self._palette[curve.points[0].row.label], x, y, low, high)

    def _chart(
        self, suffix: str, caption: str, lines: list[Series], ylabel: str, **options: object
    ) -> Chart:
        x_axis: dict[str, object] = {"log": self._log_x}
        if self._is_evenly_spaced:
            x_axis = {"ticks": [setting_text(value) for value in self._values]}
        about = self._sweep.key.removeprefix("objective.").replace(".", "-") + suffix
        arguments = (lines, self._sweep.name, ylabel)
        return Chart("setting", caption, curves, arguments, x_axis | options, about)
