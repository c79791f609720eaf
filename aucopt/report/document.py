"""A report as plain data. Every string in it is text, never markup."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from aucopt.core.digests import digest


@dataclass(frozen=True)
class Cell:
    """`mark` is a sign that stands for `words` in a narrow column; `link` is an anchor."""

    text: str
    verdict: str = ""
    mark: str = ""
    words: str = ""
    link: str = ""
    is_bold: bool = False
    is_doubted: bool = False

    def __str__(self) -> str:
        return f"{self.text} {self.mark}".strip()


@dataclass(frozen=True)
class Table:
    """The first `text_columns` hold words, set to the left; the others hold figures.

    A paper leaves out the columns that `aside` names.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    caption: str = ""
    text_columns: int = 1
    aside: Sequence[str] = ()

    @property
    def cells(self) -> list[list[Cell]]:
        return [[c if isinstance(c, Cell) else Cell(c) for c in row] for row in self.rows]

    @property
    def width_of_figures(self) -> int:
        """In characters, which cannot wrap."""
        columns = list(zip(*self.rows, strict=True))[self.text_columns :]
        return sum(max(len(str(cell)) for cell in column) for column in columns)

    def in_parts(self, most: int) -> list["Table"]:
        """Tables of at most `most` columns of figures each, which all repeat the words."""
        kept, count = self.text_columns, len(self.header) - self.text_columns
        if count <= most:
            return [self]
        width = math.ceil(count / math.ceil(count / most))
        return [
            Table(
                [*self.header[:kept], *self.header[start : start + width]],
                [[*row[:kept], *row[start : start + width]] for row in self.rows],
                self.caption if start == kept else "Continued.",
                kept,
            )
            for start in range(kept, len(self.header), width)
        ]


@dataclass(frozen=True, eq=False)
class Chart:
    """``draw(*arguments, **options)`` makes the figure, when a renderer wants it.

    `about` tells apart the charts of one name, such as one for each method.
    """

    name: str
    caption: str
    draw: Callable[..., Any]
    arguments: tuple[Any, ...] = field(repr=False)
    options: dict[str, Any] = field(default_factory=dict, repr=False)
    about: str = ""


@dataclass(frozen=True)
class Bullets:
    items: list[str]


@dataclass(frozen=True)
class Code:
    lines: list[str]


Block = str | Bullets | Code | Table | Chart


@dataclass
class Section:
    """`detail_of` names the panel that it describes, in a study of many.

    `subject` begins the names of its figures' files.
    """

    title: str
    blocks: list[Block]
    anchor: str = ""
    detail_of: str | None = None
    subject: str = ""


@dataclass
class Document:
    """`paragraphs` are the finding, and `leading` the tables that go with it in the terminal."""

    title: str
    paragraphs: list[str]
    notes: list[str]
    sections: list[Section]
    leading: dict[str, Table]

    @property
    def finding(self) -> str:
        return " ".join(self.paragraphs)

    def figure_names(self) -> dict[Chart, str]:
        """From what each shows, and not from its place, so that they last as a study grows."""
        return {
            chart: "-".join(filter(None, [section.subject, chart.name, file_word(chart.about)]))
            for section in self.sections
            for chart in section.blocks
            if isinstance(chart, Chart)
        }


def file_word(text: str) -> str:
    """A part of a file's name that LaTeX and Markdown take as it is; different for other texts."""
    plain = re.sub(r"[^a-z0-9_]+", "-", text.lower())[:40].strip("-")
    return plain if plain == text else f"{plain}-{digest(text)[:4]}".lstrip("-")
