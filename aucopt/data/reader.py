"""Files to frames of raw cells. What the cells mean is decided in `cells`."""

import csv
import gzip
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import InputError, check_choice, listing, one_line
from aucopt.data.names import check_distinct, folded, match_columns

FORMATS = {
    "csv": (".csv", ".tsv", ".tab"),
    "parquet": (".parquet", ".pq"),
    "excel": (".xlsx", ".xlsm", ".xls"),
    "libsvm": (".libsvm", ".svm", ".svmlight"),
}
_HEADER_WITHIN = 100


@dataclass(frozen=True)
class Source:
    """A file and how to open it. `prefix` is how messages spell an option: dataset.sep, --sep."""

    path: Path
    format: str | None = None
    sep: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    prefix: str = "dataset."

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def plain_path(self) -> Path:
        """The path without a compression suffix."""
        packed = self.path.suffix.lower() in (".gz", ".bz2")
        return self.path.with_suffix("") if packed else self.path

    def kind(self, default: str = "csv") -> str:
        if self.format is not None:
            check_choice(f"{self.prefix}format", self.format, FORMATS)
            return self.format
        suffix = self.plain_path.suffix.lower()
        return next((kind for kind, known in FORMATS.items() if suffix in known), default)


@contextmanager
def _reading(source: Source, kind: str) -> Iterator[None]:
    if not source.path.is_file():
        raise InputError(f"There is no file {str(source.path.absolute())!r}. Check the path.")
    try:
        yield
    except InputError:
        raise
    except UnicodeError:
        raise InputError(
            f"{source.name} is not {source.encoding or 'UTF-8'} text. Name its encoding, such as "
            f"{source.prefix}encoding=cp1252 or {source.prefix}encoding=utf-16."
        ) from None
    except ImportError:
        raise InputError('Excel files need an extra: pip install ".[excel]"') from None
    except Exception as error:  # Each format's library has its own family of errors.
        raise InputError(
            f"Cannot read {source.name} as {kind} ({one_line(error)[:200]}). Check the file and "
            f"its options; {source.prefix}format is one of {listing(FORMATS)}."
        ) from None


def read_frame(source: Source, wanted: Sequence[str]) -> tuple[pd.DataFrame, str | None]:
    """The rows under the first header that names `wanted`, and a text file's separator."""
    kind, sep = source.kind(), None
    with _reading(source, kind):
        if kind == "csv":
            frame, sep = _read_delimited(source, wanted)
        elif kind == "excel":
            frame = _read_excel(source, wanted)
        else:
            frame = pyarrow.parquet.ParquetFile(source.path).read().to_pandas()
            if any(frame.index.names):
                frame = frame.reset_index()
    frame.columns = pd.Index([str(name).strip() for name in frame.columns])
    check_distinct(list(frame.columns), source.name)
    match_columns(frame.columns, wanted, source.name)
    if not len(frame):
        raise InputError(f"{source.name} has a header but no rows.")
    return frame.reset_index(drop=True), sep


def read_libsvm(source: Source) -> tuple[Matrix, Floats]:
    """A sparse matrix whose column j is the file's index j, and the labels."""
    from sklearn.datasets import load_svmlight_file

    with _reading(source, "libsvm"):
        X, labels = load_svmlight_file(str(source.path), zero_based=True)
    if not len(labels):
        raise InputError(f"{source.name} is empty.")
    return X, labels


def _names_in(row: Sequence[object]) -> set[str]:
    return {folded(cell) for cell in row} - {""}


def _header_index(rows: Sequence[Sequence[object]], wanted: Sequence[str], source: Source) -> int:
    """The first row that names every wanted column, or else the likeliest, for the error."""
    names = [_names_in(row) for row in rows]
    if not any(names):
        raise InputError(f"{source.name} is empty.")
    keys = {folded(name) for name in wanted}
    widest = max(len(row) for row in names)
    for index, row in enumerate(names):
        if keys <= row and len(row) >= min(2, widest):
            return index
    filled = [sum(bool(folded(cell)) for cell in row) for row in rows]
    likeliest = max(range(len(rows)), key=lambda i: (len(keys & names[i]), filled[i]))
    try:
        match_columns([str(cell).strip() for cell in rows[likeliest]], wanted, source.name)
    except InputError as error:
        option = "sheet" if source.kind() == "excel" else "sep"
        raise InputError(f"{error} Check the name, or set {source.prefix}{option}.") from None
    return likeliest


