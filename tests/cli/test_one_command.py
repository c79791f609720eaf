"""The ``aucopt`` command."""

from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture
def aucopt(cli, loans):
    loans.rename(columns={"status": "it's, a \\ status"}).to_csv("my loans.csv", index=False)
    return lambda *words: cli(*words, command="aucopt")


FLAGS = ["--target", "it's, a \\ status", "--positive", "default"]


def test_compare_gives_the_whole_answer(aucopt):
    done = aucopt("compare", "my loans.csv", *FLAGS, "--drop", "city", "seed=0,1")
    assert done.code == 0, done.error
    said = " ".join(done.out.split())
    assert "Does another loss help on the same model?" in said
    assert "Does another model help?" in said
    assert said.endswith("Report: results/my loans/report.html")
    assert "24/24" in done.err
    assert len(pd.read_csv("results/my loans/summary.csv")) == 12
    assert "aucopt compare 'my loans.csv'" in Path("results/my loans/report.md").read_text()

    assert aucopt("report", "results/my loans", "--baseline", "svm").code == 0
    model = aucopt("refit", "results/my loans", "logistic_splines").out.split("Model: ")[1].strip()
    assert len(aucopt("predict", model, "my loans.csv").out.splitlines()) == 121
    assert "is a second run" in aucopt("predict", model, model, "my loans.csv").err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "with --target. Likely columns, with two values: \"it's, a"),
        (FLAGS[:2], "positive class with --positive"),
        ([*FLAGS, "dataset.positive=paid"], "given twice"),
        ([*FLAGS, "--decimal", ","], "Give the setting dataset.decimal="),
        ([*FLAGS, "objective=[logistic,svm]"], "without the brackets"),
        ([*FLAGS, "--increasing", "rate", "objective=logistic,svm"], "svm cannot keep"),
    ],
)
def test_an_error_names_the_flag(words, message, aucopt):
    assert message in aucopt("compare", "my loans.csv", *words).error
    assert not Path("results").exists()


def test_a_bundled_table_and_a_plain_run(aucopt):
    assert (
        "1 fitted"
        in aucopt("compare", "iris", "--drop", "petal_width", "objective=svm", "seed=0").out
    )
    assert "test AUC" in aucopt("run", "dataset=iris", "histogram=false").out


@pytest.mark.parametrize("command", ["", "compare", "run", "report", "predict", "refit", "monitor"])
def test_help_is_short_and_loads_no_numerical_library(command, python):
    done = python("-X", "importtime", "-m", "aucopt", *command.split(), "--help")
    assert done.stdout.startswith(f"usage: aucopt {command}")
    assert len(done.stdout.splitlines()) < 60
    assert "numpy" not in done.stderr


def test_a_list_of_grades_longer_than_any_file_name(cli, loans):
    loans.to_csv("loans.csv", index=False)
    grades = ",".join(["paid", *(f"stage {k}" for k in range(40)), "default"])
    words = ["--target", "status", "--ordered", grades, "objective=ridge", "seed=0"]
    done = cli("compare", "loans.csv", *words, command="aucopt")
    assert "ridge has a test concordance" in done.out


def test_compare_takes_a_folder_of_configs(aucopt):
    Path("mine/objective").mkdir(parents=True)
    Path("mine/objective/strong.yaml").write_text("defaults: [pairwise_hinge, _self_]\nl2: 1.0\n")
    settings = ["--config-dir", "mine", "objective=logistic,strong", "seed=0"]
    assert aucopt("compare", "my loans.csv", *FLAGS, *settings).code == 0
    assert set(pd.read_csv("results/my loans/summary.csv").objective) == {"logistic", "strong"}
