"""``dataset=file``: a user's own table."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.errors import InputError, check_keys
from aucopt.core.messages import Setting
from aucopt.data.datasets.frames import build_table
from aucopt.data.datasets.test_sets import with_test_rows
from aucopt.data.limits import check_width
from aucopt.data.names import name_list
from aucopt.data.parsing.cells import Cells
from aucopt.data.parsing.labels import likely_targets
from aucopt.data.readers.dataframes import is_frame
from aucopt.data.readers.excel import sheet_cells
from aucopt.data.readers.libsvm import check_same_base, first_index, query_ids, read_libsvm
from aucopt.data.readers.reader import read_sheet
from aucopt.data.readers.skipping import Skipped
from aucopt.data.readers.source import OPTIONS_OF, Source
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
    """`columns` are the fields of `Roles`. From Python, `test_path` may be a DataFrame."""
    own = list(inspect.signature(load_file).parameters)[:-1]
    check_keys("dataset.", columns, [*own, *ROLES])
    if path is None:
        raise InputError("dataset=file needs the file: add dataset.path=FILE.")
    layout: dict[str, Any] = {
        "header": header,
        "skipped": Skipped.of(skiprows, skipfooter, "dataset."),
        "quoting": quoting,
        "na_values": tuple(name_list(na_values)),
    }
    source = Source(Path(str(path)).expanduser(), format, sep, encoding, sheet, **layout)
    sources = [source]
    if test_path is not None and not is_frame(test_path):
        sources.append(_test_source(source, Path(str(test_path)).expanduser(), skiprows))
    options = Roles(target, **columns)
    named = options.named()
    # LIBSVM files often have no suffix, and never a named target.
    if source.kind("libsvm" if target is None else "csv") == "libsvm":
        if given := [
            key
            for key, v in (named | {"special": options.special}).items()
            if key != "target" and v and v != ["qid"]
        ]:
            raise InputError(
                "LIBSVM files have no column names; remove ", Setting(f"dataset.{given[0]}"), "."
            )
        if is_frame(test_path):
            raise InputError("The test set of a LIBSVM file is a LIBSVM file too.")
        try:
            return _sparse_table(sources, options)
        except InputError as error:
            if source.kind() == "libsvm" or not isinstance(error.__context__, ValueError):
                raise
            raise InputError(
                error.message, " A table with a header needs ", Setting("dataset.target"), "."
            ) from None

    frame, line_of, found_sep = read_sheet(
        source, [name for names in named.values() for name in names]
    )
    if target is None:
        raise InputError(
            "Name the column to predict with ",
            Setting("dataset.target"),
            ". ",
            likely_targets(frame),
        )
    n_first, width = frame.shape
    if test_path is not None:
        frame = with_test_rows(frame, test_path if is_frame(test_path) else sources[1], named)

    def where(row: int) -> str:
        part, number = (0, row) if row < n_first else (1, row - n_first)
        return f"data row {number + 1} of {[*(s.name for s in sources), TEST_SET][part]}"

    def skip_option(rows: list[int]) -> str:
        lines = [line_of(row) for row in rows if row < n_first]
        return source.skipped.option_with(lines) if lines else ""

    cells = Cells(
        decimal, thousands, name_list(na_values), "dataset.", where, keep_default_na, skip_option
    )
    table = build_table(
        frame,
        cells,
        source.name,
        options,
        origin=_origin(sources),
        sep=found_sep,
        first_test_row=None if test_path is None else n_first,
        test_name=sources[1].name if sources[1:] else TEST_SET,
    )
    if header is False:  # Position is all that names a column, so new files must line up.
        table.cell_options["widths"] = [width, width - (str(target) == str(width - 1))]
    return table


def _test_source(source: Source, path: Path, skiprows: object) -> Source:
    """A test file of the same format is skipped alike, but a listed line only if it is equal."""
    test = replace(source, path=path)
    kind = source.kind()
    if test.kind() != kind:
        own = {key: getattr(source, key) for key in OPTIONS_OF[test.kind()]}
        return Source(path, na_values=source.na_values, **own)
    if isinstance(skiprows, Integral) or not source.skipped.lines:
        return test
    if kind not in ("csv", "arff", "libsvm", "excel"):
        return replace(test, skipped=replace(test.skipped, lines=frozenset()))
    ours, theirs = _numbered_lines(source, kind), _numbered_lines(test, kind)
    shared = frozenset(line for line in source.skipped.lines if ours.get(line) == theirs.get(line))
    return replace(test, skipped=replace(test.skipped, lines=shared))


def _numbered_lines(source: Source, kind: str) -> dict[int, Any]:
    with source.reading(kind):
        lines = (
            sheet_cells(source)[0].to_numpy().tolist()
            if kind == "excel"
            else source.utf8().splitlines()
        )
    return dict(enumerate(lines, 1))


def _origin(sources: list[Source]) -> str:
    return "the file " + ", tested on ".join(source.name for source in sources)


def _sparse_table(sources: list[Source], roles: Roles) -> Table:
    """A LETOR file's qid is its `within`, unless it is given another role."""
    from scipy import sparse

    matrices, targets = zip(*map(read_libsvm, sources), strict=True)
    width, first = matrices[0].shape[1], first_index(matrices[0])
    check_width(sources[0].name, width, is_sparse=True)
    for matrix, source in zip(matrices[1:], sources[1:], strict=True):
        check_same_base(matrix, range(first, width), source.name)
        matrix.resize(matrix.shape[0], width)  # Columns that training never saw have no weight.
    frame = pd.DataFrame({"label": np.concatenate(targets)})
    queries = [name for source in sources for name in query_ids(source)]
    if queries:
        if len(queries) != len(frame):
            raise InputError(
                f"{len(frame) - len(queries):,} rows lack the qid that others have. Give each one."
            )
        frame["qid"] = queries
        if not any(names == ["qid"] for names in roles.named().values()):
            roles = replace(roles, within="qid")
    return build_table(
        frame,
        Cells(),
        sources[0].name,
        replace(roles, target="label"),
        origin=_origin(sources),
        first_test_row=len(targets[0]) if len(sources) > 1 else None,
        test_name=sources[-1].name,
        matrix=sparse.vstack(matrices, format="csr")[:, first:],
        first_index=first,
    )
