import numpy as np
import pytest
from scipy import special

from aucopt.statistics.calibration import calibration_slope


@pytest.mark.parametrize("copies", [1, 4])
def test_the_slopes_variance_is_that_of_repeated_samples(copies):
    rng, found = np.random.default_rng(0), []
    for _ in range(300):
        chance = special.expit(rng.normal(-1, 1.2, 400))
        y, weights = rng.random(400) < chance, rng.uniform(0.2, 2, 400)
        rows = np.arange(400).repeat(copies)
        found.append(calibration_slope(y[rows], chance[rows], weights[rows], rows))
    slopes, variances = np.transpose(found)
    assert slopes.mean() == pytest.approx(1, abs=0.04)
    assert variances.mean() == pytest.approx(slopes.var(), rel=0.2)


def test_separated_classes_have_no_slope():
    assert calibration_slope(np.arange(4) > 1, np.linspace(0.1, 0.9, 4), None, None) is None
