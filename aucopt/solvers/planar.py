"""The linear score with the provably highest AUC for two features, by a sweep over its angle.

A pair is ordered correctly on an open half-circle of directions. At an angle where it ties it
counts one half, the mean of the two sides, so some open arc between such angles is optimal.
"""

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.core.ordering import sort_with_order
from aucopt.solvers.search_rows import SearchRows

# The most pairs of distinct points that the sweep takes. It keeps about 70 bytes for each.
MAX_PAIRS = 10_000_000
_EPSILON = 2.0**-52


@kernel
def _arcs(
    pos: Floats,
    neg: Floats,
    pos_weight: Floats,
    neg_weight: Floats,
    first: Indices,
    stop: Indices,
    scale: Floats,
) -> tuple[Floats, Floats]:
    """Return for each pair of 2-D rows the arc of coefficient angles that order it correctly.

    The first array has each arc's two ends, and the second the pairs' weights. Each arc is
    shortened by the rounding error of its rows. Otherwise points that are collinear but for
    rounding would open slivers in which no computed score can land.
    """
    weights = np.empty((stop - first).sum())
    angles = np.empty(2 * len(weights))
    count = 0
    for i in range(len(pos)):
        for j in range(first[i], stop[i]):
            x, y = (pos[i, 0] - neg[j, 0]) / scale[0], (pos[i, 1] - neg[j, 1]) / scale[1]
            size = 1.0
            for axis in range(2):
                size += (abs(pos[i, axis]) + abs(neg[j, axis])) / scale[axis]
            error = 4 * _EPSILON * (size / max(np.hypot(x, y), 1e-300) + 2)
            if error < 1:
                centre = np.arctan2(y, x)
                angles[2 * count] = (centre - np.pi / 2 + error) % (2 * np.pi)
                angles[2 * count + 1] = (centre + np.pi / 2 - error) % (2 * np.pi)
                weights[count] = pos_weight[i] * neg_weight[j]
                count += 1
    return angles[: 2 * count], weights[:count]


@kernel
def _best_angle(angles: Floats, order: Indices, weights: Floats) -> float:
    """Return the angle of a two-feature coefficient vector that gives the highest AUC.

    It is the middle of the best arc between the sorted `angles`, and of the widest if several tie.
    """
    slack = weights.min() / 4 if (weights == np.floor(weights)).all() else 1e-15 * weights.sum()
    total, best, best_width, middle = 0.0, -np.inf, 0.0, 0.0
    for k in range(len(angles)):
        total += -weights[order[k] // 2] if order[k] % 2 else weights[order[k] // 2]
        width = (angles[k + 1] if k + 1 < len(angles) else angles[0] + 2 * np.pi) - angles[k]
        if width > 0 and (
            total > best + min(slack, 0.25) or (total >= best and width > best_width)
        ):
            best, best_width, middle = total, width, angles[k] + width / 2
    return middle


def best_direction(rows: SearchRows) -> Floats:
    """Return the coefficients with the highest possible AUC, for a table of two varying columns."""
    X = rows.X
    scale = X.std(axis=0)
    pos, neg = map(np.flatnonzero, rows.weights)
    first, stop = (np.searchsorted(neg, end[pos]) for end in (rows.first, rows.stop))
    masses = rows.weights.pos[pos], rows.weights.neg[neg]
    angles, weights = _arcs(X[pos], X[neg], *masses, first, stop, scale)
    if not len(weights):
        return np.zeros(2)
    angle = _best_angle(*sort_with_order(angles), weights)
    return np.array([np.cos(angle), np.sin(angle)]) / scale
