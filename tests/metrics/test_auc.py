from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.metrics import roc_auc_score

from aucopt import delong_interval, partial_auc, roc_auc
from aucopt.metrics.curves import roc_curve
from aucopt.metrics.measures.average_precision import AveragePrecision

SCORE = st.one_of(st.integers(-3, 3).map(float), st.floats(-1e4, 1e4))
CLASS = st.lists(st.tuples(SCORE, st.integers(1, 4)), min_size=1, max_size=40)


def columns(pos, neg):
    scores, weights = np.array(pos + neg).T
    return np.arange(len(scores)) < len(pos), scores, weights.astype(int)


@given(CLASS, CLASS)
def test_equals_the_pair_count_and_weights_equal_repeats(pos, neg):
    y, scores, weights = columns(pos, neg)
    assert roc_auc(y, scores) == pytest.approx(
        (np.sign(scores[y, None] - scores[~y]) + 1).mean() / 2
    )
    repeated = roc_auc(y.repeat(weights), scores.repeat(weights))
    assert roc_auc(y, scores, sample_weight=weights) == repeated


@given(CLASS, CLASS, st.floats(0.01, 1))
def test_curve_summaries_match_scikit_learn_and_scipy(pos, neg, max_fpr):
    y, scores, weights = columns(pos, neg)
    expected = metrics.roc_auc_score(y, scores, max_fpr=max_fpr)
    assert partial_auc(y, scores, max_fpr, standardized=True) == pytest.approx(expected)
    precision = metrics.average_precision_score(y, scores, sample_weight=weights)
    assert AveragePrecision().of_curve(roc_curve(y, scores, weights)) == pytest.approx(precision)
    gaps = stats.ecdf(scores[y]).cdf.evaluate(scores) - stats.ecdf(scores[~y]).cdf.evaluate(scores)
    assert roc_curve(y, scores).ks() == pytest.approx(np.abs(gaps).max())


@pytest.mark.parametrize("share", [0.001, 0.22, 0.9])
@pytest.mark.parametrize("decimals", [-2, 0, 12])
def test_large_inputs_on_two_threads(share, decimals, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    rng = np.random.default_rng(0)
    y = rng.random(100_000) < share
    scores = (rng.normal(size=len(y)) + y).round(decimals)
    assert roc_auc(y, scores) == pytest.approx(metrics.roc_auc_score(y, scores), abs=1e-14)


@pytest.mark.parametrize("y", [[0, 1, 1], [-1, 1, 1], [1.0, 2.0, 2.0], ["no", "yes", "yes"]])
def test_the_greater_label_is_positive_and_nothing_is_flipped(y):
    assert roc_auc(y, [3, 1, 2]) == 0


def test_extreme_integers_and_weights():
    assert roc_auc([0, 1], [2**60, 2**60 + 1]) == 1
    for size in (1e-300, 1e300):
        assert roc_auc([0, 1, 1], [1, 2, 0], sample_weight=[size] * 3) == 0.5


@pytest.mark.parametrize(
    ("y", "scores", "weights", "message"),
    [
        ([1, 1], [1, 2], None, "only one class"),
        ([0, 1, 2], [1, 2, 3], None, "3 classes"),
        ([0, np.nan], [1, 2], None, "Labels contain NaN"),
        ([0, 1, 1], [1, np.nan, 0], None, "NaN"),
        ([0, 1], [1, np.inf], [1, 1], "infinity"),
        ([0, 1], [1], None, "one score for each"),
        ([0, 1], [1, 2], [1, -1], "not negative"),
        ([0, 1], [1, 2], [1, 0], "zero"),
    ],
)
def test_bad_input(y, scores, weights, message):
    with pytest.raises(ValueError, match=message):
        roc_auc(y, scores, sample_weight=weights)


@pytest.mark.parametrize("metric", [roc_auc, delong_interval, partial(partial_auc, max_fpr=0.5)])
def test_unusual_types_are_ranked_exactly_or_refused(metric):
    y, ranks = [0, 1, 0, 1, 1, 0], np.array([0, 1, 2, 3, 5, 4])
    expected = metric(y, ranks)
    nanoseconds = np.datetime64("2024-01-01", "ns") + ranks
    tiny_steps = 1 + ranks * np.finfo(np.longdouble).eps
    for scores in (nanoseconds, pd.Series(nanoseconds).dt.tz_localize("UTC"), tiny_steps):
        assert metric(y, scores) == expected
    assert metric(pd.array(y, "boolean"), pd.array(ranks, "Int64")) == expected
    for dtype in ("boolean", "Int64", "string"):
        with pytest.raises(ValueError, match="Labels contain"):
            metric(pd.Series([*y[1:], None], dtype="Int64").astype(dtype), ranks)
    gaps = (np.append(nanoseconds[1:], np.datetime64("NaT")), np.array([*ranks[1:], pd.NA]))
    for scores in (*gaps, np.ma.masked_equal(ranks, 2.0)):
        with pytest.raises(ValueError, match="Scores contain"):
            metric(y, scores)
    with pytest.raises(ValueError, match="not text"):
        metric(y, ranks.astype(str))


@pytest.mark.parametrize("decimals", [0, 2, 12])
@pytest.mark.parametrize("max_fpr", [0.001, 0.1, 0.94, 1])
def test_the_quick_routes_of_long_vectors(decimals, max_fpr):
    rng = np.random.default_rng(0)
    y = rng.random(70_000) < 0.3
    scores, weights = (rng.normal(size=len(y)) + y).round(decimals), rng.integers(0, 5, len(y)) / 3
    scores[::9] += 5  # The rows that are sampled for a threshold are unlike the others.
    for ordered in (scores, scores[rng.permutation(len(y))]):
        expected = roc_auc_score(y, ordered, max_fpr=max_fpr)
        assert partial_auc(y, ordered, max_fpr, standardized=True) == pytest.approx(
            expected, abs=1e-12
        )
    expected = roc_auc_score(y, scores, sample_weight=weights)
    assert roc_auc(y, scores, sample_weight=weights) == pytest.approx(expected, abs=1e-12)
