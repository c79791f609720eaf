"""Every kind of pair, written out in full, and tables on which to compare with that."""

import numpy as np
from hypothesis import strategies as st


def pair_weights(y, event=None, within=None, sample_weight=None):
    """[i, j] is the weight with which row i should score above row j."""
    y = np.asarray(y, float)
    if event is None:
        counts = y[:, None] > y
    else:
        event = np.asarray(event, bool)
        counts = event[:, None] & ((y[:, None] < y) | ((y[:, None] == y) & ~event))
    if within is not None:
        counts = counts & (np.asarray(within)[:, None] == np.asarray(within))
    weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
    return counts * np.outer(weights, weights)


def pair_shares(y, event=None, within=None, sample_weight=None, average="rows"):
    """The same, summing to one; None if there is no pair."""
    pairs = pair_weights(y, event, within, sample_weight)
    groups = np.zeros(len(y)) if within is None else np.asarray(within)
    weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
    for group in set(groups):
        rows = groups == group
        if total := pairs[rows].sum():
            pairs[rows] *= {"rows": weights[rows].sum(), "pairs": total, "groups": 1}[
                average
            ] / total
    return pairs / pairs.sum() if pairs.any() else None


def drawn_table(seed, n, levels, events, groups, weighted, average="rows"):
    rng = np.random.default_rng(seed)
    options = {
        "event": None if events is None else rng.random(n) < events,
        "within": None if groups is None else rng.integers(groups, size=n).astype(str),
        "sample_weight": rng.choice([0, 0.3, 1, 7.5], n) if weighted else None,
        "average": average,
    }
    y = rng.integers(levels, size=n)
    return y, (rng.normal(0, 2, n) + y / levels).round(rng.choice([0, 1, 9])), options


# Heavy ties, zero weights, groups of one row, and nearly all rows censored.
TABLES = st.builds(
    drawn_table,
    st.integers(0, 10**6),
    st.sampled_from([2, 7, 40, 150, 700]),
    st.sampled_from([2, 3, 5, 10**6]),
    st.sampled_from([None, None, 0.03, 0.6]),
    st.sampled_from([None, None, 2, 30]),
    st.booleans(),
    st.sampled_from(["rows", "pairs", "groups"]),
)
