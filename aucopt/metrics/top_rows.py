"""What the measures of the top of a ranking share: places with ties, and the mean over groups."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.metrics.builtin import BuiltIn
from aucopt.metrics.inputs import finite_scores
from aucopt.metrics.metric import Resampled
from aucopt.pairs.pairs import MANY_GROUPS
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
    _curve_end = None

    @abstractmethod
    def _of_groups(self, group: Indices, gains: Floats, scores: Floats, mass: Floats) -> Floats: ...

    def _each(
        self, target: Target, scores: Floats, weights: Floats | None
    ) -> tuple[Floats, Floats, Indices]:
        """The groups' figures and shares, and the group of each row that has some weight."""
        mass = np.ones(len(scores)) if weights is None else weights / weights.max()
        kept = mass > 0
        within = np.zeros(len(scores), int) if target.within is None else target.within
        group, scores = (
            np.unique(within[kept], return_inverse=True)[1],
            finite_scores(scores, len(mass)),
        )
        shares = np.bincount(group, mass[kept]) / np.bincount(group)
        own = self._of_groups(group, target.labels[kept].astype(float), scores[kept], mass[kept])
        return own, shares / shares.sum(), group

    def _of_one(self, target: Target, scores: Floats, weights: Floats | None) -> float:
        own, shares, _ = self._each(target, scores, weights)
        return min(float(shares @ own), 1.0)

    def _has_influences(self, target: Target) -> bool:
        return target.within is not None and len(np.unique(target.within)) >= MANY_GROUPS

    def _influences_on_one(self, target: Target, scores: Floats, weights: Floats | None) -> Floats:
        """A group's is shared out among its rows."""
        (own, shares, group), moved = self._each(target, scores, weights), np.zeros(len(scores))
        of_groups = shares * (own - shares @ own) / np.bincount(group)
        moved[slice(None) if weights is None else weights > 0] = of_groups[group]
        return moved

    def _resampled(
        self, target: Target, scores: Floats, weights: Floats | None, unit: Indices
    ) -> Resampled:
        """In one list, rows far below the top by both score and gain never reach it."""
        if target.within is not None:
            return super()._resampled(target, scores, weights, unit)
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
