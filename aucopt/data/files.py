"""``dataset=file``: a user's own table."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Matrix
from aucopt.core.errors import InputError, listing
from aucopt.data.cells import Cells
from aucopt.data.frames import Names, build_table
from aucopt.data.labels import read_labels
from aucopt.data.names import folded, match_columns, name_list
from aucopt.data.reader import Source, read_frame, read_libsvm
from aucopt.data.table import Table

MAX_SPARSE_WIDTH = 10_000_000


def load_file(
    path: str | None,
    target: str | None = None,
    *,
    positive: object = None,
    test_path: str | None = None,
    drop: Names = None,
    keep: Names = None,
    categorical: Names = None,
    weight: str | None = None,
    group: str | None = None,
    time: str | None = None,
    time_format: str | None = None,
    format: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str | None = None,
    na_values: Names = None,
    sheet: str | int | None = None,
) -> Table:
    if path is None:
        raise InputError("dataset=file needs the file: add dataset.path=FILE.")
    source = Source(Path(str(path)).expanduser(), format, sep, encoding, sheet)
    sources = [source]
    if test_path is not None:
        sources.append(replace(source, path=Path(str(test_path)).expanduser()))
    roles = {"target": target, "weight": weight, "group": group, "time": time}
    lists = {"drop": drop, "keep": keep, "categorical": categorical}
    options: dict[str, Any] = {**roles, **lists}
    # LIBSVM files often have no suffix, and never a named target.
    if source.kind("libsvm" if target is None else "csv") == "libsvm":
        if given := [key for key, value in options.items() if key != "target" and name_list(value)]:
            raise InputError(f"LIBSVM files have no column names; remove dataset.{given[0]}.")
        try:
            return _sparse_table(sources, positive)
        except InputError as error:
            if source.kind() == "libsvm" or not isinstance(error.__context__, ValueError):
                raise
            raise InputError(f"{error} A table with a header needs dataset.target.") from None

    frame, found_sep = read_frame(source, [n for v in options.values() for n in name_list(v)])
    if target is None:
        raise InputError(
            f"Name the column to predict with dataset.target. The columns of {source.name} are "
            f"{listing(frame.columns, 30)}."
        )
    n_first = len(frame)
    if test_path is not None:
        frame = _with_test_rows(frame, sources[1], roles, lists)

    def where(row: int) -> str:
        part, number = (0, row) if row < n_first else (1, row - n_first)
        return f"data row {number + 1} of {sources[part].name}"

    return build_table(
        frame,
        Cells(decimal, thousands, name_list(na_values), where=where),
        source.name,
        roles=roles,
        lists=lists,
        positive=positive,
        time_format=time_format,
        sep=found_sep,
        first_test_row=None if test_path is None else n_first,
    )


def _with_test_rows(
    frame: pd.DataFrame, source: Source, roles: dict[str, str | None], lists: dict[str, Names]
) -> pd.DataFrame:
    frame = frame.drop(columns="", errors="ignore")
    dropped, kept = ({folded(name) for name in name_list(lists[key])} for key in ("drop", "keep"))
    with_role = {folded(name) for name in roles.values() if name is not None}
    used = with_role | ((kept or set(map(folded, frame.columns))) - dropped)
    needed = [name for name in frame.columns if folded(name) in used]
    test, _ = read_frame(source, needed)
    test = test[match_columns(test.columns, needed, source.name)].set_axis(needed, axis=1)
    return pd.concat([frame, test], ignore_index=True)


def check_finite(X: Matrix, source: str) -> None:
    if (faulty := ~np.isfinite(X.data)).any():
        row = int(np.searchsorted(X.indptr, faulty.argmax(), "right"))
        raise InputError(f"Row {row} of {source} holds NaN or infinity; mend or remove it.")


def _sparse_table(sources: list[Source], positive: object) -> Table:
    from scipy import sparse

    matrices, targets = zip(*map(read_libsvm, sources), strict=True)
    width = matrices[0].shape[1]
    if width > MAX_SPARSE_WIDTH:
        raise InputError(
            f"{sources[0].name} has {width:,} columns; the limit is {MAX_SPARSE_WIDTH:,}. "
            "Renumber or hash its features."
        )
    for matrix, source in zip(matrices, sources, strict=True):
        check_finite(matrix, source.name)
        matrix.resize(matrix.shape[0], width)  # Columns that training never saw have no weight.
    first_index = int(width > 1 and not (matrices[0].indices == 0).any())
    labels = read_labels(pd.Series(np.concatenate(targets), name="label"), positive, Cells())
    X = sparse.vstack(matrices, format="csr")[labels.labelled][:, first_index:]
    X.indices, X.indptr = sparse.safely_cast_index_arrays(X)  # liblinear takes 32 bits only.
    rows = np.concatenate([np.arange(len(part)) for part in targets])
    is_test = np.arange(len(rows)) >= len(targets[0])
    return Table(
        X,
        labels.positive,
        rows[labels.labelled],
        labels.names,
        is_test=is_test[labels.labelled] if len(sources) > 1 else None,
        first_index=first_index,
        notes=labels.notes,
    )
