"""A study is what was asked for, and no command loses a file."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from noise import noise, signal, study_of
from scipy import sparse

import aucopt
from aucopt.core.errors import CautionWarning, InputError

FRAME = signal(200)
COMPARE = ["compare", "t.csv", "--target", "y", "objective=logistic,svm", "seed=0,1"]


class Top(aucopt.Metric):
    name = "auc"  # Its name does not make it ours.

    def __call__(self, target, scores, weights):
        return float(target.positive[np.argsort(-scores)[:10]].mean())


@pytest.fixture(autouse=True)
def table(cli):
    FRAME.to_csv("t.csv", index=False)


@pytest.fixture
def aucopt_(cli):
    return lambda *words: cli(*words, command="aucopt")


def figures(study):
    return study.summary().set_index("objective").test_auc.to_dict()


@pytest.mark.parametrize("between", [{"seeds": [7]}, {"methods": ["svm"]}, {}])
def test_a_table_and_another_and_the_first_again(between):
    first = figures(study_of(FRAME, folder="s"))
    study_of(noise(200), folder="s", **between)
    assert figures(study_of(FRAME, folder="s")) == figures(aucopt.load_study("s")) == first


@pytest.mark.parametrize("other", [{"weight": 1 + FRAME.index % 3}, {"label": 1 - FRAME.y}])
def test_scores_under_other_weights_or_labels_are_not_compared(other):
    lines = pd.DataFrame({"row": range(200), "label": FRAME.y, "score": FRAME.a})
    aucopt.compare_scores(lines.assign(objective="old"), folder="s")
    later = aucopt.compare_scores(lines.assign(objective="new", **other), folder="s")
    assert list(figures(later)) == ["new"]


@pytest.mark.parametrize("name", ["scores.csv", "model.json"])
def test_damage_of_the_same_size_is_fitted_again(name):
    study_of(FRAME, folder="s")
    (path,) = Path("s/runs").glob(f"*/{name}")
    whole = path.read_bytes()
    path.write_bytes(whole.replace(b",-0.", b",+9.").replace(b"0.5", b"0.6"))
    if name == "scores.csv":
        with pytest.warns(CautionWarning, match="has changed, and gives other figures"):
            aucopt.load_study("s")
    study_of(FRAME, folder="s")
    assert path.read_bytes() == whole


def test_a_nested_record_is_damage():
    study_of(FRAME, seeds=[0, 1], folder="s")
    next(Path("s/runs").glob("*/run.json")).write_text('{"a":' * 5000 + "1" + "}" * 5000)
    assert len(aucopt.load_study("s").runs()) == 1


def test_splines_are_refused_on_a_sparse_table():
    data = sparse.csr_matrix(FRAME[list("abc")]), FRAME.y
    with pytest.raises(InputError, match="logistic_splines needs splines"):
        study_of(data, ["logistic", "logistic_splines"], target=None)


def test_a_repeat_that_was_stopped_says_so(monkeypatch):
    study_of(FRAME, seeds=range(4), folder="s")
    saved, add = [], aucopt.records.store.Store.add

    def stop(store, run):
        if saved:
            raise KeyboardInterrupt
        saved.append(run)
        return add(store, run)

    monkeypatch.setattr("aucopt.records.store.Store.add", stop)
    with pytest.raises(KeyboardInterrupt):
        study_of(FRAME[:150], seeds=range(4), folder="s")
    with pytest.warns(CautionWarning, match="3 of its 4 runs are missing"):
        aucopt.load_study("s")


@pytest.mark.parametrize("name", ["report.md", "summary.csv", "study.json"])
def test_a_users_file_is_refused_before_any_fit(name, aucopt_):
    Path("results/t").mkdir(parents=True)
    Path("results/t", name).write_text("mine")
    assert name in aucopt_(*COMPARE).error
    assert [path.read_text() for path in Path("results/t").iterdir()] == ["mine"]


def test_a_report_is_replaced_but_an_edit_is_kept(aucopt_):
    aucopt_(*COMPARE)
    Path("results/t/table.tex").write_text("for the paper")
    assert "kept as table.edited.tex" in aucopt_("report", "results/t").out
    assert Path("results/t/table.edited.tex").read_text() == "for the paper"
    Path("results/t/.report.json").unlink()  # As in a checkout, which has no hidden files.
    shutil.rmtree("results/t/runs")
    assert aucopt_(*COMPARE).code == 0


def test_a_report_that_cannot_be_written_leaves_the_earlier_one(aucopt_, monkeypatch):
    aucopt_(*COMPARE)
    before = {path: path.read_bytes() for path in Path("results/t").glob("*.*")}
    room = iter(range(6, -1, -1))

    def fill_the_disk(_):
        if not next(room):
            raise OSError("No space left on device")

    monkeypatch.setattr("os.fsync", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        aucopt_("report", "results/t", "--baseline", "svm")
    assert {path: path.read_bytes() for path in Path("results/t").glob("*.*")} == before


def test_predict_spares_its_inputs_and_keeps_a_mode(aucopt_):
    study = study_of("t.csv", folder="s")
    study.model().save("model.json")
    run = study.runs().folder[0]
    for output in ("model.json", "./t.csv", f"{run}/scores.csv"):
        assert (
            "Choose another name" in aucopt_("predict", "model.json", "t.csv", "-o", output).error
        )
    with pytest.raises(InputError, match="input file"):
        study.model().save("t.csv")
    Path("out.csv").touch(0o600)
    aucopt_("predict", run, "t.csv", "-o", "out.csv")
    assert (Path("out.csv").stat().st_mode & 0o777, len(pd.read_csv("out.csv"))) == (0o600, 200)


def test_output_that_is_cut_short_exits_with_1(python):
    study_of("t.csv").model().save("model.json")
    script = (
        "import os, resource, sys; from aucopt.__main__ import start;"
        "os.dup2(os.open('out.csv', os.O_WRONLY | os.O_CREAT), 1);"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000));"
        "sys.argv[1:] = ['predict', 'model.json', 't.csv']; start()"
    )
    done = python("-B", "-c", script, PYTHONUNBUFFERED="1")
    assert (done.returncode, done.stderr[:14]) == (1, "error: OSError")


def test_monitor_loses_neither_its_input_nor_another_report(aucopt_):
    study_of(FRAME).model().save("model.json")
    for month, n in (("jan", 111), ("feb", 122), ("feb", 122)):
        Path(month).mkdir(exist_ok=True)
        FRAME[:n].to_csv(f"{month}/summary.csv", index=False)
        aucopt_("monitor", "model.json", f"{month}/summary.csv")
    assert [pd.read_csv(p).rows[0] for p in sorted(Path().glob("results/*/summary.csv"))] == [
        111,
        122,
    ]
    assert "input file" in aucopt_("monitor", "model.json", "jan/summary.csv", "-o", "jan").error


def test_a_report_goes_to_no_other_study():
    study_of(FRAME, folder="s")
    with pytest.raises(InputError, match="another study"):
        study_of(FRAME).report("s")


def test_a_rebuilt_report_never_swaps_the_metric(aucopt_):
    study_of(FRAME, ["logistic", "svm"], metric=Top(), folder="s").report()
    before = Path("s/summary.csv").read_text()
    assert "not at hand" in aucopt_("report", "s").error
    aucopt.load_study("s", metric=Top()).report()
    assert Path("s/summary.csv").read_text() == before
    assert aucopt_("report", "s", "--metric", "auc").code == 0
    assert Path("s/summary.csv").read_text() != before


def test_a_damaged_study_json_keeps_the_metric():
    study_of(FRAME, metric="partial_auc", max_fpr=0.3, folder="s")
    Path("s/study.json").write_text("{")
    assert list(aucopt.load_study("s").summary().max_fpr) == [0.3]
