"""The figure of what each column adds to a score, in small plots that share one scale."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from aucopt.core.arrays import Floats
from aucopt.figures.style import GREY, WIDTH, look, shortened

# The room for a plot's title and tick labels, in inches.
_ROOM_AROUND = 0.62


class Shape(NamedTuple):
    """What one column adds to a model's score, as the arrays to draw.

    `curve` runs along a numeric column's `values`, and `effects` along its categories or special
    codes, the `levels`. Both have a row for each split.
    """

    column: str
    values: Floats
    curve: Floats
    levels: list[str]
    effects: Floats


class _Plot(NamedTuple):
    shape: Shape
    is_curve: bool
    height: float


def contributions(shapes: Sequence[Shape], method: int) -> Figure:
    """Draw what each column adds to a score: a curve for a number, and a point for each category.

    `method` is the method's number in the palette.
    """
    style = look(method)
    limits = _shared_limits(shapes)
    plots = []
    for shape in shapes:
        if len(shape.values):
            plots.append(_Plot(shape, is_curve=True, height=0.95))
        if shape.levels:
            plots.append(_Plot(shape, is_curve=False, height=0.19 * len(shape.levels) + 0.05))

    total = sum(plot.height + _ROOM_AROUND for plot in plots)
    figure = Figure((WIDTH, total))
    bottom = total
    for shape, is_curve, height in plots:
        bottom = bottom - height - _ROOM_AROUND
        left = 0.7 if is_curve else 1.6
        box = (left / WIDTH, (bottom + 0.32) / total, 1 - (left + 0.3) / WIDTH, height / total)
        axes = figure.add_axes(box)
        title = shortened(shape.column, 36)
        if not is_curve and len(shape.values):
            title += ", off the curve"
        figure.text(0.02, (bottom + height + 0.39) / total, title, weight="bold")
        axes.xaxis.set_major_locator(MaxNLocator(4))
        if is_curve:
            _draw_curve(axes, shape, style["color"], limits)
        else:
            _draw_levels(axes, shape, style, limits)
    return figure


def _shared_limits(shapes: Sequence[Shape]) -> tuple[float, float]:
    """Return the limits of an axis that holds zero and every column's contributions."""
    parts = [array.ravel() for shape in shapes for array in (shape.curve, shape.effects)]
    values = np.concatenate([[0], *parts])
    margin = 0.06 * np.ptp(values)
    return values.min() - margin, values.max() + margin


def _draw_curve(axes: Axes, shape: Shape, colour: str, limits: tuple[float, float]) -> None:
    """Draw a numeric column's mean contribution, in a band that shows its range over the splits."""
    axes.axhline(0, color=GREY, linewidth=0.7)
    lowest, highest = shape.curve.min(0), shape.curve.max(0)
    axes.fill_between(shape.values, lowest, highest, color=colour, alpha=0.2, lw=0)
    axes.plot(shape.values, shape.curve.mean(0), color=colour)
    axes.set_ylim(limits)
    axes.yaxis.set_major_locator(MaxNLocator(3))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.7g}"))


def _draw_levels(
    axes: Axes, shape: Shape, style: dict[str, Any], limits: tuple[float, float]
) -> None:
    """Draw each category's mean contribution, on a bar that shows its range over the splits."""
    colour = style["color"]
    rows = np.arange(len(shape.levels))
    axes.axvline(0, color=GREY, linewidth=0.7)
    axes.hlines(rows, shape.effects.min(0), shape.effects.max(0), colour)
    axes.plot(shape.effects.mean(0), rows, style["marker"], color=colour, markersize=4.5)
    axes.set_yticks(rows, [shortened(level, 18) for level in shape.levels])
    axes.set(xlim=limits, ylim=(len(rows) - 0.4, -0.6))
