"""Formulas that are neither smooth nor quadratic, against their sums and minima written out."""

import pickle
import tracemalloc

import numpy as np
import pytest
from brute_pairs import TABLES, drawn_table, pair_shares
from hypothesis import given, settings
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import aucopt
from aucopt import MarginLoss, PairwiseRanker, pairwise_loss
from aucopt.losses.approximation import Rough, approximate
from aucopt.losses.by_row import paired_rows
from aucopt.losses.margin import NAMED, has_corners, is_convex

CLIP = -np.log(np.expm1(2))


def power_hinge(power, at=1.0):
    def derivatives(m):
        z, is_on = np.where(m < at, at - m, 1), m < at
        factors = (1, -power, power * (power - 1))
        return [factor * z ** (power - k) * is_on for k, factor in enumerate(factors)]

    return derivatives


def clipped_logistic(m):
    is_on = m >= CLIP
    return np.minimum(np.logaddexp(0, -m), 2), -expit(-m) * is_on, expit(m) * expit(-m) * is_on


def dwd(m):
    z = np.maximum(m, 0.5)
    return np.where(m < 0.5, 1 - m, 1 / (4 * z)), -1 / (4 * z**2), (m >= 0.5) / (2 * z**3)


def smooth_step(m):
    z = m.clip(0, 1)
    step = np.polynomial.Polynomial([1, 0, 0, -10, 15, -6])
    return step(z), step.deriv()(z), step.deriv(2)(z)


def ripple(m):
    return (
        np.logaddexp(0, -m) + np.sin(1000 * m) / 1e6,
        -expit(-m) + np.cos(1000 * m) / 1000,
        expit(m) * expit(-m) - np.sin(1000 * m),
    )


# Each formula with its two derivatives, its kinks, and whether it is convex and has corners.
FORMULAS = {
    "power 1": (power_hinge(1, 0.3), [0.3], True, True),
    "power 1.5": (power_hinge(1.5), [1], True, False),
    "power 3": (power_hinge(3), [1], True, False),
    "power 7": (power_hinge(7, 0.7), [0.7], True, False),
    "power 14": (power_hinge(14), [1], True, False),
    "clipped logistic": (clipped_logistic, [CLIP], False, True),
    "dwd": (dwd, [0.5], True, False),
    "smooth step": (smooth_step, [0, 1], False, False),
}


def loss_of(derivatives, kinks=()):
    return MarginLoss(lambda m: derivatives(m)[0], kinks)


LOSSES = {
    (name, is_declared): loss_of(derivatives, kinks if is_declared else ())
    for name, (derivatives, kinks, *_) in FORMULAS.items()
    for is_declared in (True, False)
}
RIPPLE = loss_of(ripple)


def assert_is_the_full_sum(loss, derivatives, table, tolerances=(1e-9, 1e-7, 1e-4)):
    y, scores, options = table
    shares = pair_shares(y, **options)
    if shares is None:
        return
    value, slope, bend = (shares * terms for terms in derivatives(scores[:, None] - scores))
    found = pairwise_loss(y, scores, loss, **options)
    expected = (value.sum(), slope.sum(1) - slope.sum(0), bend.sum(1) + bend.sum(0))
    for own, right, tolerance in zip(vars(found).values(), expected, tolerances, strict=True):
        scale = max(np.abs(right).max(), shares.sum(axis=1).max())
        np.testing.assert_allclose(own, right, rtol=0, atol=tolerance * scale)


@pytest.mark.parametrize(("name", "is_declared"), LOSSES)
@settings(max_examples=4)
@given(table=TABLES.filter(lambda table: len(table[0]) < 200))
def test_every_kind_of_pair(name, is_declared, table):
    y, scores, options = table
    # Ties stay exact, and no margin misses a kink by mere rounding.
    table = y, np.round(scores * 1024) / 1024, options
    assert_is_the_full_sum(LOSSES[name, is_declared], FORMULAS[name][0], table)


@pytest.mark.parametrize(("name", "is_declared"), LOSSES)
def test_long_windows_far_from_zero_and_the_shape(name, is_declared):
    derivatives, _, convex, corners = FORMULAS[name]
    loss, (y, scores, options) = LOSSES[name, is_declared], drawn_table(1, 200, 2, None, None, True)
    scores = 1e9 + np.round(64 * scores + np.arange(200)) / 64
    assert_is_the_full_sum(loss, derivatives, (y, scores, options))
    assert (is_convex(loss), has_corners(loss)) == (convex, corners)


