"""A smooth loss for 1 minus the average precision, in time linear in the rows.

A positive's precision is its rank among the positives over its rank among all rows. Each rank is a
sum of sigmoids, in which the row itself counts a half. Those sums are the slopes of the logistic
loss over pairs, and their own slopes are its curvatures.
"""

from aucopt.core.arrays import Floats
from aucopt.losses.base import Sides
from aucopt.losses.kernels.logistic import LogisticSum


class PrecisionSum:
    """The smooth average-precision loss at given scores, with its gradient.

    `odds` is the negatives' total weight over the positives'.
    """

    def __init__(self, scores: Sides[Floats], weights: Sides[Floats], odds: float) -> None:
        against = LogisticSum(scores, weights)
        among = LogisticSum(Sides(scores.pos, scores.pos), Sides(weights.pos, weights.pos))
        # These are the smoothed true and false positives at each positive's score.
        true = -among.gradient.pos / weights.pos
        false = -odds * against.gradient.pos / weights.pos
        self.value = float(weights.pos @ (false / (true + false)))
        by_false = odds * true / (true + false) ** 2
        by_true = -false / (true + false) ** 2
        self.gradient = Sides(
            among.couple_to_negatives(by_true)
            - by_true * among.curvature.pos
            - by_false * against.curvature.pos,
            against.couple_to_negatives(by_false),
        )
