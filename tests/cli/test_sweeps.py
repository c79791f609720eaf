import itertools
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from aucopt.config.defaults import CONF
from aucopt.data.datasets import bundled
from aucopt.records.store import Store
from aucopt.running import storing

QUICK = ["-m", "dataset=iris", "histogram=false"]
SWEEP = [*QUICK, "objective=pairwise_hinge,nelder_mead"]


def summary(study="default"):
    return pd.read_csv(f"results/{study}/summary.csv")


def numbers(found):
    return [(r["id"], r["train_auc"], r["test_auc"]) for r in found]


def test_resume_overwrite_and_one_read_of_the_table(cli, records, monkeypatch):
    reads, read = [], bundled._read_bundled_file
    monkeypatch.setattr(
        bundled, "_read_bundled_file", lambda name: reads.append(name) or read(name)
    )
    assert "4 fitted" in cli(*SWEEP, "seed=0,1").out
    assert reads == ["iris"]
    first = records()
    shutil.move("results/default", "results/moved")
    assert "0 fitted, 4 reused" in cli("-m", "seed=1,0", *SWEEP[:0:-1], "study=moved").out
    assert "stored result" in cli("dataset=iris", "study=moved").out
    assert len(list(Path("results/moved").glob("runs/*/histogram.png"))) == 1
    assert "4 fitted" in cli(*SWEEP, "seed=0,1", "study=moved", "overwrite=true").out
    assert numbers(records("moved")) == numbers(first)
    assert all(a["created"] > b["created"] for a, b in zip(records("moved"), first, strict=True))


def test_changed_data_is_refitted_and_the_report_follows_it(loans, cli):
    arguments = [
        "-m",
        "dataset=file",
        "dataset.path=loans.csv",
        "dataset.target=status",
        "dataset.positive=default",
        "objective=logistic",
        "histogram=false",
    ]
    aucs = []
    for frame, outcome in ((loans, "1 fitted"), (loans[:90], "1 fitted"), (loans, "1 reused")):
        frame.to_csv("loans.csv", index=False)
        assert outcome in cli(*arguments).out
        aucs += list(summary()["test_auc"])
    assert len(aucs) == 3
    assert aucs[0] == aucs[2] != aucs[1]


@pytest.mark.slow
def test_a_changed_estimator_is_refitted(python, tmp_path, records):
    (tmp_path / "mine.py").write_text(
        "import aucopt, helper\n"
        "class Mine(aucopt.PairwiseSquared):\n"
        "    def decision_function(self, X): return helper.SIGN * super().decision_function(X)\n"
    )
    arguments = ["objective=pairwise_squared", "objective._target_=mine.Mine", *QUICK[1:]]
    for sign in ("1", "-1"):
        (tmp_path / "helper.py").write_text(f"SIGN = {sign}\n")
        assert python("-m", "aucopt.run", *arguments).returncode == 0
    assert sum(record["test_auc"] for record in records()) == pytest.approx(1)


@pytest.mark.slow
def test_refit_refuses_a_loss_that_was_edited_since_the_comparison(python, tmp_path):
    loss = tmp_path / "mine.py"
    loss.write_text("import numpy as np\ndef loss(margin): return np.logaddexp(0, -margin)\n")
    job = ["objective=pairwise", "objective.loss=mine.loss", *QUICK[1:]]
    assert python("-m", "aucopt.run", *job).returncode == 0
    refit = ["-m", "aucopt", "refit", "results/default", "pairwise"]
    assert python(*refit).returncode == 0
    loss.write_text(loss.read_text().replace("-margin", "-2 * margin"))
    assert "has changed since the comparison" in python(*refit).stderr


def test_a_failing_job_is_shown_listed_and_retried(loans, cli, records):
    loans.to_csv("a.csv", index=False)
    arguments = [
        "-m",
        "dataset=file",
        "dataset.path=b.csv,a.csv",
        "dataset.target=status",
        "dataset.positive=default",
        "objective=logistic",
        "histogram=false",
    ]
    done = cli(*arguments)
    assert done.code == 1
    assert "failed: dataset.path=b.csv: There is no file" in done.err
    assert [record["status"] for record in records()] == ["ok", "failed"]
    assert "Failed: There is no file" in Path("results/default/report.md").read_text()
    loans[:100].to_csv("b.csv", index=False)
    assert "1 fitted, 1 reused, 0 failed" in cli(*arguments).out
    report = Path("results/default/report.md").read_text()
    assert "Failed" not in report
    assert list(summary()["dataset"]) == ["a", "b"]

    # A file that breaks hides its old result, until it is whole again.
    Path("b.csv").write_text("")
    assert cli(*arguments).code == 1
    assert "Failed: b.csv is empty" in Path("results/default/report.md").read_text()
    assert list(summary()["dataset"]) == ["a"]
    loans[:100].to_csv("b.csv", index=False)
    assert "2 reused" in cli(*arguments).out
    assert list(summary()["dataset"]) == ["a", "b"]


def test_a_sweep_covers_the_folds(cli, records):
    assert "6 fitted" in cli(*SWEEP, "split=kfold", "split.n_splits=3").out
    assert sorted(record["fold"] for record in records()) == [0, 0, 1, 1, 2, 2]
    assert list(summary()["splits"]) == [3, 3]


