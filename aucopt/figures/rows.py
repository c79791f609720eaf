"""Figures with a row for each item. Labels stand above their rows, so long ones fit a phone."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aucopt.core.arrays import Floats
from aucopt.figures.style import GREY, look, point_look, sheet, shortened

# How far down its row a point is drawn, as a share of the row's height.
_POINT_DEPTH = 0.72


class Mark(NamedTuple):
    """A point with an interval to draw, with its label and its number in the palette."""

    label: str
    look: int
    estimate: float
    low: float = np.nan
    high: float = np.nan
    filled: bool = True


def heading(text: str) -> Mark:
    """Return a row of a forest plot that has no point, and heads the rows below it."""
    return Mark(text, 0, np.nan)


def labelled_rows(
    labels: Sequence[str], height: float, xlabel: str, keys: Sequence[Any] = (), above: float = 0.0
) -> tuple[Figure, Axes]:
    """Make an empty figure with a labelled row for each item, from the top down.

    Row k runs from y = k down to k + 1, and its label takes its first 0.18 inches. `height` is
    that of one row, in inches. `keys` are the legend's entries, and `above` is the free room over
    the first row, in rows.
    """
    figure, axes = sheet(height * (len(labels) + above), keys, left=0.25)
    place = {"transform": axes.get_yaxis_transform(), "va": "top", "zorder": 5}
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5, "alpha": 0.85}
    for y, label in enumerate(labels):
        axes.text(0, y + 0.03 / height, shortened(label), bbox=backing, **place)  # type: ignore[arg-type]
    axes.set(ylim=(len(labels), -above), yticks=[], xlabel=shortened(xlabel, 50))
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return figure, axes


def _draw_marks(axes: Axes, marks: Sequence[Mark]) -> None:
    for row, mark in enumerate(marks):
        style = look(mark.look)
        y = row + _POINT_DEPTH
        axes.plot([mark.low, mark.high], [y, y], color=style["color"], linewidth=1.8)
        axes.plot(mark.estimate, y, **style, mfc=style["color"] if mark.filled else "white")


def _draw_row_dividers(axes: Axes, n_rows: int, colour: str) -> None:
    axes.hlines(range(1, n_rows), 0, 1, colour, lw=0.7, transform=axes.get_yaxis_transform())


def intervals(marks: Sequence[Mark], xlabel: str, margin: float = 0.0) -> Figure:
    """Draw a forest plot of differences, and shade the band within `margin` of zero."""
    figure, axes = labelled_rows([mark.label for mark in marks], 0.37, xlabel)
    for text, mark in zip(axes.texts, marks, strict=True):
        if np.isnan(mark.estimate):
            text.set(weight="bold", y=text.get_position()[1] + 0.35)
    axes.axvline(0, color="black", linewidth=0.8)
    _draw_marks(axes, marks)
    axes.set_xlim(axes.get_xlim())  # Fixing the limits keeps a wide band from stretching the axis.
    axes.axvspan(-margin, margin, color="#d9d9d9", zorder=0)
    axes.grid(axis="x")
    return figure


def critical_difference(marks: Sequence[Mark], cliques: Sequence[tuple[int, int]]) -> Figure:
    """Draw a critical-difference diagram of the methods' mean ranks, which must be ascending.

    Each clique is the first and last index of some methods that cannot be told apart. A bar joins
    those methods.
    """
    labels = [f"{shortened(mark.label, 46)}: {mark.estimate:.1f}" for mark in marks]
    above = 0.35 * len(cliques) + 0.2
    figure, axes = labelled_rows(labels, 0.37, "mean rank (1 is best)", above=above)
    ranks = [mark.estimate for mark in marks]
    axes.vlines(ranks, -above, np.arange(len(marks)) + _POINT_DEPTH, "#bbbbbb", linewidth=0.7)
    _draw_marks(axes, marks)
    for index, (first, last) in enumerate(cliques):
        y = 0.35 * (index + 0.6) - above
        axes.plot([ranks[first] - 0.03, ranks[last] + 0.03], [y, y], color="black", linewidth=3.5)
    return figure


def coefficients(features: Sequence[str], vectors: Mapping[str, tuple[int, Floats]]) -> Figure:
    """Draw the coefficients of several linear models, with a row for each feature.

    `vectors` maps each model's label to its number in the palette and its coefficients.
    """
    keys = [(label, point_look(number)) for label, (number, _) in vectors.items()]
    figure, axes = labelled_rows(features, 0.42, "coefficient, in a vector of length 1", keys)
    axes.axvline(0, color=GREY, linewidth=0.8)
    for index, (number, vector) in enumerate(vectors.values()):
        rows = np.arange(len(features)) + 0.58 + 0.3 * (index + 0.5) / len(vectors)
        axes.plot(vector, rows, **point_look(number), markersize=4.5)
    _draw_row_dividers(axes, len(features), "#e4e4e4")
    return figure


def by_segment(
    names: Sequence[str], marks: Sequence[Sequence[Mark]], xlabel: str, guides: Mapping[str, float]
) -> Figure:
    """Draw several methods' metrics and intervals, with a row for each segment of the data.

    `marks` has a list for each segment. `guides` are up to two named vertical lines, such as the
    level of chance.
    """
    looks = {mark.label: mark.look for in_segment in marks for mark in in_segment}
    order = list(looks)
    keys = [(label, point_look(number)) for label, number in looks.items()]
    if len(keys) == 1:  # A single series needs no entry in the legend.
        keys = []
    guide_keys: list[tuple[str, dict[str, Any]]] = [
        (name, {"color": GREY, "linestyle": dashes})
        for name, dashes in zip(guides, (":", "--"), strict=False)
    ]
    height = 0.24 + 0.1 * len(looks)
    figure, axes = labelled_rows(names, height, xlabel, keys + guide_keys)
    for name, style in guide_keys:
        axes.axvline(guides[name], linewidth=1.2, **style)
    for row, in_segment in enumerate(marks):
        for mark in in_segment:
            y = row + (0.26 + 0.1 * order.index(mark.label)) / height
            style = look(mark.look)
            axes.plot([mark.low, mark.high], [y, y], color=style["color"], linewidth=1.4)
            axes.plot(mark.estimate, y, **style, markersize=4.5)
    _draw_row_dividers(axes, len(names), "#bbbbbb")
    axes.grid(axis="x")
    return figure
