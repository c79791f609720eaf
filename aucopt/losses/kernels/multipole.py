"""The compiled steps of the fast multipole method for a smooth loss, which `smooth` explains.

The last functions run the same steps on each two-class block of grouped, ordered or censored pairs.
"""

import math
from functools import cache

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.compiled import kernel, vector_kernel
from aucopt.losses.kernels.interpolation import TERMS

# A block with at most this many pairs is quicker pair by pair.
_FEW_PAIRS = 700
_RUN = 128


@cache
def box_shifts() -> Floats:
    """Return the matrices that move multipole moments between a score bin and its two halves.

    Entry [half, k, j] is the coefficient of ``u^j`` in the k-th power of the position in the whole
    bin, where u is the position in that half.
    """
    return np.array(
        [
            [
                [math.comb(k, j) * side ** max(k - j, 0) / 2**k for j in range(TERMS)]
                for k in range(TERMS)
            ]
            for side in (-1, 1)
        ]
    )


@vector_kernel
def box_moments(slot: Indices, position: Floats, weight: Floats, n_boxes: int) -> Floats:
    """Return the moments of each bin (box) of scores, for the fast multipole method.

    Moment k is the sum of weight·position^k over the box's rows, with positions from −1 to 1.
    """
    moments = np.zeros((n_boxes, TERMS))
    for i in range(len(slot)):
        box, u = np.uint64(slot[i]), position[i]
        even, odd, square = weight[i], weight[i] * u, u * u
        for k in range(0, TERMS, 2):
            moments[box, k] += even
            moments[box, k + 1] += odd
            even, odd = even * square, odd * square
    return moments


@kernel
def parent_boxes(boxes: Floats) -> tuple[Floats, Indices, Indices]:
    """Merge score bins (boxes) in twos, for the next wider level of the fast multipole method.

    Return the occupied wide boxes, each narrow box's index among them, and which half it is.
    """
    parents, count = np.empty(len(boxes)), 0
    slot, half = np.empty(len(boxes), np.int64), np.empty(len(boxes), np.int64)
    for i in range(len(boxes)):
        parent = np.floor(boxes[i] / 2)
        if count == 0 or parents[count - 1] != parent:
            parents[count] = parent
            count += 1
        slot[i], half[i] = count - 1, int(boxes[i] - 2 * parent)
    return parents[:count], slot, half


@vector_kernel
def pass_up(moments: Floats, slot: Indices, half: Indices, shifts: Floats) -> Floats:
    """Return the moments of score bins twice as wide: the fast multipole method's upward pass."""
    wider = np.zeros((slot[-1] + 1, TERMS))
    for i in range(len(slot)):
        for k in range(TERMS):
            total = 0.0
            for j in range(TERMS):
                total += shifts[half[i], k, j] * moments[i, j]
            wider[slot[i], k] += total
    return wider


@vector_kernel
def pass_down(field: Floats, slot: Indices, half: Indices, shifts: Floats) -> Floats:
    """Hand each score bin's polynomial to its halves: the fast multipole method's downward pass.

    Return the polynomials of the narrow bins, each in its own coordinates.
    """
    narrower = np.zeros((len(slot), TERMS))
    for i in range(len(slot)):
        for k in range(TERMS):
            term = field[slot[i], k]
            for j in range(TERMS):
                narrower[i, j] += shifts[half[i], k, j] * term
    return narrower


@vector_kernel
def interact(
    pos: Floats,
    neg: Floats,
    offsets: Floats,
    applies: Flags,
    tables: Floats,
    moments: Floats,
    on_pos: bool,
    field: Floats,
) -> None:
    """Add one level's pairs to a sum of a loss, in the fast multipole method.

    Each score bin (box) of one class has a polynomial in `field`. It gains the loss against those
    of the other class's boxes that this level covers, from their `moments`. `field` is the
    positives' if `on_pos`. For the negatives, `tables` must come transposed.
    """
    for entry in range(len(offsets)):
        table = tables[entry]
        b = 0
        for a in range(len(pos)):
            while b < len(neg) and pos[a] - neg[b] > offsets[entry]:
                b += 1
            if b == len(neg):
                break
            if pos[a] - neg[b] == offsets[entry] and applies[entry, int(neg[b] % 2)]:
                own, other = (a, b) if on_pos else (b, a)
                for power in range(TERMS):
                    moment = moments[other, power]
                    for k in range(TERMS):
                        field[own, k] += table[power, k] * moment


@vector_kernel
def derivatives(
    field: Floats, slot: Indices, position: Floats, weight: Floats, rate: float
) -> tuple[Floats, Floats]:
    """Return each row's gradient and curvature of a pairwise loss, by the fast multipole method.

    This last step differentiates the polynomial in `field` of the row's score bin. `rate` is the
    change in position within a bin for a unit of score.
    """
    slopes, bends = np.empty(len(slot)), np.empty(len(slot))
    for i in range(len(slot)):
        box, u = np.uint64(slot[i]), position[i]
        slope = bend = 0.0
        for k in range(TERMS - 1, 0, -1):
            bend = bend * u + slope
            slope = slope * u + k * field[box, k]
        slopes[i], bends[i] = weight[i] * rate * slope, weight[i] * rate * rate * bend
    return slopes, bends


@kernel
def _bin_sorted(scores: Floats, width: float) -> tuple[Floats, Indices, Floats]:
    """Bin ascending scores into intervals of equal `width`, called boxes.

    Return the occupied boxes, each row's index among them, and its position from −1 to 1.
    """
    boxes, count = np.empty(len(scores)), 0
    slot, position = np.empty(len(scores), np.int64), np.empty(len(scores))
    for i in range(len(scores)):
        scaled = scores[i] * (1 / width)
        box = np.floor(scaled)
        if count == 0 or boxes[count - 1] != box:
            boxes[count] = box
            count += 1
        slot[i], position[i] = count - 1, 2 * (scaled - box) - 1
    return boxes[:count], slot, position


