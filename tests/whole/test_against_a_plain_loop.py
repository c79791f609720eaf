"""Whole studies against a loop in plain scikit-learn and SciPy, which shares no code with them."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from by_hand import holm, interval
from scipy import stats
from scipy.special import expit
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score
from sklearn.model_selection import GroupShuffleSplit, StratifiedKFold
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import aucopt

N = 500
ROWS = np.arange(N)
METHODS = {
    "logistic": LogisticRegression(solver="newton-cholesky", tol=1e-13),
    "ridge": RidgeClassifier(3),
    "heavy": RidgeClassifier(3000),
}
GRIDS = {"logistic": {"C": [0.003, 0.03, 1]}, "ridge": {"alpha": [1, 100, 1000]}}
SEEDS = [3, 4, 7]


def close(expected):
    return pytest.approx(expected, abs=1e-9, rel=0, nan_ok=True)


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, N))
    frame = pd.DataFrame(
        {"a": a + ROWS / N, "b": np.exp(b + a), "c": c + a, "k": rng.choice(list("xyz"), N)}
    )
    frame["y"] = 1 * (rng.random(N) < expit(1.5 * a - c + (frame["k"] == "x") - 1))
    frame.loc[rng.random(N) < 0.1, "b"] = np.nan
    roles = {
        "w": rng.integers(0, 5, N) * 7.0,
        "g": rng.integers(10, 70, N),
        "t": rng.permutation(N) // 5,
    }
    return frame.assign(**roles, s=rng.choice(["north", "south"], N))


class Loop:
    def __init__(
        self, frame, weight=None, group=None, time=None, metric="auc", tune=False, split="holdout"
    ):
        self.frame, self.y = frame, frame["y"].to_numpy()
        self.w = frame[weight].to_numpy() if weight else np.ones(N)
        self.group, self.time, self.tune, self.split = group, time, tune, split
        self.metric = roc_auc_score if metric == "auc" else average_precision_score

    def splits(self):
        if self.split == "time":
            return {
                (seed, None): (ROWS[self.frame["t"] < 70], ROWS[self.frame["t"] >= 70], seed)
                for seed in SEEDS
            }
        found = {}
        for seed in SEEDS:
            if self.split == "kfold":
                folds = StratifiedKFold(5, shuffle=True, random_state=seed).split(ROWS, self.y)
                found |= {(seed, k): (*fold, seed) for k, fold in enumerate(folds)}
            elif self.group:
                draws = GroupShuffleSplit(test_size=0.3, random_state=seed)
                found[seed, None] = *next(draws.split(ROWS, groups=self.frame["g"])), seed
            else:
                rng = np.random.default_rng(seed)
                sides = [rng.permutation(ROWS[self.y == side]) for side in (1, 0)]
                test = np.sort(np.concatenate([rows[: round(0.3 * len(rows))] for rows in sides]))
                found[seed, None] = np.setdiff1d(ROWS, test), test, seed
        return found

    def inner_folds(self, train, seed):
        if self.time:
            t = self.frame["t"].to_numpy()[train]
            edges = np.sort(t)[(len(t) - 1) * np.arange(1, 5) // 4]
            return [(train[t <= a], train[(a < t) & (t <= b)]) for a, b in pairwise(edges)]
        folds = StratifiedKFold(3, shuffle=True, random_state=seed).split(train, self.y[train])
        return [(train[a], train[b]) for a, b in folds]

    def fit_weights(self, rows):
        return self.w[rows] / self.w[rows][self.w[rows] > 0].mean()

    def encoded(self, train):
        columns = make_column_transformer(
            (SimpleImputer(strategy="median", add_indicator=True), ["a", "b", "c"]),
            (OneHotEncoder(), ["k"]),
        )
        X = columns.fit(self.frame.iloc[train[self.w[train] > 0]]).transform(self.frame)
        return StandardScaler().fit(X[train], sample_weight=self.w[train]).transform(X)

    def scores(self, model, train, X):
        return (
            clone(model)
            .fit(X[train], self.y[train], sample_weight=self.fit_weights(train))
            .decision_function(X)
        )

    def measure(self, scores, rows, metric=None):
        return (metric or self.metric)(self.y[rows], scores[rows], sample_weight=self.w[rows])

    def run(self, name, train, seed):
        model, folds, chosen = METHODS[name], self.inner_folds(train, seed), None
        if self.tune and name in GRIDS:
            ((key, values),) = GRIDS[name].items()
            encodings = [self.encoded(a) for a, _ in folds]
            means = [
                np.mean(
                    [
                        self.measure(self.scores(clone(model).set_params(**{key: value}), a, X), b)
                        for (a, b), X in zip(folds, encodings, strict=True)
                    ]
                )
                for value in values
            ]
            chosen = {key: values[np.argmax(means)]}
            model = clone(model).set_params(**chosen)
        X = self.encoded(train)
        scores = self.scores(model, train, X)
        folds = self.inner_folds(train, 0)
        rows = np.concatenate([b for _, b in folds])
        seen = np.concatenate(
            [self.matched(self.scores(model, a, X), scores, a)[b] for a, b in folds]
        )
        return SimpleNamespace(scores=scores, chosen=chosen, chances=self.platt(seen, rows, scores))

    def matched(self, own, final, rows):
        y, w = self.y[rows], self.w[rows]
        balanced = np.where(y, w / w[y == 1].sum(), w / w[y == 0].sum())
        first, second = (
            StandardScaler().fit(s[rows, None], sample_weight=balanced) for s in (own, final)
        )
        return second.inverse_transform(first.transform(own[:, None]))[:, 0]

    def platt(self, seen, rows, scores):
        weights = self.w[rows] / self.w[rows].mean()
        scaler = StandardScaler().fit(seen[:, None], sample_weight=weights)
        fit = LogisticRegression(C=100, solver="newton-cholesky", tol=1e-13)
        fit.fit(scaler.transform(seen[:, None]), self.y[rows], sample_weight=weights)
        return fit.predict_proba(scaler.transform(scores[:, None]))[:, 1]


def delong(y, a, b):
    wins = [np.sign(s[y == 1, None] - s[y == 0]) / 2 for s in (a, b)]
    gains = wins[0] - wins[1]
    variance = sum(gains.mean(axis).var(ddof=1) / gains.shape[1 - axis] for axis in (0, 1))
    law = stats.norm(gains.mean(), np.sqrt(variance))
    return [gains.mean(), *law.interval(0.95), 2 * min(law.cdf(0), law.sf(0))]


def compared(frame, methods=METHODS, **options):
    unused = [name for name in "wgts" if name not in options.values()]
    grids = GRIDS if methods is METHODS else dict.fromkeys(methods, GRIDS["ridge"])
    fixed = {"target": "y", "segment": "s", "seeds": SEEDS, "progress": False}
    return aucopt.compare(frame, methods, drop=unused, grids=grids, **fixed | options)


@pytest.mark.parametrize(
    "options",
    [
        {"tune": True, "weight": "w", "metric": "average_precision"},
        {"split": "kfold"},
        {"group": "g", "weight": "w"},
        {"tune": True, "time": "t", "split": "time"},
    ],
    ids=lambda options: "-".join(options),
)
def test_every_figure(options, frame, monkeypatch):
    monkeypatch.setattr("aucopt.statistics.over_splits._ENOUGH_PAIRS", 999)  # The loop uses all.
    study, loop = compared(frame, **options), Loop(frame, **options)
    splits, summary, runs = loop.splits(), study.summary().set_index("objective"), study.runs()
    found = {
        (name, key): loop.run(name, train, seed)
        for name in METHODS
        for key, (train, _, seed) in splits.items()
    }
    assert len(runs) == len(found)
    for run in runs.itertuples():
        own, (train, test, _) = (
            found[run.objective, (run.seed, run.fold)],
            splits[run.seed, run.fold],
        )
        model = study.model(run.objective, seed=run.seed, fold=run.fold)
        assert model.decision_function(frame) == close(own.scores)
        assert run.chosen == own.chosen
        assert run.train_auc == close(loop.measure(own.scores, train, roc_auc_score))
        assert run.test_auc == close(loop.measure(own.scores, test, roc_auc_score))
        assert run.test_metric == close(loop.measure(own.scores, test))
        if not loop.group:  # The test below sees to inner folds of groups.
            assert model.probability(own.scores) == pytest.approx(own.chances, abs=1e-8)
            assert run.brier == close(loop.measure(own.chances, test, brier_score_loss))

    def gain(name, within=True):
        pairs = [
            (
                found[name, key].scores,
                found["logistic", key].scores,
                test[np.broadcast_to(within, N)[test]],
            )
            for key, (_, test, _) in splits.items()
        ]
        if loop.split == "time":
            a, b, rows = pairs[0]
            return delong(loop.y[rows], a[rows], b[rows])
        facts = pd.DataFrame({"row": ROWS, "label": loop.y, "weight": loop.w, "group": frame["g"]})
        facts = facts.drop(columns=[role for role in ("weight", "group") if role not in options])
        sides = [[facts.assign(score=pair[k]).iloc[pair[2]] for pair in pairs] for k in (0, 1)]
        sizes = np.sum([(len(test), len(train)) for train, test, _ in splits.values()], axis=0)
        return interval(*sides, sizes[0] / sizes[1], loop.metric)

    expected = np.array([gain(name) for name in ("ridge", "heavy")])
    rivals = summary.loc[["ridge", "heavy"]]
    assert rivals[["difference", "low", "high", "p_value"]].to_numpy() == close(expected)
    assert list(rivals["p_holm"]) == close(holm(list(expected[:, 3])))
    if loop.split != "time":
        cells = study.segments().query("objective != 'logistic'")
        expected = np.array(
            [gain(c.objective, frame["s"] == c.segment) for c in cells.itertuples()]
        )
        assert cells[["difference", "low", "high"]].to_numpy() == close(expected[:, :3])
        assert list(cells["p_holm"]) == close(holm(list(expected[:, 3])))

    final, own = study.refit("ridge"), loop.run("ridge", ROWS, SEEDS[0])
    assert final.decision_function(frame) == close(own.scores)
    assert final.origin["test_auc"] == close(summary.test_auc["ridge"])
    if not loop.group:
        assert final.predict_proba(frame)[:, 1] == pytest.approx(own.chances, abs=1e-8)


@pytest.mark.parametrize("options", [{}, {"split": "kfold"}, {"time": "t"}, {"split": "group"}])
def test_no_fit_sees_a_test_row_or_shares_a_group_with_its_validation_rows(options, frame):
    calls = []

    class Spy(RidgeClassifier):
        """The first feature is the row's number."""

        def fit(self, X, y, sample_weight):
            self.rows_ = X[:, 0].astype(int)
            weights = frame["w"][self.rows_].to_numpy()
            assert sample_weight == close(weights / weights[weights > 0].mean())
            assert list(y) == list(frame["y"][self.rows_])
            calls.append(self.rows_)
            return super().fit(X, y, sample_weight)

        def decision_function(self, X):
            unseen = np.setdiff1d(X[:, 0].astype(int), self.rows_)
            if X[:, 1].std() < 10:  # Not the probe of whether it is linear.
                assert not set(frame["g"][unseen]) & set(frame["g"][self.rows_])
            return np.tanh(super().decision_function(X))

    numbered = frame.assign(a=ROWS, b=frame["c"])
    split = (
        {"name": "kfold", "fold": 1} if options.get("split") == "kfold" else options.get("split")
    )
    roles = {
        "weight": "w",
        "group": "g",
        "features": "none",
        "numeric": "a",
        "seeds": [0],
        **options,
        "split": split,
    }
    study = compared(numbered, {"spy": Spy()}, tune=True, **roles)
    assert len(calls) == 3 * 3 + 1 + 3
    assert not set(np.concatenate(calls)) & set(study.scores(part="test")["row"])


def test_runs_are_paired_by_their_rows_and_not_by_their_order(frame, tmp_path):
    options = {"target": "y", "keep": list("abck"), "folder": tmp_path, "histogram": False}
    aucopt.compare(frame, {"logistic": METHODS["logistic"]}, seeds=[0, 1, *SEEDS], **options)
    study = aucopt.compare(frame, {"heavy": METHODS["heavy"]}, seeds=[*SEEDS, 9], **options)
    loop = Loop(frame)
    splits = list(loop.splits().values())
    facts = pd.DataFrame({"row": ROWS, "label": loop.y})
    sides = [
        [
            facts.assign(score=loop.run(name, train, seed).scores).iloc[test]
            for train, test, seed in splits
        ]
        for name in ("heavy", "logistic")
    ]
    row = study.summary().set_index("objective").loc["heavy"]
    assert list(row[["difference", "low", "high", "p_value"]]) == close(interval(*sides, 3 / 7))
