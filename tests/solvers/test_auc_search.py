import numpy as np
import pytest
from brute_pairs import drawn_table, pair_shares
from hypothesis import given, settings
from hypothesis import strategies as st

from aucopt import AUCSearch, ConcordanceRanker, roc_auc
from aucopt.solvers import planar
from aucopt.solvers.line_sweep import LineSweep
from aucopt.solvers.search_rows import TwoClassRows
from aucopt.solvers.smooth_auc import SmoothAuc

POINTS = st.lists(
    st.tuples(st.integers(-4, 4), st.integers(-4, 4), st.integers(1, 3)), min_size=1, max_size=9
)


def exhaustive(pos, neg):
    """In integers: every direction that ties a pair, and those just either side of it."""
    differences = (pos[:, None, :2] - neg[:, :2]).reshape(-1, 2)
    normals = differences[:, ::-1] * [1, -1]
    directions = np.vstack([a * normals + b * differences for a in (999, -999) for b in (-1, 0, 1)])
    credit = (np.sign(directions @ differences.T) + 1) / 2
    return np.average(credit, axis=1, weights=np.outer(pos[:, 2], neg[:, 2]).ravel()).max()


@settings(max_examples=300)
@given(POINTS, POINTS, st.sampled_from([(1, 1), (0.1, 0.3), (1e-6, 1e6 / 7)]))
def test_two_features_give_the_proven_optimum(pos, neg, scale):
    rows = np.array(pos + neg)
    X, y, weights = (rows[:, :2] + 0.7) * scale, np.arange(len(rows)) < len(pos), rows[:, 2]
    model = AUCSearch().fit(X, y, weights)
    assert model.proven_optimal_
    found = roc_auc(y, model.decision_function(X), sample_weight=weights)
    assert found == pytest.approx(exhaustive(rows[y], rows[~y]), abs=1e-12)


@given(st.integers(0, 10**6), st.sampled_from([None, 0.6]), st.sampled_from([None, 3]))
def test_the_proof_holds_for_every_kind_of_pair(seed, events, groups):
    y, _, options = drawn_table(seed, 12, 4, events, groups, weighted=True)
    X, shares = np.random.default_rng(seed).integers(-4, 5, (12, 2)), pair_shares(y, **options)
    if shares is None:
        return
    differences = (X[:, None] - X).reshape(-1, 2)
    normals = differences[:, ::-1] * [1, -1]
    directions = np.vstack([999 * normals + side * differences for side in (-1, 0, 1)])
    best = ((np.sign(directions @ differences.T) + 1) / 2 @ shares.ravel()).max()
    model = ConcordanceRanker("zero_one", average=options.pop("average")).fit(X, y, **options)
    assert model.proven_optimal_
    assert model.score(X, y, **options) == pytest.approx(best, abs=1e-12)


def test_past_the_size_limit_nothing_is_proven(reference, monkeypatch):
    iris = reference("iris")
    monkeypatch.setattr(planar, "MAX_PAIRS", 100)
    assert not AUCSearch(effort=0.02).fit(iris.X[:, :2], iris.y).proven_optimal_


@pytest.mark.parametrize(
    ("name", "target"), [("iris", 0.8330), ("credit", 0.7643), ("credit_full", 0.7811)]
)
@pytest.mark.slow
def test_reaches_the_best_known_auc(name, target, reference):
    data = reference(name)
    model = AUCSearch().fit(data.X, data.y)
    assert roc_auc(data.y, model.decision_function(data.X)) >= target
    assert not model.proven_optimal_


def test_a_seed_fixes_the_answer(reference):
    iris = reference("iris")
    fits = [AUCSearch(effort=0.1, random_state=s).fit(iris.X, iris.y).coef_ for s in (1, 1, 2)]
    assert np.array_equal(fits[0], fits[1])
    assert not np.array_equal(fits[0], fits[2])


@given(st.integers(0, 10**6))
def test_the_line_sweep_beats_a_fine_grid(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(25) < 9
    scores, rate = rng.normal(size=(2, 25))
    step, _ = LineSweep(TwoClassRows(np.arange(25.0)[:, None], y, None), 10_000).best_step(
        scores, rate, 1.0
    )
    grid = max(roc_auc(y, scores + t * rate) for t in np.linspace(-1, 1, 200))
    assert roc_auc(y, scores + step * rate) >= grid


def test_the_smoothed_auc_and_its_gradient():
    rng = np.random.default_rng(0)
    X, y, coef = rng.normal(size=(60, 3)).round(), np.arange(60) < 20, rng.normal(size=3)

    def by_pairs(w):
        z = ((X @ w)[y, None] - (X @ w)[~y]) / (0.2 * np.linalg.norm(w))
        return np.mean(0.5 + np.sign(z) * (1 - np.exp(-np.abs(z))) / 2)

    rows = TwoClassRows(X, y, None)
    value, gradient = SmoothAuc(rows.X, rows)(coef, 0.2)
    assert value == pytest.approx(by_pairs(coef), abs=1e-12)
    slopes = [(by_pairs(coef + h) - by_pairs(coef - h)) / 2e-6 for h in 1e-6 * np.eye(3)]
    assert gradient == pytest.approx(slopes, abs=1e-7)


def test_with_many_pairs_the_search_ends_when_its_rounds_stop_gaining():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(7000, 3))
    y = X[:, 0] + X[:, 1] + rng.normal(size=7000) > 0
    best = [step["value"] for step in AUCSearch(effort=0.5).fit(X, y).trace_]
    # Half the effort waits for four rounds, and the round before those had still gained.
    assert best[-1] - best[-5] <= 1e-5
    assert len(best) == 5 or best[-5] - best[max(len(best) - 9, 0)] > 1e-5
    with_fewer_pairs = AUCSearch(effort=0.5).fit(X[:6000], y[:6000]).trace_
    assert len(with_fewer_pairs) > 2 * len(best)
