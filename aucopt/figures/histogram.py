"""Histograms that overlay the scores of the positive rows and of the negative rows."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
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

# The names of the negative and the positive rows, when one class of many is shown.
OWN_AND_OTHERS = ("the others", "its own rows")
_MOST_CLASSES = 8
# The bottom and the top of the plots in a run's histogram, as shares of the figure's height.
_FLOOR, _ROOF = 0.19, 0.8

# A legend's label for each of the two classes, with the style in which that class is drawn.
_ClassStyles = list[tuple[str, dict[str, Any]]]


class Scored(NamedTuple):
    """The data of one histogram: a title, and each row's class, score and weight.

    `training` has the same for the training rows, if they are to be drawn beside these.
    """

    title: str
    positive: Flags
    scores: Floats
    weights: Floats | None
    training: "Scored | None" = None

    @classmethod
    def of(cls, title: str, scored: Scores, training: Scores | None = None) -> "Scored":
        """Return the histogram's data for some scored rows of two classes."""
        beside = cls.of(title, training) if training and training.has_pairs else None
        return cls(title, scored.target.positive, scored.scores, scored.weights, beside)


def of_each_class(
    scored: Scores, names: Sequence[str], training: Scores | None = None
) -> list[Scored]:
    """Prepare a histogram for each class against the rest, from the best AUC to the worst.

    If there are too many classes to show, those kept are evenly spread over that order.
    """
    by_class = {name: scored.of_column(index) for index, name in enumerate(names)}
    aucs = {name: own.measured_by(AUC) for name, own in by_class.items() if own.has_pairs}
    ranked = sorted(aucs, key=lambda name: -aucs[name])
    places = np.linspace(0, len(ranked) - 1, min(len(ranked), _MOST_CLASSES)).round().astype(int)
    shown = []
    for place in places:
        name = ranked[place]
        title = f"{shortened(name, 30)}: AUC {aucs[name]:.3f}"
        beside = training.of_column(names.index(name)) if training else None
        shown.append(Scored.of(title, by_class[name], beside))
    return shown


def _bulk_range(scores: Floats) -> tuple[float, float]:
    """Return the range of the middle 98% of the scores, or as little as 80% if a tail is heavy."""
    p1, p10, p25, p75, p90, p99 = np.percentile(scores, [1, 10, 25, 75, 90, 99])
    fence = 3 * (p75 - p25) or np.inf
    return np.clip(p25 - fence, p1, p10), np.clip(p75 + fence, p90, p99)


def histogram_edges(parts: Sequence[Scored]) -> Floats:
    """Choose bin edges that cover most scores of both classes, and leave out any long tails."""
    scores = np.concatenate([part.scores for part in parts])
    positive = np.concatenate([part.positive for part in parts])
    bulk = np.array([_bulk_range(scores[rows]) for rows in (positive, ~positive)])
    margin = 0.15 * np.ptp(bulk) or np.inf
    low = max(scores.min(), bulk.min() - margin)
    high = min(scores.max(), bulk.max() + margin)
    if high - low <= 1e-12 * abs(high):  # Constant scores still need an axis of some width.
        low -= max(0.5, abs(low))
        high += max(0.5, abs(high))
    n_bins = int(np.clip(1.5 * np.sqrt(len(scores)), 10, 60))
    return np.linspace(low, high, n_bins + 1)


def _class_styles(labels: Sequence[str]) -> _ClassStyles:
    """Return the label and style of the negative and the positive class, in no method's colour."""
    return [
        (f"negative ({shortened(labels[0], 12)})", {"color": "#7f7f7f", "linestyle": "-"}),
        (f"positive ({shortened(labels[1], 12)})", {"color": "#E0002B", "linestyle": "--"}),
    ]


def _percent_by_bin(part: Scored, edges: Floats) -> Floats:
    """Return each class's percentage in each bin. The end bins also take the scores beyond them."""
    n_bins = len(edges) - 1
    bins = ((part.scores - edges[0]) * (n_bins / np.ptp(edges))).clip(0, n_bins - 1).astype(int)
    counts = np.bincount(bins + n_bins * part.positive, part.weights, 2 * n_bins).reshape(2, -1)
    return 100 * counts / counts.sum(axis=1, keepdims=True)


def _step_outline(edges: Floats, heights: Floats, floor: float, style: dict[str, Any]) -> Polygon:
    """Make the filled outline of a histogram. This is much quicker than `Axes.stairs`."""
    outline = np.column_stack([edges.repeat(2), [floor, *heights.repeat(2), floor]])
    paint = {"facecolor": to_rgba(style["color"], 0.35), "edgecolor": style["color"]}
    return Polygon(outline, closed=False, linestyle=style["linestyle"], lw=1.1, **paint)


def _place_ticks(span: Any, ends: Sequence[float], most: int = 4) -> list[tuple[float, str]]:
    """Return the position and label of each tick, for an axis that shows `span` between `ends`."""
    values = MaxNLocator(most).tick_values(*span)
    step = values[1] - values[0]
    inside = [round(value / step) * step for value in values if span[0] <= value <= span[1]]
    return [(np.interp(value, span, ends), re.sub("^-", "−", f"{value:.14g}")) for value in inside]


