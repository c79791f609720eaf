"""A seed more, a setting more, an edit to the loss, and then a paper."""

import importlib
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from noise import signal, study_of

import aucopt
from aucopt.config.sources import source_hash
from aucopt.core.errors import InputError

SWEEP = ("-m", "dataset=haberman", "histogram=false")


def summary():
    return aucopt.load_study("results/default").summary().set_index("objective")


def test_seeds_join_until_the_loss_is_edited(cli, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def sweep(sign, *words, remark=""):
        Path("growing_helper.py").write_text(f"SIGN = {sign}\n")
        Path("growing.py").write_text(
            f"{remark}\nimport numpy, growing_helper\ndef loss(m):\n    return numpy.logaddexp(0, "
            "growing_helper.SIGN * m)\n"
        )
        for name in ("growing", "growing_helper"):
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        return cli(*SWEEP, "objective=pairwise", "objective.loss=growing.loss", *words)

    sweep(-1, "objective.l2=0.01,1", "seed=0,1")
    assert (
        "4 fitted, 0 reused" in sweep(-1, "objective.l2=0.01,1", "seed=1,2", remark="# A note.").out
    )
    assert list(summary().runs) == [3, 3]
    sweep(-2, "objective.l2=0.1", "seed=0")
    assert list(summary().runs) == [1]


def test_the_hash_sees_closures_state_and_methods():
    def made(scale):
        return lambda margin: np.exp(-scale * margin)

    def model(size, state=0):
        class Mine:
            def __init__(self, depth=1):
                self.depth, self.state = depth, state

            def fit(self):
                return size

        return Mine

    assert source_hash(made(1)) == source_hash(made(1)) != source_hash(made(2))
    assert source_hash(model(1)(depth=1)) == source_hash(model(1)(depth=2)) is not None
    assert len({source_hash(m()) for m in (model(1), model(2), model(1, 5))}) == 3


@pytest.mark.parametrize(
    "launcher",
    [
        [],
        pytest.param(["hydra/launcher=joblib", "hydra.launcher.n_jobs=1"], marks=pytest.mark.slow),
    ],
)
def test_a_setting_goes_to_the_objectives_that_have_it(launcher, cli):
    done = cli(*SWEEP, "objective=nelder_mead,pairwise_hinge", "objective.l2=0.01,1", *launcher)
    assert "3 fitted, 0 reused, 0 failed" in done.out
    assert set(summary().index) == {
        "nelder_mead",
        "pairwise_hinge (l2=0.01)",
        "pairwise_hinge (l2=1.0)",
    }


def test_a_typed_setting_replaces_a_presets(cli):
    cli(
        "experiment=regularisation",
        "dataset=haberman",
        "objective.l2=3",
        "study=default",
        "seed=0",
        "histogram=false",
    )
    assert len(summary()) == 3


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["-m", "objective=boosting,nelder_mead", "objective.l2=1,2"], "Those that have it are"),
        (["objective=nelder_mead", "objective.l2=1"], "Those that have it are"),
        (["-m", "objective=svm,pairwise_hinge", "objective.tool=1"], "Did you mean objective.tol?"),
        (["objective=svm", "objective.fit_intercept=false"], "write +objective.fit_intercept="),
    ],
)
def test_a_setting_that_none_has(words, advice, cli):
    error = cli("dataset=haberman", *words).error
    assert advice in error
    assert ("+objective" in error) == ("+objective" in advice)


def test_selecting_and_naming_by_a_part(cli):
    cli(
        *SWEEP,
        "dataset=haberman,iris",
        "objective=logistic,svm,pairwise_hinge",
        "objective.tol=1e-3,1e-4",
        "seed=0,1",
    )
    study = aucopt.load_study("results/default")
    part = study.select("hinge", datasets="hab", settings={"tol": 1e-3}).summary()
    assert (set(part.dataset), set(part.objective)) == (
        {"haberman"},
        {"logistic", "pairwise_hinge"},
    )
    assert part.p_holm.max() == part.p_value.max()
    assert study.model("hinge (tol=0.001", dataset="iri").objective == "pairwise_hinge"
    with pytest.raises(InputError, match="Several methods"):
        study.judged_by(baseline="tol=0.001")
    with pytest.raises(InputError, match="no method 'forest'"):
        study.select("forest")
    words = ["--without", "svm", "--without", "iris", "--where", "tol=1e-4", "--baseline", "hinge"]
    assert "Several methods" in cli("results/default", *words, command="report").error
    out = cli("results/default", *words[:-1], "pairwise_hinge", command="report").out
    assert "svm" not in out
    assert "leaves out 20 stored runs" in out
    assert len(summary()) == 12


def test_the_table_and_the_figures_for_a_paper(tmp_path):
    def figures():
        return {path.name for path in tmp_path.glob("s/figures/*.png")}

    options = {"seeds": range(3), "folder": tmp_path / "s", "weight": "w"}
    tables = {name: signal(200, k).assign(w=2) for k, name in enumerate(["one", "all"])}
    study_of({"one": tables["one"]}, ["logistic", "svm"], **options).report()
    before = figures()
    study = study_of(tables, ["logistic", "svm", "lightgbm"], **options)
    study.report()
    assert before < figures()
    assert (
        len(re.findall(r"\(figures/\S+-histograms.png\)", (tmp_path / "s/report.md").read_text()))
        == 2
    )
    table = (tmp_path / "s/table.tex").read_text().split(r"\end{table}")[0]
    best = study.summary().query("dataset == 'one'").iloc[0]
    assert rf"\textbf{{{best.test_auc:.4f} $\pm$ {best.test_auc_sd:.4f}}}" in table
    assert all(
        words in table
        for words in (
            r"\label{tab:s}",
            "AUC, weighted",
            "standard deviation of 3 runs",
            "Method & all & one",
        )
    )
