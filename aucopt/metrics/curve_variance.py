"""Partial AUC and average precision, and the two ways to estimate their variance.

The first way uses each row's *influence*: the row's weight times the derivative of the metric by
that weight. The second is a bootstrap that sorts the scores only once for all resamples.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.core.ordering import sort_with_order


class CurveRows:
    """Two-class rows binned by distinct score, for the variance of a metric of the ROC curve.

    `level` numbers each row's score among the distinct scores, from 0 for the highest. `pos` and
    `neg` hold each class's weight at each level.
    """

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
        """Turn per-class arrays over the distinct scores into a weighted value for each row."""
        return self.weights * np.where(
            self.positive, of_positive[self.level], of_negative[self.level]
        )

    def partial_area_influences(self, max_fpr: float) -> Floats:
        """Return each row's influence on the partial AUC up to `max_fpr`, for its variance.

        The influence is the row's weight times the area's derivative by that weight.
        """
        # The curve crosses each level in a straight step, which starts at (fpr, tpr).
        rise = self.pos / self.pos.sum()
        run = self.neg / self.neg.sum()
        tpr = np.cumsum(rise) - rise
        fpr = np.cumsum(run) - run
        room = max_fpr - fpr
        # This is the share of each step that lies to the left of `max_fpr`.
        inside = np.clip(np.divide(room, run, out=1.0 * (room > 0), where=run > 0), 0, 1)
        covered = inside * room - inside**2 * run / 2
        final_tpr = rise @ inside
        area = rise @ covered
        missed = inside * (final_tpr - tpr) - inside**2 * rise / 2
        of_positive = (covered - area) / self.pos.sum()
        of_negative = (max_fpr * final_tpr - area - missed) / self.neg.sum()
        return self._by_row(of_positive, of_negative)

    def average_precision_influences(self) -> Floats:
        """Return each row's influence on the average precision, for a jackknife variance.

        The influence is the row's weight times the metric's derivative by that weight.
        """
        flagged = np.maximum(np.cumsum(self.pos + self.neg), 1e-150)
        precision = np.cumsum(self.pos) / flagged
        total = self.pos.sum()

        def sum_from_here_down(values: Floats) -> Floats:
            return np.cumsum((self.pos * values / flagged)[::-1])[::-1]

        # A positive adds its own precision to the mean. Any row also changes the precision at its
        # own score and at every lower one.
        own = precision - self.pos @ precision / total
        of_positive = own + sum_from_here_down(1 - precision)
        of_negative = -sum_from_here_down(precision)
        return self._by_row(of_positive, of_negative) / total


@kernel
def _count_drawn_positives(
    signed: Floats, unit: Indices, level: Indices, draws: Indices
) -> tuple[Floats, Floats]:
    """Return the true and false positives at each threshold, for one bootstrap resample.

    The rows come by descending score. `signed` holds their weights, negated for negative rows.
    """
    true, false = np.zeros(level[-1] + 1), np.zeros(level[-1] + 1)
    pos = neg = 0.0
    for k in range(len(signed)):
        weight = signed[k] * draws[unit[k]]
        pos, neg = pos + max(weight, 0.0), neg + max(-weight, 0.0)
        true[level[k]], false[level[k]] = pos, neg
    return true, false


@kernel
def partial_area(true: Floats, false: Floats, max_fpr: float) -> float:
    """Return the area under a ROC curve up to `max_fpr`, from its true and false positives."""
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
    """Return the average precision, from the true and false positives at each threshold."""
    area = 0.0
    for k in range(1, len(true)):
        area += (true[k] - true[k - 1]) * true[k] / (true[k] + false[k] + 1e-300)
    return area / true[-1]


def curve_resampler(
    area: Any, positive: Flags, scores: Floats, weights: Floats | None, unit: Indices
) -> Callable[..., float]:
    """Return a function that computes a ROC-curve metric on a bootstrap resample, with no sort.

    `area` computes the metric from true and false positives. `unit` numbers each row's bootstrap
    unit, a row or a group. The function takes how often each unit is drawn, and returns NaN if
    the resample lacks a class.
    """
    signed = np.where(positive, 1.0, -1.0)
    if weights is not None:
        signed = signed * (weights / weights.max())
    order = sort_with_order(-scores)[1]
    sorted_signed, sorted_unit = signed[order], unit[order]
    level = np.cumsum(np.append(1, np.diff(scores[order]) != 0))

    def measure_resample(draws: Indices) -> float:
        true, false = _count_drawn_positives(sorted_signed, sorted_unit, level, draws)
        return area(true, false) if true[-1] and false[-1] else np.nan

    return measure_resample
