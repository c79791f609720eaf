import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import aucopt

LOANS = {"target": "status", "positive": "default", "progress": False}
PAIR = ["logistic", "pairwise_hinge"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, ""),
        (
            {"tune": True, "metric": "partial_auc", "max_fpr": 0.3},
            "tune=true metric=partial_auc metric.max_fpr=0.3",
        ),
        (
            {"split": {"name": "kfold", "n_splits": 3}, "features": "quantile"},
            "split=kfold split.n_splits=3 features=quantile",
        ),
    ],
)
def test_python_and_the_command_agree(options, words, loans, cli):
    loans.to_csv("loans.csv", index=False)
    cli(
        "-m",
        "objective=logistic,partial_auc",
        "seed=0,1",
        "dataset=file",
        "histogram=false",
        "dataset.path=loans.csv",
        "dataset.target=status",
        "dataset.positive=default",
        *words.split(),
    )
    study = aucopt.compare(loans, ["logistic", "partial_auc"], seeds=[0, 1], **LOANS, **options)
    ours, stored = study.summary(), pd.read_csv("results/default/summary.csv")
    assert list(ours) == list(stored)
    assert list(ours["verdict"]) == list(stored["verdict"])
    figures = ours.select_dtypes("number").columns.drop("fit_seconds")
    for other in (stored, aucopt.load_study("results/default").summary()):
        np.testing.assert_allclose(ours[figures], other[figures], atol=1e-9)


def test_it_needs_no_hydra_and_prints_and_writes_nothing(python, tmp_path):
    code = "import aucopt, sys; aucopt.compare('iris', ['svm'], progress=False).summary()"
    code += "; assert 'hydra' not in sys.modules"
    done = python("-c", code)
    assert (done.returncode, done.stdout, done.stderr, list(tmp_path.iterdir())) == (0, "", "", [])


def test_scores_models_figures_and_display(loans):
    forest = RandomForestClassifier(10)
    study = aucopt.compare(loans, {"<b>": forest, "plain": "logistic"}, seeds=[3, 4], **LOANS)
    runs = study.runs().set_index(["objective", "seed"])
    for (label, seed), rows in study.scores(part="test").groupby(["objective", "seed"]):
        assert runs.test_auc[label, seed] == pytest.approx(
            roc_auc_score(rows["label"], rows["score"])
        )
        own = study.model(label, seed=seed).decision_function(loans.iloc[rows["row"]])
        assert own == pytest.approx(rows["score"].to_numpy())
    assert not hasattr(forest, "estimators_")
    assert len(study.model("<b>").estimator.estimators_) == 10
    assert all(isinstance(study.figures()[name], Figure) for name in ("differences", "roc"))
    assert "&lt;b&gt;" in study._repr_html_()
    assert "<b>" not in study._repr_html_()


def test_a_folder_resumes_and_workers_give_the_same_numbers(tmp_path):
    first = aucopt.compare(
        ["iris", "haberman"], PAIR, seeds=[0, 1], folder=tmp_path, histogram=False, n_jobs=2
    )
    again = aucopt.compare(
        ["iris", "haberman"], PAIR, seeds=[0, 1], folder=tmp_path, histogram=False
    )
    assert again.runs().equals(first.runs())
    serial = aucopt.compare(["iris", "haberman"], PAIR, seeds=[0, 1])
    assert list(serial.runs()["test_auc"]) == list(first.runs()["test_auc"])
    with pytest.raises(ValueError, match="several datasets"):
        serial.model()


@pytest.mark.parametrize(
    ("judging", "measure"),
    [
        ({"metric": "average_precision"}, average_precision_score),
        (
            {"metric": "partial_auc", "max_fpr": 0.37},
            lambda y, s: roc_auc_score(y, s, max_fpr=0.37),
        ),
    ],
)
def test_another_metric_needs_no_refit(judging, measure, tmp_path):
    aucopt.compare("haberman", PAIR, seeds=[0], folder=tmp_path, histogram=False)
    study = aucopt.load_study(tmp_path, **judging)
    row = study.summary().set_index("objective").loc["pairwise_hinge"]
    found = [measure(*study.scores(m, part="test")[["label", "score"]].T.to_numpy()) for m in PAIR]
    assert (row["test_metric"], row["difference"]) == pytest.approx((found[1], found[1] - found[0]))
    assert row["test"] == "paired bootstrap"


