"""The section on a swept setting."""

import math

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


def sweep_section(sweep: Sweep, palette: Palette, with_finding: bool) -> Section:
    blocks: list[Block] = [sweep_finding(sweep)] if with_finding else []
    level, *others = _charts(sweep, palette)
    blocks += [level, sweep_table(sweep)]
    if len(sweep.curves) > 1 and not sweep.changes_the_rows:
        blocks.append(Bullets([best_setting(curve, sweep) for curve in sweep.curves]))
    return Section(
        f"The setting {sweep.name}, on {sweep.dataset}",
        blocks + others,
        subject=file_word(sweep.dataset),
    )


def _settings(sweep: Sweep) -> list[float]:
    return sorted({point.setting for curve in sweep.curves for point in curve.points})


def sweep_table(sweep: Sweep) -> Table:
    def cell(point: Point | None) -> Cell:
        if point is None:
            return Cell(NONE)
        if point.row.difference is None:
            return wording.level_cell(fixed(point.level.estimate), point.row)
        return wording.difference_cell(point.row, point.comparison)

    ordered = sorted(sweep.curves, key=lambda curve: not curve.points[0].row.is_baseline)
    comparison = ordered[0].points[0].comparison
    counted = comparison.panel.kind.terms.counted if sweep.changes_the_rows else None
    rows: list[list[str | Cell]] = []
    for setting in _settings(sweep):
        points = [next((p for p in c.points if p.setting == setting), None) for c in ordered]
        runs = next(point for point in points if point).row.runs
        positives = [fixed(mean_positives(runs, "train"), 0)] if counted else []
        rows.append([setting_text(setting), *positives, *map(cell, points)])
    caption = f"Mean test {comparison.metric.title}."
    if baseline := comparison.baseline:
        caption += (
            f" A signed figure is the difference from {baseline.label}: "
            f"{wording.legend(comparison.margin)}"
        )
    header = [sweep.name, *([f"Training {counted}"] if counted else [])]
    return Table([*header, *(curve.label for curve in ordered)], rows, caption)


def _charts(sweep: Sweep, palette: Palette) -> list[Chart]:
    settings, shown = _settings(sweep), sweep.curves[:MOST_SERIES]
    comparison = shown[0].points[0].comparison
    measure = f"test {comparison.metric.short_title}"
    # A log axis has no place for zero or infinity, so such settings are set evenly.
    is_wide = max(settings) >= 20 * min((abs(value) for value in settings if value), default=1)
    is_even = is_wide and (min(settings) <= 0 or math.isinf(max(settings)))
    axis = (
        {"ticks": [*map(setting_text, settings)]} if is_even else {"log": ("x" if is_wide else "")}
    )

    def line(curve: Curve, found: list[Estimate | None]) -> Series:
        places = [settings.index(p.setting) if is_even else p.setting for p in curve.points]
        ends = [(e.estimate, e.low, e.high) if e else (math.nan,) * 3 for e in found]
        return Series(curve.label, palette[curve.points[0].row.label], places, *np.array(ends).T)

    def chart(
        kind: str, caption: str, lines: list[Series], ylabel: str, **options: object
    ) -> Chart:
        about = f"{sweep.key}{kind}".replace(".", "-").removeprefix("objective-")
        return Chart(
            "setting", caption, curves, (lines, sweep.name, ylabel), {**axis, **options}, about
        )

    flat = list(sweep.levels.items())[:4]
    lines = [line(curve, [point.level for point in curve.points]) for curve in shown]
    lines += [Series(label, palette[p.row.label], None, p.level.estimate) for label, p in flat]
    remark = " Dotted lines are methods without that setting." if flat else ""
    charts = [
        chart(
            "", f"Mean {measure} against {sweep.key}, with 95% intervals.{remark}", lines, measure
        )
    ]
    tested = [curve for curve in shown if any(point.row.difference for point in curve.points)]
    if tested and comparison.baseline:
        lines = [line(curve, [point.row.difference for point in curve.points]) for curve in tested]
        caption = (
            f"The difference from {comparison.baseline.label} on the same splits, with 95% "
            "intervals. Pairing removes the noise that the splits share."
        )
        charts.append(chart("-gain", caption, lines, f"gain in {measure}", guide="zero"))
    lines = [
        line(curve, [Estimate(max(point.row.seconds, 1e-6)) for point in curve.points])
        for curve in shown
    ]
    lines += [Series(k, palette[p.row.label], None, max(p.row.seconds, 1e-6)) for k, p in flat]
    both = "y" + ("x" if is_wide and (not is_even) else "")
    return [
        *charts,
        chart("-time", f"The median time of one fit.{remark}", lines, "seconds", log=both),
    ]
