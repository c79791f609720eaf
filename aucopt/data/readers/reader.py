"""Read a file of any tabular format as raw cells. `parsing.cells` decides what they mean."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from aucopt.core.errors import InputError
from aucopt.core.grouping import natural
from aucopt.data.limits import check_cells
from aucopt.data.names import check_distinct, match_columns
from aucopt.data.readers.arff import read_arff
from aucopt.data.readers.dataframes import from_arrow
from aucopt.data.readers.delimited import read_delimited
from aucopt.data.readers.excel import read_excel
from aucopt.data.readers.header import refuse_data_as_header, refuse_repeated_header
from aucopt.data.readers.source import Sheet, Source
from aucopt.data.readers.statistical import read_sas, read_spss, read_stata


def read_sheet(source: Source, wanted: Sequence[str]) -> Sheet:
    """Read a file's rows as raw cells, below the first header that names the `wanted` columns.

    Refuse a file with no rows, with duplicate names, or without a wanted column.
    """
    kind = source.kind()
    with source.reading(kind):
        if kind == "libsvm":
            raise InputError(f"{source.name} is a LIBSVM file, which has no named columns.")
        if kind == "csv" and source.format is None and _declares_a_relation(source):
            kind = "arff"
        source.check_options(kind)
        if kind == "csv":
            sheet = read_delimited(source, wanted)
        elif kind == "excel":
            sheet = read_excel(source, wanted)
        elif kind == "arff":
            sheet = read_arff(source)
        else:
            kept = source.skipped.from_frame(_TYPED_READERS[kind](source), source.name)
            sheet = Sheet(kept, (kept.index + 1).__getitem__)
    frame = sheet.frame
    frame.columns = pd.Index([str(name).strip() for name in frame.columns])
    if not len(frame):
        raise InputError(f"{source.name} has a header but no rows.")
    if kind in ("csv", "excel") and source.header is None:
        refuse_data_as_header(frame, wanted, source)
    if kind in ("csv", "excel") and source.header is not False:
        refuse_repeated_header(sheet, source)
    check_distinct(list(frame.columns), source.name)
    match_columns(frame.columns, wanted, source.name)
    return sheet._replace(frame=frame.reset_index(drop=True))


def _declares_a_relation(source: Source) -> bool:
    """Tell whether a ``.dat`` file is really ARFF, as KEEL's files are."""
    return ".dat" in source.name.lower() and source.utf8().lstrip()[:9].lower() == b"@relation"


def _read_parquet(source: Source) -> pd.DataFrame:
    """Read a Parquet file, or a folder of them. A named index becomes ordinary columns."""
    parts = _parquet_parts(source)
    check_cells(source.name, parts.count_rows(), len(parts.schema))
    table = parts.to_table()
    if not table.num_columns:
        raise InputError(f"The folder {source.name} holds no Parquet files. Name a file.")
    frame = from_arrow(table)
    return frame.reset_index() if any(frame.index.names) else frame


def _parquet_parts(source: Source) -> Any:
    """Return an Arrow dataset with the columns of all its parts, and the parts in numeric order."""
    from pyarrow import dataset

    parquet = dataset.ParquetFileFormat()
    if source.path.is_dir():
        folders = dataset.HivePartitioning.discover(infer_dictionary=True)
        found = dataset.dataset(source.path, format=parquet, partitioning=folders)
        parts = sorted(found.get_fragments(), key=lambda part: natural(part.path))
        # The first schema gives the order of the columns, and pandas' notes on them.
        schemas = sorted((part.physical_schema for part in parts), key=len, reverse=True)
        schemas = _with_categories_alike([*schemas, found.schema])
    else:
        parts = [parquet.make_fragment(pa.BufferReader(source.content()))]
        schemas = [parts[0].physical_schema]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    return dataset.FileSystemDataset(parts, schema, parquet, parts[0].filesystem if parts else None)


def _with_categories_alike(schemas: list[pa.Schema]) -> list[pa.Schema]:
    """Give plain values to each column that only some of the parts hold as categories."""
    plain = {f.name for schema in schemas for f in schema if not pa.types.is_dictionary(f.type)}

    def alike(field: pa.Field) -> pa.Field:
        is_mixed = field.name in plain and pa.types.is_dictionary(field.type)
        return field.with_type(field.type.value_type) if is_mixed else field

    return [pa.schema(map(alike, schema), schema.metadata) for schema in schemas]


_TYPED_READERS = {
    "parquet": _read_parquet,
    "stata": read_stata,
    "sas": read_sas,
    "spss": read_spss,
}
