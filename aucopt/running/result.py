"""`Result`, which collects a run's scores, model and files while it is fitted and measured."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from aucopt.metrics.scored import Scores
from aucopt.records.record import Record

if TYPE_CHECKING:  # A resumed sweep does not import the libraries that a model needs.
    from aucopt.models.model import Model


@dataclass
class Result:
    """The record, scores, model and files of one method on one split, which each stage adds to.

    `parts` are the scored training and test rows, and `point` the settings that tuning chose.
    """

    record: Record
    is_reviewed: bool = False
    wants_stability: bool = False
    parts: dict[str, Scores] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    model: "Model | None" = None
    point: dict[str, Any] = field(default_factory=dict)
    histogram: tuple[bytes, list[str]] | None = None
