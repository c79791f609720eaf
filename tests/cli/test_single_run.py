import json
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from aucopt.cli import fit_progress as progress
from aucopt.config.defaults import CONF
from aucopt.core.grids import candidates
from aucopt.solvers.result import Trace

FILE = [
    "dataset=file",
    "dataset.path=loans.csv",
    "dataset.target=status",
    "dataset.positive=default",
]


@pytest.mark.slow
def test_the_headline_command(python, records):
    done = python("-m", "aucopt.run", "objective=nelder_mead", "dataset=credit")
    assert done.returncode == 0, done.stderr
    (record,) = records()
    assert f"{record['test_auc']:.4f}  (95% DeLong interval" in done.stdout
    assert {path.name for path in record["folder"].iterdir()} == {
        "run.json",
        "scores.csv",
        "coefficients.csv",
        "trace.csv",
        "histogram.png",
        "model.json",
    }
    scores = pd.read_csv(record["folder"] / "scores.csv", engine="pyarrow")
    assert sorted(scores["row"]) == list(range(30_000))
    for part, rows in scores.groupby("part"):
        assert record[f"{part}_auc"] == pytest.approx(roc_auc_score(rows["label"], rows["score"]))
        assert 0.75 < record[f"{part}_auc"] < 0.78


def test_help_shows_groups_and_imports_no_numerical_library(python):
    done = python("-X", "importtime", "-m", "aucopt.run", "--help")
    assert "pairwise_hinge" in done.stdout
    assert "experiment=compare" in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "hydra" in imported
    assert not imported & {"numpy", "scipy", "pandas", "sklearn", "numba", "matplotlib", "pyarrow"}


@pytest.mark.parametrize("mode", ["seed=0", "-m", "experiment=compare"])
def test_an_error_is_one_line_without_a_traceback(mode, python):
    done = python("-m", "aucopt.run", *FILE[:2], mode, *FILE[2:])
    assert done.returncode == 1
    assert done.stderr.startswith("error: There is no file")
    assert done.stderr.count("\n") == 1


# tests/pytorch has the networks.
OBJECTIVES = {p.stem for p in CONF.glob("objective/*.yaml") if "network" not in p.stem} - {"none"}


@pytest.mark.parametrize("objective", sorted(OBJECTIVES))
def test_every_objective_repeats_its_numbers(objective, cli, records):
    own = {"cox": "churn_times", "ridge": "job_lengths", "lambdarank": "flights_by_day"}
    table = own.get(objective.split("_")[0], "iris_versicolor")
    table = "job_lengths" if objective.endswith("_ranks") else table
    arguments = [f"objective={objective}", f"dataset={table}", "histogram=false", "seed=3"]
    assert [cli(*arguments, f"study={study}").error for study in "ab"] == ["", ""]
    first, second = ((records(study)[0]["folder"] / "scores.csv").read_bytes() for study in "ab")
    assert first == second
    assert records("a")[0]["train_auc"] > 0.7


def test_the_baseline_fits_without_a_warning(cli, records):
    cli("objective=logistic", "dataset=iris", "histogram=false")
    assert records()[0]["warnings"] == []


def test_iris_as_in_the_post_and_a_cap(cli, records):
    assert "train AUC  0.8312" in cli("dataset=iris", "split=none").out
    assert records()[0]["test_auc"] is None
    assert "NOT CONVERGED" in cli("dataset=iris", "objective.max_iter=3", "study=cap").out
    assert records("cap")[0]["converged"] is False


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("objective=nope", "There is no objective 'nope'"),
        ("objective.l3=1", "no setting objective.l3"),
        ("+objective.max_itr=1", "Did you mean objective.max_iter"),
        ("+sead=1", "Did you mean seed"),
        ("seed=abc", "seed must be a whole number"),
        ("tune=maybe", "true or false"),
        ("split.test_size=2", "split.test_size must be"),
        ("split=time", "dataset.time"),
        ("objective=pairwise_logistic objective.l2=-1", "l2 must be"),
        ("features=top_k features.k=0", "features.k"),
        ("objective._target_=no.Such", "Cannot import"),
        ("dataset.sep=;", "\"dataset.sep=';'\""),
        ("dataset.decimal=,", "\"dataset.decimal=','\""),
        ("seed=1,2", "Add -m"),
        ("sead=1", "Did you mean seed"),
        ("split.test_sise=0.2", "Did you mean split.test_size"),
        ("metric=partial_auc metric.max_fpr=2", "metric.max_fpr must be"),
        ("objective=none", "dataset.scores"),
    ],
)
def test_bad_settings(arguments, message, cli):
    error = cli("dataset=iris", *arguments.split()).error
    assert message in error
    assert "\n" not in error


