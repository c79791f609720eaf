import numpy as np
import pytest
from false_alarms import false_alarm_rates
from scipy import stats

from aucopt.report.statistics import corrected_t_test, friedman, holm, midranks, wilcoxon


def test_the_corrected_test_inflates_the_plain_ones_variance():
    differences = np.random.default_rng(0).normal(0.01, 0.01, 10)
    plain = stats.ttest_1samp(differences, 0)
    uncorrected = corrected_t_test(differences, 0)
    assert (uncorrected.low, uncorrected.high) == pytest.approx(plain.confidence_interval())
    expected = 2 * stats.t.sf(plain.statistic / np.sqrt(1 + 10 * 3 / 7), 9)
    assert corrected_t_test(differences, 3 / 7).p_value == pytest.approx(expected)


def test_holm():
    found = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.9]))
    assert found == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.9], nan_ok=True)


@pytest.mark.parametrize("seed", range(4))
def test_rank_tests_match_scipy_with_ties(seed):
    table = np.random.default_rng(seed).integers(0, 6, (9, 4)) + np.arange(4.0)
    ranks = np.array([midranks(row) for row in table])
    assert friedman(ranks) == pytest.approx(stats.friedmanchisquare(*table.T).pvalue)
    gains = table[:, 2] - table[:, 0]
    assert wilcoxon(gains) == pytest.approx(stats.wilcoxon(gains[gains != 0]).pvalue)


def test_equally_good_methods_are_rarely_called_different():
    rates = false_alarm_rates(600, 300, 0.3)
    assert len(rates) == 5
    # 5% plus three standard errors of this simulation; the plain test shows that it has teeth.
    assert all(rate < 0.077 for name, rate in rates.items() if "not used" not in name), rates
    assert rates["Plain t-test (not used), 10 holdout splits"] > 0.2
