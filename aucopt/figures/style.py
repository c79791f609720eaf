"""One look for every figure. Labels are plain text: `$x_1$` is never typeset."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter
from PIL import Image

WIDTH = 7.0
# Okabe and Ito's palette, which stays distinct under colour blindness.
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#666666"
_COLOURS = (BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vPX<>*hp"
_CJK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei")


@cache
def _fonts() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *[name for name in _CJK_FONTS if name in installed][:1]]


@contextmanager
def _styled() -> Iterator[None]:
    settings: Any = {
        "text.parse_math": False,
        "font.family": _fonts(),
        "font.size": 10,
        "axes.titlesize": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "grid.color": "#e4e4e4",
        "legend.frameon": False,
        "legend.fontsize": 9,
        "figure.dpi": 130,
    }
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def png(draw: Callable[..., Figure], *arguments: Any, **options: Any) -> bytes:
    """Draw a figure in the house style and encode it, with a palette to keep reports small."""
    with _styled():
        canvas = FigureCanvasAgg(draw(*arguments, **options))
        canvas.draw()
    pixels = Image.frombytes("RGBA", canvas.get_width_height(), bytes(canvas.buffer_rgba()))
    image = pixels.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
    palette = image.getpalette() or []
    white = 3 * int(image.getpixel((0, 0)))  # type: ignore[arg-type]
    palette[white : white + 3] = [255, 255, 255]  # Quantising greys the background.
    image.putpalette(palette)
    buffer = io.BytesIO()
    image.save(buffer, "png")
    return buffer.getvalue()


def series_style(index: int) -> dict[str, Any]:
    return {
        "color": _COLOURS[index % len(_COLOURS)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": "-" if index < len(_COLOURS) else "--",
        "markersize": 5,
        "linewidth": 1.3,
    }


def shortened(text: str, most: int = 42) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-(most // 2) :]}"


def legend_below(figure: Figure, handles: Sequence[Any], labels: Sequence[str]) -> None:
    columns = 3 if max(map(len, labels)) <= 24 else 2
    names = [shortened(label) for label in labels]
    figure.legend(handles, names, loc="outside lower center", ncols=columns)


def plain_log_ticks(axis: Any) -> None:
    """Matplotlib's own log labels are maths, which is switched off here."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    low, high = axis.get_view_interval()
    few_decades = FuncFormatter(lambda v, _: f"{v:g}" if f"{v:e}"[0] in "235" else "")
    axis.set_minor_formatter(few_decades if high < 30 * low else NullFormatter())
