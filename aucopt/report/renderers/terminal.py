"""Rendering a report's answer and main tables as plain text for the terminal."""

import textwrap

from aucopt.core.terminal import plain_signs
from aucopt.report.document import Document, Table

_WIDEST_TABLE = 120
_TEXT_WIDTH = 100
_ASCII_SIGNS = str.maketrans({"▲": "^", "▼": "v", "≈": "=", "·": ".", "†": "!"})


def terminal(document: Document) -> str:
    """Render a report's main tables, answer and notes as plain text."""
    parts = []
    # A grid that has grown too wide for the terminal is left to the full report.
    tables = document.leading
    shown = {title: t for title, t in tables.items() if not t.grows_wide or _fits_the_screen(t)}
    for title, table in shown.items():
        parts.append(f"{title}\n{_render_table(table)}")
    if tables and not shown:
        title, table = next(iter(tables.items()))
        parts.append(f"{title}\n" + "\n\n".join(map(_render_table, _cut_to_fit(table))))
    for paragraph in (*document.paragraphs, *document.notes):
        parts.append(textwrap.fill(paragraph, _TEXT_WIDTH, break_on_hyphens=False))
    return plain_signs("\n" + "\n\n".join(parts)).translate(_ASCII_SIGNS)


def _fits_the_screen(table: Table) -> bool:
    return max(len(line) for line in _render_table(table).splitlines()) <= _WIDEST_TABLE


def _cut_to_fit(table: Table) -> list[Table]:
    """Cut a wide table into as few parts as fit the terminal, each with some of its columns."""
    for most_columns in range(len(table.header), 1, -1):
        parts = table.in_parts(most_columns)
        if all(map(_fits_the_screen, parts)):
            return parts
    return table.in_parts(1)


def _render_table(table: Table) -> str:
    """Align a table's first column to the left and its others to the right, above its caption."""
    rows = [[plain_signs(str(cell)) for cell in row] for row in [table.headings, *table.rows]]
    widths = [max(len(text) for text in column) for column in zip(*rows, strict=True)]
    lines = []
    for first, *others in rows:
        aligned = [text.rjust(width) for text, width in zip(others, widths[1:], strict=True)]
        lines.append("  ".join([first.ljust(widths[0]), *aligned]).rstrip())
    return "\n".join([*lines, *textwrap.wrap(table.caption, _TEXT_WIDTH)])
