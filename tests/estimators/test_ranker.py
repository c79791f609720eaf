"""Losses, penalties and constraints together."""

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from aucopt import (
    AUCSearch,
    MarginLoss,
    PairwiseHinge,
    PairwiseRanker,
    PairwiseSigmoid,
    PartialAUC,
    partial_auc,
    roc_auc,
)
from aucopt.data.datasets.synthetic import load_synthetic
from aucopt.estimators.adapters.choice import adapter_for
from aucopt.solvers import problem

CONVEX = {
    "logistic": ("logistic", lambda m: cp.logistic(-m)),
    "hinge": ("hinge", lambda m: cp.pos(1 - m)),
    "squared_hinge": ("squared_hinge", lambda m: cp.square(cp.pos(1 - m))),
    "squared": ("squared", lambda m: cp.square(1 - m)),
    "exponential": (lambda m: np.exp(-m), lambda m: cp.exp(-m)),
    "below zero": (lambda m: np.logaddexp(0, -2 * m) - 3, lambda m: cp.logistic(-2 * m) - 3),
    "two corners": (
        MarginLoss(lambda m: np.maximum(0, 1 - m) + 2 * np.maximum(0, -m), [0, 1]),
        lambda m: cp.pos(1 - m) + 2 * cp.pos(-m),
    ),
}
PENALTIES = [(1e-2, 0), (1e-3, 0.02), (0, 0.05), (1e-4, 1e-3)]


@pytest.mark.parametrize("name", CONVEX)
@pytest.mark.parametrize("seed", range(12))
def test_convex_cases_match_cvxpy(name, seed, monkeypatch):
    rng = np.random.default_rng(seed)
    width, (l2, l1) = [3, 8, 40][seed % 3], PENALTIES[seed % 4]
    X, y = rng.normal(size=(30, width)).round(1 + seed % 2), np.arange(30) < 11
    X[y, :2] += 0.7
    weights, signs = rng.uniform(0.2, 3, 30), rng.integers(-1, 2, width) * (seed % 5 > 1)
    pair_weights = np.outer(weights[y], weights[~y]).ravel()
    coef = cp.Variable(width)
    losses = CONVEX[name][1]((X[y, None] - X[~y]).reshape(-1, width) @ coef)
    objective = pair_weights / pair_weights.sum() @ losses
    objective += l2 / 2 * cp.sum_squares(coef) + l1 * cp.norm1(coef)
    optimum = cp.Problem(cp.Minimize(objective), [cp.multiply(signs, coef) >= 0]).solve(cp.CLARABEL)
    zeros = np.abs(coef.value) < 1e-9

    if seed % 6 == 1:  # As if the table were wide, and solved by conjugate gradients.
        monkeypatch.setattr(problem, "MAX_HESSIAN_WIDTH", 2)
        X = sparse.csr_array(X)
    model = PairwiseRanker(CONVEX[name][0], l2, l1, signs).fit(X, y, weights)
    coef.value = model.coef_[0]
    assert model.converged_
    assert model.objective_value_ == pytest.approx(objective.value, rel=1e-8)
    assert model.objective_value_ == pytest.approx(optimum, rel=1e-6, abs=3e-8)
    assert (signs * coef.value >= 0).all()
    assert not coef.value[zeros].any()


@pytest.mark.parametrize("loss", ["logistic", "hinge", "sigmoid"])
def test_a_lasso_on_a_wide_sparse_table(loss):
    rng = np.random.default_rng(0)
    X = sparse.random_array((1500, 20_000), density=1e-3, format="lil", rng=rng)
    X[:, :3] = rng.normal(size=(1500, 3)) * (rng.random((1500, 3)) < 0.5)
    y = X[:, :3] @ np.array([3, -3, 2]) + rng.logistic(size=1500) > 0
    model = PairwiseRanker(loss, l1=0.01).fit(X.tocsr(), y)
    assert model.converged_
    assert list(np.flatnonzero(model.coef_)) == [0, 1, 2]


