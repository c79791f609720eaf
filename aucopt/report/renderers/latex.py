"""Rendering a report's main tables for a paper, as plain booktabs that an author can edit."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from aucopt.report.document import Cell, Table, file_word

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
    "‡": r"$^\ddagger$",
    **{character: f"\\{character}" for character in "&%$#_{}"},
}
_SUPERSCRIPTS = {
    "*": "*",
    "≈": r"\approx",
    "†": r"\dagger",
    "‡": r"\ddagger",
    "▲": r"\uparrow",
    "▼": r"\downarrow",
}
# These signs hang in the gap between the columns, so that the digits stay aligned.
_HANGING = ("▲", "▼")
# pdfLaTeX can set these with no further package: ASCII, most accents and a few other letters.
_PRINTABLE = re.compile("[ -~]|[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]|[ßæÆøØœŒłŁ]")
# Widths are counted in small digits. A line of 345 points holds `_LINE_WIDTH` of them.
_LINE_WIDTH = 81
_COLUMN_GAP = 2
_BOLD_WIDENING = 1.16
# Text wraps at the first of these widths, or at the second if the table then fits the line.
_WIDEST_COLUMN, _WIDEST_IF_CRAMPED = 24, 14
# A heading is set in lines of about this width, unless its column is wider anyway.
_HEADING_WIDTH = 9
_MOST_LINES = 36
_STARS_EXPLAINED = (
    "Holm-adjusted p is below 0.05 (*), 0.01 (**) or 0.001 (***); † marks fits that did not "
    "converge, or a baseline at fault."
)
# Text may break after a space or an underscore, before a capital, and within a very long word.
_UNBROKEN_PIECE = re.compile(r"[A-Z]{0,4}[^\s_A-Z]{0,11}[\s_]*")


class _Style(NamedTuple):
    """How tightly a LaTeX table is set: where text wraps, and if deviations go below means."""

    widest: float
    has_spreads_below: bool


_ROOMY_TO_TIGHT = (
    _Style(_WIDEST_COLUMN, False),
    _Style(_WIDEST_COLUMN, True),
    _Style(_WIDEST_IF_CRAMPED, True),
)


def latex(tables: dict[str, Table], study: str) -> str:
    """Render tables, which are given by title, as LaTeX floats in parts that each fit a page.

    A table's label is made of the `study`'s name and its title, which may be empty.
    """
    floats = []
    for title, table in tables.items():
        if not table.in_paper:
            continue
        parts, style = _cut_to_fit_page(_adapt_for_paper(table))
        for number, part in enumerate(parts, 1):
            words = [file_word(study), file_word(title), str(number) if number > 1 else ""]
            label = "-".join(word for word in words if word)
            floats.append(_render_float(title, part, label, style))
    return "\n".join([r"% Needs \usepackage{booktabs}.", *floats])


def _adapt_for_paper(table: Table) -> Table:
    """Drop the columns that a paper leaves out, and put stars on the tested differences."""
    caption = table.caption
    tests = [cell.significance for row in table.cells for cell in row if cell.significance]
    if tests:
        caption = f"{caption} {_STARS_EXPLAINED}".strip()
    if any(test.is_equivalent for test in tests):
        caption += " ≈ marks equivalence: the whole interval lies within the study's margin."
    kept = [index for index, column in enumerate(table.columns) if column.in_paper]
    header = [table.header[index] for index in kept]
    rows = [[_with_stars(row[index]) for index in kept] for row in table.cells]
    text_columns = sum(index < table.text_columns for index in kept)
    return replace(table, header=header, rows=rows, caption=caption, text_columns=text_columns)


def _with_stars(cell: Cell) -> Cell:
    """Mark a tested difference with stars, or the sign of equivalence, and a dagger of doubt."""
    if cell.significance is None:
        return cell
    mark = _stars(cell.significance.adjusted_p) if cell.significance.is_detected else ""
    if cell.significance.is_equivalent:
        mark += "≈"
    if cell.significance.is_doubted:
        mark += "†"
    return replace(cell, mark=mark)


def _stars(adjusted_p: float) -> str:
    """Return one to three stars for a significant p-value."""
    if adjusted_p < 0.001:
        return "***"
    # The stars must agree with the p-value beside them, which is printed with three decimals.
    return "**" if round(adjusted_p, 3) < 0.01 else "*"


def _cut_to_fit_page(table: Table) -> tuple[list[Table], _Style]:
    """Cut a table into as few parts as fit a page, and choose the roomiest style that allows it."""
    parts, style = _cut_to_fit_line(table)
    has_spreads = any(cell.spread for row in table.cells for cell in row)
    most_rows = _MOST_LINES // 2 if has_spreads and style.has_spreads_below else _MOST_LINES
    pages = []
    for part in parts:
        starts = range(0, max(len(part.rows) - part.footer_rows, 1), most_rows)
        for start in starts[:-1]:
            pages.append(replace(part, rows=part.rows[start : start + most_rows], footer_rows=0))
        pages.append(replace(part, rows=part.rows[starts[-1] :]))
    return pages, style


def _cut_to_fit_line(table: Table) -> tuple[list[Table], _Style]:
    for most_columns in range(len(table.header), 0, -1):
        parts = table.in_parts(most_columns)
        for style in _ROOMY_TO_TIGHT:
            if all(_fits_a_line(part, style) for part in parts):
                return parts, style
    return parts, _ROOMY_TO_TIGHT[-1]


def _fits_a_line(table: Table, style: _Style) -> bool:
    widths = [_printed_width(table, index, style) for index in range(len(table.header))]
    return sum(widths) + _COLUMN_GAP * (len(widths) - 1) <= _LINE_WIDTH


def _printed_width(table: Table, index: int, style: _Style) -> float:
    """Estimate the width of a table's column, with its text wrapped and its heading in lines."""
    if _wraps(table, index, style):
        return style.widest
    lines = _heading_lines(table.headings[index], _cells_width(table, index, style))
    return max(_cells_width(table, index, style), *map(_text_width, lines))


