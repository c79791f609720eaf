"""The rule for which pairs of rows count, and what each weighs."""

from dataclasses import dataclass

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices

# With fewer independent rows or groups on one side of the pairs, no test keeps its error rate.
FEWEST_UNITS = 10
# From this many groups with a pair, the groups are the independent units.
MANY_GROUPS = 30


@dataclass(frozen=True, eq=False)
class Pairs:
    """Row i should score above row j if i `leads`, ranks higher, and is `within` the same group.

    Ranks and groups count from 0. With `leads` None every row may lead, and with `within` None all
    rows are one group. A pair weighs the product of its rows' `weights`, times its first row's
    `leads` if those are numbers.
    """

    rank: Indices
    leads: Flags | Floats | None = None
    within: Indices | None = None
    weights: Floats | None = None

    def sides(self) -> tuple[Flags, Flags]:
        """The rows that are the higher one of some pair, and those that are the lower one."""
        counts = np.ones(len(self.rank), bool) if self.weights is None else self.weights > 0
        leads = counts if self.leads is None else counts & (self.leads > 0)
        if not leads.any():
            return leads, leads
        if self.within is None:
            lowest, highest = self.rank.compress(counts).min(), self.rank.compress(leads).max()
            return leads & (self.rank > lowest), counts & (self.rank < highest)
        lowest = np.full(self.within.max() + 1, self.rank.max())
        highest = np.zeros_like(lowest)
        np.minimum.at(lowest, self.within[counts], self.rank[counts])
        np.maximum.at(highest, self.within[leads], self.rank[leads])
        return leads & (self.rank > lowest[self.within]), counts & (
            self.rank < highest[self.within]
        )

    @property
    def exist(self) -> bool:
        return bool(self.sides()[0].any())

    def independent_units(self, groups: Indices | None) -> float:
        """Kish's effective number of rows, or of `groups`, on the side that has fewer."""
        counts = []
        for side in self.sides():
            if not side.any():
                return 0.0
            if self.weights is None and groups is None:
                counts.append(float(np.count_nonzero(side)))
                continue
            mass = None if self.weights is None else self.weights[side] / self.weights.max()
            if groups is not None:
                mass = np.bincount(np.unique(groups[side], return_inverse=True)[1], mass)
            assert mass is not None
            counts.append(float(mass.sum() ** 2 / (mass @ mass)))
        return round(min(counts), 9)
