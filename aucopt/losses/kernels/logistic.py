"""The logistic loss over all pairs of two classes, in time linear in the rows.

This is a fast multipole method in one dimension. The score axis is cut into intervals, called
boxes. Between two boxes the loss is a polynomial in the two rows' positions, accurate to about
1e-12. So one box acts on another only through its moments, the weighted sums of the powers of its
rows' positions. What all the other class's boxes add up to in a box is again a polynomial, called
the field, and each row reads its sum over pairs from the field at its own position.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel, vector_kernel
from aucopt.core.threads import both
from aucopt.losses.base import Sides
from aucopt.losses.kernels.boxes import locate

BOX_WIDTH = 0.5
TERMS = 8
# Boxes further apart than this (a margin of 36) see a loss that is linear or zero to 2e-16.
REACH = 72


@cache
def _polynomials() -> Floats:
    """Return the polynomials that stand for the logistic loss in the fast multipole method.

    Each approximates the loss between two intervals of scores, called boxes. The array holds the
    coefficients of ``u^k v^l``, indexed [class, derivative, box offset, l, k]. u and v are the
    positions in [−1, 1] of a row and of its partner in their boxes. The derivatives are taken in
    the row's own score, and the positive class comes first.
    """
    nodes = np.cos(np.pi * (np.arange(TERMS) + 0.5) / TERMS)
    to_powers = np.linalg.inv(np.vander(nodes, increasing=True))
    offsets = np.arange(-REACH, REACH + 1)[:, None, None]
    difference = BOX_WIDTH * (offsets + (nodes[None, :] - nodes[:, None]) / 2)
    tables = []
    for sign in (1, -1):
        margin = sign * difference
        wrong, right = 1 / (1 + np.exp(margin)), 1 / (1 + np.exp(-margin))
        values = np.stack([np.logaddexp(0, -margin), -sign * wrong, wrong * right])
        # Taking out the constant first keeps rounding out of the higher coefficients.
        level = values.mean(axis=(2, 3), keepdims=True)
        table = to_powers @ (values - level) @ to_powers.T
        table[..., :1, :1] += level
        tables.append(table)
    return np.stack(tables)


@vector_kernel
def _moments(slot: Indices, position: Floats, weight: Floats, n_boxes: int) -> Floats:
    """Return each score bin's multipole moments: Σ weight·position^k over the bin's rows."""
    moments = np.zeros((n_boxes, TERMS))
    for i in range(len(slot)):
        box, term = np.uint64(slot[i]), weight[i]
        for k in range(TERMS):
            moments[box, k] += term
            term *= position[i]
    return moments


@vector_kernel
def _row_moments(
    X: Floats, rows: Indices, slot: Indices, position: Floats, weight: Floats, n_boxes: int
) -> Floats:
    """Return each score bin's multipole moments, weighted by each feature, for the Hessian.

    Entry [bin, k, j] is the sum of weight·position^k·X[row, j] over the bin's rows.
    """
    moments = np.zeros((n_boxes, TERMS, X.shape[1]))
    for i in range(len(slot)):
        row, box, term = X[rows[i]], moments[slot[i]], weight[i]
        for k in range(TERMS):
            for j in range(len(row)):
                box[k, j] += term * row[j]
            term *= position[i]
    return moments


@kernel
def _within_reach(box: float, others: Floats) -> tuple[int, int]:
    """Return the start and stop of the sorted score bins that lie within `REACH` of `box`."""
    first = stop = int(np.searchsorted(others, box - REACH))
    while stop < len(others) and others[stop] - box <= REACH:
        stop += 1
    while first < stop and box - others[first] > REACH:  # Huge scores round the subtraction.
        first += 1
    return first, stop


@vector_kernel
def _near_field(boxes: Floats, others: Floats, moments: Floats, table: Floats) -> Floats:
    """Return for each score bin a polynomial that sums a loss against the other class's rows.

    This is the fast multipole method's step from the `moments` of the `others` to a local
    polynomial. Only bins within `REACH` count. `table` picks the loss or one of its derivatives.
    """
    field = np.zeros((len(boxes), TERMS))
    for a in range(len(boxes)):
        first, stop = _within_reach(boxes[a], others)
        for b in range(first, stop):
            offset = np.uint64(boxes[a] - others[b] + REACH)
            for power in range(TERMS):
                moment = moments[b, power]
                for k in range(TERMS):
                    field[a, k] += table[offset, power, k] * moment
    return field


@vector_kernel
def _near_cross(boxes: Floats, others: Floats, moments: Floats, table: Floats) -> Floats:
    """Turn per-feature multipole moments into polynomials, for the logistic loss's Hessian.

    This is `_near_field` for every feature column at once, indexed [score bin, power, feature].
    """
    field = np.zeros((len(boxes), TERMS, moments.shape[2]))
    for a in range(len(boxes)):
        first, stop = _within_reach(boxes[a], others)
        for b in range(first, stop):
            block = table[int(boxes[a] - others[b] + REACH)]
            for k in range(TERMS):
                for j in range(moments.shape[2]):
                    total = 0.0
                    for power in range(TERMS):
                        total += block[power, k] * moments[b, power, j]
                    field[a, k, j] += total
    return field


@vector_kernel
def _evaluate(field: Floats, slot: Indices, position: Floats, weight: Floats) -> Floats:
    """Return each row's weighted sum of a loss over its pairs, by the fast multipole method.

    This last step evaluates the polynomial of the row's score bin at the row's position.
    """
    values = np.empty(len(slot))
    for i in range(len(slot)):
        box, total = np.uint64(slot[i]), 0.0
        for k in range(TERMS - 1, -1, -1):
            total = total * position[i] + field[box, k]
        values[i] = weight[i] * total
    return values


@dataclass
class _Boxed:
    """One class's scores, binned into intervals (boxes) for the fast multipole method.

    Each row has a box's index in `slot`, and a `position` in that box. `moments` holds each box's
    weighted sums of the powers of those positions.
    """

    boxes: Floats
    slot: Indices
    position: Floats
    weights: Floats
    moments: Floats

    @classmethod
    def of(cls, scores: Floats, weights: Floats) -> "_Boxed":
        boxes, slot, position = locate(scores, BOX_WIDTH)
        return cls(boxes, slot, position, weights, _moments(slot, position, weights, len(boxes)))

    def field(self, other: "_Boxed", table: Floats, moments: Floats | None = None) -> Floats:
        source = other.moments if moments is None else moments
        return _near_field(self.boxes, other.boxes, source, table)

    def at_rows(self, field: Floats) -> Floats:
        return _evaluate(field, self.slot, self.position, self.weights)

    def moments_of(self, vector: Floats) -> Floats:
        return _moments(self.slot, self.position, self.weights * vector, len(self.boxes))

    def row_moments(self, X: Floats, rows: Indices) -> Floats:
        return _row_moments(X, rows, self.slot, self.position, self.weights, len(self.boxes))

    def totals_below(self, boxes: Floats) -> tuple[Floats, Floats]:
        """Return the total weight and weighted score of this class far below each score bin.

        Far means beyond `REACH` bins, where the logistic loss is linear in the margin.
        """
        mass = self.moments[:, 0]
        score = BOX_WIDTH * ((self.boxes + 0.5) * mass + self.moments[:, 1] / 2)
        count = np.searchsorted(self.boxes, boxes - REACH)
        return np.append(0.0, np.cumsum(mass))[count], np.append(0.0, np.cumsum(score))[count]

    def mass_above(self, boxes: Floats) -> Floats:
        """Return the weight of this class's rows over `REACH` bins above each given score bin."""
        above = np.append(np.cumsum(self.moments[::-1, 0])[::-1], 0.0)
        return above[np.searchsorted(self.boxes, boxes + REACH, "right")]


