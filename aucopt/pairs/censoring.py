"""Weights that undo censoring: one over the chance of still being followed, by Kaplan and Meier.

A row that is censored at the time of an event counts as later, so the event was never at risk of
that censoring.
"""

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.pairs.ranks import dense_ranks


class Censoring:
    """`moment` numbers each row's time. A `reach` counts the moments whose censoring is undone."""

    def __init__(self, times: Floats, event: Flags, weights: Floats | None) -> None:
        self.moment, self._event = dense_ranks(times), event
        self._weights = np.ones(len(times)) if weights is None else weights / weights.max()
        censored = np.bincount(self.moment, self._weights * ~event)
        from_here = np.cumsum(np.bincount(self.moment, self._weights)[::-1])[::-1]
        later = np.append(from_here[1:], 0.0)
        # Where no row is left, the curve would fall to zero. It stays as it is.
        self._per_later = np.divide(1, later, out=np.zeros(len(later)), where=later > 0)
        self._hazard = censored / np.maximum(later + censored, 1e-300)
        self._inverse = np.append(1.0, np.cumprod(1 + censored * self._per_later))

    def inverse(self, reach: Indices) -> Floats:
        return self._inverse[reach]

    def influences(self, reach: Indices, moved: Floats) -> Floats:
        """Each row's influence on a figure through the curve.

        `moved` is the figure's derivative by the logarithm of each row's `inverse`.
        """
        beyond = np.cumsum(np.bincount(reach, moved, len(self._inverse))[::-1])[::-1][1:]
        own = beyond * self._per_later
        at_risk = np.append(0.0, np.cumsum(own * self._hazard))
        censored = ~self._event
        return self._weights * (censored * own[self.moment] - at_risk[self.moment + censored])
