"""`Scores`, which keeps a model's scores together with the rows' target, weights and groups."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.metrics.metric import Metric
from aucopt.pairs.many import ManyTarget
from aucopt.pairs.target import Target


@dataclass(frozen=True, eq=False)
class Scores:
    """A model's scores for some rows, such as a test set, with all that is needed to measure them.

    `rows` are the rows' positions in the source table. `groups` marks rows that depend on each
    other. `segment` and `period` number the parts by which a report breaks its figures down.
    """

    rows: Indices
    target: Target
    scores: Floats
    weights: Floats | None = None
    groups: Indices | None = None
    segment: Indices | None = None
    period: Indices | None = None

    def take(self, chosen: Indices | Flags) -> "Scores":
        """Return the scores, target, weights and groups of the chosen rows only."""
        arrays = {name: v[chosen] for name, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, target=self.target.take(chosen), **arrays)

    def of_column(self, index: int) -> "Scores":
        """Return the `Scores` of the class or label at `index`, as a two-class problem."""
        assert isinstance(self.target, ManyTarget)
        contrast = self.target.column(index, self.weights)
        rows = self.rows[contrast.rows]
        groups = None if self.groups is None else self.groups[contrast.rows]
        return Scores(rows, contrast.target, contrast.own(self.scores), contrast.weights, groups)

    @property
    def has_pairs(self) -> bool:
        """Tell whether the scored rows form at least one comparable pair."""
        return self.target.pairs(self.weights).exist

    def suits(self, metric: Metric) -> bool:
        """Tell whether the scored rows hold a pair of the kind that the metric needs."""
        return bool(len(self.rows)) and metric._needed_pairs(self.target, self.weights).exist

    def as_classes(self) -> "Scores":
        """Return these scored rows, with censored times turned into "event by the horizon or not".

        The weights then correct for censoring. Any target without a horizon stays as it is.
        """
        target, weights = self.target.as_classes(self.weights)
        return replace(self, target=target, weights=weights)

    def measured_by(self, metric: Metric) -> float:
        """Return a metric's value for these scores, under the rows' weights."""
        return float(metric(self.target, self.scores, self.weights))

    def bias_of(self, metric: Metric) -> float:
        """Estimate how far a metric's value for these scores lies above the population's."""
        return metric._bias(self.target, self.scores, self.weights, self.groups)


def distinct_rows(parts: Sequence[Scores]) -> Scores:
    """Merge several sets of scored rows. A row that is in several sets keeps its first score."""
    if len(parts) == 1:
        return parts[0]
    target = replace(parts[0].target, **_concatenate_fields([part.target for part in parts]))
    merged = replace(parts[0], target=target, **_concatenate_fields(parts))
    return merged.take(np.unique(merged.rows, return_index=True)[1])


def _concatenate_fields(items: Sequence[Any]) -> dict[str, Any]:
    """Concatenate each array field over several instances of one dataclass."""
    arrays = {}
    for field in fields(items[0]):
        if isinstance(getattr(items[0], field.name), np.ndarray):
            arrays[field.name] = np.concatenate([getattr(item, field.name) for item in items])
    return arrays
