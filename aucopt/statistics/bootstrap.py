"""The variance of a metric on one test set, where DeLong's does not hold."""

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.metrics.metric import Metric

REPLICATES = 1000


@kernel
def _area(signed: Floats, unit: Indices, last: Flags, draws: Indices, max_fpr: float) -> float:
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
            area += (
                more_true
                * neg
                * (true + more_true)
                / (true + false + more_true + more_false + 1e-300)
            )
        elif false + more_false > max_fpr * neg:
            left = max_fpr * neg - false
            return (area + left * (true + more_true * left / (2 * more_false))) / (pos * neg)
        else:
            area += more_false * (true + more_true / 2)
        true, false, more_true, more_false = true + more_true, false + more_false, 0.0, 0.0
    return area / (pos * neg)


def bootstrap_variance(
    metric: Metric,
    positive: Flags,
    scores: Floats,
    weights: Floats | None,
    groups: Indices | None,
    subtract: Floats | None = None,
) -> float:
    """Variance of the metric of `scores`, less that of `subtract`, over seeded resamples.

    Whole groups are drawn if there are any, and otherwise rows, which keep their weights.
    """
    signed = np.where(positive, 1.0, -1.0) * (1.0 if weights is None else weights / weights.max())
    units = np.arange(len(scores)) if groups is None else np.unique(groups, return_inverse=True)[1]
    n_units = int(units.max()) + 1
    sides = []
    for vector in (scores, subtract):
        if vector is not None:
            order = np.argsort(-vector)
            sides.append(
                (signed[order], units[order], np.append(np.diff(vector[order]) != 0, True))
            )
    limit = {"auc": 1.0, "partial_auc": float(metric.max_fpr)}.get(metric.name, 0.0)
    rng = np.random.default_rng(0)
    replicates: list[float] = []
    while len(replicates) < REPLICATES:
        draws = np.bincount(rng.integers(n_units, size=n_units), minlength=n_units)
        first, *rest = (_area(*side, draws, limit) for side in sides)
        if not np.isnan(first):
            replicates.append(first - sum(rest))
    standardising = 1 / (2 * limit - limit**2) if limit else 1.0
    # Resampling n units shrinks a variance by (n − 1)/n, which matters with few groups.
    return float(np.var(replicates, ddof=1)) * standardising**2 * n_units / (n_units - 1)
