"""Figures with a line or a point for each method."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from aucopt.figures.style import GREY, WIDTH, log_ticks, look, point_look, sheet, shortened


class Series(NamedTuple):
    """One line of a chart: its label, its number in the palette, and its points.

    `low` and `high` are the ends of an interval at each point. If `x` is None, `y` is one number,
    which is drawn as a horizontal line.
    """

    label: str
    look: int
    x: Any
    y: Any
    low: Any = None
    high: Any = None


def curves(
    series: Sequence[Series],
    xlabel: str,
    ylabel: str,
    *,
    log: str = "",
    guide: str | None = None,
    ticks: Sequence[str] = (),
    title: str = "",
) -> Figure:
    """Draw a line chart of several series, with a legend below it.

    `log` names the logarithmic axes: "x", "y" or both. `guide` adds a faint line, at "zero" or on
    the "diagonal". `ticks` are labels for the places 0, 1, … on the x axis.
    """
    keys = [(line.label, _style_of(line)) for line in series]
    tick_labels = [shortened(tick, 28) for tick in ticks]
    longest = max((len(label) for label in tick_labels), default=0)
    is_crowded = len(tick_labels) * (2 + longest) > 44
    left, room_below = 0.8, 0.0
    if is_crowded:
        # Crowded labels stand at 45°. They need room below, and the first needs room to the left.
        left = max(left, 0.05 * len(tick_labels[0]))
        room_below = 0.05 * longest
    figure, axes = sheet(2.5, keys, left, title, room_below)
    axes.set(xscale="log" if "x" in log else "linear", yscale="log" if "y" in log else "linear")

    faint: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "ls": ":"}
    if guide == "zero":
        axes.axhline(0, **faint)
    elif guide == "diagonal":
        axes.axline((0, 0), slope=1, **faint)
    for index, line in enumerate(series):
        _draw_series(axes, line, index)

    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if name in log:
            log_ticks(axis)
        else:
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    places = np.arange(len(tick_labels))
    if is_crowded:
        axes.set_xticks(
            places, tick_labels, rotation=45, size=8, ha="right", rotation_mode="anchor"
        )
    elif tick_labels:
        axes.set_xticks(places, tick_labels)
    axes.set_xlabel(shortened(xlabel, 46))
    box = axes.get_position()
    figure.text(0.008, (box.y0 + box.y1) / 2, shortened(ylabel, 34), rotation=90, va="center")
    axes.grid()
    return figure


def curves_by_panel(
    panels: Mapping[str, Sequence[Series]],
    xlabel: str,
    ylabel: str,
    *,
    log: str = "",
    ticks: Sequence[str] = (),
) -> Figure:
    """Draw a small chart of gains for each titled panel, with one legend and a line at zero.

    Each panel has its own y scale. `log` and `ticks` are as for `curves`.
    """
    keys = {line.label: _style_of(line) for series in panels.values() for line in series}
    n_columns = 1 if len(panels) < 3 else 2
    n_rows = math.ceil(len(panels) / n_columns)
    heights = [n_rows * (1.8 if n_columns == 1 else 1.45) + 0.3, 0.21 * len(keys) + 0.2]
    figure = Figure((WIDTH, sum(heights)), layout="constrained")
    places = figure.add_gridspec(2, height_ratios=heights)
    plots, legend = figure.add_subfigure(places[0]), figure.add_subfigure(places[1])
    all_axes = plots.subplots(n_rows, n_columns, squeeze=False).ravel()
    for axes, (title, series) in zip(all_axes, panels.items(), strict=False):
        axes.set_title(shortened(title, 50 // n_columns), size=9)
        axes.set_xscale("log" if "x" in log else "linear")
        axes.axhline(0, color=GREY, linewidth=0.7, ls=":")
        for index, line in enumerate(series):
            _draw_series(axes, line, index)
        if "x" in log:
            log_ticks(axes.xaxis, most=7 if n_columns == 1 else 4)
        elif ticks:
            labels = [shortened(tick, 16) for tick in ticks]
            is_crowded = len(labels) * (1 + max(map(len, labels))) > 48 // n_columns
            axes.set_xticks(range(len(labels)), labels, rotation=90 if is_crowded else 0)
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.tick_params(labelsize=8)
        axes.grid()
    for axes in all_axes[len(panels) :]:
        axes.remove()
    plots.supxlabel(shortened(xlabel, 46), size=10)
    plots.supylabel(shortened(ylabel, 56), size=10)
    handles = [Line2D([], [], markersize=5, linewidth=1.3, **style) for style in keys.values()]
    legend.legend(handles, [shortened(label, 50) for label in keys], loc="upper left")
    return figure


def _style_of(line: Series) -> dict[str, Any]:
    if line.x is None:
        return look(line.look) | {"linestyle": ":"}
    return point_look(line.look) if len(line.x) == 1 else look(line.look)


def _draw_series(axes: Axes, line: Series, index: int) -> None:
    style = _style_of(line)
    if line.x is None:
        axes.axhline(line.y, **style, linewidth=1.3, markersize=5, clip_on=False)
        return
    n_points = len(line.x)
    # A long line gets about four markers, staggered so that different lines' do not overlap.
    marked = (3 * index % 25, n_points // 4) if n_points > 30 else 1
    size = 5 if n_points > 1 else 7
    axes.plot(line.x, line.y, **style, linewidth=1.3, markersize=size, markevery=marked)
    if line.low is not None:
        axes.vlines(line.x, line.low, line.high, style["color"], linewidth=0.8, alpha=0.6)
