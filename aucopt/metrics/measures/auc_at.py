"""The cumulative/dynamic AUC, which compares events by a time horizon with rows that last longer.

An event weighs 1/G, where G is the chance of staying uncensored beyond the event's time, as in
scikit-survival. A row with a competing event by the horizon is a control, and weighs in the same
way, as in R's riskRegression.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.errors import InputError, check_number
from aucopt.metrics.builtin import AUC, BuiltIn
from aucopt.pairs.pairs import Pairs
from aucopt.pairs.target import BinaryTarget, CensoredTarget, Kind, Target


@dataclass(frozen=True)
class AucAt(BuiltIn):
    """The time-dependent AUC of censored times, at `horizon` or else at the study's own horizon."""

    horizon: float | None = None
    name = "auc_at"

    def __post_init__(self) -> None:
        if self.horizon is not None:
            check_number("metric.horizon", self.horizon)

    @property
    def key(self) -> str:
        return f"auc_at@{float(self.horizon)}" if self.horizon else "auc_at"

    @property
    def title(self) -> str:
        return f"AUC at {self.horizon:g}" if self.horizon else "AUC at the horizon"

    def check(self, kind: Kind) -> None:
        if kind.target != "censored":
            raise InputError(f"metric=auc_at is for censored times, not {kind}. Give event.")
        if not (self.horizon or kind.horizon):
            raise InputError("auc_at needs a horizon, as in {'name': 'auc_at', 'horizon': 12}.")

    def chance(self, positive_share: float) -> float:
        return 0.5

    def _cases_and_controls(self, target: Target, weights: Floats | None) -> tuple[Flags, Flags]:
        """Return two masks: the rows with the event by the horizon, and the rows without it."""
        assert isinstance(target, CensoredTarget)
        horizon = self.horizon or target.horizon or np.inf
        early, spared = target.by_horizon(horizon)
        is_known = (target.times > horizon) | (spared & target.uncensored)
        # scikit-survival leaves out the rows that are censored at the horizon itself. They must
        # count if they are most of the controls, as when the follow-up ends there.
        mass = np.ones(len(early)) if weights is None else weights
        followed = spared & (target.times >= horizon)
        are_most = 2 * mass[followed & is_known].sum() < mass[followed].sum()
        return early, (spared if are_most else is_known)

    def _needed_pairs(self, target: Target, weights: Floats | None) -> Pairs:
        early, controls = self._cases_and_controls(target, weights)
        mass = np.where(early | controls, 1.0 if weights is None else weights, 0.0)
        return Pairs(early.view(np.int8), None, target.within, mass)

    def _weigh_for_censoring(
        self, target: Target, weights: Floats | None
    ) -> tuple[Any, Indices, Target, Floats]:
        """Turn censored times into two classes at the horizon, weighted to undo the censoring.

        Return the Kaplan-Meier curve of the censoring, each row's reach in it, the two-class target
        and the row weights. Refuse a horizon that leaves a class empty.
        """
        from aucopt.pairs.censoring import Censoring

        assert isinstance(target, CensoredTarget)
        curve = Censoring(target.times, target.uncensored, weights)
        horizon = self.horizon or target.horizon or np.inf
        early, controls = self._cases_and_controls(target, weights)
        if not (early.any() and controls.any()):
            lacking = replace(target, horizon=horizon).missing_side(None)
            raise InputError(
                f"There is no {lacking}. These times run from {target.times.min():g} to "
                f"{target.times.max():g}; choose a horizon among them."
            )
        # Censoring at the time of a control has hidden nothing, and is not undone.
        outlasting = controls & ((target.times > horizon) | ~target.uncensored)
        reach = np.minimum(curve.moment + 1, curve.moment[outlasting].min(initial=len(early)))
        mass = (early | controls) * curve.inverse(reach)
        if weights is not None:
            mass = mass * weights
        return curve, reach, BinaryTarget(early, within=target.within), mass

    def _measure_one_column(self, target: Target, scores: Floats, weights: Floats | None) -> float:
        _, _, classes, mass = self._weigh_for_censoring(target, weights)
        return AUC(classes, scores, mass)

    def _influences_on_one_column(
        self, target: Target, scores: Floats, weights: Floats | None
    ) -> Floats:
        curve, reach, classes, mass = self._weigh_for_censoring(target, weights)
        influences = AUC.influences(classes, scores, mass)
        return influences + curve.influences(reach, influences)
