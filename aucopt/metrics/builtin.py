"""What aucopt's own metrics share, and the AUC. Each other is a file of `measures/`.

They import kernels late, since a report of stored figures needs none.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from aucopt.core.arrays import Floats, Indices
from aucopt.core.errors import InputError
from aucopt.metrics.few_rows import as_a_share, covering
from aucopt.metrics.inputs import finite_scores
from aucopt.metrics.many import influences_of, mean_of
from aucopt.metrics.metric import Metric, Resampled
from aucopt.metrics.over_groups import are_a_sample, of_curves
from aucopt.pairs.pairs import Pairs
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

    def _influences_on_one(self, target: Target, scores: Floats, weights: Floats | None) -> Floats:
        raise NotImplementedError

    def _has_influences(self, target: Target) -> bool:
        """If not, its variance is a bootstrap's."""
        return True

    def __call__(self, target: Target, scores: Floats, weights: Floats | None) -> float:
        self.check(target.kind)
        if target.n_scores == 1:
            return self._of_one(target, scores, weights)
        return min(mean_of(self._of_one, target.contrasts(weights), scores), 1.0)

    def influences(self, target: Target, scores: Floats, weights: Floats | None) -> Any:
        if not self._has_influences(target):
            return None
        if target.n_scores == 1:
            return self._influences_on_one(target, scores, weights)
        return influences_of(self._influences_on_one, target.contrasts(weights), scores)

    def _is_bootstrapped(self, target: Target) -> bool:
        return not self._has_influences(target)

    def variance_method(self, target: Target, weighted: bool, grouped: bool) -> str:
        method = super().variance_method(target, weighted, grouped)
        return method if self._is_bootstrapped(target) else method.replace("bootstrap", "jackknife")

    def variance(
        self,
        target: Target,
        scores: Floats,
        weights: Floats | None,
        groups: Indices | None,
        subtract: Floats | None = None,
    ) -> float:
        from aucopt.metrics.jackknife import variance_of

        if self._is_bootstrapped(target):
            return super().variance(target, scores, weights, groups, subtract)
        moved = self.influences(target, scores, weights)
        moved -= 0 if subtract is None else self.influences(target, subtract, weights)
        if target.n_scores > 1 and groups is None:  # Each side's are raised already.
            return float(moved @ moved)
        return variance_of(moved, groups, target.within)

    def level_interval(
        self, value: float, low: float, high: float, units: float, level: float
    ) -> tuple[float, float]:
        return as_a_share(value, low, high, units, level)


class CurveMetric(BuiltIn):
    """One that is read from the ROC curve: of two classes or a horizon, or a mean over several."""

    # Whether it has a derivative by each row's weight.
    _is_smooth = True

    @abstractmethod
    def _of_counts(self, true: Floats, false: Floats) -> float:
        """From each class's weight at or above each distinct score, after a leading 0."""

    def of_curve(self, curve: "RocCurve") -> float:
        return self._of_counts(curve.true_positives, curve.false_positives)

    def check(self, kind: Kind) -> None:
        if not (kind.has_curves or kind.target == "binary" or kind.horizon):
            raise InputError(
                f"metric={self.name} is read from a ROC curve, and there is none for {kind}. Use "
                f"metric=auc, which gives the {kind.title}."
            )

    def _pairs(self, target: Target, weights: Floats | None) -> Pairs:
        target, weights = target.as_classes(weights)
        return target.pairs(weights)

    def _of_one(self, target: Target, scores: Floats, weights: Floats | None) -> float:
        from aucopt.metrics.curves import roc_curve

        target, weights = target.as_classes(weights)
        if target.within is not None:
            return of_curves(self._of_counts, target, scores, weights).mean
        return self.of_curve(roc_curve(target.positive, scores, weights))

    def _has_influences(self, target: Target) -> bool:
        """At a horizon, each resample estimates the censoring anew."""
        if target.kind.horizon:
            return False
        return self._is_smooth if target.within is None else are_a_sample(target.within)

    def influences(self, target: Target, scores: Floats, weights: Floats | None) -> Any:
        if target.within is None or not self._has_influences(target):
            return super().influences(target, scores, weights)
        return of_curves(self._of_counts, target, scores, weights).influences(len(scores))

    def _is_bootstrapped(self, target: Target) -> bool:
        return target.has_roc_curve or not self._has_influences(target)

    def resampler(
        self, target: Target, scores: Floats, weights: Floats | None, unit: Indices
    ) -> Resampled:
        from aucopt.metrics.curve_variance import resampled

        if not target.has_roc_curve:
            return super().resampler(target, scores, weights, unit)
        return resampled(self._of_counts, target.positive, scores, weights, unit)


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

    def level_interval(
        self, value: float, low: float, high: float, units: float, level: float
    ) -> tuple[float, float]:
        return covering(value, low, high, units, level)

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


AUC = Auc()
