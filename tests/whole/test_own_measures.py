"""Studies, thresholds and monitoring under other measures than the AUC."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import ndcg_score, roc_auc_score

import aucopt
from aucopt.core.errors import InputError


def rows(seed, n=1200, signal=1.0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "b", "c"])
    level = signal * 1.5 * frame["a"] + rng.logistic(size=n)
    return frame.assign(
        y=1 * (level > 1.5),
        z=1 * (frame["b"] + rng.logistic(size=n) > 0),
        query=np.arange(n) // 12,
        grade=np.digitize(level, [0, 1.5]),
        months=np.exp(-level).round(3),
        died=rng.random(n) < 0.8,
    )


def compared(methods, **options):
    return aucopt.compare(rows(0), methods, keep=["a", "b", "c"], **{"seeds": [0]} | options)


def test_ndcg_judges_and_tunes_a_study():
    metric = {"name": "ndcg", "k": 3}
    study = compared(
        ["ridge", "pairwise_logistic"],
        target="grade",
        ordered=True,
        within="query",
        metric=metric,
        tune=True,
    )
    scores = study.scores("ridge", part="test")
    right = ndcg_score(*(scores[c].to_numpy().reshape(-1, 12) for c in ("label", "score")), k=3)
    assert study.summary().set_index("objective").test_metric["ridge"] == pytest.approx(right)
    assert {run.record.tuning.metric for run in study._results.runs} == {"ndcg@3"}


def test_further_metrics_need_no_refit(cli, tmp_path):
    rows(0)[["a", "b", "y"]].to_csv(tmp_path / "t.csv", index=False)
    folder = tmp_path / "s"
    methods, options = ["logistic", "svm"], {"target": "y", "seeds": [0], "folder": folder}
    study = aucopt.compare(tmp_path / "t.csv", methods, also=["average_precision"], **options)
    assert set(aucopt.load_study(folder).measures().metric) == {"AUC", "average precision"}
    assert study.summary().test_average_precision.equals(study.summary().average_precision)
    cli(folder, "--also", "recall_at_fpr:max_fpr=0.02,precision_at_k", "--k", 30, command="report")
    found = pd.read_csv(folder / "measures.csv").set_index(["objective", "metric"]).test_metric
    top = study.scores("svm", part="test").nlargest(30, "score").label.mean()
    assert found["svm", "precision at 30"] == pytest.approx(top)
    text = (folder / "report.md").read_text()
    assert "| Method | AUC | Recall at 2% FPR | Precision at 30 |" in text and "Gini" not in text


def test_the_curve_fits_the_metric():
    study = compared(["logistic"], target="y")
    assert "precision" in study.judged_by("average_precision").figures()
    left = study.judged_by("recall_at_fpr", max_fpr=0.02).figures()["roc"].axes[0]
    assert left.get_xlim()[1] < 0.07 < study.figures()["roc"].axes[0].get_xlim()[1]


@pytest.mark.parametrize("method", ["logistic", "lightgbm"])
def test_a_threshold_keeps_its_false_positive_rate_on_new_rows(method):
    study = aucopt.compare(rows(0, 4000), [method], target="y", keep=["a", "b", "c"], seeds=[0])
    new = rows(1, 20_000).query("y == 0")
    assert 0.025 < study.refit(fpr=0.05).predict(new).mean() < 0.065
    with pytest.raises(InputError, match="needs 10,000 negative rows"):
        study.refit(fpr=1e-4)


def test_a_threshold_does_not_cut_below_a_tie():
    frame = rows(0).assign(a=lambda f: 1.0 * (f["a"] > 0.5))
    model = aucopt.compare(frame, ["logistic"], target="y", keep=["a"], seeds=[0]).refit(fpr=0.1)
    assert model.predict(frame.query("y == 0")).mean() <= 0.1


KINDS = {
    "recall at 10% FPR": ("logistic", {"target": "y", "metric": "recall_at_fpr"}),
    "NDCG": ("ridge", {"target": "grade", "ordered": True, "within": "query", "metric": "ndcg"}),
    "concordance": ("ridge", {"target": "months", "ordered": True}),
    "Uno's C": ("cox", {"target": "months", "event": "died", "metric": "uno"}),
    "one-against-one AUC": ("logistic", {"target": "grade", "multi_class": "ovo"}),
    "mean AUC": ("logistic", {"target": ["y", "z"]}),
}


@pytest.mark.parametrize("measure", KINDS)
def test_monitoring_every_kind_by_its_own_metric(measure, tmp_path):
    method, options = KINDS[measure]
    study = compared([method], folder=tmp_path / "s", histogram=False, **options)
    model = aucopt.load_model(study.runs()["folder"][0])
    tested = rows(0).iloc[study.scores(part="test")["row"].unique()]
    same = aucopt.monitor(model, tested).summary().iloc[0]
    assert same.measure == measure
    assert same.get("auc", same.get("metric")) == pytest.approx(study.summary().test_metric[0])
    assert same.change == pytest.approx(0, abs=1e-12)
    broken = aucopt.monitor(study.refit(), rows(1, signal=0))
    assert broken.summary().verdict[0] == "worse" and measure in broken.finding
    assert broken.report(tmp_path / "m").exists()


def test_monitoring_against_an_existing_score():
    model, later = compared(["logistic"], target="y").model(), rows(1)
    later["bureau"] = (-later["a"] - later["b"]).where(later.index % 5 > 0)
    found = aucopt.monitor(model, later, scores="bureau", decreasing="bureau").against().iloc[0]
    both = later.dropna()
    right = aucopt.delong_test(both["y"], model.decision_function(both), -both["bureau"])
    assert (found.rows, found.verdict) == (len(both), "better")
    assert (found.difference, found.p_holm) == pytest.approx((right.difference, right.p_value))
    assert "runs backwards" in aucopt.monitor(model, later, scores="bureau").finding


def test_fewer_and_noisy_training_rows_leave_the_test_rows_alone():
    split = {"name": "holdout", "label_noise": 0.3}
    study = compared(
        ["logistic", "pairwise_logistic"],
        target="y",
        train_rows=[50, 400],
        split=split,
        seeds=[0, 1],
    )
    scores = study.scores("pairwise_logistic").query("seed == 1")
    scores["flipped"] = scores["label"] != rows(0)["y"].to_numpy()[scores["row"]]
    train, test = (scores[scores.part == part].groupby("dataset") for part in ("train", "test"))
    small, large = sorted((set(own["row"]) for _, own in train), key=len)
    assert (len(small), len(large)) == (50, 400) and small < large
    assert train["flipped"].mean().between(0.15, 0.45).all() and not test["flipped"].any().any()
    assert len({tuple(own["row"]) for _, own in test}) == 1
    figures = study.runs().query("objective == 'pairwise_logistic' and seed == 1").test_auc
    assert sorted(figures) == pytest.approx(
        sorted(roc_auc_score(t.label, t.score) for _, t in test)
    )
    assert study.figures()["setting-2"].axes[0].get_xlabel() == "train_rows"
    with pytest.raises(InputError, match="this split has 840 training rows"):
        compared(["logistic"], target="y", train_rows=[900])


def test_the_synthetic_tables_noise_spares_the_test_labels():
    def scores(noise):
        table = {"t": {"name": "synthetic", "label_noise": noise, "best": False}}
        return aucopt.compare(table, ["logistic"], seeds=[0]).scores()

    clean, noisy = scores(0.0), scores(0.2)
    flipped = (clean.label != noisy.label).groupby(clean.part).mean()
    assert flipped["test"] == 0 and flipped["train"] == pytest.approx(0.2, abs=0.03)
