"""A report as plain data. Every string in it is text, never markup."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Cell:
    """`mark` is a sign that stands for `words` in a narrow column; `link` is an anchor."""

    text: str
    verdict: str = ""
    mark: str = ""
    words: str = ""
    link: str = ""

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
    """``draw(*arguments, **options)`` makes the figure, when a renderer wants it."""

    name: str
    caption: str
    draw: Callable[..., Any]
    arguments: tuple[Any, ...] = field(repr=False)
    options: dict[str, Any] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Bullets:
    items: list[str]


@dataclass(frozen=True)
class Code:
    lines: list[str]


Block = str | Bullets | Code | Table | Chart


@dataclass
class Section:
    """`detail_of` names the panel that it describes, in a study of many."""

    title: str
    blocks: list[Block]
    anchor: str = ""
    detail_of: str | None = None


@dataclass
class Document:
    """`leading` are the tables that answer the question, for a paper and for the terminal."""

    title: str
    finding: str
    notes: list[str]
    sections: list[Section]
    leading: dict[str, Table]

    @property
    def paragraphs(self) -> list[str]:
        """The finding, with each question and the caution on its own."""
        return re.split(r"(?<=\.) (?=Does another |Is an existing score |Caution: )", self.finding)

    def figure_names(self) -> dict[Chart, str]:
        names = {}
        for number, section in enumerate(self.sections, 1):
            seen: Counter[str] = Counter()
            for chart in section.blocks:
                if isinstance(chart, Chart):
                    seen[chart.name] += 1
                    repeat = f"-{seen[chart.name]}" if seen[chart.name] > 1 else ""
                    names[chart] = f"{number:02}-{chart.name}{repeat}"
        return names
