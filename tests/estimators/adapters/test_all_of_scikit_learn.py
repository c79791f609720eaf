"""Every classifier and regressor of scikit-learn in a study, against its own fit and scoring."""

from inspect import signature

import numpy as np
import pandas as pd
import pytest
from noise import study_of
from scipy.stats import somersd
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.utils import all_estimators, get_tags

pytestmark = [pytest.mark.long, pytest.mark.filterwarnings("ignore")]

RNG = np.random.default_rng(0)
X = 2 * RNG.random((240, 4))
NOISY = X + 0.4 * RNG.normal(size=X.shape)
TRAIN, TEST = slice(160), slice(160, None)
# The first gives no scores, and the others take only one feature or only several outputs.
LEFT_OUT = ("OutputCodeClassifier", "IsotonicRegression", "CCA", "PLSCanonical")


def estimators():
    for name, kind in all_estimators(["classifier", "regressor"]):
        inner = Ridge() if "Regressor" in name else LogisticRegression()
        parameters = signature(kind).parameters
        settings = {
            "estimator": inner,
            "estimators": [("inner", inner)],
            "min_samples": 20,
            "n_estimators": 5,
            "random_state": 0,
            "voting": "soft",
        }
        estimator = kind(**{key: value for key, value in settings.items() if key in parameters})
        if name not in LEFT_OUT and get_tags(estimator).target_tags.single_output:
            yield pytest.param(estimator, id=name)


def auc_in_study(estimator, y, **options):
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    study = study_of(frame[TRAIN], {"m": estimator}, test=frame[TEST], features="none", **options)
    return study.summary().test_auc.item()


@pytest.mark.parametrize("estimator", estimators())
def test_a_study_gives_the_figure_that_scikit_learn_gives(estimator):
    def fitted(y):
        return clone(estimator).fit(X[TRAIN], y[TRAIN])

    if not is_classifier(estimator):
        y = np.exp(NOISY[:, 0])
        scores = fitted(y).predict(X[TEST]).ravel()
        expected = (1 + somersd(y[TEST], scores).statistic) / 2 if np.ptp(scores) else 0.5
        assert auc_in_study(estimator, y, ordered=True) == pytest.approx(expected)
        return
    y = 1 * (NOISY[:, 0] > 1)
    expected = get_scorer("roc_auc")(fitted(y), X[TEST], y[TEST])
    assert auc_in_study(estimator, y) == pytest.approx(expected)
    if not get_tags(estimator).classifier_tags.multi_class:
        return
    y = NOISY[:, :3].argmax(axis=1)
    model = fitted(y)
    scores = (getattr(model, "predict_proba", None) or model.decision_function)(X[TEST])
    expected = roc_auc_score(np.eye(3)[y[TEST]], scores)
    assert auc_in_study(estimator, y, multi_class="ovr") == pytest.approx(expected)