def test_the_named_hinge_is_the_certified_one(reference):
    iris = reference("iris")
    general, fixed = (m.fit(iris.X, iris.y) for m in (PairwiseRanker("hinge"), PairwiseHinge()))
    assert (general.objective_value_, general.duality_gap_) == (
        fixed.objective_value_,
        fixed.duality_gap_,
    )
    with pytest.raises(ValueError, match="for each of the 4 columns"):
        PairwiseRanker(signs=[1, 2, 0, 0]).fit(iris.X, iris.y)
    with pytest.raises(ValueError, match="jumps"):
        PairwiseRanker(lambda m: 1.0 * (m < 0)).fit(iris.X, iris.y)


def test_the_sigmoid_fit_is_a_stationary_point_of_the_pair_sum(reference):
    iris = reference("iris")
    model = PairwiseSigmoid(tol=1e-13).fit(iris.X, iris.y)
    coef, differences = model.coef_[0], (iris.X[iris.y, None] - iris.X[~iris.y]).reshape(-1, 4)
    wrong = expit(-differences @ coef)
    assert model.objective_value_ == pytest.approx(wrong.mean() + 1e-3 / 2 * coef @ coef)
    assert wrong * (1 - wrong) @ differences / 5000 == pytest.approx(1e-3 * coef, abs=1e-6)
    ramp = PairwiseRanker(MarginLoss(lambda m: np.clip(1 - m, 0, 2), [-1, 1])).fit(iris.X, iris.y)
    assert roc_auc(iris.y, ramp.decision_function(iris.X)) > 0.82


def test_bounded_losses_win_where_a_straight_boundary_is_wrong(reference):
    data = reference("credit")
    plain, sigmoid = (m.fit(data.X, data.y) for m in (LogisticRegression(), PairwiseSigmoid(1e-4)))
    gain = np.diff(
        [roc_auc(data.y_test, m.decision_function(data.X_test)) for m in (plain, sigmoid)]
    )
    assert gain > 0.003

    # One column lifts every positive a little, and the other lifts a few of them far.
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(8000, 2)), np.arange(8000) % 4 < 2
    X[y, 0] = 1 + 0.3 * X[y, 0]
    X[y, 1] += 4 * (rng.random(4000) < 0.4) - 1
    tops = [
        partial_auc(y[1::2], model.fit(X[::2], y[::2]).decision_function(X[1::2]), 0.1) / 0.1
        for model in (LogisticRegression(), PartialAUC())
    ]
    assert tops[1] > tops[0] + 0.03


@pytest.mark.parametrize(("rows", "draw", "l2"), [(400, 1, 1e-4), (400, 5, 1e-3), (1600, 4, 1e-3)])
def test_outliers_do_not_strand_the_partial_auc_fit(rows, draw, l2):
    table = load_synthetic(rows, outliers=0.05, draw=draw)
    X, y = StandardScaler().fit_transform(table.features), table.positive
    assert roc_auc(y, PartialAUC(l2=l2).fit(X, y).decision_function(X)) > 0.7


def test_a_penalty_keeps_the_search_from_overfitting():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 15))
    y = X.sum(axis=1) / 3 + rng.logistic(size=3000) > 0
    free, penalised = (AUCSearch(effort=0.1, l2=l2).fit(X[:60], y[:60]) for l2 in (0, 1.0))
    train, test = (
        [roc_auc(y[rows], model.decision_function(X[rows])) for model in (free, penalised)]
        for rows in (slice(60), slice(60, None))
    )
    assert train[0] > train[1]
    assert test[0] < test[1]


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_constrained_logistic_regression_drops_the_column_that_it_may_not_use(
    class_weight, reference
):
    iris, weights = reference("iris"), np.linspace(0.5, 2, 150)
    plain = LogisticRegression(C=0.5, class_weight=class_weight, tol=1e-10)
    adapter = adapter_for(plain)
    adapter.constrain(np.array([0, 1, 0, 0]))
    found = adapter.estimator.fit(iris.X, iris.y * 1, weights)
    plain.fit(iris.X[:, [0, 2, 3]], iris.y, weights)
    assert found.coef_[0] == pytest.approx(np.insert(plain.coef_[0], 1, 0), abs=1e-5)
    assert found.intercept_ == pytest.approx(plain.intercept_, abs=1e-5)
