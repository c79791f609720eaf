"""Positive and negative scores, overlaid."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from aucopt.core.arrays import Flags, Floats
from aucopt.figures.rows import labelled_rows
from aucopt.figures.style import GREY, shortened
from aucopt.metrics.builtin import AUC
from aucopt.metrics.scored import Scores

OWN_AND_OTHERS = ("the others", "its own rows")
_MOST_CLASSES = 8


class Scored(NamedTuple):
    title: str
    positive: Flags
    scores: Floats
    weights: Floats | None


def of_each_class(scored: Scores, names: Sequence[str]) -> list[Scored]:
    """From the best AUC to the worst; of many, some that are evenly spread between."""
    each = {name: scored.of_column(index) for index, name in enumerate(names)}
    aucs = {name: own.measured_by(AUC) for name, own in each.items() if own.has_pairs}
    ranked = sorted(aucs, key=lambda name: -aucs[name])
    places = np.linspace(0, len(ranked) - 1, min(len(ranked), _MOST_CLASSES)).round().astype(int)
    return [
        Scored(
            f"{shortened(name, 30)}: AUC {aucs[name]:.3f}",
            own.target.positive,
            own.scores,
            own.weights,
        )
        for name in (ranked[place] for place in places)
        if (own := each[name])
    ]


def _bulk(scores: Floats) -> tuple[float, float]:
    """The middle 98%, less of a heavy tail, but never less than the middle 80%."""
    lowest, low, lower, upper, high, highest = np.percentile(scores, [1, 10, 25, 75, 90, 99])
    fence = 3 * (upper - lower) or np.inf
    return np.clip(lower - fence, lowest, low), np.clip(upper + fence, high, highest)


def histogram_edges(parts: Sequence[Scored]) -> Floats:
    """Bins over the bulk of both classes, leaving out tails that would squash it."""
    scores = np.concatenate([part.scores for part in parts])
    positive = np.concatenate([part.positive for part in parts])
    bulk = np.array([_bulk(scores[rows]) for rows in (positive, ~positive)])
    margin = 0.15 * np.ptp(bulk) or np.inf
    low, high = max(scores.min(), bulk.min() - margin), min(scores.max(), bulk.max() + margin)
    if high - low <= 1e-12 * abs(high):
        low, high = low - max(0.5, abs(low)), high + max(0.5, abs(high))
    return np.linspace(low, high, int(np.clip(1.5 * np.sqrt(len(scores)), 10, 60)) + 1)


def _classes(labels: Sequence[str]) -> list[tuple[str, dict[str, Any]]]:
    """In colours that no method has."""
    return [
        (f"negative ({shortened(labels[0], 12)})", {"color": "#7f7f7f", "linestyle": "-"}),
        (f"positive ({shortened(labels[1], 12)})", {"color": "#E0002B", "linestyle": "--"}),
    ]


def _shares(part: Scored, edges: Floats) -> Floats:
    """Each class's percentage in each bin; the end bins take what lies beyond."""
    width = len(edges) - 1
    place = ((part.scores - edges[0]) * (width / np.ptp(edges))).clip(0, width - 1).astype(int)
    counts = np.bincount(place + width * part.positive, part.weights, 2 * width).reshape(2, -1)
    return 100 * counts / counts.sum(axis=1, keepdims=True)


def _steps(edges: Floats, heights: Floats, floor: float, style: dict[str, Any]) -> Polygon:
    """Not `Axes.stairs`, which takes longer to find its own extent than to be drawn."""
    outline = np.column_stack([edges.repeat(2), [floor, *heights.repeat(2), floor]])
    paint = {"facecolor": to_rgba(style["color"], 0.35), "edgecolor": style["color"]}
    return Polygon(outline, closed=False, linestyle=style["linestyle"], lw=1.1, **paint)


