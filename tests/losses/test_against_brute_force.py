from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from aucopt.losses.base import Sides, hessian_product
from aucopt.losses.kernels.logistic import LogisticSum
from aucopt.losses.kernels.ramp import smoothed_hinge, squared_hinge
from aucopt.losses.kernels.squared import SquaredSum


def smoothed(margin, width):
    z = 1 + width / 2 - margin
    on_ramp = z.clip(0, width)
    return on_ramp**2 / (2 * width) + (z - width).clip(0), -on_ramp / width, (z == on_ramp) / width


# Each loss, with its value, slope and curvature at a margin.
LOSSES = {
    "logistic": (LogisticSum, lambda m: (np.logaddexp(0, -m), -expit(-m), expit(m) * expit(-m))),
    "squared": (SquaredSum, lambda m: ((1 - m) ** 2, 2 * (m - 1), 2 + 0 * m)),
    "squared_hinge": (
        squared_hinge,
        lambda m: ((1 - m).clip(0) ** 2, -2 * (1 - m).clip(0), 2.0 * (m < 1)),
    ),
    **{
        f"hinge_{width}": (partial(smoothed_hinge, width=width), partial(smoothed, width=width))
        for width in (np.pi, np.pi / 1000)
    },
}
# Multiples of 2**-20 subtract exactly, so both sums agree on which side of a corner a pair lies.
SCORE = st.one_of(st.integers(-2, 2), st.floats(-30, 30), st.floats(-1e4, 1e4)).map(
    lambda score: round(score * 2**20) / 2**20
)
CLASS = st.lists(st.tuples(SCORE, st.floats(0.1, 10)), min_size=1, max_size=30)


def assert_close(found, expected):
    assert np.all(np.abs(found - expected) <= 1e-9 * np.maximum(1, np.abs(expected)))


def check(name, scores, weights):
    loss, by_pair = LOSSES[name]
    weights = Sides(*(side / side.sum() for side in weights))
    margins, pair_weights = scores.pos[:, None] - scores.neg, np.outer(*weights)
    value, slope, bend = (pair_weights * part for part in by_pair(margins))
    total = loss(scores, weights)
    assert_close(total.value, value.sum())
    assert_close(np.concatenate(total.gradient), np.append(slope.sum(1), -slope.sum(0)))
    assert_close(np.concatenate(total.curvature), np.append(bend.sum(1), bend.sum(0)))

    n_pos, n_neg = margins.shape
    X = np.random.default_rng(0).normal(size=(n_pos + n_neg, 3))
    rows = Sides(np.arange(n_pos), n_pos + np.arange(n_neg))
    assert_close(total.cross(X, rows), X[:n_pos].T @ bend @ X[n_pos:])
    vector = Sides(X[:n_pos, 0], X[n_pos:, 0])
    bent = bend * (vector.pos[:, None] - vector.neg)
    assert_close(
        np.concatenate(hessian_product(total, vector)), np.append(bent.sum(1), -bent.sum(0))
    )
    if name.startswith("hinge"):
        assert_close(total.hinge(), (pair_weights * (1 - margins).clip(0)).sum())


@pytest.mark.parametrize("name", LOSSES)
@given(pos=CLASS, neg=CLASS)
def test_value_and_derivatives(name, pos, neg):
    (pos_scores, pos_weights), (neg_scores, neg_weights) = (
        np.array(pos).T.copy(),
        np.array(neg).T.copy(),
    )
    check(name, Sides(pos_scores, neg_scores), Sides(pos_weights, neg_weights))


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize(("centre", "spread"), [(0, 1), (1e4, 1), (0, 40), (0, 1e4)])
def test_many_rows(name, centre, spread):
    rng = np.random.default_rng(0)
    scores = Sides(*(centre + spread * rng.normal(size=n) for n in (700, 1300)))
    check(name, scores, Sides(np.ones(700), np.ones(1300)))
