"""An edit to code that several methods share, after which only some of them run again."""

from types import SimpleNamespace

import pytest
from noise import signal, study_of
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from aucopt.records.identity import code_named

ROWS = signal(60)
WEIGHTS = [1, 0]


class Mine(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = [0, 1]
        return self

    def decision_function(self, X):
        return X[:, :2] @ WEIGHTS


class Scaled(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X):
        return X * WEIGHTS[0]


@pytest.fixture
def study(tmp_path, monkeypatch):
    def notes(methods, **options):
        found = study_of(ROWS, methods, folder=tmp_path, **options)._results.notes
        return [note for note in found if "may be from older code" in note]

    return SimpleNamespace(
        notes=notes, edit=lambda: monkeypatch.setitem(globals(), "WEIGHTS", [2, 1])
    )


def test_a_method_that_shares_edited_code_is_named_until_it_runs_again(study):
    alone, nested = {"alone": Mine()}, {"nested": make_pipeline(StandardScaler(), Mine())}
    assert not study.notes(alone | nested | {"logistic": "logistic"})
    assert not study.notes(alone)
    study.edit()
    (note,) = study.notes(alone)
    assert note.startswith("The runs of nested may")
    assert "test_edited_code.Mine" in note
    assert not study.notes(nested)
    assert not study.notes(alone)


def test_so_is_one_that_shares_an_edited_transformer(study):
    assert not study.notes(["logistic", "svm"], features=Scaled())
    study.edit()
    (note,) = study.notes(["logistic"], features=Scaled())
    assert note.startswith("The runs of svm may")


@pytest.mark.parametrize("loss", [{"mine.ramp": 1}, [["hinge", 1], [{"_target_": "mine.ramp"}, 2]]])
def test_a_mix_names_its_code(loss):
    config = {"objective": {"name": "mix", "loss": loss}, "tune": False}
    assert code_named(config) == ("mix", "mine.ramp")
