"""Read CSV and other delimited text files.

Arrow reads regular files quickly. Python's `csv` module reads the rest, and can say on which line a
fault is.
"""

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
# This stands in for a separator of several characters, which neither parser takes.
_ONE_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class _Dialect:
    """How a text file separates and quotes its cells.

    `sep` is one character, or `_BLANKS` for any run of spaces and tabs.
    """

    sep: str
    quoting: bool

    def reader(self, lines: Sequence[str], strict: bool = False) -> Any:
        """Return a `csv.reader` over the lines."""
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
        """Split the first row of some lines of delimited text into its cells."""
        return next(self.reader(lines), [])


def read_delimited(source: Source, wanted: Sequence[str]) -> Sheet:
    """Read a delimited file's cells as text, below the header that names the `wanted` columns."""
    content = source.kept_text()
    long_sep = _long_separator(content, source)
    if long_sep:
        content = content.replace(long_sep.encode(), _ONE_SEPARATOR.encode())
        source = replace(source, sep=_ONE_SEPARATOR)
    filled = content.lstrip(b"\r\n")
    n_blank = len(content[: len(content) - len(filled)].splitlines())
    top = list(islice(_lines(filled), HEADER_WITHIN))
    start, dialect = _find_header(top, source, wanted)
    header = dialect.cells(top[start:])
    if source.header is False:
        header = numbered_columns(len(header))
    body = filled[len("".join(top[:start]).encode()) :]
    if len(body) > 10**8:  # Each cell takes a byte at least.
        check_cells(source.name, body.count(b"\n"), len(header))
    table = _read_with_arrow(body, dialect, len(header))
    if table is None and dialect.sep == " ":
        dialect = replace(dialect, sep=_BLANKS)

    def line_parser() -> _LineParser:
        return _LineParser(list(_lines(body)), dialect, source, n_blank + start)

    if table is None:
        rows = line_parser().rows_of_width(len(header))
        columns = []
        for cells in zip(*rows, strict=True):
            columns.append(pa.array([cell or None for cell in cells], pa.string()))
        table = pa.table(columns, numbered_columns(len(header)))
    header_rows = 0 if source.header is False else 1
    frame = table.slice(header_rows).to_pandas(types_mapper=pd.ArrowDtype)
    return Sheet(
        without_blank_rows(frame).set_axis(header, axis=1),
        lambda row: line_parser().line_of(header_rows + row, len(header)),
        dialect.sep,
    )


def _long_separator(content: bytes, source: Source) -> str | None:
    """Return a file's separator if it has several characters, or else None.

    Unless the user gives one, only MovieLens's ``::`` is recognised.
    """
    if source.sep is not None:
        is_long = len(source.sep) > 1 and source.sep not in ("\\t", _BLANKS)
        return source.sep if is_long else None
    counts = {line.count("::") for line in islice(_lines(content), 20) if line.strip()}
    return "::" if len(counts) == 1 and min(counts) > 1 else None


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


def _find_header(top: list[str], source: Source, wanted: Sequence[str]) -> tuple[int, _Dialect]:
    """Find the header among a file's top lines. Return its index and the file's dialect.

    Each line is split by the separator under which it names most of the `wanted` columns.
    """
    known_sep = _known_separator(top, source)
    keys = {folded(name) for name in wanted}
    rows: list[list[str]] = []
    dialects: list[_Dialect] = []
    for index in range(len(top)):
        lines = top[index : index + 10]
        candidates = _candidate_dialects(lines, known_sep, source)
        splits = [(dialect.cells(lines), dialect) for dialect in candidates]
        cells, dialect = max(splits, key=lambda split: len(keys & names_in(split[0])))
        rows.append(cells)
        dialects.append(dialect)
        names = names_in(cells)
        if source.header is False:
            if names:
                break
        elif keys <= names and len(names) > 1:
            break
    start = header_index(rows, wanted, source, f"{source.prefix}sep")
    return start, dialects[start]


def _known_separator(top: list[str], source: Source) -> str | None:
    """Return a text file's separator if it is known without sniffing, or else None.

    It is the user's own, or runs of white space if most lines hold none of the usual separators.
    """
    if source.sep == "":
        raise InputError(
            f"{source.prefix}sep is empty. '{_BLANKS}' stands for runs of spaces and tabs."
        )
    if source.sep is not None:
        return source.sep.replace("\\t", "\t")
    # A quoted cell may span lines, and those need hold no separator.
    unquoted = re.sub(r'"[^"]*"', '""', "".join(top))
    filled = [line for line in unquoted.splitlines() if line.strip()]
    n_unseparated = sum(set(_SEPARATORS).isdisjoint(line) for line in filled)
    if 2 * n_unseparated > len(filled) and any(len(line.split()) > 1 for line in filled[-2:]):
        return _BLANKS
    return None


