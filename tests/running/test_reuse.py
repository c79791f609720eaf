"""A stored run is reused only when all that made it is data."""

import importlib
import sys
import threading
import warnings
from dataclasses import dataclass, fields, replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import aucopt
from aucopt.config.compose import choose, compose
from aucopt.config.reuse import libraries_behind
from aucopt.config.settings import Budget, Settings
from aucopt.metrics.measures.average_precision import AveragePrecision
from aucopt.records.store import read_record
from aucopt.running.request import Request
from aucopt.running.study import run_one

rng = np.random.default_rng(0)
FRAME = pd.DataFrame(rng.normal(size=(120, 3)), columns=list("abc"))
FRAME["bad"] = (FRAME.a + rng.normal(size=120) > 0).astype(int)
STATE = SimpleNamespace(sign=1)


class Signed(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def decision_function(self, X):
        return STATE.sign * X[:, 0]


@dataclass(slots=True)
class Shifted:
    by: float

    def __call__(self, margin):
        return np.logaddexp(0, self.by - margin)


@pytest.fixture
def study(tmp_path):
    def call(methods, data=FRAME, **options):
        options = {"seeds": [0], "folder": tmp_path / "s", "histogram": False} | options
        return aucopt.compare(data, methods, target="bad", progress=False, **options)

    return call


def aucs(study):
    return study.summary().set_index("objective").test_auc.to_dict()


@pytest.mark.parametrize(
    "value",
    [
        aucopt.PairwiseRanker("hinge", signs=np.array([1, 0])),
        make_pipeline(FunctionTransformer(np.arcsinh), PCA(2), RandomForestClassifier(5)),
        {"_target_": "lightgbm.LGBMClassifier", "num_leaves": [2, 4]},
    ],
)
def test_these_are_data(value):
    assert libraries_behind(value) is not None


@pytest.mark.parametrize(
    "value",
    [
        Signed(),
        aucopt.PairwiseRanker(lambda margin: margin),
        aucopt.PairwiseRanker(Shifted(1)),
        aucopt.PairwiseRanker(np.poly1d([1, 0]).__call__),
        RandomForestClassifier(random_state=np.random.RandomState(0)),
        FrozenEstimator(LogisticRegression().fit(FRAME[["a"]], FRAME.bad)),
        PCA().set_output(transform="pandas"),
        {"grid": {"loss": ["hinge", "made_up.MadeUp"]}},
        {"_target_": "aucopt.MarginLoss", "_args_": ["made_up.loss"]},
        {"steps": [{"_target_": "hydra.utils.get_method", "path": "made_up.loss"}]},
    ],
)
def test_these_are_not(value):
    assert libraries_behind(value) is None


def test_data_resumes_in_silence(study):
    methods = ["logistic", make_pipeline(PCA(2), RandomForestClassifier(5))]
    first = study(methods).runs()
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        assert study(methods).runs().equals(first)
    assert not [warning for warning in said if "fitted again" in str(warning.message)]


def test_own_code_is_fitted_again_unless_it_has_a_version(study, monkeypatch):
    with pytest.warns(UserWarning, match="'m' are fitted again") as said:
        right = aucs(study({"m": Signed()}))["m"]
    assert sum("fitted again" in str(warning.message) for warning in said) == 1
    monkeypatch.setattr(STATE, "sign", -1)
    assert aucs(study({"m": Signed()})) == {"m": pytest.approx(1 - right)}
    vouched = study({"m": Signed()}, version="1")
    monkeypatch.setattr(STATE, "sign", 1)
    assert study({"m": Signed()}, version={"m": "1"}).runs().equals(vouched.runs())
    latest = study({"m": Signed()}, version="2")
    assert aucs(latest) == {"m": right}
    assert "3 run(s) from older data, code or options are left out" in repr(latest)


def test_a_label_means_its_latest_definition_on_every_table(study):
    def forest(depth):
        return {"m": RandomForestClassifier(5, max_depth=depth)}

    tables = {"one": FRAME, "two": FRAME[:100]}
    first = study(forest(1), tables).summary()
    assert list(study(forest(4), {"one": FRAME}).summary().dataset) == ["one"]
    back = study(forest(1), {"one": FRAME}).summary()
    assert list(back.test_auc) == list(first.test_auc)


def test_the_baseline_is_as_it_was_last_given(study):
    for C in (1e-4, 10.0, 1e-4):
        found = study([{"name": "logistic", "C": C}, "svm"]).summary()
        assert set(found.baseline) in ({"logistic"}, {f"logistic (C={C})"})


def test_runs_with_other_periods_are_not_mixed(study):
    dated = FRAME.assign(t=pd.date_range("2020-01-01", periods=120, freq="6D"))
    study(["logistic", "svm"], dated, time="t", period="year")
    found = study(["logistic"], dated, time="t", period="quarter").segments()
    assert set(found.objective) == {"logistic"}
    assert found.segment.str.contains("Q").all()


MODULE = """
from sklearn.base import BaseEstimator, ClassifierMixin
SIGN = {}
class Mine(ClassifierMixin, BaseEstimator):
    def fit(self, X, y): return self
    def decision_function(self, X): return SIGN * X[:, 0]
"""


def test_workers_run_the_code_that_the_caller_has(study, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "edited", raising=False)
    (tmp_path / "edited.py").write_text(MODULE.format(1))
    edited = importlib.import_module("edited")
    methods = {"object": edited.Mine(), "path": {"_target_": "edited.Mine"}}
    first = study(methods, n_jobs=2)
    assert type(first.model("object").estimator) is edited.Mine
    right = aucs(first)["object"]
    edited.SIGN = -1  # The file on disk still says 1.
    wrong = pytest.approx(1 - right)
    assert aucs(study(methods, n_jobs=2)) == aucs(study(methods)) == dict.fromkeys(methods, wrong)


def test_code_that_cannot_be_pickled_runs_here_and_says_so(study):
    lock = threading.Lock()

    def loss(margin):
        with lock:
            return np.logaddexp(0, -margin)

    with pytest.warns(UserWarning, match="n_jobs is not used"):
        assert aucs(study({"m": aucopt.PairwiseRanker(loss)}, n_jobs=2))["m"] > 0.6


def test_the_command_takes_a_version(cli, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "vouched.py").write_text(MODULE.format(1))
    words = [
        "-m",
        "dataset=iris",
        "objective=none",
        "objective._target_=vouched.Mine",
        "histogram=false",
    ]
    assert all("fitted again" in cli(*words).out for _ in range(2))
    assert "1 fitted" in cli(*words, "+objective.version=3").out
    again = cli(*words, "+objective.version=3").out
    assert "1 reused" in again
    assert "fitted again" not in again


CHANGES = {
    "also": ["average_precision"],
    "optional": {"objective.l2": 1},
    "job_name": "seed=0",
    "objective": choose("objective", {"name": "logistic", "C": 0.01}),
    "dataset": choose("dataset", {"name": "haberman", "max_rows": 200}),
    "split": choose("split", {"test_size": 0.4}),
    "features": choose("features", "quantile"),
    "metric": choose("metric", "average_precision"),
    "seed": 1,
    "study": "other",
    "results_dir": "elsewhere",
    "baseline": "svm",
    "margin": 0.02,
    "overwrite": True,
    "histogram": True,
    "tune": True,
    "tuning": Budget(2, 2),
    "review": True,
    "trace_auc": True,
    "scores_format": "parquet",
    "scores_rows": "test",
    "folder": None,
}


@pytest.mark.parametrize("scores_rows", ["all", "test"])
@pytest.mark.parametrize("name", [item.name for item in fields(Settings)])
def test_a_setting_that_changes_a_stored_figure_changes_the_identity(name, scores_rows):
    """A new setting fails here until `CHANGES` has a value for it."""

    def stored(settings):
        request = Request("", lambda *_: (b"", []), stores=False)
        run = run_one(settings, request).run
        figures = [run.measure(AveragePrecision(), "train")]
        model = run.model()
        return run.record.id, repr([figures, run.record.review, model.calibration, model.coef])

    given = {"objective": "logistic", "dataset": "haberman", "features": "splines"}
    before = compose(given | {"histogram": False, "scores_rows": scores_rows})
    old_id, old_figures = stored(before)
    new_id, new_figures = stored(replace(before, **{name: CHANGES[name]}))
    assert new_id != old_id or new_figures == old_figures
    if name in ("study", "results_dir", "baseline", "margin", "overwrite", "histogram"):
        assert new_id == old_id


def test_a_library_that_an_estimator_declares_is_part_of_its_run(study, monkeypatch):
    methods = ["logistic", {"name": "pairwise_boosting", "n_estimators": 2}]
    first = study(methods).runs().set_index("objective").folder
    assert "lightgbm" in read_record(Path(first["pairwise_boosting"])).versions
    assert study(methods).runs().set_index("objective").folder.equals(first)
    for module in ("config.reuse", "running.storing"):
        monkeypatch.setattr(f"aucopt.{module}.installed_version", lambda name: "99")
    later = study(methods).runs().set_index("objective").folder
    assert (later == first).to_dict() == {"logistic": True, "pairwise_boosting": False}
