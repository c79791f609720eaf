"""Figures that set several methods side by side."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aucopt.core.arrays import Floats
from aucopt.figures.style import (
    BLUE,
    GREY,
    WIDTH,
    legend_below,
    plain_log_ticks,
    series_style,
    shortened,
)


def differences(rows: Mapping[str, tuple[float, float, float, bool]], baseline: str) -> Figure:
    """Each row is a difference, the ends of its interval and whether it is significant."""
    figure = Figure((WIDTH, 0.9 + 0.3 * len(rows)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(0, color="black", linewidth=0.8)
    for y, (estimate, low, high, significant) in enumerate(rows.values()):
        colour = BLUE if significant else GREY
        axes.plot([low, high], [y, y], color=colour, linewidth=1.8)
        axes.plot(estimate, y, "o", color=colour, mfc=colour if significant else "white")
    axes.set_yticks(range(len(rows)), [shortened(label) for label in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.set_xlabel(f"test AUC minus that of {shortened(baseline, 26)}")
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.grid(axis="x")
    return figure


def roc_curves(fpr: Floats, curves: Mapping[str, Floats]) -> Figure:
    """The curves, and beside them their distance from the mean curve, where they can be seen."""
    figure = Figure((WIDTH, 3.3 + 0.09 * len(curves)), layout="constrained")
    whole, detail = figure.subplots(1, 2)
    whole.plot([0, 1], [0, 1], color=GREY, linewidth=0.7, linestyle=":")
    mean = np.mean(list(curves.values()), axis=0)
    handles = []
    for index, tpr in enumerate(curves.values()):
        style = {**series_style(index), "markevery": (3 + 2 * index, 30), "markersize": 4}
        handles += whole.plot(np.append(0, fpr), np.append(0, tpr), **style)
        detail.plot(fpr, tpr - mean, **style)
    whole.set(xlabel="false-positive rate", ylabel="true-positive rate")
    detail.set(xlabel="false-positive rate", ylabel="difference from the mean curve")
    legend_below(figure, handles, list(curves))
    return figure


def auc_against_time(points: Mapping[str, tuple[float, float]], part: str) -> Figure:
    figure = Figure((WIDTH, 2.9 + 0.09 * len(points)), layout="constrained")
    axes = figure.subplots()
    handles = []
    for index, (seconds, auc) in enumerate(points.values()):
        style = {**series_style(index), "linestyle": "none", "markersize": 8}
        handles += axes.plot(max(seconds, 1e-6), auc, **style)
    axes.set(xscale="log", xlabel="median fit time (seconds)", ylabel=f"{part} AUC")
    plain_log_ticks(axes.xaxis)
    axes.grid()
    legend_below(figure, handles, list(points))
    return figure


def against_setting(
    setting: str, curves: Mapping[str, Floats], levels: Mapping[str, Floats]
) -> Figure:
    """A curve's rows are (setting, test AUC, train AUC, seconds); a level lacks the setting."""
    titles = {1: "test AUC", 2: "train AUC", 3: "fit time (s)"}
    stacked = np.vstack(list(curves.values()))
    columns = [column for column in titles if not np.isnan(stacked[:, column]).all()]
    figure = Figure((WIDTH, 6 + 0.09 * (len(curves) + len(levels))), layout="constrained")
    heights = [2] + [1.2] * (len(columns) - 1)
    stack = figure.subplots(len(columns), sharex=True, height_ratios=heights)
    for axes, column in zip(stack, columns, strict=True):
        handles = []
        for index, curve in enumerate(curves.values()):
            handles += axes.plot(curve[:, 0], curve[:, column], **series_style(index))
        for index, level in enumerate(levels.values(), len(curves)):
            colour = series_style(index)["color"]
            handles.append(axes.axhline(level[column], color=colour, linestyle=":"))
        axes.set_ylabel(titles[column])
        axes.grid()
    axes.set(xlabel=shortened(setting), yscale="log")
    plain_log_ticks(axes.yaxis)
    if 0 < 10 * stacked[:, 0].min() <= stacked[:, 0].max():
        axes.set_xscale("log")
        plain_log_ticks(axes.xaxis)
    legend_below(figure, handles, [*curves, *levels])
    return figure


def coefficients(
    features: Sequence[str], vectors: Mapping[str, Floats], all_labels: Sequence[str]
) -> Figure:
    """A vector's place in `all_labels` gives it the same colour as in the other figures."""
    figure = Figure((WIDTH, 1.2 + 0.3 * len(features) + 0.09 * len(vectors)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(0, color="black", linewidth=0.8)
    rows = np.arange(len(features))
    handles = []
    for index, (label, vector) in enumerate(vectors.items()):
        offset = 0.6 * ((index + 0.5) / len(vectors) - 0.5)
        style = {**series_style(all_labels.index(label)), "linestyle": "none"}
        handles += axes.plot(vector, rows + offset, **style)
    for row in rows[::2]:
        axes.axhspan(row - 0.5, row + 0.5, color="#f0f0f0", zorder=0)
    axes.set_yticks(rows, [shortened(name, 30) for name in features])
    axes.set(ylim=(len(features) - 0.5, -0.5), xlabel="coefficient, in a vector of length 1")
    legend_below(figure, handles, list(vectors))
    return figure


def critical_difference(ranks: Mapping[str, float], cliques: Sequence[tuple[int, int]]) -> Figure:
    """`ranks` ascend. A clique is the first and last of a run that cannot be told apart."""
    figure = Figure((WIDTH, 0.8 + 0.27 * len(ranks) + 0.14 * len(cliques)), layout="constrained")
    axes = figure.subplots()
    values = list(ranks.values())
    top = -0.5 * len(cliques) - 0.8
    for y, rank in enumerate(values):
        axes.plot([0.8, rank, rank], [y, y, top], color=GREY, linewidth=0.8)
        axes.plot(rank, y, "o", color=BLUE)
    for index, (first, last) in enumerate(cliques):
        span = [values[first] - 0.04, values[last] + 0.04]
        axes.plot(span, [top + 0.5 * (index + 1)] * 2, color="black", linewidth=3.5)
    axes.set_yticks(range(len(ranks)), [f"{shortened(k)}  {v:.1f}" for k, v in ranks.items()])
    axes.set(xlim=(0.8, max(values) + 0.5), ylim=(len(ranks) - 0.5, top))
    axes.set_xlabel("mean rank (1 is best)")
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.spines["top"].set_visible(True)
    axes.spines[["left", "bottom"]].set_visible(False)
    return figure
