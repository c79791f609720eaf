"""Both sources of noise, in the one function behind every interval."""

import by_hand
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from noise import signal, study_of
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.tree import DecisionTreeClassifier

import aucopt
from aucopt.metrics.builtin import AUC
from aucopt.metrics.measures.average_precision import AveragePrecision
from aucopt.metrics.measures.partial_auc import PartialAuc
from aucopt.metrics.scored import Scores
from aucopt.pairs.target import BinaryTarget, CensoredTarget, OrderedTarget
from aucopt.statistics.changes import fall
from aucopt.statistics.intervals import tested as estimated
from aucopt.statistics.trials import Trial

Y = np.arange(300) % 3 == 0


class Own(aucopt.Metric):
    """The AUC as a user would write it, with no formula for its variance or its influences."""

    def __call__(self, target, scores, weights):
        return AUC(target, scores, weights)


@given(
    st.integers(0, 1000),
    st.sampled_from(["auc", "partial", "precision", "within", "ordered", "censored"]),
)
def test_influences_are_derivatives_by_the_weights(seed, name):
    rng = np.random.default_rng(seed)
    y, grades, within = np.arange(40) % 3 == 0, 1.0 * rng.integers(5, size=40), np.arange(40) // 10
    target = {
        "within": BinaryTarget(y, within=within),
        "ordered": OrderedTarget(grades),
        "censored": CensoredTarget(grades, y),
    }.get(name, BinaryTarget(y))
    metric = {"partial": PartialAuc(0.37), "precision": AveragePrecision()}.get(name, AUC)
    scores, weights, step = (
        1.0 * rng.integers(9, size=40) + y,
        rng.random(40) + 0.5,
        rng.normal(size=40),
    )
    up, down = (metric(target, scores, weights * (1 + size * step)) for size in (1e-6, -1e-6))
    assert metric.influences(target, scores, weights) @ step == pytest.approx(
        (up - down) / 2e-6, abs=1e-6
    )


def seeded_runs(rng, n_seeds, spread=0.15):
    shared = rng.normal(size=300)
    return [
        pd.DataFrame({"objective": name, "seed": seed, "row": range(300), "label": 1 * Y}).assign(
            score=Y * rng.normal(1.2, spread) + shared + 0.2 * rng.normal(size=300)
        )
        for name in "AB"
        for seed in range(n_seeds)
    ]


