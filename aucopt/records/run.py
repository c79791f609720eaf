"""A run with its files, whether those are in a folder or in memory."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aucopt.core.errors import InputError
from aucopt.core.versioned import DamagedError
from aucopt.metrics.metric import Metric
from aucopt.metrics.scored import Scores
from aucopt.records.record import Record
from aucopt.records.scores import read_scores

if TYPE_CHECKING:
    from aucopt.models.model import Model


@dataclass(eq=False)
class Run:
    """`requested` is when it was last asked for; it `is_superseded` if its label was redefined.

    If it was fitted in this process, `live` is its model, and `point` what tuning chose.
    """

    record: Record
    requested: str
    folder: Path | None = None
    files: dict[str, bytes] = field(default_factory=dict)
    live: "Model | None" = None
    point: dict[str, Any] = field(default_factory=dict)
    is_superseded: bool = False
    changed_files: list[str] = field(default_factory=list)
    _measured: list[tuple[Metric, dict[str, float]]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return (
            self.folder.name if self.folder else f"{self.record.objective}, seed {self.record.seed}"
        )

    def read(self, name: str) -> bytes:
        try:
            return self.files[name] if self.folder is None else (self.folder / name).read_bytes()
        except (KeyError, OSError):
            raise DamagedError(f"{name} is missing") from None

    @property
    def scores_name(self) -> str:
        return "scores.parquet" if "scores.parquet" in self.record.files else "scores.csv"

    @property
    def stored_sizes(self) -> dict[str, int]:
        """The number of rows in each part that the file of scores holds."""
        sizes = {
            part: n for part in ("train", "test") if (n := self.record.split.scored_rows(part))
        }
        if self.record.config.get("scores_rows") == "test" and "test" in sizes:
            return {"test": sizes["test"]}
        return sizes

    def scores(self) -> dict[str, Scores]:
        with self._located():
            name, kind = self.scores_name, self.record.data.kind
            return read_scores(name, self.read(name), self.stored_sizes, kind)

    @contextmanager
    def _located(self) -> Iterator[None]:
        try:
            yield
        except DamagedError as error:
            raise DamagedError(f"{self.folder or self.name}{os.sep}{error}") from None

    def measure(self, metric: Metric, part: str) -> float:
        """From the record if it has the figure, and otherwise from the scores; NaN if neither."""
        stored = self.record.figure(metric.key, part)
        if stored is not None:
            return stored
        if part not in self.stored_sizes:
            return math.nan
        for measured_by, figures in self._measured:
            if measured_by is metric:
                return figures[part]
        figures = {name: scored.measured_by(metric) for name, scored in self.scores().items()}
        self._measured.append((metric, figures))
        return figures[part]

    def model(self) -> "Model":
        from aucopt.models.model import WEIGHTS_SUFFIX, Model

        if self.live is not None:
            return self.live
        if reason := self.record.no_model_reason or self.record.error:
            raise InputError(f"No portable model was stored for this run: {reason}")
        with self._located():
            return Model.from_bytes(
                self.read("model.json"), lambda: self.read(f"model{WEIGHTS_SUFFIX}")
            )
