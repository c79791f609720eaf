"""Functions that turn target values and survival times into ranks."""

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.core.ordering import sort_with_order


@kernel
def _rank_sorted_values(ordered: Floats, order: Indices) -> Indices:
    ranks, rank = np.empty(len(order), np.int64), 0
    for k in range(len(order)):
        if k and ordered[k] != ordered[k - 1]:
            rank += 1
        ranks[order[k]] = rank
    return ranks


def dense_ranks(values: Floats) -> Indices:
    """Rank values from 0 for the smallest, with equal ranks for ties and no gaps."""
    return _rank_sorted_values(*sort_with_order(values))


@kernel
def _count_later_events(ordered: Floats, order: Indices, event: Flags) -> Indices:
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
    """Rank survival times by the number of distinct event times that come after each row.

    A row's own event counts too. So an event outranks exactly the later events, and the rows that
    are censored at or after its time.
    """
    return _count_later_events(*sort_with_order(times), event)


def percentiles(values: Floats, weights: Floats | None) -> Floats:
    """Return the share of the total weight that lies below each value, counting ties as half."""
    level = dense_ranks(values)
    mass = np.bincount(level, weights)
    return ((np.cumsum(mass) - mass / 2) / mass.sum())[level]
