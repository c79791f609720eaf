"""``dataset=file``: a user's own table."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.errors import InputError, listing
from aucopt.data.cells import Cells
from aucopt.data.frames import ColumnOptions, Names, build_table
from aucopt.data.labels import read_labels
from aucopt.data.libsvm import MAX_SPARSE_WIDTH, check_same_base, first_index, read_libsvm
from aucopt.data.names import folded, match_columns, name_list
from aucopt.data.reader import read_frame
from aucopt.data.source import Source
from aucopt.data.table import Table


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
    header: bool | None = None,
    skipfooter: int = 0,
    quoting: bool | None = None,
    keep_default_na: bool = True,
    scores: Names = None,
    increasing: Names = None,
    decreasing: Names = None,
    special: Any = None,
    segment: str | None = None,
    period: str | None = None,
) -> Table:
    if path is None:
        raise InputError("dataset=file needs the file: add dataset.path=FILE.")
    layout: dict[str, Any] = {"header": header, "skipfooter": skipfooter, "quoting": quoting}
    source = Source(Path(str(path)).expanduser(), format, sep, encoding, sheet, **layout)
    sources = [source]
    if test_path is not None:
        sources.append(replace(source, path=Path(str(test_path)).expanduser()))
    options = ColumnOptions(
        target, positive, drop, keep, categorical, weight, group, time, time_format, scores,
        increasing, decreasing, special, segment, period,
    )  # fmt: skip
    named = options.named()
    # LIBSVM files often have no suffix, and never a named target.
    if source.kind("libsvm" if target is None else "csv") == "libsvm":
        if given := [
            key for key, v in (named | {"special": special}).items() if key != "target" and v
        ]:
            raise InputError(f"LIBSVM files have no column names; remove dataset.{given[0]}.")
        try:
            return _sparse_table(sources, positive)
        except InputError as error:
            if source.kind() == "libsvm" or not isinstance(error.__context__, ValueError):
                raise
            raise InputError(f"{error} A table with a header needs dataset.target.") from None

    frame, found_sep = read_frame(source, [name for names in named.values() for name in names])
    if target is None:
        raise InputError(
            f"Name the column to predict with dataset.target. The columns of {source.name} are "
            f"{listing(frame.columns, 30)}."
        )
    n_first, width = frame.shape
    if test_path is not None:
        frame = _with_test_rows(frame, sources[1], named)

    def where(row: int) -> str:
        part, number = (0, row) if row < n_first else (1, row - n_first)
        return f"data row {number + 1} of {sources[part].name}"

    table = build_table(
        frame,
        Cells(
            decimal, thousands, name_list(na_values), where=where, keep_default_na=keep_default_na
        ),
        source.name,
        options,
        origin=_origin(sources),
        sep=found_sep,
        first_test_row=None if test_path is None else n_first,
    )
    if header is False:  # Position is all that names a column, so new files must line up.
        table.cell_options["widths"] = [width, width - (str(target) == str(width - 1))]
    return table


def _origin(sources: list[Source]) -> str:
    return "the file " + ", tested on ".join(source.name for source in sources)


def _with_test_rows(
    frame: pd.DataFrame, source: Source, named: dict[str, list[str]]
) -> pd.DataFrame:
    frame = frame.drop(columns="", errors="ignore")
    dropped, kept = ({folded(name) for name in named[key]} for key in ("drop", "keep"))
    roles = ("target", "weight", "group", "time", "scores", "segment")
    used = {folded(name) for key in roles for name in named[key]}
    used |= (kept or set(map(folded, frame.columns))) - dropped
    needed = [name for name in frame.columns if folded(name) in used]
    test, _ = read_frame(source, needed)
    test = test[match_columns(test.columns, needed, source.name)].set_axis(needed, axis=1)
    # One common type would turn long integers into floats, or numbers into text.
    mixed = {name: object for name in needed if frame[name].dtype != test[name].dtype}
    both = pd.concat([frame.astype(mixed), test.astype(mixed)], ignore_index=True)
    nominal = [name for name in needed if frame[name].dtype == "category"]
    return both.astype(dict.fromkeys(nominal, "category"))


def _sparse_table(sources: list[Source], positive: object) -> Table:
    from scipy import sparse

    matrices, targets = zip(*map(read_libsvm, sources), strict=True)
    width = matrices[0].shape[1]
    if width > MAX_SPARSE_WIDTH:
        raise InputError(
            f"{sources[0].name} has {width:,} columns; the limit is {MAX_SPARSE_WIDTH:,}. "
            "Renumber or hash its features."
        )
    first = first_index(matrices[0])
    for matrix, source in zip(matrices[1:], sources[1:], strict=True):
        check_same_base(matrix, range(first, width), source.name)
        matrix.resize(matrix.shape[0], width)  # Columns that training never saw have no weight.
    labels = read_labels(pd.Series(np.concatenate(targets), name="label"), positive, Cells())
    X = sparse.vstack(matrices, format="csr")[labels.labelled][:, first:]
    X.indices, X.indptr = sparse.safely_cast_index_arrays(X)  # liblinear takes 32 bits only.
    rows = np.concatenate([np.arange(len(part)) for part in targets])
    is_test = np.arange(len(rows)) >= len(targets[0])
    return Table(
        X,
        labels.positive,
        rows[labels.labelled],
        labels.names,
        is_test=is_test[labels.labelled] if len(sources) > 1 else None,
        first_index=first,
        classes=labels.classes,
        origin=_origin(sources),
        notes=labels.notes,
    )
