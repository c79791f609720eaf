"""What a run gathers before it is stored."""

from dataclasses import dataclass, field
from typing import Any

from aucopt.metrics.scored import Scores
from aucopt.models.model import Model
from aucopt.records.record import Record


@dataclass
class Result:
    """`parts` are the scored rows, and `point` is what tuning chose."""

    record: Record
    is_reviewed: bool
    wants_stability: bool
    parts: dict[str, Scores] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    model: Model | None = None
    point: dict[str, Any] = field(default_factory=dict)
    used_seed: bool = False
    histogram: tuple[bytes, list[str]] | None = None
