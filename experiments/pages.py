"""The Markdown pages that these scripts write into results/."""

import sys
from collections.abc import Sequence
from pathlib import Path

from aucopt.report.document import Table
from aucopt.report.renderers.markdown import markdown_table

RESULTS = Path(__file__).parents[1] / "results"


def table_text(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    return markdown_table(Table(header, rows, text_columns=text_columns))


def write_page(name: str, title: str, parts: Sequence[str]) -> None:
    command = f"Written by `python experiments/{Path(sys.argv[0]).name}`."
    text = "\n\n".join([f"# {title}", command, *parts]) + "\n"
    (RESULTS / name).parent.mkdir(parents=True, exist_ok=True)
    (RESULTS / name).write_text(text, encoding="utf-8")
    print(text)