@vector_kernel
def _evaluate(polynomial: Floats, u: float) -> tuple[float, float, float]:
    """Return a polynomial's value and its first two derivatives at u."""
    value = slope = half_bend = 0.0
    for k in range(TERMS - 1, -1, -1):
        half_bend = half_bend * u + slope
        slope = slope * u + value
        value = value * u + polynomial[k]
    return value, slope, 2 * half_bend


@vector_kernel
def _add_field(
    field: Floats, slot: Indices, position: Floats, rate: float, places: Indices, out: Floats
) -> None:
    """Add each row's pairwise loss and two derivatives to `out`, by the fast multipole method.

    This last step evaluates the polynomial in `field` of the row's score bin. The rows of a bin are
    adjacent, so each power is applied to a run of them at once.
    """
    value, slope, half_bend = np.empty(_RUN), np.empty(_RUN), np.empty(_RUN)
    start = 0
    while start < len(slot):
        stop = start + 1
        while stop < min(start + _RUN, len(slot)) and slot[stop] == slot[start]:
            stop += 1
        u, count = position[start:stop], stop - start
        for i in range(count):
            value[i] = slope[i] = half_bend[i] = 0.0
        for k in range(TERMS - 1, -1, -1):
            coefficient = field[slot[start], k]
            for i in range(count):
                half_bend[i] = half_bend[i] * u[i] + slope[i]
                slope[i] = slope[i] * u[i] + value[i]
                value[i] = value[i] * u[i] + coefficient
        for i in range(count):
            place = np.uint64(places[start + i])
            out[place, 0] += value[i]
            out[place, 1] += slope[i] * rate
            out[place, 2] += half_bend[i] * 2 * rate * rate
        start = stop


@kernel
def _compute_field(
    own: Floats,
    other: Floats,
    moments: Floats,
    on_pos: bool,
    first: Indices,
    offsets: Floats,
    applies: Flags,
    tables: Floats,
    shifts: Floats,
) -> Floats:
    """Run the fast multipole method, and return a polynomial for each score bin of `own`.

    At a row's position in its bin, the polynomial gives the row's loss against the `other` class.
    That class's moments pass up to the widest bins, and the polynomials pass back down. Level k's
    entries of `offsets`, `applies` and `tables` start at `first[k]`.
    """
    owns, others, all_moments = [own], [other], [moments]
    links = [(np.empty(0, np.int64), np.empty(0, np.int64))]
    for _ in range(len(first) - 2):
        wider, slot, half = parent_boxes(others[-1])
        others.append(wider)
        all_moments.append(pass_up(all_moments[-1], slot, half, shifts))
        wider, slot, half = parent_boxes(owns[-1])
        owns.append(wider)
        links.append((slot, half))
    field = np.zeros((len(owns[-1]), TERMS))
    for level in range(len(owns)):
        up, span = len(owns) - 1 - level, slice(first[level], first[level + 1])
        pos, neg = (owns[up], others[up]) if on_pos else (others[up], owns[up])
        interact(
            pos, neg, offsets[span], applies[span], tables[span], all_moments[up], on_pos, field
        )
        if up:
            field = pass_down(field, links[up][0], links[up][1], shifts)
    return field


@kernel
def add_smooth_blocks(
    bounds: Indices,
    scores: Floats,
    places: Indices,
    weights: Floats,
    on_pos: bool,
    width: float,
    first: Indices,
    offsets: Floats,
    applies: Flags,
    tables: Floats,
    shifts: Floats,
    edges: Floats,
    stretches: Floats,
    out: Floats,
) -> None:
    """Add each row's sum of a smooth pairwise loss, and its two derivatives, to `out`.

    The pairs are those between the upper and the lower rows of each block in `bounds`. The sums are
    the upper rows' if `on_pos`, and else the lower rows'. A large block is summed by the fast
    multipole method, and a small one pair by pair. For that, each interval between two `edges` of
    the margin has a line of `stretches`, which holds a centre, a rate and a polynomial.
    """
    sign = 1.0 if on_pos else -1.0
    for block in range(len(bounds)):
        start, middle, stop = bounds[block, 0], bounds[block, 1], bounds[block, 2]
        own, own_end = (middle, stop) if on_pos else (start, middle)
        other, other_end = (start, middle) if on_pos else (middle, stop)
        if (middle - start) * (stop - middle) > _FEW_PAIRS:
            boxes, slot, position = _bin_sorted(scores[other:other_end], width)
            moments = box_moments(slot, position, weights[places[other:other_end]], len(boxes))
            own_boxes, slot, position = _bin_sorted(scores[own:own_end], width)
            field = _compute_field(
                own_boxes, boxes, moments, on_pos, first, offsets, applies, tables, shifts
            )
            _add_field(field, slot, position, 2 / width, places[own:own_end], out)
            continue
        for j in range(other, other_end):
            weight = weights[places[j]]
            for i in range(own, own_end if weight else own):
                margin = sign * (scores[i] - scores[j])
                stretch = stretches[np.searchsorted(edges, margin)]
                rate = stretch[1]
                value, slope, bend = _evaluate(
                    stretch[2:], min(max((margin - stretch[0]) * rate, -2), 2)
                )
                place = np.uint64(places[i])
                out[place, 0] += weight * value
                out[place, 1] += weight * slope * sign * rate
                out[place, 2] += weight * bend * rate * rate
