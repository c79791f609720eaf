"""What a study assumes of other libraries, against what they do."""

import warnings

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

import aucopt
from aucopt.estimators.adapters.choice import adapter_for
from aucopt.estimators.traits import Traits
from aucopt.pairs.target import BinaryTarget
from aucopt.running.fitting import fit_estimator

RNG = np.random.default_rng(0)
X = RNG.normal(size=(900, 4))
Y = 1 * (RNG.random(900) < expit(X[:, 0] + X[:, 1] * X[:, 2]))
X[600::3, 0], Y[600::3] = 0, 1
X[:, 3] = RNG.integers(0, 6, 900)
FRAME = pd.DataFrame(X).assign(y=Y)


def trees(**options):
    return LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1, **options)


@pytest.mark.parametrize(
    ("options", "stored"),
    [
        ({}, True),
        ({"boosting_type": "dart"}, True),
        ({"use_missing": False, "sigmoid": 2, "max_delta_step": 0.1}, True),
        ({"objective": aucopt.boosting_objective()}, True),
        ({"boosting_type": "rf", "subsample": 0.5, "subsample_freq": 1}, True),
        ({"zero_as_missing": True}, False),
        ({"linear_tree": True}, False),
        ({"categorical_column": [3], "min_data_per_group": 5}, False),
        (
            {"pred_early_stop": True, "pred_early_stop_margin": 1.5, "pred_early_stop_freq": 2},
            False,
        ),
    ],
)
def test_trees_score_as_lightgbm_does_or_are_not_stored(options, stored, tmp_path):
    model = aucopt.compare(FRAME, trees(**options), target="y", features="none", seeds=[0]).model()
    new = np.vstack([X, 0 * X[:1], 50 * X[:9]])
    expected = model.estimator.predict(new, raw_score=True)
    assert model.decision_function(pd.DataFrame(new)) == pytest.approx(expected, abs=1e-12)
    if stored:
        model.save(tmp_path / "model.json")
        found = aucopt.load_model(tmp_path).decision_function(pd.DataFrame(new))
        assert found == pytest.approx(expected, abs=1e-12)
    else:
        with pytest.raises(ValueError, match="zero_as_missing"):
            model.save(tmp_path / "model.json")


def test_a_score_that_is_linear_only_near_the_data_is_not_stored():
    class Capped(RidgeClassifier):
        def decision_function(self, X):
            return super().decision_function(X).clip(-4, 4)

    assert fit_estimator(adapter_for(RidgeClassifier()), X, BinaryTarget(Y == 1), None).scorer.plain
    assert not fit_estimator(adapter_for(Capped()), X, BinaryTarget(Y == 1), None).scorer.plain


@pytest.mark.parametrize(
    ("estimator", "is_random"),
    [
        (LogisticRegression(), False),
        (LogisticRegression(solver="saga", max_iter=2), True),
        (LinearSVC(), False),
        (LinearSVC(loss="hinge"), True),
        (HistGradientBoostingClassifier(max_iter=5, early_stopping=False), False),
        (HistGradientBoostingClassifier(max_iter=5, early_stopping=True), True),
        (HistGradientBoostingClassifier(max_iter=5, early_stopping=False, max_features=0.5), True),
        (trees(), False),
        (trees(colsample_bynode=0.4), True),
        (trees(sub_feature=0.5), True),
        (trees(subsample_for_bin=100), True),
        (trees(extra_tree=True), True),
        (trees(data_sample_strategy="goss", learning_rate=0.5), True),
        (make_pipeline(StandardScaler(), trees(colsample_bynode=0.4)), True),
        (XGBClassifier(n_estimators=5, subsample=0.5, n_jobs=1), True),
        (RandomForestClassifier(3), True),
        (aucopt.PairwiseSigmoid(), False),
        (aucopt.PairwiseBoosting(n_estimators=5), False),
        (aucopt.SampledPairs(50, random_state=None), True),
    ],
)
def test_only_a_fit_that_ignores_its_seed_is_called_steady(estimator, is_random):
    def scores(seed):
        adapter = adapter_for(clone(estimator))
        adapter.seed(seed, replace_own=True)
        return fit_estimator(adapter, X, BinaryTarget(Y == 1), None).scorer(X)

    assert adapter_for(estimator).is_random(X.shape) == is_random
    assert (not np.array_equal(scores(1), scores(2))) == is_random


def test_an_estimator_of_which_nothing_is_known_is_fitted_for_each_seed():
    fits = []

    class Mine(RidgeClassifier):
        def fit(self, X, y):
            fits.append(1)
            return super().fit(X, y)

    aucopt.compare(FRAME, Mine(), target="y", split="reference", seeds=range(3))
    assert len(fits) >= 3
    assert fit_estimator(adapter_for(Mine()), X, BinaryTarget(Y == 1), None).converged is None


def test_directions_keep_a_methods_own_signs():
    options = {"target": "y", "increasing": "1", "seeds": [0]}
    model = aucopt.compare(FRAME, aucopt.PairwiseRanker(signs=[-1, 0, 0, 0]), **options).model()
    assert model.estimator.signs == (-1, 1, 0, 0)
    with pytest.raises(ValueError, match="signs disagrees"):
        aucopt.compare(FRAME, aucopt.PairwiseRanker(signs=[0, -1, 0, 0]), **options)


def unpenalised(**options):
    return LogisticRegression(
        C=np.inf, solver="newton-cg", **{"tol": 1e-12, "max_iter": 200, **options}
    )


def test_logistic_regression_in_stages_is_the_one_fit():
    skewed = np.exp(2 * X)
    fit = fit_estimator(adapter_for(unpenalised(tol=1e-7)), skewed, BinaryTarget(Y == 1), None)
    with warnings.catch_warnings(action="ignore"):
        whole = unpenalised(tol=1e-7).fit(skewed, Y)
    assert fit.converged
    assert fit.scorer.estimator.n_iter_ == whole.n_iter_ > 15
    assert fit.scorer.estimator.get_params() == whole.get_params()
    assert fit.scorer.coef == pytest.approx(whole.coef_[0], rel=1e-14)
    capped = fit_estimator(
        adapter_for(unpenalised(max_iter=16)), skewed, BinaryTarget(Y == 1), None
    )
    assert (capped.converged, capped.scorer.estimator.n_iter_) == (False, [16])


def test_it_stops_once_the_classes_are_separated():
    wide = RNG.normal(size=(120, 90))
    fit = fit_estimator(adapter_for(unpenalised()), wide, BinaryTarget(Y[:120] == 1), None)
    assert (fit.converged, fit.scorer.estimator.n_iter_) == (False, [15])
    assert aucopt.roc_auc(Y[:120], fit.scorer(wide)) == 1
    assert "separates the training classes" in fit.scorer.adapter.remedy
    assert fit_estimator(
        adapter_for(unpenalised(tol=1e-7).set_params(C=1)), wide, BinaryTarget(Y[:120] == 1), None
    ).converged


def test_a_new_estimator_of_ours_is_known_by_what_it_declares_and_a_users_subclass_is_not():
    class Ours(aucopt.PairwiseLogistic):
        __module__ = "aucopt.estimators.new"

        def traits(self):
            return Traits(family="new", is_random=False)

        def refusal(self, target):
            return "fits nothing"

    class Users(Ours):
        pass

    ours, users, target = adapter_for(Ours()), adapter_for(Users()), BinaryTarget(Y == 1)
    assert (ours.family, ours.is_random(X.shape)) == ("new", False)
    assert ours.refusal(target) == "fits nothing"
    assert (users.family, users.is_random(X.shape)) == (None, True)
    assert users.refusal(target) is None
