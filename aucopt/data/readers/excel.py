"""Read one sheet of an Excel workbook, keeping each cell in the type that Excel stored."""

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
    """Return every cell of the chosen Excel sheet, and a phrase on how to choose another sheet.

    Refuse a sheet that is too large, or that is empty while the workbook has others.
    """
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
    advice_on_sheets = f"{source.prefix}sheet to one of {listing(names)}"
    if cells.empty and len(names) > 1:
        raise InputError(f"Sheet {sheet!r} of {source.name} is empty. Set {advice_on_sheets}.")
    return cells, advice_on_sheets


def read_excel(source: Source, wanted: Sequence[str]) -> Sheet:
    """Read the rows of an Excel sheet, below the header that names the `wanted` columns."""
    cells, advice_on_sheets = sheet_cells(source)
    cells = source.skipped.from_frame(cells, source.name)
    top = cells.head(HEADER_WITHIN).to_numpy().tolist()
    header_row = header_index(top, wanted, source, advice_on_sheets)
    if source.header is False:
        names = numbered_columns(cells.shape[1])
    else:
        names = list(cells.iloc[header_row])
        cells = cells.iloc[header_row + 1 :]
    frame = without_blank_rows(cells).set_axis(names, axis=1)
    return Sheet(frame, (frame.index + 1).__getitem__)


def _sheet_name(source: Source, names: list[str]) -> str:
    """Return the name of the Excel sheet that the user chose, by default the first.

    The choice is a name or a position from 0. Refuse a sheet that the workbook lacks.
    """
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
    """Put Excel's errors, such as #DIV/0!, back into the cells that pandas read as NaN."""
    # An empty cell was read as empty text, so every NaN is an error.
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
