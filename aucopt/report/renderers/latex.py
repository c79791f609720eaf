"""Rendering a report's main tables for a paper, as plain booktabs that an author can edit."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from aucopt.report.document import Cell, Document, Table, file_word

_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
    "−": "$-$",
    "–": "--",
    "≤": r"$\leq$",
    "▲": r"$\uparrow$",
    "▼": r"$\downarrow$",
    "≈": r"$\approx$",
    "·": r"$\cdot$",
    "†": r"$^\dagger$",
    **{character: f"\\{character}" for character in "&%$#_{}"},
}
# pdfLaTeX can set these with no further package: ASCII, most accents and a few other letters.
_PRINTABLE = re.compile("[ -~]|[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]|[ßæÆøØœŒłŁ]")
# Widths are counted in small digits. A line of 345 points holds `_LINE_WIDTH` of them.
_LINE_WIDTH = 81
_COLUMN_GAP = 2
_WIDEST_COLUMN = 24
_MOST_ROWS = 36
_STARS_EXPLAINED = (
    "Differences are from the baseline. Holm-adjusted p is below 0.05 (*), 0.01 (**) or "
    "0.001 (***); † marks fits that did not converge, or a baseline at fault."
)


def latex(document: Document, study: str, overview: Table | None) -> str:
    """Render a report's main tables as LaTeX floats, cut into parts that fit a page.

    The `overview` comes first, and has the `study`'s name alone as its label.
    """
    tables = [("", overview)] if overview else []
    tables += document.leading.items()
    floats = []
    for title, table in tables:
        for number, part in enumerate(_cut_to_fit_page(_adapt_for_paper(table)), 1):
            words = [file_word(study), file_word(title), str(number) if number > 1 else ""]
            label = "-".join(word for word in words if word)
            floats.append(_render_float(title, part, label))
    return "\n".join([r"% Needs \usepackage{booktabs}.", *floats])


def _adapt_for_paper(table: Table) -> Table:
    """Drop the columns that a paper leaves out, and put stars on the tested differences."""
    caption = table.caption
    if any(cell.significance for row in table.cells for cell in row):
        caption = f"{caption} {_STARS_EXPLAINED}".strip()
    kept = [index for index, column in enumerate(table.columns) if column.in_paper]
    header = [table.header[index] for index in kept]
    rows = [[_with_stars(row[index]) for index in kept] for row in table.cells]
    return replace(table, header=header, rows=rows, caption=caption)


def _with_stars(cell: Cell) -> Cell:
    """Mark a tested difference with stars if it is detected, and a dagger if it is doubted."""
    if cell.significance is None:
        return cell
    mark = _stars(cell.significance.adjusted_p) if cell.significance.is_detected else ""
    if cell.significance.is_doubted:
        mark += "†"
    return replace(cell, mark=mark)


def _stars(adjusted_p: float) -> str:
    """Return one to three stars for a significant p-value."""
    if adjusted_p < 0.001:
        return "***"
    # The stars must agree with the p-value beside them, which is printed with three decimals.
    return "**" if round(adjusted_p, 3) < 0.01 else "*"


def _cut_to_fit_page(table: Table) -> list[Table]:
    """Cut a table into as few parts as fit the width of a line and the height of a page."""
    for most_columns in range(len(table.header), 0, -1):
        parts = table.in_parts(most_columns)
        if all(_fits_a_line(part) for part in parts):
            break
    return [
        replace(part, rows=part.rows[start : start + _MOST_ROWS])
        for part in parts
        for start in range(0, len(part.rows), _MOST_ROWS)
    ]


def _fits_a_line(table: Table) -> bool:
    total = sum(min(width, _WIDEST_COLUMN) + _COLUMN_GAP for width in _column_widths(table))
    return total <= _LINE_WIDTH + _COLUMN_GAP  # No gap follows the last column.


def _column_widths(table: Table) -> list[float]:
    """Estimate the width of each of a table's columns, if no text in it wraps."""
    widths = []
    for heading, cells in zip(table.headings, zip(*table.cells, strict=True), strict=True):
        texts = [heading, *(str(cell) for cell in cells)]
        widths.append(max(_text_width(text) for text in texts))
    return widths


def _text_width(text: str) -> float:
    """Estimate the printed width of a text, in digits. A LaTeX command prints one symbol."""
    return sum(_character_width(piece) if len(piece) == 1 else 1 for piece in _escaped_pieces(text))


def _character_width(character: str) -> float:
    if character in "MW":
        return 2.1
    if character.isupper() or character in "mw":
        return 1.6
    return 0.6 if character in " .,il" else 1


def _render_float(title: str, table: Table, label: str) -> str:
    """Render one table as a LaTeX ``table`` environment, with its caption and label."""
    wraps = [width > _WIDEST_COLUMN for width in _column_widths(table)]
    layout = ""
    for index, is_wrapped in enumerate(wraps):
        if is_wrapped:
            layout += f"p{{{_WIDEST_COLUMN / 2:g}em}}"
        else:
            layout += "l" if index < table.text_columns else "r"
    caption = f"{title}. {table.caption}" if title else table.caption
    caption = " ".join(_escape_with_breaks(caption).split())
    lines = [
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{caption}}}\label{{tab:{label}}}\smallskip",
        rf"\begin{{tabular}}{{@{{}}{layout}@{{}}}}",
        r"\toprule",
        _render_row([Cell(heading) for heading in table.headings], wraps),
        r"\midrule",
        *(_render_row(row, wraps) for row in table.cells),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _render_row(cells: list[Cell], wraps: list[bool]) -> str:
    return " & ".join(map(_render_cell, cells, wraps)) + r" \\"


def _render_cell(cell: Cell, is_wrapped: bool) -> str:
    text = _escape_with_breaks(cell.text) if is_wrapped else _escape(cell.text)
    if cell.is_bold:
        text = rf"\textbf{{{text}}}"
    # Stars and daggers are set as a superscript, and other signs on the line.
    if cell.mark and set(cell.mark) <= {"*", "†"}:
        return text + "$^{" + cell.mark.replace("†", r"\dagger") + "}$"
    return f"{text} {_escape(cell.mark)}".strip()


def _escaped_pieces(text: str) -> Iterator[str]:
    """Yield the LaTeX for each symbol of a text. An unprintable one is spelt as its code point."""
    for character in " ".join(unicodedata.normalize("NFC", text).split()):
        if character in _ESCAPES:
            yield _ESCAPES[character]
        elif _PRINTABLE.fullmatch(unicodedata.normalize("NFD", character)):
            yield character
        else:
            yield from f" U+{ord(character):04X}"


def _escape(text: str) -> str:
    return "".join(_escaped_pieces(text))


def _escape_with_breaks(text: str) -> str:
    """Escape text for LaTeX, and let each long word wrap after every tenth character."""
    words = []
    for word in text.split():
        if _text_width(word) > _WIDEST_COLUMN - 6:
            chunks = [word[start : start + 10] for start in range(0, len(word), 10)]
        else:
            chunks = [word]
        words.append(r"\allowbreak{}".join(_escape(chunk) for chunk in chunks))
    return " ".join(words)
