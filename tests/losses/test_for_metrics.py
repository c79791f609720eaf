"""The stand-ins for average precision and two-way partial AUC, against their written-out sums."""

from functools import partial

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize_scalar
from scipy.special import expit

import aucopt
from aucopt.losses.base import Sides
from aucopt.losses.kernels.partial import PartialAucSum
from aucopt.losses.kernels.precision import PrecisionSum

RNG = np.random.default_rng(0)
A, B = (w / w.sum() for w in (RNG.random(12) + 0.1, RNG.random(30) + 0.1))


def precision(pos, neg):
    true, false = expit(pos - pos[:, None]) @ A, 2.5 * expit(neg - pos[:, None]) @ B
    return 1 - A @ (true / (true + false))


def two_way(pos, neg):
    above = expit(neg - pos[:, None]) @ B
    losses = 1 - np.logaddexp(0, (0.3 - above) / 0.1) / 3
    return minimize_scalar(
        lambda cut: cut + A @ np.logaddexp(0, (losses - cut) / 0.05) * 0.05 / 0.4, tol=1e-12
    ).fun


SUMS = {
    precision: partial(PrecisionSum, odds=2.5),
    two_way: partial(PartialAucSum, max_fpr=0.3, min_tpr=0.6),
}


@pytest.mark.parametrize("spread", [0.1, 2, 30])
@pytest.mark.parametrize("written", SUMS)
def test_value_and_gradient(written, spread):
    scores = (spread * (np.random.default_rng(1).normal(size=42) + (np.arange(42) < 12))).round(1)
    found = SUMS[written](Sides(scores[:12], scores[12:]), Sides(A, B))
    assert found.value == pytest.approx(written(scores[:12], scores[12:]), abs=1e-8)
    slopes = approx_fprime(scores, lambda s: written(s[:12], s[12:]), 1e-6)
    np.testing.assert_allclose(np.concatenate(found.gradient), slopes, atol=2e-6)


def test_with_far_scores_it_is_the_two_way_area():
    scores, even = 1e4 * (RNG.normal(size=2000) + np.arange(2000) % 2), np.full(1000, 1e-3)
    found = PartialAucSum(Sides(scores[1::2], scores[::2]), Sides(even, even), 0.5, 0.4)
    area = aucopt.partial_auc(np.arange(2000) % 2, scores, 0.5, min_tpr=0.4)
    assert 1 - found.value == pytest.approx(area / (0.5 * 0.6), abs=0.1)


@pytest.mark.parametrize(
    ("objective", "metric"),
    [
        ("average_precision", "average_precision"),
        ("partial_auc", {"name": "partial_auc", "max_fpr": 0.3, "min_tpr": 0.5}),
    ],
)
def test_each_beats_logistic_regression_on_training_rows(objective, metric):
    tables = ["german", "haberman", "yeast1", "bupa"]
    study = aucopt.compare(tables, ["logistic", objective], metric=metric, split="none", seeds=[0])
    figures = study.runs().pivot(index="dataset", columns="objective", values="train_metric")
    assert (figures[objective] > figures["logistic"]).all()
    if objective == "partial_auc":
        assert study.model(objective, dataset="bupa").estimator.min_tpr == 0.5
