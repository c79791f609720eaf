"""aucopt's own metrics. They import kernels late: a report of stored figures needs none."""

import math
from abc import abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from aucopt.core.arrays import Floats, Indices
from aucopt.core.errors import InputError
from aucopt.metrics.inputs import check_max_fpr, finite_scores
from aucopt.metrics.many import influences_of, mean_of
from aucopt.metrics.metric import Metric, Resampled
from aucopt.pairs.target import Kind, Target

if TYPE_CHECKING:
    from aucopt.metrics.curves import RocCurve

# From this many rows of each class, DeLong's statistic is taken as normal, as is usual.
_NORMAL_FROM = 30


class BuiltIn(Metric):
    """Defined for one score. With several, it is the mean over the target's contrasts."""

    bounds = (0.0, 1.0)

    @abstractmethod
    def _of_one(self, target: Target, scores: Floats, weights: Floats | None) -> float: ...

    @abstractmethod
    def _influences_on_one(
        self, target: Target, scores: Floats, weights: Floats | None
    ) -> Floats: ...

    def __call__(self, target: Target, scores: Floats, weights: Floats | None) -> float:
        self.check(target.kind)
        if target.n_scores == 1:
            return self._of_one(target, scores, weights)
        return min(mean_of(self._of_one, target.contrasts(weights), scores), 1.0)

    def _influences(self, target: Target, scores: Floats, weights: Floats | None) -> Floats:
        if target.n_scores == 1:
            return self._influences_on_one(target, scores, weights)
        return influences_of(self._influences_on_one, target.contrasts(weights), scores)

    def variance_method(self, target: Target, weighted: bool, grouped: bool) -> str:
        method = super().variance_method(target, weighted, grouped)
        return method.replace("bootstrap", "jackknife") if target.n_scores > 1 else method

    def variance(
        self,
        target: Target,
        scores: Floats,
        weights: Floats | None,
        groups: Indices | None,
        subtract: Floats | None = None,
    ) -> float:
        from aucopt.metrics.jackknife import clustered

        if target.n_scores == 1:
            return super().variance(target, scores, weights, groups, subtract)
        moved = self._influences(target, scores, weights)
        moved -= 0 if subtract is None else self._influences(target, subtract, weights)
        return float(moved @ moved) if groups is None else clustered(moved, groups).variance


class CurveMetric(BuiltIn):
    """One that is read from the ROC curve."""

    @abstractmethod
    def of_curve(self, curve: "RocCurve") -> float: ...

    def check(self, kind: Kind) -> None:
        if not kind.has_curves:
            raise InputError(
                f"metric={self.name} is read from a ROC curve, and there is none for {kind}. Use "
                f"metric=auc, which gives the {kind.title}."
            )

    def _of_one(self, target: Target, scores: Floats, weights: Floats | None) -> float:
        from aucopt.metrics.curves import roc_curve

        return self.of_curve(roc_curve(target.positive, scores, weights))


