"""Precision at k, which judges the top of a ranked list."""

from dataclasses import dataclass

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.errors import InputError, check_integer
from aucopt.metrics.bias import bias_from_ties
from aucopt.metrics.few_rows import wilson_like_interval
from aucopt.metrics.metric import Tally
from aucopt.metrics.over_groups import count_lists
from aucopt.metrics.top_rows import TopOfGroups, position_credits
from aucopt.pairs.target import Kind, Target


@dataclass(frozen=True)
class PrecisionAtK(TopOfGroups):
    """The share of positives among the `k` highest scores, within each group if there are any.

    A list of fewer than `k` rows counts as if it were filled up with negatives.
    """

    k: int = 10
    name = "precision_at_k"

    def __post_init__(self) -> None:
        check_integer("metric.k", self.k, 1)

    @property
    def key(self) -> str:
        return f"precision_at_k@{self.k}"

    @property
    def title(self) -> str:
        return f"precision at {self.k:,}"

    def check(self, kind: Kind) -> None:
        if kind.target != "binary":
            raise InputError(f"metric={self.name} is for two classes, not {kind}. Use auc or ndcg.")

    def _measure_groups(
        self, group: Indices, gains: Floats, scores: Floats, mass: Floats
    ) -> Floats:
        mass = mass * position_credits(group, scores, lambda place: (place < self.k).astype(float))
        filled = np.minimum(np.bincount(group) / self.k, 1)
        return filled * np.bincount(group, mass * gains) / np.bincount(group, mass)

    def _bias(
        self, target: Target, scores: Floats, weights: Floats | None, groups: Indices | None
    ) -> float:
        # Tied rows share their places, which is fair unless the share is a ratio of weights.
        if weights is None:
            return 0.0
        return bias_from_ties(self._measure_each_group, target, scores, weights)

    def _tally(self, target: Target, units: float, n_test_sets: float) -> Tally:
        return Tally(self.k * count_lists(target) * n_test_sets)

    def level_interval(
        self, value: float, low: float, high: float, units: float, level: float
    ) -> tuple[float, float]:
        return wilson_like_interval(value, low, high, min(units, self.k), level)
