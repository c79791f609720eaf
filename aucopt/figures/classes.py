"""The figure of a metric for each of many classes or labels."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aucopt.figures.rows import Mark
from aucopt.figures.style import WIDTH, look, shortened

_LINE_HEIGHT = 0.2  # In inches.
_FONT_SIZE = 9


def by_class(levels: Sequence[Mark], gains: Sequence[Mark], axes: tuple[str, str]) -> Figure:
    """Draw the baseline's metric for each class, and beside it another method's gain in that class.

    Each class has one line, named by its mark in `levels`. With no `gains` there is only one plot.
    `axes` are the labels of the two x axes.
    """
    count = len(levels)
    height = _LINE_HEIGHT * (count + 1) + 0.85
    figure = Figure((WIDTH, height))
    names = [shortened(mark.label, 14) for mark in levels]
    left = (0.15 + max(len(name) for name in names) * _FONT_SIZE * 0.0095) / WIDTH
    plots = [marks for marks in (levels, gains) if marks]
    width = (1 - left) / len(plots)
    for index, (marks, xlabel) in enumerate(zip(plots, axes, strict=False)):
        is_gains = index == 1
        box = (left + index * width, 0.75 / height, width - 0.05, 1 - 0.85 / height)
        plot = figure.add_axes(box)
        _draw_marks(plot, marks)
        plot.set(ylim=(count, -1), xlabel=xlabel)
        plot.set_yticks(np.arange(count), [""] * count if is_gains else names, size=_FONT_SIZE)
        plot.tick_params("y", length=0)
        plot.tick_params("x", labelsize=9)
        plot.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        plot.grid()
        if is_gains:
            plot.axvline(0, color="black", linewidth=0.8)
    return figure


def _draw_marks(plot: Axes, marks: Sequence[Mark]) -> None:
    colour = look(marks[0].look)["color"]
    rows = np.arange(len(marks))
    lows = [mark.low for mark in marks]
    highs = [mark.high for mark in marks]
    plot.hlines(rows, lows, highs, colour, linewidth=1)
    fills = [colour if mark.filled else "white" for mark in marks]
    plot.scatter([mark.estimate for mark in marks], rows, 20, fills, edgecolors=colour, zorder=3)