@dataclass(frozen=True)
class Auc(BuiltIn):
    """The concordance of the target's own pairs, which `title` calls by its usual name."""

    title: str = field(default="AUC", compare=False)
    name = key = "auc"

    def _of_one(self, target: Target, scores: Floats, weights: Floats | None) -> float:
        from aucopt.metrics.auc import roc_auc
        from aucopt.metrics.concordance_counts import concordance_by_row
        from aucopt.pairs.layout import Layout

        if target.has_roc_curve:
            return roc_auc(target.positive, scores, sample_weight=weights)
        layout = Layout(target.pairs(weights))
        return concordance_by_row(layout, finite_scores(scores, layout.n_rows))

    def chance(self, positive_share: float) -> float:
        return 0.5

    def variance_method(self, target: Target, weighted: bool, grouped: bool) -> str:
        if grouped or weighted:
            return "group jackknife" if grouped else "weighted jackknife"
        return "DeLong" if target.has_roc_curve else "jackknife"

    def degrees_of_freedom(
        self, target: Target, units: float, weighted: bool, grouped: bool
    ) -> float:
        is_delong = self.variance_method(target, weighted, grouped) == "DeLong"
        return math.inf if is_delong and units >= _NORMAL_FROM else units - 1

    def variance(
        self,
        target: Target,
        scores: Floats,
        weights: Floats | None,
        groups: Indices | None,
        subtract: Floats | None = None,
    ) -> float:
        from aucopt.metrics.concordance_counts import count_pairs
        from aucopt.metrics.delong import delong_variance
        from aucopt.metrics.jackknife import jackknife
        from aucopt.pairs.layout import Layout

        if target.has_roc_curve and weights is None and groups is None:
            return delong_variance(target.positive, scores, subtract)[1]
        if target.n_scores > 1:
            return super().variance(target, scores, weights, groups, subtract)
        layout = Layout(target.pairs(weights))
        ours = count_pairs(layout, scores[layout.order], True)
        theirs = None if subtract is None else count_pairs(layout, subtract[layout.order], True)
        return jackknife(layout, ours, theirs, "rows", groups).variance

    def _influences_on_one(self, target: Target, scores: Floats, weights: Floats | None) -> Floats:
        from aucopt.metrics.concordance_counts import count_pairs
        from aucopt.metrics.jackknife import influences_by_row
        from aucopt.metrics.placements import auc_and_influences
        from aucopt.pairs.layout import Layout

        if target.has_roc_curve:
            return auc_and_influences(target.positive, scores, weights)[1]
        layout = Layout(target.pairs(weights))
        return influences_by_row(layout, count_pairs(layout, scores[layout.order], True))


@dataclass(frozen=True)
class PartialAuc(CurveMetric):
    """The area up to a false-positive rate of `max_fpr`, standardised so that chance is 0.5."""

    max_fpr: float = 0.1
    name = "partial_auc"
    short_title = "partial AUC"

    def __post_init__(self) -> None:
        check_max_fpr(self.max_fpr, "metric.max_fpr")

    @property
    def key(self) -> str:
        return f"partial_auc@{float(self.max_fpr)}"

    @property
    def title(self) -> str:
        return f"partial AUC (FPR ≤ {self.max_fpr:g})"

    def of_curve(self, curve: "RocCurve") -> float:
        return curve.standardized_area(self.max_fpr)

    def chance(self, positive_share: float) -> float:
        return 0.5

    def _resampled(
        self, target: Target, scores: Floats, weights: Floats | None, unit: Indices
    ) -> Resampled:
        from aucopt.metrics.curve_variance import partial_area, resampled
        from aucopt.metrics.curves import standardized_area

        area = resampled(partial_area, target.positive, scores, weights, unit)
        return lambda draws: standardized_area(area(draws, float(self.max_fpr)), self.max_fpr)

    def _influences_on_one(self, target: Target, scores: Floats, weights: Floats | None) -> Floats:
        from aucopt.metrics.curve_variance import CurveRows

        area = CurveRows(target.positive, scores, weights).of_partial_area(self.max_fpr)
        return area / (2 * self.max_fpr - self.max_fpr**2)


@dataclass(frozen=True)
class AveragePrecision(CurveMetric):
    name = key = "average_precision"
    title = "average precision"

    def of_curve(self, curve: "RocCurve") -> float:
        return curve.average_precision()

    def chance(self, positive_share: float) -> float:
        return positive_share

    def _resampled(
        self, target: Target, scores: Floats, weights: Floats | None, unit: Indices
    ) -> Resampled:
        from aucopt.metrics.curve_variance import average_precision, resampled

        return resampled(average_precision, target.positive, scores, weights, unit)

    def _influences_on_one(self, target: Target, scores: Floats, weights: Floats | None) -> Floats:
        from aucopt.metrics.curve_variance import CurveRows

        return CurveRows(target.positive, scores, weights).of_average_precision()


AUC = Auc()

# The columns of every summary of two classes, beside Gini and KS.
SUMMARISED: dict[str, Any] = {
    "partial_auc": PartialAuc(0.2),
    "average_precision": AveragePrecision(),
}
