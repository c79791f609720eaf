"""How much each row moves a measure of the ROC curve: its weight times the derivative by it."""

import numpy as np

from aucopt.core.arrays import Flags, Floats
from aucopt.core.ordering import sort_with_order


class CurveRows:
    """Each row's `level` among the distinct scores, from the top, and each class's weight there."""

    def __init__(self, positive: Flags, scores: Floats, weights: Floats | None) -> None:
        ordered, order = sort_with_order(-scores)
        self.level = np.empty(len(scores), np.int64)
        self.level[order] = np.cumsum(np.append(0, np.diff(ordered) != 0))
        self.positive = positive
        self.weights = np.ones(len(scores)) if weights is None else weights / weights.max()
        self.pos, self.neg = (
            np.bincount(self.level, self.weights * side) for side in (positive, ~positive)
        )

    def _by_row(self, of_positive: Floats, of_negative: Floats) -> Floats:
        return self.weights * np.where(
            self.positive, of_positive[self.level], of_negative[self.level]
        )

    def of_partial_area(self, max_fpr: float) -> Floats:
        """The curve crosses each level in a straight line, of which the part `inside` counts."""
        rise, run = self.pos / self.pos.sum(), self.neg / self.neg.sum()
        tpr, fpr = np.cumsum(rise) - rise, np.cumsum(run) - run
        room = max_fpr - fpr
        inside = np.clip(np.divide(room, run, out=1.0 * (room > 0), where=run > 0), 0, 1)
        covered, top = inside * room - inside**2 * run / 2, rise @ inside
        area = rise @ covered
        missed = inside * (top - tpr) - inside**2 * rise / 2
        return self._by_row(
            (covered - area) / self.pos.sum(), (max_fpr * top - area - missed) / self.neg.sum()
        )

    def of_average_precision(self) -> Floats:
        true, flagged = np.cumsum(self.pos), np.maximum(np.cumsum(self.pos + self.neg), 1e-150)
        precision, total = true / flagged, self.pos.sum()

        def from_here_down(values: Floats) -> Floats:
            return np.cumsum((self.pos * values / flagged)[::-1])[::-1]

        own = precision - self.pos @ precision / total
        return self._by_row(own + from_here_down(1 - precision), -from_here_down(precision)) / total
