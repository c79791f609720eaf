"""Which methods fit which kind of pair, and what each is handed."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from other_pairs import GRADES, KINDS, made_up, plain_target, table_of
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import aucopt
from aucopt.core.errors import InputError
from aucopt.estimators.adapters.choice import adapter_for
from aucopt.estimators.regression import CoxRegression, RidgeRegression
from aucopt.pairs.target import BinaryTarget

ONCE = {"seeds": [0], "progress": False}


def compared(kind, methods, frame=None, **options):
    return aucopt.compare(table_of(kind, frame), methods, **KINDS[kind], **ONCE, **options)


@pytest.mark.parametrize(
    ("kind", "method", "message"),
    [
        ("ordered", "logistic", "logistic is a classifier"),
        ("ordered", HistGradientBoostingClassifier(), "is a classifier"),
        ("ordered", "lambdarank", "lambdarank ranks the rows of groups"),
        ("ordered", "cox_boosting", "cox_boosting needs censored times"),
        ("censored", "ridge", "ridge needs an ordered target"),
        ("censored", LinearRegression(), "LinearRegression takes no event"),
        ("within", "partial_auc", "partial_auc pairs every positive"),
        ("within", "cox", "cox needs censored times"),
    ],
)
def test_a_method_of_another_kind_is_refused_before_any_work(kind, method, message, tmp_path):
    with pytest.raises(InputError, match=message):
        compared(kind, ["pairwise_logistic", method], folder=tmp_path / "study")
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize(
    ("estimator", "role"),
    [(CoxRegression(), "event"), (RidgeRegression(), "ordered"), (lightgbm.LGBMRanker(), "within")],
)
def test_a_refusal_is_text_whose_setting_can_be_worded_as_a_flag(estimator, role):
    reason = adapter_for(estimator).refusal(BinaryTarget(np.array([False, True])))
    assert f"dataset.{role}" in reason + "."
    worded = InputError("It ", reason).message.worded({f"dataset.{role}": f"--{role}"})
    assert worded == f"It {reason}".replace("dataset.", "--")


def test_two_classes_refuse_the_others_methods_and_the_others_their_metrics():
    with pytest.raises(InputError, match="cox needs censored times"):
        aucopt.compare("iris", ["logistic", "cox"], **ONCE)
    with pytest.raises(InputError, match="none for an ordered target"):
        compared("ordered", ["ridge"], metric="partial_auc")
    with pytest.raises(InputError, match="which gives the concordance"):
        compared("ordered", ["ridge"]).judged_by("average_precision")


def training_rows(study, kind, frame):
    rows = np.unique(study.scores(part="train")["row"])
    return frame[["a", "b"]].to_numpy()[rows], *plain_target(kind, frame.iloc[rows])


def test_a_ranker_gets_its_rows_by_group_also_through_a_pipeline():
    frame, ranker = made_up(), lightgbm.LGBMRanker(n_estimators=10, verbose=-1)
    methods = {"alone": ranker, "last": make_pipeline(FunctionTransformer(), ranker)}
    study = compared("within", methods, features="none")
    X, y, _, user = training_rows(study, "within", frame)
    order = np.argsort(user, kind="stable")
    ranker.fit(X[order], y[order], group=np.unique(user, return_counts=True)[1])
    for name in methods:
        found = study.model(name).decision_function(frame)
        assert found == pytest.approx(ranker.booster_.predict(frame[["a", "b"]].to_numpy()))
    with pytest.warns(UserWarning, match="fitted to the target's quantiles"):
        assert compared("ordered within", [ranker]).summary().test_auc[0] > 0.65


def test_named_methods_and_a_pipelines_last_step_follow_the_kind():
    frame = made_up()
    last = make_pipeline(FunctionTransformer(), aucopt.PairwiseSquared())
    methods = {"boosting": {"name": "boosting", "max_iter": 5}, "last": last}
    study = compared("ordered within", methods, features="none")
    X, y, _, user = training_rows(study, "ordered within", frame)
    settings = {"learning_rate": 0.05, "max_leaf_nodes": 16, "l2_regularization": 1.0}
    expected = {
        "boosting": HistGradientBoostingRegressor(max_iter=5, **settings).fit(X, y),
        "last": aucopt.ConcordanceRanker("squared").fit(X, y, within=user),
    }
    for name, model in expected.items():
        found = study.model(name).decision_function(frame)
        assert found == pytest.approx(model.predict(frame[["a", "b"]].to_numpy()))


@pytest.mark.parametrize("predicts_risk", [True, False])
def test_scikit_survival_gets_a_structured_target(predicts_risk):
    class Survival(BaseEstimator):
        __module__, _predict_risk_score = "sksurv.made_up", predicts_risk

        def fit(self, X, y):
            self.ranker_ = aucopt.ConcordanceRanker().fit(X, y)

        def predict(self, X):
            return self.ranker_.predict(X) * (1 if predicts_risk else -1)

    frame = made_up()
    y = np.array([*zip(frame.ended, frame.months, strict=True)], [("e", bool), ("t", float)])
    study = aucopt.compare((frame[["a", "b"]], y), [Survival(), "pairwise_logistic"], **ONCE)
    aucs = study.summary().test_auc
    assert aucs[0] == aucs[1] > 0.65


@pytest.mark.parametrize(
    ("kind", "methods"),
    [
        ("ordered", ["ridge", "ridge_ranks", "ridge_splines", "pairwise_logistic"]),
        ("censored within", ["cox", "cox_boosting", "pairwise_boosting"]),
    ],
)
def test_directions_hold_and_stored_models_know_their_kind(kind, methods, tmp_path):
    study = compared(kind, methods, increasing=["a", "b"])  # b lowers the target in truth.
    line = np.linspace(-3, 3, 30)
    for name in methods:
        study.model(name).save(tmp_path / "model.json")
        model = aucopt.load_model(tmp_path / "model.json")
        assert np.diff(model.predict(pd.DataFrame({"a": 0, "b": line}))).min() > -1e-12
        assert np.ptp(model.predict(pd.DataFrame({"a": line, "b": 0}))) > 0.2
    expected = ("ordered", None, GRADES) if kind == "ordered" else ("censored", "user", None)
    assert (model.kind, model.within, model.order) == expected
    with pytest.raises(InputError, match="gives no probabilities"):
        model.predict_proba(made_up())
    assert "large shift" in aucopt.monitor(model, made_up().assign(a=3.0)).finding


def test_an_existing_score_is_judged_by_the_same_pairs():
    frame = made_up()
    study = compared("censored", [], scores=["a", "b"], decreasing="b", review=True)
    expected = [aucopt.concordance(frame.months, s, event=frame.ended) for s in (frame.a, -frame.b)]
    assert list(study.summary().test_auc) == pytest.approx([found.value for found in expected])
