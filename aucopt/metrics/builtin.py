"""The base classes of aucopt's own metrics, and the AUC. The other metrics are in `measures/`.

These classes import their Numba kernels late, since a report of stored figures needs none.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.errors import InputError
from aucopt.metrics.bias import bias_from_ties
from aucopt.metrics.few_rows import widen_auc_interval, wilson_like_interval
from aucopt.metrics.inputs import finite_scores
from aucopt.metrics.many import influences_over_contrasts, mean_over_contrasts
from aucopt.metrics.metric import Metric, Resampled
from aucopt.metrics.over_groups import (
    GroupFigures,
    contrasts_of_groups,
    has_many_groups,
    measure_group_curves,
)
from aucopt.pairs.pairs import FEWEST_UNITS, Pairs
from aucopt.pairs.target import Kind, Target

if TYPE_CHECKING:
    from aucopt.metrics.curves import RocCurve

# From this many rows of each class, DeLong's statistic is taken as normal, as is usual.
_NORMAL_FROM = 30


class BuiltIn(Metric):
    """The base class of aucopt's own metrics, which are defined for one column of scores.

    For many classes or labels, the metric is the mean over the columns. Where a subclass has a
    formula for each row's influence on the metric, the variance comes from those influences (the
    infinitesimal jackknife), and otherwise from a bootstrap.
    """

    bounds = (0.0, 1.0)

    @abstractmethod
    def _measure_one_column(self, target: Target, scores: Floats, weights: Floats | None) -> float:
        """Return the metric's value for a target that has one score for each row."""

    def _influences_on_one_column(
        self, target: Target, scores: Floats, weights: Floats | None
    ) -> Floats:
        """Return each row's influence on the metric, for a target with one score for each row.

        The influence is the row's weight times the metric's derivative by that weight.
        """
        raise NotImplementedError

    def _has_influences(self, target: Target) -> bool:
        """Tell whether the metric's variance has a formula, and so needs no bootstrap."""
        return True

    def __call__(self, target: Target, scores: Floats, weights: Floats | None) -> float:
        self.check(target.kind)
        if target.n_scores == 1:
            return self._measure_one_column(target, scores, weights)
        return min(
            mean_over_contrasts(self._measure_one_column, target.contrasts(weights), scores), 1.0
        )

    def influences(self, target: Target, scores: Floats, weights: Floats | None) -> Any:
        if not self._has_influences(target):
            return None
        if target.n_scores == 1:
            return self._influences_on_one_column(target, scores, weights)
        return influences_over_contrasts(
            self._influences_on_one_column, target.contrasts(weights), scores
        )

    def _is_bootstrapped(self, target: Target) -> bool:
        """Tell whether the metric's variance on one test set comes from a bootstrap."""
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
        from aucopt.metrics.jackknife import variance_from_influences

        if self._is_bootstrapped(target):
            return super().variance(target, scores, weights, groups, subtract)
        influences = self.influences(target, scores, weights)
        if subtract is not None:
            influences -= self.influences(target, subtract, weights)
        if target.n_scores > 1 and groups is None:
            # With many columns, the influences already hold the small-sample factor n/(n − 1).
            return float(influences @ influences)
        return variance_from_influences(influences, groups, target.within)

    def level_interval(
        self, value: float, low: float, high: float, units: float, level: float
    ) -> tuple[float, float]:
        return wilson_like_interval(value, low, high, units, level)


