"""A report as plain data. Every string in it is text, never markup."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from aucopt.core.digests import digest
from aucopt.report.numbers import NONE


@dataclass(frozen=True)
class Significance:
    """The result of testing a difference, which a paper's table shows as stars.

    A difference `is_detected` if its verdict is "better" or "worse". It `is_doubted` if some fits
    did not converge, or the baseline is at fault.
    """

    adjusted_p: float
    is_detected: bool
    is_doubted: bool


@dataclass(frozen=True)
class Cell:
    """One cell of a table: its text, and the facts by which a renderer may style it.

    `verdict` is a value of `statistics.estimate.verdict`, "baseline" or "doubtful". `mark` is a
    sign that stands for `words` in a narrow column. `link` is the anchor of a section.
    `significance` is set on a cell that holds a tested difference.
    """

    text: str
    verdict: str = ""
    mark: str = ""
    words: str = ""
    link: str = ""
    is_bold: bool = False
    is_doubted: bool = False
    significance: Significance | None = None

    @property
    def is_blank(self) -> bool:
        """Tell whether the cell holds only the dash that stands for a missing figure."""
        return self.text == NONE and not self.mark

    def __str__(self) -> str:
        return f"{self.text} {self.mark}".strip()


@dataclass(frozen=True)
class Column:
    """A table's column: its heading, and whether the table for a paper keeps it."""

    heading: str
    in_paper: bool = True


@dataclass(frozen=True)
class Table:
    """A table of a report. A plain string stands for a `Column` or a `Cell` with that text.

    The first `text_columns` hold words, aligned left. The others hold figures, aligned right.
    """

    header: Sequence[str | Column]
    rows: Sequence[Sequence[str | Cell]]
    caption: str = ""
    text_columns: int = 1

    @property
    def columns(self) -> list[Column]:
        """Return the header, with each plain heading turned into a `Column`."""
        return [item if isinstance(item, Column) else Column(item) for item in self.header]

    @property
    def headings(self) -> list[str]:
        """Return the text at the top of each column."""
        return [column.heading for column in self.columns]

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
