import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aucopt.core.binning import bin_edges, distinct_masses
from aucopt.statistics.bands import score_bands, stability_index


def psi(before, after):
    before, after = np.divide(before, np.sum(before)), np.divide(after, np.sum(after))
    return (after - before) @ np.log(after / before)


def test_without_ties_it_is_the_index_over_numpys_deciles():
    rng = np.random.default_rng(0)
    train, test, w, v = (
        rng.normal(size=997),
        rng.normal(0.3, 1, 500),
        rng.random(997),
        rng.random(500),
    )
    for weights in ((None, None), (w, v), (w * 1e-9, v * 1e6)):
        edges = np.quantile(train, np.arange(1, 10) / 10, weights=weights[0], method="inverted_cdf")
        counts = [
            np.bincount(np.digitize(s, edges, True), m)
            for s, m in zip((train, test), weights, strict=True)
        ]
        assert stability_index(train, test, *weights) == pytest.approx(psi(*counts))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("values", "before", "after"),
    [
        ([0, 1], [190, 10], [80, 120]),
        ([0, 1, 2], [5, 190, 5], [60, 100, 40]),
        ([0, 1, 2, np.nan], [60, 60, 70, 10], [20, 30, 30, 120]),
    ],
)
def test_tied_and_missing_scores_have_bands_of_their_own(sign, values, before, after):
    train, test = (sign * np.repeat(values, counts).astype(float) for counts in (before, after))
    assert stability_index(train, test, None, None) == pytest.approx(psi(before, after))


@pytest.mark.parametrize("moved", [-1, 1])
def test_a_constant_score_that_moves(moved):
    found = stability_index(np.zeros(100), np.full(50, float(moved)), None, None)
    assert found == pytest.approx((1 - 0.005) * np.log(200) + (1 - 0.01) * np.log(100))


@given(st.lists(st.integers(1, 400), min_size=1, max_size=40), st.integers(2, 12))
def test_a_spike_is_alone_in_its_bin_and_no_bin_is_empty(counts, n_bins):
    values = np.repeat(np.arange(len(counts), dtype=float), counts)
    edges = bin_edges(*distinct_masses(values, None), n_bins)
    bin_of = np.searchsorted(edges, np.arange(len(counts)))
    assert set(bin_of) == set(range(len(edges) + 1))
    for value, count in enumerate(counts):
        if count >= len(values) / n_bins or len(counts) <= n_bins:
            assert (bin_of == bin_of[value]).sum() == 1


def test_the_values_beside_a_spike_share_the_other_bins():
    values = np.r_[-np.arange(1.0, 41), np.zeros(910), np.arange(1, 51)]
    edges = bin_edges(*distinct_masses(values, None), 10)
    assert edges.tolist() == [-31, -21, -11, -1, 0, 10, 20, 30, 40]


@pytest.mark.parametrize(("counts", "bands"), [([95, 5], [4, 9]), ([5, 95], [0, 5])])
def test_score_bands_keep_a_spike_apart(counts, bands):
    scores = np.repeat([1.0, 0.0], counts)
    found = score_bands(scores > 0, scores, scores / 2, None)
    assert np.flatnonzero(found["rows"]).tolist() == bands
    assert (found["positives"][bands[0]], sum(found["expected"])) == (counts[0], counts[0] / 2)
