"""The areas under ROC and precision-recall curves of a resample, with no further sort."""

from collections.abc import Callable
from typing import Any

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.compiled import kernel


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
    """`area`, from how often each unit is drawn, and its options; NaN if a class is absent."""
    signed = np.where(positive, 1.0, -1.0) * (1.0 if weights is None else weights / weights.max())
    order = np.argsort(-scores)
    rows = signed[order], unit[order], np.cumsum(np.append(1, np.diff(scores[order]) != 0))

    def of_draws(draws: Indices, *options: float) -> float:
        true, false = _counts(*rows, draws)
        return area(true, false, *options) if true[-1] and false[-1] else np.nan

    return of_draws
