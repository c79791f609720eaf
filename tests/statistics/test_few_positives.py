"""Intervals and tests allow for the bias, and the missing variance, of metrics with few hits."""

import by_hand
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import aucopt
from aucopt.metrics.bias import precision_of_other_rows
from aucopt.metrics.choice import as_metric
from aucopt.metrics.scored import Scores
from aucopt.pairs.many import ManyLabels
from aucopt.pairs.target import BinaryTarget
from aucopt.statistics import intervals
from aucopt.statistics.estimate import t_estimate

AP = "average_precision"
TWO_WAY = {"name": "partial_auc", "max_fpr": 0.3, "min_tpr": 0.5}


def rare_labels(rng, n_rows=400, n_labels=100, n_positives=8):
    return np.column_stack([rng.permutation(n_rows) < n_positives for _ in range(n_labels)])


def gain(metric, target, ours, theirs, weights=None):
    rows = np.arange(len(ours))
    sides = ([Scores(rows, target, scores, weights)] for scores in (ours, theirs))
    return intervals.tested(as_metric(metric), [intervals.Trial(*sides)]).estimate


@pytest.mark.parametrize("decimals", [0, 9])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("grouped", [False, True])
def test_precision_of_other_rows_matches_brute_force(decimals, weighted, grouped):
    rng = np.random.default_rng(1)
    y = rng.random(90) < 0.25
    scores = np.round(rng.normal(size=90) + 1.5 * y, decimals)
    weights = rng.integers(4, size=90) / 2 if weighted else np.ones(90)
    groups = 7 * rng.integers(30, size=90) if grouped else np.arange(90)
    found = precision_of_other_rows(
        y, scores, weights if weighted else None, groups if grouped else None
    )
    assert found == pytest.approx(by_hand.precision_of_other_rows(y, scores, weights, groups))


@pytest.mark.parametrize(("metric", "n_positives"), [(AP, 8), (TWO_WAY, 3)])
def test_noise_does_not_beat_a_constant_over_many_rare_labels(metric, n_positives):
    rng = np.random.default_rng(0)
    y = rare_labels(rng, n_rows=200, n_labels=400, n_positives=n_positives)
    noise, constant = rng.normal(size=y.shape), np.zeros(y.shape)
    found = gain(metric, ManyLabels(y.astype(np.int8)), noise, constant)
    assert found.estimate > 2.5 * found.error
    assert found.low < 0 < found.high
    assert found.p_value > 0.05
    public = aucopt.paired_test(y, noise, constant, metric)
    assert (public.difference, public.p_value) == pytest.approx((found.estimate, found.p_value))


def test_average_precision_stays_scikit_learns_and_its_interval_covers_chance():
    rng = np.random.default_rng(0)
    y = rare_labels(rng)
    noise = rng.normal(size=y.shape)
    found = aucopt.interval(y, noise, AP)
    assert found.value == pytest.approx(average_precision_score(y, noise))
    assert found.low < y.mean() < found.value
    assert aucopt.paired_test(y, noise + y, noise, AP).p_value < 0.001


