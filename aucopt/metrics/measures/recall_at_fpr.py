"""Recall at a fixed false-positive rate."""

from dataclasses import dataclass

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.metrics.bias import row_share
from aucopt.metrics.builtin import CurveMetric
from aucopt.metrics.inputs import check_max_fpr
from aucopt.metrics.metric import Tally
from aucopt.pairs.target import Target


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

    def _tally(self, target: Target, units: float, n_test_sets: float) -> Tally:
        return Tally(units)

    def _bias_of_curve(
        self, positive: Flags, scores: Floats, weights: Floats | None, groups: Indices | None
    ) -> float:
        from aucopt.metrics.curve_variance import partial_area
        from aucopt.metrics.curves import roc_curve

        # A tie that straddles the limit counts for nothing, so random scores beat a constant one.
        # The curve's mean height over one negative's step is the recall with ties broken at random.
        curve = roc_curve(positive, scores, weights)
        counts = curve.true_positives, curve.false_positives
        step = row_share(~positive, weights, groups)
        start = max(self.max_fpr - step / 2, 0.0)
        end = min(2 * self.max_fpr - start, 1.0)
        untied = (partial_area(*counts, end) - partial_area(*counts, start)) / (end - start)
        return self.of_curve(curve) - untied
