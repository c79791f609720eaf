"""How the areas under ROC and precision-recall curves move with their rows.

Either by each row's influence, which is its weight times the derivative by it, or over resamples,
which need no further sort.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.compiled import kernel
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


@kernel
def _counts(signed: Floats, unit: Indices, level: Indices, draws: Indices) -> tuple[Floats, Floats]:
    """The positive and the negative weight above each level of score. Negatives weigh below 0."""
    true, false = np.zeros(level[-1] + 1), np.zeros(level[-1] + 1)
    pos = neg = 0.0
    for k in range(len(signed)):
        weight = signed[k] * draws[unit[k]]
        pos, neg = pos + max(weight, 0.0), neg + max(-weight, 0.0)
        true[level[k]], false[level[k]] = pos, neg
    return true, false


@kernel
def partial_area(true: Floats, false: Floats, max_fpr: float) -> float:
    area, end = 0.0, max_fpr * false[-1]
    for k in range(1, len(true)):
        run, rise = false[k] - false[k - 1], true[k] - true[k - 1]
        if false[k] > end:
            left = end - false[k - 1]
            area += left * (true[k - 1] + rise * left / (2 * run))
            break
        area += run * (true[k - 1] + rise / 2)
    return area / (true[-1] * false[-1])


@kernel
def average_precision(true: Floats, false: Floats) -> float:
    area = 0.0
    for k in range(1, len(true)):
        area += (true[k] - true[k - 1]) * true[k] / (true[k] + false[k] + 1e-300)
    return area / true[-1]


def resampled(
    area: Any, positive: Flags, scores: Floats, weights: Floats | None, unit: Indices
) -> Callable[..., float]:
    """`area`, from how often each unit is drawn; NaN if a class is absent."""
    signed = np.where(positive, 1.0, -1.0) * (1.0 if weights is None else weights / weights.max())
    order = np.argsort(-scores)
    rows = signed[order], unit[order], np.cumsum(np.append(1, np.diff(scores[order]) != 0))

    def of_draws(draws: Indices) -> float:
        true, false = _counts(*rows, draws)
        return area(true, false) if true[-1] and false[-1] else np.nan

    return of_draws