def _candidate_dialects(lines: list[str], known_sep: str | None, source: Source) -> list[_Dialect]:
    """Return the separators and quoting rules to try on a text file, as `_Dialect` objects."""
    if known_sep is None:
        separators = _guess_separators(lines, source)
    elif known_sep == " ":
        # Two spaces in a row mean an empty cell only if the header has single spaces throughout.
        is_padded = source.header is False or "" in lines[0].rstrip("\r\n").split(" ")
        separators = [_BLANKS if is_padded else " "]
    else:
        separators = [known_sep]
    return [_Dialect(sep, source.quoting is not False) for sep in separators]


def _guess_separators(lines: Sequence[str], source: Source) -> list[str]:
    """Return a list of guesses at a text file's separator, which is [","] if all else fails."""
    samples = ["".join(lines), lines[0]]
    if source.header is False:  # The first line may be a banner, so it counts last.
        samples.insert(0, "".join(lines[1:]))
    separators = []
    for sample in samples:
        with suppress(csv.Error):
            separators.append(csv.Sniffer().sniff(sample[:50_000], _SEPARATORS).delimiter)
    return [sep for sep in separators if sep in _SEPARATORS] or [","]


def _padded_quote_pattern(sep: str) -> bytes:
    """Return a regular expression for a separator, spaces and a quote, which Arrow misreads."""
    return re.escape(sep).encode() + b' +"'


def _read_with_arrow(body: bytes, dialect: _Dialect, width: int) -> pa.Table | None:
    """Parse delimited text quickly. Return None unless each line is one row of `width` cells."""
    quoted = dialect.quoting and b'"' in body
    if dialect.sep == _BLANKS or (quoted and re.search(_padded_quote_pattern(dialect.sep), body)):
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
    return None if quoted and _holds_a_line_break(table) else table


def _holds_a_line_break(table: pa.Table) -> bool:
    """Tell whether any cell of a table of text has a line break."""
    # Arrow keeps a chunk's cells end to end in its last buffer, which is quick to search whole.
    chunks = (chunk for column in table.columns for chunk in column.chunks)
    texts = (bytes(chunk.buffers()[-1] or b"") for chunk in chunks)
    return any(b"\n" in text or b"\r" in text for text in texts)


class _LineParser:
    """The slow parser for irregular delimited files, whose errors name the faulty line.

    `skipped` is the number of the file's lines above `lines`.
    """

    def __init__(self, lines: list[str], dialect: _Dialect, source: Source, skipped: int) -> None:
        self._lines = lines
        self._dialect = dialect
        self._source = source
        self._skipped = skipped

    def rows_of_width(self, width: int) -> list[list[str]]:
        """Return a delimited file's non-blank rows as lists of cells, the header included.

        Refuse rows that do not have `width` cells. A separator at the end of every data row, or a
        first column of R's row names, is dropped.
        """
        rows = dict(self._numbered_rows(width))
        first = 0 if self._source.header is False else 1
        data = list(rows.values())[first:]
        if data and all(len(row) == width + 1 for row in data):
            if not any(row[-1].strip() for row in data):  # Each line ends in a separator.
                return [row[:width] for row in rows.values()]
            if self._has_row_names([row[0] for row in data]):
                return [row[-width:] for row in rows.values()]
        widths = {line: len(row) for line, row in rows.items()}
        if set(widths.values()) != {width}:
            raise self._ragged_line_error(widths, width)
        return list(rows.values())

    def line_of(self, row: int, width: int) -> int:
        """Return the number, from 1, of the file's line on which a non-blank row starts."""
        index, _ = next(islice(self._numbered_rows(width), row, None))
        return self._skipped + index + 1

    def _has_row_names(self, first_cells: list[str]) -> bool:
        """Tell whether the rows start with row names, which R writes without a header cell."""
        are_counted = first_cells == [str(k + 1) for k in range(len(first_cells))]
        are_quoted = self._lines[1].startswith('"')
        are_distinct = len(set(first_cells)) == len(first_cells)
        # Between commas, the extra field could also come from a decimal comma.
        return are_distinct and (self._dialect.sep != "," or are_counted or are_quoted)

    def _numbered_rows(self, width: int) -> Iterator[tuple[int, list[str]]]:
        """Yield each non-blank row, after the index of the line on which it starts."""
        csv.field_size_limit(2**31 - 1)
        reader = self._dialect.reader(self._lines)
        first = 0
        for row in reader:
            if reader.line_num > first + 1 or any("\n" in cell for cell in row[-1:]):
                self._check_quotes(first, reader.line_num, width)
            if any(cell.strip() for cell in row):
                yield first, row
            first = reader.line_num

    def _check_quotes(self, first: int, stop: int, width: int) -> None:
        """Refuse a cell that spans lines because of a quote that was meant as a character."""
        source = self._source
        lines = self._lines[first:stop]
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

    def _ragged_line_error(self, widths: dict[int, int], width: int) -> InputError:
        """Return the error for the first line with a wrong number of fields, with likely fixes."""
        source = self._source
        standard = "the header has"
        if source.header is False:
            width = Counter(widths.values()).most_common(1)[0][0]
            standard = "most rows have"
        odd = [line for line, found in widths.items() if found != width]
        numbers = [self._skipped + line + 1 for line in odd]
        line = odd[0]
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
