"""The section on a numeric setting that a study ran with several values."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from aucopt.analysis.setting_curves import Curve, Point, Sweep
from aucopt.figures.curves import Series, curves, curves_by_panel
from aucopt.report import wording
from aucopt.report.document import Block, Bullets, Cell, Chart, Section, Table, file_word
from aucopt.report.numbers import NONE, fixed, joined, setting_text
from aucopt.report.palette import Palette
from aucopt.report.references import references_in_words
from aucopt.report.sections.charts import MOST_SERIES, with_intervals
from aucopt.report.sections.provenance import mean_positives
from aucopt.report.sweep_wording import best_setting, sweep_finding
from aucopt.statistics.estimate import Estimate

Item = TypeVar("Item")
_MOST_LEVEL_LINES = 4
# On more datasets than this, a setting has only its tables and its chart of gains.
_MOST_DETAILED = 3


def setting_section(sweeps: list[Sweep], palette: Palette, with_findings: bool) -> Section:
    """Build the section on one swept setting, from its sweep on each dataset."""
    each = [_SweepCharts(sweep, palette, _swept_values(sweeps)) for sweep in sweeps]
    is_detailed = len(sweeps) <= _MOST_DETAILED
    blocks: list[Block] = []
    if is_detailed:
        blocks += [charts.metric_chart() for charts in each]
    blocks += _gain_chart(each)
    for sweep in sweeps:
        if with_findings:
            blocks.append(sweep_finding(sweep))
        blocks.append(sweep_table(sweep))
        if len(sweep.curves) > 1 and not sweep.changes_the_rows and is_detailed:
            blocks.append(Bullets([best_setting(curve, sweep) for curve in sweep.curves]))
    if is_detailed:
        blocks += [charts.time_chart() for charts in each]
    return Section(f"The setting {sweeps[0].name}", blocks)


def _swept_values(sweeps: list[Sweep]) -> list[float]:
    return sorted({point.setting for sweep in sweeps for point in sweep.points})


def sweep_table(sweep: Sweep) -> Table:
    """Tabulate each method's figure and verdict, with a row for each value of a swept setting."""
    baseline_first = sorted(
        sweep.curves, key=lambda curve: not any(point.row.is_baseline for point in curve.points)
    )
    comparisons = list(dict.fromkeys(point.comparison for point in sweep.points))
    # A setting that changes the rows also changes how many positives or events there are to learn.
    counted = comparisons[0].panel.kind.terms.counted if sweep.changes_the_rows else None
    header = [sweep.name]
    if counted:
        header.append(f"Training {counted}")
    header += [curve.label for curve in baseline_first]

    rows = []
    for value in _swept_values([sweep]):
        points = [_point_at(curve, value) for curve in baseline_first]
        cells: list[str | Cell] = [setting_text(value)]
        if counted:
            any_point = next(point for point in points if point)
            cells.append(fixed(mean_positives(any_point.row.runs, "train"), 0))
        for point in points:
            cells.append(wording.marked_figure(point.row, point.comparison) if point else NONE)
        rows.append(cells)

    caption = f"Mean test {comparisons[0].metric.title} on {sweep.dataset}."
    if sweep.levels:
        levels = [f"{label} has {fixed(p.level.estimate)}" for label, p in sweep.levels.items()]
        caption += f" Of the methods without a numeric {sweep.name}, {joined(levels)}."
    if any(point.row.difference for point in sweep.points):
        caption += f" {references_in_words(comparisons)} {wording.legend(comparisons[0].margin)}"
    return Table(header, rows, caption, grows_wide=True)


def _point_at(curve: Curve, value: float) -> Point | None:
    return next((point for point in curve.points if point.setting == value), None)


def _gain_chart(each: list["_SweepCharts"]) -> Iterator[Chart]:
    """Yield the one chart of a setting's paired gains over the baseline, on all its datasets."""
    panels = {charts.sweep.dataset: lines for charts in each if (lines := charts.gain_lines())}
    if not panels:
        return
    first = each[0]
    baselines = {
        charts.sweep.dataset: point.comparison.baseline.label
        for charts in each
        for point in charts.sweep.points
        if point.comparison.baseline
    }
    names = list(dict.fromkeys(baselines.values()))
    ylabel = f"gain in {first.measure}"
    caption = (
        f"The {first.measure} minus that of {' or '.join(names)} on the same splits"
        f"{with_intervals(line for lines in panels.values() for line in lines)}. Pairing removes "
        "the noise that the splits share."
    )
    # The figure may go into a paper without its caption, so it names the reference itself.
    titled = {f"{name}, against {baselines[name]}": lines for name, lines in panels.items()}
    if len(panels) == 1:
        ((title, lines),) = titled.items()
        yield first.chart("-gain", caption, lines, ylabel, guide="zero", title=title)
        return
    if len(names) > 1:
        panels = titled
    else:
        ylabel += f" over {names[0]}"
    arguments = (panels, first.sweep.name, ylabel)
    caption += " Each dataset has its own scale."
    yield Chart("setting", caption, curves_by_panel, arguments, first.x_axis, f"{first.about}-gain")


