"""Cutting the score axis into boxes of one width, of which only the occupied are kept."""

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel


@kernel
def _locate(
    scores: Floats, per_width: float, lowest: float, slot: Indices, position: Floats
) -> None:
    for i in range(len(scores)):
        scaled = scores[i] * per_width
        box = np.floor(scaled)
        position[i] = 2 * (scaled - box) - 1
        slot[i] = int(min(max(box - lowest, -1.0), 2.0**62))


@kernel
def _keep_occupied(slot: Indices, span: int) -> tuple[Indices, Indices]:
    """Renumber `slot` over the occupied boxes within `span`; return those, and the rows beyond."""
    number = np.zeros(span, np.int32)
    beyond = 0
    for box in slot:
        if 0 <= box < span:
            number[box] = 1
        else:
            beyond += 1
    occupied = np.flatnonzero(number)
    for k in range(len(occupied)):
        number[occupied[k]] = k
    outliers = np.empty(beyond, np.int64)
    for i in range(len(slot)):
        if 0 <= slot[i] < span:
            slot[i] = number[slot[i]]
        else:
            beyond -= 1
            outliers[beyond] = i
    return occupied, outliers


def locate(scores: Floats, width: float) -> tuple[Floats, Indices, Floats]:
    """The occupied boxes, ascending, and each row's slot among them and position in [−1, 1].

    `width` is a power of two. The bulk is counted into a table; only outliers need sorting.
    """
    sample = np.sort(scores[:: len(scores) // 15 + 1])
    span = len(scores) // 4 + 256
    lowest = np.floor(sample[len(sample) // 2] / width) - span // 2
    slot, position = np.empty(len(scores), np.int64), np.empty(len(scores))
    _locate(scores, 1 / width, lowest, slot, position)
    occupied, outliers = _keep_occupied(slot, span)
    if not len(outliers):
        return lowest + occupied, slot, position
    far, far_slot = np.unique(np.floor(scores[outliers] / width), return_inverse=True)
    below = int(np.searchsorted(far, lowest))
    slot += below
    slot[outliers] = far_slot + (far_slot >= below) * len(occupied)
    return np.concatenate([far[:below], lowest + occupied, far[below:]]), slot, position
