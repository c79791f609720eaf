"""Uno's C: Harrell's C-index with each pair weighted to undo the censoring (Uno and others, 2011).

An event weighs 1/G², where G is the chance of staying uncensored beyond the event's time, as in
scikit-survival.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError, check_number
from aucopt.metrics.builtin import BuiltIn
from aucopt.metrics.inputs import finite_scores
from aucopt.pairs.pairs import Pairs
from aucopt.pairs.target import CensoredTarget, Kind, Target


@dataclass(frozen=True)
class Uno(BuiltIn):
    """Uno's C-index for censored times, over the events before time `tau`, or over all events."""

    tau: float | None = None
    name = "uno"
    short_title = "Uno's C"

    def __post_init__(self) -> None:
        if self.tau is not None:
            check_number("metric.tau", self.tau)

    @property
    def key(self) -> str:
        return f"uno@{float(self.tau)}" if self.tau else "uno"

    @property
    def title(self) -> str:
        return f"Uno's C before {self.tau:g}" if self.tau else "Uno's C"

    def check(self, kind: Kind) -> None:
        if kind.target != "censored":
            raise InputError(f"metric=uno is for censored times, not {kind}. Give event.")

    def chance(self, positive_share: float) -> float:
        return 0.5

    def _needed_pairs(self, target: Target, weights: Floats | None) -> Pairs:
        assert isinstance(target, CensoredTarget)
        leads = target.event & (target.times < (self.tau or np.inf))
        return replace(target.pairs(weights), leads=leads)

    def _weigh_for_censoring(self, target: Target, weights: Floats | None) -> tuple[Any, Any]:
        """Return the censoring's Kaplan-Meier curve G, and the pairs as weighted for Uno's C.

        The pairs are a `Layout` in which each event weighs 1/G². Refuse rows with no event by
        `tau`.
        """
        from aucopt.pairs.censoring import Censoring
        from aucopt.pairs.layout import Layout

        assert isinstance(target, CensoredTarget)
        curve = Censoring(target.times, target.event, weights)
        pairs = self._needed_pairs(target, weights)
        if not np.any(pairs.leads):
            raise InputError(f"There is no event for {self.title}. Give a later tau.")
        leads = curve.inverse(curve.moment + 1) ** 2 * np.asarray(pairs.leads)
        return curve, Layout(replace(pairs, leads=leads))

    def _measure_one_column(self, target: Target, scores: Floats, weights: Floats | None) -> float:
        from aucopt.metrics.concordance_counts import concordance_by_row

        layout = self._weigh_for_censoring(target, weights)[1]
        return concordance_by_row(layout, finite_scores(scores, layout.n_rows))

    def _influences_on_one_column(
        self, target: Target, scores: Floats, weights: Floats | None
    ) -> Floats:
        from aucopt.metrics.concordance_counts import count_pairs
        from aucopt.metrics.jackknife import influences_by_row

        curve, layout = self._weigh_for_censoring(target, weights)
        counts = count_pairs(layout, scores[layout.order], with_credit=True)
        # A row moves the index through its own pairs, and through the censoring curve that weighs
        # every event. An event's weight is the square of the curve's inverse, hence the factor 2.
        own = (counts.won + counts.tied / 2) / np.where(layout.has_pairs, layout.pair_weights, 1)
        lead = counts.as_upper - own[layout.group] * layout.leading * layout.below
        by_weight = 2 * layout.by_row(layout.pair_factors("rows")[layout.group] * lead)
        return influences_by_row(layout, counts) + curve.influences(curve.moment + 1, by_weight)
