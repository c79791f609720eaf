import numpy as np
import pytest
from scipy import stats

from aucopt.metrics.builtin import AUC
from aucopt.statistics.across_datasets import friedman, typical_gain, wilcoxon
from aucopt.statistics.bands import stability_index
from aucopt.statistics.estimate import Estimate, corrected_t_test, holm
from experiments.simulations import false_alarms


def test_the_corrected_test_inflates_the_plain_ones_variance():
    differences = np.random.default_rng(0).normal(0.01, 0.01, 10)
    plain = stats.ttest_1samp(differences, 0)
    uncorrected = corrected_t_test(differences, 0)
    assert (uncorrected.low, uncorrected.high) == pytest.approx(plain.confidence_interval())
    expected = 2 * stats.t.sf(plain.statistic / np.sqrt(1 + 10 * 0.42 / 0.58), 9)
    assert corrected_t_test(differences, 3 / 7).p_value == pytest.approx(expected)
    thinned = 2 * stats.t.sf(plain.statistic / np.sqrt(1 + 10 * 4), 9)
    assert corrected_t_test(differences, 4).p_value == pytest.approx(thinned)
    assert np.isnan(corrected_t_test(differences[:2], 1).p_value)


def test_holm():
    found = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.9]))
    assert found == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.9], nan_ok=True)


def test_rank_tests_on_tables_worked_by_hand():
    assert wilcoxon(np.array([0, 1, 2, 3, 4, 5, 6.0])) == pytest.approx(2 / 2**6)
    assert friedman(np.tile([1, 2, 3.0], (4, 1))) == pytest.approx(stats.chi2.sf(8, 2))
    assert friedman(np.ones((4, 3))) == 1


def test_the_typical_gains_interval_holds_what_wilcoxons_test_accepts():
    gains = np.random.default_rng(0).normal(1, 1, 15)
    found = typical_gain(gains)
    for end, outwards in ((found.low, -1e-6), (found.high, 1e-6)):
        assert wilcoxon(gains - end - outwards) < 0.05 < wilcoxon(gains - end + outwards)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(-0.001, 0.004, "equivalent"), (-0.001, 0.006, "inconclusive"), (0.006, 1, "not equivalent")],
)
def test_equivalence(low, high, expected):
    assert Estimate(low, low, high).equivalence(0.005) == expected


def test_stability_of_a_known_shift():
    train = np.arange(1000.0)
    test = np.r_[train, train[500:], train[500:]]
    expected = 5 * (0.05 - 0.1) * np.log(0.5) + 5 * (0.15 - 0.1) * np.log(1.5)
    assert stability_index(train, test, None, None) == pytest.approx(expected)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.slow
def test_false_alarms_on_the_smallest_test_set_that_gets_a_verdict(grouped, monkeypatch):
    monkeypatch.setattr(false_alarms, "N_TABLES", 1200)
    assert float(false_alarms.small_test_set(10, grouped, AUC).rstrip("%")) < 8.8


@pytest.mark.slow
@pytest.mark.parametrize("case", ["pure noise", "clear signal", "groups, pure noise"])
def test_equally_good_methods_are_rarely_called_different(case):
    schemes = ("3 holdouts", "10 holdouts", "5 folds", "10 × 5 folds")
    rates = false_alarms.rejection_rates(false_alarms.EQUAL[case], 600, schemes)
    # 5% plus three standard errors of this simulation; the original variance shows its teeth.
    assert rates["ours"].max() < 0.077, rates
    assert "noise" not in case or rates["original"].max() > 0.1


@pytest.mark.slow
@pytest.mark.parametrize("kind", false_alarms.KINDS)
def test_false_alarms_for_other_kinds_of_pair(kind):
    rates = false_alarms.rates_of_kind(kind, 0.3, 400, ("1 split", "5 folds"))
    assert 0.01 < rates.max() < 0.083, rates  # 5% plus three standard errors.


def test_repeated_halves_count_once_for_each_repeat():
    gains = np.random.default_rng(0).normal(0.02, 0.01, 10)
    t = gains.mean() / np.sqrt((1 / 5 + 1) * gains.var(ddof=1))
    assert corrected_t_test(gains, 1.0).p_value == pytest.approx(2 * stats.t.sf(t, 4))
