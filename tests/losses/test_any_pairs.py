"""Losses over grouped, ordered and censored pairs, against the sum written out in full."""

import numpy as np
import pytest
from brute_pairs import TABLES, drawn_table, pair_shares
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import aucopt
from aucopt.losses.base import Sides, hessian_product
from aucopt.losses.by_row import paired_rows
from aucopt.losses.margin import as_loss

RAMP = aucopt.MarginLoss(lambda m: np.clip(1 - m, 0, 2), kinks=(-1, 1))
EXPONENTIAL = aucopt.MarginLoss(lambda m: np.exp(-m / 3))
# Each loss with its value and two derivatives; at a kink, those from the right.
LOSSES = {
    "logistic": lambda m: (np.logaddexp(0, -m), -expit(-m), expit(m) * expit(-m)),
    "sigmoid": lambda m: (expit(-m), -expit(m) * expit(-m), expit(m) * expit(-m) * np.tanh(m / 2)),
    "hinge": lambda m: (np.maximum(1 - m, 0), -1.0 * (m < 1), 0 * m),
    "squared_hinge": lambda m: (
        np.maximum(1 - m, 0) ** 2,
        -2 * np.maximum(1 - m, 0),
        2.0 * (m < 1),
    ),
    "squared": lambda m: ((1 - m) ** 2, 2 * (m - 1), 2 + 0 * m),
    RAMP: lambda m: (np.clip(1 - m, 0, 2), -1.0 * ((m >= -1) & (m < 1)), 0 * m),
    EXPONENTIAL: lambda m: (np.exp(-m / 3), -np.exp(-m / 3) / 3, np.exp(-m / 3) / 9),
}


def assert_close(found, expected, shares):
    scale = max(np.abs(expected).max(), shares.sum(axis=1).max())
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-8 * scale)


def assert_is_the_full_sum(y, scores, options, loss):
    shares = pair_shares(y, **options)
    value, slope, bend = (shares * terms for terms in LOSSES[loss](scores[:, None] - scores))
    found = aucopt.pairwise_loss(y, scores, loss, **options)
    assert found.value == pytest.approx(value.sum(), rel=1e-8, abs=1e-10)
    assert_close(found.gradient, slope.sum(axis=1) - slope.sum(axis=0), shares)
    assert_close(found.curvature, bend.sum(axis=1) + bend.sum(axis=0), shares)
    return shares, bend


@pytest.mark.parametrize("loss", LOSSES, ids=str)
@given(table=TABLES, spread=st.sampled_from([1, 1, 16]))
def test_value_gradient_and_curvature(loss, table, spread):
    y, scores, options = table
    if pair_shares(y, **options) is not None:
        assert_is_the_full_sum(y, scores * (1 if loss is EXPONENTIAL else spread), options, loss)


@pytest.mark.parametrize("loss", ["logistic", "sigmoid", "squared_hinge", "squared"])
@pytest.mark.parametrize(
    ("levels", "events", "groups"), [(5, None, None), (10**6, 0.5, 2), (2, None, 40)]
)
@pytest.mark.parametrize("spread", [1, 300])
def test_the_hessian(loss, levels, events, groups, spread):
    y, scores, options = drawn_table(3, 900, levels, events, groups, True)
    scores = spread * scores + 1e3
    shares, bend = assert_is_the_full_sum(y, scores, options, loss)
    rows = paired_rows(y, options["sample_weight"], options["event"], options["within"])
    pairs, X = rows.pairs(as_loss(loss), scores), np.random.default_rng(0).normal(size=(900, 3))
    hessian = np.diag(bend.sum(axis=0) + bend.sum(axis=1)) - bend - bend.T
    product = hessian_product(pairs, Sides(*(X[side, 0] for side in rows.rows)))
    assert_close(rows.merged(product), hessian @ X[:, 0], shares)
    assert_close(pairs.cross(X, rows.rows), X.T @ bend @ X, shares)


def test_two_threads_give_the_same_sum(monkeypatch):
    y, scores, options = drawn_table(0, 70_000, 10**6, 0.5, 50, False)
    one = aucopt.pairwise_loss(y, scores, "logistic", **options)
    monkeypatch.delenv("OMP_NUM_THREADS")
    two = aucopt.pairwise_loss(y, scores, "logistic", **options)
    assert (one.value, list(one.gradient)) == (two.value, list(two.gradient))
