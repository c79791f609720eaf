"""The rule that says which pairs of rows a model should put in order, and what each pair weighs."""

from dataclasses import dataclass

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices

# With fewer independent rows or groups on one side of the pairs, no test keeps its error rate.
FEWEST_UNITS = 10
# With at least this many groups that have a pair, each group counts as one independent observation.
MANY_GROUPS = 30


@dataclass(frozen=True, eq=False)
class Pairs:
    """The pairs of rows that a model should put in order, described without listing them.

    Row i should score above row j if i `leads`, has a higher `rank`, and is `within` the same
    group. Ranks and groups count from 0. If `leads` is None every row may lead, and if `within` is
    None all rows form one group.

    A pair weighs the product of its rows' `weights`. If `leads` holds numbers, the pair's weight is
    also multiplied by that of its higher row.
    """

    rank: Indices
    leads: Flags | Floats | None = None
    within: Indices | None = None
    weights: Floats | None = None

    def sides(self) -> tuple[Flags, Flags]:
        """Return masks of the rows that are the higher row of some pair, and the lower row.

        The higher row of a pair is the one that should get the higher score.
        """
        counted = np.ones(len(self.rank), bool) if self.weights is None else self.weights > 0
        leads = counted if self.leads is None else counted & (self.leads > 0)
        if not leads.any():
            return leads, leads
        if self.within is None:
            lowest = self.rank.compress(counted).min()
            highest = self.rank.compress(leads).max()
            return leads & (self.rank > lowest), counted & (self.rank < highest)
        lowest = np.full(self.within.max() + 1, self.rank.max())
        highest = np.zeros_like(lowest)
        np.minimum.at(lowest, self.within[counted], self.rank[counted])
        np.maximum.at(highest, self.within[leads], self.rank[leads])
        is_higher = leads & (self.rank > lowest[self.within])
        is_lower = counted & (self.rank < highest[self.within])
        return is_higher, is_lower

    @property
    def exist(self) -> bool:
        """Tell whether the rows form at least one comparable pair."""
        return bool(self.sides()[0].any())

    def independent_units(self, groups: Indices | None) -> float:
        """Return the effective sample size of the scarcer side of the pairs, such as positives.

        This is Kish's effective number of rows. If `groups` marks rows that depend on each other,
        it is the effective number of those groups.
        """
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
