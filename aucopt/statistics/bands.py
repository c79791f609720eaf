"""Bands of scores: how stable their shares are, and how right their probabilities."""

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices

N_BANDS = 10


def _edges(scores: Floats, weights: Floats | None) -> Floats:
    shares = np.arange(1, N_BANDS) / N_BANDS
    return np.quantile(scores, shares, weights=weights, method="inverted_cdf")


def _band(scores: Floats, edges: Floats) -> Indices:
    """Equal scores share a band, so ties can leave others empty."""
    return np.searchsorted(edges, scores)


def stability_index(
    train: Floats, test: Floats, train_weights: Floats | None, test_weights: Floats | None
) -> float:
    """The population stability index over the training deciles. An empty band gets half a row."""
    edges = np.unique(_edges(train, train_weights))
    before, after = (
        np.bincount(_band(scores, edges), weights, len(edges) + 1)
        for scores, weights in ((train, train_weights), (test, test_weights))
    )
    used = before + after > 0
    before = np.where(before > 0, before / before.sum(), 0.5 / len(train))[used]
    after = np.where(after > 0, after / after.sum(), 0.5 / len(test))[used]
    return float((after - before) @ np.log(after / before))


def score_bands(
    positive: Flags, scores: Floats, probability: Floats, weights: Floats | None
) -> dict[str, list[float]]:
    """Totals in each decile of the scores, from the top."""
    band = N_BANDS - 1 - _band(scores, _edges(scores, weights))
    mass = np.ones(len(scores)) if weights is None else weights
    totals = {
        "rows": None,
        "weight": mass,
        "positives": mass * positive,
        "expected": mass * probability,
    }
    return {name: np.bincount(band, values, N_BANDS).tolist() for name, values in totals.items()}
