"""Kinds of target, roles, splits and ways in, drawn together at random.

Whatever is drawn, no unit is on both sides of any split, a planted leak is named, and a study,
`compare_scores` and `monitor` agree on the same rows.
"""

import itertools
import random

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import aucopt
from aucopt.pairs.relations import Relations
from aucopt.running.fitting import Trainer

KINDS = {
    "two classes": {"target": "bad"},
    "within": {"target": "bad", "within": "site"},
    "ordered": {"target": "grade", "ordered": True},
    "censored": {"target": "months", "event": "ended"},
    "horizon": {"target": "months", "event": "ended", "horizon": 1},
    "classes": {"target": "grade", "multi_class": "ovr"},
    "labels": {"target": ["bad", "ended"]},
}
UNITS = ["named group", "named id", "plain id", "text id", "copies"]
ROLES = [{}, {"weight": "w"}, {"segment": "region"}, {"time": "day"}]
SPLITS = ["default", "kfold", "test set"]
WAYS = ["frame", "index", "csv", "parquet"]
EVERY = list(itertools.product(KINDS, UNITS, range(len(ROLES)), SPLITS, WAYS))
DRAWN = random.Random(0).sample(EVERY, 120)
CASES = [*DRAWN[:10], *(pytest.param(*case, marks=pytest.mark.long) for case in DRAWN[10:])]


def people(kind, unit, roles):
    """Return three rows for each of 150 people, and the person of each row."""
    rng, n = np.random.default_rng(0), 150
    risk = rng.normal(size=n)
    every = {
        "bad": 1 * (risk > 0.3),
        "grade": np.digitize(risk, [-0.5, 0.5]),
        "months": np.exp(-risk).round(3),
        "ended": 1 * (rng.random(n) < 0.7),
        "site": rng.integers(3, size=n),
        "w": rng.uniform(0.5, 2, n),
        "region": rng.choice(["north", "south"], n),
        "day": np.arange(n),
    }
    used = np.hstack([*(KINDS[kind] | roles).values()])
    frame = pd.DataFrame({name: values for name, values in every.items() if name in used})
    frame = frame.assign(a=risk + rng.normal(size=n), b=rng.normal(size=n), tell=risk)
    person = np.arange(n).repeat(3)
    frame = frame.iloc[person].reset_index(drop=True)
    if unit != "copies":
        frame["a"] += 0.1 * rng.normal(size=3 * n)
        name = "patient_id" if unit == "named id" else "who"
        frame[name] = [f"p{k}" for k in person] if unit == "text id" else person * 37 % 1009
    if "day" in frame and unit != "copies":  # Some people span any cut in time.
        frame["day"] += rng.integers(10, size=3 * n)
    return frame, person


def given_as(frame, way, path):
    if way == "csv":
        frame.to_csv(path := path.with_suffix(".csv"), index=False)
    elif way == "parquet":
        frame.to_parquet(path := path.with_suffix(".parquet"), index=False)
    else:
        return frame.set_index(frame.columns[-1]) if way == "index" else frame
    return path


@pytest.mark.parametrize(("kind", "unit", "role", "split", "way"), CASES)
def test_a_combination(kind, unit, role, split, way, tmp_path, monkeypatch):
    frame, person = people(kind, unit, ROLES[role])
    options = KINDS[kind] | ROLES[role] | {"seeds": [0], "progress": False}
    if unit == "named group":
        options["group"] = "who"
    if split == "kfold":
        options["split"] = {"name": "kfold", "n_splits": 2}
    n_train = 301 if split == "test set" else len(frame)  # One person is in both files.

    def study(rows, **more):
        if split == "test set":
            more["test"] = given_as(rows[n_train:], way, tmp_path / "test")
        data = given_as(rows[:n_train], way, tmp_path / "table")
        return aucopt.compare(data, ["pairwise_squared"], **options, **more)

    inner, make_folds = [], Trainer.inner_folds

    def spy(*arguments):
        inner.extend(folds := make_folds(*arguments))
        return folds

    monkeypatch.setattr(Trainer, "inner_folds", spy)
    found = study(frame.drop(columns="tell"), tune=True, tuning={"candidates": 2})
    scores = found.scores()
    is_tested = scores.part == "test"
    scores["place"] = scores.row + is_tested * (split == "test set") * n_train
    assert inner
    for fold in inner:
        assert not set(person[fold.train]) & set(person[fold.test])
    for _, run in scores.groupby("fold", dropna=False):
        sides = run.groupby("part", observed=True).place.agg(lambda rows: set(person[rows]))
        assert not sides["train"] & sides["test"]

    # The leak: the hidden risk, from which every target was made.
    assert "Column 'tell'" in study(frame).finding

    figures = ["test_metric", "test_low", "test_high"]
    ours = found.summary()[figures].iloc[0].tolist()
    told = {key: options[key] for key in ("ordered", "multi_class", "horizon") if key in options}
    again = aucopt.compare_scores(found.scores(), **told).summary()[figures].iloc[0].tolist()
    assert again == pytest.approx(ours, nan_ok=True)
    if split != "kfold":
        later = frame.drop(columns="tell").iloc[scores.place[is_tested].unique()]
        watched = aucopt.monitor(found.model(), later).summary().iloc[0]
        name = next(key for key in watched.index if f"{key}_low" in watched)
        assert watched[[name, f"{name}_low", f"{name}_high"]].tolist() == pytest.approx(ours)


class Witness(ClassifierMixin, BaseEstimator):
    """It fails if asked to score a person whom it was fitted to, unless it has seen everyone."""

    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, X, y):
        self.classes_, self.seen_ = np.unique(y), set(X[:, 1].round(9))
        return self

    def decision_function(self, X):
        return X[:, 0]

    def score(self, X, y):
        assert not self.seen_ & set(X[:, 1].round(9))
        return 0.0


@pytest.mark.filterwarnings("ignore:KFold would separate")
@pytest.mark.parametrize("cv", [None, 3, GroupKFold(3), KFold(3, shuffle=True, random_state=0)])
@pytest.mark.parametrize("kind", ["two classes", "labels"])
def test_a_users_search_keeps_units_whole(cv, kind):
    frame = people(kind, "named id", {})[0].drop(columns="tell").sample(frac=1, random_state=0)
    search = GridSearchCV(Witness(), {"setting": [0]}, cv=cv, error_score="raise")
    method = make_pipeline(StandardScaler(), search) if cv == 3 else search
    study = aucopt.compare(frame, [method], seeds=[0], progress=False, **KINDS[kind])
    assert study.summary().test_auc.item() > 0.6


@pytest.mark.parametrize("has_times", [False, True])
def test_held_out_rows_are_whole_groups_or_the_latest(has_times):
    frame, person = people("two classes", "copies", {"time": "day"})
    target = aucopt.table_from_frame(frame, "bad").target
    relations = Relations(times=frame.day.to_numpy()) if has_times else Relations(person, person)
    train, held_out = relations.hold_out(target, 0.2, np.random.default_rng(0))
    assert not set(person[train]) & set(person[held_out])
    assert (len(train) + len(held_out), round(len(held_out) / 45)) == (450, 2)
    assert (person[train].max() < person[held_out].min()) == has_times
