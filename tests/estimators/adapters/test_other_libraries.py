"""Other libraries' estimators in a study, against scikit-learn's scoring of its own fit."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from noise import study_of
from scipy.stats import somersd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    StackingRegressor,
    VotingClassifier,
)
from sklearn.feature_selection import RFECV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LarsCV, LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, NuSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.metaestimators import available_if
from xgboost import XGBClassifier

import aucopt
from aucopt.core.errors import InputError
from aucopt.estimators.adapters.choice import adapter_for
from aucopt.estimators.adapters.many import for_many
from aucopt.pairs.many import AgainstTheRest, ManyLabels
from aucopt.pairs.target import BinaryTarget
from aucopt.running.fitting import fit_estimator

RNG = np.random.default_rng(0)
X = RNG.normal(size=(160, 4))
NOISY = X + 0.7 * RNG.normal(size=X.shape)
WEIGHTS = RNG.choice([0.2, 1.0, 5.0], len(X))
TRAIN, TEST = slice(100), slice(100, None)
WEIGHTS[TRAIN] /= WEIGHTS[TRAIN].mean()  # A study scales them so for a fit.
Y = 1 * (NOISY[:, 0] > 0)
LABELS = 1.0 * (NOISY[:, :3] > 0)


def compared(method, y, weighted=False, **options):
    """Return a study of one method, which trains on the first rows and tests on the others."""
    targets = pd.DataFrame(y).add_prefix("y")
    frame = pd.DataFrame(X).add_prefix("x").join(targets)
    if weighted:
        frame, options = frame.assign(w=WEIGHTS), options | {"weight": "w"}
    target = list(targets) if y.ndim == 2 else "y0"
    options |= {"target": target, "test": frame[TEST], "features": "none"}
    return study_of(frame[TRAIN], {"m": method}, **options)


def auc_in_study(method, y, **options):
    return compared(method, y, **options).summary().test_auc.item()


def scaled(last):
    return make_pipeline(StandardScaler(), last)


def search(inner, grid=None, **options):
    return GridSearchCV(inner, grid or {}, cv=2, error_score="raise", **options)


def calibrated(inner):
    return CalibratedClassifierCV(inner, cv=2)


def bagged(inner):
    return BaggingClassifier(inner, 2, random_state=0)


def stack(first=None, last=None):
    return StackingClassifier([("first", first or RidgeClassifier())], last, cv=2)


class Hides(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.model_ = LogisticRegression().fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    @available_if(lambda self: hasattr(self, "model_"))
    def predict_proba(self, X):
        return self.model_.predict_proba(X)


class Forwards(ClassifierMixin, BaseEstimator):
    fit = Hides.fit

    def __getattr__(self, name):
        return getattr(vars(self).get("model_"), name)


@pytest.mark.parametrize(
    ("method", "same"),
    [
        (stack(), None),
        (search(scaled(stack())), None),
        (calibrated(stack()), calibrated(stack(last=LogisticRegression()))),
        (bagged(stack()), bagged(stack(last=LogisticRegression()))),
        (search(Pipeline([("last", None)]), {"last": [SVC(), NuSVC()]}, scoring="accuracy"), None),
        (scaled(Hides()), None),
        (Forwards(), LogisticRegression()),
    ],
)
def test_a_method_may_appear_only_with_the_fit(method, same):
    fitted = clone(method if same is None else same).fit(X[TRAIN], Y[TRAIN])
    scores = getattr(fitted, "decision_function", None)
    scores = scores(X[TEST]) if scores else fitted.predict_proba(X[TEST])[:, 1]
    assert auc_in_study(method, Y) == pytest.approx(roc_auc_score(Y[TEST], scores))


def test_so_may_a_stacked_regressors():
    method, y = StackingRegressor([("first", Ridge())], cv=2), NOISY[:, 0]
    scores = clone(method).fit(X[TRAIN], y[TRAIN]).predict(X[TEST])
    expected = (1 + somersd(y[TEST], scores).statistic) / 2
    assert auc_in_study(method, y, ordered=True) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("method", "words"),
    [
        (VotingClassifier([("first", LogisticRegression())]), "gives no scores"),
        (search(LogisticRegression(), refit=False), "refit=True"),
    ],
)
def test_a_method_that_no_fit_brings_is_refused(method, words):
    with pytest.raises(InputError, match=words):
        compared(method, Y)


def scores_for_many(method, target, weights=None):
    """Return the test rows' scores and the fit's warnings, without the rest of a study."""
    adapter = for_many(adapter_for(clone(method)), target, each=False)
    fit = fit_estimator(adapter, X[TRAIN], target.take(np.arange(100)), weights)
    return fit.scorer(X[TEST]), fit.warnings


def classes(count):
    return NOISY[:, :count].argmax(axis=1)


def svm(shape, kind=SVC, **options):
    return kind(decision_function_shape=shape, **options)


@pytest.mark.parametrize("count", [3, 4])
@pytest.mark.parametrize(
    "make",
    [
        lambda shape: svm(shape, kernel="linear"),
        lambda shape: search(scaled(svm(shape, NuSVC))),
        lambda shape: calibrated(svm(shape)),
        lambda shape: stack(svm("ovo"), svm(shape)),
        lambda shape: search(SVC(), {"decision_function_shape": (shape, "ovr")}),
        lambda shape: search(Pipeline([("last", SVC())]), {"last": [svm(shape)]}),
    ],
)
def test_an_svms_columns_for_pairs_are_not_taken_for_classes(make, count):
    y = classes(count)
    fitted = make("ovr").fit(X[TRAIN], y[TRAIN])
    expected = getattr(fitted, "predict_proba", None) or fitted.decision_function
    scores, said = scores_for_many(make("ovo"), AgainstTheRest(y, count))
    assert scores == pytest.approx(expected(X[TEST]))
    assert "for each pair of classes" in " ".join(caution.text for caution in said)


def test_a_study_of_such_an_svm_has_its_weights_and_leaves_a_frozen_one_as_it_is():
    y, options = classes(3), {"weighted": True, "multi_class": "ovr"}
    fitted = SVC().fit(X[TRAIN], y[TRAIN], WEIGHTS[TRAIN])
    scores = fitted.decision_function(X[TEST])
    expected = roc_auc_score(np.eye(3)[y[TEST]], scores, sample_weight=WEIGHTS[TEST])
    for method in (svm("ovo"), FrozenEstimator(fitted.set_params(decision_function_shape="ovo"))):
        assert auc_in_study(method, y, **options) == pytest.approx(expected)
    assert fitted.decision_function_shape == "ovo"


def test_another_number_of_columns_than_classes_is_an_error():
    class Pairs(SVC):
        def decision_function(self, X):
            return self._decision_function(X)

    with pytest.raises(InputError, match="6 columns of scores for 4 classes"):
        scores_for_many(Pairs(), AgainstTheRest(classes(4), 4))


def xgboost(**options):
    return XGBClassifier(n_estimators=3, max_depth=2, n_jobs=1, **options)


def lightgbm(**options):
    return LGBMClassifier(n_estimators=3, min_child_samples=5, n_jobs=1, verbose=-1, **options)


@pytest.mark.parametrize(
    ("method", "count", "same"),
    [
        (xgboost(), 4, None),
        (xgboost(), 3, None),
        (search(xgboost()), 4, None),
        (calibrated(xgboost()), 4, None),
        (xgboost(objective="multi:softprob"), 3, xgboost(objective="multi:softprob", num_class=2)),
        (lightgbm(objective="multiclass"), 3, lightgbm(objective="multiclass", num_class=2)),
        (LogisticRegression(class_weight={2: 9}), 4, LogisticRegression(class_weight={1: 9})),
    ],
)
def test_a_class_may_be_missing_from_the_training_rows(method, count, same):
    y = classes(count)
    y[TRAIN][y[TRAIN] == 1] = 0
    seen, consecutive = np.unique(y[TRAIN], return_inverse=True)
    fitted = clone(method if same is None else same)
    fitted.fit(X[TRAIN], consecutive, sample_weight=WEIGHTS[TRAIN])
    expected = np.zeros((60, count))
    expected[:, seen] = fitted.predict_proba(X[TEST])
    scores, _ = scores_for_many(method, AgainstTheRest(y, count), WEIGHTS[TRAIN])
    assert scores == pytest.approx(expected)


@pytest.mark.parametrize("value", [0, 1])
@pytest.mark.parametrize(
    "method",
    [
        scaled(MultiOutputClassifier(LogisticRegression())),
        RandomForestClassifier(2, max_features=None, max_depth=1, random_state=0),
    ],
)
def test_a_label_may_have_one_value_in_the_training_rows(method, value):
    marks = LABELS.astype(np.int8)
    marks[TRAIN, 1] = value
    others = clone(method).fit(X[TRAIN], marks[TRAIN, ::2]).predict_proba(X[TEST])
    expected = np.column_stack([others[0][:, 1], np.full(60, value), others[1][:, 1]])
    assert scores_for_many(method, ManyLabels(marks))[0] == pytest.approx(expected)


def test_only_a_missing_training_label_refuses_a_fit_to_all_labels():
    method, y = KNeighborsClassifier(), LABELS.copy()
    y[-5:, 0] = np.nan
    scores = clone(method).fit(X[TRAIN], y[TRAIN]).predict_proba(X[TEST])
    known = ~np.isnan(y[TEST])
    aucs = [roc_auc_score(y[TEST][known[:, k], k], scores[k][known[:, k], 1]) for k in range(3)]
    assert auc_in_study(method, y) == pytest.approx(np.mean(aucs))
    y[0, 0] = np.nan
    with pytest.raises(InputError, match=r"missing in the training rows.*_each_"):
        compared(method, y)


def weighted_steps():
    return {f"{step}__sample_weight": WEIGHTS[TRAIN] for step in ("standardscaler", "svc")}


@pytest.mark.parametrize(
    "method",
    [
        OneVsRestClassifier(scaled(SVC())),
        search(OneVsRestClassifier(scaled(SVC())), scoring="roc_auc"),
        make_pipeline("passthrough", OneVsRestClassifier(scaled(SVC()))),
    ],
)
def test_weights_reach_the_models_inside_a_wrapper(method):
    fitted = scaled(SVC()).fit(X[TRAIN], Y[TRAIN], **weighted_steps())
    expected = get_scorer("roc_auc")(fitted, X[TEST], Y[TEST], sample_weight=WEIGHTS[TEST])
    assert auc_in_study(method, Y, weighted=True) == pytest.approx(expected)


@pytest.mark.parametrize("method", [calibrated(stack()), RFECV(RidgeClassifier(), cv=2)])
def test_rows_of_hardly_any_weight_teach_a_wrapper_nothing(method):
    is_false = np.arange(100) % 3 > 0
    y = np.where(is_false, X[TRAIN, 1] > 0, Y[TRAIN])
    weights = np.where(is_false, 1e-9, 3.0)
    fit = fit_estimator(adapter_for(clone(method)), X[TRAIN], BinaryTarget(y == 1), weights)
    assert not fit.warnings
    assert roc_auc_score(Y[TEST], fit.scorer(X[TEST])) > 0.8


def test_also_inside_a_calibration_which_would_fit_a_pipeline_without_them():
    method = CalibratedClassifierCV(scaled(SVC()), cv=2, ensemble=False)
    inner = compared(method, Y, weighted=True).model().estimator.calibrated_classifiers_[0]
    fitted = scaled(SVC()).fit(X[TRAIN], Y[TRAIN], **weighted_steps())
    assert inner.estimator.decision_function(X) == pytest.approx(fitted.decision_function(X))


@pytest.mark.parametrize(
    ("method", "takes_weights"),
    [
        (calibrated(KNeighborsClassifier()), False),
        (stack(KNeighborsClassifier()), False),
        (search(Pipeline([("last", SVC())]), {"last": [SVC(), KNeighborsClassifier()]}), False),
        (OneVsRestClassifier(AdaBoostClassifier()), False),
        (LarsCV(), False),
        (bagged(KNeighborsClassifier()), True),
        (calibrated(FrozenEstimator(KNeighborsClassifier().fit(X, Y))), True),
    ],
)
def test_a_wrapper_takes_weights_only_if_all_that_it_fits_gets_them(method, takes_weights):
    assert adapter_for(method).takes_weights == takes_weights


class Cat:
    """Like CatBoost, it lists only the settings that were given, and `set_params` takes any."""

    def __init__(self, depth=None, random_seed=None, random_state=None):
        given = {"depth": depth, "random_seed": random_seed, "random_state": random_state}
        self._given = {key: value for key, value in given.items() if value is not None}

    def get_params(self, deep=True):
        return dict(self._given)

    def set_params(self, **settings):
        self._given.update(settings)
        return self

    def __sklearn_tags__(self):
        return DecisionTreeClassifier().__sklearn_tags__()

    def fit(self, X, y):
        assert not {"random_seed", "random_state"} <= self._given.keys()
        self.tree_ = DecisionTreeClassifier(max_depth=self._given.get("depth")).fit(X, y)
        return self

    def predict_proba(self, X):
        return self.tree_.predict_proba(X)


@pytest.mark.parametrize(("method", "prefix"), [(Cat(), ""), (scaled(Cat()), "cat__")])
def test_a_grid_and_the_seed_reach_settings_that_get_params_leaves_out(method, prefix):
    y = 1 * ((X[:, 0] > 0) & (X[:, 1] > 0))  # One cut is too few.
    study = compared(method, y, tune=True, grids={"m": {f"{prefix}depth": [1, 2]}}, seeds=[7])
    expected = {f"{prefix}depth": 2, f"{prefix}random_state": 7}
    assert expected.items() <= study.model().estimator.get_params().items()


def test_a_seed_under_its_other_name_is_kept():
    assert compared(Cat(random_seed=3), Y).model().estimator.get_params() == {"random_seed": 3}


@pytest.mark.parametrize(
    ("method", "wrong", "right"),
    [
        (Cat(), "dept", "depth"),
        (scaled(Cat()), "cat__dept", "cat__depth"),
        (lightgbm(), "max_bim", "max_bin"),
        (scaled(lightgbm()), "lgbmclassifier__max_bim", "lgbmclassifier__max_bin"),
        ("lightgbm", "max_bim", "max_bin"),
    ],
)
def test_a_mistyped_setting_is_named(method, wrong, right):
    with pytest.raises(InputError, match=f"Did you mean objective.{right}"):
        compared(method, Y, tune=True, grids={"m": {wrong: [1, 2]}})


def test_a_ranker_that_takes_each_rows_group_gets_it():
    class Ranker(BaseEstimator):
        _estimator_type = "ranker"

        def fit(self, X, y, group_id=None):
            self.rows_, self.groups_ = X, group_id

        def predict(self, X):
            return X[:, 0]

    frame = pd.DataFrame({"a": X[:, 0], "y": Y, "user": np.arange(160) % 8})
    frame["b"] = frame.user + X[:, 1] / 100
    study = study_of(frame, {"m": Ranker()}, within="user", features="none")
    fitted = study.model().estimator
    users = fitted.rows_[:, 1].round()
    assert (np.diff(fitted.groups_) >= 0).all()
    assert ((np.diff(fitted.groups_) == 0) == (np.diff(users) == 0)).all()


@pytest.mark.parametrize("make", [xgboost, lightgbm])
def test_a_booster_with_a_pairwise_objective_is_fitted_to_each_class(make):
    method, y = make(objective=aucopt.boosting_objective()), classes(3)
    scores, _ = scores_for_many(method, AgainstTheRest(y, 3))
    for k in range(3):
        raw = {"raw_score": True} if make is lightgbm else {"output_margin": True}
        expected = clone(method).fit(X[TRAIN], y[TRAIN] == k).predict(X[TEST], **raw)
        assert somersd(expected, scores[:, k]).statistic == pytest.approx(1)


def test_a_classifier_of_several_columns_fits_labels_and_refuses_one_column():
    method = scaled(MultiOutputClassifier(LogisticRegression()))
    scores = clone(method).fit(X[TRAIN], LABELS[TRAIN]).predict_proba(X[TEST])
    expected = roc_auc_score(LABELS[TEST], np.column_stack([each[:, 1] for each in scores]))
    assert auc_in_study(method, LABELS) == pytest.approx(expected)
    with pytest.raises(InputError, match="only a target of several columns"):
        compared(method, Y)
