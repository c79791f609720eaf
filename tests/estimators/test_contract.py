"""What holds for every estimator."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import aucopt

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def table(n=200, width=4):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, width))
    return X, X[:, 0] + 0.5 * rng.normal(size=n) > 0.3


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator(), on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_inside_scikit_learns_tools(estimator):
    X, y = table()
    pipeline = make_pipeline(StandardScaler(), estimator())
    search = GridSearchCV(
        pipeline, {"standardscaler__with_std": [True, False]}, scoring="roc_auc", cv=2
    )
    assert search.fit(X, y).best_score_ > 0.85
    probabilities = CalibratedClassifierCV(pipeline, cv=2).fit(X, y).predict_proba(X)[:, 1]
    assert probabilities.mean() == pytest.approx(y.mean(), abs=0.05)


def test_integer_weights_equal_repeated_rows(estimator):
    X, y = table(60)
    weights = np.random.default_rng(1).integers(0, 4, 60)
    weighted, repeated = (
        estimator().fit(X, y, weights),
        estimator().fit(X.repeat(weights, 0), y.repeat(weights)),
    )
    assert weighted.decision_function(X) == pytest.approx(repeated.decision_function(X), abs=1e-7)


def test_keeps_column_names_and_labels(estimator):
    X, y = table()
    frame, labels = pd.DataFrame(X, columns=list("abcd")), np.where(y, "yes", "no")
    model = estimator().fit(frame, labels)
    assert list(model.feature_names_in_) == list("abcd")
    assert model.coef_.shape == (1, 4)
    assert np.mean(model.predict(frame) == labels) > 0.8


def awkward(case):
    X, y = table()
    return {
        "separable": (X, X[:, 0] > 0, 0.99),
        "constant and duplicate": (np.c_[X, X, np.full(200, 7.0)], y, 0.9),
        "all constant": (np.ones((200, 3)), y, 0.5),
        "wide": (*table(20, 60), 0.9),
        "unscaled": (X * [1e6, 1, 1e-3, 1e3] + [0, 1e9, 0, 0], y, 0.85),
        "one positive": (X, X[:, 0] == X[:, 0].max(), 0.9),
    }[case]


@pytest.mark.parametrize(
    "case",
    ["separable", "constant and duplicate", "all constant", "wide", "unscaled", "one positive"],
)
def test_awkward_tables_give_a_sensible_fit(estimator, case):
    X, y, least = awkward(case)
    scores = estimator().fit(X, y).decision_function(X)
    assert aucopt.roc_auc(y, scores) >= least


def test_nan_and_one_class_are_clear_errors(estimator):
    X, y = table()
    with pytest.raises(ValueError, match="only one class"):
        estimator().fit(X, np.ones(len(y)))
    X[3, 1] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        estimator().fit(X, y)


@pytest.mark.parametrize("kind", [aucopt.NelderMeadAUC, aucopt.AUCSearch])
def test_direct_searches_refuse_wide_tables(kind):
    with pytest.raises(ValueError, match="at most 1,000 columns"):
        kind().fit(sparse.eye_array(4, 1001), [0, 1, 0, 1])
