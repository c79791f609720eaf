"""The certificate of a hinge fit.

The smoothed slopes α of the pairs lie in [0, 1], so they are a feasible point of the SVM's dual,
``mean(α) − |mean(α·δ)|²/(2·l2)``. The gap to that bound limits the error of the best point seen.
"""

from typing import cast

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.losses.kernels.ramp import RampSum
from aucopt.solvers.problem import Point


class HingeBounds:
    """The best point seen, and the best lower bound on the minimum."""

    def __init__(self, l2: float, coef: Floats) -> None:
        self._l2 = l2
        self.coef, self.upper, self.lower = coef, np.inf, 0.0

    @property
    def gap(self) -> float:
        return max(self.upper - self.lower, 0.0)

    def update(self, point: Point, solved_l2: float) -> float:
        """Take in a point, and return the part of its gap that only a narrower width removes.

        The point was evaluated under `solved_l2`, which raises J by no more than it does l2.
        """
        pairs, inflation = cast(RampSum, point.pairs), solved_l2 / self._l2
        hinge, penalty = pairs.hinge(), self._l2 / 2 * float(point.coef @ point.coef)
        self._offer(point.coef, hinge + penalty)
        margin = pairs.least_margin() * (1 - 1e-12)
        if margin > 0:
            # Separated classes: scaling the closest pair to a margin of 1 leaves no loss.
            self._offer(point.coef / margin, penalty / margin**2)

        mean_slope = float(pairs.gradient.neg.sum())
        pull = solved_l2 * point.coef - point.gradient
        cost = float(pull @ pull) / (2 * solved_l2)
        # Shrinking every α keeps the point feasible and may raise the bound.
        scale = min(1.0, mean_slope / (2 * cost)) if cost > 0 else 1.0
        self.lower = max(self.lower, (scale * mean_slope - scale**2 * cost) / inflation)
        return (hinge - mean_slope + float(point.coef @ pull)) / inflation

    def _offer(self, coef: Floats, value: float) -> None:
        if value <= self.upper:
            self.coef, self.upper = coef, value
