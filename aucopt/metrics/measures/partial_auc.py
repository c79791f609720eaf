"""The partial AUC, as a metric by which a study can be judged."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.errors import check_number
from aucopt.metrics.bias import bias_from_noisy_limit, row_share
from aucopt.metrics.builtin import CurveMetric
from aucopt.metrics.inputs import check_max_fpr
from aucopt.metrics.metric import Tally
from aucopt.pairs.target import Target


@dataclass(frozen=True)
class PartialAuc(CurveMetric):
    """The area under the ROC curve up to `max_fpr`, and above `min_tpr` if that is given.

    The area is standardised as by McClish, so that chance is 0.5 and a perfect ranking is 1.
    """

    max_fpr: float = 0.1
    min_tpr: float | None = None
    name = "partial_auc"
    short_title = "partial AUC"

    def __post_init__(self) -> None:
        check_max_fpr(self.max_fpr, "metric.max_fpr")
        check_number("metric.min_tpr", self.min_tpr or 0, zero=True, below=1)

    @property
    def key(self) -> str:
        floor = f",{float(self.min_tpr)}" if self.min_tpr else ""
        return f"partial_auc@{float(self.max_fpr)}{floor}"

    @property
    def title(self) -> str:
        floor = f", TPR ≥ {self.min_tpr:g}" if self.min_tpr else ""
        return f"partial AUC (FPR ≤ {self.max_fpr:g}{floor})"

    @property
    def curve_end(self) -> float:  # type: ignore[override]
        return min(2 * self.max_fpr, 1)

    def chance(self, positive_share: float) -> float:
        return 0.5

    def standardized(self, area: Any) -> Any:
        """Rescale a partial area so that random scores give 0.5 and a perfect ranking gives 1."""
        floor = self.min_tpr or 0
        chance = max(self.max_fpr - floor, 0) ** 2 / 2
        return (1 + (area - chance) / (self.max_fpr * (1 - floor) - chance)) / 2

    def _tally(self, target: Target, units: float, n_test_sets: float) -> Tally:
        # Only the positives above `min_tpr` add to the area.
        return Tally(units * (1 - (self.min_tpr or 0)), self.standardized(0.0))

    def area(self, true: Floats, false: Floats) -> float:
        """Return the raw partial AUC, from the true and false positives at each threshold."""
        return _area_within(true, false, float(self.max_fpr), self.min_tpr or 0.0)

    def _measure_counts(self, true: Floats, false: Floats) -> float:
        return float(self.standardized(self.area(true, false)))

    def _influences_on_one_column(
        self, target: Target, scores: Floats, weights: Floats | None
    ) -> Floats:
        from aucopt.metrics.curve_variance import CurveRows

        rows = CurveRows(target.positive, scores, weights)
        influences = rows.partial_area_influences(self.max_fpr)
        if self.min_tpr:
            true = np.append(0, np.cumsum(rows.pos))
            false = np.append(0, np.cumsum(rows.neg))
            start = min(_fpr_at(true, false, self.min_tpr), self.max_fpr)
            influences -= rows.partial_area_influences(start)
        return influences * (self.standardized(1.0) - self.standardized(0.0))

    def _bias_of_curve(
        self, positive: Flags, scores: Floats, weights: Floats | None, groups: Indices | None
    ) -> float:
        from aucopt.metrics.curves import roc_curve

        curve = roc_curve(positive, scores, weights)
        true, false = curve.true_positives, curve.false_positives
        end, floor = float(self.max_fpr), self.min_tpr or 0.0
        area = partial(_area_within, true, false)
        step = row_share(~positive, weights, groups)
        if end < step:
            # The area ends before the first negative, and the curve could be a straight line to it.
            bias = area(end, floor) - area(step, floor) * (end / step) ** 2
        else:
            bias = bias_from_noisy_limit(partial(area, min_tpr=floor), end, false, step)
        if floor:
            step = row_share(positive, weights, groups)
            if floor + step > 1:
                # The area lies above all positives but the last, and the population may have none.
                bias = area(end, floor)
            else:
                # As for a sample variance, the factor n/(n − 1) matters with few positives.
                bias += bias_from_noisy_limit(partial(area, end), floor, true, step) / (1 - step)
        return float(bias * (self.standardized(1.0) - self.standardized(0.0)))


def _area_within(true: Floats, false: Floats, max_fpr: float, min_tpr: float) -> float:
    """Return the area under a ROC curve that lies left of `max_fpr` and above `min_tpr`."""
    from aucopt.metrics.curve_variance import partial_area

    if not min_tpr:
        return partial_area(true, false, max_fpr)
    start = min(_fpr_at(true, false, min_tpr), max_fpr)
    below = partial_area(true, false, start) + min_tpr * (max_fpr - start)
    return max(partial_area(true, false, max_fpr) - below, 0.0)


def _fpr_at(true: Floats, false: Floats, tpr: float) -> float:
    """Return the false-positive rate at which a ROC curve reaches a true-positive rate above 0."""
    wanted = min(tpr, 1.0) * true[-1]
    reached = int(true.searchsorted(wanted))
    step = slice(reached - 1, reached + 1)
    return float(np.interp(wanted, true[step], false[step]) / false[-1])
