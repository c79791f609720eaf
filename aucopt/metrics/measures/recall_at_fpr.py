"""Recall at a fixed false-positive rate."""

from dataclasses import dataclass

from aucopt.core.arrays import Floats
from aucopt.metrics.builtin import CurveMetric
from aucopt.metrics.inputs import check_max_fpr


@dataclass(frozen=True)
class RecallAtFpr(CurveMetric):
    """The highest recall of any threshold whose false-positive rate is at most `max_fpr`."""

    max_fpr: float = 0.1
    name = "recall_at_fpr"
    short_title = "recall"
    _is_smooth = False

    def __post_init__(self) -> None:
        check_max_fpr(self.max_fpr, "metric.max_fpr")

    @property
    def key(self) -> str:
        return f"recall_at_fpr@{float(self.max_fpr)}"

    @property
    def title(self) -> str:
        return f"recall at {100 * self.max_fpr:g}% FPR"

    @property
    def curve_end(self) -> float:  # type: ignore[override]
        return min(3 * self.max_fpr, 1)

    def chance(self, positive_share: float) -> float:
        return self.max_fpr

    def _measure_counts(self, true: Floats, false: Floats) -> float:
        # The slack allows for rounding: in floating point, 0.29 × 100 is just below 29.
        allowed = self.max_fpr * false[-1] * (1 + 1e-12)
        return float(true[false.searchsorted(allowed, "right") - 1] / true[-1])
