"""The partial AUC, as a metric by which a study can be judged."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.core.errors import check_number
from aucopt.metrics.builtin import CurveMetric
from aucopt.metrics.inputs import check_max_fpr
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

    def area(self, true: Floats, false: Floats) -> float:
        """Return the raw partial AUC, from the true and false positives at each threshold."""
        from aucopt.metrics.curve_variance import partial_area

        end = float(self.max_fpr)
        if not self.min_tpr:
            return partial_area(true, false, end)
        start = self._fpr_at_min_tpr(true, false)
        below = partial_area(true, false, start) + self.min_tpr * (end - start)
        return max(partial_area(true, false, end) - below, 0.0)

    def _fpr_at_min_tpr(self, true: Floats, false: Floats) -> float:
        """Return the false-positive rate at which the ROC curve reaches `min_tpr`.

        The result is capped at `max_fpr`.
        """
        wanted = (self.min_tpr or 0) * true[-1]
        reached = int(true.searchsorted(wanted))
        step = slice(reached - 1, reached + 1)
        return float(min(np.interp(wanted, true[step], false[step]) / false[-1], self.max_fpr))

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
            influences -= rows.partial_area_influences(self._fpr_at_min_tpr(true, false))
        return influences * (self.standardized(1.0) - self.standardized(0.0))
