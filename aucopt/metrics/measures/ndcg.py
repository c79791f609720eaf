"""NDCG, the normalised discounted cumulative gain."""

from dataclasses import dataclass

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.errors import InputError, check_choice, check_integer
from aucopt.metrics.metric import Tally
from aucopt.metrics.over_groups import count_lists
from aucopt.metrics.top_rows import TopOfGroups, position_credits
from aucopt.pairs.target import Kind, Target

_HIGHEST_GRADE = 100


@dataclass(frozen=True)
class Ndcg(TopOfGroups):
    """The NDCG of the top `k` rows of each list, or of whole lists, with the target as the gain.

    Tied scores share their discounts, and a row's weight multiplies its gain. A list with no gain
    counts as 0, as in scikit-learn. A negative grade has no gain, as in trec_eval. The `gain`
    "exponential" is 2**grade − 1, as in LightGBM.
    """

    k: int | None = None
    gain: str = "linear"
    name = "ndcg"

    def __post_init__(self) -> None:
        if self.k is not None:
            check_integer("metric.k", self.k, 1)
        check_choice("metric.gain", self.gain, ("linear", "exponential"))

    @property
    def key(self) -> str:
        key = f"ndcg@{self.k}" if self.k else "ndcg"
        return key if self.gain == "linear" else f"{key}_exponential"

    @property
    def title(self) -> str:
        title = f"NDCG@{self.k}" if self.k else "NDCG"
        return title if self.gain == "linear" else f"{title} with exponential gains"

    def check(self, kind: Kind) -> None:
        if kind.target not in ("binary", "ordered"):
            raise InputError(f"metric=ndcg is for two classes or grades, not {kind}. Use auc.")

    def _discount(self, place: Indices) -> Floats:
        return (place < (self.k or np.inf)) / np.log2(place + 2)

    def _tally(self, target: Target, units: float, n_test_sets: float) -> Tally:
        n_lists = count_lists(target)
        discounts = self._discount(np.arange(len(target.labels) // n_lists))
        n_relevant = max(np.count_nonzero(target.labels > 0) // n_lists, 1)
        # A list's best score, in units of what a typical hit adds to it.
        tries = discounts[:n_relevant].sum() * discounts.sum() / (discounts @ discounts)
        return Tally(float(tries) * n_lists * n_test_sets)

    def _measure_groups(
        self, group: Indices, gains: Floats, scores: Floats, mass: Floats
    ) -> Floats:
        gains = np.maximum(gains, 0)
        if self.gain == "exponential":
            if gains.max() > _HIGHEST_GRADE:
                raise InputError(
                    f"Exponential gains are for grades up to {_HIGHEST_GRADE}. Use gain=linear."
                )
            gains = np.exp2(gains) - 1
        gains = gains * mass
        achieved = np.bincount(group, gains * position_credits(group, scores, self._discount))
        ideal = np.bincount(group, gains * position_credits(group, gains, self._discount))
        return achieved / np.where(ideal > 0, ideal, 1)
