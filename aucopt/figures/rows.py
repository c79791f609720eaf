"""Figures with a row for each item. Its label stands above it, so that long ones fit a phone."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aucopt.core.arrays import Floats
from aucopt.figures.style import GREY, look, point_look, sheet, shortened


class Mark(NamedTuple):
    label: str
    look: int
    estimate: float
    low: float = np.nan
    high: float = np.nan
    filled: bool = True


def labelled_rows(
    labels: Sequence[str], height: float, xlabel: str, keys: Sequence[Any] = (), above: float = 0.0
) -> tuple[Figure, Axes]:
    """Row k runs from y = k down to k + 1, and its label takes the first 0.18 inches."""
    figure, axes = sheet(height * (len(labels) + above), keys, left=0.25)
    place = {"transform": axes.get_yaxis_transform(), "va": "top", "zorder": 5}
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5, "alpha": 0.85}
    for y, label in enumerate(labels):
        axes.text(0, y + 0.03 / height, shortened(label), bbox=backing, **place)  # type: ignore[arg-type]
    axes.set(ylim=(len(labels), -above), yticks=[], xlabel=shortened(xlabel, 50))
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return figure, axes


def _points(axes: Axes, marks: Sequence[Mark]) -> None:
    for y, mark in enumerate(marks):
        style = look(mark.look)
        axes.plot([mark.low, mark.high], [y + 0.72] * 2, color=style["color"], linewidth=1.8)
        axes.plot(mark.estimate, y + 0.72, **style, mfc=style["color"] if mark.filled else "white")


def intervals(marks: Sequence[Mark], xlabel: str, margin: float = 0.0) -> Figure:
    """Differences with their intervals; the band within `margin` of zero is shaded."""
    figure, axes = labelled_rows([mark.label for mark in marks], 0.37, xlabel)
    axes.axvline(0, color="black", linewidth=0.8)
    _points(axes, marks)
    axes.set_xlim(axes.get_xlim())
    axes.axvspan(-margin, margin, color="#d9d9d9", zorder=0)
    axes.grid(axis="x")
    return figure


def critical_difference(marks: Sequence[Mark], cliques: Sequence[tuple[int, int]]) -> Figure:
    """The marks' ranks ascend. A clique is the ends of a run that cannot be told apart."""
    labels = [f"{shortened(mark.label, 46)}: {mark.estimate:.1f}" for mark in marks]
    above = 0.35 * len(cliques) + 0.2
    figure, axes = labelled_rows(labels, 0.37, "mean rank (1 is best)", above=above)
    ranks = [mark.estimate for mark in marks]
    axes.vlines(ranks, -above, np.arange(len(marks)) + 0.72, "#bbbbbb", linewidth=0.7)
    _points(axes, marks)
    for index, (first, last) in enumerate(cliques):
        span = [ranks[first] - 0.03, ranks[last] + 0.03]
        axes.plot(span, [0.35 * (index + 0.6) - above] * 2, color="black", linewidth=3.5)
    return figure


def coefficients(features: Sequence[str], vectors: Mapping[str, tuple[int, Floats]]) -> Figure:
    """Each vector comes with its look."""
    keys = [(label, point_look(k)) for label, (k, _) in vectors.items()]
    figure, axes = labelled_rows(features, 0.42, "coefficient, in a vector of length 1", keys)
    axes.axvline(0, color=GREY, linewidth=0.8)
    for index, ((_, style), (_, vector)) in enumerate(zip(keys, vectors.values(), strict=True)):
        rows = np.arange(len(features)) + 0.58 + 0.3 * (index + 0.5) / len(vectors)
        axes.plot(vector, rows, **style, markersize=4.5)
    axes.hlines(
        range(1, len(features)), 0, 1, "#e4e4e4", lw=0.7, transform=axes.get_yaxis_transform()
    )
    return figure


def by_segment(
    names: Sequence[str], marks: Sequence[Sequence[Mark]], xlabel: str, guides: Mapping[str, float]
) -> Figure:
    """A row for each segment, with an interval for each of its `marks`; a line at each guide."""
    looks = {mark.label: mark.look for row in marks for mark in row}
    keys = [(label, point_look(k)) for label, k in looks.items()]
    height = 0.24 + 0.1 * len(looks)
    lines: list[tuple[str, dict[str, Any]]] = [
        (name, {"color": GREY, "linestyle": dashes})
        for name, dashes in zip(guides, (":", "--"), strict=False)
    ]
    figure, axes = labelled_rows(names, height, xlabel, (keys if len(keys) > 1 else []) + lines)
    for name, style in lines:
        axes.axvline(guides[name], linewidth=1.2, **style)
    for y, row in enumerate(marks):
        for mark in row:
            place = y + (0.26 + 0.1 * list(looks).index(mark.label)) / height
            style = look(mark.look)
            axes.plot([mark.low, mark.high], [place] * 2, color=style["color"], linewidth=1.4)
            axes.plot(mark.estimate, place, **style, markersize=4.5)
    axes.hlines(range(1, len(names)), 0, 1, "#bbbbbb", lw=0.7, transform=axes.get_yaxis_transform())
    axes.grid(axis="x")
    return figure
