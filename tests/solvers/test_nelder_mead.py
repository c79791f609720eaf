import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning

from aucopt import NelderMeadAUC, roc_auc
from aucopt.solvers.nelder_mead import nelder_mead
from aucopt.solvers.result import Stop
from aucopt.solvers.simplex_search import PairCounter
from experiments.objectives.julia_post import line_error, rosenbrock


@pytest.mark.parametrize(
    ("function", "minimizer", "counts"),
    [
        (rosenbrock, [0.9999634355313174, 0.9999315506115275], (60, 117)),
        (line_error, [2.9999608123909227, 10.000056862432896], (61, 121)),
    ],
)
def test_the_posts_toy_runs(function, minimizer, counts):
    result = nelder_mead(function, np.zeros(2))
    assert result.point == pytest.approx(minimizer, abs=1e-10)
    assert (result.iterations, result.calls) == counts


def test_the_posts_iris_run(reference):
    iris = reference("iris")
    model = NelderMeadAUC().fit(iris.X, iris.y)
    assert (model.n_iter_, model.n_calls_, model.trace_[-1]["value"]) == (94, 238, -4156)
    assert roc_auc(iris.y, model.decision_function(iris.X)) == 0.8312
    expected = [
        0.026882886501955,
        -0.00410745436979665,
        -0.02154489123661171,
        0.06110396759240249,
        -0.0566439567270484,
    ]
    assert model.minimizer_ == pytest.approx(expected, abs=1e-12)


def test_the_cap_is_not_convergence_and_restarts_go_on(reference):
    iris = reference("iris")
    with pytest.warns(ConvergenceWarning, match="iteration cap"):
        capped, restarted = (
            NelderMeadAUC(max_iter=5, restarts=count).fit(iris.X, iris.y) for count in (0, 3)
        )
    assert (capped.converged_, capped.n_iter_) == (False, 5)
    assert restarted.trace_[-1]["value"] < capped.trace_[-1]["value"]


def test_a_simplex_that_collapses_on_noise_has_converged():
    rng = np.random.default_rng(0)
    assert nelder_mead(lambda _: rng.random(), np.ones(2)).stop is Stop.SIMPLEX_COLLAPSED


@given(st.integers(0, 10**6), st.integers(2, 900), st.sampled_from([0, 1, 9]), st.booleans())
def test_pair_counter_equals_brute_force(seed, n, decimals, weighted):
    rng = np.random.default_rng(seed)
    X = rng.standard_cauchy((n, 1)).round(decimals) ** 3
    y = np.append([True, False], rng.random(n - 2) < rng.random())
    weights = rng.integers(1, 4, n) * 1.0 if weighted else np.ones(n)
    count = PairCounter(X, y, weights if weighted else None)
    for coef in (-1.0, 0.0):
        margins = coef * (X[y] - X[~y].T)
        credit = (margins > 0) + 0.25 * (margins == 0)
        expected = np.average(credit, weights=np.outer(weights[y], weights[~y]))
        assert count(np.array([coef]), 0.25) / count(np.zeros(1), 1) == pytest.approx(
            expected, abs=1e-13
        )
