"""NDCG, the normalised discounted cumulative gain."""

from dataclasses import dataclass

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.errors import InputError, check_integer
from aucopt.metrics.metric import Tally
from aucopt.metrics.over_groups import count_lists
from aucopt.metrics.top_rows import TopOfGroups, position_credits
from aucopt.pairs.target import Kind, Target


@dataclass(frozen=True)
class Ndcg(TopOfGroups):
    """The NDCG of the top `k` rows of each list, or of whole lists, with the target as the gain.

    Tied scores share their discounts, and a row's weight multiplies its gain. A list with no gain
    counts as 0, as in scikit-learn.
    """

    k: int | None = None
    name = "ndcg"

    def __post_init__(self) -> None:
        if self.k is not None:
            check_integer("metric.k", self.k, 1)

    @property
    def key(self) -> str:
        return f"ndcg@{self.k}" if self.k else "ndcg"

    @property
    def title(self) -> str:
        return self.key.upper()

    def check(self, kind: Kind) -> None:
        if kind.target not in ("binary", "ordered"):
            raise InputError(f"metric=ndcg is for two classes or grades, not {kind}. Use auc.")

    def _discount(self, place: Indices) -> Floats:
        return (place < (self.k or np.inf)) / np.log2(place + 2)

    def _tally(self, target: Target, units: float, n_test_sets: float) -> Tally:
        n_lists = count_lists(target)
        discounts = self._discount(np.arange(len(target.labels) // n_lists))
        n_relevant = max(np.count_nonzero(target.labels) // n_lists, 1)
        # A list's best score, in units of what a typical hit adds to it.
        tries = discounts[:n_relevant].sum() * discounts.sum() / (discounts @ discounts)
        return Tally(float(tries) * n_lists * n_test_sets)

    def _measure_groups(
        self, group: Indices, gains: Floats, scores: Floats, mass: Floats
    ) -> Floats:
        if gains.min() < 0:
            raise InputError("NDCG takes the target as gain, so it cannot be negative. Shift it.")
        gains = gains * mass
        achieved = np.bincount(group, gains * position_credits(group, scores, self._discount))
        ideal = np.bincount(group, gains * position_credits(group, gains, self._discount))
        return achieved / np.where(ideal > 0, ideal, 1)