def test_seeds_on_one_test_set():
    runs = [
        run.assign(weight=1 + run.row % 4, group=run.row // 5)
        for run in seeded_runs(np.random.default_rng(0), 5)
    ]
    study = aucopt.compare_scores(pd.concat(runs), baseline="A")
    row = study.summary().set_index("objective").loc["B"]
    assert list(row[["difference", "low", "high", "p_value"]]) == pytest.approx(
        by_hand.interval(runs[5:], runs[:5])
    )
    assert list(row[["test_auc", "test_low", "test_high"]]) == pytest.approx(
        by_hand.interval(runs[5:])[:3]
    )
    assert (row.runs, row.splits, row.test) == (5, 1, "t-test over seeds and test rows")
    assert "one seed" not in study.finding
    assert (
        "one seed of B and A" in aucopt.compare_scores(pd.concat(runs[::5]), baseline="A").finding
    )


@pytest.mark.parametrize(("n_seeds", "is_paired"), [(2, True), (3, True), (5, True), (5, False)])
def test_a_recipe_seldom_beats_itself(n_seeds, is_paired):
    rng, alarms = np.random.default_rng(1), 0
    for _ in range(400):
        strengths, shared = rng.normal(1.2, 0.15, (2, n_seeds)), rng.normal(size=300)
        sides = [
            [Scores(np.arange(300), BinaryTarget(Y), shared + s * Y) for s in own]
            for own in strengths
        ]
        alarms += estimated(AUC, [Trial(*sides, is_paired)]).estimate.p_value < 0.05
    assert alarms <= 28


def test_a_metric_without_influences_is_bootstrapped_to_the_same_width():
    scores = pd.concat(seeded_runs(np.random.default_rng(2), 4, spread=0))
    widths = [
        aucopt.compare_scores(scores, baseline="A", metric=metric)
        .summary()
        .eval("high - low")
        .max()
        for metric in (None, Own())
    ]
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


def test_a_loss_on_every_split_is_found_with_few_training_rows():
    split = StratifiedShuffleSplit(12, train_size=60, test_size=240, random_state=0)
    study = study_of(
        signal(600), {"logistic": "logistic", "tree": DecisionTreeClassifier()}, split=split
    )
    runs = {
        name: [run for _, run in study.scores(name, part="test").groupby("fold")]
        for name in ("tree", "logistic")
    }
    row = study.summary().set_index("objective").loc["tree"]
    assert list(row[["difference", "low", "high", "p_value"]]) == pytest.approx(
        by_hand.interval(*runs.values(), 4)
    )
    assert row.verdict == "worse"


def test_splits_that_happen_to_agree_are_not_equivalent():
    a, b = np.random.default_rng(3).normal(size=(2, 100))
    lines = [
        pd.DataFrame(
            {
                "objective": name,
                "fold": fold,
                "row": np.arange(200) + 200 * fold,
                "label": np.repeat([0, 1], 100),
                "score": np.append(low, high + 1),
            }
        )
        for name, (low, high) in {"A": (a, b), "B": (b[::-1], a)}.items()
        for fold in range(3)
    ]
    row = (
        aucopt.compare_scores(pd.concat(lines), baseline="A")
        .summary()
        .set_index("objective")
        .loc["B"]
    )
    assert [row.low, row.high] == pytest.approx(by_hand.interval(lines[3:], lines[:3], 0.5)[1:3])
    assert row.high - row.low > 0.05


def test_intervals_stay_inside_what_is_possible():
    noise, target = np.random.default_rng(4).normal(size=300), BinaryTarget(Y)
    parts = [
        [Scores(np.arange(300) + 300 * k, target, noise + s * Y)]
        for k in range(2)
        for s in (9 - 18 * k, 0)
    ]
    gain = estimated(AUC, [Trial(parts[0], parts[1]), Trial(parts[2], parts[3])], 0.3).estimate
    level = estimated(AUC, [Trial(parts[0]), Trial(parts[2])], 0.3).estimate
    assert (gain.low, gain.high, level.low, level.high) == (-1, 1, 0, 1)


def test_a_group_that_is_drawn_twice_is_two_groups():
    sizes, users = set(), np.arange(300) // 6

    class Watching(aucopt.Metric):
        def __call__(self, target, scores, weights):
            sizes.update(np.bincount(target.within))
            return scores.mean()

    Watching().variance(BinaryTarget(Y, within=users), 1.0 * users, None, users // 2)
    assert sizes == {6}


def test_a_slight_further_dip_does_not_move_the_date_of_a_fall():
    rng, period = np.random.default_rng(5), np.arange(20_000) // 5000
    y = rng.random(20_000) < 0.3
    scores = rng.normal(size=20_000) + y * np.array([1.5, 1.5, 0.2, 0])[period]
    assert (
        fall(AUC, [[Scores(np.arange(20_000), BinaryTarget(y), scores, period=period)]]).period == 2
    )


@pytest.mark.parametrize("start", [3, 6, 9, None])
def test_a_fall_is_dated(start):
    rng, period = np.random.default_rng(5), np.arange(3000) // 300
    y = rng.random(3000) < 0.3
    scores = rng.normal(size=3000) + 1.5 * y * (period < (start or 10))
    found = fall(AUC, [[Scores(np.arange(3000), BinaryTarget(y), scores, period=period)]])
    assert (found and found.period) == start


def test_a_dip_that_is_over_is_no_fall():
    rng, period = np.random.default_rng(5), np.arange(3000) // 500
    y = rng.random(3000) < 0.3
    scores = rng.normal(size=3000) + 2 * y * ~np.isin(period, [3, 4])
    assert fall(AUC, [[Scores(np.arange(3000), BinaryTarget(y), scores, period=period)]]) is None