@pytest.mark.parametrize("n_lists", [20, 400])
def test_noise_does_not_beat_a_constant_within_lists(n_lists):
    lists, place = np.divmod(np.arange(4000), 4000 // n_lists)
    target = BinaryTarget(place < 3, within=lists)
    noise = np.random.default_rng(0).normal(size=4000)
    ours, theirs = (Scores(place, target, scores) for scores in (noise, np.zeros(4000)))
    metric = as_metric(AP)
    lead = ours.measured_by(metric) - theirs.measured_by(metric)
    assert ours.bias_of(metric) - theirs.bias_of(metric) == pytest.approx(lead, rel=0.5)


def test_noise_does_not_beat_a_constant_in_recall():
    y = np.arange(1000) < 300
    noise = np.random.default_rng(0).normal(size=1000)
    found = gain("recall_at_fpr", BinaryTarget(y), noise, np.zeros(1000))
    assert found.estimate > 3 * found.error
    assert found.p_value > 0.05


def test_noise_does_not_beat_a_constant_in_weighted_precision():
    lists, place = np.divmod(np.arange(4000), 10)
    target, weights = BinaryTarget(place < 2, within=lists), np.where(place < 2, 1.0, 10.0)
    noise = np.random.default_rng(0).normal(size=4000)
    found = gain({"name": "precision_at_k", "k": 1}, target, noise, np.zeros(4000), weights)
    assert found.estimate > 3 * found.error
    assert found.p_value > 0.05


@pytest.mark.parametrize(
    "metric",
    ["precision_at_k", {"name": "ndcg", "k": 10}, {"name": "partial_auc", "max_fpr": 0.05}],
)
def test_a_model_with_no_hit_is_not_surely_worse_than_a_constant(metric):
    # One positive is just outside the top, as happens to random scores about half of the time.
    y = np.isin(np.arange(400), np.arange(30, 400, 31))
    scores, constant = -np.arange(400.0), np.zeros(400)
    assert gain(metric, BinaryTarget(y), scores, constant).p_value > 0.05
    assert aucopt.paired_test(y, scores, constant, metric).p_value > 0.05


@pytest.mark.parametrize("bias", [-0.5, 0.05, 0.2, 0.5])
def test_a_widened_interval_agrees_with_its_p_value(bias):
    plain = t_estimate(0.3, 0.01, 50)
    found = plain.allowing_for(bias)
    assert found.estimate == plain.estimate
    assert (found.p_value < 0.05) == (found.low > 0)
    assert found.high - found.low == pytest.approx(plain.high - plain.low + abs(bias))


def test_a_very_rare_label_is_named_and_the_others_have_verdicts():
    rng = np.random.default_rng(0)
    y = pd.DataFrame(rare_labels(rng, 200, 3, 60).astype(int), columns=["cat", "dog", "yak"])
    y["yak"] = (np.arange(200) == 0).astype(int)
    noise = rng.normal(size=y.shape)
    with pytest.warns(UserWarning, match="rows of 'yak', so"):
        assert np.isnan(aucopt.interval(y, noise, AP).low)
    cells = y.reset_index(names="row").melt("row", var_name="output", value_name="label")
    scores = noise.T.ravel()
    long = [
        cells.assign(objective="a", score=scores),
        cells.assign(objective="b", score=scores + 3 * cells.label),
    ]
    study = aucopt.compare_scores(pd.concat(long), baseline="a")
    assert "test rows of 'yak', which" in study.finding
    assert study.per_class().verdict.tolist().count("better") == 2


@pytest.mark.parametrize("cause", ["weight", "group"])
def test_a_label_may_be_too_rare_by_its_weights_or_its_groups(cause):
    rng, row = np.random.default_rng(0), np.arange(600)
    frame = pd.DataFrame({"a": rng.normal(size=600), "b": rng.normal(size=600)})
    frame = frame.assign(common=row % 2, thin=1 * (row % 300 < 40), who=row, w=1.0 + row % 2)
    if cause == "weight":  # One row in each half has nearly all the weight of the label.
        frame["w"] = frame.w.mask(frame.thin == 1, 1e-3).mask(row % 300 == 0, 1)
    else:
        frame["who"] = frame.who.mask(frame.thin == 1, row // 300 - 2)
    labels, given = ["common", "thin"], {"sample_weight": frame.w, "cluster": frame.who}
    with pytest.warns(UserWarning, match="too few independent rows of 'thin'"):
        aucopt.interval(frame[labels], frame[["a", "b"]].to_numpy(), "average_precision", **given)
    options = {"target": labels, "weight": "w", "group": "who", "seeds": [0], "progress": False}
    methods = ["logistic", "pairwise_squared"]
    assert "'thin'" in aucopt.compare(frame[:300], methods, test=frame[300:], **options).finding


def test_the_bias_of_a_two_way_area_counts_a_heavy_row_as_a_cluster_of_copies():
    rng, metric = np.random.default_rng(0), as_metric({"name": "partial_auc", "min_tpr": 0.3})
    y, counts = np.arange(200) < 30, rng.choice([1, 6], 200)
    scores, person = rng.normal(size=200) + 2 * y, np.arange(200).repeat(counts)
    heavy = metric._bias(BinaryTarget(y), scores, 1.0 * counts, None)
    assert heavy == pytest.approx(
        metric._bias(BinaryTarget(y[person]), scores[person], None, person)
    )
    assert heavy != 0
