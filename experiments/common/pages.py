"""Helpers that write the scripts' results as Markdown pages into results/."""

from collections.abc import Sequence

from aucopt.report.document import Table
from aucopt.report.renderers.markdown import markdown_table
from experiments.common.paths import RESULTS, written_by


def table_text(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """Return a Markdown table, with its first `text_columns` aligned left and the rest right."""
    return markdown_table(Table(header, rows, text_columns=text_columns))


def write_page(name: str, title: str, parts: Sequence[str]) -> None:
    """Write a Markdown page to the path `name` under results/, and print the page."""
    text = "\n\n".join([f"# {title}", written_by(), *parts]) + "\n"
    (RESULTS / name).parent.mkdir(parents=True, exist_ok=True)
    (RESULTS / name).write_text(text, encoding="utf-8")
    print(text)
