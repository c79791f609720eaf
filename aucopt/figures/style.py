"""The shared style of all figures. Labels are plain text, so `$x_1$` is never typeset as maths."""

import io
import math
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import PIL.Image
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, NullLocator

from aucopt.figures.fonts import font_families

# In inches. At this width, text of 10 points is still 10 pixels high on a phone.
WIDTH = 4.5
# The colours start with Okabe and Ito's palette, which stays distinct under colour blindness.
# Others are from Tol's.
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#666666"
_COLOURS = (
    BLUE,
    ORANGE,
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#332288",
    "#882255",
    "#999933",
    "#8C510A",
    "#AA4499",
    "#7A5FFF",
)
N_COLOURS = len(_COLOURS)
_MARKERS = "sD^vPX<>*hp"
_DASHES = ("-", "--", "-.")
_LINE_HEIGHT = 0.19  # In inches.
_DIGIT_WIDTH = 0.64  # As a share of the font's size.
_FONT_ADVICE = (
    "No installed font has some characters of the labels, so figures show them as boxes. "
    "Install one that does, such as Noto Sans CJK, and delete Matplotlib's font cache."
)


class Image(NamedTuple):
    """The bytes of a PNG file, and any warnings for the user that arose while it was drawn."""

    content: bytes
    warnings: list[str]


@contextmanager
def styled() -> Iterator[None]:
    """Apply aucopt's Matplotlib settings to the figures that are drawn inside a `with` block."""
    settings: Any = {
        "text.parse_math": False,
        "text.usetex": False,
        "text.hinting": "no_hinting",
        "font.family": font_families(),
        "font.size": 10,
        "axes.titlesize": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "axes.formatter.use_mathtext": False,
        "figure.autolayout": False,
        "figure.constrained_layout.use": False,
        "grid.color": "#e4e4e4",
        "legend.frameon": False,
        "figure.dpi": 160,
        "pdf.fonttype": 42,
    }
    with matplotlib.rc_context(settings):
        yield


def png_and_pdf(
    draw: Callable[..., Figure], *arguments: Any, **options: Any
) -> tuple[Image, bytes]:
    """Draw a figure once, and encode it both as a PNG image and as a PDF for a paper.

    Scaled to the 3.3 inches of a paper's column, the PDF's text has a size of 7 points.
    """
    buffer = io.BytesIO()
    # Warnings about missing glyphs are left to `png`, which turns them into advice.
    with styled(), warnings.catch_warnings(action="ignore"):
        figure = _with_ticks_apart(draw(*arguments, **options))
        figure.savefig(buffer, format="pdf", metadata={"CreationDate": None})
    return _encoded(lambda: figure), buffer.getvalue()


def png(draw: Callable[..., Figure], *arguments: Any, **options: Any) -> Image:
    """Call a drawing function under aucopt's style, and encode its figure as a PNG image."""
    return _encoded(lambda: _with_ticks_apart(draw(*arguments, **options)))


def _with_ticks_apart(figure: Figure) -> Figure:
    """Thin out the numbers on each x axis of a figure until they no longer run into each other."""
    for axes in figure.axes:
        if isinstance(axes.xaxis.get_major_locator(), FixedLocator | NullLocator):
            continue  # Such ticks name categories, and none may be left out.
        low, high = sorted(axes.get_xlim())
        ticks = [tick for tick in axes.xaxis.get_majorticklocs() if low <= tick <= high]
        if len(ticks) < 2:
            continue
        longest = max(map(len, axes.xaxis.get_major_formatter().format_ticks(ticks)))
        size = axes.xaxis.majorTicks[0].label1.get_fontsize()
        needed = (_DIGIT_WIDTH * longest + 0.3) * float(size) / 72 * figure.dpi
        places = axes.transData.transform([(tick, axes.get_ylim()[0]) for tick in ticks])[:, 0]
        step = math.ceil(needed / abs(np.diff(places)).min())
        if step > 1:
            first = ticks.index(0) % step if 0 in ticks else 0
            axes.set_xticks(ticks[first::step])
    return figure