def _without_blank_rows(frame: pd.DataFrame) -> pd.DataFrame:
    blank = frame.index
    for position in range(frame.shape[1]):
        cells = frame.iloc[:, position].loc[blank]
        blank = blank[cells.fillna("").astype(str).str.strip() == ""]
        if not len(blank):
            return frame
    return frame.drop(index=blank)


def _read_excel(source: Source, wanted: Sequence[str]) -> pd.DataFrame:
    with pd.ExcelFile(source.path) as book:
        sheet = 0 if source.sheet is None else source.sheet
        if source.sheet is not None and str(sheet) in book.sheet_names:
            sheet = str(sheet)
        elif str(sheet).isdigit() and int(sheet) < len(book.sheet_names):
            sheet = int(sheet)
        else:
            raise InputError(
                f"{source.name} has no sheet {sheet!r}. Set {source.prefix}sheet to one of "
                f"{listing(book.sheet_names)}."
            )
        cells = pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False)
    header = _header_index(cells.head(_HEADER_WITHIN).to_numpy().tolist(), wanted, source)
    frame = _without_blank_rows(cells.iloc[header + 1 :])
    return frame.set_axis(list(cells.iloc[header]), axis=1).infer_objects()


def _split_line(lines: Sequence[str], source: Source, wanted: set[str]) -> tuple[list[str], str]:
    """The cells of the first line, and the separator that gives them."""
    separators = [source.sep.replace("\\t", "\t")] if source.sep else []
    if not separators:
        # The lines below settle which separator is regular; ragged ones leave only the first.
        for sample in ("".join(lines), lines[0]):
            with suppress(csv.Error):
                separators.append(csv.Sniffer().sniff(sample[:50_000], ",;\t|").delimiter)
    splits = [(next(csv.reader(lines, delimiter=sep), []), sep) for sep in separators or [","]]
    return max(splits, key=lambda split: len(wanted & _names_in(split[0])))


def _read_delimited(source: Source, wanted: Sequence[str]) -> tuple[pd.DataFrame, str]:
    if source.sep is not None and len(source.sep.replace("\\t", "\t")) != 1:
        raise InputError(f"{source.prefix}sep must be one character, not {source.sep!r}.")
    opener: Any = gzip.open if source.path.suffix.lower() == ".gz" else open
    with opener(source.path, "rt", encoding=source.encoding or "utf-8") as file:
        top = list(islice(file, _HEADER_WITHIN))
        top[:1] = [line.removeprefix("\ufeff") for line in top[:1]]
        keys = {folded(name) for name in wanted}
        splits = []
        for index in range(len(top)):
            splits.append(_split_line(top[index : index + 10], source, keys))
            if keys <= (names := _names_in(splits[-1][0])) and len(names) > 1:
                break
        start = _header_index([cells for cells, _ in splits], wanted, source)
        body = "".join([*top[start:], file.read()]).encode()
    header, sep = splits[start]
    ragged = []

    def on_ragged(row: Any) -> str:
        if not row.text.replace(sep, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    slots = [str(position) for position in range(len(header))]
    # A last row of our own shows whether an unclosed quote has swallowed the file's end.
    ending = ("\n" + sep.join(["end"] * len(header)) + "\n").encode()
    try:
        table = pyarrow.csv.read_csv(
            io.BytesIO(body + ending),
            pyarrow.csv.ReadOptions(column_names=slots, use_threads=False, block_size=1 << 24),
            pyarrow.csv.ParseOptions(
                delimiter=sep, newlines_in_values=True, invalid_row_handler=on_ragged
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(slots, pa.string())),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        row, first_line = ragged[0], ragged[0].text.split("\n")[0]
        line = start + 1 + body.split(b"\n").index(first_line.encode())
        raise InputError(
            f"Line {line} of {source.name} has {row.actual_columns} fields, but the header has "
            f"{row.expected_columns}: {first_line[:80]!r}. Mend the line, or set "
            f"{source.prefix}sep if the separator is not {sep!r}."
        ) from None
    if table.column(len(header) - 1)[-1].as_py() != "end":
        raise InputError(
            f"Row {table.num_rows - 1} of {source.name} opens a quote that is never closed."
        )
    frame = _without_blank_rows(table.slice(1, table.num_rows - 2).to_pandas())
    return frame.set_axis(header, axis=1), sep
