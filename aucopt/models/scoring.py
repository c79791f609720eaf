"""Scoring a file with a stored model."""

import warnings
from dataclasses import replace

import pandas as pd

from aucopt.core.arrays import Matrix
from aucopt.core.errors import InputError
from aucopt.data.names import match_columns
from aucopt.data.readers.libsvm import check_same_base, read_libsvm
from aucopt.data.readers.reader import read_sheet
from aucopt.data.readers.source import Source
from aucopt.models.model import Model


def score_file(
    model: Model,
    source: Source,
    id_columns: list[str],
    *,
    decimal: str | None,
    thousands: str | None,
    na_values: list[str],
) -> pd.DataFrame:
    """Score, label and probability for each row, after any ID columns."""
    cells = replace(
        model.cells(decimal, thousands, na_values),
        prefix=source.prefix,
        where=lambda row: f"data row {row + 1} of {source.name}",
    )
    if indices := model.encoding.sparse_indices:
        if id_columns:
            raise InputError("LIBSVM files have no named columns; remove --id.")
        return model.outcomes(model.score_cells(_sparse_rows(source, range(*indices)), cells))

    widths = model.cell_options.get("widths")
    if widths and source.header is None:
        source = replace(source, header=False)
    frame, line_of, sep = read_sheet(source, model.columns + id_columns)
    cells = replace(cells, skip_option=lambda rows: source.skipped.option_with(map(line_of, rows)))
    if widths and source.header is False and frame.shape[1] not in widths:
        raise InputError(
            f"{source.name} has {frame.shape[1]} columns, but the training file had {widths[0]}. "
            "With no header they must line up; the target's cells may be empty."
        )
    cells.refuse_doubtful_points(frame[match_columns(frame.columns, model.columns, "")], sep)
    scored = model.outcomes(model.score_cells(frame, cells))
    for place, name in enumerate(
        dict.fromkeys(match_columns(frame.columns, id_columns, source.name))
    ):
        scored.insert(place, f"input_{name}" if name in scored else name, frame[name])
    return scored


def _sparse_rows(source: Source, trained: range) -> Matrix:
    X, _ = read_libsvm(source)
    check_same_base(X, trained, source.name)
    stored = X.nnz
    X.resize(X.shape[0], trained.stop)
    X = X[:, trained.start :]
    if ignored := stored - X.nnz:
        warnings.warn(f"Ignored {ignored:,} values in columns unseen in training.", stacklevel=3)
    return X
