"""Cox's partial likelihood with Efron's ties, as a loss of the scores."""

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.pairs.target import CensoredTarget

# A hazard this far below its stratum's highest is held there, so that no risk set sums to zero.
_LOWEST_LOG_HAZARD = -600.0


@kernel
def _efron(
    strata: Indices, moments: Indices, event: Flags, weights: Floats, scores: Floats
) -> tuple[float, Floats]:
    """Return Cox's negative log partial likelihood, and each row's expected number of events.

    Rows are sorted by stratum and then by time. A moment is a run of rows with the same time:
    moment m starts at row `moments[m]`, and stratum s at moment `strata[s]`.
    """
    loss, expected = 0.0, np.empty(len(scores))
    hazard, spared = np.zeros(len(moments)), np.zeros(len(moments))
    for s in range(len(strata) - 1):
        top, at_risk = scores[moments[strata[s]] : moments[strata[s + 1]]].max(), 0.0
        for m in range(strata[s + 1] - 1, strata[s] - 1, -1):
            count, mass, tied = 0, 0.0, 0.0
            for i in range(moments[m], moments[m + 1]):
                log_hazard = max(scores[i] - top, _LOWEST_LOG_HAZARD)
                expected[i] = weights[i] * np.exp(log_hazard)
                at_risk += expected[i]
                if event[i]:
                    count, mass, tied = count + 1, mass + weights[i], tied + expected[i]
                    loss -= weights[i] * log_hazard
            for k in range(count):  # The tied events leave the risk set in equal parts.
                left = at_risk - tied * k / count
                loss += mass / count * np.log(left)
                hazard[m] += mass / count / left
                spared[m] += mass / count / left * k / count
        cumulative = 0.0
        for m in range(strata[s], strata[s + 1]):
            cumulative += hazard[m]
            for i in range(moments[m], moments[m + 1]):
                expected[i] *= cumulative - spared[m] * event[i]
    return loss, expected


class CoxLoss:
    """Cox's negative log partial likelihood with Efron's ties, as a function of the scores.

    Each group of `within` has a baseline hazard of its own. Weights must be above zero. Tied events
    share their mean weight, as in R's `coxph`.
    """

    def __init__(self, target: CensoredTarget, weights: Floats | None) -> None:
        n_rows = len(target.times)
        within = np.zeros(n_rows, np.int64) if target.within is None else target.within
        self._order = order = np.lexsort((target.times, within))
        new_stratum = np.append(True, np.diff(within[order]) != 0)
        new_moment = new_stratum | np.append(True, np.diff(target.times[order]) != 0)
        self._moments = np.flatnonzero(np.append(new_moment, True))
        self._strata = np.flatnonzero(np.append(new_stratum[new_moment], True))
        weights = np.ones(n_rows) if weights is None else weights
        self._event, self._weights = target.event[order], weights[order]
        self._observed = weights * target.event

    def __call__(self, scores: Floats) -> tuple[float, Floats, Floats]:
        """Return Cox's loss, its gradient, and an upper bound on each row's curvature."""
        loss, by_place = _efron(
            self._strata, self._moments, self._event, self._weights, scores[self._order]
        )
        expected = np.empty(len(scores))
        expected[self._order] = by_place
        return loss, expected - self._observed, expected
