"""What is typed after a command means the same to `aucopt run` and to `aucopt compare`."""

from pathlib import Path

import pandas as pd
import pytest

import aucopt
from aucopt.config.arguments import jobs_of
from aucopt.core.grids import grid_keys
from aucopt.running.cache import cache_for
from aucopt.running.request import Request
from aucopt.running.study import plan_study, run_one

QUICK = ["histogram=false", "seed=0"]


@pytest.fixture(params=["run", "compare"])
def sweep(request, cli):
    """Sweep over one bundled table, through either command."""

    def call(*words, table="haberman"):
        if request.param == "run":
            return cli("-m", f"dataset={table}", "study=s", *QUICK, *words)
        return cli("compare", table, "study=s", *QUICK, *words, command="aucopt")

    return call


def summary():
    return pd.read_csv("results/s/summary.csv")


def test_glob_accents_and_hyphens(sweep):
    done = sweep("objective=glob(pairwise_sq*)", table="iris-versicolor")
    assert done.code == 0, done.error
    assert set(summary().objective) == {"pairwise_squared", "pairwise_squared_hinge"}
    refused = sweep("objective=svm,logistic", "baseline=é", table="iris")
    assert "The baseline 'é' is none of the methods. Choose from 'svm', 'logistic'" in refused.error
    assert not list(Path("results/s/runs").glob("*svm*"))
    assert "1 reused" in sweep("objective=pairwise-squared", table="iris").out


@pytest.mark.parametrize(
    "name", [r"\\srv\share\t.csv", r"C:\new data (1)\t.csv", "données.csv", "t(1).csv", "a=b.csv"]
)
def test_a_path_stays_as_typed(name, cli, loans):
    loans.rename(columns={"status": "état"}).to_csv(name, index=False)
    settings = ["objective=logistic", "dataset.positive=default", "study=s", *QUICK]
    single = cli("dataset=file", f"dataset.path={name}", "dataset.target=état", *settings)
    assert single.code == 0, single.error
    assert "1 reused" in cli("compare", name, "--target", "état", *settings, command="aucopt").out


def test_a_swept_key_goes_to_the_splits_and_features_that_have_it(sweep):
    choices = ["objective=logistic", "split=kfold,holdout", "features=standard,binned"]
    assert "12 fitted" in sweep(*choices, "split.n_splits=3", "features.n_bins=3,4").out
    assert sorted(summary().splits) == [1, 1, 1, 3, 3, 3]
    assert set(summary().n_bins.dropna()) == {3, 4}
    assert "no setting split.n_splitz in any split" in sweep(*choices, "split.n_splitz=3").error


@pytest.fixture
def own_loss(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "shifted.py").write_text(
        "import numpy as np\ndef loss(m, gamma): return np.logaddexp(0, gamma - m)\n"
    )
    folder = tmp_path / "mine" / "objective"
    folder.mkdir(parents=True)
    start = "defaults: [pairwise, _self_]\n"
    start += "loss: {_target_: aucopt.MarginLoss, function: shifted.loss, gamma: 1.0}\n"
    (folder / "shifted.yaml").write_text(start + "grid: {loss__gamma: [0, 2]}\n")
    (folder / "held.yaml").write_text(start + "l2: 1.0e-3\ngrid: {loss__gamma: [0, 2]}\n")
    return ["--config-dir", "mine", "-m", "dataset=haberman", "study=s", *QUICK]


def test_a_loss_parameter_goes_to_the_losses_that_have_it(own_loss, cli):
    done = cli(*own_loss, "objective=pairwise,shifted", "objective.loss.gamma=0,1")
    assert "3 fitted, 0 reused, 0 failed" in done.out
    assert sorted(summary()["loss.gamma"].dropna()) == [0, 1]


@pytest.mark.slow
def test_kinks_follow_a_swept_parameter(own_loss, cli):
    Path("ramps.py").write_text(
        "import numpy as np\ndef ramp(m, width): return np.clip(width - m, 0, 2 * width)\n"
        "def kinks(width): return [-width, width]\n"
    )
    Path("mine/objective/ramp.yaml").write_text(
        "defaults: [pairwise, _self_]\n"
        "loss: {_target_: aucopt.MarginLoss, function: ramps.ramp, kinks: ramps.kinks, width: 1}\n"
    )
    done = cli(*own_loss, "objective=ramp", "objective.loss.width=0.5,2")
    assert "2 fitted, 0 reused, 0 failed" in done.out


def test_a_loss_that_hydra_imports_is_the_users_code(own_loss, cli):
    Path("mine/objective/got.yaml").write_text(
        "defaults: [pairwise, _self_]\nloss:\n  _target_: aucopt.MarginLoss\n  gamma: 1.0\n"
        "  _args_: [{_target_: hydra.utils.get_method, path: shifted.loss}]\n"
    )
    cli(*own_loss, "objective=logistic,got")
    assert "1 fitted, 1 reused" in cli(*own_loss, "objective=logistic,got").out
    assert "the loss loss(gamma=1.0) over" in Path("results/s/report.md").read_text()


