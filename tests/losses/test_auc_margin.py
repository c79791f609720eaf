import numpy as np
import pytest
from scipy.optimize import approx_fprime

from aucopt.losses.auc_margin import auc_margin

RNG = np.random.default_rng(0)
POSITIVE = np.arange(30) % 3 == 0
SCORES = RNG.random(30) + 0.5 * POSITIVE
WEIGHTS = RNG.integers(1, 4, 30)


@pytest.mark.parametrize("margin", [0.01, 1.0])
def test_the_gradient_is_the_slope_of_the_value(margin):
    slope = approx_fprime(SCORES, lambda s: auc_margin(POSITIVE, s, WEIGHTS, margin)[0])
    np.testing.assert_allclose(auc_margin(POSITIVE, SCORES, WEIGHTS, margin)[1], slope, atol=1e-6)


def test_short_of_its_margin_it_is_the_squared_loss_over_all_pairs():
    above, below = (np.repeat(SCORES[side], WEIGHTS[side]) for side in (POSITIVE, ~POSITIVE))
    expected = np.mean((2 - above[:, None] + below) ** 2)
    assert auc_margin(POSITIVE, SCORES, WEIGHTS, 2.0)[0] == pytest.approx(expected)
