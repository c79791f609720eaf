"""The format of ``run.json`` and ``scores.csv``; docs/formats.md describes each field."""

import io
import json
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.errors import InputError

FORMAT_VERSION = 1
# The false-positive rates at which a record keeps its ROC curve, and ends its partial AUC.
ROC_GRID = np.linspace(0, 1, 101)
PARTIAL_FPR = 0.2


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    stored = json.loads(path.read_bytes())
    if stored["format_version"] > newest:
        raise InputError(
            f"{path.name} has format version {stored['format_version']}, which is newer than "
            "this aucopt reads. Upgrade aucopt."
        )
    return stored


@dataclass(kw_only=True)
class Record:
    format_version: int = FORMAT_VERSION
    id: str
    status: str
    objective: str
    dataset: str
    seed: int
    fold: int | None = None
    train_auc: float | None = None
    test_auc: float | None = None
    test_interval: dict[str, Any] | None = None
    fit_seconds: float | None = None
    converged: bool | None = None
    error: str | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    solver: dict[str, Any] = field(default_factory=dict)
    tuning: dict[str, Any] | None = None
    no_model_reason: str | None = None
    warnings: list[str] = field(default_factory=list)
    data: dict[str, Any] = field(default_factory=dict)
    split: dict[str, Any] = field(default_factory=dict)
    config: dict[str, Any]
    data_fingerprint: str | None = None
    code_hash: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    created: str = field(default_factory=now)
    roc: list[float] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @classmethod
    def read(cls, folder: Path) -> "Record":
        """Raises ValueError, KeyError, TypeError or OSError if the record is damaged."""
        stored = read_versioned(folder / "run.json", FORMAT_VERSION)
        record = cls(**{item.name: stored[item.name] for item in fields(cls)})
        groups = [record.config[key] for key in ("objective", "dataset", "split", "features")]
        numbers = [record.train_auc, record.fit_seconds]
        if record.ok and record.split["n_test"]:
            numbers.append(record.test_auc)
        if not all(isinstance(group, dict) for group in groups) or (
            record.ok and not all(isinstance(number, int | float) for number in numbers)
        ):
            raise ValueError("a field has the wrong type")
        return record


@dataclass(frozen=True)
class Scores:
    """The scored rows of one part, train or test. `rows` are their positions in the source."""

    rows: Indices
    positive: Flags
    scores: Floats
    weights: Floats | None
    groups: Indices | None


def scores_bytes(parts: dict[str, Scores]) -> bytes:
    import pyarrow as pa
    import pyarrow.csv

    tables = []
    for part, scored in parts.items():
        columns = {
            "row": scored.rows,
            "part": pa.repeat(part, len(scored.rows)),
            "label": scored.positive.astype(np.int8),
            "score": scored.scores,
            "weight": scored.weights,
            "group": scored.groups,
        }
        tables.append(pa.table({name: v for name, v in columns.items() if v is not None}))
    buffer = io.BytesIO()
    buffer.write((",".join(tables[0].column_names) + "\n").encode())
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    pyarrow.csv.write_csv(pa.concat_tables(tables), buffer, options)
    return buffer.getvalue()


def read_scores(folder: Path) -> dict[str, Scores]:
    import pandas as pd

    frame = pd.read_csv(folder / "scores.csv", engine="pyarrow")
    return {
        str(part): Scores(
            rows["row"].to_numpy(),
            rows["label"].to_numpy() == 1,
            rows["score"].to_numpy(float),
            rows["weight"].to_numpy(float) if "weight" in rows else None,
            rows["group"].to_numpy() if "group" in rows else None,
        )
        for part, rows in frame.groupby("part", sort=False)
    }
