"""The format of ``run.json``; docs/formats.md describes each field."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NotRequired, TypedDict

import numpy as np

from aucopt.core.files import json_bytes
from aucopt.core.moved import current_path
from aucopt.core.versioned import Migrations, as_stored, read_versioned, since

FORMAT_VERSION = 2
# The false-positive rates at which a record keeps its ROC curve, and ends its partial AUC.
ROC_GRID = np.linspace(0, 1, 101)
PARTIAL_FPR = 0.2
METRICS = ("partial_auc", "average_precision", "gini", "ks")

_KEYS_OF_METRICS = {
    f"partial_auc@{PARTIAL_FPR}": "partial_auc",
    "average_precision": "average_precision",
}


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


class Named(TypedDict):
    name: str


class Config(TypedDict):
    objective: Named
    dataset: Named
    split: Named
    features: Named
    study: str
    baseline: str
    tune: bool
    tuning: dict[str, int]
    metric: NotRequired[Named]
    margin: NotRequired[float]


class Interval(TypedDict):
    low: float
    high: float
    method: str


class Segments(TypedDict):
    column: str
    levels: list[str]


class Data(TypedDict):
    rows: int
    positives: int
    labels: list[str]
    notes: list[str]
    weighted: bool
    grouped: bool
    origin: NotRequired[str]
    units: NotRequired[float]
    directions: NotRequired[dict[str, int]]
    segments: NotRequired[dict[str, Segments]]


class SplitFacts(TypedDict):
    train_id: str
    test_id: str
    n_train: int
    n_test: int
    n_train_scored: NotRequired[int]
    positives_train: NotRequired[int]
    positives_test: NotRequired[int]


class Tuning(TypedDict):
    chosen: dict[str, Any]
    candidates: list[dict[str, Any]]
    grid_size: NotRequired[int]
    at_edge: NotRequired[list[str]]


class Review(TypedDict):
    calibration: str
    brier: float
    bands: dict[str, list[float]]


@dataclass(kw_only=True)
class _Result:
    """The parts of a record whose form is fixed once the run has succeeded."""

    data: Data
    split: SplitFacts
    config: Config
    test_interval: Interval | None
    tuning: Tuning | None
    review: Review | None = since(2, None)
    fit_seconds: float
    converged: bool
    data_fingerprint: str
    code_hash: str


@dataclass(kw_only=True)
class _Failure:
    config: Config
    error: str


def _from_version_1(stored: dict[str, Any]) -> None:
    if stored["config"]["objective"].get("_target_") == "aucopt.AUCSearch":
        stored["config"]["objective"].setdefault("l2", 0.0)


MIGRATIONS: Migrations = {1: _from_version_1}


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
    measures: dict[str, dict[str, float]] = since(2, dict)
    stability: float | None = since(2, None)
    review: dict[str, Any] | None = since(2, None)
    solver: dict[str, Any] = field(default_factory=dict)
    tuning: dict[str, Any] | None = None
    no_model_reason: str | None = None
    warnings: list[str] = field(default_factory=list)
    data: dict[str, Any] = field(default_factory=dict)
    split: dict[str, Any] = field(default_factory=dict)
    config: dict[str, Any]
    command: str | None = since(2, None)
    data_fingerprint: str | None = None
    code_hash: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    created: str = field(default_factory=now)
    files: dict[str, int] = since(2, dict)
    roc: list[float] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    def scored_rows(self, part: str) -> int:
        """An existing score may be missing in some training rows."""
        return self.split.get(f"n_{part}_scored", self.split[f"n_{part}"])

    def figure(self, key: str | None, part: str) -> float | None:
        """The stored value of the metric with that key."""
        if key == "auc":
            return getattr(self, f"{part}_auc")
        last_part = "test" if self.scored_rows("test") else "train"
        if part == last_part and key in _KEYS_OF_METRICS:
            return self.metrics[_KEYS_OF_METRICS[key]]
        return self.measures.get(part, {}).get(key or "")

    def to_bytes(self) -> bytes:
        return json_bytes(as_stored(self))

    @classmethod
    def from_bytes(cls, content: bytes) -> "Record":
        record = read_versioned(cls, "run.json", content, FORMAT_VERSION, MIGRATIONS)
        if "_target_" in (dataset := record.config["dataset"]):
            dataset["_target_"] = current_path(dataset["_target_"])
        return record

    def check(self, checked: Any) -> None:
        """What the fields' own types cannot say. `checked` holds a value to a type."""
        if self.status not in ("ok", "failed"):
            raise ValueError(f"status should be ok or failed, not {self.status!r}")
        checked(_Result if self.ok else _Failure, vars(self))
        if not self.ok:
            return
        for part in ("train", "test"):
            auc = getattr(self, f"{part}_auc")
            if self.scored_rows(part) and not (auc is not None and 0 <= auc <= 1):
                raise ValueError(f"{part}_auc should be a number from 0 to 1, not {auc!r}")
        if lacking := [name for name in METRICS if name not in self.metrics]:
            raise ValueError(f"the field metrics.{lacking[0]} is missing")
        if len(self.roc) != len(ROC_GRID) or len(self.data["labels"]) != 2:
            raise ValueError("roc or data.labels has the wrong length")
