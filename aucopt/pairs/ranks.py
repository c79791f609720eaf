"""From values and times to the ranks that decide which pairs count."""

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.core.ordering import sort_with_order


@kernel
def _ranks(ordered: Floats, order: Indices) -> Indices:
    ranks, rank = np.empty(len(order), np.int64), 0
    for k in range(len(order)):
        if k and ordered[k] != ordered[k - 1]:
            rank += 1
        ranks[order[k]] = rank
    return ranks


def dense_ranks(values: Floats) -> Indices:
    """0 for the smallest value, 1 for the next, and so on."""
    return _ranks(*sort_with_order(values))


@kernel
def _later_events(ordered: Floats, order: Indices, event: Flags) -> Indices:
    ranks = np.empty(len(order), np.int64)
    later, stop = 0, len(order)
    while stop:
        start, has_event = stop, False
        while start and ordered[start - 1] == ordered[stop - 1]:
            start -= 1
            has_event |= event[order[start]]
        for k in range(start, stop):
            ranks[order[k]] = later + event[order[k]]
        later, stop = later + has_event, start
    return ranks


def later_events(times: Floats, event: Flags) -> Indices:
    """For each row, how many distinct times of an event come after it, its own event included.

    So an event outranks exactly the later events, and the rows censored at or after its time.
    """
    return _later_events(*sort_with_order(times), event)


def percentiles(values: Floats, weights: Floats | None) -> Floats:
    """The share of the weight below each value, with half of its ties."""
    level = dense_ranks(values)
    mass = np.bincount(level, weights)
    return ((np.cumsum(mass) - mass / 2) / mass.sum())[level]