def test_a_method_with_its_own_features_runs_once_in_a_sweep_of_features(sweep):
    done = sweep("objective=logistic,logistic_splines", "features=standard,quantile")
    assert "3 fitted" in done.out
    assert "left out" not in done.out


def test_a_glob_that_matches_nothing_is_refused(sweep):
    assert "objective=glob(zz*) gives no value" in sweep("objective=glob(zz*)").error


def test_a_sweep_in_which_every_run_fails_has_a_report(sweep):
    sweep("objective=svm", "objective.C=-1,-2")
    assert "No run of this study has succeeded" in Path("results/s/report.md").read_text()


def test_a_version_for_ones_own_loss_leaves_the_baseline_reusable(own_loss, cli):
    sweep = [*own_loss, "objective=logistic,shifted"]
    cli(*sweep)
    assert "1 fitted, 1 reused" in cli(*sweep, "+objective.version=1").out
    assert "1 fitted, 1 reused" in cli(*sweep, "+objective.version=2").out


def searched(record):
    return {
        key for each in (record["tuning"] or {}).get("candidates", []) for key in each["settings"]
    }


def test_tuning_holds_what_is_typed_and_searches_the_rest(own_loss, cli, records):
    done = cli(
        *own_loss, "objective=shifted,logistic,boosting", "objective.l2=1e-4,100", "tune=true"
    )
    assert "Tuning leaves 'l2' as you gave it for 'shifted', 'logistic'" in done.out
    found = {
        (r["objective"], r["config"]["objective"].get("l2")): searched(r) for r in records("s")
    }
    assert found == {
        ("shifted", 1e-4): {"loss__gamma"},
        ("shifted", 100): {"loss__gamma"},
        ("logistic", 1e-4): set(),
        ("logistic", 100): set(),
        ("boosting", None): {"max_leaf_nodes"},  # It has no l2.
    }
    aucs = summary().set_index("objective").train_auc
    assert aucs["shifted (l2=0.0001)"] != aucs["shifted (l2=100.0)"]


def test_tuning_holds_what_a_users_file_sets_after_the_grid(own_loss, cli, records):
    for name in ("held", "shifted"):
        assert cli(*own_loss[:2], *own_loss[3:], f"objective={name}", "tune=true").code == 0
    assert [searched(record) for record in records("s")] == [
        {"loss__gamma"},
        {"l2", "loss__gamma"},
    ]


def test_tuning_holds_what_python_gives_and_labels_the_rest_as_tuned():
    methods = [{"name": "pairwise_squared", "l2": 100}, "pairwise_squared"]
    with pytest.warns(UserWarning, match="Tuning leaves 'l2'"):
        study = aucopt.compare("haberman", methods, tune=True, seeds=[0], progress=False)
    chosen = study.runs().set_index("objective").chosen
    assert chosen["pairwise_squared (l2=100.0)"] is None
    assert grid_keys(chosen["pairwise_squared (l2=tuned)"]) == {"l2"}


def test_the_callers_grid_searches_even_a_setting_that_is_given():
    method, grids = {"name": "pairwise_squared", "l2": 100}, {"pairwise_squared": {"l2": [5, 7]}}
    study = aucopt.compare("haberman", [method], tune=True, grids=grids, seeds=[0], progress=False)
    assert study.runs().chosen[0]["l2"] in (5, 7)


def test_a_setting_of_the_default_methods_goes_to_those_that_have_it():
    given = {"seeds": [0], "increasing": "petal_width"}  # That leaves out the one with `ties`.
    jobs = jobs_of("iris", [{"name": "default_methods", "l2": 0.5, "ties": "half"}], given, None)
    plan = plan_study(jobs, Request("", None, stores=False))
    assert not plan.failures
    assert {run.objective.keys.get("l2") for run in plan.runs} == {0.5, None}


def test_a_study_is_of_the_data_last_asked_for_and_not_of_the_last_run_to_finish(loans, cli):
    roles = {"target": "status", "positive": "default", "histogram": False}
    loans.assign(leak=loans.rate + 9 * (loans.status == "paid")).to_csv("t.csv", index=False)
    early = Request("early", None)
    plan = plan_study(jobs_of("t.csv", ["logistic"], roles | {"seeds": [0]}, Path("s")), early)
    table = cache_for(early.token).table(plan.runs[0])
    loans.to_csv("t.csv", index=False)
    mended = aucopt.compare("t.csv", ["logistic"], seeds=[0], folder="s", progress=False, **roles)
    cache_for(early.token)._tables[plan.runs[0].dataset.key] = table
    assert run_one(plan.runs[0], early).run.record.test_auc > 0.99
    assert aucopt.load_study("s").summary().test_auc[0] == mended.summary().test_auc[0] < 0.95
