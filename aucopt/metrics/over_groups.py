"""Helpers for a metric that is computed within each group of rows, and then averaged."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.errors import InputError
from aucopt.pairs.pairs import MANY_GROUPS
from aucopt.pairs.target import BinaryTarget, Contrast, Target


class GroupFigures(NamedTuple):
    """A metric's value in each group of rows, with each group's weight in the mean.

    `own` holds the groups' values, and `mass` their weights. `rows` lists the rows whose weight is
    not zero, and `group` gives the group of each of those rows.
    """

    own: Floats
    mass: Floats
    rows: Indices
    group: Indices

    @property
    def mean(self) -> float:
        """Return the weighted mean of the metric over the groups."""
        return min(float(np.average(self.own, weights=self.mass)), 1.0)

    def influences(self, n_rows: int) -> Floats:
        """Return each row's influence on a mean over groups: an equal part of its group's own."""
        of_groups = self.mass / self.mass.sum() * (self.own - self.mean) / np.bincount(self.group)
        return np.bincount(self.rows, of_groups[self.group], n_rows).astype(float)


def has_many_groups(within: Indices | None) -> bool:
    """Tell whether there are 30 groups or more, enough to treat each as one observation."""
    return within is not None and len(np.unique(within)) >= MANY_GROUPS


def count_lists(target: Target) -> int:
    """Count the groups within which a target's rows are ranked. Without groups there is one."""
    return 1 if target.within is None else len(np.unique(target.within))


def grouped_rows(target: Target, weights: Floats | None) -> tuple[Indices, Indices, Floats]:
    """Return the rows of non-zero weight, their groups renumbered from 0, and their weights.

    A target without groups counts as a single group. The weights are scaled so that the largest is
    1.
    """
    mass = np.ones(len(target.labels)) if weights is None else weights / weights.max()
    rows = np.flatnonzero(mass)
    within = np.zeros_like(rows) if target.within is None else target.within[rows]
    return rows, np.unique(within, return_inverse=True)[1], mass[rows]


def measure_group_curves(
    measure: Callable[[Floats, Floats], float],
    target: Target,
    scores: Floats,
    weights: Floats | None,
) -> GroupFigures:
    """Compute a ROC-curve metric within each group of rows.

    `measure` takes the true and false positives at each threshold. A group weighs as much as its
    rows, or nothing if it lacks a class. Refuse the rows if every group lacks a class.
    """
    rows, group, mass = grouped_rows(target, weights)
    order = np.lexsort((-scores[rows], group))
    ends_a_tie = np.append(np.diff(scores[rows][order]) != 0, True)
    assert target.flags is not None
    pos_mass, neg_mass = np.stack([target.flags, ~target.flags])[:, rows[order]] * mass[order]
    values = np.zeros(group.max() + 1)
    masses = np.bincount(group, mass).astype(float)
    start = 0
    for k, stop in enumerate(np.cumsum(np.bincount(group))):
        ends_a_tie[stop - 1] = True
        thresholds = ends_a_tie[start:stop]
        true = np.append(0, pos_mass[start:stop].cumsum()[thresholds])
        false = np.append(0, neg_mass[start:stop].cumsum()[thresholds])
        if true[-1] and false[-1]:
            values[k] = measure(true, false)
        else:
            masses[k] = 0
        start = stop
    if not masses.any():
        raise InputError("No group has both a positive and a negative row.")
    return GroupFigures(values, masses, rows, group)


def contrasts_of_groups(target: Target, weights: Floats | None) -> list[Contrast]:
    """Return a two-class problem for each group that has both classes, weighing as its rows do."""
    rows, group, mass = grouped_rows(target, weights)
    assert target.flags is not None
    contrasts = []
    for number in range(group.max() + 1):
        inside = group == number
        positive = target.flags[rows[inside]]
        if positive.any() and not positive.all():
            own = mass[inside]
            contrasts.append(Contrast(BinaryTarget(positive), own, 0, own.sum(), rows[inside]))
    total = sum(contrast.share for contrast in contrasts)
    return [contrast._replace(share=contrast.share / total) for contrast in contrasts]
