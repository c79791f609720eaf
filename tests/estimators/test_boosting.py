import pickle

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from aucopt import PairwiseBoosting, boosting_objective, pairwise_loss, roc_auc

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1500, 3))
Y = (X[:, 0] ** 2 + X[:, 1] + 0.5 * RNG.normal(size=1500) > 1.5).astype(int)
QUIET = {"verbose": -1, "n_jobs": 1}
INTERFACES = {
    "lightgbm": lambda f, y, w: lightgbm.train(
        {"objective": f, **QUIET}, lightgbm.Dataset(X, y, weight=w), 20
    ).predict(X),
    "LGBMClassifier": lambda f, y, w: (
        clone(lightgbm.LGBMClassifier(objective=f, n_estimators=20, **QUIET))
        .fit(X, y, sample_weight=w)
        .predict(X, raw_score=True)
    ),
    "xgboost": lambda f, y, w: xgboost.train(
        {"nthread": 1}, xgboost.DMatrix(X, y, weight=w), 20, obj=f
    ).predict(xgboost.DMatrix(X)),
    "XGBClassifier": lambda f, y, w: (
        xgboost.XGBClassifier(objective=f, n_estimators=20, n_jobs=1)
        .fit(X, y, sample_weight=w)
        .predict(X, output_margin=True)
    ),
}


@pytest.mark.parametrize("loss", ["logistic", "hinge", "sigmoid", lambda m: np.exp(-m)])
@pytest.mark.parametrize("interface", INTERFACES)
def test_each_interface_learns_and_honours_weights(interface, loss):
    objective = boosting_objective(loss)
    assert roc_auc(Y, INTERFACES[interface](objective, Y, None)) > 0.95
    flipped = np.arange(1500) % 3 > 0
    scores = INTERFACES[interface](objective, Y ^ flipped, np.where(flipped, 1e-3, 1))
    assert roc_auc(Y, scores) > 0.9


def test_the_scale_is_that_of_log_loss():
    weights = RNG.uniform(0.5, 2, 1500)
    objective = pickle.loads(pickle.dumps(boosting_objective()))
    share = np.average(Y, weights=weights)
    assert objective(Y, np.zeros(1500), weights)[0] == pytest.approx(weights * (share - Y))
    expected = pairwise_loss(Y, X[:, 0], "logistic").curvature * 2 * 1500 * Y.var()
    assert objective(Y, X[:, 0])[1] == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks():
    results = check_estimator(PairwiseBoosting(n_estimators=20, min_child_samples=5), on_fail=None)
    failed = {result["check_name"] for result in results if result["status"] == "failed"}
    # LightGBM counts rows, not weight, in its bins and leaves.
    assert all("sample_weight_equivalence" in name for name in failed), failed


def test_the_estimator_is_lightgbm_under_that_objective():
    model = PairwiseBoosting(n_estimators=20, learning_rate=0.1, num_leaves=31, reg_lambda=0).fit(
        X, Y
    )
    expected = INTERFACES["lightgbm"](boosting_objective(), Y, None)
    assert model.decision_function(X) - model.intercept_ == pytest.approx(expected)
    assert not PairwiseBoosting().fit(np.ones((50, 2)), Y[:50]).decision_function(X[:, :2]).any()