def _encoded(draw: Callable[[], Figure]) -> Image:
    with styled(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        canvas = FigureCanvasAgg(draw())
        canvas.draw()
    lacks_glyphs = any(re.match("Glyph .* missing from", str(item.message)) for item in caught)
    return Image(_encode_with_palette(canvas), [_FONT_ADVICE] if lacks_glyphs else [])


def _encode_with_palette(canvas: FigureCanvasAgg) -> bytes:
    """Encode a drawn canvas as a PNG of at most 256 colours, which keeps reports small."""
    pixels = PIL.Image.frombytes("RGBA", canvas.get_width_height(), bytes(canvas.buffer_rgba()))
    image = pixels.convert("RGB").quantize(method=PIL.Image.Quantize.FASTOCTREE)
    # Quantising turns the background slightly grey, so its entry is set back to white.
    palette = image.getpalette() or []
    background = 3 * int(image.getpixel((0, 0)))  # type: ignore[arg-type]
    palette[background : background + 3] = [255, 255, 255]
    image.putpalette(palette)
    buffer = io.BytesIO()
    image.save(buffer, "png")
    return buffer.getvalue()


def look(index: int) -> dict[str, Any]:
    """Return the colour, marker and line style for a method's number in the report's palette.

    The baseline has the number −1, and it and its variants below −1 are black. The first 132 others
    differ in colour or marker.
    """
    if index < 0:
        marker = "o" if index == -1 else _MARKERS[index % len(_MARKERS)]
        return {"color": "black", "marker": marker, "linestyle": _DASHES[~index % len(_DASHES)]}
    return {
        "color": _COLOURS[index % len(_COLOURS)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": _DASHES[(index + index // len(_COLOURS)) % len(_DASHES)],
    }


def point_look(index: int) -> dict[str, Any]:
    """Return a method's colour and marker, for points that no line joins."""
    return look(index) | {"linestyle": "none"}


def shortened(text: str, most: int = 52) -> str:
    """Fit a label on one line of at most `most` characters, by cutting out its middle."""
    text = " ".join(text.split())
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[: half - 1]}…{text[-half:]}"


def sheet(
    height: float,
    keys: Sequence[tuple[str, dict[str, Any]]] = (),
    left: float = 0.8,
    title: str = "",
    room_below: float = 0.0,
) -> tuple[Figure, Axes]:
    """Make an empty figure with one set of axes, a title above and a legend below.

    `keys` are the legend's labels, each with its line style. The axes' `height`, their `left`
    margin and any extra `room_below` are in inches. The margins are fixed, because Matplotlib's
    automatic layout would double the time of drawing.
    """
    legend_columns = 2 if all(len(label) <= 23 for label, _ in keys) else 1
    legend_lines = math.ceil(len(keys) / legend_columns)
    below = room_below + (0.65 + _LINE_HEIGHT * legend_lines if keys else 0.55)
    title_lines = [shortened(line, 50) for line in title.splitlines()]
    title_height = _LINE_HEIGHT * len(title_lines) + 0.08 if title_lines else 0
    total = height + below + 0.12 + title_height
    figure = Figure((WIDTH, total))
    if title_lines:
        figure.text(0.5, 1 - 0.08 / total, "\n".join(title_lines), ha="center", va="top")
    axes = figure.add_axes((left / WIDTH, below / total, 1 - (left + 0.25) / WIDTH, height / total))
    if keys:
        figure.legend(
            [Line2D([], [], markersize=5, linewidth=1.3, **style) for _, style in keys],
            [shortened(label, 50) for label, _ in keys],
            loc="lower left",
            ncols=legend_columns,
            labelspacing=0.36,
            columnspacing=1,
            handletextpad=0.5,
            borderaxespad=0.2,
        )
    return figure, axes


def log_ticks(axis: Any, most: int = 7) -> None:
    """Put plain-text ticks on a logarithmic axis, since Matplotlib's own need maths typesetting."""
    low, high = axis.get_view_interval()
    if high < 60 * low and most > 5:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=20))
    else:
        axis.set_major_locator(LogLocator(subs=(1,), numticks=most))
    # If any label would be too long in full, the whole axis uses powers of ten.
    needs_powers = low < 1e-3 or high > 3e4
    axis.set_major_formatter(FuncFormatter(_format_as_power if needs_powers else _format_in_full))
    axis.set_minor_locator(NullLocator())


def _format_in_full(value: float, _: Any) -> str:
    return f"{value:,g}"


def _format_as_power(value: float, _: Any) -> str:
    factor, power = f"{value:.0e}".split("e")
    raised = str(int(power)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"10{raised}" if factor == "1" else f"{factor}×10{raised}"
