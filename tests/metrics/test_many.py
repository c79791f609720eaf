"""Many classes and many labels, against scikit-learn, written-out sums and the bootstrap."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import metrics

import aucopt
from aucopt.core.errors import InputError
from aucopt.metrics.builtin import AUC
from aucopt.metrics.measures.average_precision import AveragePrecision
from aucopt.metrics.measures.partial_auc import PartialAuc
from aucopt.pairs.many import AgainstTheRest, ManyLabels, OneAgainstOne

WAYS = [("ovr", a) for a in ("macro", "weighted", "micro")] + [
    ("ovo", "macro"),
    ("ovo", "weighted"),
]


def classes(seed, n=200, k=4):
    rng = np.random.default_rng(seed)
    y = np.append(np.arange(k), rng.choice(k, n - k, p=softmax(np.linspace(0, 1.5, k))))
    logits = rng.integers(-2, 3, (n, k)) + np.eye(k)[y] * np.arange(k)
    return y, softmax(logits, axis=1), rng.choice([0.5, 1, 3], n)


def labels(seed, n=200, k=4):
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=(n, 1))
    y = 1.0 * (shared + rng.normal(size=(n, k)) > np.linspace(0, 1.2, k))
    y[:, 0], y[:, 1] = np.where(y.any(axis=1), y[:, 0], 1), np.where(y.all(axis=1), 0, y[:, 1])
    return y, (y + shared + rng.normal(size=(n, k))).round(1), rng.choice([0.5, 1, 3], n)


@pytest.mark.parametrize(("multi_class", "average"), [*WAYS, ("ovr", None)])
def test_classes_equal_scikit_learn(multi_class, average):
    y, scores, weights = classes(0)
    options = {"multi_class": multi_class, "average": average}
    for weight in (None, weights)[: 1 + (multi_class == "ovr")]:
        expected = metrics.roc_auc_score(y, scores, sample_weight=weight, **options)
        found = aucopt.roc_auc(y, 8 * scores, sample_weight=weight, **options)
        assert found == pytest.approx(expected)


@pytest.mark.parametrize("average", ["macro", "weighted", "micro", "samples", None])
def test_labels_equal_scikit_learn(average):
    y, scores, weights = labels(0)
    for weight in (None, weights):
        expected = metrics.roc_auc_score(y, scores, sample_weight=weight, average=average)
        found = aucopt.roc_auc(y, scores, sample_weight=weight, average=average)
        assert found == pytest.approx(expected)


@given(st.integers(0, 10**6), st.sampled_from(WAYS))
def test_a_whole_weight_repeats_its_row_and_names_change_nothing(seed, way):
    (y, scores, _), options = (
        classes(seed, 30),
        dict(zip(("multi_class", "average"), way, strict=True)),
    )
    times = np.random.default_rng(seed).integers(1, 4, 30)
    repeated = aucopt.roc_auc(y.repeat(times), scores.repeat(times, axis=0), **options)
    named = np.array([*"dbca"])
    found = aucopt.roc_auc(named[y], scores, sample_weight=times, labels=named, **options)
    assert found == pytest.approx(repeated)


def test_a_missing_label_leaves_its_row_out_of_that_label_alone():
    y, scores, _ = labels(1)
    y[:50, 0], y[:, 3] = np.nan, 0
    each = [
        metrics.roc_auc_score(y[50 * (k == 0) :, k], scores[50 * (k == 0) :, k]) for k in range(3)
    ]
    with pytest.warns(UserWarning, match="Left out 'd'"):
        found = aucopt.roc_auc(pd.DataFrame(y, columns=[*"abcd"]).astype("Int64"), scores)
    assert found == pytest.approx(np.mean(each))


@pytest.mark.parametrize(
    ("make", "options"),
    [(classes, {"multi_class": m, "average": a}) for m, a in WAYS]
    + [(labels, {"average": a}) for a in ("macro", "weighted", "micro", "samples")],
)
def test_the_variance_is_that_of_the_rows_influences(make, options):
    (y, a, _), rows = make(2, 300), np.eye(300)
    b = a + np.random.default_rng(0).normal(size=a.shape)

    def influences(scores):
        value = aucopt.roc_auc(y, scores, **options)
        moved = [aucopt.roc_auc(y, scores, sample_weight=1 + 1e-6 * row, **options) for row in rows]
        return (np.array(moved) - value) * 1e6

    on_a, on_b = influences(a), influences(b)
    found, test = aucopt.delong_interval(y, a, **options), aucopt.delong_test(y, a, b, **options)
    assert found.auc == pytest.approx(aucopt.roc_auc(y, a, **options))
    # Only the correction for small classes stands between them.
    assert 0.999 < found.variance / (on_a @ on_a) < 1.035
    assert 0.999 < test.variance / ((on_a - on_b) @ (on_a - on_b)) < 1.035


def test_two_equal_labels_are_delongs_one():
    y, scores, _ = labels(3)
    found = aucopt.delong_interval(y[:, [1, 1]], scores[:, [1, 1]])
    assert found.variance == pytest.approx(aucopt.delong_interval(y[:, 1], scores[:, 1]).variance)


def test_a_class_of_three_rows_gives_no_interval():
    y = np.repeat([0, 1, 2], [100, 100, 3])
    with pytest.warns(UserWarning, match="2 has only 3 row"):
        found = aucopt.delong_interval(y, np.random.default_rng(0).random((203, 3)))
    assert np.isnan(found.low)


def test_the_metrics_of_a_study():
    (y, scores, weights), (marks, more, _) = classes(4), labels(4)
    assert AUC(OneAgainstOne(y, 4), scores, None) == pytest.approx(
        metrics.roc_auc_score(y, scores, multi_class="ovo")
    )
    assert AveragePrecision()(AgainstTheRest(y, 4), scores, weights) == pytest.approx(
        metrics.average_precision_score(np.eye(4)[y], scores, sample_weight=weights)
    )
    expected = metrics.roc_auc_score(marks, more, max_fpr=0.2)
    assert PartialAuc(0.2)(ManyLabels(marks.astype(np.int8)), more, None) == pytest.approx(expected)
    assert aucopt.partial_auc(marks, more, 0.2, standardized=True) == pytest.approx(expected)


@pytest.mark.parametrize("way", ["ovr", "ovo", "labels"])
def test_the_loss_is_the_written_out_sum(way):
    y, scores, weights = (labels if way == "labels" else classes)(5, 40, 3)
    if way == "labels":
        y[:7, 1] = np.nan
        sides = [(j, y[:, j] == 1, y[:, j] == 0) for j in range(3)]
    elif way == "ovr":
        sides = [(j, y == j, y != j) for j in range(3)]
    else:
        sides = [(j, y == j, y == other) for j in range(3) for other in range(3) if other != j]

    def by_pairs(s):
        return np.mean(
            [
                np.average(
                    np.logaddexp(0, s[low, j] - s[high, j, None]),
                    weights=np.outer(weights[high], weights[low]),
                )
                for j, high, low in sides
            ]
        )

    options = {} if way == "labels" else {"multi_class": way}
    found = aucopt.pairwise_loss(y, scores, "logistic", weights, **options)
    step = np.random.default_rng(0).normal(size=scores.shape)
    slope = (by_pairs(scores + 1e-6 * step) - by_pairs(scores - 1e-6 * step)) / 2e-6
    assert [found.value, (found.gradient * step).sum()] == pytest.approx([by_pairs(scores), slope])


@pytest.mark.parametrize(
    ("y", "width", "options", "message"),
    [
        ([0, 1, 2, 2], 4, {}, "4 columns, for the 3 classes"),
        ([0, 1, 2, 2], 3, {"labels": [0, 1, 5]}, "labels does not list"),
        ([0, 1, 2, None], 3, {}, "none missing"),
        ([[0, 1], [1, 0], [2, 0], [1, 1]], 2, {}, "1, 0, or NaN"),
        ([[0, 1], [1, 0], [-1, 0], [1, 1]], 2, {}, "1, 0, or NaN"),
        ([0, 1, 2, 2], 3, {"multi_class": "ovo", "average": "micro"}, '"macro" or "weighted"'),
    ],
)
def test_what_cannot_be_measured_is_refused(y, width, options, message):
    with pytest.raises(InputError, match=message):
        aucopt.roc_auc(y, np.ones((4, width)), **options)
