"""Each field's own measure, against scikit-learn and against its definition written out."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, ndcg_score, roc_auc_score, roc_curve

import aucopt
from aucopt.core.errors import InputError
from aucopt.metrics.choice import as_metric
from aucopt.pairs.target import BinaryTarget, CensoredTarget

seeded = lambda test: settings(max_examples=25, derandomize=True, deadline=None)(  # noqa: E731
    given(st.integers(0, 10**6))(test)
)


def drawn(seed, n=60):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 3 == 0
    return rng, y, (rng.normal(size=n) + y).round(seed % 3), rng.random(n) + 0.1


def value(metric, target, scores, weights=None):
    return as_metric(metric)(target, scores, weights)


@seeded
def test_recall_and_the_two_way_area(seed):
    rng, y, scores, weights = drawn(seed)
    fpr, tpr, _ = roc_curve(y, scores, sample_weight=weights, drop_intermediate=False)
    end, floor = rng.uniform(0.02, 0.9, 2)
    recall = value({"name": "recall_at_fpr", "max_fpr": end}, BinaryTarget(y), scores, weights)
    assert recall == pytest.approx(tpr[fpr <= end].max())
    fpr, tpr, _ = roc_curve(y, scores)
    grid = (np.arange(100_000) + 0.5) / 100_000 * end
    area = np.maximum(np.interp(grid, fpr, tpr) - floor, 0).mean() * end
    assert aucopt.partial_auc(y, scores, end, min_tpr=floor) == pytest.approx(area, abs=2e-5)
    for ranking, level in ((0 * scores, 0.5), (y, 1)):
        found = aucopt.partial_auc(y, ranking, end, min_tpr=floor, standardized=True)
        assert found == pytest.approx(level)


def test_a_rate_that_is_met_exactly_is_allowed():
    y, scores = np.arange(110) >= 100, np.append(np.arange(100), np.full(10, 70.5))
    assert value({"name": "recall_at_fpr", "max_fpr": 0.29}, BinaryTarget(y), scores) == 1


@seeded
def test_ndcg_is_scikit_learns(seed):
    rng, _, scores, _ = drawn(seed, 240)
    gains, group = rng.choice([0, 0, 0, 1 + seed % 2, 5], 240), np.arange(240) // 6
    weights, k = rng.random(40) + 0.1, [None, 1, 3, 9][seed % 4]
    theirs = ndcg_score(gains.reshape(-1, 6), scores.reshape(-1, 6), k=k, sample_weight=weights)
    ours = aucopt.interval(
        gains, scores, {"name": "ndcg", "k": k}, within=group, sample_weight=weights[group]
    )
    assert ours.value == pytest.approx(theirs)


def test_two_gains_stay_gains():
    gains, scores = 1 + 2 * (np.arange(40) % 2), np.arange(40.0) % 7
    assert aucopt.interval(gains, scores, "ndcg").value == pytest.approx(
        ndcg_score([gains], [scores])
    )


@seeded
def test_ties_at_the_cut_count_by_their_share(seed):
    rng = np.random.default_rng(seed)
    y, scores, k = rng.random(6) < 0.5, rng.integers(0, 3, 6) * 1.0, 1 + seed % 8
    orders = [sorted(order, key=lambda i: -scores[i]) for order in permutations(range(6))]
    right = np.mean([y[order[:k]].sum() / k for order in orders])
    assert value({"name": "precision_at_k", "k": k}, BinaryTarget(y), scores) == pytest.approx(
        right
    )


def times(seed, n=50):
    rng, _, scores, weights = drawn(seed, n)
    moments = (rng.exponential(5, n) * np.exp(-scores / 2) + 1).round(seed % 2)
    return CensoredTarget(moments, rng.random(n) < 0.7), scores, weights


def followed_beyond(target, weights):
    t, event = target.times, target.event
    steps = {
        s: weights[t > s].sum() / weights[(t > s) | ((t == s) & ~event)].sum()
        for s in t[t < t.max()]
    }
    return np.array([np.prod([step for s, step in steps.items() if s <= own]) for own in t])


@seeded
def test_unos_c_and_the_auc_at_a_time(seed):
    target, scores, weights = times(seed)
    t, event, G = target.times, target.event, followed_beyond(target, weights)
    won = (np.sign(scores[:, None] - scores) + 1) / 2
    pairs = (t[:, None] < t) | ((t[:, None] == t) & ~event)
    mass = pairs * (weights * event * (t < 6) / G**2)[:, None] * weights
    found = value({"name": "uno", "tau": 6}, target, scores, weights)
    assert found == pytest.approx((mass * won).sum() / mass.sum())
    early = event & (t <= 4)
    right = roc_auc_score(early, scores, sample_weight=weights * (early / G + (t > 4)))
    assert value({"name": "auc_at", "horizon": 4}, target, scores, weights) == pytest.approx(right)


def test_the_values_of_scikit_survival_and_r(root):
    folder = root / "tests/fixtures/horizon"
    rows, peers = (
        pd.read_csv(folder / "gbsg.csv"),
        pd.read_csv(folder / "peers.csv", index_col=0).value,
    )

    def found(metric):
        return aucopt.interval(rows.time, rows.nodes, metric, event=rows.event)

    uno = found({"name": "uno", "tau": 1826})
    assert uno.value == pytest.approx(peers["sksurv uno"], abs=1e-12)
    assert uno.value == pytest.approx(peers["R uno"], abs=1e-4)
    assert uno.variance == pytest.approx(peers["R uno variance"], rel=0.05)
    assert found({"name": "auc_at", "horizon": 1826}).value == pytest.approx(peers["sksurv auc"])
    classes, weights = CensoredTarget(
        rows.time.values * 1.0, rows.event.values == 1, 1826
    ).as_classes(None)
    assert np.average(classes.positive, weights=weights) == pytest.approx(peers["R risk"])


@pytest.mark.parametrize("within", [None, np.arange(50) % 2])
@pytest.mark.parametrize("metric", [{"name": "uno", "tau": 6}, {"name": "auc_at", "horizon": 4}])
def test_influences_allow_for_the_censoring_curve(metric, within):
    target, scores, weights = times(2)
    target = CensoredTarget(target.times, target.event, within=within)
    nudged = [value(metric, target, scores, weights * (1 + 1e-6 * row)) for row in np.eye(50)]
    slopes = (np.array(nudged) - value(metric, target, scores, weights)) / 1e-6
    np.testing.assert_allclose(
        as_metric(metric).influences(target, scores, weights), slopes, atol=1e-6
    )


def test_auc_gets_delongs_interval_and_test():
    _, y, scores, other = drawn(2, 300)
    ours, theirs = (
        aucopt.interval(y, scores, "auc", level=0.9),
        aucopt.delong_interval(y, scores, 0.9),
    )
    assert (ours.low, ours.high) == pytest.approx((theirs.low, theirs.high))
    assert aucopt.paired_test(y, scores, other, "auc") == aucopt.delong_test(y, scores, other)


@pytest.mark.parametrize("name", ["recall_at_fpr", "precision_at_k", "ndcg", "average_precision"])
def test_clusters_of_copies_add_no_certainty(name):
    _, y, scores, _ = drawn(2, 300)
    once, thrice = (
        {"name": name} | ({"k": k} if name in ("precision_at_k", "ndcg") else {}) for k in (30, 90)
    )
    single = aucopt.interval(y, scores, once)
    copied = aucopt.interval(y.repeat(3), scores.repeat(3), thrice, cluster=np.arange(900) // 3)
    assert copied.variance == pytest.approx(single.variance, rel=0.2)


def test_a_perfect_top_still_has_an_interval():
    _, y, _, _ = drawn(0, 300)
    found = aucopt.interval(y, y + np.arange(300) / 1e3, "precision_at_k")
    assert (found.low, found.high) == pytest.approx(
        (0.7225, 1), abs=1e-3
    )  # Wilson's, for 10 of 10.


@pytest.mark.parametrize(
    ("metric", "has_event", "message"),
    [
        ("uno", False, "for censored times"),
        ("ndcg", True, "two classes or grades"),
        ("auc_at", True, "needs a horizon"),
        ({"name": "auc_at", "horizon": 99}, True, "no row that is followed up to the horizon, 99"),
        ({"name": "auc_at", "horizon": 0.1}, True, "no event by the horizon"),
        ({"name": "uno", "tau": 0.1}, True, "later tau"),
        ({"name": "ndcg", "max_fpr": 0.1}, False, "no setting metric.max_fpr"),
        ({"name": "precision_at_k", "k": 0.5}, False, "whole number"),
        ({"k": 3}, False, "A metric is a name"),
    ],
)
def test_what_cannot_be_measured_is_named(metric, has_event, message):
    target, scores, _ = times(0)
    y, event = (target.times, target.event) if has_event else (target.event, None)
    with pytest.raises(InputError, match=message):
        aucopt.interval(y, scores, metric, event=event)


def test_durations_count_in_days():
    target, scores, _ = times(2, 200)
    found = [
        aucopt.interval(y, scores, {"name": "auc_at", "horizon": 450}, event=target.event)
        for y in (100 * target.times, pd.to_timedelta(100 * target.times, "D").as_unit("ns"))
    ]
    assert found[0] == found[1]


@seeded
def test_a_curve_within_groups_is_the_mean_of_theirs(seed):
    rng, y, scores, weights = drawn(seed, 400)
    group = rng.integers(50, size=400)
    paired = [group == g for g in set(group) if 0 < y[group == g].mean() < 1]
    each = [average_precision_score(y[g], scores[g], sample_weight=weights[g]) for g in paired]
    shares = np.array([weights[g].sum() for g in paired])
    found = aucopt.interval(y, scores, "average_precision", within=group, sample_weight=weights)
    assert found.value == pytest.approx(np.average(each, weights=shares))
    moved = shares / shares.sum() * (np.array(each) - found.value)
    assert found.variance == pytest.approx(moved @ moved, rel=0.03)
