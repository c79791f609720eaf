"""An exact line search, which finds the step along a direction that gives the highest AUC.

AUC changes only where two rows swap places. Insertion-sorting the rows from their order at the
start of a step to their order at its end meets every swap once, and no other pair.
"""

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.core.ordering import sort_with_order
from aucopt.pairs.layout import stably_sorted
from aucopt.solvers.search_rows import SearchRows


@kernel
def _list_swaps(
    order: Indices,
    start: Floats,
    rate: Floats,
    pos: Floats,
    neg: Floats,
    first: Indices,
    stop: Indices,
    reach: float,
    times: Floats,
    gains: Floats,
) -> tuple[int, int]:
    """List the step lengths in a line search at which two rows swap order, and the AUC's changes.

    The lists go into `times` and `gains`. Return the number of swaps that change the AUC, or −1 if
    the buffers are too small, and the number of all swaps. `order` keeps groups together.
    """
    rows = order.copy()
    end = np.empty(len(rows))
    count = moves = 0
    for k in range(len(rows)):
        row, j = rows[k], k
        score = start[row] + reach * rate[row]
        while j > first[row] and end[j - 1] > score:
            if moves == len(times):
                return -1, moves
            passed = rows[j - 1]
            gain = pos[passed] * neg[row] * (row < stop[passed])
            gain -= pos[row] * neg[passed] * (passed < stop[row])
            times[count] = (start[row] - start[passed]) / max(rate[passed] - rate[row], 1e-300)
            gains[count] = gain
            count += gain != 0
            moves += 1
            end[j], rows[j] = end[j - 1], passed
            j -= 1
        end[j], rows[j] = score, row
    return count, moves


@kernel
def _best_stretch(times: Floats, order: Indices, gains: Floats, reach: float) -> float:
    """Return the step length with the highest AUC, given the steps at which the AUC changes.

    It is the middle of the best interval between two changes, and of the longest if several tie.
    """
    total = previous = 0.0
    best, best_length, middle = -np.inf, 0.0, reach / 2
    for k in range(len(times) + 1):
        time = times[k] if k < len(times) else reach
        length = time - previous
        if length > 1e-7 * reach and (
            total > best + 1e-15 or (total > best - 1e-15 and length > best_length)
        ):
            best, best_length, middle = total, length, previous + length / 2
        if k < len(times):
            total += gains[order[k]]
        previous = time
    return middle


class LineSweep:
    """An exact line search for the highest AUC, with buffers for `capacity` swaps of rows."""

    def __init__(self, rows: SearchRows, capacity: int) -> None:
        self._rows = rows
        self._times, self._gains = np.empty((2, capacity))

    def _find_swaps(self, start: Floats, rate: Floats, reach: float) -> tuple[int, int]:
        rows = self._rows
        order = sort_with_order(start)[1]
        if rows.first[-1]:  # There are several groups, and each is sorted by itself.
            order = stably_sorted(order, rows.first, len(order))[0]
        pairs = (*rows.shares, rows.first, rows.stop)
        return _list_swaps(order, start, rate, *pairs, reach, self._times, self._gains)

    def best_step(self, scores: Floats, rate: Floats, reach: float) -> tuple[float, float]:
        """Return the step t at which ``scores + t·rate`` has the highest AUC, and a new range.

        The step lies within ±`reach`. That range shrinks until the swaps of rows inside it fit the
        buffers, and the step is 0 if they never do. The second result is the `reach` to try next.
        """
        while reach > 1e-12:
            start = scores - reach * rate
            count, moves = self._find_swaps(start, rate, 2 * reach)
            if count >= 0:
                times, order = sort_with_order(self._times[:count])
                step = _best_stretch(times, order, self._gains, 2 * reach) - reach
                return step, min(reach * min(len(self._times) / (2 * moves + 1), 2.0), 2.0)
            reach /= 3
        return 0.0, 1e-6
