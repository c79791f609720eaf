"""Rendering a report as Markdown, to be read in a repository."""

import re
from collections.abc import Sequence

from aucopt.report.document import Block, Bullets, Chart, Code, Document, Section, Table

# The characters that Markdown would take for markup or a link. An underscore inside a word is not
# markup, and is common in names, so it is left alone.
_MARKUP = re.compile(r"[\\`*\[\]|~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+](?= )")


def markdown(document: Document) -> str:
    """Render a whole report as Markdown, with its figures as links to ``figures/``."""
    names = document.figure_names()
    parts = [f"# {_escape(document.title)}"]
    parts += [f"**{_escape(paragraph)}**" for paragraph in document.paragraphs]
    parts += [_escape(note) for note in document.notes]
    for section in document.sections:
        parts += _render_section(section, names)
    return "\n\n".join(parts) + "\n"


def markdown_table(table: Table) -> str:
    """Render one table as Markdown, below its caption."""
    alignments = ["---" if k < table.text_columns else "--:" for k in range(len(table.header))]
    lines = [_escape(table.caption), ""] if table.caption else []
    lines += [_render_row(table.headings), f"|{'|'.join(alignments)}|"]
    lines += [_render_row(row) for row in table.rows]
    return "\n".join(lines)


def _render_row(cells: Sequence[object]) -> str:
    return f"| {' | '.join(_escape(cell) for cell in cells)} |"


def _render_section(section: Section, names: dict[Chart, str]) -> list[str]:
    """Render a section's blocks. A section on one dataset of many only links to its figures."""
    parts = [f"## {_escape(section.title)}"]
    links = []
    for block in section.blocks:
        if isinstance(block, Chart) and section.detail_of is not None:
            links.append(f"[{block.name}](figures/{names[block]}.png)")
        else:
            parts.append(_render_block(block, names))
    if links:
        parts.append(f"Figures: {', '.join(links)}.")
    return parts


def _render_block(block: Block, names: dict[Chart, str]) -> str:
    match block:
        case Table():
            return markdown_table(block)
        case Chart():
            return f"![{block.name}](figures/{names[block]}.png)\n\n{_escape(block.caption)}"
        case Bullets():
            return "\n".join(f"- {_escape(item)}" for item in block.items)
        case Code():
            return "\n\n".join(_render_command(line) for line in block.lines)
    return _escape(block)


def _render_command(line: str) -> str:
    """Put a command in a code fence, or escape it as text if it might end the fence early."""
    return _escape(line) if re.search("[`<\n\r]", line) else f"```\n{line}\n```"


def _escape(value: object) -> str:
    """Put a text on one line, and escape all that Markdown would take for markup or HTML."""
    text = " ".join(str(value).split())
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKUP.sub(lambda found: f"\\{found[0]}", text)
