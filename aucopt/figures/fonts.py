"""The fonts of all figures."""

import io
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager

from aucopt.core.files import write_whole

_CJK_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Noto Sans SC",
    "Source Han Sans SC",
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    "Droid Sans Fallback",
    "Arial Unicode MS",
)
_FAMILY = "DejaVu Sans"
_SMALL_FAMILY = "DejaVu Sans, usual characters"
_USUAL_CHARACTERS = "".join(map(chr, range(32, 256))) + "−–…≤≥⁻⁰⁴⁵⁶⁷⁸⁹"


@cache
def font_families() -> list[str]:
    """Return the fonts to try in turn, with one for Chinese and Japanese if that is installed."""
    manager = font_manager.fontManager
    installed = {font.name for font in manager.ttflist}
    for weight in ("normal", "bold"):
        entry = font_manager.FontEntry(
            fname=str(_small_font(weight)),
            name=_SMALL_FAMILY,
            weight=font_manager.weight_dict[weight],
            size="scalable",
        )
        manager.ttflist.append(entry)
    fallbacks = [name for name in _CJK_FONTS if name in installed]
    return [_SMALL_FAMILY, _FAMILY, *fallbacks[:1]]


def _small_font(weight: str) -> Path:
    """Return a file in Matplotlib's cache with only the usual characters of the default font.

    A PDF embeds the characters that it uses. Cutting those out of the whole font would take three
    times as long as drawing the figure.
    """
    file = Path(matplotlib.get_cachedir(), f"aucopt-{matplotlib.__version__}-{weight}.ttf")
    if not file.exists():
        from fontTools import subset

        whole = font_manager.findfont(font_manager.FontProperties([_FAMILY], weight=weight))
        options = subset.Options(glyph_names=True, name_IDs=["*"], legacy_kern=True)
        options.drop_tables += ["FFTM", "MATH"]
        cutter = subset.Subsetter(options)
        cutter.populate(text=_USUAL_CHARACTERS)
        content = io.BytesIO()
        with subset.load_font(str(whole), options) as font:
            cutter.subset(font)
            font.save(content)
        write_whole(file, content.getvalue())
    return file