class LogisticSum:
    """The logistic loss summed over all pairs of two classes, with its derivatives: a `PairSum`."""

    def __init__(self, scores: Sides[Floats], weights: Sides[Floats]) -> None:
        self._size = size = len(scores.pos) + len(scores.neg)
        self._pos, self._neg = pos, neg = both(
            lambda: _Boxed.of(scores.pos, weights.pos),
            lambda: _Boxed.of(scores.neg, weights.neg),
            size,
        )
        pos_tables, neg_tables = _polynomials()
        _, pos_slope, self._pos_bend = pos_tables
        neg_loss, neg_slope, self._neg_bend = neg_tables
        loss = neg.field(pos, neg_loss)
        pos_field, neg_field = pos.field(neg, pos_slope), neg.field(pos, neg_slope)
        if neg.boxes[-1] - pos.boxes[0] > REACH:  # Some pairs are so wrong that the loss is −m.
            mass, score = pos.totals_below(neg.boxes)
            loss[:, 0] += BOX_WIDTH * (neg.boxes + 0.5) * mass - score
            loss[:, 1] += BOX_WIDTH / 2 * mass
            neg_field[:, 0] += mass
            pos_field[:, 0] -= neg.mass_above(pos.boxes)
        self.value = float(np.sum(loss * neg.moments))
        on_pos, on_neg = both(
            lambda: (pos.at_rows(pos_field), pos.at_rows(pos.field(neg, self._pos_bend))),
            lambda: (neg.at_rows(neg_field), neg.at_rows(neg.field(pos, self._neg_bend))),
            size,
        )
        self.gradient = Sides(on_pos[0], on_neg[0])
        self.curvature = Sides(on_pos[1], on_neg[1])

    def couple(self, vector: Sides[Floats]) -> Sides[Floats]:
        pos, neg = self._pos, self._neg
        on_pos = pos.at_rows(pos.field(neg, self._pos_bend, neg.moments_of(vector.neg)))
        return Sides(on_pos, self.couple_to_negatives(vector.pos))

    def couple_to_negatives(self, vector: Floats) -> Floats:
        """Return ``h.T @ vector``, where h[i, j] is the loss's weighted curvature on a pair.

        `vector` has an entry for each positive row i, and the result for each negative row j.
        """
        pos, neg = self._pos, self._neg
        return neg.at_rows(neg.field(pos, self._neg_bend, pos.moments_of(vector)))

    def cross(self, X: Floats, rows: Sides[Indices]) -> Floats:
        pos, neg = self._pos, self._neg
        pos_moments, neg_moments = both(
            lambda: pos.row_moments(X, rows.pos), lambda: neg.row_moments(X, rows.neg), self._size
        )
        field = _near_cross(pos.boxes, neg.boxes, neg_moments, self._pos_bend)
        return pos_moments.reshape(-1, X.shape[1]).T @ field.reshape(-1, X.shape[1])