@pytest.mark.parametrize("features", ["top_k features.k=2", "splines"])
def test_changing_the_test_rows_changes_nothing_fitted(features, loans, cli, records):
    arguments = [
        *FILE,
        "split=reference",
        "objective=pairwise_hinge",
        "tune=true",
        "histogram=false",
    ]
    for study in ("before", "after"):
        loans.to_csv("loans.csv", index=False)
        assert "tuned" in cli(*arguments, *f"features={features}".split(), f"study={study}").out
        test = np.arange(len(loans)) % 10 >= 7
        loans.loc[test, ["income", "city"]] = [1e9, "Aarhus"]
        loans.loc[test, "status"] = loans.loc[test, "status"].to_numpy()[::-1]
    (before,), (after,) = records("before"), records("after")
    assert before["test_auc"] != after["test_auc"]
    assert before["tuning"]["candidates"] == after["tuning"]["candidates"]
    models = [json.loads((r["folder"] / "model.json").read_text()) for r in (before, after)]
    assert models[0] | {"origin": 0} == models[1] | {"origin": 0}
    aucs = {
        each["settings"]["l2"]: each["validation_auc"] for each in before["tuning"]["candidates"]
    }
    assert aucs[before["tuning"]["chosen"]["l2"]] == pytest.approx(max(aucs.values()), abs=1e-5)


def test_a_larger_grid_gets_no_larger_budget():
    grid = {"a": [1, 2, 3], "b": [4, 5, 6]}
    assert len({json.dumps(point) for point in candidates(grid, 5)}) == 5


def test_weights_count_and_get_a_jackknife_interval(loans, cli, records):
    loans.assign(w=8 + np.arange(120) % 4).to_csv("loans.csv", index=False)
    assert "weighted jackknife" in cli(*FILE, "dataset.weight=w", "objective=pairwise_logistic").out
    test = pd.read_csv(records()[0]["folder"] / "scores.csv").query("part == 'test'")
    expected = roc_auc_score(test["label"], test["score"], sample_weight=8 + test["row"] % 4)
    assert records()[0]["test_auc"] == pytest.approx(expected)


def test_a_long_fit_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0.2)
    shown = ""
    with progress.fit_progress("slow"):
        Trace().add(np.zeros(1), value=0.25)
        for _ in range(200):
            time.sleep(0.05)
            if shown := capsys.readouterr().err:
                break
    assert "fitting slow" in shown
    assert "objective 0.25" in shown


@pytest.mark.parametrize("name", ["2024_01_15", "007", "1e3", "250.10", "true"])
def test_names_stay_as_typed(name, cli, records):
    codes = [name, "250.1", "7", "1000"] * 15
    pd.DataFrame({"x": np.arange(60) % 7, "code": codes}).to_csv("codes.csv", index=False)
    done = cli(
        "dataset=file",
        "dataset.path=codes.csv",
        "dataset.target=code",
        "histogram=false",
        f"dataset.positive={name}",
        f"study={name}",
        "objective=logistic",
    )
    assert done.error == ""
    assert records(name)[0]["data"]["positives"] == 15


@pytest.mark.slow
def test_a_console_that_is_not_unicode(python, loans, tmp_path):
    loans.replace({"default": "违约"}).to_csv(tmp_path / "loans.csv", index=False)
    arguments = [*FILE[:3], "dataset.positive='违约'", "-m", "objective=logistic,svm", "seed=0,1"]
    done = python("-m", "aucopt.run", *arguments, "histogram=false", PYTHONIOENCODING="ascii")
    assert done.returncode == 0, done.stderr
    assert "Report:" in done.stdout


def test_tuning_says_what_it_left_out_and_where_it_ended(cli):
    grid = "objective.grid.l2=[1e3,1e2,1e1,1,0.1]"
    done = cli(
        "dataset=iris",
        "objective=pairwise_logistic",
        "tune=true",
        "tuning.candidates=2",
        grid,
        "histogram=false",
    )
    assert "thinned to 2" in done.out
    assert "l2 at the edge of the grid" in done.out


def test_parquet_scores_of_the_test_rows_alone(cli, records):
    cli("dataset=iris", "scores_format=parquet", "scores_rows=test", "histogram=false")
    scores = pd.read_parquet(records()[0]["folder"] / "scores.parquet")
    assert list(scores["part"]) == ["test"] * 45
    assert records()[0]["test_auc"] == pytest.approx(
        roc_auc_score(scores["label"], scores["score"])
    )
