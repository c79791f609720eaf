"""One contract for every loss: named, smooth or kinked, against the sum over each pair."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from aucopt import MarginLoss, pairwise_loss
from aucopt.losses.base import Sides, hessian_product
from aucopt.losses.margin import as_loss, is_convex, summed


def logistic(m):
    return np.logaddexp(0, -m), -expit(-m), expit(m) * expit(-m)


def sigmoid(m, steepness=1):
    bend = expit(steepness * m) * expit(-steepness * m)
    return (
        expit(-steepness * m),
        -steepness * bend,
        steepness**2 * bend * np.tanh(steepness * m / 2),
    )


def hinge(m):
    return (1 - m).clip(0), -1.0 * (m < 1), 0 * m


def huber(m):
    z = (1 - m).clip(0, 2)
    return z**2 + 4 * (-1 - m).clip(0), -2 * z, 2.0 * ((m >= -1) & (m < 1))


def cauchy(m):
    return (
        np.log1p((1 - m) ** 2),
        2 * (m - 1) / (1 + (1 - m) ** 2),
        2 * m * (2 - m) / (1 + (1 - m) ** 2) ** 2,
    )


def bump(m):
    return -np.exp(-(m**2)), 2 * m * np.exp(-(m**2)), (2 - 4 * m**2) * np.exp(-(m**2))


def formula(derivatives, kinks=()):
    return MarginLoss(lambda m: derivatives(m)[0], kinks), derivatives


LOSSES = {
    "logistic": ("logistic", logistic),
    "sigmoid": ("sigmoid", sigmoid),
    "hinge": ("hinge", hinge),
    "squared": ("squared", lambda m: ((1 - m) ** 2, 2 * (m - 1), 2 + 0 * m)),
    "squared_hinge": (
        "squared_hinge",
        lambda m: (hinge(m)[0] ** 2, -2 * hinge(m)[0], 2.0 * (m < 1)),
    ),
    "logistic formula": formula(logistic),
    "steep sigmoid": formula(lambda m: sigmoid(m, 200)),
    "cauchy": formula(cauchy),
    "negative bump": formula(bump),
    "quartic": formula(lambda m: (m**4, 4 * m**3, 12 * m**2)),
    "linear": formula(lambda m: (-m, -1 + 0 * m, 0 * m)),
    "huber": formula(huber, (-1, 1)),
    "ramp": formula(lambda m: ((1 - m).clip(0, 2), -huber(m)[2] / 2, 0 * m), (1, -1)),
    "bent on the right": formula(lambda m: (m.clip(0) ** 2, 2 * m.clip(0), 2.0 * (m >= 0)), [0]),
}
DRAWS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "wide": lambda rng, n: 40 * rng.normal(size=n),
    "narrow": lambda rng, n: 1e-3 * rng.normal(size=n),
    "heavy tails": lambda rng, n: rng.standard_cauchy(n) ** 3,
    "ties": lambda rng, n: rng.integers(-2, 3, n),
    "equal": lambda rng, n: np.zeros(n),
    "float32": lambda rng, n: (3 * rng.normal(size=n)).astype(np.float32),
    "offset": lambda rng, n: 1e9 + rng.integers(-500, 500, n) / 64,
}

NOISE = np.random.default_rng(0)


def assert_close(found, expected, floor):
    assert np.abs(found - expected).max() <= 1e-8 * max(np.abs(expected).max(), floor)


def check(loss, derivatives, y, scores, weights):
    total = pairwise_loss(y, scores, loss, weights)
    weights = np.ones(len(y)) if weights is None else weights
    pair_weights = np.outer(weights[y], weights[~y]) / weights[y].sum() / weights[~y].sum()
    margins = scores.astype(float)[y, None] - scores.astype(float)[~y]
    value, slope, bend = (pair_weights * part for part in derivatives(margins))
    gradient, curvature = np.empty((2, len(y)))
    gradient[y], gradient[~y] = slope.sum(1), -slope.sum(0)
    curvature[y], curvature[~y] = bend.sum(1), bend.sum(0)
    assert_close(total.value, value.sum(), 0.01)
    assert_close(total.gradient, gradient, 0.1 / len(y))
    assert_close(total.curvature, curvature, 0.1 / len(y))


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize("name", LOSSES)
@settings(max_examples=5)
@given(seed=st.integers(0, 10**6), n=st.sampled_from([2, 9, 400]), weighted=st.booleans())
def test_every_loss_equals_the_sum_over_pairs(name, draw, seed, n, weighted):
    rng = np.random.default_rng(seed)
    y = np.append([True, False], rng.random(n - 2) < 0.3)
    weights = np.append([1, 2], rng.integers(0, 4, n - 2) * rng.random(n - 2)) if weighted else None
    check(*LOSSES[name], y, DRAWS[draw](rng, n), weights)


@pytest.mark.parametrize("name", LOSSES)
def test_every_loss_gives_the_hessian_between_rows(name):
    loss, derivatives = LOSSES[name]
    X = np.random.default_rng(0).normal(size=(70, 3))
    rows = Sides(np.arange(30), np.arange(30, 70))
    scores = Sides(2 * X[:30, 0], 2 * X[30:, 0])
    pairs = summed(as_loss(loss))(scores, Sides(np.full(30, 1 / 30), np.full(40, 1 / 40)))
    bend = derivatives(scores.pos[:, None] - scores.neg)[2] / 1200
    assert_close(pairs.cross(X, rows), X[:30].T @ bend @ X[30:], 1)
    bent = hessian_product(pairs, Sides(X[:30, 1], X[30:, 1]))
    assert_close(bent.neg, -(bend * (X[:30, 1, None] - X[30:, 1])).sum(0), 1)
    convex = name not in ("sigmoid", "steep sigmoid", "cauchy", "negative bump", "ramp")
    assert is_convex(as_loss(loss)) == convex


@pytest.mark.parametrize("spread", [1, 20, 100])
def test_a_loss_that_grows_without_bound(spread):
    scores = spread * np.random.default_rng(0).normal(size=300)
    exponential = formula(lambda m: (np.exp(-m), -np.exp(-m), np.exp(-m)))
    check(*exponential, np.arange(300) % 3 == 0, scores, None)


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (lambda m: 1.0 * (m < 0), "jumps at a margin of 0,"),
        (lambda m: np.logaddexp(0, -m) + 0.01 * (m < np.pi), "jumps at a margin of 3.14159,"),
        (lambda m: np.floor(np.e * 50 * m), "jumps"),
        (lambda m: 1 / np.abs(m - 0.3), "margin of (exactly )?0.3"),
        (lambda m: np.log(m + 5), "is NaN at a margin"),
        (lambda m: np.log(1 + np.exp(-m)), "overflows at a margin"),
        (lambda m: math.exp(-m), "NumPy array"),
        (lambda m: np.mean(m), "one value for each"),
        (MarginLoss(lambda m: 1.0 * (m < 0), [0]), "jumps"),
        (lambda m: np.exp(-m / 900 - (-m / 900).max()), "that margin alone"),
        (lambda m: (m - m.mean()) ** 2, "that margin alone"),
        (lambda m: m**2 / len(m), "that margin alone"),
        (lambda m: m**2 + NOISE.normal(0, 1e-6, len(m)), "that margin alone"),
        (MarginLoss(lambda m: np.sort(np.maximum(0, 1 - m)), [1]), "that margin alone"),
        (MarginLoss(lambda m: np.maximum(1 - m, 0) + 0.5 * (m == 0), [0, 1]), "exactly 0,"),
        (MarginLoss(lambda m: np.maximum(1 - m, 0) + 0.5 * (m == 0), [1]), "exactly 0,"),
        (MarginLoss(lambda m: np.maximum(0.37 - m, 0) + (m == 0.37), [0.37]), "exactly 0.37,"),
        (lambda m: np.logaddexp(0, -m) + (m == 29), "exactly 29,"),
        ("logistc", "Choose among"),
    ],
)
def test_what_cannot_be_served_is_refused(loss, message):
    with pytest.raises(ValueError, match=message):
        pairwise_loss([0, 1, 0, 1], [0.0, 30.0, 800.0, 1.0], loss)


def test_a_function_that_changes_is_followed():
    steepness = 1
    loss = MarginLoss(lambda m: expit(-steepness * m))
    for steepness in (1, 3):
        assert pairwise_loss([0, 1], [0, 1], loss).value == pytest.approx(expit(-steepness))
    assert pickle.loads(pickle.dumps(as_loss("hinge"))).kinks == (1,)


@pytest.mark.parametrize("kinks", [(), (1,)])
def test_a_change_far_from_zero_is_followed(kinks):
    scores, cap = 40 * np.random.default_rng(0).normal(size=200), 1e9
    y, base = np.arange(200) % 2 == 0, (hinge if kinks else logistic)

    def capped(m):
        return base(m)[0] - base(m + cap)[0]

    loss = MarginLoss(capped, kinks)
    pairwise_loss(y, scores, loss)
    cap = 50
    expected = capped(scores[y, None] - scores[~y]).mean()
    assert pairwise_loss(y, scores, loss).value == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    "make",
    [
        lambda: lambda m: (1 - m).clamp(min=0),
        lambda: MarginLoss(lambda m, width: (width - m).relu(), width=1),
        lambda: lambda outputs, labels: (outputs - labels) ** 2,
        lambda: {"logistic": 1, "hinge": 1},
    ],
)
def test_a_loss_that_is_written_for_a_network_is_sent_there(make):
    with pytest.raises(ValueError, match="NetworkRanker"):
        pairwise_loss([0, 1], [0.0, 1.0], make())
