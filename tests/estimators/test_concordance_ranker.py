import cvxpy as cp
import numpy as np
import pytest
import sklearn
from brute_pairs import pair_shares
from scipy import optimize, sparse
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import aucopt
from aucopt import ConcordanceRanker

rng = np.random.default_rng(0)
X = rng.normal(size=(90, 4)) * [1, 3, 0.5, 1]
TRUTH = X @ [1, -0.3, 0, 0.2] + rng.normal(size=90)
GROUPS, WEIGHTS = rng.integers(9, size=90), rng.choice([0, 0.5, 1, 3], 90)
KINDS = {
    "grouped": (TRUTH > 0, {"within": GROUPS}),
    "ordered": (TRUTH.round(), {"sample_weight": WEIGHTS}),
    "censored": (np.exp(-TRUTH).round(1), {"event": rng.random(90) < 0.6, "within": GROUPS % 2}),
}
FORMULAS = {
    "logistic": lambda m: cp.logistic(-m),
    "squared_hinge": lambda m: cp.square(cp.pos(1 - m)),
    "squared": lambda m: cp.square(1 - m),
    "hinge": lambda m: cp.pos(1 - m),
}


def differences(y, options):
    shares = pair_shares(y, **options)
    i, j = np.nonzero(shares)
    return X[i] - X[j], shares[i, j]


@parametrize_with_checks([ConcordanceRanker()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("loss", "l1", "signs"),
    [
        *((loss, 0, None) for loss in FORMULAS),
        ("logistic", 0.03, [1, 1, 0, 0]),
        ("hinge", 0.03, None),
    ],
)
def test_convex_fits_reach_the_optimum(kind, loss, l1, signs):
    y, options = KINDS[kind]
    rows, shares = differences(y, options)
    w = cp.Variable(4)
    objective = shares @ FORMULAS[loss](rows @ w) + 0.005 * cp.sum_squares(w) + l1 * cp.norm1(w)
    best = cp.Problem(cp.Minimize(objective), [cp.multiply(signs or [0] * 4, w) >= 0]).solve()
    model = ConcordanceRanker(loss, 0.01, l1, signs).fit(X, y, **options)
    w.value = model.coef_
    assert model.converged_
    assert objective.value == pytest.approx(model.objective_value_, rel=1e-8)
    assert model.objective_value_ <= best * (1 + 1e-6)
    if loss == "hinge" and not l1:
        assert (
            model.objective_value_ - best * (1 + 1e-8) <= model.duality_gap_ <= 1e-6 * best * 1.01
        )
    if loss == "squared_hinge":
        wide = sparse.hstack([X, sparse.csr_matrix((90, 600))], format="csr")
        assert ConcordanceRanker(loss, 0.01).fit(wide, y, **options).coef_[:4] == pytest.approx(
            model.coef_, abs=1e-4
        )


@pytest.mark.parametrize("kind", KINDS)
def test_a_formula_and_a_bounded_loss_end_at_a_minimum(kind):
    y, options = KINDS[kind]
    rows, shares = differences(y, options)
    for loss, formula in (("sigmoid", lambda m: 1 / (1 + np.exp(m))), (lambda m: np.exp(-m),) * 2):
        model = ConcordanceRanker(loss, 0.01).fit(X, y, **options)
        nearby = optimize.minimize(
            lambda w, f=formula: shares @ f(rows @ w) + 0.005 * w @ w, model.coef_
        )
        assert model.objective_value_ == pytest.approx(nearby.fun, rel=1e-6)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("search", ["line", "nelder_mead"])
def test_the_searches_find_the_best_direction_in_a_plane(kind, search):
    y, options = KINDS[kind]
    rows, shares = differences(y, options)
    angles = np.linspace(0, 2 * np.pi, 4000)
    best = (shares @ (rows[:, :2] @ [np.cos(angles), np.sin(angles)] > 0)).max()
    model = ConcordanceRanker("zero_one", search=search).fit(X[:, :2], y, **options)
    found = model.score(X[:, :2], y, **options)
    assert found == pytest.approx(1 - model.objective_value_)
    assert found >= ConcordanceRanker().fit(X[:, :2], y, **options).score(X[:, :2], y, **options)
    assert found >= best - (1e-12 if search == "line" else 0.02)


def test_event_and_within_are_routed():
    y, options = KINDS["censored"]
    folds = GroupKFold(3)
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), ConcordanceRanker())
        search = GridSearchCV(
            pipeline, {"concordanceranker__l2": [0.1]}, cv=folds, error_score="raise"
        )
        search.fit(X, y, groups=GROUPS, **options)
    expected = []
    for train, test in folds.split(X, y, GROUPS):
        scaled = StandardScaler().fit(X[train]).transform(X)
        model = ConcordanceRanker(l2=0.1).fit(
            scaled[train], y[train], **{k: v[train] for k, v in options.items()}
        )
        held = {k: v[test] for k, v in options.items()}
        expected.append(aucopt.concordance(y[test], model.predict(scaled[test]), **held).value)
    assert search.best_score_ == pytest.approx(np.mean(expected))


def test_a_structured_y_and_two_classes():
    y, options = KINDS["censored"]
    structured = np.rec.fromarrays([options["event"], y], names="status,days")
    expected = ConcordanceRanker().fit(X, y, event=options["event"]).coef_
    assert list(ConcordanceRanker().fit(X, structured).coef_) == list(expected)
    two = aucopt.PairwiseRanker().fit(X, TRUTH > 0).coef_[0]
    assert ConcordanceRanker().fit(X, TRUTH > 0, within=np.zeros(90)).coef_ == pytest.approx(
        two, abs=1e-4
    )


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
@pytest.mark.parametrize("groups", [1, 2000])
def test_starting_from_a_sample_changes_no_optimum(loss, groups, monkeypatch):
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(12_000, 2))
    given = {
        "y": (rows[:, 0] + rng.normal(size=12_000)).round(),
        "within": rng.integers(groups, size=12_000),
    }
    whole = ConcordanceRanker(loss).fit(rows, **given)
    monkeypatch.setattr("aucopt.solvers.problem.SAMPLE_FROM", 10_000)
    started = ConcordanceRanker(loss).fit(rows, **given)
    assert started.objective_value_ == pytest.approx(whole.objective_value_, rel=2e-6)
    assert started.trace_[0]["value"] < 0.9 * whole.trace_[0]["value"]
