"""Inverse probability of censoring weights, from the Kaplan-Meier curve of the censoring times.

A row's weight is one over the chance of still being followed at the row's time. A row that is
censored at the very time of an event counts as later than the event, so the event was never at risk
of that censoring.
"""

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.pairs.ranks import dense_ranks


class Censoring:
    """The Kaplan-Meier estimate of the chance that a row is not yet censored, at each time.

    A *moment* is a distinct time. `moment` gives each row's, numbered from 0 for the earliest. The
    methods take a `reach` for each row: how many moments, from the earliest on, have their
    censoring undone by that row's weight.
    """

    def __init__(self, times: Floats, event: Flags, weights: Floats | None) -> None:
        self.moment = dense_ranks(times)
        self._event = event
        self._weights = np.ones(len(times)) if weights is None else weights / weights.max()
        censored = np.bincount(self.moment, self._weights * ~event)
        from_here = np.cumsum(np.bincount(self.moment, self._weights)[::-1])[::-1]
        later = np.append(from_here[1:], 0.0)
        # After the last moment no row is left, and the curve would fall to zero. It is held flat.
        self._per_later = np.divide(1, later, out=np.zeros(len(later)), where=later > 0)
        self._hazard = censored / np.maximum(later + censored, 1e-300)
        self._inverse = np.append(1.0, np.cumprod(1 + censored * self._per_later))

    def inverse(self, reach: Indices) -> Floats:
        """Return each row's inverse probability of censoring weight.

        It is one over the chance of staying uncensored through the first `reach` distinct times.
        """
        return self._inverse[reach]

    def influences(self, reach: Indices, moved: Floats) -> Floats:
        """Return the part of each row's influence on a metric that acts by the censoring weights.

        Those weights are estimated from the same rows, which changes the metric's variance. `moved`
        is the metric's derivative by the logarithm of each row's `inverse` weight.
        """
        beyond = np.cumsum(np.bincount(reach, moved, len(self._inverse))[::-1])[::-1][1:]
        own = beyond * self._per_later
        at_risk = np.append(0.0, np.cumsum(own * self._hazard))
        censored = ~self._event
        return self._weights * (censored * own[self.moment] - at_risk[self.moment + censored])
