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
    if document.files:
        parts.append(_with_links(f"Files: {', '.join(document.files)}", document))
    for section in document.sections:
        parts += _render_section(section, document, names)
    return "\n\n".join(parts) + "\n"


def markdown_table(table: Table, document: Document | None = None) -> str:
    """Render one table as Markdown, below its caption."""
    alignments = ["---" if k < table.text_columns else "--:" for k in range(len(table.header))]
    lines = [_with_links(table.caption, document), ""] if table.caption else []
    lines += [_render_row(table.headings), f"|{'|'.join(alignments)}|"]
    lines += [_render_row(row) for row in table.rows]
    return "\n".join(lines)


def _render_row(cells: Sequence[object]) -> str:
    return f"| {' | '.join(_escape(cell) for cell in cells)} |"


def _render_section(section: Section, document: Document, names: dict[Chart, str]) -> list[str]:
    """Render a section's blocks. A section of the appendix only links to its figures."""
    parts = [f"## {_escape(section.title)}"]
    links = []
    for block in section.blocks:
        if isinstance(block, Chart) and section.is_in_appendix:
            links.append(f"[{block.name}](figures/{names[block]}.png)")
        else:
            parts.append(_render_block(block, document, names))
    if links:
        parts.append(f"Figures: {', '.join(links)}.")
    return parts


def _render_block(block: Block, document: Document, names: dict[Chart, str]) -> str:
    match block:
        case Table():
            return markdown_table(block, document)
        case Chart():
            return f"![{block.name}](figures/{names[block]}.png)\n\n{_escape(block.caption)}"
        case Bullets():
            return "\n".join(f"- {_escape(item)}" for item in block.items)
        case Code():
            return "\n\n".join(_render_command(line) for line in block.lines)
    return _with_links(block, document)


def _with_links(text: str, document: Document | None) -> str:
    """Escape a text, and link each of the report's files that it names."""
    text = " ".join(text.split())
    pieces = document.split_at_files(text) if document else [text]
    pieces[::2] = map(_escape_markup, pieces[::2])
    pieces[1::2] = [f"[{name}]({name})" for name in pieces[1::2]]
    return "".join(pieces)


def _render_command(line: str) -> str:
    """Put a command in a code fence, or escape it as text if it might end the fence early."""
    return _escape(line) if re.search("[`<\n\r]", line) else f"```\n{line}\n```"


def _escape(value: object) -> str:
    """Put a text on one line, and escape all that Markdown would take for markup or HTML."""
    return _escape_markup(" ".join(str(value).split()))


def _escape_markup(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKUP.sub(lambda found: f"\\{found[0]}", text)
