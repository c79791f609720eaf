"""Scoring a file with a stored model."""

import warnings

import pandas as pd

from aucopt.core.errors import InputError
from aucopt.data.cells import Cells
from aucopt.data.libsvm import read_libsvm
from aucopt.data.names import match_columns, name_list
from aucopt.data.reader import read_frame
from aucopt.data.source import Source
from aucopt.records.model import Model


def score_file(
    model: Model,
    source: Source,
    id_column: str | None,
    *,
    decimal: str | None,
    thousands: str | None,
    na_values: list[str],
) -> pd.DataFrame:
    """Score, label and probability for each row, after the ID column if one is named."""
    trained = model.cell_options
    if decimal is None and thousands is None:
        decimal, thousands = trained.get("decimal"), trained.get("thousands")
    cells = Cells(
        decimal,
        thousands,
        [*trained.get("na_values", []), *na_values],
        source.prefix,
        lambda row: f"data row {row + 1} of {source.name}",
    )
    if indices := model.encoding.sparse_indices:
        if id_column is not None:
            raise InputError("LIBSVM files have no named columns; remove --id.")
        X, _ = read_libsvm(source)
        stored = X.nnz
        X.resize(X.shape[0], indices[1])
        X = X[:, indices[0] :]
        if ignored := stored - X.nnz:
            warnings.warn(
                f"Ignored {ignored:,} values in columns unseen in training.", stacklevel=2
            )
        return model.outcomes(model.score_cells(X, cells))

    frame, sep = read_frame(source, model.columns + name_list(id_column))
    cells.refuse_doubtful_points(frame[match_columns(frame.columns, model.columns, "")], sep)
    scored = model.outcomes(model.score_cells(frame, cells))
    if id_column is not None:
        (name,) = match_columns(frame.columns, [id_column], source.name)
        scored.insert(0, f"input_{name}" if name in scored else name, frame[name])
    return scored
