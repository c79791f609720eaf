"""The weighted AUC together with each row's influence on it, from a single sort."""

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.core.ordering import sort_with_order


@kernel
def _sweep_sorted_scores(ordered: Floats, order: Indices, signed: Floats) -> tuple[float, Floats]:
    """Return the weighted AUC and each row's jackknife influence on it, from ascending scores.

    `signed` holds the rows' weights, negated for negative rows.
    """
    weights, beaten = signed[order], np.empty(len(order))
    pos = neg = won = 0.0
    start = 0
    while start < len(order):
        stop, tied_pos, tied_neg = start, 0.0, 0.0
        while stop < len(order) and ordered[stop] == ordered[start]:
            tied_pos += max(weights[stop], 0.0)
            tied_neg -= min(weights[stop], 0.0)
            stop += 1
        for k in range(start, stop):
            beaten[k] = neg + tied_neg / 2 if weights[k] > 0 else pos + tied_pos / 2
        won += tied_pos * (neg + tied_neg / 2)
        pos, neg, start = pos + tied_pos, neg + tied_neg, stop
    auc, influences = won / (pos * neg), np.empty(len(order))
    usual_pos, usual_neg, unit = auc * neg, (1 - auc) * pos, 1 / (pos * neg)
    for k in range(len(order)):
        usual = usual_pos if weights[k] > 0 else usual_neg
        influences[np.uint64(order[k])] = weights[k] * (beaten[k] - usual) * unit
    return auc, influences


def auc_and_influences(
    positive: Flags, scores: Floats, weights: Floats | None
) -> tuple[float, Floats]:
    """Return the weighted AUC, and each row's influence on it, for a jackknife variance.

    The influence is the row's weight times the derivative of the AUC by that weight.
    """
    signed = 2.0 * positive - 1
    if weights is not None:
        signed *= weights / weights.max()
    return _sweep_sorted_scores(*sort_with_order(scores), signed)
