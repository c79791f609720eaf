"""Finding a table's header among its top rows, and noticing when there is none."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from aucopt.core.errors import InputError, counted
from aucopt.core.spelling import NUMBER
from aucopt.data.error_parts import quoted_cells
from aucopt.data.names import folded, match_columns
from aucopt.data.readers.source import Sheet, Source

# The header is looked for in this many rows at the top of a file.
HEADER_WITHIN = 100
_MOST_LISTED = 20


def names_in(row: Sequence[object]) -> set[str]:
    """Return the set of a possible header row's names, normalised in letter case and spacing."""
    return {folded(cell) for cell in row} - {""}


def header_index(
    rows: Sequence[Sequence[object]], wanted: Sequence[str], source: Source, advice: str
) -> int:
    """Return the index of a table's header: the first row that names every `wanted` column.

    If the file has no header, return the index of the first non-blank row. Refuse a file that lacks
    a wanted column, with `advice`, which names an option that may help.
    """
    names = [names_in(row) for row in rows]
    if not any(names):
        raise InputError(f"{source.name} is empty.")
    if source.header is False:
        return next(index for index, row in enumerate(names) if row)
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
        raise InputError(
            error.message,
            f" Check the name, or set {advice}; for a file with no header, "
            f"{source.prefix}header=false numbers the columns from 0.",
        ) from None
    return likeliest


def refuse_data_as_header(frame: pd.DataFrame, wanted: Sequence[str], source: Source) -> None:
    """Refuse a header that looks like data: its names are numbers, or recur in their columns."""
    names = [folded(name) for name in frame.columns]
    filled = [name for name in names if name]
    for first in (0, 1):  # A real header may simply number the columns.
        if filled == [str(first + k) for k in range(len(filled))]:
            return
    top = frame.head(2000)
    top = top.drop(index=top.index[_repeats_of_header(top)])

    def is_number(name: str) -> bool:
        return bool(re.match(NUMBER, name))

    def recurs(position: int) -> bool:
        return names[position] in map(folded, top.iloc[:, position].unique())

    keys = {folded(name) for name in wanted}
    all_look_like_data = all(
        name in ("", "?") or is_number(name) or recurs(k) for k, name in enumerate(names)
    )
    wanted_positions = [k for k, name in enumerate(names) if name in keys]
    if all_look_like_data or (any(map(is_number, names)) and any(map(recurs, wanted_positions))):
        raise InputError(
            f"The header of {source.name} looks like a row of data: ",
            quoted_cells(frame.columns, 6),
            f". If the file has no header, set {source.prefix}header=false and name columns by "
            f"their number, from 0. If it is one, set {source.prefix}header=true.",
        )


def refuse_repeated_header(sheet: Sheet, source: Source) -> None:
    """Refuse a table whose header comes again among its rows, as after files were joined."""
    repeats = _repeats_of_header(sheet.frame)
    if not repeats:
        return
    listed = repeats if len(repeats) <= _MOST_LISTED else repeats[:1]
    lines = [sheet.line_of(row) for row in listed]
    where = f"line {lines[0]:,}"
    if len(repeats) > 1:
        where += f" and {counted(len(repeats) - 1, 'later line')}"
    fix = f", or set {source.skipped.option_with(lines)}" if len(lines) == len(repeats) else ""
    raise InputError(
        f"{source.name} repeats its header on {where}. Keep only the first header{fix}."
    )


def _repeats_of_header(frame: pd.DataFrame) -> list[int]:
    """Return the positions of the rows in which each named column holds its own name."""
    named = [(position, name) for position, name in enumerate(frame.columns) if name]
    rows = np.arange(len(frame) if len(named) > 1 else 0)
    for count, (position, name) in enumerate(named):
        if len(rows):
            cells = frame.iloc[rows, position] if count else frame.iloc[:, position]
            rows = rows[cells.isin([name]).to_numpy(bool)]
    return rows.tolist()


def numbered_columns(count: int) -> list[str]:
    """Return the names "0", "1" and so on, for the columns of a file with no header."""
    return [str(position) for position in range(count)]


def without_blank_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a DataFrame without the rows in which every cell is empty or white space."""
    blank = frame.index
    for position in range(frame.shape[1]):
        cells = frame.iloc[:, position]
        if position > 0:
            cells = cells.loc[blank]
        blank = blank[cells.fillna("").astype(str).str.strip() == ""]
        if not len(blank):
            return frame
    return frame.drop(index=blank)
