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
    for title, table in document.leading.items():
        text = _render_table(table)
        # A grid that has grown too wide for the terminal is left to the full report.
        is_too_wide = max(len(line) for line in text.splitlines()) > _WIDEST_TABLE
        if not (table.grows_wide and is_too_wide):
            parts.append(f"{title}\n{text}")
    for paragraph in (*document.paragraphs, *document.notes):
        parts.append(textwrap.fill(paragraph, _TEXT_WIDTH, break_on_hyphens=False))
    return plain_signs("\n" + "\n\n".join(parts)).translate(_ASCII_SIGNS)


def _render_table(table: Table) -> str:
    """Align a table's first column to the left and its others to the right, above its caption."""
    rows = [[plain_signs(str(cell)) for cell in row] for row in [table.headings, *table.rows]]
    widths = [max(len(text) for text in column) for column in zip(*rows, strict=True)]
    lines = []
    for first, *others in rows:
        aligned = [text.rjust(width) for text, width in zip(others, widths[1:], strict=True)]
        lines.append("  ".join([first.ljust(widths[0]), *aligned]).rstrip())
    return "\n".join([*lines, *textwrap.wrap(table.caption, _TEXT_WIDTH)])
