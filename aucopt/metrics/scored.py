"""Rows with their scores: what a metric measures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.metrics.metric import Metric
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

    @property
    def has_pairs(self) -> bool:
        return self.target.pairs(self.weights).exist

    @property
    def units(self) -> float:
        """The independent rows or groups on the side of the pairs that has fewer."""
        return self.target.pairs(self.weights).independent_units(self.groups)

    def measured_by(self, metric: Metric) -> float:
        return float(metric(self.target, self.scores, self.weights))


def distinct_rows(parts: Sequence[Scores]) -> Scores:
    """Each row that any of them has, once."""

    def joined(items: Sequence[object]) -> dict[str, np.ndarray]:
        names = [name for name, value in vars(items[0]).items() if isinstance(value, np.ndarray)]
        return {name: np.concatenate([getattr(item, name) for item in items]) for name in names}

    if len(parts) == 1:
        return parts[0]
    target = replace(parts[0].target, **joined([part.target for part in parts]))
    every = replace(parts[0], target=target, **joined(parts))
    return every.take(np.unique(every.rows, return_index=True)[1])