@vector_kernel
def _sum_small_batch(labels: Floats, scores: Floats, tables: Floats, gradient: Floats) -> float:
    """Return a batch's mean pairwise logistic loss, and write its gradient into `gradient`.

    Return NaN unless the labels are 0 and 1, both occur, and the scores lie close together.
    """
    n_rows, n_pos, low, high = len(scores), 0, np.inf, -np.inf
    for i in range(n_rows):
        if not (abs(scores[i]) < 1e15 and (labels[i] == 0 or labels[i] == 1)):
            return np.nan
        n_pos, low, high = n_pos + int(labels[i]), min(low, scores[i]), max(high, scores[i])
    lowest = np.floor(low / BOX_WIDTH)
    count = int(np.floor(high / BOX_WIDTH) - lowest) + 1
    if count > REACH or n_pos == 0 or n_pos == n_rows:
        return np.nan
    # The positives' boxes come first, and then the negatives'.
    slot, position = np.empty(n_rows, np.int64), np.empty(n_rows)
    for i in range(n_rows):
        scaled = scores[i] / BOX_WIDTH
        position[i] = 2 * (scaled - np.floor(scaled)) - 1
        slot[i] = int(np.floor(scaled) - lowest) + (1 - int(labels[i])) * count
    moments = _moments(slot, position, np.ones(n_rows), 2 * count)
    boxes = np.arange(count).astype(np.float64)
    pos, neg = moments[:count], moments[count:]
    loss = _near_field(boxes, boxes, neg, tables[0, 0])
    on_pos = _near_field(boxes, boxes, neg, tables[0, 1])
    on_neg = _near_field(boxes, boxes, pos, tables[1, 1])
    share = 1 / (n_pos * (n_rows - n_pos))
    gradient[:] = _evaluate(
        np.concatenate((on_pos, on_neg)), slot, position, np.full(n_rows, share)
    )
    return np.sum(loss * pos) * share


def small_logistic_sum(labels: Floats, scores: Floats) -> tuple[float, Floats] | None:
    """Return a small batch's unweighted pairwise logistic loss and gradient, in one compiled call.

    Python's calls are most of a small batch's cost. Return None unless the labels are 0 and 1, both
    occur, and the scores are finite and span less than about 36.
    """
    gradient = np.empty(len(scores))
    value = _sum_small_batch(labels, scores, _polynomials(), gradient)
    return None if math.isnan(value) else (value, gradient)
