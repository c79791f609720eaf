import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import aucopt


def focal(m, gamma):
    return np.exp(-gamma * np.logaddexp(0, m)) * np.logaddexp(0, -m)


def test_it_sums_clones_pickles_and_changes():
    y, scores = np.arange(30) % 3 == 0, np.random.default_rng(0).normal(size=30)
    margins = scores[y, None] - scores[~y]
    loss = aucopt.MarginLoss(focal, gamma=2.0)
    changed = clone(loss).set_params(gamma=0.5)
    for own, gamma in ((loss, 2), (pickle.loads(pickle.dumps(loss)), 2), (changed, 0.5)):
        found = aucopt.pairwise_loss(y, scores, own).value
        assert found == pytest.approx(focal(margins, gamma).mean(), rel=1e-9)
    assert repr(changed) == "MarginLoss(focal, gamma=0.5)"
    with pytest.raises(ValueError, match=r"Did you mean loss\.gamma"):
        aucopt.MarginLoss(focal, gama=2.0)


def test_it_is_tuned_by_a_study_and_by_scikit_learn(reference):
    ranker, grid = (
        aucopt.PairwiseRanker(aucopt.MarginLoss(focal, gamma=2.0)),
        {"loss__gamma": [0, 3]},
    )
    iris = reference("iris")
    search = GridSearchCV(ranker, grid, scoring="roc_auc", cv=2).fit(iris.X, iris.y)
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    options = {"grids": {"f": grid}, "tune": True, "seeds": [0], "progress": False}
    study = aucopt.compare("iris", {"f": ranker}, **options)
    assert study.model().estimator.loss.parameters["gamma"] == study.runs().chosen[0]["loss__gamma"]
    assert ranker.loss.parameters == {"gamma": 2.0}
