"""Bands of scores: how stable their shares are, and how right their probabilities."""

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.binning import bin_edges, distinct_masses, spikes

N_BANDS = 10


def stability_edges(scores: Floats, weights: Floats | None) -> Floats:
    """The deciles of the known scores, with a band of its own for each spike."""
    known = ~np.isnan(scores)
    distinct, mass = distinct_masses(scores[known], None if weights is None else weights[known])
    edges = bin_edges(distinct, mass, N_BANDS)
    # A spike at either end must not take in later scores that lie beyond it.
    is_spike = spikes(mass, N_BANDS) & (mass >= 1 / N_BANDS)
    below = [np.nextafter(distinct[0], -np.inf)] if is_spike[0] else []
    above = [distinct[-1]] if is_spike[-1] else []
    return np.concatenate([below, edges, above])


def band_masses(scores: Floats, weights: Floats | None, edges: Floats) -> Floats:
    """The weight in each band, and last that of the missing scores."""
    band = np.where(np.isnan(scores), len(edges) + 1, np.searchsorted(edges, scores))
    return np.bincount(band, weights, len(edges) + 2).astype(float)


def shift_index(before: Floats, after: Floats, n_before: int, n_after: int) -> float:
    """The population stability index of two sets of masses. An empty band gets half a row."""
    used = before + after > 0
    before = np.where(before > 0, before / before.sum(), 0.5 / n_before)[used]
    after = np.where(after > 0, after / after.sum(), 0.5 / n_after)[used]
    return float((after - before) @ np.log(after / before))


def stability_index(
    train: Floats, test: Floats, train_weights: Floats | None, test_weights: Floats | None
) -> float:
    """The population stability index over the training bands. NaN is a missing score."""
    edges = stability_edges(train, train_weights)
    before, after = band_masses(train, train_weights, edges), band_masses(test, test_weights, edges)
    return shift_index(before, after, len(train), len(test))


def decile_from_the_top(scores: Floats, weights: Floats | None) -> Indices:
    """Equal scores share the decile of their middle rank, so ties can leave others empty."""
    _, index = np.unique(-scores, return_inverse=True)
    mass = np.bincount(index, weights)
    middle = (np.cumsum(mass) - mass / 2) / mass.sum()
    return np.minimum(N_BANDS * middle.round(12), N_BANDS - 1).astype(np.int64)[index]


def score_bands(
    positive: Flags, scores: Floats, probability: Floats, weights: Floats | None
) -> dict[str, list[float]]:
    """Totals in each decile of the scores, from the top."""
    band = decile_from_the_top(scores, weights)
    mass = np.ones(len(scores)) if weights is None else weights
    totals = {
        "rows": None,
        "weight": mass,
        "positives": mass * positive,
        "expected": mass * probability,
    }
    return {name: np.bincount(band, values, N_BANDS).tolist() for name, values in totals.items()}


def shift_in_words(index: float) -> str:
    """By the usual limits."""
    if index < 0.1:
        return "stable"
    return "some shift" if index < 0.25 else "large shift"
