"""The leading tables for a paper. They need booktabs alone, and never outgrow the text width."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from aucopt.report.document import Cell, Document, Table

_SPELLINGS = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}",
    "*": "{*}", "±": r"$\pm$", "−": "$-$", "–": "--", "≤": r"$\leq$", "▲": r"$\uparrow$",
    "▼": r"$\downarrow$", "≈": r"$\approx$", "·": r"$\cdot$", "†": r"$^\dagger$",
    **{c: f"\\{c}" for c in "&%$#_{}"},
}  # fmt: skip
# What pdfLaTeX sets with no further package: ASCII, most accents and a few letters.
_PRINTABLE = re.compile("[ -~]|[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]|[ßæÆøØœŒłŁ]")
# A line of 345 points holds this many small characters, counting gaps and marks.
_CAPACITY, _GAP, _MARKS = 84, 1, 3
_MOST_ROWS = 36


def _pieces(text: str) -> Iterator[str]:
    for character in " ".join(unicodedata.normalize("NFC", text).split()):
        if character in _SPELLINGS:
            yield _SPELLINGS[character]
        elif _PRINTABLE.fullmatch(unicodedata.normalize("NFD", character)):
            yield character
        else:
            yield from f" U+{ord(character):04X}"


def _text(text: str, most: float = 40) -> str:
    """A word may break after an underscore, and wherever it would outgrow `most` characters."""
    spelt, run = [], 0.0
    for piece in _pieces(text):
        size = 2.2 if piece in ("M", "W") else 1.7 if piece.isupper() or piece in ("m", "w") else 1
        if piece != " " and run + size > most:
            spelt.append(r"\allowbreak{}")
            run = 0
        run = 0 if piece in (" ", r"\_") else run + size
        spelt.append(piece + (r"\allowbreak{}" if piece == "\\_" else ""))
    return "".join(spelt)


def _needs(table: Table) -> list[int]:
    """The fewest characters for each column: a figure with its marks, or half a phrase."""
    needs = []
    for name, column in zip(table.header, zip(*table.cells, strict=True), strict=True):
        halves = [len(c.text) // 2 + 2 if " " in c.text else len(c.text) + 1 for c in column]
        word = max(map(len, re.split("[ _]", name)))
        marks = _MARKS * any(cell.mark for cell in column)
        needs.append(min(max(*halves, word, 7), 11) + marks)
    return [14] * table.text_columns + needs[table.text_columns :]


def _widths(table: Table) -> list[float]:
    """Room to spare goes to the columns that would wrap."""
    needs = _needs(table)
    spare = max(_CAPACITY - sum(needs) - _GAP * len(needs), 0)
    longest = [max(len(cell.text) for cell in column) for column in zip(*table.cells, strict=True)]
    wants = [max(min(most + 2, 30) - need, 1) for most, need in zip(longest, needs, strict=True)]
    share = min(spare / sum(wants), 1)
    return [need + share * want for need, want in zip(needs, wants, strict=True)]


def _float(title: str, table: Table) -> str:
    needs = _widths(table)
    total = sum(needs) + _GAP * len(needs)
    marked = [any(cell.mark for cell in column) for column in zip(*table.cells, strict=True)]

    def box(cell: Cell, index: int, anchor: str) -> str:
        side = "raggedright" if index < table.text_columns else "raggedleft"
        content = _text(cell.text, needs[index])
        if marked[index] and anchor == "t":
            content += rf"\makebox[1.5em][l]{{\,{_text(cell.mark)}}}"
        width = needs[index] / max(total, _CAPACITY)
        return rf"\parbox[{anchor}]{{{width:.3f}\linewidth}}{{\{side}\strut {content}\strut}}"

    def line(cells: list[Cell], anchor: str = "t") -> str:
        return " & ".join(box(cell, k, anchor) for k, cell in enumerate(cells)) + r" \\"

    gap = 0.9 * _GAP / max(total, _CAPACITY)
    columns = rf"@{{\hspace{{{gap:.3f}\linewidth}}}}".join("l" * len(needs))
    caption = _text(f"{title}. {table.caption}".strip())
    return "\n".join(
        [r"\begin{table}", r"\centering\scriptsize", rf"\caption{{{caption}}}\smallskip",
         rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}", r"\toprule",
         line([*map(Cell, table.header)], "b"), r"\midrule", *map(line, table.cells),
         r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
    )  # fmt: skip


def _fitting_parts(table: Table) -> list[Table]:
    for most in range(len(table.header), 0, -1):
        parts = table.in_parts(most)
        if all(sum(_needs(part)) + _GAP * len(part.header) <= _CAPACITY + 6 for part in parts):
            break
    return [
        replace(part, rows=part.rows[start : start + _MOST_ROWS])
        for part in parts
        for start in range(0, len(part.rows), _MOST_ROWS)
    ]


def latex(document: Document) -> str:
    floats = [
        _float(k, part) for k, table in document.leading.items() for part in _fitting_parts(table)
    ]
    return "\n".join([r"% Needs \usepackage{booktabs}.", *floats])