@pytest.mark.parametrize(("levels", "groups"), [(2, None), (5, 3)])
def test_the_hessian_between_rows(levels, groups):
    y, scores, options = drawn_table(3, 80, levels, None, groups, True)
    X = np.random.default_rng(0).normal(size=(80, 2))
    scores = scores + X[:, 0]
    rows = paired_rows(y, options["sample_weight"], None, options["within"])
    bend = pair_shares(y, **options) * dwd(scores[:, None] - scores)[2]
    found = rows.pairs(LOSSES["dwd", True], scores).cross(X, rows.rows)
    assert found == pytest.approx(X.T @ bend @ X, abs=1e-7)


@pytest.mark.parametrize("power", [3, 7])
def test_a_whole_power_is_one_piece(power):
    derivatives, kinks, *_ = FORMULAS[f"power {power}"]
    pieces = approximate(loss_of(derivatives), tuple(kinks), -1e6, 1e6).pieces
    assert [len(piece.terms) for piece in pieces if any(piece.terms)] == [power + 1]


@pytest.mark.parametrize(
    "formula",
    [
        lambda m: np.sqrt(np.abs(m)),
        lambda m: np.maximum(0, 0.3 - m) ** 0.25,
        lambda m: np.abs(np.sin(3 * m)),
        lambda m: expit(-1e6 * m),
        pytest.param(lambda m: np.tanh(m.astype(np.float32)), marks=pytest.mark.slow),
        pytest.param(lambda m: np.abs(300 * m % 2 - 1), marks=pytest.mark.long),
        MarginLoss(lambda m: np.clip(1 - m, 0, 5), [1.001]),
    ],
)
def test_no_continuous_shape_is_refused(formula):
    y, scores = np.arange(60) % 3 == 0, np.random.default_rng(0).normal(size=60)
    scores[:6] = 0
    expected = np.mean(formula((scores[y, None] - scores[~y]).ravel()), dtype=float)
    found = pairwise_loss(y, scores, formula)
    assert found.value == pytest.approx(expected, abs=1e-9)
    assert np.isfinite(found.gradient).all()


@pytest.mark.parametrize(
    "spike", [lambda z: np.maximum(0, 1 - abs(z)), lambda z: np.exp(-36 * z * z)]
)
@pytest.mark.parametrize(("base", "kinks"), [("logistic", ()), ("hinge", ()), ("hinge", [1])])
def test_a_narrow_spike_that_nobody_declared_is_found(spike, base, kinks):
    def formula(m):
        return NAMED[base](m) + spike((m - 0.3829) / 0.0005) + spike((m + 2.71) / 0.0014)

    y, scores = np.arange(40) < 20, np.zeros(40)
    scores[:20] = np.append(np.linspace(0.382, 0.384, 10), np.linspace(-2.712, -2.708, 10))
    expected = formula(scores[:20]).mean()
    found = pairwise_loss(y, scores, MarginLoss(formula, kinks))
    assert found.value == pytest.approx(expected, rel=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [(2, None, None), (5, None, 30), (10**6, 0.6, 2)])
def test_a_rough_loss_is_summed_directly(kind):
    assert isinstance(RIPPLE._shape(), Rough)
    table = drawn_table(2, 300, *kind, True)
    assert_is_the_full_sum(RIPPLE, ripple, table, (1e-12, 1e-7, 0.05))


@pytest.mark.slow
def test_the_direct_sum_has_bounded_memory_and_a_limit():
    y, scores = np.arange(30_000) % 2, np.random.default_rng(0).normal(size=30_000)
    pairwise_loss(y[:2000], scores[:2000], RIPPLE)
    tracemalloc.start()
    pairwise_loss(y[:2000], scores[:2000], RIPPLE)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 1000**2  # That is one float for each pair.
    for within in (None, np.zeros(len(y))):
        with pytest.raises(ValueError, match="100,000,000 pairs, and here are 225,000,000"):
            pairwise_loss(y, scores, RIPPLE, within=within)


