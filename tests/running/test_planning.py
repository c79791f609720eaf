"""What a method cannot do is settled before any fit."""

import inspect
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import aucopt
from aucopt.config.arguments import jobs_of
from aucopt.running.fitting import Trainer
from aucopt.running.request import Request
from aucopt.running.study import plan_study
from aucopt.solvers import nelder_mead

LOANS = {"target": "status", "positive": "default", "progress": False, "seeds": [0]}


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (KNeighborsClassifier(), {"weight": "w"}, "mine takes no sample weights"),
        ("svm", {"increasing": "rate"}, "mine cannot keep its score monotone"),
        ("logistic", {"increasing": "rate", "features": "kernel"}, "first has a kernel"),
    ],
)
def test_a_named_method_is_refused_before_any_fit(method, options, message, loans, monkeypatch):
    monkeypatch.setattr(Trainer, "fit", lambda *_, **__: pytest.fail("It fitted."))
    with pytest.raises(ValueError, match=message):
        aucopt.compare(
            loans.assign(w=1.0), {"first": "pairwise_hinge", "mine": method}, **LOANS, **options
        )


@pytest.mark.slow
def test_a_default_method_is_left_out_and_named(loans, cli):
    with pytest.warns(UserWarning, match="Left out of table: svm cannot keep"):
        study = aucopt.compare(loans, increasing="rate", **LOANS)
    assert set(study.runs().status) == {"ok"}
    assert not {"svm", "nelder_mead", "auc_search"} & set(study.runs().objective)
    words = ["dataset=iris", "dataset.increasing=petal_width", "seed=0", "histogram=false"]
    done = cli("experiment=compare", *words)
    assert (done.code, done.out.count("note: Left out of iris")) == (0, 3)
    assert "svm cannot keep" in cli("experiment=compare", "objective=logistic,svm", *words).error


def test_an_adapter_is_given_in_place_of_its_estimator(loans):
    class Plain:
        def train(self, X, y):
            self.direction = np.linalg.lstsq(X, y)[0]

    class OfPlain(aucopt.Adapter):
        gives_scores, gives_probabilities = True, False

        def fit(self, X, target, weights):
            self.estimator.train(X, target.labels)

        def scores(self, X):
            return X @ self.estimator.direction

    runs = aucopt.compare(loans, [OfPlain(Plain()), "pairwise_squared"], **LOANS).runs()
    assert runs.test_auc[0] == pytest.approx(runs.test_auc[1], abs=0.02)
    assert runs.set_index("objective").converged["Plain"] is None


def test_a_table_that_cannot_be_read_is_tried_once_and_fails_only_its_own_runs(monkeypatch):
    reads = []

    def broken_table():
        reads.append(1)
        raise KeyError("no such sheet")

    monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(broken_table=broken_table))
    tables = {"sound": "iris", "broken": {"_target_": "mine.broken_table"}}
    with pytest.warns(UserWarning, match="4 run.* failed: KeyError: 'no such sheet'"):
        runs = aucopt.compare(tables, ["logistic", "svm"], seeds=[0, 1], progress=False).runs()
    assert runs.groupby("dataset").status.agg(set).to_dict() == {
        "broken": {"failed"},
        "sound": {"ok"},
    }
    assert len(reads) == 1


def test_a_refusal_on_the_last_table_comes_before_any_fit_on_the_first(monkeypatch):
    monkeypatch.setattr(Trainer, "fit", lambda *_, **__: pytest.fail("It fitted."))
    with pytest.raises(ValueError, match="svm is a classifier"):
        aucopt.compare(["iris", "job_lengths"], ["svm"], seeds=[0])


def test_each_table_gets_the_default_methods_of_its_own_target():
    given = {"seeds": [0], "grids": {"ridge": {"alpha": [1.0]}}}
    jobs = jobs_of(["iris", "job_lengths"], None, given, None)
    runs = plan_study(jobs, Request("", None, stores=False)).runs
    methods = {(run.dataset.name, run.objective.name): run.objective for run in runs}
    assert {("iris", "svm"), ("job_lengths", "ridge")} <= methods.keys()
    assert not {("iris", "ridge"), ("job_lengths", "svm")} & methods.keys()
    assert methods["job_lengths", "ridge"].keys["grid"] == {"alpha": [1.0]}


def test_a_grid_for_none_of_the_default_methods_is_refused():
    with pytest.raises(ValueError, match="A grid is given for 'ridge', but the methods are"):
        aucopt.compare("iris", grids={"ridge": {"alpha": [1.0]}})


def test_the_headline_command_crosses_ten_files_on_its_way_to_the_solver(cli, monkeypatch):
    crossed = set()

    def stop(*_, **__):
        crossed.update(frame.filename for frame in inspect.stack())
        raise KeyboardInterrupt

    monkeypatch.setattr(nelder_mead, "Trace", stop)
    with pytest.raises(KeyboardInterrupt):
        cli("objective=nelder_mead", "dataset=iris")
    package = str(Path(aucopt.__file__).parent)
    assert nelder_mead.__file__ in crossed
    assert len([file for file in crossed if file.startswith(package)]) <= 10
