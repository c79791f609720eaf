"""A sort of floats that spreads them into buckets, for processors on which NumPy's sort is slow.

Each float's bits become an unsigned integer, its key, so that keys and floats have the same order.
A histogram of a sample cuts the keys into buckets that fit the processor's cache. Within a bucket,
a counting sort moves each key to a slot, which is its rounded distance from the least key.
A crowded slot is treated as a bucket in turn. That narrows its range at least 32-fold, so the time
is linear in the rows whatever their distribution. An insertion sort orders the keys within slots.
"""

import numpy as np
from numpy.typing import NDArray

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel

Keys = NDArray[np.uint64]
Counts = NDArray[np.uint32]

# The counts have 32 bits, so that more of them fit the cache.
MOST_VALUES = 2**32 - 1
_BUCKET_SIZE = 2000
_SAMPLE_STRIDE = 31
_CROWDED = 32
_SIGN = np.uint64(1 << 63)
_INFINITY = np.uint64(0x7FF << 52)
_ONE = np.uint64(1)


@kernel
def _shift_into(span: np.uint64, n_slots: int) -> np.uint64:
    """Return the fewest bits to drop from `span` to bring it below `n_slots`."""
    shift = np.uint64(0)
    while span >> shift >= np.uint64(n_slots):
        shift += _ONE
    return shift


@kernel
def _extremes(keys: Keys) -> tuple[np.uint64, np.uint64]:
    low = high = keys[0]
    for i in range(len(keys)):
        low, high = min(low, keys[i]), max(high, keys[i])
    return low, high


@kernel
def _fill_buckets(keys: Keys, out: Keys) -> Indices:
    """Copy the keys into consecutive buckets of `out`, and return where each bucket ends."""
    sample = keys[::_SAMPLE_STRIDE].copy()
    low, high = _extremes(sample)
    shift = _shift_into(high - low, min(max(len(keys) // 4, 2**12), 2**16))
    # For each cell of the histogram, this holds first its count and then its bucket.
    cells = np.zeros(np.int64((high - low) >> shift) + 1, np.uint32)
    for key in sample:
        cells[(key - low) >> shift] += 1
    bucket = filled = 0
    for cell in range(len(cells)):
        count = cells[cell] * _SAMPLE_STRIDE
        if filled and filled + count > _BUCKET_SIZE:
            bucket, filled = bucket + 1, 0
        cells[cell], filled = bucket, filled + count
    sizes = np.zeros(bucket + 1, np.int64)
    for i in range(len(keys)):
        sizes[cells[(min(max(keys[i], low), high) - low) >> shift]] += 1
    free = np.cumsum(sizes) - sizes
    for i in range(len(keys)):
        own = cells[(min(max(keys[i], low), high) - low) >> shift]
        out[np.uint64(free[own])] = keys[i]
        free[own] += 1
    return free


@kernel
def _fill_slots(keys: Keys, out: Keys, counts: Counts, crowded: Indices, offset: int) -> int:
    """Copy a bucket's keys to `out` in the order of their slots, by a counting sort.

    Write the start and the stop of each crowded slot, plus `offset`, to `crowded`, and return how
    many such slots there are.
    """
    low, high = _extremes(keys)
    shift = _shift_into(high - low, 2 * len(keys))
    n_slots = np.int64((high - low) >> shift) + 1
    counts[:n_slots] = 0
    for i in range(len(keys)):
        counts[(keys[i] - low) >> shift] += 1
    start = n_crowded = 0
    for slot in range(n_slots):
        count = counts[slot]
        if count > _CROWDED and shift:  # With no shift, a slot's keys are all equal.
            crowded[n_crowded, 0], crowded[n_crowded, 1] = offset + start, offset + start + count
            n_crowded += 1
        counts[slot] = start
        start += count
    for i in range(len(keys)):
        own = (keys[i] - low) >> shift
        out[counts[own]] = keys[i]
        counts[own] += 1
    return n_crowded


@kernel
def _finish(keys: Keys) -> None:
    """Sort keys that are all near their places, and turn them back into the bits of floats."""
    # Two passes of a bubble sort have no branch to mispredict, and leave little to insert.
    for _ in range(2):
        carried = keys[0]
        for i in range(len(keys) - 1):
            following = keys[i + 1]
            keys[i], carried = min(carried, following), max(carried, following)
        keys[-1] = carried
    for i in range(len(keys) - 1):
        key = keys[i + 1]
        if key < keys[i]:
            j = np.uint64(i + 1)
            while j and keys[j - _ONE] > key:
                keys[j] = keys[j - _ONE]
                j -= _ONE
            keys[j] = key
    for i in range(len(keys)):
        keys[i] = keys[i] ^ _SIGN if keys[i] & _SIGN else ~keys[i]


@kernel
def _sort_bits(keys: Keys, spare: Keys, counts: Counts, pending: Indices) -> None:
    """Sort floats in place, given as their bits. The other arrays are room to work in."""
    for i in range(len(keys)):
        # A NaN comes last, whatever its sign.
        is_negative = (keys[i] ^ _SIGN) <= _INFINITY
        keys[i] = ~keys[i] if is_negative else keys[i] | _SIGN
    begin = 0
    for end in _fill_buckets(keys, spare):
        if end == begin:
            continue
        n_pending = _fill_slots(spare[begin:end], keys[begin:end], counts, pending, begin)
        while n_pending:
            n_pending -= 1
            start, stop = pending[n_pending, 0], pending[n_pending, 1]
            slot, copy = keys[start:stop], spare[start:stop]
            for i in range(len(slot)):
                copy[i] = slot[i]
            n_pending += _fill_slots(copy, slot, counts, pending[n_pending:], start)
        _finish(keys[begin:end])
        begin = end


def bucket_sort(values: Floats) -> None:
    """Sort a contiguous vector of up to `MOST_VALUES` floats in place, with any NaN last."""
    size = len(values)
    if size:
        # NumPy's large arrays get huge pages, which makes them quicker to fill than Numba's.
        spare, counts = np.empty(size, np.uint64), np.empty(2 * size, np.uint32)
        pending = np.empty((size // _CROWDED + 1, 2), np.int64)
        _sort_bits(values.view(np.uint64), spare, counts, pending)