def assert_fits_the_minimum(loss, derivatives, levels=2):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(60, 3)), rng.uniform(0.5, 2, 60)
    y = np.digitize(X @ [1, -1, 0] + rng.normal(size=60), [0.5, -0.5, -1.5][: levels - 1])
    shares = pair_shares(y, sample_weight=weights)
    differences, shares = (X[:, None] - X)[shares > 0], shares[shares > 0]

    def objective(coef):
        return shares @ derivatives(differences @ coef)[0] + 0.01 / 2 * coef @ coef

    ranker = PairwiseRanker if levels == 2 else aucopt.ConcordanceRanker
    model = ranker(loss, l2=0.01).fit(X, y, sample_weight=weights)
    coef = model.coef_.ravel()
    assert model.converged_
    assert model.objective_value_ == pytest.approx(objective(coef), rel=1e-8)
    best = minimize(objective, coef, method="Nelder-Mead", options={"fatol": 1e-10})
    assert model.objective_value_ == pytest.approx(best.fun, rel=1e-5)


@pytest.mark.parametrize(
    ("name", "is_declared", "levels"),
    [
        ("power 1", False, 2),
        ("power 1.5", True, 2),
        ("power 3", False, 4),
        ("clipped logistic", False, 2),
        ("dwd", True, 4),
    ],
)
def test_a_linear_fit_reaches_the_minimum(name, is_declared, levels):
    assert_fits_the_minimum(LOSSES[name, is_declared], FORMULAS[name][0], levels)


def test_a_loss_that_is_straight_at_zero_fits_columns_of_any_scale():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(60, 3))
    y = X[:, 0] + rng.normal(size=60) > 0
    plain, scaled = (PairwiseRanker(LOSSES["dwd", True], l2=0).fit(c * X, y) for c in (1, 1e4))
    assert scaled.objective_value_ == pytest.approx(plain.objective_value_, rel=1e-7)


@pytest.mark.long
def test_a_rough_loss_is_fitted():
    assert_fits_the_minimum(RIPPLE, ripple)


@pytest.mark.parametrize("name", ["power 1.5", "clipped logistic", "dwd"])
def test_trees_learn_under_it(name):
    X = np.random.default_rng(0).normal(size=(200, 2))
    y = np.abs(X[:, 0]) < 0.7
    model = aucopt.PairwiseBoosting(LOSSES[name, False], n_estimators=5).fit(X, y)
    assert aucopt.roc_auc(y, model.decision_function(X)) > 0.95


def ramp(margin, width, height=1.0):
    return height * np.clip((width - margin) / (2 * width), 0, 1)


def ramp_kinks(width):
    return [-width, width]


def test_kinks_follow_the_parameters():
    loss = MarginLoss(ramp, kinks=ramp_kinks, width=1.0, height=2.0)
    for copied in (clone(loss), pickle.loads(pickle.dumps(loss))):
        assert copied.set_params(width=0.3).kinks == (-0.3, 0.3)
    assert loss.kinks == (-1, 1)
    assert loss.set_params(kinks=[5]).set_params(width=2.0).kinks == (5,)
    assert MarginLoss(ramp, f"{__name__}.ramp_kinks", width=3).kinks == (-3, 3)
    assert MarginLoss(ramp, lambda height, **_: height, width=3).kinks == (1,)
    with pytest.raises(ValueError, match=r"missing a required argument: 'w'.*width"):
        MarginLoss(ramp, kinks=lambda w: [w], width=1.0)
    with pytest.raises(ValueError, match="list of finite numbers"):
        MarginLoss(ramp, kinks=lambda width: None, width=1.0)


@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
def test_a_ramps_width_is_tuned(reference):
    iris = reference("iris")
    ranker = PairwiseRanker(MarginLoss(ramp, kinks=lambda width: [-width, width], width=1.0))
    grid = {"loss__width": [0.3, 2.0]}
    model = (
        GridSearchCV(ranker, grid, scoring="roc_auc", cv=2, error_score="raise")
        .fit(iris.X, iris.y)
        .best_estimator_
    )
    width, coef = model.loss.parameters["width"], model.coef_[0]
    margins = (iris.X[iris.y, None] - iris.X[~iris.y]) @ coef
    assert model.loss.kinks == (-width, width)
    assert model.objective_value_ == pytest.approx(ramp(margins, width).mean() + coef @ coef / 2000)
