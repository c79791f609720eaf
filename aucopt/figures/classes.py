"""The figure of a metric for each of many classes or labels."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aucopt.figures.rows import Mark
from aucopt.figures.style import WIDTH, look, shortened


def by_class(levels: Sequence[Mark], gains: Sequence[Mark], axes: tuple[str, str]) -> Figure:
    """Draw the baseline's metric for each class, and beside it another method's gain in that class.

    Each class has one line, named by its mark in `levels`. With no `gains` there is only one plot.
    `axes` are the labels of the two x axes.
    """
    count = len(levels)
    line_height, font_size = _line_height_and_font_size(count)
    height = line_height * (count + 1) + 0.85
    figure = Figure((WIDTH, height))
    names = [shortened(mark.label, 14 if font_size > 6 else 20) for mark in levels]
    left = (0.15 + max(len(name) for name in names) * font_size * 0.0095) / WIDTH
    plots = [marks for marks in (levels, gains) if marks]
    width = (1 - left) / len(plots)
    for index, (marks, xlabel) in enumerate(zip(plots, axes, strict=False)):
        is_gains = index == 1
        box = (left + index * width, 0.75 / height, width - 0.05, 1 - 0.85 / height)
        plot = figure.add_axes(box)
        _draw_marks(plot, marks, 2.2 * font_size)
        plot.set(ylim=(count, -1), xlabel=xlabel)
        plot.set_yticks(np.arange(count), [""] * count if is_gains else names, size=font_size)
        plot.tick_params("y", length=0)
        plot.tick_params("x", labelsize=9)
        plot.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        plot.grid()
        if is_gains:
            plot.axvline(0, color="black", linewidth=0.8)
    return figure


def _line_height_and_font_size(n_classes: int) -> tuple[float, int]:
    if n_classes <= 25:
        return 0.2, 9
    if n_classes <= 50:
        return 0.13, 8
    return 0.09, 6


def _draw_marks(plot: Axes, marks: Sequence[Mark], area: float) -> None:
    colour = look(marks[0].look)["color"]
    rows = np.arange(len(marks))
    lows = [mark.low for mark in marks]
    highs = [mark.high for mark in marks]
    plot.hlines(rows, lows, highs, colour, linewidth=1)
    fills = [colour if mark.filled else "white" for mark in marks]
    plot.scatter([mark.estimate for mark in marks], rows, area, fills, edgecolors=colour, zorder=3)
