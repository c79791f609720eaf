"""Changes to a table that must not change the fit, and fits that must not claim too much."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_info, threadpool_limits

import aucopt
from aucopt.solvers.pointwise import logistic_regression

CONVEX = [
    aucopt.PairwiseHinge,
    aucopt.PairwiseLogistic,
    aucopt.PairwiseSquared,
    aucopt.PairwiseSquaredHinge,
]
SEEDS = st.integers(0, 10**6)


def table(seed, n=80, width=3):
    """Multiples of 1/64, which any of the offsets below leaves exact."""
    rng = np.random.default_rng(seed)
    X = np.round(64 * rng.normal(size=(n, width))) / 64 * (rng.random((n, width)) < 0.8)
    noisy = X @ rng.normal(size=width) + rng.logistic(size=n)
    return X, noisy > np.quantile(noisy, 0.7)


def train_auc(model, X, y):
    return aucopt.roc_auc(y, model.fit(X, y).decision_function(X))


@settings(max_examples=8)
@given(seed=SEEDS, offset=st.sampled_from([0, 40, 1e4, 1.7e9]), store=st.booleans())
def test_a_shift_or_sparse_storage_leaves_the_optimum_alone(estimator, seed, offset, store):
    X, y = table(seed)
    shifted = X + np.array([offset, 0, 0])
    plain = estimator().fit(X, y)
    moved = estimator().fit(sparse.csr_array(shifted) if store else shifted, y)
    assert moved.converged_ == plain.converged_
    assert moved.coef_ == pytest.approx(plain.coef_, abs=5e-3 * np.abs(plain.coef_).max())


@pytest.mark.parametrize("kind", [*CONVEX, partial(aucopt.SampledPairs, "all")])
@settings(max_examples=8)
@given(seed=SEEDS, order=st.permutations([0, 1, 2]))
def test_convex_fits_follow_negated_and_reordered_columns(kind, seed, order):
    X, y = table(seed)
    signs = np.array([-1, 1, -1])
    expected = (kind().fit(X, y).coef_ * signs)[:, order]
    assert kind().fit((X * signs)[:, order], y).coef_ == pytest.approx(expected, abs=5e-3)


def stamps(n=400, span=3e7):
    """The signal lies in the short time between two timestamps, and in `b`."""
    rng = np.random.default_rng(0)
    start, wait, b = 1.7e9 + rng.uniform(0, span, n).round(), rng.normal(size=n), rng.normal(size=n)
    return np.c_[start, start + 5 + wait, b], 2 * wait + b + rng.logistic(size=n) > 0


@pytest.mark.parametrize("kind", CONVEX)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("n", "padding"), [(400, 0), (400, 600), pytest.param(520, 600, marks=pytest.mark.long)]
)
def test_timestamps_in_a_wide_sparse_table(kind, n, padding):
    X, y = stamps(n, span=1e5)
    noise = sparse.random_array((len(y), padding), density=0.01, rng=np.random.default_rng(0))
    stored = sparse.hstack([X, noise], format="csr")
    expected = kind().fit(stored.toarray() - np.pad(X[0], (0, padding)), y)
    found = kind().fit(stored, y)
    assert found.converged_ or kind is aucopt.PairwiseHinge  # Rounding can defeat its proof.
    assert found.objective_value_ == pytest.approx(expected.objective_value_, rel=2e-6)


@pytest.mark.parametrize("kind", [*CONVEX, partial(aucopt.AUCSearch, effort=0.05)])
def test_a_signal_in_the_difference_of_nearly_equal_columns(kind):
    X, y = stamps()
    best = train_auc(LogisticRegression(), np.c_[X[:, 1] - X[:, 0], X[:, 2]], y)
    assert train_auc(kind(), X, y) > best - 0.003


@settings(max_examples=150)
@given(seed=SEEDS, kinds=st.lists(st.sampled_from("bncl"), min_size=1, max_size=3))
def test_nelder_mead_keeps_up_with_logistic_regression_on_few_columns(seed, kinds):
    rng = np.random.default_rng(seed)
    draws = {
        "b": lambda: rng.random(150) < rng.uniform(0.1, 0.9),
        "n": lambda: rng.normal(size=150),
        "c": lambda: rng.poisson(1.5, 150),
        "l": lambda: rng.lognormal(8, 1, 150),
    }
    X = np.column_stack([draws[kind]() for kind in kinds]).astype(float)
    standard = (X - X.mean(0)) / X.std(0)
    y = standard @ rng.normal(size=len(kinds)) + rng.logistic(size=150) > 0.5
    rival = train_auc(LogisticRegression(C=1e6), standard, y)
    for features in (X, standard):
        assert train_auc(aucopt.NelderMeadAUC(), features, y) > rival - 0.01


def test_sampled_pairs_on_unscaled_columns():
    X, y = table(0, 2000, 4)
    X = X * [1e5, 1, 1, 100]
    sampled = aucopt.SampledPairs()
    assert train_auc(sampled, X, y) > train_auc(aucopt.PairwiseHinge(), X, y) - 0.002
    assert sampled.converged_


@pytest.mark.parametrize("scale", [1, 1e4])
def test_sampled_pairs_on_a_wide_table_reach_the_hinge_of_all_pairs(scale):
    X, y = table(0, 50)
    noise = sparse.random_array((50, 600), density=0.002, rng=np.random.default_rng(0))
    X = sparse.hstack([X * [scale, 1, 1], noise], format="csr")
    sampled = aucopt.SampledPairs("all", 0.1).fit(X, y)
    assert sampled.converged_
    assert sampled.coef_ == pytest.approx(aucopt.PairwiseHinge(0.1).fit(X, y).coef_, abs=3e-3)


def test_searches_in_threads_give_blas_its_threads_back():
    X, y = table(0)
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as pool:
        before = [library["num_threads"] for library in threadpool_info()]
        efforts = [0.01, 0.03, 0.02, 0.05] * 2
        list(pool.map(lambda effort: aucopt.AUCSearch(effort=effort).fit(X, y), efforts))
        assert 2 in before
        assert [library["num_threads"] for library in threadpool_info()] == before


def test_the_small_logistic_regression_is_scikit_learns():
    X, y = table(1)
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y))
    coef, intercept = logistic_regression(X + 50, y, weights, l2=0)
    expected = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    expected.fit(X + 50, y, weights)
    assert [*coef, intercept] == pytest.approx([*expected.coef_[0], *expected.intercept_], rel=1e-6)
