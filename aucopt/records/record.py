"""The format of ``run.json``; docs/formats.md describes each field."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct

from aucopt.core.cautions import Caution, CautionKind
from aucopt.core.digests import checksum
from aucopt.core.files import json_bytes, plain
from aucopt.core.times import now
from aucopt.core.versioned import read_versioned
from aucopt.metrics.choice import SUMMARISED
from aucopt.pairs.target import TARGETS, TWO_CLASSES, Kind
from aucopt.records.migrations import MIGRATIONS

FORMAT_VERSION = 5
# The false-positive rates at which a record keeps its ROC curve.
ROC_GRID = np.linspace(0, 1, 101)
METRICS = (*SUMMARISED, "gini", "ks")
_KEYS_OF_METRICS = {metric.key: name for name, metric in SUMMARISED.items()}
Share = Annotated[float, Meta(ge=0, le=1)]


class Segments(Struct):
    """The column by which results are broken down, and its values."""

    column: str
    levels: list[str]


class PairFacts(Struct):
    """Which pairs of rows count in a table that is not of two plain classes, and how many do.

    `columns` names the target, event and within columns. `groups` counts those that hold a pair.
    """

    target: str
    columns: dict[str, str]
    order: list[str] | None
    count: int
    groups: int
    groups_left_out: int
    horizon: float | None = None
    events_by_horizon: int | None = None


class Data(Struct, omit_defaults=True):
    """What a record says of its table: the size, the target, and the roles of the columns.

    `units` counts the independent rows or groups on the rarer side of the pairs. Two plain classes
    have no `pairs`. With censored times, `positives` counts the events.
    """

    rows: int
    positives: int
    labels: tuple[str, str]
    numeric_columns: int
    categorical_columns: int
    weighted: bool
    grouped: bool
    notes: list[str]
    origin: str | None = None
    units: float | None = None
    directions: dict[str, int] = {}
    segments: dict[str, Segments] = {}
    pairs: PairFacts | None = None
    test_set: str | None = None
    has_missing_scores: bool = False

    @property
    def outputs(self) -> list[str]:
        """Return the names of the classes or labels, if the target has many."""
        return (self.pairs.order or []) if self.pairs and self.kind.has_many_scores else []

    @property
    def kind(self) -> Kind:
        """Return the kind of the table's target, such as two classes or censored times."""
        if self.pairs is None:
            return TWO_CLASSES
        return Kind(self.pairs.target, "within" in self.pairs.columns, self.pairs.horizon)


class SplitFacts(Struct, omit_defaults=True):
    """What a record says of its split: hashes and sizes of the training and test rows.

    `n_train_scored` is set for an existing score, which some training rows may lack. Pairs are
    counted only where the test set is separate.
    """

    train_id: str
    test_id: str
    n_train: int
    n_test: int
    n_train_scored: int | None = None
    positives_train: int | None = None
    positives_test: int | None = None
    cut_off: str | None = None
    n_linked: int = 0
    pairs_train: int | None = None
    pairs_test: int | None = None

    def scored_rows(self, part: str) -> int:
        """Return how many rows of the part "train" or "test" have a score."""
        if part == "test":
            return self.n_test
        return self.n_train if self.n_train_scored is None else self.n_train_scored


class Interval(Struct):
    """A 95% confidence interval, and the name of the method that gave it."""

    low: float
    high: float
    method: str


class Search(Struct):
    """What tuning tried and chose. `at_edge` are settings whose best may lie beyond the grid."""

    chosen: dict[str, Any]
    candidates: list[dict[str, Any]]
    at_edge: list[str]
    grid_size: int
    metric: str = "auc"
    folds: int | None = None
    seconds: float | None = None


class Review(Struct):
    """How well a run's probabilities agree with the outcomes of its test rows.

    `units` counts the independent test rows or groups, and `slope` is the calibration slope with
    its variance. At a horizon, `observed` is Kaplan and Meier's risk among all test rows.
    """

    calibration: str
    brier: float
    bands: dict[str, list[float]]
    units: float | None = None
    slope: tuple[float, float] | None = None
    observed: float | None = None


class _Named(Struct):
    name: str


class _Config(Struct):
    """The settings that a record must have, since a study's runs are sorted by them."""

    objective: _Named
    dataset: _Named
    split: _Named
    features: _Named
    metric: _Named
    study: str
    baseline: str
    tune: bool
    tuning: dict[str, int | None]


