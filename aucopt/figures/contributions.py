"""What each column adds to a score, in small panels that share one scale."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from aucopt.core.arrays import Floats
from aucopt.figures.style import GREY, WIDTH, look, shortened


class Shape(NamedTuple):
    """`curve` runs along `values` and `effects` along `levels`; each has a line for each split."""

    column: str
    values: Floats
    curve: Floats
    levels: list[str]
    effects: Floats


def contributions(shapes: Sequence[Shape], method: int) -> Figure:
    """A number's curve is drawn upwards. Categories and codes are rows, drawn sideways."""
    style = look(method)
    colour = style["color"]
    every = np.concatenate([[0], *(part.ravel() for s in shapes for part in (s.curve, s.effects))])
    limits = every.min() - 0.06 * np.ptp(every), every.max() + 0.06 * np.ptp(every)
    panels = [(s, True, 0.95) for s in shapes if len(s.values)]
    panels += [(s, False, 0.19 * len(s.levels) + 0.05) for s in shapes if s.levels]
    panels.sort(key=lambda panel: [s.column for s in shapes].index(panel[0].column))
    total = top = sum(height + 0.62 for *_, height in panels)
    figure = Figure((WIDTH, total))
    for shape, is_curve, height in panels:
        left, top = 0.7 if is_curve else 1.6, top - height - 0.62
        axes = figure.add_axes(
            (left / WIDTH, (top + 0.32) / total, 1 - (left + 0.3) / WIDTH, height / total)
        )
        title = shortened(shape.column, 36) + (
            ", off the curve" if not is_curve and len(shape.values) > 0 else ""
        )
        figure.text(0.02, (top + height + 0.39) / total, title, weight="bold")
        axes.xaxis.set_major_locator(MaxNLocator(4))
        if is_curve:
            axes.axhline(0, color=GREY, linewidth=0.7)
            axes.fill_between(
                shape.values, shape.curve.min(0), shape.curve.max(0), color=colour, alpha=0.2, lw=0
            )
            axes.plot(shape.values, shape.curve.mean(0), color=colour)
            axes.set_ylim(limits)
            axes.yaxis.set_major_locator(MaxNLocator(3))
            axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.7g}"))
        else:
            rows = np.arange(len(shape.levels))
            axes.axvline(0, color=GREY, linewidth=0.7)
            axes.hlines(rows, shape.effects.min(0), shape.effects.max(0), colour)
            axes.plot(shape.effects.mean(0), rows, style["marker"], color=colour, markersize=4.5)
            axes.set_yticks(rows, [shortened(level, 18) for level in shape.levels])
            axes.set(xlim=limits, ylim=(len(rows) - 0.4, -0.6))
    return figure