def _wraps(table: Table, index: int, style: _Style) -> bool:
    widest = style.widest if index < table.text_columns else _WIDEST_COLUMN
    return _cells_width(table, index, style) > widest


def _cells_width(table: Table, index: int, style: _Style) -> float:
    """Estimate the width of the widest cell in a table's column, if no text in it wraps."""
    widths = []
    for row in table.cells:
        cell = row[index]
        if cell.spread and style.has_spreads_below:
            widths.append(_text_width(cell.spread))
            cell = replace(cell, spread="")
        if cell.mark in _HANGING:
            cell = replace(cell, mark="")
        widths.append(_text_width(str(cell)) * (_BOLD_WIDENING if cell.is_bold else 1))
    return max(widths, default=0)


def _heading_lines(heading: str, column_width: float) -> list[str]:
    """Break a heading into lines that are no wider than its column, as far as its words allow."""
    lines = [""]
    for piece in _UNBROKEN_PIECE.findall(heading):
        is_full = _text_width(lines[-1] + piece) > max(column_width, _HEADING_WIDTH)
        if is_full and lines[-1] and piece:
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines]


def _text_width(text: str) -> float:
    """Estimate the printed width of a text, in digits. A LaTeX command prints one symbol."""
    return sum(map(_symbol_width, _escaped_pieces(text)))


def _symbol_width(symbol: str) -> float:
    if symbol in ("M", "W"):
        return 2.1
    if symbol.isupper() or symbol in ("m", "w", "+", "=", *map(_ESCAPES.get, "±−%")):
        return 1.6
    return 0.6 if symbol in (" ", ".", ",", "i", "l") else 1


def _render_float(title: str, table: Table, label: str, style: _Style) -> str:
    """Render one table as a LaTeX ``table`` environment, with its caption and label."""
    wraps = [_wraps(table, index, style) for index in range(len(table.header))]
    layout, headings = "", []
    for index, heading in enumerate(table.headings):
        side = "l" if index < table.text_columns else "r"
        if wraps[index]:
            layout += f"p{{{style.widest / 2:g}em}}"
            headings.append(_ragged(heading))
        else:
            layout += side
            headings.append(_render_heading(heading, _cells_width(table, index, style), side))
    rows = [_render_row(row, wraps, style) for row in table.cells]
    if table.footer_rows:
        rows.insert(-table.footer_rows, r"\midrule")
    caption = f"{title}. {table.caption}" if title else table.caption
    caption = " ".join(_escape_with_breaks(caption).split())
    lines = [
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{caption}}}\label{{tab:{label}}}\smallskip",
        rf"\begin{{tabular}}{{@{{}}{layout}@{{}}}}",
        r"\toprule",
        " & ".join(headings) + _row_end(wraps),
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _render_heading(heading: str, column_width: float, side: str) -> str:
    lines = [_escape(line) for line in _heading_lines(heading, column_width)]
    if len(lines) == 1:
        return lines[0]
    return rf"\shortstack[{side}]{{" + r"\\".join(lines) + "}"


def _render_row(cells: list[Cell], wraps: list[bool], style: _Style) -> str:
    """Render one row of a table, and below it a row of its spreads if the style puts them there."""
    if not (style.has_spreads_below and any(cell.spread for cell in cells)):
        return " & ".join(map(_render_cell, cells, wraps)) + _row_end(wraps)
    figures = [_render_cell(replace(c, spread=""), w) for c, w in zip(cells, wraps, strict=True)]
    spreads = [rf"{{\scriptsize {_escape(cell.spread)}}}" if cell.spread else "" for cell in cells]
    return " & ".join(figures) + " \\\\[-1pt]\n" + " & ".join(spreads) + r" \\[2pt]"


def _row_end(wraps: list[bool]) -> str:
    """Return the LaTeX command that ends a table's row, which differs if the last cell wraps."""
    return r" \tabularnewline" if wraps[-1] else r" \\"


def _ragged(text: str) -> str:
    """Escape the text of a cell that wraps, and keep LaTeX from stretching its spaces."""
    return rf"\raggedright {_escape_with_breaks(text)}"


def _render_cell(cell: Cell, is_wrapped: bool) -> str:
    text = f"{cell.text} {cell.spread}".strip()
    text = _ragged(text) if is_wrapped else _escape(text)
    if cell.is_bold:
        text = rf"\textbf{{{text}}}"
    if not cell.mark:
        return text
    # Marks of significance are set as a superscript, and other signs on the line.
    if not set(cell.mark) <= _SUPERSCRIPTS.keys():
        return f"{text} {_escape(cell.mark)}"
    mark = "$^{" + "".join(_SUPERSCRIPTS[sign] for sign in cell.mark) + "}$"
    return rf"{text}\rlap{{{mark}}}" if cell.mark in _HANGING else text + mark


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
    """Escape text for LaTeX, and let each long word wrap between its pieces."""
    words = []
    for word in text.split():
        if _text_width(word) > _WIDEST_IF_CRAMPED:
            chunks = list(filter(None, _UNBROKEN_PIECE.findall(word)))
        else:
            chunks = [word]
        words.append(r"\allowbreak{}".join(_escape(chunk) for chunk in chunks))
    return " ".join(words)
