"""Each of many classes or labels: its figure, and a method's gain there."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aucopt.figures.rows import Mark
from aucopt.figures.style import WIDTH, look, shortened


def by_class(levels: Sequence[Mark], gains: Sequence[Mark], axes: tuple[str, str]) -> Figure:
    """A line for each, named by its level's label. With no `gains` there is one panel."""
    count = len(levels)
    step, size = (0.2, 9) if count <= 25 else (0.13, 8) if count <= 50 else (0.09, 6)
    height = step * (count + 1) + 0.85
    figure = Figure((WIDTH, height))
    names = [shortened(mark.label, 14 if size > 6 else 20) for mark in levels]
    left = (0.15 + max(map(len, names)) * size * 0.0095) / WIDTH
    panels = [marks for marks in (levels, gains) if marks]
    width = (1 - left) / len(panels)
    for place, (marks, title) in enumerate(zip(panels, axes, strict=False)):
        panel = figure.add_axes(
            (left + place * width, 0.75 / height, width - 0.05, 1 - 0.85 / height)
        )
        colour, rows = look(marks[0].look)["color"], np.arange(count)
        panel.hlines(rows, [m.low for m in marks], [m.high for m in marks], colour, linewidth=1)
        paint = [colour if mark.filled else "white" for mark in marks]
        panel.scatter(
            [m.estimate for m in marks], rows, 2.2 * size, paint, edgecolors=colour, zorder=3
        )
        panel.set(ylim=(count, -1), xlabel=title)
        panel.set_yticks(rows, [""] * count if place else names, size=size)
        panel.tick_params("y", length=0)
        panel.tick_params("x", labelsize=9)
        panel.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        panel.grid()
        if place:
            panel.axvline(0, color="black", linewidth=0.8)
    return figure