class _SweepCharts:
    """Makes the charts of a swept setting on one dataset, with all its `values` on the x axis."""

    def __init__(self, sweep: Sweep, palette: Palette, values: list[float]) -> None:
        self.sweep = sweep
        self._palette = palette
        self._curves = _own_first(sweep.curves, lambda curve: curve.points[0])[:MOST_SERIES]
        self.measure = f"test {sweep.points[0].comparison.metric.short_title}"
        self.about = sweep.key.removeprefix("objective.").replace(".", "-")
        # The methods that lack the setting are drawn as dotted level lines.
        self._levels = _own_first(sweep.levels.items(), lambda item: item[1])[:_MOST_LEVEL_LINES]
        self._remark = (
            " Dotted lines show the methods that do not have that setting." if self._levels else ""
        )

        # Values of very different sizes call for a log axis. That has no place for zero or
        # infinity, so values that include those are spaced evenly instead.
        self._values = values
        smallest = min((abs(value) for value in values if value), default=1)
        is_wide = max(values) >= 20 * smallest
        self._is_evenly_spaced = is_wide and (min(values) <= 0 or math.isinf(max(values)))
        self._log_x = "x" if is_wide and not self._is_evenly_spaced else ""
        self.x_axis: dict[str, object] = {"log": self._log_x}
        if self._is_evenly_spaced:
            self.x_axis = {"ticks": [setting_text(value) for value in values]}

    def metric_chart(self) -> Chart:
        """Make the chart of each method's test metric against the swept setting."""
        lines = [
            self._line(curve, [point.level for point in curve.points]) for curve in self._curves
        ]
        for label, point in self._levels:
            lines.append(Series(label, self._palette[point.row.label], None, point.level.estimate))
        caption = f"Mean {self.measure} against {self.sweep.key}{with_intervals(lines)}."
        return self.chart("", caption + self._remark, lines, self.measure)

    def gain_lines(self) -> list[Series]:
        """Return a chart line for each method: its gain over the baseline at each swept value."""
        lines = [
            self._line(curve, [point.gain for point in curve.points])
            for curve in self._curves
            if any(point.gain and not point.row.is_baseline for point in curve.points)
        ]
        for label, point in self._levels:
            if lines and point.gain and not point.row.is_baseline:
                look = self._palette[point.row.label]
                lines.append(Series(label, look, None, point.gain.estimate))
        return lines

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
        return self.chart("-time", caption, lines, "seconds", log="y" + self._log_x)

    def _line(self, curve: Curve, estimates: Sequence[Estimate | None]) -> Series:
        """Return one method's chart line, with intervals, from its estimate at each swept value."""
        x = [point.setting for point in curve.points]
        if self._is_evenly_spaced:
            x = [self._values.index(value) for value in x]
        known = [estimate or Estimate(math.nan) for estimate in estimates]
        y, low, high = np.array([(each.estimate, each.low, each.high) for each in known]).T
        # The first variant of an objective has its plain colour and marker, or the baseline's.
        look = min((self._palette[point.row.label] for point in curve.points), key=abs)
        return Series(curve.label, look, x, y, low, high)

    def chart(
        self, suffix: str, caption: str, lines: list[Series], ylabel: str, **options: object
    ) -> Chart:
        """Make a chart of some lines against the swept setting. `suffix` ends its file's name."""
        arguments = (lines, self.sweep.name, ylabel)
        options = self.x_axis | {"title": self.sweep.dataset} | options
        about = f"{self.about}{suffix}-{file_word(self.sweep.dataset)}"
        return Chart("setting", caption, curves, arguments, options, about)


def _own_first(items: Iterable[Item], point_of: Callable[[Item], Point]) -> list[Item]:
    """Put the user's own methods first, so that a chart with little room keeps them."""
    return sorted(items, key=lambda item: not point_of(item).row.method.is_users_own)
