"""The answer, for a console."""

import textwrap

from aucopt.core.terminal import plain_signs
from aucopt.report.document import Document, Table

_WIDTH = 120
_SIGNS = str.maketrans({"▲": "^", "▼": "v", "≈": "=", "·": ".", "†": "!"})


def _table(table: Table) -> str:
    lines = [[plain_signs(str(cell)) for cell in row] for row in [table.headings, *table.rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    set_lines = [
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
        for first, *rest in lines
    ]
    return "\n".join([*set_lines, *textwrap.wrap(table.caption, 100)])


def terminal(document: Document) -> str:
    """A table of marks that would wrap is left to the report."""
    shown = [(title, table, _table(table)) for title, table in document.leading.items()]
    parts = [
        f"{title}\n{text}"
        for title, table, text in shown
        if not table.caption or max(map(len, text.splitlines())) <= _WIDTH
    ]
    sentences = (*document.paragraphs, *document.notes)
    parts += [textwrap.fill(text, 100, break_on_hyphens=False) for text in sentences]
    return plain_signs("\n" + "\n\n".join(parts)).translate(_SIGNS)
