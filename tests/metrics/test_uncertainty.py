from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest

from aucopt import delong_interval, delong_test, partial_auc
from aucopt.metrics.builtin import AUC
from aucopt.pairs.target import BinaryTarget


@pytest.fixture
def sample(root):
    return pd.read_csv(root / "tests/fixtures/delong.csv").to_numpy().T


def test_matches_proc(sample):
    """Expected values are from pROC 1.19.1."""
    y, a, b = sample
    first, second, test = delong_interval(y, a), delong_interval(y, b), delong_test(y, a, b)
    found = [
        first.auc, first.low, first.high, first.variance,
        second.auc, second.low, second.high, second.variance,
        test.z, test.p_value, partial_auc(y, a, 0.2), partial_auc(y, a, 0.2, standardized=True),
    ]  # fmt: skip
    expected = [
        0.76495726495726, 0.63030697888992, 0.89960755102461, 0.0047197433017753,
        0.62148962148962, 0.48230122682284, 0.76067801615641, 0.0050432427143435,
        2.0108065514972, 0.044345893860883, 0.084493284493284, 0.67914801248135,
    ]  # fmt: skip
    assert found == pytest.approx(expected, abs=1e-12)
    assert test.difference == pytest.approx(first.auc - second.auc)


@pytest.mark.slow
def test_ten_million_rows(sample):
    """Repeating a sample keeps each row's placement, so the answer is known in closed form."""
    y, a, b = sample
    times = 10_000_000 // len(y) + 1

    def wins(scores):
        return (np.sign(scores[y == 1, None] - scores[y == 0]) + 1) / 2

    def variance(matrix):
        return sum(
            side.var() / (times * len(side) - 1) for side in (matrix.mean(0), matrix.mean(1))
        )

    big_y, big_a, big_b = np.tile(y == 1, times), np.tile(a, times), np.tile(b, times)
    assert delong_interval(big_y, big_a).variance == pytest.approx(variance(wins(a)), rel=1e-9)
    gain = wins(a) - wins(b)
    z = gain.mean() / np.sqrt(variance(gain))
    assert delong_test(big_y, big_a, big_b).z == pytest.approx(z, rel=1e-9)
    assert partial_auc(big_y, big_a, 0.2) == pytest.approx(0.084493284493284, abs=1e-12)


def test_degenerate_cases_are_named(sample):
    y, a, _ = sample
    assert delong_test(y, a, 2 * a).p_value == 1
    assert 0.85 < delong_interval(y, y).low < 0.97
    with pytest.warns(UserWarning, match="only 1 row"):
        assert np.isnan(delong_interval([1, 0, 0], [2, 1, 3]).variance)
    with pytest.warns(UserWarning, match="only 3 row"):
        assert np.isnan(delong_test(np.arange(len(a)) < 3, a, -a).p_value)


@pytest.mark.parametrize(("positives", "shift"), [(10, 1.0), (10, 2.5), (20, 1.8), (60, 3.5)])
def test_coverage_with_few_positives_or_few_wrong_pairs(positives, shift):
    rng, y = np.random.default_rng(0), np.arange(200 + positives) < positives
    found = [delong_interval(y, rng.normal(size=len(y)) + shift * y) for _ in range(400)]
    truth = NormalDist().cdf(shift / np.sqrt(2))
    assert np.mean([one.low <= truth <= one.high for one in found]) > 0.92


def test_copies_within_a_group_add_no_certainty():
    rng = np.random.default_rng(0)
    y = rng.random(300) < 0.4
    scores = rng.normal(size=300) + y
    expected = pytest.approx(delong_interval(y, scores).variance, rel=0.15)
    assert AUC.variance(BinaryTarget(y), scores, np.full(300, 7.0), None) == expected
    assert (
        AUC.variance(BinaryTarget(y.repeat(5)), scores.repeat(5), None, np.arange(300).repeat(5))
        == expected
    )
