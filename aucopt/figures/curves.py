"""Figures with a line or a point for each method."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aucopt.figures.style import GREY, log_ticks, look, point_look, sheet, shortened


class Series(NamedTuple):
    """`low` and `high` are the ends of intervals. With no `x`, the one `y` is a level line."""

    label: str
    look: int
    x: Any
    y: Any
    low: Any = None
    high: Any = None


def curves(
    series: Sequence[Series],
    xlabel: str,
    ylabel: str,
    *,
    log: str = "",
    guide: str | None = None,
    ticks: Sequence[str] = (),
    title: str = "",
) -> Figure:
    """`log` names the logarithmic axes, and `ticks` the places 0, 1, ….

    `guide` is "zero" or "diagonal".
    """
    styles = [_style(one) for one in series]
    keys = [(one.label, style) for one, style in zip(series, styles, strict=True)]
    labels = [shortened(tick, 28) for tick in ticks]
    longest = max(map(len, labels), default=0)
    is_crowded = len(labels) * (2 + longest) > 44
    # Labels that stand at 45° need room below, and the first one to the left.
    reach = 0.05 * longest * is_crowded
    left = max(0.8, 0.05 * len(labels[0])) if is_crowded else 0.8
    figure, axes = sheet(2.5, keys, left, title, reach)
    axes.set(xscale="log" if "x" in log else "linear", yscale="log" if "y" in log else "linear")
    faint: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "ls": ":"}
    if guide == "zero":
        axes.axhline(0, **faint)
    elif guide == "diagonal":
        axes.axline((0, 0), slope=1, **faint)
    for index, (one, style) in enumerate(zip(series, styles, strict=True)):
        if one.x is None:
            axes.axhline(one.y, **style, linewidth=1.3, markersize=5, clip_on=False)
            continue
        every = (3 * index % 25, len(one.x) // 4) if len(one.x) > 30 else 1
        axes.plot(
            one.x,
            one.y,
            **style,
            linewidth=1.3,
            markersize=5 if len(one.x) > 1 else 7,
            markevery=every,
        )
        if one.low is not None:
            axes.vlines(one.x, one.low, one.high, style["color"], linewidth=0.8, alpha=0.6)
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if name in log:
            log_ticks(axis)
        else:
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if ticks:
        slant: dict[str, Any] = {
            "rotation": 45,
            "size": 8,
            "ha": "right",
            "rotation_mode": "anchor",
        }
        axes.set_xticks(np.arange(len(ticks)), labels, **(slant if is_crowded else {}))
    axes.set_xlabel(shortened(xlabel, 46))
    box = axes.get_position()
    figure.text(0.008, (box.y0 + box.y1) / 2, shortened(ylabel, 34), rotation=90, va="center")
    axes.grid()
    return figure


def _style(one: Series) -> dict[str, Any]:
    if one.x is None:
        return look(one.look) | {"linestyle": ":"}
    return point_look(one.look) if len(one.x) == 1 else look(one.look)
