"""Load a table from the user's own file, for ``dataset=file``."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.errors import InputError, check_keys
from aucopt.core.messages import Setting
from aucopt.data.datasets.frames import build_table
from aucopt.data.datasets.second_file import source_of_test
from aucopt.data.datasets.test_sets import with_test_rows
from aucopt.data.limits import check_width
from aucopt.data.names import name_list
from aucopt.data.parsing.cells import Cells
from aucopt.data.parsing.labels import likely_targets
from aucopt.data.readers.dataframes import is_frame
from aucopt.data.readers.libsvm import check_same_base, first_index, query_ids, read_libsvm
from aucopt.data.readers.reader import read_sheet
from aucopt.data.readers.skipping import Skipped
from aucopt.data.readers.source import Source
from aucopt.data.roles import ROLES, Names, Roles
from aucopt.data.table import TEST_SET, Table


def load_file(
    path: str | None,
    target: Any = None,
    *,
    test_path: Any = None,
    format: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str | None = None,
    na_values: Names = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    skiprows: int | Sequence[int] = 0,
    skipfooter: int = 0,
    quoting: bool | None = None,
    keep_default_na: bool = True,
    **columns: Any,
) -> Table:
    """Load a table from a file of any supported format, and perhaps a separate test set.

    `columns` are the fields of `Roles`. From Python, `test_path` may be a DataFrame.
    """
    own_options = list(inspect.signature(load_file).parameters)[:-1]
    check_keys("dataset.", columns, [*own_options, *ROLES])
    if path is None:
        raise InputError("dataset=file needs the file: add dataset.path=FILE.")
    source = Source(
        Path(str(path)).expanduser(),
        format,
        sep,
        encoding,
        sheet,
        header=header,
        skipped=Skipped.of(skiprows, skipfooter, "dataset."),
        quoting=quoting,
        na_values=tuple(name_list(na_values)),
    )
    roles = Roles(target, **columns)
    named = roles.named()
    sources = [source]
    if test_path is not None and not is_frame(test_path):
        test_file = Path(str(test_path)).expanduser()
        sources.append(source_of_test(source, test_file, skiprows, named["target"]))
    # LIBSVM files often have no suffix, and never a named target.
    if source.kind("libsvm" if target is None else "csv") == "libsvm":
        return _load_libsvm(sources, roles, test_path)

    frame, line_of, found_sep = read_sheet(source, list(chain.from_iterable(named.values())))
    if target is None:
        raise InputError(
            "Name the column to predict with ",
            Setting("dataset.target"),
            ". ",
            likely_targets(frame),
        )
    n_train, width = frame.shape
    test_name = sources[1].name if len(sources) > 1 else TEST_SET
    if test_path is not None:
        frame = with_test_rows(frame, test_path if is_frame(test_path) else sources[1], named)

    def where(row: int) -> str:
        if row < n_train:
            return f"data row {row + 1} of {source.name}"
        return f"data row {row - n_train + 1} of {test_name}"

    def skip_option(rows: list[int]) -> str:
        lines = [line_of(row) for row in rows if row < n_train]
        return source.skipped.option_with(lines) if lines else ""

    cells = Cells(
        decimal, thousands, name_list(na_values), "dataset.", where, keep_default_na, skip_option
    )
    table = build_table(
        frame,
        cells,
        source.name,
        roles,
        origin=_describe_origin(sources),
        sep=found_sep,
        first_test_row=None if test_path is None else n_train,
        test_name=test_name,
    )
    if header is False:
        # Only its position names a column, so a file that is scored later must line up with this
        # one. It may lack the target if that is the last column.
        is_target_last = str(target) == str(width - 1)
        table.cell_options["widths"] = [width, width - 1 if is_target_last else width]
    return table


def _describe_origin(sources: list[Source]) -> str:
    return "the file " + ", tested on ".join(source.name for source in sources)


def _load_libsvm(sources: list[Source], roles: Roles, test_path: Any) -> Table:
    """Load LIBSVM files as a table, refusing the options that such files cannot have."""
    for role, value in (roles.named() | {"special": roles.special}).items():
        if role != "target" and value and value != ["qid"]:
            raise InputError(
                "LIBSVM files have no column names; remove ", Setting(f"dataset.{role}"), "."
            )
    if is_frame(test_path):
        raise InputError(
            "The training data is a LIBSVM file, so the test set must be a LIBSVM file too."
        )
    try:
        return _libsvm_table(sources, roles)
    except InputError as error:
        if sources[0].kind() == "libsvm" or not isinstance(error.__context__, ValueError):
            raise
        # The file was taken for LIBSVM only because no target was named, and it did not parse.
        raise InputError(
            error.message, " A table with a header needs ", Setting("dataset.target"), "."
        ) from None


def _libsvm_table(sources: list[Source], roles: Roles) -> Table:
    """Build a sparse table from a LIBSVM training file, and perhaps a test file.

    If the rows have query ids (``qid``), they are paired only within a query, unless the user gives
    ``qid`` another role.
    """
    from scipy import sparse

    matrices, targets = zip(*map(read_libsvm, sources), strict=True)
    width = matrices[0].shape[1]
    first = first_index(matrices[0])
    check_width(sources[0].name, width, is_sparse=True)
    for matrix, source in zip(matrices[1:], sources[1:], strict=True):
        check_same_base(matrix, range(first, width), source.name)
        matrix.resize(matrix.shape[0], width)  # Columns that training never saw have no weight.
    frame = pd.DataFrame({"label": np.concatenate(targets)})
    queries = [name for source in sources for name in query_ids(source)]
    if queries:
        if len(queries) != len(frame):
            raise InputError(
                f"{len(frame) - len(queries):,} rows lack the qid that others have. Give every "
                "row a qid."
            )
        frame["qid"] = queries
        if not any(names == ["qid"] for names in roles.named().values()):
            roles = replace(roles, within="qid")
    return build_table(
        frame,
        Cells(),
        sources[0].name,
        replace(roles, target="label"),
        origin=_describe_origin(sources),
        first_test_row=len(targets[0]) if len(sources) > 1 else None,
        test_name=sources[-1].name,
        matrix=sparse.vstack(matrices, format="csr")[:, first:],
        first_index=first,
    )
