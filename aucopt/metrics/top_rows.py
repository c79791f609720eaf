"""What the measures of the top of a ranking share: places with ties, and the mean over groups."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.metrics.builtin import BuiltIn
from aucopt.metrics.inputs import finite_scores
from aucopt.metrics.metric import Resampled
from aucopt.metrics.over_groups import GroupFigures, are_a_sample, grouped_rows
from aucopt.pairs.target import Target


def credits(group: Indices, scores: Floats, by_place: Callable[[Indices], Floats]) -> Floats:
    """What each row's place in its group is worth, from 0 at the top. Tied rows share theirs."""
    order = np.lexsort((-scores, group))
    group, scores, sizes = group[order], scores[order], np.bincount(group)
    worth = by_place(np.arange(len(order)) - (np.cumsum(sizes) - sizes)[group])
    tie = np.cumsum(np.append(0, (np.diff(group) != 0) | (np.diff(scores) != 0)))
    found = np.empty(len(order))
    found[order] = (np.bincount(tie, worth) / np.bincount(tie))[tie]
    return found


class TopOfGroups(BuiltIn):
    """The mean over the groups of `within`, or else the figure of all rows as one list.

    Every group counts, by the mean weight of its rows.
    """

    k: int | None
    curve_end = None

    @abstractmethod
    def _of_groups(self, group: Indices, gains: Floats, scores: Floats, mass: Floats) -> Floats: ...

    def _each(self, target: Target, scores: Floats, weights: Floats | None) -> GroupFigures:
        rows, group, mass = grouped_rows(target, weights)
        scores = finite_scores(scores, len(target.labels))[rows]
        own = self._of_groups(group, target.labels[rows].astype(float), scores, mass)
        return GroupFigures(own, np.bincount(group, mass) / np.bincount(group), rows, group)

    def _of_one(self, target: Target, scores: Floats, weights: Floats | None) -> float:
        return self._each(target, scores, weights).mean

    def _has_influences(self, target: Target) -> bool:
        return are_a_sample(target.within)

    def _influences_on_one(self, target: Target, scores: Floats, weights: Floats | None) -> Floats:
        return self._each(target, scores, weights).influences(len(scores))

    def resampler(
        self, target: Target, scores: Floats, weights: Floats | None, unit: Indices
    ) -> Resampled:
        """In one list, rows far below the top by both score and gain never reach it."""
        if target.within is not None:
            return super().resampler(target, scores, weights, unit)
        mass = np.ones(len(scores)) if weights is None else weights / weights.max()
        gains, rows = target.labels.astype(float), np.flatnonzero(mass)
        reach = (4 * (self.k or len(rows)) + 50) * np.bincount(unit).max()
        if reach < len(rows):
            best = rows[np.argsort(-(gains * mass)[rows], kind="stable")[:reach]]
            rows = np.union1d(rows[scores[rows] >= np.sort(scores[rows])[-reach]], best)

        def value(draws: Indices) -> float:
            drawn = rows.repeat(draws[unit[rows]])
            if not len(drawn):
                return np.nan
            return self._of_groups(0 * drawn, gains[drawn], scores[drawn], mass[drawn])[0]

        return value
