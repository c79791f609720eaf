"""Files to frames of raw cells. What the cells mean is decided in `cells`."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from aucopt.core.errors import InputError
from aucopt.data.arff import read_arff
from aucopt.data.delimited import read_delimited
from aucopt.data.excel import read_excel
from aucopt.data.header import refuse_data_as_header
from aucopt.data.names import check_distinct, match_columns
from aucopt.data.source import Source


def read_frame(source: Source, wanted: Sequence[str]) -> tuple[pd.DataFrame, str | None]:
    """The rows under the first header that names `wanted`, and a text file's separator."""
    kind, sep = source.kind(), None
    with source.reading(kind):
        if kind == "libsvm":
            raise InputError(f"{source.name} is a LIBSVM file, which has no named columns.")
        if kind == "csv" and source.format is None and _declares_a_relation(source):
            kind = "arff"
        if kind == "csv":
            frame, sep = read_delimited(source, wanted)
        elif kind == "excel":
            frame = read_excel(source, wanted)
        else:
            frame = read_arff(source) if kind == "arff" else _read_parquet(source)
    frame.columns = pd.Index([str(name).strip() for name in frame.columns])
    if not len(frame):
        raise InputError(f"{source.name} has a header but no rows.")
    if kind in ("csv", "excel") and source.header is None:
        refuse_data_as_header(frame, wanted, source)
    check_distinct(list(frame.columns), source.name)
    match_columns(frame.columns, wanted, source.name)
    return frame.reset_index(drop=True), sep


def _declares_a_relation(source: Source) -> bool:
    """KEEL's files are ARFF under the suffix .dat, which other tables have too."""
    return ".dat" in source.name.lower() and source.utf8().lstrip()[:9].lower() == b"@relation"


def _read_parquet(source: Source) -> pd.DataFrame:
    import pyarrow.parquet

    where = source.path if source.path.is_dir() else pa.BufferReader(source.content())
    table = pyarrow.parquet.read_table(where)
    if not table.num_columns:
        raise InputError(f"The folder {source.name} holds no Parquet files. Name a file.")
    # As floats, long integers beside a null would lose their last digits.
    frame = table.to_pandas(integer_object_nulls=True)
    return frame.reset_index() if any(frame.index.names) else frame
