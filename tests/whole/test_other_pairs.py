"""Whole studies of grouped, ordered and censored targets, against pairs written out in full."""

import numpy as np
import pandas as pd
import pytest
from brute_pairs import pair_shares
from other_pairs import KINDS, made_up, plain_target, table_of
from scipy import optimize, stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

import aucopt

QUIET = {"progress": False, "seeds": [0, 1, 2]}


def shares_among(kind, frame, rows):
    y, event, within = plain_target(kind, frame.iloc[rows])
    return pair_shares(y, event, within, frame["w"].to_numpy()[rows])


def brute_concordance(kind, frame, scores, rows):
    margins = scores[rows, None] - scores[rows]
    return (shares_among(kind, frame, rows) * (np.sign(margins) + 1) / 2).sum()


def pairwise_logistic(kind, frame, X, train):
    shares = shares_among(kind, frame, train)
    above, below = np.nonzero(shares)
    gaps, mass = X[train][above] - X[train][below], shares[above, below]

    def slope(coef):
        return 1e-3 * coef - (mass * expit(-gaps @ coef)) @ gaps

    return X @ optimize.root(slope, np.zeros(2), tol=1e-13).x


def efron(coef, X, y, event, within, w):
    total, risk = 0.0, w * np.exp(X @ coef)
    within = np.zeros(len(y)) if within is None else within
    for group, time in {*zip(within[event == 1], y[event == 1], strict=True)}:
        at_risk = (within == group) & (y >= time)
        tied = at_risk & (y == time) & (event == 1)
        left = risk[at_risk].sum() - risk[tied].sum() * np.arange(tied.sum()) / tied.sum()
        total += w[tied].mean() * np.log(left).sum() - w[tied] @ X[tied] @ coef
    return total


def usual_model(kind, frame, X, train):
    y, event, within = plain_target(kind, frame.iloc[train])
    w = frame["w"].to_numpy()[train] / frame["w"].to_numpy()[train].mean()
    if event is not None:
        arguments = (X[train], y, event, within, w)
        return X @ optimize.minimize(efron, np.zeros(2), arguments, jac="3-point").x
    if kind == "within":
        model = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12)
        return model.fit(X[train], y, w).decision_function(X)
    return Ridge().fit(X[train], y, w).predict(X)


@pytest.mark.parametrize("kind", KINDS)
def test_every_figure(kind, tmp_path):
    rng = np.random.default_rng(1)
    frame = table_of(kind).assign(w=rng.integers(1, 4, 480), s=rng.choice(["n", "s"], 480))
    usual = {"within": "logistic", "ordered": "ridge", "censored": "cox"}[kind.split()[0]]
    roles = {"weight": "w", "segment": "s", "keep": ["a", "b"], **KINDS[kind], **QUIET}
    methods = ["pairwise_logistic", usual]
    own_penalty = {"logistic": {"C": np.inf}, "cox": {"alpha": 0}, "ridge": {"alpha": 1}}
    plain = {"name": usual} | own_penalty[usual]
    aucopt.compare(frame, [methods[0], plain], folder=tmp_path, histogram=False, **roles)
    study = aucopt.load_study(tmp_path)
    gains, northern, tested = [], [], 0
    for seed in QUIET["seeds"]:
        parts = study.scores(usual).query(f"seed == {seed}").groupby("part")["row"]
        train, test = (parts.get_group(part).to_numpy() for part in ("train", "test"))
        assert sorted([*train, *test]) == list(range(480))
        assert "user" not in frame or not {*frame["user"][train]} & {*frame["user"][test]}
        columns = frame[["a", "b"]].to_numpy()
        X = StandardScaler().fit(columns[train], sample_weight=frame["w"][train]).transform(columns)
        both = [fit(kind, frame, X, train) for fit in (pairwise_logistic, usual_model)]
        for name, scores in zip(methods, both, strict=True):
            stored = study.model(name, seed=seed).decision_function(frame)
            assert stored == pytest.approx(scores, abs=1e-4)
            run = study.runs().set_index(["objective", "seed"]).loc[name, seed]
            expected = [brute_concordance(kind, frame, stored, rows) for rows in (train, test)]
            assert [run.train_auc, run.test_auc] == pytest.approx(expected, abs=1e-12)
        both = [study.model(name, seed=seed).decision_function(frame) for name in methods]
        for found, rows in ((gains, test), (northern, test[frame["s"][test] == "n"])):
            found.append(np.subtract(*(brute_concordance(kind, frame, s, rows) for s in both)))
        tested += len(test)
    t = np.mean(gains) / np.sqrt((1 / 3 + tested / (1440 - tested)) * np.var(gains, ddof=1))
    row = study.summary().set_index("objective").loc["pairwise_logistic"]
    assert row.baseline == usual
    assert row.difference == pytest.approx(np.mean(gains))
    assert row.p_nadeau_bengio == pytest.approx(2 * stats.t.sf(abs(t), 2))
    cell = study.segments().set_index(["objective", "segment"]).loc["pairwise_logistic", "n"]
    assert cell.difference == pytest.approx(np.mean(northern), abs=1e-12)

    again = aucopt.compare_scores(study.scores(), ordered=kind.startswith("ordered"))
    figures = ["objective", "baseline", "pairs", "test_auc", "difference", "low", "p_value"]
    pd.testing.assert_frame_equal(again.summary()[figures], study.summary()[figures])


