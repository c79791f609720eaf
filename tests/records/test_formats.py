"""What earlier releases stored, and stored files that are damaged."""

import json
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import aucopt
from aucopt.records.store import open_run


@pytest.fixture
def old(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(root / "tests/fixtures/format_1/loans.csv", tmp_path)
    return lambda version: Path(shutil.copytree(root / f"tests/fixtures/format_{version}", "old"))


@pytest.mark.parametrize("version", [1, 2])
def test_each_format_opens_scores_and_reports(version, old, cli):
    for folder in old(version).glob("runs/*"):
        run = open_run(folder)
        test = run.scores()["test"]
        assert run.record.test_auc == aucopt.roc_auc(test.positive, test.scores)
        scores = aucopt.load_model(folder).decision_function(pd.read_csv("loans.csv"))
        assert scores[test.rows] == pytest.approx(test.scores, abs=1e-12)
    assert "On loans," in cli("old", command="report").out
    assert "On loans," in cli("old", "--metric", "average_precision", command="report").out


def test_a_study_mixes_versions_and_says_how_to_repeat_the_old_run(old, cli):
    old(1)
    study = aucopt.compare(
        "loans.csv", ["logistic"], target="status", positive="default", seeds=[0], folder="old"
    )
    assert list(study.summary().sort_values("objective")["paired_splits"]) == [0, 1]
    study.report()
    (command,) = (
        line for line in Path("old/report.md").read_text().splitlines() if "aucopt.run" in line
    )
    assert cli(*shlex.split(command)[3:]).code == 0
    again = open_run(next(Path("results/default/runs").iterdir())).record
    first = open_run(Path("old/runs/loans")).record
    for group in ("objective", "dataset", "split", "features", "seed"):
        assert again.config[group] == first.config[group]


def edit(path, change):
    stored = json.loads(path.read_text())
    change(stored)
    path.write_text(json.dumps(stored))


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("run.json", lambda p: edit(p, lambda r: r.pop("test_auc"))),
        ("run.json", lambda p: edit(p, lambda r: r.update(test_auc="0.9"))),
        ("run.json", lambda p: edit(p, lambda r: r["split"].pop("n_test"))),
        ("run.json", lambda p: edit(p, lambda r: r.update(roc=None))),
        ("run.json", lambda p: p.write_text("[]")),
        ("scores.csv", lambda p: p.write_bytes(p.read_bytes()[:-7])),
        ("scores.csv", lambda p: p.write_text("".join(p.read_text().splitlines(True)[:-2]))),
        ("scores.csv", Path.unlink),
    ],
)
def test_a_damaged_run_is_named_and_the_others_are_reported(name, damage, old):
    damage(next(old(2).glob("runs/*pairwise_hinge*")) / name)
    study = aucopt.load_study("old")
    assert list(study.summary()["objective"]) == ["lightgbm"]
    assert "1 record(s) are unreadable" in " ".join(repr(study).split())
    assert name in study._results.unreadable[0][1]


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.pop("intercept"),
        lambda model: model["coef"].pop(),
        lambda model: model.update(threshold="high"),
        lambda model: model["encoding"]["columns"][0].pop("name"),
    ],
)
@pytest.mark.parametrize("version", [1, 2])
def test_a_damaged_model_is_refused(version, change, old):
    path = max(old(version).glob("runs/*/model.json"))
    edit(path, change)
    with pytest.raises(ValueError, match=r"model\.json.* is not a readable model"):
        aucopt.load_model(path)
