"""Bins of about equal mass, for values that may pile up on a few points.

Plain quantiles fail on such values: with 91% zeros every decile is zero, and the other 9% share a
bin. So a value that holds a bin's share by itself, a spike, gets a bin of its own. The remaining
bins are dealt out to the stretches between the spikes, by their mass, and cut at quantiles.
"""

from itertools import pairwise

import numpy as np

from aucopt.core.arrays import Flags, Floats
from aucopt.core.privacy import FEWEST_SHOWN, rounded

# Keeps rounding in a sum of weights from moving a cut.
_SLACK = 1 - 1e-12


def distinct_masses(values: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """Return the distinct values that have any weight, ascending, and each one's share of it."""
    if weights is None:
        distinct, counts = np.unique(values, return_counts=True)
        return distinct, counts / len(values)
    distinct, index = np.unique(values, return_inverse=True)
    mass = np.bincount(index, weights)
    return distinct[mass > 0], mass[mass > 0] / mass.sum()


def spikes(mass: Floats, n_bins: int) -> Flags:
    """Mark the values whose share of the weight would fill one of `n_bins` bins by itself.

    Each spike leaves less weight for the other bins, so that more values may become spikes.
    """
    found = np.zeros(len(mass), bool)
    while found.sum() < min(n_bins, len(mass)):
        share = mass[~found].sum() / (n_bins - found.sum())
        more = ~found & (mass >= share * _SLACK)
        if not more.any():
            break
        found |= more
    return found


def bin_edges(distinct: Floats, mass: Floats, n_bins: int) -> Floats:
    """Cut sorted values into bins of about equal weight, and return the inner bins' top values."""
    is_spike = spikes(mass, n_bins)
    places = np.flatnonzero(is_spike).tolist()
    ordinary_bins, ordinary_mass = n_bins - len(places), mass[~is_spike].sum()
    last_of_bin = list(places)
    for before, after in pairwise([-1, *places, len(mass)]):
        cumulative = np.cumsum(mass[before + 1 : after])
        if len(cumulative):
            count = max(1, round(ordinary_bins * cumulative[-1] / ordinary_mass))
            cuts = cumulative[-1] * _SLACK * np.arange(1, count) / count
            last_of_bin += [*(before + 1 + np.searchsorted(cumulative, cuts)), after - 1]
    return distinct[np.unique(last_of_bin)[:-1]]


def _are_rare(values: Floats, ordered: Floats) -> Flags:
    return ordered.searchsorted(values, "right") - ordered.searchsorted(values) < FEWEST_SHOWN


def blurred(values: Floats, ordered: Floats) -> list[float]:
    """Round each value that few rows share, for privacy, before a model stores it.

    `values` ascend, and `ordered` is the whole sorted column. A value moves by a small part of the
    gap to its neighbours.
    """
    gaps = np.diff(values) if len(values) > 1 else np.ptp(ordered, keepdims=True) / 100
    room = np.minimum(np.append(gaps, gaps[-1]), np.append(gaps[0], gaps))[: len(values)] / 20
    return [
        rounded(value, within) if is_rare else value
        for value, within, is_rare in zip(
            values.tolist(), room.tolist(), _are_rare(values, ordered), strict=True
        )
    ]


def rounded_edges(edges: Floats, ordered: Floats) -> Floats:
    """Round each bin edge that is a rare value, for privacy, so that no row changes its bin.

    `ordered` is the sorted column. An edge that cannot be moved, as around a column's only value,
    is left out.
    """
    following = np.append(ordered, np.inf)[ordered.searchsorted(edges, "right")]
    middles, room = (edges + following) / 2, (following - edges) / 2
    moved = np.array([*map(rounded, middles.tolist(), room.tolist())])
    is_rare = _are_rare(edges, ordered)
    can_move = (edges < moved) & (moved < following)
    is_safe = ~is_rare | can_move | ~_are_rare(np.nextafter(edges, np.inf), ordered)
    return np.where(is_rare & can_move, moved, edges)[is_safe]
