"""A report as plain data. Every string in it is text, never markup."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from aucopt.core.digests import digest
from aucopt.report.numbers import NONE


@dataclass(frozen=True)
class Significance:
    """The result of testing a difference, which a paper's table shows as stars.

    A difference `is_detected` if its verdict is "better" or "worse". It `is_doubted` if some fits
    did not converge, or the baseline is at fault. It `is_equivalent` if its whole interval lies
    within the study's margin.
    """

    adjusted_p: float
    is_detected: bool
    is_doubted: bool
    is_equivalent: bool = False


@dataclass(frozen=True)
class Cell:
    """One cell of a table: its text, and the facts by which a renderer may style it.

    `verdict` is a value of `statistics.estimate.verdict`, "baseline" or "doubtful". `mark` is a
    sign that stands for `words` in a narrow column. `link` is the anchor of a section.
    `significance` is set on a cell that holds a tested difference. `spread` is a standard deviation
    that a paper may set below the text.
    """

    text: str
    verdict: str = ""
    mark: str = ""
    words: str = ""
    link: str = ""
    is_bold: bool = False
    is_doubted: bool = False
    is_equivalent: bool = False
    significance: Significance | None = None
    spread: str = ""

    @property
    def is_blank(self) -> bool:
        """Tell whether the cell holds only the dash that stands for a missing figure."""
        return self.text == NONE and not self.mark

    def __str__(self) -> str:
        return " ".join(part for part in (self.text, self.spread, self.mark) if part)


@dataclass(frozen=True)
class Column:
    """A table's column: its heading, and whether the table for a paper keeps it."""

    heading: str
    in_paper: bool = True


@dataclass(frozen=True)
class Table:
    """A table of a report. A plain string stands for a `Column` or a `Cell` with that text.

    The first `text_columns` hold words, aligned left. The others hold figures, aligned right. The
    last `footer_rows` sum up the others. A table `grows_wide` if it has a column for each method.
    """

    header: Sequence[str | Column]
    rows: Sequence[Sequence[str | Cell]]
    caption: str = ""
    text_columns: int = 1
    footer_rows: int = 0
    grows_wide: bool = False
    in_paper: bool = True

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
        """Return the table's rows, with each plain string turned into a `Cell`."""
        return [[_as_cell(item) for item in row] for row in self.rows]

    @property
    def width_of_figures(self) -> int:
        """Count the characters across the columns of numbers, with the gaps between them.

        Neither a number nor a word of its heading can wrap.
        """
        columns = list(zip(self.headings, *self.rows, strict=True))[self.text_columns :]
        return sum(
            2 + max(len(str(text)) for text in (*str(heading).split(), *cells))
            for heading, *cells in columns
        )

    def in_parts(self, most: int) -> list["Table"]:
        """Cut a wide table into several, each with at most `most` columns of numbers.

        The parts are of about equal width, and each repeats the columns of text.
        """
        repeated = self.text_columns
        n_numeric = len(self.header) - repeated
        if n_numeric <= most:
            return [self]
        n_parts = math.ceil(n_numeric / most)
        width = math.ceil(n_numeric / n_parts)
        parts: list[Table] = []
        for start in range(repeated, len(self.header), width):
            own = slice(start, start + width)
            header = [*self.header[:repeated], *self.header[own]]
            rows = [[*row[:repeated], *row[own]] for row in self.rows]
            caption = "Continued." if parts else self.caption
            parts.append(replace(self, header=header, rows=rows, caption=caption))
        return parts


def _as_cell(item: str | Cell) -> Cell:
    return item if isinstance(item, Cell) else Cell(item)


@dataclass(frozen=True, eq=False)
class Chart:
    """A figure that is not yet drawn: ``draw(*arguments, **options)`` makes it when it is needed.

    `about` tells apart the charts that share a `name`, such as one for each method.
    """

    name: str
    caption: str
    draw: Callable[..., Any]
    arguments: tuple[Any, ...] = field(repr=False)
    options: dict[str, Any] = field(default_factory=dict, repr=False)
    about: str = ""


@dataclass(frozen=True)
class Bullets:
    """A bulleted list."""

    items: list[str]


@dataclass(frozen=True)
class Code:
    """Commands, each of which is shown verbatim in a block of its own."""

    lines: list[str]


Block = str | Bullets | Code | Table | Chart


@dataclass
class Section:
    """A titled part of a report, made of paragraphs, lists, tables and charts.

    `subject` begins the names of its figures' files. A section `is_in_appendix` if it has details
    on one of several datasets; Markdown then only links to its figures. Each figure is a PNG, and
    `with_pdfs` a PDF too.
    """

    title: str
    blocks: list[Block]
    anchor: str = ""
    subject: str = ""
    is_in_appendix: bool = False
    with_pdfs: bool = True


@dataclass
class Document:
    """A whole report: the answer in words, then the sections that support it.

    `paragraphs` are the answer. `leading` has the main tables by title, which go with the answer in
    the terminal, in a notebook and in the file for a paper.
    """

    title: str
    paragraphs: list[str]
    notes: list[str]
    sections: list[Section]
    leading: dict[str, Table]
    # The files that lie beside the report. Where its text names one, that is a link.
    files: list[str] = field(default_factory=list)

    @property
    def finding(self) -> str:
        """Return the report's opening answer as one paragraph."""
        return " ".join(self.paragraphs)

    def split_at_files(self, text: str) -> list[str]:
        """Split a text at the report's file names, to link them. The odd items are the names."""
        if not self.files:
            return [text]
        names = "|".join(map(re.escape, self.files))
        return re.split(rf"(?<![\w./-])({names})\b", text)

    def figure_names(self) -> dict[Chart, str]:
        """Give each chart a file name, without its suffix.

        A name comes from what the chart shows, and not from its position, so it stays the same
        when the study grows.
        """
        names = {}
        for section in self.sections:
            for block in section.blocks:
                if isinstance(block, Chart):
                    words = [section.subject, block.name, file_word(block.about)]
                    names[block] = "-".join(word for word in words if word)
        return names


def file_word(text: str) -> str:
    """Turn any text into a part of a file name that is safe in LaTeX and Markdown.

    If the text has to be changed, a short hash of it is added, so different texts stay different.
    """
    plain = re.sub(r"[^a-z0-9_]+", "-", text.lower())[:40].strip("-")
    return plain if plain == text else f"{plain}-{digest(text)[:4]}".lstrip("-")
