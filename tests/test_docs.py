"""The commands and files in the docs, run as written."""

import doctest
import inspect
import re
import shutil
import sys

import numpy as np
import pandas as pd
import pytest

import aucopt
from aucopt.models.model import Model
from experiments.objectives import julia_post
from experiments.tutorials.figures import blocks, in_shell


def follow(page, folder, replacements=()):
    script = blocks(page, "bash")
    for old, new in replacements:
        assert old in script
        script = script.replace(old, new)
    in_shell(script, folder)


@pytest.mark.slow
def test_the_tutorial(root, tmp_path, python):
    shutil.copytree(root / "docs/examples", tmp_path / "docs/examples")
    two_seeds = ("loans.csv --target", "loans.csv seed=0,1 --target")  # To save a minute.
    follow(root / "docs/tutorial.md", tmp_path, [two_seeds])
    assert list(pd.read_csv(tmp_path / "results/loans/summary.csv")["splits"]) == [2] * 12
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert list(scores["Loan ID"]) == list(range(1601, 1609))
    done = python("-c", blocks(root / "docs/tutorial.md", "python"))
    assert f"{scores['score'][0]:.8f}"[:6] in done.stdout, done.stderr

    report = (tmp_path / "results/book/report.md").read_text()
    for title in ("By segment", "By period", "Stability", "Probabilities", "What the models"):
        assert f"## {title}" in report
        assert f"## {title}" not in (tmp_path / "results/loans/report.md").read_text()
    book = pd.read_csv(tmp_path / "docs/examples/book.csv")
    from_python = aucopt.load_model(tmp_path / "challenger.json").decision_function(book)
    assert from_python == pytest.approx(
        pd.read_csv(tmp_path / "book_scores.csv")["score"], abs=1e-9
    )


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
@pytest.mark.slow
def test_python_examples(page, root, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(blocks(root / page, "python"), {})
    assert "not detectable" in capsys.readouterr().out
    assert list(tmp_path.glob("**/report.html"))


@pytest.mark.slow
def test_the_how_to(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(blocks(root / "docs/how-to.md", "python"), names := {})
    aucs = names["study"].summary().set_index("objective").test_auc
    assert aucs["scorecard"] == pytest.approx(aucs["logistic"], abs=0.02)
    follow(root / "docs/how-to.md", tmp_path)
    assert (tmp_path / "results/later-monitoring/report.html").exists()


@pytest.mark.slow
def test_the_tutorial_on_a_new_loss(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(blocks(root / "docs/new-loss.md", "python").replace("range(3)", "[0]"), names := {})
    gains = names["study"].across().set_index("objective")
    assert gains["datasets"]["focal"] == 7
    assert "focal" in (tmp_path / "results/paper/table.tex").read_text()


@pytest.mark.parametrize(
    ("page", "study", "runs"),
    [("README.md", "book", 2), ("docs/data.md", "book", 20), ("docs/configuration.md", "first", 5)],
)
@pytest.mark.slow
def test_single_commands(page, study, runs, root, tmp_path):
    shutil.copytree(root / "docs/examples", tmp_path / "docs/examples")
    script = re.sub(r"(?m)^make .*\n", "", blocks(root / page, "bash"))
    # The tutorial has the twelve methods.
    in_shell(script.replace("--positive 1", "--positive 1 objective=logistic,svm seed=0"), tmp_path)
    found = aucopt.load_study(tmp_path / "results" / study).runs()
    assert len(found) == runs
    assert found["test_auc"].mean() > 0.6


def test_every_page_with_an_example_is_run_here(root):
    tests = "".join(
        (root / "tests" / f).read_text() for f in ("test_docs.py", "pytorch/test_nn.py")
    )
    for page in root.glob("docs/*.md"):
        if blocks(page, "bash") or blocks(page, "python"):
            assert f'"docs/{page.name}"' in tests


def test_the_release_has_one_version(root):
    for name, line in (
        ("pyproject.toml", 'version = "{}"'),
        ("CITATION.cff", "version: {}"),
        ("CHANGELOG.md", "## {}"),
    ):
        assert line.format(aucopt.__version__) in (root / name).read_text().splitlines()


@pytest.mark.slow
def test_the_page_on_other_targets(root, tmp_path):
    follow(root / "docs/other-targets.md", tmp_path)
    for name, least in (("flights_by_day", 0.6), ("job_lengths", 0.85), ("churn_times", 0.85)):
        assert pd.read_csv(tmp_path / f"results/{name}/summary.csv").test_auc.max() > least
    assert aucopt.load_model(next(tmp_path.glob("results/*-final/runs/*"))).kind == "censored"
    exec(blocks(root / "docs/other-targets.md", "python"), names := {})
    assert aucopt.concordance(names["frame"]["loss"], names["scores"]).value > 0.8


def test_the_worked_example_of_the_statistics_prints_what_the_page_shows(root, capsys):
    page = root / "docs/statistics.md"
    exec(blocks(page, "python"), {})
    printed = capsys.readouterr().out.strip()
    assert "beats logistic" in printed and printed in page.read_text()


def test_the_page_on_pairs(root):
    exec(blocks(root / "docs/pairs.md", "python"), names := {})
    assert names["found"].groups_left_out > 0
    assert min(names["found"].low, names["folds"]["valid auc_concordance-mean"][-1]) > 0.75


def test_every_public_name_has_an_example_that_holds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner, names = (
        doctest.DocTestRunner(),
        {name: getattr(aucopt, name) for name in aucopt.__all__},
    )
    for name, item in {**names, "Model": Model}.items():
        assert "Examples\n" in item.__doc__, name
        if name not in ("Study", "Table", "Model", "Metric"):
            arguments = set(inspect.signature(item).parameters)
            assert arguments <= set(re.findall(r"\w+", item.__doc__.partition("Parameters")[2])), (
                name
            )
        if name == "NetworkRanker":  # tests/pytorch runs its example.
            continue
        scope = {"np": np, "pd": pd, "aucopt": aucopt, **names}
        runner.run(doctest.DocTestParser().get_doctest(item.__doc__, scope, name, None, 0))
    assert runner.failures == 0


@pytest.mark.slow
def test_extending(root, tmp_path):
    page = root / "docs/extending.md"
    for name, content in re.findall(r"`(\S+)`\n\n```\w+\n(.*?)```", page.read_text(), re.S):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    follow(page, tmp_path)
    summary = pd.read_csv(tmp_path / "results/wine/summary.csv", index_col="objective")
    assert summary.test_auc[["forest", "exponential", "pca_svc", "xgboost"]].min() > 0.95
    assert set(summary.metric) == {"Captured"}
    assert "test capture rate" in (tmp_path / "results/wine/report.md").read_text()


def test_the_post_script(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["julia_post.py", str(tmp_path)])
    monkeypatch.setattr(julia_post, "N_SPLITS", 2)
    julia_post.main()
    assert "| Pairs won, of 5,000 | 4156 | 4156 |" in (tmp_path / "report.md").read_text()
    assert len(list(tmp_path.glob("*.png"))) == 3


def test_links_lead_somewhere(root):
    for page in (root / "README.md", *root.glob("docs/*.md"), *root.glob("results/**/*.md")):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


@pytest.mark.slow
def test_the_page_on_many_classes(root, tmp_path):
    follow(root / "docs/many-classes.md", tmp_path)
    aucs = pd.read_csv(tmp_path / "results/iris_species/summary.csv", index_col=1).test_auc
    assert (
        aucs["logistic"] - 0.05
        > aucs["logistic_ovr"]
        == pytest.approx(aucs["pairwise_logistic"], abs=0.01)
    )
    exec(blocks(root / "docs/many-classes.md", "python"), names := {})
    assert names["scores"].shape == (600, 3)


@pytest.mark.slow
def test_the_page_on_measures(root, tmp_path):
    follow(root / "docs/measures.md", tmp_path)
    assert pd.read_csv(tmp_path / "results/german/measures.csv").metric.nunique() == 4
    model = aucopt.load_model(next(tmp_path.glob("results/german-final/runs/*")))
    assert model.origin["settings"]["split"]["fpr"] == 0.05
    exec(blocks(root / "docs/measures.md", "python"), names := {})
    assert set(names["study"].summary().verdict) == {"better", "baseline"}
