"""The scored rows of a run, as ``scores.csv`` or ``scores.parquet``."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from aucopt.core.errors import one_line
from aucopt.core.threads import in_halves
from aucopt.core.versioned import DamagedError
from aucopt.metrics.scored import Scores
from aucopt.pairs.kind import Kind
from aucopt.pairs.target import CensoredTarget, target_from

_TYPES = {
    "row": pa.int64(), "part": pa.string(), "label": pa.float64(), "score": pa.float64(),
    "weight": pa.float64(), "group": pa.int64(), "segment": pa.int64(), "period": pa.int64(),
    "event": pa.int8(), "within": pa.int64(),
}  # fmt: skip


def scores_table(parts: dict[str, Scores]) -> pa.Table:
    tables = []
    for part, s in parts.items():
        values = (s.rows, pa.repeat(part, len(s.rows)), s.target.labels, s.scores)
        event = s.target.event.view(np.int8) if isinstance(s.target, CensoredTarget) else None
        further = (s.weights, s.groups, s.segment, s.period, event, s.target.within)
        columns = zip(_TYPES, (*values, *further), strict=True)
        tables.append(pa.table({name: column for name, column in columns if column is not None}))
    return pa.concat_tables(tables)


def scores_bytes(parts: dict[str, Scores], format: str) -> bytes:
    table = scores_table(parts)
    if format == "csv":
        header = (",".join(table.column_names) + "\n").encode()
        return b"".join([header, *in_halves(lambda rows: _csv_lines(table[rows]), len(table))])
    from pyarrow import parquet

    buffer = io.BytesIO()
    encodings = {"row": "DELTA_BINARY_PACKED", "score": "BYTE_STREAM_SPLIT"}
    coded = [name for name in table.column_names if name not in encodings]
    parquet.write_table(table, buffer, use_dictionary=coded, column_encoding=encodings)
    return buffer.getvalue()


def _csv_lines(table: pa.Table) -> pa.Buffer:
    lines = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    pyarrow.csv.write_csv(table, lines, options)
    return lines.getvalue()


def read_scores(name: str, content: bytes, sizes: dict[str, int], kind: Kind) -> dict[str, Scores]:
    """The parts, each in the order of `row`. `sizes` and `kind` are what the record gives."""
    needed = {*list(_TYPES)[:4]}
    needed |= {"event"} if kind.target == "censored" else set()
    needed |= {"within"} if kind.is_within else set()
    try:
        if name.endswith(".parquet"):
            from pyarrow import parquet

            table = parquet.ParquetFile(pa.BufferReader(content)).read()
        elif not content.endswith(b"\n"):
            raise ValueError("its last line is cut off")
        else:
            options = pyarrow.csv.ConvertOptions(column_types=_TYPES)
            table = pyarrow.csv.read_csv(pa.BufferReader(content), convert_options=options)
        if lacking := needed - set(table.column_names):
            raise ValueError(f"it lacks the column {min(lacking)}")
        return {part: _part(table, part, size, kind) for part, size in sizes.items()}
    except (ValueError, OSError, pa.ArrowException) as error:
        cause = one_line(error).partition(": ")[2][:150]
        raise DamagedError(f"{name} is damaged: {cause}") from None


def _part(table: pa.Table, part: str, size: int, kind: Kind) -> Scores:
    table = table.filter(pc.field("part") == part)
    if table.num_rows != size:
        raise ValueError(f"it has {table.num_rows:,} {part} rows, where run.json says {size:,}")
    names = [name for name in _TYPES if name != "part"]
    found = {name: table[name].to_numpy() for name in names if name in table.column_names}
    flags = {"binary": "label", "censored": "event"}.get(kind.target)
    for name, values in found.items():
        is_wrong_flag = name == flags and not np.isin(values, (0, 1)).all()
        is_wrong_group = name == "within" and not 0 <= values.min() <= values.max() < 2**31
        if not np.isfinite(values).all() or is_wrong_flag or is_wrong_group:
            raise ValueError(f"the column {name} has an empty or impossible value")
    target = target_from(
        None if flags is None else found[flags] == 1,
        None if flags == "label" else found["label"],
        found["within"] if kind.is_within else None,
    )
    extras = (found.get(name) for name in ("weight", "group", "segment", "period"))
    scored = Scores(found["row"], target, found["score"], *extras)
    scored = scored.take(np.argsort(scored.rows, kind="stable"))
    if not np.diff(scored.rows).all() or not scored.has_pairs:
        raise ValueError(f"its {part} rows repeat, or lack a class")
    return scored
