"""The scored rows of a run, as ``scores.csv`` or ``scores.parquet``."""

import io
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from aucopt.core.errors import one_line
from aucopt.core.threads import in_halves
from aucopt.core.versioned import DamagedError
from aucopt.metrics.scored import Scores
from aucopt.pairs.target import TARGETS, CensoredTarget, Kind, Target

# The order of the columns. A target may have others, and several scores are score_0, score_1, ….
_TYPES = {
    "row": pa.int64(),
    "part": pa.string(),
    "label": pa.float64(),
    "score": pa.float64(),
    "weight": pa.float64(),
    "group": pa.int64(),
    "segment": pa.int64(),
    "period": pa.int64(),
    "event": pa.int8(),
    "competing": pa.int8(),
    "within": pa.int64(),
}
_OF_ROWS = {"weight": "weights", "group": "groups", "segment": "segment", "period": "period"}


def _score_names(target: Target) -> list[str]:
    return ["score"] if target.n_scores == 1 else [f"score_{k}" for k in range(target.n_scores)]


def scores_table(parts: dict[str, Scores]) -> pa.Table:
    """Return the scored training and test rows as one table, with the stored columns."""
    tables = []
    for part, own in parts.items():
        columns = dict.fromkeys(_TYPES) | {"row": own.rows, "part": pa.repeat(part, len(own.rows))}
        columns |= own.target.columns() | {name: getattr(own, v) for name, v in _OF_ROWS.items()}
        columns |= zip(_score_names(own.target), np.atleast_2d(own.scores.T), strict=True)
        tables.append(pa.table({name: v for name, v in columns.items() if v is not None}))
    return pa.concat_tables(tables)


def scores_bytes(parts: dict[str, Scores], format: str) -> bytes:
    """Return the content of a run's file of scores, in the format "csv" or "parquet"."""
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
    """Read a file of scores into its training and test parts, each in the order of its rows.

    `sizes` and `kind` come from the run's record. A file that disagrees with them is damaged.
    """
    try:
        if name.endswith(".parquet"):
            from pyarrow import parquet

            table = parquet.ParquetFile(pa.BufferReader(content)).read()
        elif not content.endswith(b"\n"):
            raise ValueError("its last line is cut off")
        else:
            options = pyarrow.csv.ConvertOptions(column_types=_TYPES)
            table = pyarrow.csv.read_csv(pa.BufferReader(content), convert_options=options)
        return {part: _part(table, part, size, kind) for part, size in sizes.items()}
    except KeyError as error:
        raise DamagedError(f"{name} is damaged: it lacks the column {error.args[0]}") from None
    except (ValueError, TypeError, OSError, pa.ArrowException) as error:
        cause = one_line(error).partition(": ")[2][:150]
        raise DamagedError(f"{name} is damaged: {cause}") from None


def _part(table: pa.Table, part: str, size: int, kind: Kind) -> Scores:
    table = table.filter(pc.field("part") == part).drop_columns("part")
    if table.num_rows != size:
        raise ValueError(f"it has {table.num_rows:,} {part} rows, where run.json says {size:,}")
    found = {name: table[name].to_numpy() for name in table.column_names}
    for name, values in found.items():
        is_wrong_group = name == "within" and not 0 <= values.min() <= values.max() < 2**31
        if is_wrong_group or (values.dtype.kind == "f" and not np.isfinite(values).all()):
            raise ValueError(f"the column {name} has an empty or impossible value")
    target = TARGETS[kind.target].from_columns(found, found["within"] if kind.is_within else None)
    if isinstance(target, CensoredTarget):
        target = replace(target, horizon=kind.horizon)
    scores = np.column_stack([found[name] for name in _score_names(target)])
    extras = map(found.get, _OF_ROWS)
    scored = Scores(found["row"], target, scores if target.n_scores > 1 else scores[:, 0], *extras)
    scored = scored.take(np.argsort(scored.rows, kind="stable"))
    if not np.diff(scored.rows).all() or not scored.has_pairs:
        raise ValueError(f"its {part} rows repeat, or lack a class")
    return scored
