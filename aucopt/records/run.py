"""A run with its files, whether those are in a folder or in memory."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aucopt.core.errors import InputError
from aucopt.core.messages import CellValue
from aucopt.core.versioned import DamagedError
from aucopt.metrics.metric import Metric
from aucopt.metrics.scored import Scores
from aucopt.records.record import Record
from aucopt.records.scores import read_scores

if TYPE_CHECKING:
    from aucopt.models.model import Model


@dataclass(eq=False)
class Run:
    """A run's record, with access to its scores, its model and its other files.

    `requested` is when the run was last asked for. It `is_superseded` if its label has been given
    another meaning since. If it was fitted in this process, `live` is its model and `point` the
    settings that tuning chose.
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
        """Return the name of the run's folder, or its objective and seed if it is in memory."""
        if self.folder:
            return self.folder.name
        return f"{self.record.objective}, seed {self.record.seed}"

    @property
    def recency(self) -> tuple[str, str]:
        """Return a sort key by when the run was last asked for, and then by when it finished."""
        return self.requested, self.record.created

    def read(self, name: str) -> bytes:
        """Return the content of one of the run's files."""
        try:
            return self.files[name] if self.folder is None else (self.folder / name).read_bytes()
        except (KeyError, OSError):
            raise DamagedError(f"{name} is missing") from None

    @property
    def scores_name(self) -> str:
        """Return the name of the run's file of scores, which is CSV or Parquet."""
        return "scores.parquet" if "scores.parquet" in self.record.files else "scores.csv"

    @property
    def stored_sizes(self) -> dict[str, int]:
        """Return how many training rows and test rows the file of scores holds."""
        sizes = {
            part: n for part in ("train", "test") if (n := self.record.split.scored_rows(part))
        }
        if self.record.config.get("scores_rows") == "test" and "test" in sizes:
            return {"test": sizes["test"]}
        return sizes

    def scores(self) -> dict[str, Scores]:
        """Read the scored rows of the parts "train" and "test"."""
        with self._naming_the_folder():
            name, kind = self.scores_name, self.record.data.kind
            return read_scores(name, self.read(name), self.stored_sizes, kind)

    @contextmanager
    def _naming_the_folder(self) -> Iterator[None]:
        """Prefix the run's folder to any error about a damaged file in a `with` block."""
        try:
            yield
        except DamagedError as error:
            raise DamagedError(
                CellValue(str(self.folder or self.name), self.name), f"{os.sep}{error}"
            ) from None

    def measure(self, metric: Metric, part: str) -> float:
        """Return a metric's value on the "train" or "test" rows, or NaN if they are not stored.

        It comes from the record if that has it, and otherwise from the scores.
        """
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
        """Return the run's model, or raise an error that says why it has none."""
        from aucopt.models.model import WEIGHTS_SUFFIX, Model

        if self.live is not None:
            return self.live
        if reason := self.record.no_model_reason or self.record.error:
            raise InputError(f"No portable model was stored for this run: {reason}")
        with self._naming_the_folder():
            return Model.from_bytes(
                self.read("model.json"), lambda: self.read(f"model{WEIGHTS_SUFFIX}")
            )
