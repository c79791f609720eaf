"""Markdown, for a repository. The figures of each dataset among many are linked, not shown."""

import re

from aucopt.report.document import Block, Bullets, Chart, Code, Document, Table

# An underscore inside a word is not markup, and is common in names.
_MARKUP = re.compile(r"[\\`*\[\]|~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+](?= )")


def _text(text: object) -> str:
    text = " ".join(str(text).split())
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKUP.sub(lambda found: f"\\{found[0]}", text)


def markdown_table(table: Table) -> str:
    lines = [f"| {' | '.join(map(_text, row))} |" for row in [table.headings, *table.rows]]
    sides = ["---" if k < table.text_columns else "--:" for k in range(len(table.header))]
    caption = [_text(table.caption), ""] if table.caption else []
    return "\n".join([*caption, lines[0], f"|{'|'.join(sides)}|", *lines[1:]])


def _command(line: str) -> str:
    """Renderers disagree on where a fence ends, so doubtful text gets none."""
    return _text(line) if re.search("[`<\n\r]", line) else f"```\n{line}\n```"


def _block(block: Block, names: dict[Chart, str]) -> str:
    match block:
        case Table():
            return markdown_table(block)
        case Chart():
            return f"![{block.name}](figures/{names[block]}.png)\n\n{_text(block.caption)}"
        case Bullets():
            return "\n".join(f"- {_text(item)}" for item in block.items)
        case Code():
            return "\n\n".join(map(_command, block.lines))
    return _text(block)


def markdown(document: Document) -> str:
    names = document.figure_names()
    parts = [f"# {_text(document.title)}", *(f"**{_text(p)}**" for p in document.paragraphs)]
    parts += map(_text, document.notes)
    for section in document.sections:
        shown = [b for b in section.blocks if section.detail_of is None or not isinstance(b, Chart)]
        parts += [f"## {_text(section.title)}", *(_block(block, names) for block in shown)]
        linked = [b for b in section.blocks if isinstance(b, Chart) and b not in shown]
        if links := [f"[{chart.name}](figures/{names[chart]}.png)" for chart in linked]:
            parts.append(f"Figures: {', '.join(links)}.")
    return "\n\n".join(parts) + "\n"
