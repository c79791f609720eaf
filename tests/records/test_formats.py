"""What earlier releases stored, and stored files that are damaged."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import aucopt
from aucopt.config import defaults
from aucopt.config.compose import choose
from aucopt.config.parts import paths_to_code, stored_name
from aucopt.config.settings import GROUPS
from aucopt.core.errors import InputError
from aucopt.core.importing import locate
from aucopt.names import MODULES
from aucopt.records.identity import panel_settings
from aucopt.records.store import open_run


@pytest.fixture
def old(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(root / "tests/fixtures/format_1/loans.csv", tmp_path)
    return lambda version: Path(shutil.copytree(root / f"tests/fixtures/format_{version}", "old"))


@pytest.mark.parametrize("version", [1, 2, 3, 4, 5])
def test_each_format_opens_scores_and_reports(version, old, cli):
    for folder in old(version).glob("runs/*"):
        run = open_run(folder)
        test = run.scores()["test"]
        assert run.record.test_auc == aucopt.roc_auc(test.target.positive, test.scores)
        scores = aucopt.load_model(folder).decision_function(pd.read_csv("loans.csv"))
        assert scores[test.rows] == pytest.approx(test.scores, abs=1e-12)
    assert "On loans," in cli("old", command="report").out
    assert "On loans," in cli("old", "--metric", "average_precision", command="report").out


@pytest.mark.parametrize("version", [3, 4])
def test_an_old_model_refuses_a_new_label(version, old):
    model, rows = aucopt.load_model(min(old(version).glob("runs/*"))), pd.read_csv("loans.csv")
    rows.loc[0, "status"] = "open"
    with pytest.raises(InputError, match="'open', but the training rows had only"):
        aucopt.monitor(model, rows)


def test_format_5_with_a_competing_event_and_rare_categories(old, cli):
    (folder,) = old("5_competing").glob("runs/*")
    test, model = open_run(folder).scores()["test"], aucopt.load_model(folder)
    rows = pd.read_csv("old/cohort.csv").iloc[test.rows]
    assert list(test.target.competing) == list(rows.status == "death")
    linear = model.calibration["slope"] * test.scores + model.calibration["offset"]
    assert model.predict_proba(rows)[:, 1] == pytest.approx(1 - np.exp(-np.exp(linear)))
    assert "events by 30" in cli("old", command="report").out


def test_format_3_with_other_pairs(old, cli):
    (folder,) = old("3_pairs").glob("runs/*")
    run, model, loans = open_run(folder), aucopt.load_model(folder), pd.read_csv("loans.csv")
    test = loans.iloc[run.scores()["test"].rows]
    found = aucopt.concordance(
        test.income, model.predict(test), test.status == "default", test.city
    )
    assert (model.kind, run.record.test_auc) == ("censored", pytest.approx(found.value))
    assert "test group C-index" in cli("old", command="report").out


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
    assert panel_settings(again.config) == panel_settings(first.config)
    for group in ("objective", "features", "seed"):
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


@pytest.fixture
def sign_off(root, tmp_path, monkeypatch):
    """Written by commit 9bd7885: splines, tuning, calibration, an existing score and segments."""
    monkeypatch.chdir(shutil.copytree(root / "tests/fixtures/format_2_sign_off", tmp_path / "old"))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_stored_sign_off_gives_the_figures_that_it_gave(sign_off):
    study = aucopt.load_study(".", max_fpr=0.2)  # That release always tabulated this rate.
    tests = ["low", "high", "p_value", "p_holm", "test_low", "test_high"]  # Not stored, but judged.
    for name, found in (("summary", study.summary()), ("segments", study.segments())):
        expected = pd.read_csv(f"expected/{name}.csv").drop(columns=tests, errors="ignore")
        figures = expected.select_dtypes("number").columns
        assert list(found["objective"]) == list(expected["objective"])
        np.testing.assert_allclose(found[figures].astype(float), expected[figures], atol=1e-12)
    book, expected = pd.read_csv("book.csv")[:20], pd.read_csv("expected/predicted.csv")
    model = study.model("logistic")
    assert model.decision_function(book) == pytest.approx(expected["score"], abs=1e-12)
    assert model.predict_proba(book)[:, 1] == pytest.approx(expected["probability"], abs=1e-12)
    assert list(model.predict(book)) == list(expected["label"])
    report = study.report().with_suffix(".md").read_text()
    for title in ("By segment", "By period", "Probabilities", "What the models"):
        assert f"## {title}" in report
    assert "## Stability" not in report  # Its split is random.
    assert study.refit("pairwise_logistic").origin["training_rows"] == 160


def test_a_class_that_moved_is_named_as_it_is_today(old):
    (path,) = old("3_pairs").glob("runs/*/run.json")
    moved = {"_target_": "aucopt.estimators.boosting.ConcordanceBoosting"}
    edit(path, lambda record: record["config"]["objective"].update(moved))
    objective = open_run(path.parent).record.config["objective"]
    assert objective["_target_"] == "aucopt.PairwiseBoosting"


@pytest.mark.parametrize("version", [1, 2, 3, 4, 5])
def test_every_stored_class_can_be_found(version, old):
    for folder in old(version).glob("runs/*"):
        config = open_run(folder).record.config
        assert all(callable(locate(config[g]["_target_"])) for g in GROUPS[:3])


def test_an_old_study_keeps_its_judging(old):
    edit(old(3) / "study.json", lambda study: study.update(metric="partial_auc", max_fpr=0.3))
    assert set(aucopt.load_study("old").summary().max_fpr) == {0.3}


def test_an_old_warning_keeps_its_effect(old):
    (path,) = old(3).glob("runs/*/run.json")
    texts = ["The column 'rate' may give the answer away.", "Something else."]
    edit(path, lambda record: record.update(warnings=texts))
    assert open_run(path.parent).record.warning_kinds == ["leak", "other"]


@pytest.mark.parametrize("name", sorted(MODULES))
def test_each_stable_name_is_found_and_is_what_a_record_stores(name):
    assert stored_name(locate(f"aucopt.{name}")) == f"aucopt.{name}"


def test_no_config_names_our_code_by_its_module():
    for group in GROUPS:
        for name in defaults.options(group):
            for path in paths_to_code(defaults.option(group, name)):
                assert not path.startswith("aucopt.") or path.count(".") == 1, (group, name)


def test_an_old_module_path_in_a_config_gives_the_same_run():
    split = {"_target_": "aucopt.data.splits.Holdout", "name": "holdout", "test_size": 0.3}
    assert choose("split", split).stored["_target_"] == "aucopt.Holdout"


def test_an_old_study_keeps_its_choice_among_variants_of_the_baseline(old):
    """Commit b68ab49 wrote this study: `ridge` with two penalties, of which 100 was given last."""
    assert set(aucopt.load_study(old("4_variants")).summary().baseline) == {"ridge (alpha=100.0)"}


def test_an_old_stopped_sweep_still_counts_its_missing_runs(old):
    with pytest.warns(UserWarning, match="1 of its 2 runs are missing"):
        aucopt.load_study(old("4_stopped"))


def test_an_old_error_keeps_its_cell_out_of_the_report(old):
    (path,) = old(4).glob("runs/*/run.json")
    error = "Column 'rate' holds 'Ms Secret' in data row 3."
    edit(path, lambda record: record.update(status="failed", error=error))
    record = open_run(path.parent).record
    assert record.error == error
    assert record.error_without_cells == "Column 'rate' holds a value in data row 3."