def _ticks(span: Any, ends: Sequence[float]) -> list[tuple[float, str]]:
    """Round values within `span`: where each lies between the figure's `ends`, and its label."""
    values = MaxNLocator(4).tick_values(*span)
    step = values[1] - values[0]
    inside = [round(value / step) * step for value in values if span[0] <= value <= span[1]]
    return [(np.interp(v, span, ends), re.sub("^-", "−", f"{v:.14g}")) for v in inside]


def run_histogram(title: str, parts: Sequence[Scored], labels: Sequence[str]) -> Figure:
    """One run's parts side by side. Every run draws one, and `Axes` would double the time."""
    figure = Figure((9, 3.9), dpi=110)
    edges, classes = histogram_edges(parts), _classes(labels)
    shares = [_shares(part, edges) for part in parts]
    span = edges[0] - 0.02 * np.ptp(edges), edges[-1] + 0.02 * np.ptp(edges)
    reach, width, floor, roof = (0, 1.05 * np.max(shares)), 0.94 / len(parts), 0.19, 0.8
    strokes = []
    for y, label in _ticks(reach, (floor, roof)):
        strokes.append([(0.065, y), (0.07, y)])
        figure.text(0.06, y, label, ha="right", va="center")
    for index, (part, both) in enumerate(zip(parts, shares, strict=True)):
        left, right = ends = 0.07 + index * width, 0.04 + (index + 1) * width
        for heights, (_, style) in zip(both, classes, strict=True):
            tops = np.interp(heights, reach, (floor, roof))
            figure.add_artist(_steps(np.interp(edges, span, ends), tops, floor, style))
        strokes.append([(left, roof), (left, floor), (right, floor)])
        for x, label in _ticks(span, ends):
            strokes.append([(x, floor), (x, floor - 0.012)])
            figure.text(x, 0.135, label, ha="center")
        middle = (left + right) / 2
        figure.text(middle, 0.82, part.title, ha="center")
        figure.text(middle, 0.075, "score", ha="center")
        if outside := int(((part.scores < edges[0]) | (part.scores > edges[-1])).sum()):
            extent = f"{part.scores.min():.3g} to {part.scores.max():.3g}"
            remark = f"{outside:,} clipped to the end bins; range {extent}"
            figure.text(middle, 0.025, remark, ha="center", size=9, color=GREY)
    figure.add_artist(LineCollection(strokes, color="black", linewidth=0.8))
    figure.text(0.012, 0.5, "% of the class", rotation=90, va="center")
    figure.text(0.07, 0.93, shortened(title, 48), weight="bold")
    for y, (label, style) in zip((0.95, 0.895), classes, strict=True):
        figure.add_artist(Line2D([0.755, 0.785], [y, y], **style))
        figure.text(0.795, y, label, va="center")
    return figure


def ridges(parts: Sequence[Scored], labels: Sequence[str], xlabel: str = "score") -> Figure:
    """Several models' scores, one below another, each on an axis of its own."""
    classes = _classes(labels)
    figure, axes = labelled_rows([p.title for p in parts], 0.85, xlabel, classes)
    for row, part in enumerate(parts):
        edges, floor = histogram_edges([part]), row + 0.76
        both = _shares(part, edges)
        for heights, (_, style) in zip(both, classes, strict=True):
            tops = floor - 0.52 * heights / both.max()
            axes.add_artist(_steps(np.linspace(0, 1, len(edges)), tops, floor, style))
        places, values = zip(*_ticks(edges[[0, -1]], (0, 1)), strict=True)
        axes.hlines(floor, 0, 1, "black", linewidth=0.8)
        axes.vlines(places, floor, floor + 0.04, "black", linewidth=0.8, clip_on=False)
        for place, value in zip(places, values, strict=True):
            axes.text(place, floor + 0.06, value, ha="center", va="top", size=9)
    axes.spines["bottom"].set_visible(False)
    axes.set(xticks=[], xlim=(-0.02, 1.02))
    return figure
