"""The sum over pairs of one polynomial piece of any degree, by a sliding window on sorted scores.

A polynomial's sum over a window of partners needs only the window's moments, the weighted sums of
the powers of z. Subtracting a partner that leaves would leave a rounding error behind, which high
powers magnify as the window moves on. So the window is a queue made of two stacks, and nothing is
ever subtracted. The newer partners share one running sum. For the older ones, the sum that remains
after each departure is worked out in advance. When they have all left, the newer become the older.
"""

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel


@kernel
def _shift(moments: Floats, advance: float) -> None:
    """Turn the sums of the powers of z into those of ``z + advance``, in place."""
    for start in range(1, len(moments)):
        below = moments[start - 1]
        for power in range(start, len(moments)):
            old = moments[np.uint64(power)]
            moments[np.uint64(power)] = old + advance * below
            below = old


@kernel
def _add_powers(moments: Floats, weight: float, z: float) -> None:
    """Add one partner's weighted powers of z to the moments."""
    for power in range(len(moments)):
        moments[power] += weight
        weight *= z


@kernel
def add_polynomial_piece(
    bounds: Indices,
    scores: Floats,
    places: Indices,
    weights: Floats,
    on_upper: bool,
    low: float,
    high: float,
    terms: Floats,
    unit: float,
    out: Floats,
) -> None:
    """Add to `out` each row's sum over its pairs of one polynomial `Piece` of a loss.

    The pairs are those between the upper and the lower rows of each block in `bounds`. The upper
    rows if `on_upper`, and else the lower, get the value and the two derivatives.
    """
    # Each window is walked away from a finite end, so that an unbounded window only grows.
    rising = low != -np.inf
    if not rising:
        low, high = -high, np.inf
    way, rate, size = 1 if rising == on_upper else -1, 1 / unit, len(terms)
    newer, total = np.zeros(size), np.empty(size)
    older = np.empty((len(scores) if high < np.inf else 0, size))
    for block in range(len(bounds)):
        start, middle, stop = bounds[block, 0], bounds[block, 1], bounds[block, 2]
        own, own_end = (middle, stop) if on_upper else (start, middle)
        first, end = (start, middle) if on_upper else (middle, stop)
        if way < 0:
            own, own_end, first, end = own_end - 1, own - 1, end - 1, first - 1
        last, n_older, has_newer = first, 0, False
        previous = stacked_at = scores[own]
        for row in range(own, own_end, way):
            score = scores[row]
            while first != last and way * (score - scores[first]) >= high:
                first, n_older = first + way, n_older - 1
            if n_older < 0:  # One of the newer partners has left, so the rest become the older.
                n_older, stacked_at, has_newer = way * (last - first), score, False
                total[:] = 0.0
                for k in range(n_older):
                    partner = last - way * (k + 1)
                    z = rate * (way * (score - scores[partner]) - low)
                    _add_powers(total, weights[places[partner]], z)
                    for power in range(size):
                        older[k, power] = total[power]
            if has_newer:
                _shift(newer, rate * way * (score - previous))
            previous = score
            while last != end:
                difference = way * (score - scores[last])
                if difference < low or (difference == low and not rising):
                    break
                if difference >= high:
                    first += way
                else:
                    if not has_newer:
                        newer[:], has_newer = 0.0, True
                    _add_powers(newer, weights[places[last]], rate * (difference - low))
                last += way
            if first == last:
                continue
            for power in range(size):
                total[power] = older[n_older - 1, power] if n_older else 0.0
            if n_older:
                _shift(total, rate * way * (score - stacked_at))
            value = slope = bend = below = two_below = 0.0
            for power in range(size):
                moment = total[power] + (newer[power] if has_newer else 0.0)
                value += terms[power] * moment
                slope += terms[power] * power * below
                bend += terms[power] * power * (power - 1) * two_below
                below, two_below = moment, below
            place = places[row]
            out[place, 0] += value
            out[place, 1] += slope * rate * way
            out[place, 2] += bend * rate * rate