def test_a_run_that_another_sweep_stores_during_the_fit_is_kept(cli, records, monkeypatch):
    cli(*SWEEP)
    stored_first, finished_run = records(), storing.finished_run
    runs = Path("results/default/runs")
    other_sweep = runs.rename("elsewhere")

    def finish_second(*arguments):
        shutil.copytree(other_sweep, runs, dirs_exist_ok=True)
        return finished_run(*arguments)

    monkeypatch.setattr(storing, "finished_run", finish_second)
    assert "0 failed" in cli(*SWEEP).out
    assert len(stored_first) == 2
    assert records() == stored_first


@pytest.mark.slow
def test_a_killed_sweep_and_two_at_once(cli, tmp_path):
    store = Store(tmp_path / "results/default")
    command = [sys.executable, "-m", "aucopt.run", *SWEEP, "seed=range(6)"]
    victim, survivor = (subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2))
    while len(before := store.load()[0]) < 3 and victim.poll() is None:
        time.sleep(0.02)
    victim.kill()
    assert (victim.wait(), survivor.wait(200)) == (-9, 0)
    runs, unreadable = store.load()
    assert (len(runs), unreadable) == (12, [])
    assert {run.record.id for run in before} <= {run.record.id for run in runs}
    assert "12 reused" in cli(*SWEEP, "seed=range(6)").out


@pytest.mark.parametrize(
    "way",
    [
        "hydra/launcher=joblib",
        "hydra/launcher=submitit_local",
        "n_jobs=2",
    ],
)
@pytest.mark.slow
def test_a_launcher_gives_the_serial_numbers(way, cli, python, records):
    done = python("-m", "aucopt.run", *SWEEP, way, "study=parallel")
    assert "2 fitted" in done.stdout, done.stderr
    cli(*SWEEP)
    assert numbers(records("parallel")) == numbers(records())
    assert [path.name for path in sorted(Path("results").iterdir())] == ["default", "parallel"]


SMALL = {
    "compare": "",
    "contest": "tuning.candidates=1 split.n_splits=2 tuning.folds=2",
    "contest_partial": "tuning.candidates=1 split.n_splits=2",
    "regularisation": "objective.l2=0.1,1",
    "suite": "tuning.candidates=2",
    "imbalance": "split.positive_share=0.5,0.2 tuning.candidates=1",
    "pairs": "objective=pairwise_hinge,pairs/n100,pairs/n1000",
}


@pytest.mark.parametrize("preset", sorted(path.stem for path in CONF.glob("experiment/*.yaml")))
@pytest.mark.slow
def test_each_preset(preset, cli):
    small = ["dataset=iris", "seed=0", "histogram=false", "study=s", *SMALL[preset].split()]
    done = cli(f"experiment={preset}", *small)
    assert (done.code, done.error) == (0, ""), done.err
    assert "Report: results/s/report.html" in done.out
    assert len(summary("s")) >= 3
    swept = preset in ("regularisation", "imbalance", "pairs")
    assert bool(list(Path("results/s/figures").glob("*setting*"))) == swept


def test_a_stopped_sweep_says_how_much_is_missing(cli, monkeypatch):
    add, allowed = Store.add, iter(range(3))

    def interrupted(store, run):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        return add(store, run)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Store, "add", interrupted)
        cli(*SWEEP, "seed=range(4)")
    assert "5 of its 8 runs are missing" in " ".join(
        cli("results/default", command="report").out.split()
    )
    assert "missing. To finish" not in cli(*SWEEP, "seed=range(4)").out


def test_a_resumed_sweep_imports_nothing_that_fits_or_draws(cli, python):
    cli(*SWEEP)
    done = python("-X", "importtime", "-m", "aucopt.run", *SWEEP)
    assert "2 reused" in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert not imported & {"sklearn", "numba", "matplotlib"}


def test_each_job_has_the_settings_that_hydra_would_give_it_alone(cli, records):
    shared = ["split=none", "histogram=false", "+dataset.max_rows=300"]
    datasets, objectives = (
        ("credit", "iris"),
        ("logistic_balanced", "study/logistic_quantile", "logistic"),
    )
    cli("-m", f"dataset={','.join(datasets)}", f"objective={','.join(objectives)}", *shared)
    for dataset, objective in itertools.product(datasets, objectives):
        assert "stored result" in cli(f"dataset={dataset}", f"objective={objective}", *shared).out
    assert [record["status"] for record in records()] == ["ok"] * 6


HEAD = "# @package _global_\n"
PARAMS = "hydra:\n  sweeper:\n    params:\n      seed: 1,2\n"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (PARAMS, "Begin the experiment file with"),
        (HEAD + "split: kfold", "- override /split: NAME"),
        (HEAD + "defaults: [split: kfold]", "- override /split: kfold"),
        (HEAD + PARAMS, "add -m to the command"),
    ],
)
def test_a_slip_in_an_experiment_file_is_named(text, advice, cli):
    Path("mine/experiment").mkdir(parents=True)
    Path("mine/experiment/slip.yaml").write_text(text)
    done = cli("--config-dir", "mine", "experiment=slip", "dataset=iris", "objective=logistic")
    assert advice in done.error + done.out


def test_a_sweep_reads_the_primary_config_that_is_named(cli, records):
    Path("mine").mkdir()
    Path("mine/top.yaml").write_text("defaults: [config, _self_]\nstudy: chosen\nmargin: 0.02\n")
    done = cli(
        "--config-dir", "mine", "--config-name", "top", *QUICK, "objective=logistic", "seed=1,2"
    )
    assert done.code == 0, done.error
    assert [record["config"]["margin"] for record in records("chosen")] == [0.02, 0.02]
