"""The base of NDCG and precision at k, which credit each row by its position in a ranking."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.metrics.builtin import BuiltIn
from aucopt.metrics.inputs import finite_scores
from aucopt.metrics.metric import Resampled
from aucopt.metrics.over_groups import GroupFigures, grouped_rows, has_many_groups
from aucopt.pairs.target import Target


def position_credits(
    group: Indices, scores: Floats, by_place: Callable[[Indices], Floats]
) -> Floats:
    """Return the credit that each row earns for its position in its group's ranking.

    `by_place` gives the credit of each position, from 0 at the top. Rows with tied scores get the
    mean credit of their positions.
    """
    order = np.lexsort((-scores, group))
    group, scores = group[order], scores[order]
    sizes = np.bincount(group)
    group_start = np.cumsum(sizes) - sizes
    worth = by_place(np.arange(len(order)) - group_start[group])
    tie = np.cumsum(np.append(0, (np.diff(group) != 0) | (np.diff(scores) != 0)))
    credits = np.empty(len(order))
    credits[order] = (np.bincount(tie, worth) / np.bincount(tie))[tie]
    return credits


class TopOfGroups(BuiltIn):
    """The base class of metrics that judge the top of a ranked list, such as NDCG.

    Each group of the target is one list, and the metric is the mean over the lists. Every group
    counts, by the mean weight of its rows. Without groups, all rows form one list.
    """

    k: int | None
    curve_end = None

    @abstractmethod
    def _measure_groups(
        self, group: Indices, gains: Floats, scores: Floats, mass: Floats
    ) -> Floats:
        """Return the ranking metric's value in each group, from the rows' gains and scores."""

    def _measure_each_group(
        self, target: Target, scores: Floats, weights: Floats | None
    ) -> GroupFigures:
        rows, group, mass = grouped_rows(target, weights)
        scores = finite_scores(scores, len(target.labels))[rows]
        own = self._measure_groups(group, target.labels[rows].astype(float), scores, mass)
        return GroupFigures(own, np.bincount(group, mass) / np.bincount(group), rows, group)

    def _measure_one_column(self, target: Target, scores: Floats, weights: Floats | None) -> float:
        return self._measure_each_group(target, scores, weights).mean

    def _has_influences(self, target: Target) -> bool:
        return has_many_groups(target.within)

    def _influences_on_one_column(
        self, target: Target, scores: Floats, weights: Floats | None
    ) -> Floats:
        return self._measure_each_group(target, scores, weights).influences(len(scores))

    def resampler(
        self, target: Target, scores: Floats, weights: Floats | None, unit: Indices
    ) -> Resampled:
        """Return a function that computes this top-of-list metric on one bootstrap resample.

        The function takes how often each row or cluster was drawn. Without groups it skips, for
        speed, the rows that score too low to reach the top.
        """
        if target.within is not None:
            return super().resampler(target, scores, weights, unit)
        mass = np.ones(len(scores)) if weights is None else weights / weights.max()
        gains = target.labels.astype(float)
        rows = np.flatnonzero(mass)
        n_kept = (4 * (self.k or len(rows)) + 50) * np.bincount(unit).max()
        if n_kept < len(rows):
            from aucopt.core.ordering import sort_in_place

            # NDCG's ideal ranking needs the rows of highest gain too, whatever their scores.
            top_by_gain = rows[np.argsort(-(gains * mass)[rows], kind="stable")[:n_kept]]
            top_by_score = rows[scores[rows] >= sort_in_place(scores[rows])[-n_kept]]
            rows = np.union1d(top_by_score, top_by_gain)

        def measure_resample(draws: Indices) -> float:
            drawn = rows.repeat(draws[unit[rows]])
            if not len(drawn):
                return np.nan
            one_group = np.zeros_like(drawn)
            return self._measure_groups(one_group, gains[drawn], scores[drawn], mass[drawn])[0]

        return measure_resample
