"""The areas under ROC and precision-recall curves of a resample, with no further sort."""

from collections.abc import Callable
from functools import partial

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.compiled import kernel


@kernel
def _area(signed: Floats, unit: Indices, last: Flags, max_fpr: float, draws: Indices) -> float:
    """The area up to `max_fpr`, or average precision if that is 0; NaN if a class is absent.

    Rows run from the top score, and `last` ends each run of ties. Negatives weigh below 0.
    """
    pos = neg = 0.0
    for k in range(len(signed)):
        weight = signed[k] * draws[unit[k]]
        pos, neg = pos + max(weight, 0.0), neg + max(-weight, 0.0)
    if pos == 0 or neg == 0:
        return np.nan
    area = true = false = more_true = more_false = 0.0
    for k in range(len(signed)):
        weight = signed[k] * draws[unit[k]]
        more_true, more_false = more_true + max(weight, 0.0), more_false + max(-weight, 0.0)
        if not last[k]:
            continue
        if max_fpr == 0:
            precision = (true + more_true) / (true + false + more_true + more_false + 1e-300)
            area += more_true * neg * precision
        elif false + more_false > max_fpr * neg:
            left = max_fpr * neg - false
            return (area + left * (true + more_true * left / (2 * more_false))) / (pos * neg)
        else:
            area += more_false * (true + more_true / 2)
        true, false, more_true, more_false = true + more_true, false + more_false, 0.0, 0.0
    return area / (pos * neg)


def resampled_area(
    positive: Flags, scores: Floats, weights: Floats | None, unit: Indices, max_fpr: float
) -> Callable[[Indices], float]:
    """`_area`, as a function of how often each unit is drawn."""
    signed = np.where(positive, 1.0, -1.0) * (1.0 if weights is None else weights / weights.max())
    order = np.argsort(-scores)
    last = np.append(np.diff(scores[order]) != 0, True)
    return partial(_area, signed[order], unit[order], last, max_fpr)
