"""Delimited text. Arrow reads regular files quickly; `csv` reads the rest, and knows its lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from aucopt.core.errors import InputError
from aucopt.data.error_parts import quoted_cell
from aucopt.data.limits import check_cells
from aucopt.data.names import folded
from aucopt.data.readers.header import (
    HEADER_WITHIN,
    header_index,
    names_in,
    numbered_columns,
    without_blank_rows,
)
from aucopt.data.readers.source import Sheet, Source

_SEPARATORS = ",;\t|"
_BLANKS = r"\s+"
# Stands in for a separator of several characters, which neither parser takes.
_ONE_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class _Dialect:
    """`sep` is one character, or `_BLANKS` for any run of spaces and tabs."""

    sep: str
    quoting: bool

    def reader(self, lines: Sequence[str], strict: bool = False) -> Any:
        if self.sep == _BLANKS:
            lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
        return csv.reader(
            lines,
            delimiter=" " if self.sep == _BLANKS else self.sep,
            skipinitialspace=self.sep != " ",
            quoting=csv.QUOTE_MINIMAL if self.quoting else csv.QUOTE_NONE,
            strict=strict,
        )

    def cells(self, lines: Sequence[str]) -> list[str]:
        return next(self.reader(lines), [])


def read_delimited(source: Source, wanted: Sequence[str]) -> Sheet:
    """The cells as text."""
    content = source.kept_text()
    if long_sep := _long_separator(content, source):
        content = content.replace(long_sep.encode(), _ONE_SEPARATOR.encode())
        source = replace(source, sep=_ONE_SEPARATOR)
    filled = content.lstrip(b"\r\n")
    n_blank = len(content[: len(content) - len(filled)].splitlines())
    top = list(islice(_lines(filled), HEADER_WITHIN))
    start, dialect = _first_row(top, source, wanted)
    header = dialect.cells(top[start:])
    if source.header is False:
        header = numbered_columns(len(header))
    body = filled[len("".join(top[:start]).encode()) :]
    if len(body) > 10**8:  # Each cell takes a byte at least.
        check_cells(source.name, body.count(b"\n"), len(header))
    table = _regular(body, dialect, len(header))
    if table is None and dialect.sep == " ":
        dialect = replace(dialect, sep=_BLANKS)

    def by_line() -> _Rows:
        return _Rows(list(_lines(body)), dialect, source, n_blank + start)

    if table is None:
        rows = by_line().of_width(len(header))
        columns = [
            pa.array([cell or None for cell in c], pa.string()) for c in zip(*rows, strict=True)
        ]
        table = pa.table(columns, numbered_columns(len(header)))
    header_rows = 0 if source.header is False else 1
    frame = table.slice(header_rows).to_pandas(types_mapper=pd.ArrowDtype)
    return Sheet(
        without_blank_rows(frame).set_axis(header, axis=1),
        lambda row: by_line().line_of(header_rows + row, len(header)),
        dialect.sep,
    )


def _long_separator(content: bytes, source: Source) -> str | None:
    """The one that is given, or the ``::`` of MovieLens if the first lines all have as many."""
    if source.sep is not None:
        return source.sep if len(source.sep) > 1 and source.sep not in ("\\t", _BLANKS) else None
    counts = {line.count("::") for line in islice(_lines(content), 20) if line.strip()}
    return "::" if len(counts) == 1 and min(counts) > 1 else None


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


def _first_row(top: list[str], source: Source, wanted: Sequence[str]) -> tuple[int, _Dialect]:
    """The line of the header, and the dialect in which it names the wanted columns."""
    given = source.sep.replace("\\t", "\t") if source.sep is not None else None
    if given == "":
        raise InputError(
            f"{source.prefix}sep is empty. '{_BLANKS}' stands for runs of spaces and tabs."
        )
    filled = [line for line in top if line.strip()]
    if given is None and 2 * sum(not set(_SEPARATORS) & set(line) for line in filled) > len(filled):
        given = _BLANKS if any(len(line.split()) > 1 for line in filled[-2:]) else None
    keys = {folded(name) for name in wanted}
    found: list[tuple[list[str], _Dialect]] = []
    for index in range(len(top)):
        lines = top[index : index + 10]
        # A single space separates exactly, empty cells included, only under a header like that.
        padded = source.header is False or "" in lines[0].rstrip("\r\n").split(" ")
        separators = (
            [_BLANKS if given == " " and padded else given] if given else _sniffed(lines, source)
        )
        dialects = [_Dialect(sep, source.quoting is not False) for sep in separators]
        splits = [(dialect.cells(lines), dialect) for dialect in dialects]
        found.append(max(splits, key=lambda split: len(keys & names_in(split[0]))))
        names = names_in(found[-1][0])
        if names if source.header is False else keys <= names and len(names) > 1:
            break
    start = header_index([cells for cells, _ in found], wanted, source, f"{source.prefix}sep")
    return start, found[start][1]


def _sniffed(lines: Sequence[str], source: Source) -> list[str]:
    """The lines below settle which separator is regular; ragged ones leave only the first.

    With no header to go by, the first line may be a banner, and counts last.
    """
    samples = ["".join(lines), lines[0]]
    if source.header is False:
        samples.insert(0, "".join(lines[1:]))
    separators = []
    for sample in samples:
        with suppress(csv.Error):
            separators.append(csv.Sniffer().sniff(sample[:50_000], _SEPARATORS).delimiter)
    return [sep for sep in separators if sep in _SEPARATORS] or [","]


def _padded_quote(sep: str) -> bytes:
    """Arrow takes a quote that follows a space for an ordinary character."""
    return re.escape(sep).encode() + b' +"'


def _regular(body: bytes, dialect: _Dialect, width: int) -> pa.Table | None:
    """The table if each line is one row of the header's width, and otherwise None."""
    quoted = dialect.quoting and b'"' in body
    if dialect.sep == _BLANKS or (quoted and re.search(_padded_quote(dialect.sep), body)):
        return None
    slots = numbered_columns(width)
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body + b"\n" if quoted else body),
            pyarrow.csv.ReadOptions(column_names=slots, block_size=1 << 23),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.sep,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(slots, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if quoted and any(pc.any(pc.match_substring_regex(c, "[\r\n]")).as_py() for c in table.columns):
        return None
    return table


class _Rows:
    """`skipped` counts the file's lines above `lines`."""

    def __init__(self, lines: list[str], dialect: _Dialect, source: Source, skipped: int) -> None:
        self._lines, self._dialect, self._source, self._skipped = lines, dialect, source, skipped

    def of_width(self, width: int) -> list[list[str]]:
        """Every filled row, the header included."""
        rows = dict(self._numbered(width))
        first = 0 if self._source.header is False else 1
        data = list(rows.values())[first:]
        if data and all(len(row) == width + 1 for row in data):
            if not any(row[-1].strip() for row in data):  # Each line ends in a separator.
                return [row[:width] for row in rows.values()]
            if self._has_row_names([row[0] for row in data]):
                return [row[-width:] for row in rows.values()]
        widths = {line: len(row) for line, row in rows.items()}
        if set(widths.values()) != {width}:
            raise self._ragged(widths, width)
        return list(rows.values())

    def line_of(self, row: int, width: int) -> int:
        return self._skipped + next(islice(self._numbered(width), row, None))[0] + 1

    def _has_row_names(self, firsts: list[str]) -> bool:
        """R's `write.table` gives them no header cell. A decimal comma also adds a field."""
        counted = firsts == [str(k + 1) for k in range(len(firsts))]
        quoted = self._lines[1].startswith('"')
        return len(set(firsts)) == len(firsts) and (self._dialect.sep != "," or counted or quoted)

    def _numbered(self, width: int) -> Iterator[tuple[int, list[str]]]:
        csv.field_size_limit(2**31 - 1)
        reader, first = self._dialect.reader(self._lines), 0
        for row in reader:
            if reader.line_num > first + 1 or any("\n" in cell for cell in row[-1:]):
                self._check_quotes(first, reader.line_num, width)
            if any(cell.strip() for cell in row):
                yield first, row
            first = reader.line_num

    def _check_quotes(self, first: int, stop: int, width: int) -> None:
        """A cell may span lines, but not through a quote that was meant as a character."""
        source, lines = self._source, self._lines[first:stop]
        opening = f"Line {self._skipped + first + 1} of {source.name} opens a quote that"
        fix = f"Mend it, or set {source.prefix}quoting=false if quotes are ordinary characters"
        try:
            next(self._dialect.reader(lines, strict=True))
        except csv.Error:
            raise InputError(f"{opening} is never closed properly. {fix}.") from None
        plain = replace(self._dialect, quoting=False).reader(lines)
        if source.quoting is None and all(len(row) == width for row in plain if row):
            raise InputError(
                f"{opening} swallows {len(lines) - 1} more line(s), which look like rows. {fix} "
                f"({source.prefix}quoting=true if the cell does span them)."
            )

    def _ragged(self, widths: dict[int, int], width: int) -> InputError:
        source, standard = self._source, "the header has"
        if source.header is False:
            width, standard = Counter(widths.values()).most_common(1)[0][0], "most rows have"
        odd = [line for line, found in widths.items() if found != width]
        line, numbers = odd[0], [self._skipped + line + 1 for line in odd]
        fixes = []
        from_end = len("".join(self._lines[line:]).rstrip().splitlines())
        if from_end <= 10:
            count = source.skipped.footer + from_end
            fixes.append(f"{source.prefix}skipfooter={count} if a footer starts there")
        if len(odd) <= 20:
            what = "it is a note" if len(odd) == 1 else "those lines are notes"
            fixes.append(f"{source.skipped.option_with(numbers)} if {what}")
        else:
            fixes.append(f"{source.prefix}skiprows to the line numbers of any notes")
        if self._lines[line].count('"') % 2:
            fixes.append(f"{source.prefix}quoting=false if its quote is an ordinary character")
        else:
            fixes.append(f"{source.prefix}sep if the separator is not {self._dialect.sep!r}")
        return InputError(
            f"Line {numbers[0]} of {source.name} has {widths[line]} fields, but {standard} "
            f"{width}: ",
            quoted_cell(self._lines[line].rstrip()[:80]),
            f". Mend the line, or set {', or '.join(fixes)}.",
        )
