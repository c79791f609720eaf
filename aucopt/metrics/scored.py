"""Rows with their scores: what a metric measures."""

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
    """The scored rows of one part, train or test. `rows` are their positions in the source."""

    rows: Indices
    target: Target
    scores: Floats
    weights: Floats | None = None
    groups: Indices | None = None
    segment: Indices | None = None
    period: Indices | None = None

    def take(self, chosen: Indices | Flags) -> "Scores":
        arrays = {name: v[chosen] for name, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, target=self.target.take(chosen), **arrays)

    def of_column(self, index: int) -> "Scores":
        """One of many classes or labels, as two classes."""
        assert isinstance(self.target, ManyTarget)
        own = self.target.column(index, self.weights)
        groups = None if self.groups is None else self.groups[own.rows]
        return Scores(self.rows[own.rows], own.target, own.own(self.scores), own.weights, groups)

    @property
    def has_pairs(self) -> bool:
        return self.target.pairs(self.weights).exist

    def suits(self, metric: Metric) -> bool:
        """Whether it has a pair of those that the metric rests on."""
        return bool(len(self.rows)) and metric._pairs(self.target, self.weights).exist

    def as_classes(self) -> "Scores":
        target, weights = self.target.as_classes(self.weights)
        return replace(self, target=target, weights=weights)

    @property
    def units(self) -> float:
        """The independent rows or groups on the side of the pairs that has fewer."""
        return self.target.pairs(self.weights).independent_units(self.groups)

    def measured_by(self, metric: Metric) -> float:
        return float(metric(self.target, self.scores, self.weights))


def distinct_rows(parts: Sequence[Scores]) -> Scores:
    """Each row that any of them has, once."""

    def joined(items: Sequence[Any]) -> dict[str, np.ndarray]:
        names = [
            f.name for f in fields(items[0]) if isinstance(getattr(items[0], f.name), np.ndarray)
        ]
        return {name: np.concatenate([getattr(item, name) for item in items]) for name in names}

    if len(parts) == 1:
        return parts[0]
    target = replace(parts[0].target, **joined([part.target for part in parts]))
    every = replace(parts[0], target=target, **joined(parts))
    return every.take(np.unique(every.rows, return_index=True)[1])