class CurveMetric(BuiltIn):
    """The base class of metrics that are computed from a ROC curve, such as the partial AUC.

    The curve is that of two classes, or of censored times at a horizon. With groups, or with many
    classes or labels, the metric is a mean over several curves.
    """

    # Whether the metric has a derivative by each row's weight.
    _is_smooth = True

    @abstractmethod
    def _measure_counts(self, true: Floats, false: Floats) -> float:
        """Compute the metric from the true and false positives at each threshold.

        Each array starts with 0, and goes on with the class's weight at or above each distinct
        score, from the highest score down.
        """

    @abstractmethod
    def _bias_of_curve(
        self, positive: Flags, scores: Floats, weights: Floats | None, groups: Indices | None
    ) -> float:
        """Estimate the metric's bias on a single ROC curve, from the rows behind the curve."""

    def of_curve(self, curve: "RocCurve") -> float:
        """Compute the metric from a ROC curve that is already at hand."""
        return self._measure_counts(curve.true_positives, curve.false_positives)

    def check(self, kind: Kind) -> None:
        if not (kind.has_curves or kind.target == "binary" or kind.horizon):
            raise InputError(
                f"metric={self.name} is read from a ROC curve, and there is none for {kind}. Use "
                f"metric=auc, which gives the {kind.title}."
            )

    def _needed_pairs(self, target: Target, weights: Floats | None) -> Pairs:
        target, weights = target.as_classes(weights)
        return target.pairs(weights)

    def _measure_one_column(self, target: Target, scores: Floats, weights: Floats | None) -> float:
        from aucopt.metrics.curves import roc_curve

        target, weights = target.as_classes(weights)
        if target.within is not None:
            return self._measure_each_group(target, scores, weights).mean
        return self.of_curve(roc_curve(target.positive, scores, weights))

    def _measure_each_group(
        self, target: Target, scores: Floats, weights: Floats | None
    ) -> GroupFigures:
        return measure_group_curves(self._measure_counts, target, scores, weights)

    def _bias(
        self, target: Target, scores: Floats, weights: Floats | None, groups: Indices | None
    ) -> float:
        target, weights = target.as_classes(weights)
        if has_many_groups(target.within):
            return bias_from_ties(self._measure_each_group, target, scores, weights)
        if target.within is None:
            parts = target.contrasts(weights)
        else:
            parts = contrasts_of_groups(target, weights)
        columns = scores.reshape(len(scores), -1)
        total = 0.0
        for part in parts:
            own_groups = None if groups is None else groups[part.rows]
            if own_groups is not None and len(np.unique(own_groups)) < FEWEST_UNITS:
                # A handful of groups is no sample of groups. The rows stand for those few.
                own_groups = None
            rows = part.target.positive, part.own(columns), part.weights, own_groups
            total += part.share * self._bias_of_curve(*rows)
        return total

    def _has_influences(self, target: Target) -> bool:
        if target.kind.horizon:
            # The censoring weights are uncertain too, so a bootstrap estimates them anew each time.
            return False
        if target.within is None:
            return self._is_smooth
        return has_many_groups(target.within)

    def influences(self, target: Target, scores: Floats, weights: Floats | None) -> Any:
        if target.within is None or not self._has_influences(target):
            return super().influences(target, scores, weights)
        return self._measure_each_group(target, scores, weights).influences(len(scores))

    def _is_bootstrapped(self, target: Target) -> bool:
        return target.has_roc_curve or not self._has_influences(target)

    def resampler(
        self, target: Target, scores: Floats, weights: Floats | None, unit: Indices
    ) -> Resampled:
        from aucopt.metrics.curve_variance import curve_resampler

        if not target.has_roc_curve:
            return super().resampler(target, scores, weights, unit)
        return curve_resampler(self._measure_counts, target.positive, scores, weights, unit)


@dataclass(frozen=True)
class Auc(BuiltIn):
    """The share of a target's pairs that the scores put in the right order, a tie counting half.

    For two classes this is the AUC, and for censored times Harrell's C-index. `title` holds the
    name that suits the target.
    """

    title: str = field(default="AUC", compare=False)
    name = key = "auc"

    def _measure_one_column(self, target: Target, scores: Floats, weights: Floats | None) -> float:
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
        return widen_auc_interval(value, low, high, units, level)

    def variance_method(self, target: Target, weighted: bool, grouped: bool) -> str:
        if grouped:
            return "group jackknife"
        if weighted:
            return "weighted jackknife"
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
        ours = count_pairs(layout, scores[layout.order], with_credit=True)
        theirs = None
        if subtract is not None:
            theirs = count_pairs(layout, subtract[layout.order], with_credit=True)
        return jackknife(layout, ours, theirs, "rows", groups).variance

    def _influences_on_one_column(
        self, target: Target, scores: Floats, weights: Floats | None
    ) -> Floats:
        from aucopt.metrics.concordance_counts import count_pairs
        from aucopt.metrics.jackknife import influences_by_row
        from aucopt.metrics.placements import auc_and_influences
        from aucopt.pairs.layout import Layout

        if target.has_roc_curve:
            return auc_and_influences(target.positive, scores, weights)[1]
        layout = Layout(target.pairs(weights))
        counts = count_pairs(layout, scores[layout.order], with_credit=True)
        return influences_by_row(layout, counts)


AUC = Auc()
