"""A sort of floats that is quick on every processor, and an argsort at nearly its speed."""

from functools import cache

import numpy as np
from llvmlite.binding import get_host_cpu_name

from aucopt.core.arrays import Floats, Indices
from aucopt.core.bucket_sort import MOST_VALUES, bucket_sort
from aucopt.core.compiled import kernel

_EXPONENT = 0x7FF << 52
# Fewer values do not repay the bucket sort's histogram.
_BUCKETS_FROM = 4096


@cache
def numpy_sorts_slowly() -> bool:
    """Tell whether NumPy sorts with AVX-512 on AMD's Zen 4, where that is five times too slow.

    The sort relies on an instruction, the compressing store, which Zen 4 runs in microcode.
    """
    extensions = np.show_config(mode="dicts").get("SIMD Extensions", {})
    in_use = [*extensions.get("baseline", ()), *extensions.get("found", ())]
    has_avx512 = "X86_V4" in in_use or "AVX512_SKX" in in_use
    # Zen 3 has no AVX-512, but an older LLVM gives its name to Zen 4 too.
    return has_avx512 and get_host_cpu_name() in ("znver3", "znver4")


def sort_in_place(values: Floats) -> Floats:
    """Sort a vector in place, with any NaN last, and return it.

    Every sort whose speed matters goes through here. The result is the same on every processor,
    but for the order of 0.0 and −0.0.
    """
    suits_buckets = _BUCKETS_FROM <= len(values) <= MOST_VALUES and values.dtype == np.float64
    if suits_buckets and values.flags.c_contiguous and numpy_sorts_slowly():
        bucket_sort(values)
    else:
        values.sort()
    return values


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

    Each index rides in the last bits of its value through one plain sort. No two of those keys
    are equal, so ties come out in the same order on every processor.
    """
    values = np.ascontiguousarray(values, np.float64)
    mask = (1 << len(values).bit_length()) - 1
    order = _pack(values.view(np.int64), mask)
    sort_in_place(order.view(np.float64))
    ordered = np.empty(len(values))
    if not _unpack(values, order, mask, ordered):
        again = np.argsort(ordered, kind="stable")
        ordered, order = ordered[again], order[again]
    return ordered, order
