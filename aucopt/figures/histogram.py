"""Positive and negative scores, overlaid."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aucopt.core.arrays import Flags, Floats
from aucopt.figures.style import BLUE, GREY, ORANGE, WIDTH, shortened


class Scored(NamedTuple):
    title: str
    positive: Flags
    scores: Floats
    weights: Floats | None


def _bulk(scores: Floats) -> tuple[float, float]:
    """The middle 98%, less of a heavy tail, but never less than the middle 80%."""
    lowest, low, lower, upper, high, highest = np.percentile(scores, [1, 10, 25, 75, 90, 99])
    fence = 3 * (upper - lower) or np.inf
    return np.clip(lower - fence, lowest, low), np.clip(upper + fence, high, highest)


def bin_edges(parts: Sequence[Scored]) -> Floats:
    """Bins over the bulk of both classes, leaving out tails that would squash it."""
    scores = np.concatenate([part.scores for part in parts])
    positive = np.concatenate([part.positive for part in parts])
    bulk = np.array([_bulk(scores[rows]) for rows in (positive, ~positive)])
    margin = 0.15 * np.ptp(bulk) or np.inf
    low, high = max(scores.min(), bulk.min() - margin), min(scores.max(), bulk.max() + margin)
    if high - low <= 1e-12 * abs(high):
        low, high = low - max(0.5, abs(low)), high + max(0.5, abs(high))
    return np.linspace(low, high, int(np.clip(1.5 * np.sqrt(len(scores)), 10, 60)) + 1)


def _draw(axes: Axes, part: Scored, edges: Floats, labels: Sequence[str]) -> str:
    """Returns a remark on what was clipped."""
    weights = np.ones(len(part.scores)) if part.weights is None else part.weights
    clipped = part.scores.clip(edges[0], edges[-1])
    for rows, colour, label, line in (
        (~part.positive, BLUE, f"negative ({shortened(labels[0], 16)})", "-"),
        (part.positive, ORANGE, f"positive ({shortened(labels[1], 16)})", "--"),
    ):
        counts, _ = np.histogram(clipped[rows], edges, weights=weights[rows])
        axes.stairs(
            100 * counts / counts.sum(), edges, fill=True, label=label, linestyle=line,
            facecolor=to_rgba(colour, 0.35), edgecolor=colour, linewidth=1.1,
        )  # fmt: skip
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.yaxis.set_major_locator(MaxNLocator(4))
    if outside := int((clipped != part.scores).sum()):
        reach = f"{part.scores.min():.3g} to {part.scores.max():.3g}"
        return f"{outside:,} clipped to the end bins; range {reach}"
    return ""


def run_histogram(title: str, parts: Sequence[Scored], labels: Sequence[str]) -> Figure:
    """One run's parts side by side. The layout is fixed, which halves the drawing time."""
    figure = Figure((9, 3.9))
    grid = {"left": 0.07, "right": 0.98, "top": 0.8, "bottom": 0.19, "wspace": 0.08}
    row = figure.subplots(1, len(parts), sharey=True, squeeze=False, gridspec_kw=grid)[0]
    edges = bin_edges(parts)
    for axes, part in zip(row, parts, strict=True):
        remark = _draw(axes, part, edges, labels)
        axes.set_title(part.title, y=1.0)
        axes.set_xlabel("score")
        axes.text(0.5, -0.27, remark, ha="center", size=9, color=GREY, transform=axes.transAxes)
    row[0].set_ylabel("% of the class")
    figure.text(0.07, 0.93, shortened(title, 48), weight="bold")
    figure.legend(*row[0].get_legend_handles_labels(), loc="upper right", ncols=2)
    return figure


def histogram_grid(parts: Sequence[Scored], labels: Sequence[str]) -> Figure:
    """Several models' scores, each on its own axis."""
    n_columns = min(len(parts), 2)
    n_rows = -(-len(parts) // n_columns)
    height = 1.75 * n_rows + 0.4
    figure = Figure((WIDTH, height))
    grid = {"left": 0.09, "right": 0.98, "top": 1 - 0.65 / height, "bottom": 0.5 / height}
    cells = figure.add_gridspec(n_rows, n_columns, hspace=0.8, wspace=0.18, **grid)
    for index, part in enumerate(parts):
        axes = figure.add_subplot(cells[index])
        remark = _draw(axes, part, bin_edges([part]), labels)
        axes.set_title(shortened(part.title, 38), y=1.0)
        axes.set_xlabel(remark or "score", size=8, color=GREY)
        if index % n_columns == 0:
            axes.set_ylabel("% of class")
    figure.legend(*axes.get_legend_handles_labels(), loc="upper center", ncols=2)
    return figure
