import tracemalloc

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse

from aucopt import PairwiseHinge, PairwiseLogistic, PairwiseSquared, PairwiseSquaredHinge, roc_auc
from aucopt.solvers import problem

BY_CVXPY = {
    PairwiseHinge: lambda m: cp.pos(1 - m),
    PairwiseLogistic: lambda m: cp.logistic(-m),
    PairwiseSquaredHinge: lambda m: cp.square(cp.pos(1 - m)),
    PairwiseSquared: lambda m: cp.square(1 - m),
}


@pytest.mark.parametrize(
    ("kind", "name", "optimum", "test_auc"),
    [
        (PairwiseHinge, "iris", 0.4197956745, None),
        (PairwiseLogistic, "iris", 0.3924325194, None),
        (PairwiseSquaredHinge, "iris", 0.5042401216, None),
        (PairwiseSquared, "iris", 0.5294636205, None),
        (PairwiseHinge, "credit", 0.5751220285, 0.748052),
        (PairwiseLogistic, "credit", 0.4926888978, 0.750279),
        (PairwiseSquared, "credit", 0.6736709305, 0.7448),
        (PairwiseHinge, "credit_full", 0.5375748568, 0.76336),
        (PairwiseLogistic, "credit_full", 0.4654068936, 0.765094),
        (PairwiseSquared, "credit_full", 0.6341422193, 0.761058),
    ],
)
def test_reference_optima(kind, name, optimum, test_auc, reference):
    data = reference(name)
    model = kind().fit(data.X, data.y)
    assert model.converged_
    assert model.objective_value_ == pytest.approx(
        optimum, rel=1e-6 if kind is PairwiseHinge else 1e-8
    )
    if test_auc:
        found = roc_auc(data.y_test, model.decision_function(data.X_test))
        assert found == pytest.approx(test_auc, abs=5e-5)


@pytest.mark.parametrize("kind", BY_CVXPY)
@pytest.mark.parametrize("seed", range(8))
def test_weighted_fits_match_cvxpy(kind, seed):
    rng = np.random.default_rng(seed)
    width, l2 = [3, 3, 8, 40][seed % 4], 10.0 ** rng.integers(-4, 1)
    X, y = rng.normal(size=(24, width)).round(seed % 2), np.arange(24) < 9
    weights = rng.uniform(0.2, 3, 24)
    pair_weights = np.outer(weights[y], weights[~y]).ravel()
    coef = cp.Variable(width)
    losses = BY_CVXPY[kind]((X[y, None] - X[~y]).reshape(-1, width) @ coef)
    objective = pair_weights / pair_weights.sum() @ losses + l2 / 2 * cp.sum_squares(coef)
    optimum = cp.Problem(cp.Minimize(objective)).solve(cp.CLARABEL)

    model = kind(l2).fit(X, y, weights)
    coef.value = model.coef_[0]
    assert model.converged_
    assert model.objective_value_ == pytest.approx(objective.value, rel=1e-9)
    assert model.objective_value_ == pytest.approx(optimum, rel=2e-6, abs=2e-8)
    if kind is PairwiseHinge:
        assert model.objective_value_ - model.duality_gap_ <= optimum + 1e-9
        assert model.duality_gap_ <= 1e-6 * model.objective_value_


@pytest.mark.parametrize("kind", BY_CVXPY)
def test_sparse_and_sampled_starts_reach_the_same_minimum(kind, reference, monkeypatch):
    data = reference("credit")
    expected = pytest.approx(kind().fit(data.X, data.y).objective_value_, rel=1e-6)
    assert kind().fit(sparse.csr_array(data.X), data.y).objective_value_ == expected
    monkeypatch.setattr(problem, "SAMPLE_FROM", 10_000)
    assert kind().fit(data.X, data.y).objective_value_ == expected


@pytest.mark.parametrize("kind", BY_CVXPY)
@pytest.mark.parametrize(
    ("n_rows", "l2"), [(800, 0.03), pytest.param(3000, 1e-3, marks=pytest.mark.long)]
)
def test_fifty_thousand_sparse_columns_stay_sparse(n_rows, l2, kind):
    rng = np.random.default_rng(0)
    X = sparse.random_array((n_rows, 50_000), density=5e-4, format="csr", rng=rng)
    y = X @ rng.normal(size=50_000) > 0.5
    kind().fit(X[:50], y[:50])
    tracemalloc.start()
    model = kind(l2).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.converged_
    assert roc_auc(y, model.decision_function(X)) > 0.99
    assert peak < X.shape[0] * X.shape[1]  # An eighth of the dense table.


@pytest.mark.parametrize("scale", [1, 1e5])
def test_a_hard_margin_is_certified(scale):
    X = np.random.default_rng(0).normal(size=(300, 5)) * scale
    model = PairwiseHinge(1e-9).fit(X, X[:, 0] > 0)
    assert model.converged_
    assert roc_auc(X[:, 0] > 0, model.decision_function(X)) == 1


def test_no_penalty(reference):
    iris = reference("iris")
    assert np.isfinite(PairwiseLogistic(0).fit(iris.X, np.arange(150) < 50).coef_).all()
    with pytest.raises(ValueError, match="l2 must be a finite number above 0"):
        PairwiseHinge(0).fit(iris.X, iris.y)
