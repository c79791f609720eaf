"""One sheet of an Excel workbook, with each cell as the type that Excel stored."""

import io
from collections.abc import Sequence
from zipfile import ZipFile, is_zipfile

import numpy as np
import pandas as pd

from aucopt.core.errors import InputError, listing
from aucopt.data.limits import MAX_OBJECT_CELLS, check_cells
from aucopt.data.readers.header import (
    HEADER_WITHIN,
    header_index,
    numbered_columns,
    without_blank_rows,
)
from aucopt.data.readers.source import Sheet, Source


def sheet_cells(source: Source) -> tuple[pd.DataFrame, str]:
    """Every cell of the chosen sheet, and advice on choosing another."""
    content = io.BytesIO(source.content())
    if is_zipfile(content):
        source.check_unpacked(sum(part.file_size for part in ZipFile(content).infolist()))
    with pd.ExcelFile(content) as book:
        names = [str(name) for name in book.sheet_names]
        sheet = _sheet_name(source, names)
        if book.engine == "openpyxl":
            used = book.book[sheet]
            advice = "If the table is smaller, delete the rows and columns beyond it."
            check_cells(
                source.name, used.max_row or 0, used.max_column or 0, MAX_OBJECT_CELLS, advice
            )
        cells = pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False)
        _restore_errors(cells, book, sheet)
    others = f"{source.prefix}sheet to one of {listing(names)}"
    if cells.empty and len(names) > 1:
        raise InputError(f"Sheet {sheet!r} of {source.name} is empty. Set {others}.")
    return cells, others


def read_excel(source: Source, wanted: Sequence[str]) -> Sheet:
    cells, others = sheet_cells(source)
    cells = source.skipped.from_frame(cells, source.name)
    first = header_index(cells.head(HEADER_WITHIN).to_numpy().tolist(), wanted, source, others)
    if source.header is False:
        frame = without_blank_rows(cells).set_axis(numbered_columns(cells.shape[1]), axis=1)
    else:
        frame = without_blank_rows(cells.iloc[first + 1 :]).set_axis(
            list(cells.iloc[first]), axis=1
        )
    return Sheet(frame, (frame.index + 1).__getitem__)


def _sheet_name(source: Source, names: list[str]) -> str:
    sheet = "0" if source.sheet is None else str(source.sheet)
    if source.sheet is not None and sheet in names:
        return sheet
    if sheet.isdigit() and int(sheet) < len(names):
        return names[int(sheet)]
    raise InputError(
        f"{source.name} has no sheet {sheet!r}. Set {source.prefix}sheet to one of "
        f"{listing(names)}."
    )


def _restore_errors(cells: pd.DataFrame, book: pd.ExcelFile, sheet: str) -> None:
    """pandas reads an error such as #DIV/0! as NaN, and an empty cell as empty text."""
    places = np.argwhere(cells.isna().to_numpy()).tolist()
    if not places:
        return
    if book.engine == "xlrd":
        from xlrd import error_text_from_code

        stored = book.book.sheet_by_name(sheet)
        texts = [error_text_from_code[stored.cell_value(row, column)] for row, column in places]
    else:
        rows = list(book.book[sheet].iter_rows(values_only=True))
        texts = [rows[row][column] for row, column in places]
    for (row, column), text in zip(places, texts, strict=True):
        cells.iat[row, column] = text