class Record(Struct, kw_only=True):
    """The content of ``run.json``: one run's settings, figures and provenance.

    A run that failed may have no `data` or `split`, which then count no rows.
    """

    format_version: int = FORMAT_VERSION
    id: str
    status: Literal["ok", "failed"]
    objective: str
    dataset: str
    seed: int
    fold: int | None = None
    train_auc: Share | None = None
    test_auc: Share | None = None
    test_interval: Interval | None = None
    fit_seconds: float | None = None
    converged: bool | None = None
    error: str | None = None
    error_without_cells: str | None = None
    metrics: dict[str, float] = {}
    measures: dict[str, dict[str, float]] = {}
    stability: float | None = None
    review: Review | None = None
    solver: dict[str, Any] = {}
    tuning: Search | None = None
    family: str | None = None
    usual_loss: bool = False
    is_random: bool | None = None
    no_model_reason: str | None = None
    warnings: list[str] = []
    warning_kinds: list[CautionKind] = []
    data: Data = msgspec.field(default_factory=lambda: Data(0, 0, ("", ""), 0, 0, False, False, []))
    split: SplitFacts = msgspec.field(default_factory=lambda: SplitFacts("", "", 0, 0))
    config: dict[str, Any]
    command: str | None = None
    data_fingerprint: str | None = None
    code_hash: str | None = None
    code_version: str | None = None
    versions: dict[str, str] = {}
    created: str = msgspec.field(default_factory=now)
    requested: str = msgspec.field(default_factory=now)
    files: dict[str, int] = {}
    checksums: dict[str, int] = {}
    recipes: dict[str, Any] = {}
    roc: list[float] = []
    former_keys: list[str] = []

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def is_existing_score(self) -> bool:
        """Tell whether the run took scores that existed already, and fitted nothing."""
        return bool(self.config["objective"].get("existing_score"))

    @property
    def cautions(self) -> list[Caution]:
        return list(map(Caution, self.warnings, self.warning_kinds))

    def add_cautions(self, cautions: Iterable[Caution]) -> None:
        """Add warnings about this run to its record.

        The lists are replaced, and not extended, since the runs of several seeds may share them.
        """
        every = [*self.cautions, *cautions]
        self.warnings, self.warning_kinds = [c.text for c in every], [c.kind for c in every]

    def note_files(self, files: dict[str, bytes]) -> None:
        """Note the size and checksum of each file that is stored beside the record."""
        self.files = {name: len(content) for name, content in files.items()}
        self.checksums = {name: checksum(content) for name, content in files.items()}

    def figure(self, key: str | None, part: str) -> float | None:
        """Return the stored value of a metric on the "train" or "test" rows, if there is one."""
        if key == "auc":
            return getattr(self, f"{part}_auc")
        last_part = "test" if self.split.n_test else "train"
        if part == last_part and key in _KEYS_OF_METRICS:
            return self.metrics.get(_KEYS_OF_METRICS[key])
        return self.measures.get(part, {}).get(key or "")

    def to_bytes(self) -> bytes:
        return json_bytes(msgspec.to_builtins(self, enc_hook=plain))

    @classmethod
    def from_bytes(cls, content: bytes) -> "Record":
        return read_versioned(cls, "run.json", content, FORMAT_VERSION, MIGRATIONS)

    def check(self) -> None:
        """Raise if the record lacks something that its status or its target requires."""
        if self.data.kind.target not in TARGETS:
            raise ValueError(f"there is no target of the type {self.data.kind.target!r}")
        msgspec.convert(self.config, _Config)
        if len(self.warnings) != len(self.warning_kinds):
            raise ValueError("warning_kinds does not match warnings")
        if not self.ok:
            needed: dict[str, Any] = {"error": self.error}
        else:
            names = ["fit_seconds", "data_fingerprint", "code_hash"]
            names += [f"{part}_auc" for part in ("train", "test") if self.split.scored_rows(part)]
            needed = {name: getattr(self, name) for name in names}
            has_curve = self.data.kind.has_roc_curve
            metrics = METRICS if has_curve else ["gini"]
            needed |= {f"metrics.{name}": self.metrics.get(name) for name in metrics}
            needed |= {"data": self.data.rows or None, "split": self.split.train_id or None}
            if has_curve and len(self.roc) != len(ROC_GRID):
                raise ValueError("roc has the wrong length")
        for name, value in needed.items():
            if value is None:
                raise KeyError(name)
