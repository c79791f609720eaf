import copy
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import aucopt
from aucopt.records.record import Record, Scores, scores_bytes
from aucopt.records.store import Store
from aucopt.report import charts
from aucopt.report.build import build_report

Y = np.arange(400) < 150


@pytest.fixture
def study(root, tmp_path, monkeypatch):
    """Stores made-up runs whose scores separate the classes by `strength`. Draws no figures."""
    monkeypatch.setattr(charts, "png", lambda *_: b"")
    template = Record.read(root / "tests/fixtures/format_1/runs/loans")

    class Study:
        folder = tmp_path / "study"

        def add(self, name, strength, seeds, *, dataset="d", split=None, groups=None, **settings):
            for seed in seeds:
                part = seed if split is None else split
                noise = np.random.default_rng([part, *dataset.encode()]).normal(size=400)
                scores = noise + strength * Y
                auc = aucopt.roc_auc(Y, scores)
                config = copy.deepcopy(template.config)
                config["objective"] = {"name": name, **settings}
                config["dataset"] = {"name": dataset}
                record = replace(
                    template, id=str(settings), objective=name, dataset=dataset, seed=seed,
                    config=config, train_auc=auc, test_auc=auc, data_fingerprint=dataset,
                    split={"train_id": part, "test_id": part, "n_train": 800, "n_test": 400},
                )  # fmt: skip
                test = Scores(np.arange(400), Y, scores, None, groups)
                Store(self.folder).save(record, {"scores.csv": scores_bytes({"test": test})})
            return scores

        def report(self, baseline=None):
            build_report(self.folder, baseline)
            table = pd.read_csv(self.folder / "summary.csv", index_col="objective")
            return (self.folder / "report.md").read_text(), table

    return Study()


def test_the_finding_follows_the_statistics(study):
    for name, strength in (("logistic", 1), ("good", 1.5), ("bad", 0.5), ("twin", 1)):
        study.add(name, strength, range(5))
    text, table = study.report()
    finding = text.splitlines()[2]
    assert f"good (+{table.difference['good']:.4f}, 95% interval" in finding
    assert "is worse; twin cannot be told apart" in finding
    assert "Identical test AUC" in text
    assert table.p_holm[["good", "bad"]].min() == pytest.approx(3 * table.p_value.min())
    assert study.report("good")[1].verdict["logistic"] == "worse"
    assert r"good & " in (study.folder / "table.tex").read_text()


def test_a_single_run_then_a_missing_baseline(study):
    study.add("a", 1, [0])
    assert "a single run" in study.report()[0]
    study.add("b", 2, [0])
    text, table = study.report()
    assert "The baseline, logistic, is missing" in text
    assert table.p_value.isna().all()


def test_seeds_that_share_a_split_count_once(study):
    base, other = (study.add(n, s, range(4), split=0) for n, s in (("logistic", 1), ("a", 1.02)))
    text, table = study.report()
    assert "counts once" in text
    assert table.p_value["a"] == pytest.approx(aucopt.delong_test(Y, other, base).p_value)


def test_grouped_test_rows_get_a_group_bootstrap(study):
    for name, strength in (("logistic", 1), ("a", 2)):
        study.add(name, strength, [0], groups=np.arange(400) % 40)
    assert list(study.report()[1].loc["a", ["test", "verdict"]]) == [
        "paired group bootstrap",
        "better",
    ]


def test_only_shared_splits_are_paired(study):
    study.add("logistic", 1, range(5))
    study.add("a", 1, range(3, 9))
    study.add("b", 1, [20])
    text, table = study.report()
    assert "uneven" in text
    assert list(table.loc["a", ["paired_splits", "difference"]]) == [2, 0]
    assert table.verdict["b"] == "not tested"


def test_settings_are_never_averaged(study):
    for l2 in (0.1, 1):
        study.add("a", l2, range(3), l2=l2, tol=1)
    text, table = study.report()
    assert table.runs.to_dict() == {"a (l2=1)": 3, "a (l2=0.1)": 3}
    assert "Settings were swept" in text
    assert "against objective.l2" in text


def test_perfect_scores_and_unreadable_records(study):
    for name in ("logistic", "a"):
        study.add(name, 99, range(4))
    for seed, content in enumerate(["{", "[]", '{"format_version": 1}']):
        next(study.folder.glob(f"runs/d-a-seed{seed}-*/run.json")).write_text(content)
    text, table = study.report()
    assert "AUC = 1" in text
    assert text.count("Unreadable record") == 3
    assert list(table.loc["a", ["runs", "p_value"]]) == [1, 1]


def test_ranks_across_datasets(study):
    for dataset in "abcdefgh":
        for name, strength in (("logistic", 1), ("good", 1.5), ("twin", 1)):
            study.add(name, strength, [0], dataset=dataset)
        if dataset == "c":
            assert "3 methods need at least 7" in study.report()[0]
    text, _ = study.report()
    assert "Across 8 datasets, good (median +" in text.splitlines()[2]
    assert "| twin | 2.50 |" in text
    assert "Critical-difference diagram" in text


def test_format_version_1_still_reports(root, cli):
    shutil.copytree(root / "tests/fixtures/format_1", "old")
    assert "a single run" in " ".join(cli("old", command="report").out.split())
    assert len(list(Path("old/figures").iterdir())) == 4
    assert "no runs below" in cli("nowhere", command="report").error