def run_histogram(title: str, parts: Sequence[Scored], labels: Sequence[str]) -> Figure:
    """Draw one run's score histograms for its training and test rows, side by side.

    Every run draws this figure, and Matplotlib's `Axes` would double its time. So the axes, ticks
    and legend are drawn by hand, in the figure's own coordinates from 0 to 1.
    """
    figure = Figure((9, 3.9), dpi=110)
    edges = histogram_edges(parts)
    classes = _class_styles(labels)
    percents = [_percent_by_bin(part, edges) for part in parts]
    x_span = edges[0] - 0.02 * np.ptp(edges), edges[-1] + 0.02 * np.ptp(edges)
    y_span = 0, 1.05 * np.max(percents)
    width = 0.94 / len(parts)

    axis_lines = []
    for y, label in _place_ticks(y_span, (_FLOOR, _ROOF)):
        axis_lines.append([(0.065, y), (0.07, y)])
        figure.text(0.06, y, label, ha="right", va="center")
    for index, (part, by_class) in enumerate(zip(parts, percents, strict=True)):
        left = 0.07 + index * width
        right = 0.04 + (index + 1) * width
        placed_edges = np.interp(edges, x_span, (left, right))
        for heights, (_, style) in zip(by_class, classes, strict=True):
            tops = np.interp(heights, y_span, (_FLOOR, _ROOF))
            figure.add_artist(_step_outline(placed_edges, tops, _FLOOR, style))
        axis_lines.append([(left, _ROOF), (left, _FLOOR), (right, _FLOOR)])
        for x, label in _place_ticks(x_span, (left, right)):
            axis_lines.append([(x, _FLOOR), (x, _FLOOR - 0.012)])
            figure.text(x, 0.135, label, ha="center")
        _label_plot(figure, (left + right) / 2, part, edges)
    figure.add_artist(LineCollection(axis_lines, color="black", linewidth=0.8))

    figure.text(0.012, 0.5, "% of the class", rotation=90, va="center")
    figure.text(0.07, 0.93, shortened(title, 48), weight="bold")
    for y, (label, style) in zip((0.95, 0.895), classes, strict=True):
        figure.add_artist(Line2D([0.755, 0.785], [y, y], **style))
        figure.text(0.795, y, label, va="center")
    return figure


def _label_plot(figure: Figure, middle: float, part: Scored, edges: Floats) -> None:
    """Write a histogram's title and axis label, and how many scores lie beyond its bins."""
    figure.text(middle, 0.82, part.title, ha="center")
    figure.text(middle, 0.075, "score", ha="center")
    n_outside = int(((part.scores < edges[0]) | (part.scores > edges[-1])).sum())
    if n_outside:
        extent = f"{part.scores.min():.3g} to {part.scores.max():.3g}"
        remark = f"{n_outside:,} clipped to the end bins; range {extent}"
        figure.text(middle, 0.025, remark, ha="center", size=9, color=GREY)


def ridges(parts: Sequence[Scored], labels: Sequence[str], xlabel: str = "score") -> Figure:
    """Draw several score histograms one below another, each on an axis of its own.

    Any training rows are drawn on the left, on the same axis as the test rows on the right.
    """
    classes = _class_styles(labels)
    has_training = any(part.training for part in parts)
    titles = [part.title for part in parts]
    figure, axes = labelled_rows(titles, 0.85, xlabel, classes, above=0.28 if has_training else 0)
    spans = {"training rows": (0.0, 0.47), "test rows": (0.53, 1.0)}
    if has_training:
        for name, span in spans.items():
            axes.text(float(np.mean(span)), -0.2, name, ha="center", va="center", weight="bold")
    for row, part in enumerate(parts):
        placed = [(part, spans["test rows"] if has_training else (0.0, 1.0))]
        if part.training:
            placed.append((part.training, spans["training rows"]))
        _draw_ridge(axes, placed, row + 0.76, classes)
    axes.spines["bottom"].set_visible(False)
    axes.set(xticks=[], xlim=(-0.02, 1.02))
    return figure


def _draw_ridge(
    axes: Axes,
    placed: Sequence[tuple[Scored, tuple[float, float]]],
    floor: float,
    classes: _ClassStyles,
) -> None:
    """Draw one row of histograms with the same bins and scale, each between its two x positions."""
    edges = histogram_edges([part for part, _ in placed])
    percents = [_percent_by_bin(part, edges) for part, _ in placed]
    for (_, span), by_class in zip(placed, percents, strict=True):
        for heights, (_, style) in zip(by_class, classes, strict=True):
            tops = floor - 0.52 * heights / np.max(percents)  # The y axis points downwards.
            axes.add_artist(_step_outline(np.linspace(*span, len(edges)), tops, floor, style))
        ticks = _place_ticks(edges[[0, -1]], span, 4 if len(placed) == 1 else 3)
        places, texts = zip(*ticks, strict=True)
        axes.hlines(floor, *span, "black", linewidth=0.8)
        axes.vlines(places, floor, floor + 0.04, "black", linewidth=0.8, clip_on=False)
        for place, text in zip(places, texts, strict=True):
            axes.text(place, floor + 0.06, text, ha="center", va="top", size=9)
