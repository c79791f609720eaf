"""A smooth loss for the partial AUC, the area under the ROC curve up to a false-positive rate.

A positive's smoothed false-positive rate u is the share of negatives above it, with a sigmoid for
the step. Its loss is a softened ``min(u / max_fpr, 1)``, so a positive far down the ranking is
given up. The usual convex surrogate, against the top negatives only, collapses to w = 0 when the
classes overlap.

Above a true-positive rate, only the positives beyond that share count, which are those with the
highest losses. Their mean is a minimum over a cut between the two kinds, which is softened too.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from aucopt.core.arrays import Floats
from aucopt.losses.base import Sides
from aucopt.losses.kernels.logistic import LogisticSum

_CUT_WIDTH = 0.05


class PartialAucSum:
    """The smooth partial-AUC loss at given scores, with its gradient but no second derivatives."""

    def __init__(
        self, scores: Sides[Floats], weights: Sides[Floats], max_fpr: float, min_tpr: float = 0.0
    ) -> None:
        # The logistic loss's slope is the sigmoid, and its curvature the sigmoid's slope.
        pairs = LogisticSum(scores, weights)
        softness = max_fpr / 3
        room = (max_fpr + pairs.gradient.pos / weights.pos) / softness
        self.value = 1 - softness / max_fpr * float(weights.pos @ np.logaddexp(0, room))
        slope = expit(room) / max_fpr
        if min_tpr:
            losses = 1 - softness / max_fpr * np.logaddexp(0, room)
            self.value, counted = _mean_of_the_highest(losses, weights.pos, 1 - min_tpr)
            slope *= counted
        self.gradient = Sides(-slope * pairs.curvature.pos, pairs.couple_to_negatives(slope))


def _mean_of_the_highest(losses: Floats, weights: Floats, share: float) -> tuple[float, Floats]:
    """Return a smoothed mean of the highest `share` of the losses (a soft CVaR).

    Also return its derivative in each loss, divided by that loss's weight.
    """
    scaled = losses / _CUT_WIDTH
    cut = brentq(lambda at: weights @ expit(scaled - at) - min(share, 1 - 1e-9), -60, 60)
    value = _CUT_WIDTH * (cut + weights @ np.logaddexp(0, scaled - cut) / share)
    return float(value), expit(scaled - cut) / share
