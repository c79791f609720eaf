"""The limits at which a verdict changes."""

import math

import numpy as np
import pytest
from scipy import special, stats

from aucopt.metrics.builtin import AUC
from aucopt.metrics.metric import Metric
from aucopt.metrics.scored import Scores
from aucopt.pairs.pairs import Pairs
from aucopt.pairs.target import BinaryTarget
from aucopt.running.calibration import platt
from aucopt.statistics.across_datasets import friedman, midranks, typical_gain, wilcoxon
from aucopt.statistics.bands import decile_from_the_top, score_bands, stability_edges
from aucopt.statistics.estimate import Estimate, qualified, t_estimate, verdict
from aucopt.statistics.intervals import tested as estimated
from aucopt.statistics.trials import Trial


def test_equivalence_and_verdicts():
    said = [
        Estimate(0, *ends).equivalence(1)
        for ends in ((-1, 0), (0, 1), (-3, -2), (-3, 0), (1, 2), (-2, -1))
    ]
    assert said == ["inconclusive"] * 2 + ["not equivalent"] + ["inconclusive"] * 3
    assert [verdict(Estimate(1), p) for p in (0.0499, 0.05)] == ["better", "not detectable"]
    assert [qualified(v, "did not converge") for v in ("worse", "better")] == [
        "worse",
        "no verdict (baseline did not converge)",
    ]


def test_no_spread_says_only_that_nothing_differs():
    assert t_estimate(0, 0, 5) == Estimate(0, 0, 0, 1)
    assert math.isnan(t_estimate(0.1, 1e-25, 5).p_value) and math.isnan(
        t_estimate(0, math.nan, 5).low
    )
    assert t_estimate(1e-10, 1e-20, 5).p_value == pytest.approx(2 * stats.t.sf(1, 5))


@pytest.mark.parametrize(("units", "is_tested"), [(9, False), (10, True)])
def test_ten_units_are_enough(units, is_tested):
    target, scores = BinaryTarget(np.arange(40) < units), np.sin(np.arange(40.0))
    trials = [Trial([Scores(np.arange(40), target, s)]) for s in (scores, scores**2)]
    for found in (estimated(AUC, trials[:1]), estimated(AUC, trials, 0.3)):
        assert math.isnan(found.estimate.p_value) != is_tested


def test_units_are_counted_on_the_rarer_side():
    rank, weights = np.array([1, 1, 1, 0, 0]), np.array([1.0, 1, 2, 3, 0])
    assert Pairs(rank).independent_units(None) == 2
    assert Pairs(rank, weights=weights).independent_units(None) == 1
    assert Pairs(1 - rank, weights=weights + 1).independent_units(
        np.array([0, 0, 1, 2, 3])
    ) == pytest.approx(25 / 17)
    assert Pairs(rank * 0).independent_units(None) == 0
    assert not Pairs(rank, rank == 0).exist


def test_tests_across_tables():
    gains = np.array([1.0, 2, 3, -0.5, 4, 0, 5])
    assert friedman(np.c_[gains + 9, np.full(7, 9)]) == stats.binomtest(5, 6).pvalue
    assert (wilcoxon(gains[:1]), wilcoxon(gains[:2])) == (1, 0.5)
    assert midranks(np.array([3.0, 1, 1])).tolist() == [3, 1.5, 1.5]
    assert math.isnan(typical_gain(gains[:5]).low)


def test_bands():
    for zeros, has_own_band in ((15, True), (10, True), (9, False)):
        edges = stability_edges(np.append(np.zeros(zeros), np.arange(1.0, 101 - zeros)), None)
        assert (edges[0] < 0) == has_own_band
    assert list(decile_from_the_top(np.array([2.0, 1]), np.array([1.0, 0]))) == [5, 9]
    totals = score_bands(np.ones(2, bool), np.arange(2.0), np.ones(2), np.array([2.0, 3]))
    assert sum(totals["positives"]) == 5


@pytest.mark.parametrize("weighted", [False, True])
def test_a_large_calibration_is_the_same_in_bins(weighted, monkeypatch):
    rng = np.random.default_rng(0)
    scores, weights = rng.normal(3, 1, 3000), rng.uniform(0, 2, 3000) if weighted else None
    y = rng.random(3000) < special.expit(0.5 * scores - 2)
    exact = platt(y, scores, weights, "")
    monkeypatch.setattr("aucopt.running.calibration._BINS", 500)
    binned = platt(y, scores, weights, "")
    assert all(0 < abs(binned[key] / exact[key] - 1) < 1e-4 for key in ("slope", "offset"))
    assert exact["slope"] == pytest.approx(0.5, abs=0.1)


def test_a_users_metric_is_resampled_with_its_weights():
    class Mean(Metric):
        def __call__(self, target, scores, weights):
            return np.average(scores, weights=weights)

    target, scores = (
        BinaryTarget(np.arange(200) % 2 == 0),
        np.random.default_rng(0).normal(size=200),
    )
    for weights, rows in ((None, 200), (1.0 * (np.arange(200) < 50), 50)):
        found = Mean().variance(target, scores, weights, None)
        assert found == pytest.approx(scores[:rows].var() / rows, rel=0.25)
    assert Mean().variance_method(target, True, False) == "weighted bootstrap"
