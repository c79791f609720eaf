"""An argsort at nearly the speed of NumPy's vectorised sort."""

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel

_EXPONENT = 0x7FF << 52


@kernel
def _pack(bits: Indices, mask: int) -> Indices:
    """Return sort keys for floats: each value's bits, with the last few replaced by its index."""
    keys = np.empty(len(bits), np.int64)
    for i in range(len(bits)):
        # Subnormal keys would lose their index on processors set to flush them to zero.
        normal = bits[i] if bits[i] & _EXPONENT else bits[i] | (1 << 52)
        keys[i] = (normal & ~mask) | i
    return keys


@kernel
def _unpack(values: Floats, keys: Indices, mask: int, ordered: Floats) -> bool:
    """Turn sorted keys into an argsort in place, and fill `ordered` with the sorted values.

    An insertion sort mends the order of near ties. The result is False if it gave up as too slow.
    """
    for i in range(len(keys)):
        keys[i] &= mask
        ordered[i] = values[keys[i]]
    moves_left = 8 * len(keys)
    for i in range(1, len(keys)):
        if ordered[i] < ordered[i - 1]:
            value, index, j = ordered[i], keys[i], i
            while j > 0 and ordered[j - 1] > value:
                ordered[j], keys[j] = ordered[j - 1], keys[j - 1]
                j -= 1
            ordered[j], keys[j] = value, index
            moves_left -= i - j
            if moves_left < 0:
                return False
    return True


def sort_with_order(values: Floats) -> tuple[Floats, Indices]:
    """Return finite `values` in ascending order, and the index that each came from.

    Each index rides in the last bits of its value through one plain sort.
    """
    values = np.ascontiguousarray(values, np.float64)
    mask = (1 << len(values).bit_length()) - 1
    order = _pack(values.view(np.int64), mask)
    order.view(np.float64).sort()
    ordered = np.empty(len(values))
    if not _unpack(values, order, mask, ordered):
        order = np.argsort(values)
        ordered = values[order]
    return ordered, order
