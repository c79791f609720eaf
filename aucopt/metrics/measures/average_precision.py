"""The precision at each distinct score, weighted by the recall that it adds."""

from dataclasses import dataclass

from aucopt.core.arrays import Floats
from aucopt.metrics.builtin import CurveMetric
from aucopt.pairs.target import Target


@dataclass(frozen=True)
class AveragePrecision(CurveMetric):
    name = key = "average_precision"
    title = "average precision"
    curve_end = None

    def chance(self, positive_share: float) -> float:
        return positive_share

    def _of_counts(self, true: Floats, false: Floats) -> float:
        from aucopt.metrics.curve_variance import average_precision

        return min(average_precision(true, false), 1.0)

    def _influences_on_one(self, target: Target, scores: Floats, weights: Floats | None) -> Floats:
        from aucopt.metrics.curve_variance import CurveRows

        return CurveRows(target.positive, scores, weights).of_average_precision()
