"""The logistic loss summed pair by pair, inside small runs of rows that are called leaves.

The rows are in order of group and then of rank, and `leaves` lists where each leaf starts. With e =
exp(score) taken once for each row, the chance that a pair is in the wrong order is
``e_j / (e_i + e_j)``. That is one division, which the processor does for several pairs at once.
"""

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel, vector_kernel

LEAF_SIZE = 256
# Beyond this spread of the scores, their exponentials would underflow.
_WIDEST = 600.0


@vector_kernel
def add_leaf_derivatives(
    leaves: Indices,
    rank_start: Indices,
    scores: Floats,
    leading: Floats,
    weights: Floats,
    upper: Floats,
    lower: Floats,
) -> None:
    """Sum the logistic loss's first two derivatives over the pairs in each short run of rows.

    `leaves` lists where the runs start. A row's sums as the upper row of its pairs are added to
    `upper`, and the others to `lower`.
    """
    e, wrong = np.empty(LEAF_SIZE), np.empty(LEAF_SIZE)
    slopes, bends = np.empty(LEAF_SIZE), np.empty(LEAF_SIZE)
    for leaf in range(len(leaves) - 1):
        start, stop = leaves[leaf], leaves[leaf + 1]
        if rank_start[stop - 1] == start:
            continue
        own, mass = scores[start:stop], weights[start:stop]
        top = own.max()
        is_narrow = top - own.min() < _WIDEST
        for j in range(len(own)):
            e[j], slopes[j], bends[j] = np.exp(own[j] - top), 0.0, 0.0
        for i in range(len(own)):
            count, lead, e_i = rank_start[start + i] - start, leading[start + i], e[i]
            if is_narrow:
                for j in range(count):
                    wrong[j] = e[j] / (e_i + e[j])
            else:
                for j in range(count):
                    wrong[j] = 1 / (1 + np.exp(own[i] - own[j]))
            slope = bend = 0.0
            for j in range(count):
                both_ways = wrong[j] * (1 - wrong[j])
                slope, bend = slope + mass[j] * wrong[j], bend + mass[j] * both_ways
                slopes[j] += lead * wrong[j]
                bends[j] += lead * both_ways
            upper[start + i, 1] -= slope
            upper[start + i, 2] += bend
        for j in range(len(own)):
            lower[start + j, 1] += slopes[j]
            lower[start + j, 2] += bends[j]


@kernel
def leaf_value(
    leaves: Indices, rank_start: Indices, scores: Floats, leading: Floats, weights: Floats
) -> float:
    """Return the weighted sum of the logistic loss over the pairs in each short run of rows."""
    total, e = 0.0, np.empty(LEAF_SIZE)
    for leaf in range(len(leaves) - 1):
        start, stop = leaves[leaf], leaves[leaf + 1]
        if rank_start[stop - 1] == start:
            continue
        own, mass = scores[start:stop], weights[start:stop]
        # With equal weights, one logarithm serves a product of many pairs.
        by_product = own.max() - own.min() < 30 and mass.min() == mass.max()
        e[: len(own)] = np.exp(own - own.max())
        for i in range(len(own)):
            count = rank_start[start + i] - start if leading[start + i] else 0
            loss, excess = 0.0, 0.0
            if by_product:
                for j in range(count):
                    odds = e[j] / e[i]
                    excess = excess * (1 + odds) + odds
                    if excess > 1e200:
                        loss, excess = loss + np.log1p(excess), 0.0
                loss = mass[0] * (loss + np.log1p(excess))
            else:
                for j in range(count):
                    loss += mass[j] * np.logaddexp(0.0, own[j] - own[i])
            total += leading[start + i] * loss
    return total


@vector_kernel
def add_leaf_rows(
    leaves: Indices, rank_start: Indices, scores: Floats, rows: Floats, out: Floats
) -> None:
    """Multiply features by the logistic loss's second derivatives, for a linear model's Hessian.

    Each row's line of `out` gains the `rows` of those that it should outscore, each times the
    pair's second derivative. Only pairs inside a leaf, a short run of rows, count.
    """
    e, bends = np.empty(LEAF_SIZE), np.empty(LEAF_SIZE)
    for leaf in range(len(leaves) - 1):
        start, stop = leaves[leaf], leaves[leaf + 1]
        if rank_start[stop - 1] == start:
            continue
        own, columns = scores[start:stop], rows[start:stop].T.copy()
        is_narrow = own.max() - own.min() < _WIDEST
        e[: len(own)] = np.exp(own - own.max())
        for i in range(len(own)):
            count = rank_start[start + i] - start
            for j in range(count):
                wrong = e[j] / (e[i] + e[j]) if is_narrow else 1 / (1 + np.exp(own[i] - own[j]))
                bends[j] = wrong * (1 - wrong)
            for column in range(len(columns)):
                total, values = 0.0, columns[column]
                for j in range(count):
                    total += bends[j] * values[j]
                out[start + i, column] += total
