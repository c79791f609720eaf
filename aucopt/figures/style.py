"""One look for every figure. Labels are plain text: `$x_1$` is never typeset."""

import io
import math
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import matplotlib
import PIL.Image
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

# In inches. At this width, text of 10 points is still 10 pixels high on a phone.
WIDTH = 4.5
# Okabe and Ito's palette, which stays distinct under colour blindness, and others of Tol's.
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#666666"
_COLOURS = (
    BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#882255", "#999933",
    "#8C510A", "#AA4499", "#7A5FFF",
)  # fmt: skip
N_COLOURS = len(_COLOURS)
_MARKERS = "sD^vPX<>*hp"
_DASHES = ("-", "--", "-.")
_CJK_FONTS = (
    "Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans SC", "Source Han Sans SC", "PingFang SC",
    "Hiragino Sans GB", "Microsoft YaHei", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei",
    "Droid Sans Fallback", "Arial Unicode MS",
)  # fmt: skip
_LINE = 0.19


class Image(NamedTuple):
    content: bytes
    warnings: list[str]


@cache
def _fonts() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *[name for name in _CJK_FONTS if name in installed][:1]]


@contextmanager
def styled() -> Iterator[None]:
    settings: Any = {
        "text.parse_math": False,
        "text.usetex": False,
        "text.hinting": "no_hinting",
        "font.family": _fonts(),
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
    """At the 3.3 inches of a paper's column, the PDF's text has 7 points."""
    buffer = io.BytesIO()
    with styled(), warnings.catch_warnings(action="ignore"):  # `png` tells of missing glyphs.
        figure = draw(*arguments, **options)
        figure.savefig(buffer, format="pdf", metadata={"CreationDate": None})
    return png(lambda: figure), buffer.getvalue()


def png(draw: Callable[..., Figure], *arguments: Any, **options: Any) -> Image:
    """Draw a figure in the house style and encode it, with a palette to keep reports small."""
    with styled(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        canvas = FigureCanvasAgg(draw(*arguments, **options))
        canvas.draw()
    pixels = PIL.Image.frombytes("RGBA", canvas.get_width_height(), bytes(canvas.buffer_rgba()))
    image = pixels.convert("RGB").quantize(method=PIL.Image.Quantize.FASTOCTREE)
    palette = image.getpalette() or []
    white = 3 * int(image.getpixel((0, 0)))  # type: ignore[arg-type]
    palette[white : white + 3] = [255, 255, 255]  # Quantising greys the background.
    image.putpalette(palette)
    buffer = io.BytesIO()
    image.save(buffer, "png")
    lacking = any(re.match("Glyph .* missing from", str(found.message)) for found in caught)
    advice = (
        "No installed font has some characters of the labels, so figures show them as boxes. "
        "Install one that does, such as Noto Sans CJK, and delete Matplotlib's font cache."
    )
    return Image(buffer.getvalue(), ([advice] if lacking else []))


def look(index: int) -> dict[str, Any]:
    """How a method is drawn, the baseline's being −1. The first 132 differ in colour or marker."""
    if index < 0:
        return {"color": "black", "marker": "o", "linestyle": "-"}
    return {
        "color": _COLOURS[index % len(_COLOURS)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": _DASHES[index % len(_DASHES)],
    }


def point_look(index: int) -> dict[str, Any]:
    """For points that no line joins."""
    return look(index) | {"linestyle": "none"}


def shortened(text: str, most: int = 52) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-(most // 2) :]}"


def sheet(
    height: float,
    keys: Sequence[tuple[str, dict[str, Any]]] = (),
    left: float = 0.8,
    title: str = "",
    room_below: float = 0.0,
) -> tuple[Figure, Axes]:
    """Axes of that height above a legend of `keys`. Fixed margins halve the drawing time."""
    columns = 2 if all(len(label) <= 23 for label, _ in keys) else 1
    below = room_below + (0.65 + _LINE * math.ceil(len(keys) / columns) if keys else 0.55)
    heading = [shortened(line, 50) for line in title.splitlines()]
    total = height + below + 0.12 + (_LINE * len(heading) + 0.08 if heading else 0)
    figure = Figure((WIDTH, total))
    if heading:
        figure.text(0.5, 1 - 0.08 / total, "\n".join(heading), ha="center", va="top")
    axes = figure.add_axes((left / WIDTH, below / total, 1 - (left + 0.25) / WIDTH, height / total))
    if keys:
        handles = [Line2D([], [], markersize=5, linewidth=1.3, **style) for _, style in keys]
        figure.legend(
            handles, [shortened(label, 50) for label, _ in keys], loc="lower left", ncols=columns,
            labelspacing=0.36, columnspacing=1, handletextpad=0.5, borderaxespad=0.2,
        )  # fmt: skip
    return figure, axes


def log_ticks(axis: Any) -> None:
    """Matplotlib's own log labels are maths, which is switched off here."""
    low, high = axis.get_view_interval()
    steps = (1, 2, 5) if high < 60 * low else (1,)
    axis.set_major_locator(LogLocator(subs=steps, numticks=7 if len(steps) == 1 else 20))
    is_long = low < 1e-3 or high > 3e4  # One spelling for the whole axis.
    axis.set_major_formatter(FuncFormatter(_as_a_power if is_long else _in_full))
    axis.set_minor_locator(NullLocator())


def _in_full(value: float, _: Any) -> str:
    return f"{value:,g}"


def _as_a_power(value: float, _: Any) -> str:
    factor, power = f"{value:.0e}".split("e")
    raised = str(int(power)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"10{raised}" if factor == "1" else f"{factor}×10{raised}"
