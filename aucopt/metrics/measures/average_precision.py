"""Average precision, the area under the precision-recall curve."""

from dataclasses import dataclass

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.metrics.bias import precision_of_other_rows
from aucopt.metrics.builtin import CurveMetric
from aucopt.pairs.target import BinaryTarget, Target


@dataclass(frozen=True)
class AveragePrecision(CurveMetric):
    """The mean of the precision at each distinct score, weighted by the recall that it adds."""

    name = key = "average_precision"
    title = "average precision"
    curve_end = None

    def chance(self, positive_share: float) -> float:
        return positive_share

    def _measure_counts(self, true: Floats, false: Floats) -> float:
        from aucopt.metrics.curve_variance import average_precision

        return min(average_precision(true, false), 1.0)

    def _influences_on_one_column(
        self, target: Target, scores: Floats, weights: Floats | None
    ) -> Floats:
        from aucopt.metrics.curve_variance import CurveRows

        return CurveRows(target.positive, scores, weights).average_precision_influences()

    def _bias_of_curve(
        self, positive: Flags, scores: Floats, weights: Floats | None, groups: Indices | None
    ) -> float:
        value = self._measure_one_column(BinaryTarget(positive), scores, weights)
        return value - precision_of_other_rows(positive, scores, weights, groups)