def test_a_column_that_points_one_way_between_groups_and_the_other_within_them():
    rng = np.random.default_rng(0)
    user, own = np.arange(1200) // 20, rng.normal(size=1200)
    usual = rng.normal(size=60)[user]
    click = 3 * usual - 1.5 * own + rng.logistic(size=1200) > 0
    frame = pd.DataFrame({"price": 3 * usual + own, "click": click, "user": user})
    methods = ["logistic", "pairwise_logistic", "nelder_mead"]
    study = aucopt.compare(frame, methods, target="click", within="user", **QUIET)
    slopes = [np.sign(study.model(name).coef[0]) for name in methods]
    assert slopes == [1, -1, -1]
    summary = study.summary().set_index("objective")
    assert summary.test_auc["logistic"] < 0.3 < 0.7 < summary.test_auc["pairwise_logistic"]
    assert summary.verdict["pairwise_logistic"] == "better"


@pytest.mark.parametrize("split", ["holdout", "kfold"])
def test_inner_folds_keep_groups_whole_and_tune_by_the_groups_own_pairs(split):
    frame, fits = table_of("ordered within").assign(a=np.arange(480)), []

    class Spy(Ridge):
        """The first feature is the row's number."""

        def fit(self, X, y):
            self.rows_ = X[:, 0].astype(int)
            return super().fit(X[:, 1:], y)

        def predict(self, X):
            rows, scores = X[:, 0].astype(int), np.tanh(super().predict(X[:, 1:]) / 50)
            if len(rows) > 50 and not np.isin(rows, self.rows_).any():
                assert not {*frame["user"][rows]} & {*frame["user"][self.rows_]}
                fits.append(aucopt.concordance(frame.amount[rows], scores, within=frame.user[rows]))
            return scores

    options = {"tune": True, "grids": {"spy": {"alpha": [1]}}, "features": "none", "seeds": [0]}
    split = {"name": "kfold", "fold": 1} if split == "kfold" else split
    study = aucopt.compare(
        frame, {"spy": Spy()}, split=split, numeric="a", **options, **KINDS["ordered within"]
    )
    (tried,) = study._results.runs[0].record.tuning.candidates
    assert len(fits) == 4
    assert tried["validation_metric"] == pytest.approx(np.mean([fit.value for fit in fits[:3]]))


@pytest.mark.parametrize("kind", ["within", "ordered", "censored"])
@pytest.mark.slow
def test_the_default_comparison_from_the_command_line(kind, cli, tmp_path):
    table_of(kind, made_up(300)).to_csv(tmp_path / "t.csv", index=False)
    flags = [f"--{k}={v if isinstance(v, str) else ','.join(v)}" for k, v in KINDS[kind].items()]
    done = cli("compare", "t.csv", *flags, "seed=0,1", command="aucopt")
    assert done.code == 0, done
    summary = pd.read_csv(tmp_path / "results/t/summary.csv", index_col="objective")
    usual = {"within": "logistic", "ordered": "ridge", "censored": "cox"}[kind]
    assert {usual, f"{usual}_splines", "pairwise_boosting", "nelder_mead"} < set(summary.index)
    assert set(summary.baseline) == {usual}
    assert summary.test_auc.min() > 0.6
    assert list(summary.gini) == pytest.approx(list(2 * summary.test_auc - 1))  # Somers' D.
    report = (tmp_path / "results/t/report.md").read_text()
    title = {"within": "group AUC", "ordered": "concordance", "censored": "C-index"}[kind]
    assert f"Test {title}" in report
    assert "Loss and model" in report
    assert report.count("depends on the censoring") == (kind == "censored")
    assert not any(word in report for word in ("ROC", "artial AUC", "robabilit"))
    assert "reused" in cli("compare", "t.csv", *flags, "seed=0,1", command="aucopt").out

    assert cli("results/t", "pairwise_boosting", command="refit").code == 0
    (final,) = (tmp_path / "results/t-final/runs").iterdir()
    lines = cli(final, "t.csv", command="predict").out.splitlines()
    assert (lines[0], len(lines)) == ("score", 301)
