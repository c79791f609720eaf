"""Reading rows for a stored model, and scoring a file with it."""

import os
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Matrix
from aucopt.core.errors import InputError, check_keys, one_line
from aucopt.data.names import match_columns
from aucopt.data.parsing.cells import Cells
from aucopt.data.readers.dataframes import as_pandas, is_frame
from aucopt.data.readers.libsvm import check_same_base, read_libsvm
from aucopt.data.readers.reader import read_sheet
from aucopt.data.readers.skipping import Skipped
from aucopt.data.readers.source import OPTIONS_OF, Source
from aucopt.models.model import Model

_FILE_OPTIONS = ("format", "sep", "encoding", "sheet", "header", "quoting")
_CELL_OPTIONS = ("decimal", "thousands", "na_values")
READING_OPTIONS = (*_FILE_OPTIONS, *_CELL_OPTIONS, "skiprows", "skipfooter")


def read_rows(
    model: Model, data: Any, further: list[str], prefix: str, **reading: Any
) -> tuple[Any, Cells]:
    """Read new rows for a model from a file or from memory. Return them raw, with their parser.

    The rows must have the `further` columns beside the model's own. `prefix` precedes an option's
    name in messages.
    """
    check_keys(prefix, reading, READING_OPTIONS)
    cell_options = {key: reading.get(key) for key in _CELL_OPTIONS}
    cells = replace(model.cells(**cell_options), prefix=prefix)
    skipped = Skipped.of(reading.get("skiprows", 0), reading.get("skipfooter", 0), prefix)
    options = {key: reading[key] for key in _FILE_OPTIONS if reading.get(key) is not None}
    if isinstance(data, str | os.PathLike):
        source = Source(
            Path(data).expanduser(),
            prefix=prefix,
            skipped=skipped,
            na_values=tuple(cells.na_values),
            **options,
        )
        return _read_file(model, source, further, cells)
    if options:
        raise InputError(f"{min(options)} is for reading a file, but the rows are in memory.")
    if is_frame(data):
        return skipped.from_frame(as_pandas(data), "the table").reset_index(drop=True), cells
    if isinstance(data, tuple):
        raise InputError(
            "Give the rows alone, and not (X, y). For labels, give a DataFrame of the model's "
            "columns, such as x0 and x1, and a target column."
        )
    if further:
        raise InputError(f"Only a file or a DataFrame has named columns such as {further[0]!r}.")
    return data, cells


def _read_file(model: Model, source: Source, further: list[str], cells: Cells) -> tuple[Any, Cells]:
    """Read a file in the form that a model takes: a NumPy array, LIBSVM or named columns."""
    cells = replace(cells, where=lambda row: f"data row {row + 1} of {source.name}")
    if model.encoding.shape:
        if further or source.path.suffix != ".npy":
            raise InputError("This model scores an array: give a .npy file, and name no column.")
        try:
            return np.load(source.path, mmap_mode="c"), cells
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"{source.name} is no array of numbers: {one_line(error)}") from None
    if model.encoding.sparse_indices:
        if further:
            raise InputError(f"LIBSVM files have no named columns such as {further[0]!r}.")
        return _read_sparse_file(source, range(*model.encoding.sparse_indices)), cells
    widths = model.cell_options.get("widths")
    if widths and source.header is None and "header" in OPTIONS_OF[source.kind()]:
        source = replace(source, header=False)
    frame, line_of, sep = read_sheet(source, model.columns + further)
    cells = replace(cells, skip_option=lambda rows: source.skipped.option_with(map(line_of, rows)))
    if widths and source.header is False and frame.shape[1] not in widths:
        raise InputError(
            f"{source.name} has {frame.shape[1]} columns, but the training file had {widths[0]}. "
            "With no header they must line up; the target's cells may be empty."
        )
    cells.refuse_doubtful_points(frame[match_columns(frame.columns, model.columns, "")], sep)
    return frame, cells


def score_file(model: Model, path: Path, id_columns: list[str], **reading: Any) -> pd.DataFrame:
    """Score a file's rows with a model, and return the predictions after the `id_columns`."""
    rows, cells = read_rows(model, path, id_columns, "--", **reading)
    scored = model.outcomes(model.score_cells(rows, cells))
    names = match_columns(rows.columns, id_columns, path.name) if id_columns else []
    for place, name in enumerate(dict.fromkeys(names)):
        scored.insert(place, f"input_{name}" if name in scored else name, rows[name])
    return scored


def _read_sparse_file(source: Source, trained: range) -> Matrix:
    """Return a LIBSVM file's matrix, with only the columns that the model was `trained` on.

    Warn if values in other columns are ignored.
    """
    X, _ = read_libsvm(source)
    check_same_base(X, trained, source.name)
    stored = X.nnz
    X.resize(X.shape[0], trained.stop)
    X = X[:, trained.start :]
    ignored = stored - X.nnz
    if ignored:
        warnings.warn(f"Ignored {ignored:,} values in columns unseen in training.", stacklevel=3)
    return X
