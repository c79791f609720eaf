"""The leading tables for a paper: plain booktabs, for an author to edit."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from aucopt.report.document import Cell, Document, Table, file_word

_SPELLINGS = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}",
    "*": "{*}", "±": r"$\pm$", "−": "$-$", "–": "--", "≤": r"$\leq$", "▲": r"$\uparrow$",
    "▼": r"$\downarrow$", "≈": r"$\approx$", "·": r"$\cdot$", "†": r"$^\dagger$",
    **{c: f"\\{c}" for c in "&%$#_{}"},
}  # fmt: skip
# What pdfLaTeX sets with no further package: ASCII, most accents and a few letters.
_PRINTABLE = re.compile("[ -~]|[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]|[ßæÆøØœŒłŁ]")
# A line of 345 points holds this many small characters, and a gap takes two.
_CAPACITY, _GAP, _WIDEST_TEXT = 81, 2, 24
_STARS_EXPLAINED = (
    "Differences are from the baseline. Holm-adjusted p is below 0.05 (*), 0.01 (**) or "
    "0.001 (***); † marks fits that did not converge, or a baseline at fault."
)
_MOST_ROWS = 36


def _pieces(text: str) -> Iterator[str]:
    for character in " ".join(unicodedata.normalize("NFC", text).split()):
        if character in _SPELLINGS:
            yield _SPELLINGS[character]
        elif _PRINTABLE.fullmatch(unicodedata.normalize("NFD", character)):
            yield character
        else:
            yield from f" U+{ord(character):04X}"


def _text(text: str) -> str:
    return "".join(_pieces(text))


def _breakable(text: str) -> str:
    """For a column that wraps: a long word may break after every tenth character."""
    return " ".join(
        r"\allowbreak{}".join(_text(word[k : k + 10]) for k in range(0, len(word), 10))
        if _width(word) > _WIDEST_TEXT - 6
        else _text(word)
        for word in text.split()
    )


def _width(text: str) -> float:
    """In digits. A letter that must be spelt out takes eight."""
    shown = "".join(piece if len(piece) == 1 else "x" for piece in _pieces(text))
    return sum(
        2.1 if c in "MW" else 1.6 if c.isupper() or c in "mw" else 0.6 if c in " .,il" else 1
        for c in shown
    )


def _for_a_paper(table: Table) -> Table:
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


def _widths(table: Table) -> list[float]:
    """What each column would take if nothing wrapped."""
    columns = zip(table.headings, zip(*table.cells, strict=True), strict=True)
    return [max(_width(name), *(_width(str(cell)) for cell in cells)) for name, cells in columns]


def _cell(cell: Cell, wraps: bool) -> str:
    text = _breakable(cell.text) if wraps else _text(cell.text)
    text = rf"\textbf{{{text}}}" if cell.is_bold else text
    if set(cell.mark) <= {"*", "†"} and cell.mark:
        return text + "$^{" + cell.mark.replace("†", r"\dagger") + "}$"
    return f"{text} {_text(cell.mark)}".strip()


def _float(title: str, table: Table, label: str) -> str:
    wraps = [width > _WIDEST_TEXT for width in _widths(table)]
    sides = ["l" if k < table.text_columns else "r" for k in range(len(wraps))]
    layout = [
        f"p{{{_WIDEST_TEXT / 2:g}em}}" if wrap else side
        for side, wrap in zip(sides, wraps, strict=True)
    ]

    def line(cells: list[Cell]) -> str:
        return " & ".join(map(_cell, cells, wraps)) + r" \\"

    caption = " ".join(_breakable(f"{title}. {table.caption}" if title else table.caption).split())
    lines = [r"\begin{table}", r"\centering\footnotesize\setlength{\tabcolsep}{4pt}"]
    lines += [
        rf"\caption{{{caption}}}\label{{tab:{label}}}\smallskip",
        rf"\begin{{tabular}}{{@{{}}{''.join(layout)}@{{}}}}",
    ]
    lines += [r"\toprule", line([*map(Cell, table.headings)]), r"\midrule", *map(line, table.cells)]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def _fitting_parts(table: Table) -> list[Table]:
    def fits(part: Table) -> bool:
        return sum(min(width, _WIDEST_TEXT) + _GAP for width in _widths(part)) <= _CAPACITY + _GAP

    for most in range(len(table.header), 0, -1):
        parts = table.in_parts(most)
        if all(map(fits, parts)):
            break
    return [
        replace(part, rows=part.rows[start : start + _MOST_ROWS])
        for part in parts
        for start in range(0, len(part.rows), _MOST_ROWS)
    ]


def latex(document: Document, study: str, overview: Table | None) -> str:
    """The `overview` comes first, under the study's own label."""
    tables = [("", overview)] if overview else []
    floats = []
    for title, table in [*tables, *document.leading.items()]:
        for number, part in enumerate(_fitting_parts(_for_a_paper(table)), 1):
            words = [file_word(study), file_word(title), str(number) * (number > 1)]
            floats.append(_float(title, part, "-".join(filter(None, words))))
    return "\n".join([r"% Needs \usepackage{booktabs}.", *floats])
