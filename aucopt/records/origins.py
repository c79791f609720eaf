"""What a model remembers of its test figures, so that later rows can be set against them."""

import math
from collections.abc import Sequence
from typing import Any

from aucopt.metrics.builtin import AUC
from aucopt.metrics.choice import keys_of_object
from aucopt.metrics.metric import Metric
from aucopt.metrics.scored import Scores
from aucopt.records.record import Record
from aucopt.statistics.changes import levels_by_segment
from aucopt.statistics.intervals import Trial, tested


def measured_origin(
    metric: Metric, runs: Sequence[Sequence[Scores]], record: Record, test_to_train: float = 0.0
) -> dict[str, Any]:
    """`runs` are by test set. A user's metric cannot be stored, so the AUC stands in for it."""
    origin: dict[str, Any] = {"metric": None}
    if "object" in keys_of_object(metric):
        metric = AUC
    if metric != AUC:
        found = tested(metric, [*map(Trial, runs)], test_to_train).estimate
        ends = None if math.isnan(found.low) else {"low": found.low, "high": found.high}
        origin["metric"] = {
            "keys": keys_of_object(metric),
            "test": found.estimate,
            "interval": ends,
        }
    if described := record.data.segments.get("segment"):
        origin["segments"] = levels_by_segment(metric, runs, described.levels, test_to_train)
    return origin
