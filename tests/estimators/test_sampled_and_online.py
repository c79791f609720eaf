import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier

from aucopt import (
    OnlinePairs,
    PairwiseHinge,
    PairwiseLogistic,
    PairwiseSquared,
    SampledPairs,
    roc_auc,
)


@pytest.mark.parametrize(
    ("estimator", "exact"),
    [
        (None, PairwiseHinge),
        (LogisticRegression(tol=1e-9), PairwiseLogistic),
        (RidgeClassifier(), PairwiseSquared),
    ],
)
def test_with_every_pair_it_meets_the_all_pairs_fit(estimator, exact, reference):
    iris = reference("iris")
    sampled = SampledPairs("all", estimator=estimator).fit(iris.X, iris.y)
    assert sampled.coef_ == pytest.approx(exact().fit(iris.X, iris.y).coef_, abs=3e-3)


@pytest.mark.parametrize(
    ("loss", "batch"), [("hinge", PairwiseHinge), ("logistic", PairwiseLogistic)]
)
def test_one_pass_over_credit_is_close_to_the_batch_fit(loss, batch, reference):
    data = reference("credit")
    shuffled, in_order, expected = (
        roc_auc(data.y_test, model.decision_function(data.X_test))
        for model in (
            OnlinePairs(loss=loss).fit(data.X, data.y),
            OnlinePairs(loss=loss).partial_fit(data.X, data.y),
            batch().fit(data.X, data.y),
        )
    )
    assert [shuffled, in_order] == pytest.approx([expected] * 2, abs=0.005)


def test_batches_change_nothing_and_memory_is_constant(reference):
    data = reference("credit")
    model, sizes = OnlinePairs(pool_size=50), []
    for rows in np.array_split(np.arange(len(data.y)), 20):
        sizes.append(len(pickle.dumps(model.partial_fit(data.X[rows], data.y[rows]))))
    whole = OnlinePairs(pool_size=50, shuffle=False).fit(data.X, data.y)
    assert np.array_equal(model.coef_, whole.coef_)
    assert np.array_equal(model.auc_curve_, whole.auc_curve_)
    assert max(sizes) < 60_000


def test_the_curve_is_the_auc_of_scores_given_before_learning(reference):
    iris = reference("iris")  # Its first 50 rows are all negative.
    model, scores = OnlinePairs(), []
    for row, label in zip(iris.X, iris.y, strict=True):
        scores.append(row @ model.coef_[0] if scores else 0.0)
        model.partial_fit([row], [label])
    assert model.auc_curve_[-1] == pytest.approx([150, roc_auc(iris.y, scores)])


def test_a_first_batch_of_one_named_class():
    with pytest.raises(ValueError, match="classes="):
        OnlinePairs().partial_fit([[1.0]], ["bad"])
    model = OnlinePairs().partial_fit([[1.0]], ["bad"], classes=["bad", "good"])
    assert list(model.partial_fit([[2.0]], ["good"]).predict([[0.0], [3.0]])) == ["bad", "good"]
    with pytest.raises(ValueError, match="not all among"):
        model.partial_fit([[2.0]], ["ugly"])
