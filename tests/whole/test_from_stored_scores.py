"""Every figure of a report, of tuning and of monitoring, worked out anew.

Weights, groups and ties all matter in this table, so an argument that is dropped changes a figure.
"""

import by_hand
import numpy as np
import pandas as pd
import pytest
from noise import study_of
from scipy import special, stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, RidgeClassifier

import aucopt
from aucopt.data.splits.splitters import Holdout
from aucopt.statistics.bands import stability_edges

TESTED = ["difference", "low", "high", "p_value"]
ROLES = {"weight": "w", "group": "g", "segment": "s"}


def book(seed, n=720, strength=1.0):
    rng, group = np.random.default_rng(seed), np.arange(n) // 3
    frame = pd.DataFrame(rng.integers(-2, 3, (n, 3)), columns=list("abc"))
    frame["w"] = rng.choice([1, 2, 4], n)
    odds = strength * (frame.a * (0.4 + frame.w / 4) - frame.b / 2) + rng.normal(size=n)[group]
    frame["y"] = 1 * (rng.random(n) < special.expit(odds - 0.4))
    frame["old"] = special.expit(frame.a - frame.c).round(1).clip(0.05, 0.95)
    return frame.assign(g=group, s=np.where(group % 2, "north", "south"))


BOOK = book(0)
METHODS = {
    "logistic": {"name": "logistic", "C": 1},
    "heavy": RidgeClassifier(5000),
    "trees": {"name": "lightgbm", "n_estimators": 10},
    "pair_trees": {"name": "pairwise_boosting", "n_estimators": 10},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return study_of(BOOK, METHODS, seeds=range(3), scores="old", folder=folder, **ROLES)


def runs_of(study, method, part="test", segment=None):
    lines = study.scores(method, part=part)
    lines = lines if segment is None else lines[lines.segment == segment]
    return [run for _, run in lines.groupby("seed")]


def ratio_of(study):
    return study.runs().n_test.sum() / study.runs().n_train.sum()


def test_stored_rows_carry_their_own_facts(study):
    lines = study.scores()
    source = BOOK.iloc[lines.row]
    assert (
        lines[["label", "weight", "segment"]].to_numpy().tolist()
        == source[["y", "w", "s"]].to_numpy().tolist()
    )
    assert (
        len({*zip(lines.group, source.g, strict=True)}) == BOOK.g.nunique() == lines.group.nunique()
    )
    assert (lines.groupby(["seed", "group"]).part.nunique() == 1).all()


def psi(then, now):
    def shares(lines):
        return (
            np.bincount(np.searchsorted(edges, lines.score), lines.weight, len(edges) + 1)
            / lines.weight.sum()
        )

    edges = stability_edges(then.score.to_numpy(), then.weight.to_numpy(float))
    p, q = shares(then), shares(now)
    p, q, used = np.where(p, p, 0.5 / len(then)), np.where(q, q, 0.5 / len(now)), p + q > 0
    return ((q - p) * np.log(q / p))[used].sum()


def test_the_summary(study):
    summary = study.summary().set_index("objective")
    for method, row in summary.iterrows():
        train, test = (runs_of(study, method, part) for part in ("train", "test"))
        curves = [metrics.roc_curve(r.label, r.score, sample_weight=r.weight) for r in test]
        aucs = [by_hand.value(run) for run in test]
        expected = {
            "train_auc": np.mean([by_hand.value(run) for run in train]),
            "test_auc": np.mean(aucs),
            "test_auc_sd": np.std(aucs, ddof=1),
            "gini": 2 * np.mean(aucs) - 1,
            "ks": np.mean([np.abs(tpr - fpr).max() for fpr, tpr, _ in curves]),
            "average_precision": np.mean(
                [by_hand.value(r, metrics.average_precision_score) for r in test]
            ),
            "partial_auc": np.mean(
                [
                    metrics.roc_auc_score(r.label, r.score, sample_weight=r.weight, max_fpr=0.1)
                    for r in test
                ]
            ),
            "train_positives": np.mean([run.label.sum() for run in train]),
            "stability": np.mean([*map(psi, train, test)]),
        }
        assert row[list(expected)].to_dict() == pytest.approx(expected)
        assert [row.test_low, row.test_high] == pytest.approx(
            by_hand.interval(test, (), ratio_of(study))[1:3]
        )
    rivals, base = summary.drop("logistic"), runs_of(study, "logistic")
    expected = np.array(
        [by_hand.interval(runs_of(study, m), base, ratio_of(study)) for m in rivals.index]
    )
    assert rivals[TESTED].to_numpy() == pytest.approx(expected)
    assert list(rivals.p_holm) == pytest.approx(by_hand.holm(list(expected[:, 3])))
    assert list(rivals.train_difference) == pytest.approx(
        list(rivals.train_auc - summary.train_auc["logistic"])
    )
    assert list(rivals.baseline_metric) == pytest.approx([summary.test_auc["logistic"]] * 4)
    gain = study._comparisons[0].row("old").difference
    error = (gain.high - gain.low) / 2 / stats.t.ppf(0.975, gain.freedom)
    assert rivals.findable["old"] == pytest.approx(
        error * stats.t.ppf([1 - 0.025 / 4, 0.8], gain.freedom).sum()
    )


def test_another_metric_from_the_same_scores(study):
    row = study.judged_by("average_precision").summary().set_index("objective").loc["old"]
    runs = [runs_of(study, method) for method in ("old", "logistic")]
    assert list(row[TESTED]) == pytest.approx(
        by_hand.interval(*runs, ratio_of(study), metrics.average_precision_score)
    )
    assert row.train_metric == pytest.approx(
        np.mean(
            [
                by_hand.value(r, metrics.average_precision_score)
                for r in runs_of(study, "old", "train")
            ]
        )
    )


def test_the_segments(study):
    cells, p_values = study.segments(), []
    for cell in cells.itertuples():
        ours, base = (runs_of(study, m, segment=cell.segment) for m in (cell.objective, "logistic"))
        assert [cell.rows, cell.positives] == pytest.approx(
            np.mean([(len(r), r.label.sum()) for r in ours], axis=0)
        )
        assert [cell.test_metric, cell.test_low, cell.test_high] == pytest.approx(
            by_hand.interval(ours, (), ratio_of(study))[:3]
        )
        gain = (
            [np.nan] * 4
            if cell.objective == "logistic"
            else by_hand.interval(ours, base, ratio_of(study))
        )
        assert [cell.difference, cell.low, cell.high] == pytest.approx(gain[:3], nan_ok=True)
        p_values.append(gain[3])
    assert list(cells.p_holm) == pytest.approx(by_hand.holm(p_values), nan_ok=True)
    assert min(cells.p_holm.dropna()) < 1


def test_the_loss_within_trees_and_each_runs_own_interval(study):
    gain = by_hand.interval(runs_of(study, "pair_trees"), runs_of(study, "trees"), ratio_of(study))
    report = study.report().with_suffix(".md").read_text().replace("−", "-")
    assert f"| trees | trees | {gain[0]:+.4f} | {gain[1]:+.4f} to {gain[2]:+.4f} |" in report
    own = study.model("logistic", seed=1).origin["test_interval"]
    assert [own["low"], own["high"]] == pytest.approx(
        by_hand.interval(runs_of(study, "logistic")[1:2])[1:3]
    )


def calibration(lines, chance):
    """The expected and observed rates, the independent groups, and the slope with its variance."""
    odds, weight = special.logit(np.asarray(chance)), lines.weight.to_numpy()
    fit = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(
        odds[:, None], lines.label, weight
    )
    design, fitted = np.c_[np.ones(len(odds)), odds], fit.predict_proba(odds[:, None])[:, 1]
    bread = np.linalg.inv(design.T @ (design * (weight * fitted * (1 - fitted))[:, None]))
    by_group = (
        pd.Series(design @ bread[1] * weight * (lines.label.to_numpy() - fitted))
        .groupby(lines.group.to_numpy())
        .sum()
    )
    mass = lines.groupby("group").weight.sum()
    return [
        weight @ chance,
        weight @ lines.label,
        weight.sum(),
        mass.sum() ** 2 / (mass @ mass),
        fit.coef_.item(),
        by_group @ by_group,
    ]


def wilson(rate, n, z=1.959963984540054):
    return sorted(np.roots([1 + z**2 / n, -2 * rate - z**2 / n, rate**2]))


@pytest.mark.parametrize("method", ["logistic", "old"])
def test_the_probabilities(method, study):
    runs = runs_of(study, method)
    chances = [
        run.score.to_numpy()
        if method == "old"
        else study.model(method, seed=seed).probability(run.score.to_numpy())
        for seed, run in enumerate(runs)
    ]
    expected, observed, total, units, slope, variance = np.mean(
        [*map(calibration, runs, chances)], axis=0
    )
    share = len(runs[0]) / len(BOOK)
    worth, row = (
        1 / (share + (1 - share) / 3),
        study.calibration().set_index("objective").loc[method],
    )
    assert [row.expected, row.observed, row.slope] == pytest.approx(
        [expected / total, observed / total, slope]
    )
    assert [row.low, row.high] == pytest.approx(wilson(observed / total, worth * units))
    assert row.slope_high == pytest.approx(slope + 1.959964 * np.sqrt(variance / worth))
    briers = [
        metrics.brier_score_loss(r.label, p, sample_weight=r.weight)
        for r, p in zip(runs, chances, strict=True)
    ]
    assert study.summary().set_index("objective").brier[method] == pytest.approx(np.mean(briers))
    bands = study.bands(method)
    assert bands.rows.sum() == pytest.approx(np.mean([len(run) for run in runs]))
    assert bands.captured.iloc[-1] == pytest.approx(1)


def test_tuning_and_the_threshold():
    seen = []

    class Spy(RidgeClassifier):
        """The last feature is the row's number, which it does not use."""

        def fit(self, X, y, sample_weight):
            self.rows_ = X[:, -1].astype(int)
            assert sample_weight == pytest.approx(BOOK.w[self.rows_] / BOOK.w[self.rows_].mean())
            return super().fit(X[:, :-1], y, sample_weight)

        def decision_function(self, X):
            rows, scores = X[:, -1].astype(int), super().decision_function(X[:, :-1])
            if len(rows) > 60 and not set(rows) & set(self.rows_):
                assert not set(BOOK.g[rows]) & set(BOOK.g[self.rows_])
                seen.append(
                    pd.DataFrame(
                        {
                            "row": rows,
                            "label": BOOK.y[rows],
                            "weight": BOOK.w[rows],
                            "score": scores,
                        }
                    )
                )
            return scores

    options = {
        "keep": list("abcn"),
        "numeric": "n",
        "features": "none",
        "weight": "w",
        "group": "g",
    }
    study = study_of(
        BOOK.assign(n=BOOK.index),
        {"spy": Spy()},
        tune=True,
        grids={"spy": {"alpha": [1e5, 1]}},
        metric="average_precision",
        **options,
    )
    search = study._results.runs[0].record.tuning
    for k, tried in enumerate(search.candidates):
        folds = seen[k:6:2]
        assert tried["validation_auc"] == pytest.approx(np.mean([by_hand.value(f) for f in folds]))
        assert tried["validation_metric"] == pytest.approx(
            np.mean([by_hand.value(f, metrics.average_precision_score) for f in folds])
        )
    assert (
        search.chosen
        == max(search.candidates, key=lambda tried: tried["validation_metric"])["settings"]
    )
    model, held_out = study.model(), pd.concat(seen[-3:])
    assert sorted(held_out.row) == list(study.scores(part="train").row)
    fpr, tpr, cuts = metrics.roc_curve(
        held_out.label, held_out.score, sample_weight=held_out.weight
    )
    assert list(held_out.score > model.threshold) == list(
        held_out.score >= cuts[np.argmax(tpr - fpr)]
    )
    assert held_out.weight @ model.probability(held_out.score.to_numpy()) == pytest.approx(
        held_out.weight @ held_out.label
    )


def test_monitoring(study):
    model, later = study.refit("logistic"), book(1, 1200, 0.6).assign(day=np.arange(1200) // 600)
    lines = later.rename(columns={"y": "label", "w": "weight", "g": "group"}).assign(
        row=later.index, score=model.decision_function(later)
    )
    trained = BOOK.rename(columns={"w": "weight"}).assign(score=model.decision_function(BOOK))
    found = aucopt.monitor(model, later, time="day")
    table, p_values = found.summary().query("by != 'pooled'"), []
    for row in table.itertuples():
        segment = row.segment if row.by == "segment" else None
        now = {
            "all": lines,
            "segment": lines[lines.s == segment],
            "period": lines[lines.day.astype(str) == row.segment],
        }[row.by]
        level, then = (
            by_hand.interval([now]),
            by_hand.interval(runs_of(study, "logistic", segment=segment), (), ratio_of(study)),
        )
        error = np.hypot(level[2] - level[1], then[2] - then[1]) / 2
        assert [row.rows, row.positives, row.auc, row.auc_low, row.auc_then] == pytest.approx(
            [len(now), now.label.sum(), *level[:2], then[0]]
        )
        assert [row.change, row.change_high] == pytest.approx(
            [level[0] - then[0], level[0] - then[0] + error]
        )
        p_values.append(2 * stats.norm.sf(abs(row.change) / error * 1.959963984540054))
        assert row.stability == pytest.approx(
            psi(trained[trained.s == segment] if segment else trained, now)
        )
        expected, observed, total, units, slope, variance = calibration(
            now, model.probability(now.score.to_numpy())
        )
        assert [row.expected, row.observed_low, row.observed_high] == pytest.approx(
            [expected / total, *wilson(observed / total, units)]
        )
        assert row.slope_low == pytest.approx(slope - 1.959964 * np.sqrt(variance))
    assert list(table.p_holm) == pytest.approx([p_values[0], *by_hand.holm(p_values[1:])])
    shift = psi(trained.assign(score=1.0 * BOOK.a), lines.assign(score=1.0 * later.a))
    assert found.columns().set_index("column").stability["a"] == pytest.approx(shift)


def test_a_cut_that_was_picked_among_periods_pays_for_the_picking(study):
    later = pd.concat([book(1, 900), book(2, 900, 0.2).assign(g=lambda rows: rows.g + 300)])
    later = later.reset_index(drop=True).assign(day=np.arange(1800) // 450)
    table = aucopt.monitor(study.refit("logistic"), later, time="day").summary()
    row = table.query("by == 'pooled'").iloc[-1]
    z = abs(row.change) / (row.change_high - row.change) * 1.959963984540054
    assert row.p_holm == pytest.approx(3 * 2 * stats.norm.sf(z), rel=1e-5)


def test_an_existing_score_is_calibrated_under_its_weights():
    study = study_of(BOOK.assign(old=100 * BOOK.old), ["logistic"], scores="old", **ROLES)
    (train,), (test,) = (runs_of(study, "old", part) for part in ("train", "test"))
    fit = LogisticRegression(C=np.inf, tol=1e-10).fit(train[["score"]], train.label, train.weight)
    expected = np.average(fit.predict_proba(test[["score"]])[:, 1], weights=test.weight)
    found = study.calibration().set_index("objective").expected["old"]
    assert found == pytest.approx(expected, abs=1e-3)


def test_thinning_is_undone_by_weight():
    table = aucopt.table_from_frame(BOOK.drop(columns=["g", "s"]), "y", weight="w")
    whole, thinned = Holdout()(table, 0), Holdout(positive_share=0.1)(table, 0)
    shares = [
        np.average(table.positive[own.train], weights=own.restored_weights(table))
        for own in (whole, thinned)
    ]
    assert shares[1] == pytest.approx(shares[0])


def test_scores_made_elsewhere_keep_their_groups_and_weights(study):
    lines = study.scores(part="test").query("seed == 0 and objective in ('logistic', 'old')")
    row = aucopt.compare_scores(lines).summary().set_index("objective").loc["old"]
    runs = [runs_of(study, method)[:1] for method in ("old", "logistic")]
    assert list(row[TESTED]) == pytest.approx(by_hand.interval(*runs))
