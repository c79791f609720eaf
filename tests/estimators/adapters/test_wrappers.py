"""Searches, pipelines and other libraries' estimators in a study."""

import lightgbm
import numpy as np
import pytest
import sklearn
import xgboost
from noise import lives, signal, study_of
from sklearn.ensemble import BaggingRegressor
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import aucopt
from aucopt.core.errors import InputError

USER = np.arange(400) // 10
LEVEL = 4 * np.random.default_rng(0).normal(size=40)[USER]
# Within a user y falls with a, and over all users it rises.
GROUPED = signal(400).pipe(lambda f: f.assign(user=USER, a=f.a + LEVEL, y=LEVEL - f.a + f.b / 2))
TABLES = {
    "within": (GROUPED, {"within": "user", "ordered": True}),
    "event": (lives().assign(w=1 + np.arange(400) % 3), {"event": "ended", "weight": "w"}),
}


def search(inner, key="l2", **options):
    return GridSearchCV(inner, {key: [1e-3]}, cv=2, error_score="raise", **options)


def auc(method, table):
    frame, options = TABLES[table]
    return study_of(frame, {"m": method}, **options).summary().test_auc.item()


def scaled(last):
    return make_pipeline(StandardScaler(), last)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "wrap",
    [
        search,
        scaled,
        lambda m: scaled(search(m)),
        lambda m: search(scaled(m), "concordanceranker__l2"),
    ],
)
def test_a_wrapper_passes_the_roles_on(wrap, routing, table):
    alone = auc(aucopt.ConcordanceRanker(), table)
    with sklearn.config_context(enable_metadata_routing=routing):
        assert auc(wrap(aucopt.ConcordanceRanker()), table) == pytest.approx(alone, abs=1e-9)


@pytest.mark.parametrize(
    ("method", "table", "words"),
    [
        (BaggingRegressor(aucopt.ConcordanceRanker()), "within", "would not pass within"),
        (search(aucopt.ConcordanceRanker(), scoring="r2"), "event", "would not get event"),
        (search(lightgbm.LGBMRanker(), "learning_rate"), "within", "ranker's groups"),
    ],
)
def test_or_it_is_refused(method, table, words):
    with pytest.raises(InputError, match=words):
        auc(method, table)


def test_cross_validation_without_routing_is_refused():
    frame = lives()
    with pytest.raises(InputError, match="enable_metadata_routing"):
        cross_val_score(
            aucopt.ConcordanceRanker(),
            frame[["a"]],
            frame.y,
            params={"event": frame.ended},
            error_score="raise",
        )


@pytest.mark.parametrize(
    "method",
    [
        xgboost.XGBClassifier(n_estimators=3, n_jobs=1),
        LogisticRegression(class_weight={0: 1, 1: 9}),
        make_pipeline(MinMaxScaler((-1, 2)), SelectKBest(f_classif, k=2), LogisticRegression()),
    ],
)
def test_a_loaded_study_refits_as_the_live_one(method, tmp_path):
    (frame := signal(150)).to_csv(tmp_path / "t.csv", index=False)
    live = study_of(tmp_path / "t.csv", {"m": method}, folder=tmp_path / "s").refit()
    loaded = aucopt.load_study(tmp_path / "s").refit()
    assert list(loaded.decision_function(frame)) == list(live.decision_function(frame))


def test_or_refuses_what_it_could_not_store(tmp_path):
    (frame := signal(150)).to_csv(tmp_path / "t.csv", index=False)
    frozen = FrozenEstimator(StandardScaler().fit(frame[list("abc")].to_numpy()))
    method = make_pipeline(frozen, LogisticRegression())
    study_of(tmp_path / "t.csv", {"m": method}, folder=tmp_path / "s")
    with pytest.raises(InputError, match="cannot describe in full"):
        aucopt.load_study(tmp_path / "s").refit()


@pytest.mark.parametrize("grid", [{"max_bin": [2, 63]}, [{"max_bin": [2]}, {"max_bin": [63]}]])
def test_a_grid_takes_what_set_params_takes(grid):
    trees = lightgbm.LGBMClassifier(n_estimators=20, num_leaves=4, n_jobs=1, verbose=-1)
    study = study_of(signal(400), {"m": trees}, tune=True, grids={"m": grid})
    assert study.runs().chosen[0] == {"max_bin": 63}


def test_the_libraries_behind_a_class_of_ones_own_are_recorded():
    class Mine(lightgbm.LGBMClassifier):
        pass

    study = study_of(signal(100), {"m": Mine(n_estimators=2, n_jobs=1, verbose=-1)})
    assert study.model().origin["versions"]["lightgbm"] == lightgbm.__version__


def test_a_time_of_zero_is_not_guessed_at():
    with pytest.raises(InputError, match="label of 0"):
        aucopt.boosting_objective(censored=True)(np.array([0.0, 1, -2]), np.zeros(3))
