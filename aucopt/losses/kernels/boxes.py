"""The binning of scores into intervals of equal width, called boxes, keeping only occupied ones."""

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel


@kernel
def _locate(
    scores: Floats, per_width: float, lowest: float, slot: Indices, position: Floats
) -> None:
    """Bin scores into intervals of equal width, writing each one's bin and position in it.

    The bin's number, counted from `lowest`, goes into `slot`. The `position` is from −1 to 1.
    """
    for i in range(len(scores)):
        scaled = scores[i] * per_width
        box = np.floor(scaled)
        position[i] = 2 * (scaled - box) - 1
        slot[i] = int(min(max(box - lowest, -1.0), 2.0**62))


@kernel
def _keep_occupied(slot: Indices, span: int) -> tuple[Indices, Indices]:
    """Renumber the score bins in `slot`, in place, so that empty bins are skipped.

    Return the old numbers of the occupied bins below `span`, and the rows outside that range.
    """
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
    """Bin scores into boxes of equal `width`, and say where each score lies.

    Return the numbers of the occupied boxes in ascending order, each row's index among them (its
    slot), and each row's position in its box, from −1 to 1. `width` must be a power of two. Most
    rows are counted into a table, and only outliers need sorting.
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
