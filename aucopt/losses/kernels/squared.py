"""The squared loss (1 − m)², whose sum over pairs needs only means and variances."""

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.losses.base import Sides


class SquaredSum:
    """The squared loss summed over all pairs of two classes, with its derivatives: a `PairSum`."""

    def __init__(self, scores: Sides[Floats], weights: Sides[Floats]) -> None:
        self._weights = weights
        scores = Sides(scores.pos - scores.pos[0], scores.neg - scores.pos[0])
        pos_mean, neg_mean = weights.pos @ scores.pos, weights.neg @ scores.neg
        pos, neg = scores.pos - pos_mean, scores.neg - neg_mean
        shortfall = 1 - pos_mean + neg_mean
        self.value = float(shortfall**2 + weights.pos @ pos**2 + weights.neg @ neg**2)
        self.curvature = Sides(2 * weights.pos, 2 * weights.neg)
        self.gradient = Sides(
            self.curvature.pos * (pos - shortfall), self.curvature.neg * (neg + shortfall)
        )

    def couple(self, vector: Sides[Floats]) -> Sides[Floats]:
        return Sides(
            self.curvature.pos * (self._weights.neg @ vector.neg),
            self.curvature.neg * (self._weights.pos @ vector.pos),
        )

    def cross(self, X: Floats, rows: Sides[Indices]) -> Floats:
        pos_mean, neg_mean = (
            np.bincount(side, weights, len(X)) @ X
            for side, weights in zip(rows, self._weights, strict=True)
        )
        return 2 * np.outer(pos_mean, neg_mean)
