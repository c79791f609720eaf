"""A figure that is the mean of one for each group of `within`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.errors import InputError
from aucopt.pairs.pairs import MANY_GROUPS
from aucopt.pairs.target import Target


class GroupFigures(NamedTuple):
    """Each group's `own` figure and its `mass` in the mean. `rows` are those of some weight."""

    own: Floats
    mass: Floats
    rows: Indices
    group: Indices

    @property
    def mean(self) -> float:
        return min(float(np.average(self.own, weights=self.mass)), 1.0)

    def influences(self, n_rows: int) -> Floats:
        """A group's is shared out among its rows."""
        of_groups = self.mass / self.mass.sum() * (self.own - self.mean) / np.bincount(self.group)
        return np.bincount(self.rows, of_groups[self.group], n_rows).astype(float)


def are_a_sample(within: Indices | None) -> bool:
    return within is not None and len(np.unique(within)) >= MANY_GROUPS


def grouped_rows(target: Target, weights: Floats | None) -> tuple[Indices, Indices, Floats]:
    """The rows of some weight, their groups numbered anew, and their weights."""
    mass = np.ones(len(target.labels)) if weights is None else weights / weights.max()
    rows = np.flatnonzero(mass)
    within = 0 * rows if target.within is None else target.within[rows]
    return rows, np.unique(within, return_inverse=True)[1], mass[rows]


def of_curves(
    measure: Callable[[Floats, Floats], float],
    target: Target,
    scores: Floats,
    weights: Floats | None,
) -> GroupFigures:
    """Of each group's ROC curve. One that has both classes weighs as its rows do."""
    rows, group, mass = grouped_rows(target, weights)
    order = np.lexsort((-scores[rows], group))
    ends_a_tie = np.append(np.diff(scores[rows][order]) != 0, True)
    assert target.flags is not None
    sides = np.stack([target.flags, ~target.flags])[:, rows[order]] * mass[order]
    own, masses, start = np.zeros(group.max() + 1), np.bincount(group, mass).astype(float), 0
    for k, stop in enumerate(np.cumsum(np.bincount(group))):
        ends_a_tie[stop - 1] = True
        true, false = (np.append(0, s[start:stop].cumsum()[ends_a_tie[start:stop]]) for s in sides)
        own[k], masses[k] = (measure(true, false), masses[k]) if true[-1] and false[-1] else (0, 0)
        start = stop
    if not masses.any():
        raise InputError("No group has both a positive and a negative row.")
    return GroupFigures(own, masses, rows, group)