def test_the_metric_drives_tuning(tmp_path):
    aucopt.compare(
        "haberman",
        ["pairwise_hinge"],
        seeds=[0],
        tune=True,
        metric="average_precision",
        folder=tmp_path,
        histogram=False,
    )
    tuning = json.loads(next(tmp_path.glob("runs/*/run.json")).read_text())["tuning"]
    best = next(each for each in tuning["candidates"] if each["settings"] == tuning["chosen"])
    highest = max(each["validation_metric"] for each in tuning["candidates"])
    assert best["validation_metric"] == pytest.approx(highest, abs=1e-5)
    assert best["validation_metric"] < 0.6 < best["validation_auc"]


def test_a_pipeline_takes_weights_and_nested_grid_keys(loans):
    loans["w"] = 1 + 20 * (np.arange(120) % 5 == 0)
    methods = {
        "pipe": make_pipeline(StandardScaler(), LogisticRegression(tol=1e-9)),
        "bare": {"name": "logistic", "C": 1e9, "grid": None},
    }
    grids = {"pipe": {"logisticregression__C": [1e9]}}
    study = aucopt.compare(loans, methods, weight="w", tune=True, grids=grids, seeds=[0], **LOANS)
    assert study.model("pipe").estimator[-1].C == 1e9
    assert study.scores("pipe")["score"].to_numpy() == pytest.approx(
        study.scores("bare")["score"].to_numpy(), abs=1e-2
    )


def test_any_transformer_makes_features(cli, records):
    study = aucopt.compare("iris", ["logistic"], features=PCA(1), seeds=[0])
    assert study.model().estimator.coef_.shape == (1, 1)
    cli(
        "dataset=iris",
        "objective=logistic",
        "+features._target_=sklearn.decomposition.PCA",
        "+features.n_components=1",
        "histogram=false",
    )
    assert records()[0]["test_auc"] == study.runs()["test_auc"][0]


def test_a_deterministic_method_on_a_time_split_is_fitted_once(loans, monkeypatch):
    fits, fit = [], aucopt.PairwiseHinge.fit
    monkeypatch.setattr(aucopt.PairwiseHinge, "fit", lambda *given: fits.append(1) or fit(*given))
    study = aucopt.compare(
        loans.assign(day=range(120)), ["pairwise_hinge"], time="day", split="time", **LOANS
    )
    assert (len(fits), len(study.runs())) == (1 + 3, 10)  # Three more fits calibrate it.


def test_a_failing_method_is_a_warning_and_a_row():
    with pytest.warns(UserWarning, match="failed"):
        study = aucopt.compare(
            "iris", ["logistic", {"name": "pairwise_hinge", "l2": -1}], seeds=[0]
        )
    assert list(study.runs()["status"]) == ["ok", "failed"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["pairwise_hing"]}, "Did you mean 'pairwise_hinge'"),
        ({"methods": [LogisticRegression]}, "an estimator"),
        ({"seeds": 3}, "seeds must list"),
        ({"metric": "f1"}, "no metric"),
        ({"tunne": True}, "tunne"),
        ({"data": pd.DataFrame({"a": [1]})}, "target="),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        aucopt.compare(**{"data": "iris", "methods": ["logistic"], **options})


def test_traces_give_auc_against_time():
    solvers = [
        "nelder_mead",
        "auc_search",
        "pairwise_hinge",
        "pairwise_logistic",
        "pairwise_sigmoid",
        "partial_auc",
        "pairwise_boosting",
        "online_pairs",
    ]
    study = aucopt.compare("haberman", solvers, seeds=[0], trace_auc=True)
    lines = study.figures()["trace-test"].axes[0].lines
    assert len(lines) == len(solvers)
    assert all((np.diff(line.get_xdata()) >= 0).all() for line in lines)
    assert sorted(line.get_ydata()[-1] for line in lines) == pytest.approx(
        sorted(study.runs()["test_auc"])
    )


def test_the_generator_reaches_the_auc_that_theory_gives():
    study = aucopt.compare(
        {"big": {"name": "synthetic", "n_test": 40_000}}, ["logistic"], seeds=[0]
    )
    aucs = study.summary().set_index("objective")["test_auc"]
    assert aucs["best possible"] == pytest.approx(stats.norm.cdf(1.5 / 2**0.5), abs=0.005)
    assert 0 < aucs["best possible"] - aucs["logistic"] < 0.01
