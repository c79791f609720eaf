"""Ordered labels, query groups and censored times, through each interface of each library."""

import pickle

import lightgbm as lgb
import numpy as np
import pytest
import xgboost as xgb
from brute_pairs import pair_shares, pair_weights
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import aucopt

rng = np.random.default_rng(0)
X = rng.normal(size=(600, 3))
TRUTH = X[:, 0] + 0.5 * rng.normal(size=600)
SIZES, WEIGHTS = [10, 20, 30] * 10, rng.uniform(0.5, 2, 600).astype(np.float32)
WITHIN, EVENT = np.repeat(range(30), SIZES), rng.random(600) < 0.7
GRADES, TIMES = np.digitize(TRUTH, [-1, 0, 1]), np.exp(-TRUTH).astype(np.float32)
KINDS = {
    "ordered": (GRADES, None, {"y": GRADES}),
    "grouped": (GRADES, SIZES, {"y": GRADES, "within": WITHIN}),
    "censored": (np.where(EVENT, TIMES, -TIMES), None, {"y": TIMES, "event": EVENT}),
}
QUIET = {"verbose": -1, "metric": "None"}


def tools(kind):
    made = (
        aucopt.boosting_objective(censored=kind == "censored"),
        aucopt.boosting_metric(kind == "censored"),
    )
    return pickle.loads(pickle.dumps(made))


def measured(kind, scores, weights=WEIGHTS):
    return aucopt.concordance(scores=scores, sample_weight=weights, **KINDS[kind][2]).value


@pytest.mark.parametrize("kind", KINDS)
def test_the_gradient_is_the_full_sum(kind):
    labels, sizes, given = KINDS[kind]
    data = lgb.Dataset(X, labels, weight=WEIGHTS, group=sizes, params=QUIET).construct()
    slopes = -pair_shares(**given, sample_weight=WEIGHTS) * expit(X[:, 1] - X[:, 1, None])
    group = given.get("within", np.zeros(600, int))
    pairs = np.bincount(group, pair_weights(**given, sample_weight=WEIGHTS).sum(axis=1))
    scale = 2 * (pairs / np.bincount(group, WEIGHTS)).sum()
    found = tools(kind)[0](X[:, 1], data)[0]
    assert found == pytest.approx(scale * (slopes.sum(axis=1) - slopes.sum(axis=0)), abs=1e-8)


@pytest.mark.parametrize("kind", KINDS)
def test_lightgbm(kind):
    (labels, sizes, _), (objective, metric) = KINDS[kind], tools(kind)
    data, log = lgb.Dataset(X, labels, weight=WEIGHTS, group=sizes, free_raw_data=False), {}
    settings = {"objective": objective, **QUIET}
    native = lgb.train(
        settings, data, 8, [data], feval=metric, callbacks=[lgb.record_evaluation(log)]
    )
    assert log["training"]["auc_concordance"][-1] == pytest.approx(
        measured(kind, native.predict(X))
    )
    assert measured(kind, native.predict(X)) > 0.8
    folds = lgb.cv(
        settings,
        data,
        5,
        nfold=3,
        stratified=False,
        feval=metric,
        callbacks=[lgb.early_stopping(3, verbose=False)],
    )
    assert folds["valid auc_concordance-mean"][-1] > 0.75

    groups = {"group": sizes, "eval_group": [sizes]} if sizes else {}
    model = (lgb.LGBMRanker if sizes else lgb.LGBMRegressor)(n_estimators=8, **settings)
    model.fit(
        X,
        labels,
        WEIGHTS,
        eval_set=[(X + 0, labels)],
        eval_sample_weight=[WEIGHTS],
        eval_metric=metric,
        **groups,
    )
    assert model.predict(X) == pytest.approx(native.predict(X))
    assert model.best_score_["valid_0"]["auc_concordance"] == pytest.approx(
        measured(kind, model.predict(X))
    )


@pytest.mark.parametrize("kind", KINDS)
def test_xgboost(kind):
    (labels, sizes, _), (objective, metric) = KINDS[kind], tools(kind)
    weights = WEIGHTS[:30] if sizes else WEIGHTS
    by_row = weights[WITHIN] if sizes else weights
    data, log = xgb.DMatrix(X, labels, weight=weights, group=sizes), {}
    settings = {"disable_default_eval_metric": 1, "base_score": 0.0, "max_depth": 3}
    given = {
        "obj": objective,
        "custom_metric": metric,
        "early_stopping_rounds": 2,
        "verbose_eval": False,
    }
    native = xgb.train(settings, data, 8, evals=[(data, "a")], evals_result=log, **given)
    assert native.best_iteration > 4  # It knows that higher is better.
    assert log["a"]["auc_concordance"][-1] == pytest.approx(
        measured(kind, native.predict(data), by_row), abs=1e-6
    )
    plain = xgb.DMatrix(X, labels, group=sizes)
    assert xgb.cv(settings, plain, 4, **given)["test-auc_concordance-mean"].iloc[-1] > 0.75
    if not sizes:  # XGBRanker takes no objective of a user's.
        model = xgb.XGBRegressor(
            n_estimators=8,
            objective=objective,
            eval_metric=metric,
            early_stopping_rounds=2,
            **settings,
        )
        model.fit(
            X,
            labels,
            sample_weight=weights,
            eval_set=[(X, labels)],
            sample_weight_eval_set=[weights],
            verbose=False,
        )
        assert model.best_iteration == native.best_iteration
        assert model.best_score == pytest.approx(native.best_score)


def test_xgboosts_ranker_counts_a_query_with_no_pair_as_chance_and_stops_at_the_best_round():
    sizes = np.array([1, 9, 20, 30, 40, 50])
    query = np.repeat(np.arange(len(sizes)), sizes)
    rows, clicks = X[: len(query)], 1 * (TRUTH[: len(query)] > 0)
    clicks[query == 2], clicks[query == 3] = 0, 1
    ranker = xgb.XGBRanker(
        n_estimators=9, n_jobs=1, eval_metric=aucopt.boosting_metric(), early_stopping_rounds=9
    )
    ranker.fit(rows, clicks, qid=query, eval_set=[(rows, clicks)], eval_qid=[query], verbose=False)
    concordances = []
    for rounds in range(1, 10):
        scores = ranker.predict(rows, iteration_range=(0, rounds))
        aucs = [roc_auc_score(clicks[query == k], scores[query == k]) for k in (1, 4, 5)]
        concordances.append(np.average(aucs, weights=sizes[[1, 4, 5]]))
    expected = (99 * np.array(concordances) + 50 * 0.5 + 1) / 150
    found = ranker.evals_result()["validation_0"]["auc_concordance"]
    assert found == pytest.approx(expected, abs=1e-5)
    assert ranker.best_iteration == np.argmax(concordances) > 0


def test_a_whole_validation_set_with_no_pair_is_still_refused():
    trees = xgb.XGBClassifier(n_estimators=1, n_jobs=1, eval_metric=aucopt.boosting_metric())
    with pytest.raises(ValueError, match="pair"):
        trees.fit(X, TRUTH > 0, eval_set=[(X, np.zeros(len(X)))], verbose=False)
