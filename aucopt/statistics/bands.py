"""Scores cut into ten bands, for the population stability index and for calibration tables."""

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.binning import bin_edges, distinct_masses, spikes

N_BANDS = 10


def stability_edges(scores: Floats, weights: Floats | None) -> Floats:
    """Return the edges of the score bands over which the population stability index is summed.

    The edges are the deciles of the scores that are not NaN. A *spike*, a single value that fills a
    decile by itself, gets a band of its own.
    """
    known = ~np.isnan(scores)
    distinct, mass = distinct_masses(scores[known], None if weights is None else weights[known])
    edges = bin_edges(distinct, mass, N_BANDS)
    # A spike at either end must not take in later scores that lie beyond it.
    is_spike = spikes(mass, N_BANDS) & (mass >= 1 / N_BANDS)
    below = [np.nextafter(distinct[0], -np.inf)] if is_spike[0] else []
    above = [distinct[-1]] if is_spike[-1] else []
    return np.concatenate([below, edges, above])


def band_masses(scores: Floats, weights: Floats | None, edges: Floats) -> Floats:
    """Return the total row weight in each score band, followed by that of the missing scores."""
    band = np.where(np.isnan(scores), len(edges) + 1, np.searchsorted(edges, scores))
    return np.bincount(band, weights, len(edges) + 2).astype(float)


def shift_index(before: Floats, after: Floats, n_before: int, n_after: int) -> float:
    """Return the population stability index, from the weight in each band before and after.

    An empty band counts as holding half a row, out of `n_before` or `n_after` rows.
    """
    used = before + after > 0
    before = np.where(before > 0, before / before.sum(), 0.5 / n_before)[used]
    after = np.where(after > 0, after / after.sum(), 0.5 / n_after)[used]
    return float((after - before) @ np.log(after / before))


def stability_index(
    train: Floats, test: Floats, train_weights: Floats | None, test_weights: Floats | None
) -> float:
    """Return the population stability index (PSI) of test scores against training scores.

    The bands are the deciles of the training scores. NaN is a missing score, and has its own band.
    """
    edges = stability_edges(train, train_weights)
    before = band_masses(train, train_weights, edges)
    after = band_masses(test, test_weights, edges)
    return shift_index(before, after, len(train), len(test))


def decile_from_the_top(scores: Floats, weights: Floats | None) -> Indices:
    """Return each row's score decile, from 0 for the highest scores to 9 for the lowest.

    Equal scores share the decile of their middle rank, so ties can leave other deciles empty.
    """
    _, index = np.unique(-scores, return_inverse=True)
    mass = np.bincount(index, weights)
    middle = (np.cumsum(mass) - mass / 2) / mass.sum()
    return np.minimum(N_BANDS * middle.round(12), N_BANDS - 1).astype(np.int64)[index]


def score_bands(
    positive: Flags, scores: Floats, probability: Floats, weights: Floats | None
) -> dict[str, list[float]]:
    """Total the rows, weight, positives and expected positives in each score decile, top first."""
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
    """Describe a population stability index in words, by the usual limits of 0.1 and 0.25."""
    if index < 0.1:
        return "stable"
    return "some shift" if index < 0.25 else "large shift"
