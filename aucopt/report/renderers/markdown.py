"""Markdown, for a repository. The detail of many datasets is left to the HTML page."""

import re

from aucopt.report.document import Block, Bullets, Chart, Code, Document, Table

# An underscore inside a word is not markup, and is common in names.
_MARKUP = re.compile(r"[\\`*\[\]|~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+](?= )")


def _text(text: object) -> str:
    text = " ".join(str(text).split())
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKUP.sub(lambda found: f"\\{found[0]}", text)


def markdown_table(table: Table) -> str:
    lines = [f"| {' | '.join(map(_text, row))} |" for row in [table.header, *table.rows]]
    sides = ["---" if k < table.text_columns else "--:" for k in range(len(table.header))]
    caption = [_text(table.caption), ""] * bool(table.caption)
    return "\n".join([*caption, lines[0], f"|{'|'.join(sides)}|", *lines[1:]])


def _block(block: Block, names: dict[Chart, str]) -> str:
    match block:
        case Table():
            return markdown_table(block)
        case Chart():
            return f"![{block.name}](figures/{names[block]}.png)\n\n{_text(block.caption)}"
        case Bullets():
            return "\n".join(f"- {_text(item)}" for item in block.items)
        case Code():
            code = "\n".join(block.lines)
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
            return f"{fence}\n{code}\n{fence}"
    return _text(block)


def markdown(document: Document) -> str:
    names = document.figure_names()
    parts = [f"# {_text(document.title)}", f"**{_text(document.finding)}**"]
    parts += map(_text, document.notes)
    for section in document.sections:
        if section.detail_of is None:
            parts += [f"## {_text(section.title)}", *(_block(b, names) for b in section.blocks)]
    if details := [section for section in document.sections if section.title == section.detail_of]:
        parts += ["## Each dataset", "The tables and figures of each are in report.html."]
        parts += [
            _block(block, names)
            for section in details
            for block in [section.blocks[0], *(b for b in section.blocks if isinstance(b, Bullets))]
        ]
    return "\n\n".join(parts) + "\n"
