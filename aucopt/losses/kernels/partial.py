"""A smooth stand-in for the area that a ranking misses up to a false-positive rate.

A positive's smoothed false-positive rate u is the share of negatives above it, with a sigmoid for
the step. Its loss is a softened ``min(u / max_fpr, 1)``, so a positive far down the ranking is
given up. The usual convex surrogate, against the top negatives only, collapses to w = 0 when the
classes overlap.
"""

import numpy as np
from scipy.special import expit

from aucopt.core.arrays import Floats
from aucopt.losses.base import Sides
from aucopt.losses.kernels.logistic import LogisticSum


class PartialAucSum:
    """Has a value and a gradient, which is all that a quasi-Newton method asks."""

    def __init__(self, scores: Sides[Floats], weights: Sides[Floats], max_fpr: float) -> None:
        # The logistic loss's slope is the sigmoid, and its curvature the sigmoid's slope.
        pairs = LogisticSum(scores, weights)
        softness = max_fpr / 3
        room = (max_fpr + pairs.gradient.pos / weights.pos) / softness
        self.value = 1 - softness / max_fpr * float(weights.pos @ np.logaddexp(0, room))
        slope = expit(room) / max_fpr
        self.gradient = Sides(-slope * pairs.curvature.pos, pairs.couple_to_negatives(slope))
