"""Workers end with their sweep, and one that dies fails only its own run."""

import importlib
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from joblib import parallel_config
from noise import signal as table_with_signal
from noise import study_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")

MODULE = """
import ctypes, os, signal, time, numpy
from pathlib import Path
from sklearn.base import BaseEstimator, ClassifierMixin

class Method(ClassifierMixin, BaseEstimator):
    def __init__(self, does=None):
        self.does = does

    def fit(self, X, y):
        with open("fits", "a") as file:
            print(self.does, os.getpid(), file=file)
        if self.does == "hang":
            ctypes.PyDLL(None).sleep(600)  # This call holds the GIL.
        if self.does == "sleep":
            time.sleep(600)
        if self.does == "die" and not Path("mended").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        if self.does == "exit" and not Path("mended").exists():
            raise SystemExit(3)
        if self.does == "outlast":
            while not list(Path().glob("results/s/runs/*-die-*")):
                time.sleep(0.02)
        return self

    def decision_function(self, X):
        return X[:, 0]
"""
MINE = ["--config-dir", "conf", "dataset=iris", "objective=mine"]


@pytest.fixture
def methods(tmp_path, monkeypatch):
    """A module of the user's in the working folder, and an objective that names it."""
    (tmp_path / "my_methods.py").write_text(MODULE)
    config = tmp_path / "conf/objective/mine.yaml"
    config.parent.mkdir(parents=True)
    config.write_text("_target_: my_methods.Method\ndoes: hang\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("my_methods")
    sys.modules.pop("my_methods", None)


def fits():
    """What each fit so far did, and the id of its process."""
    lines = Path("fits").read_text().splitlines() if Path("fits").exists() else []
    return [(does, int(pid)) for does, pid in map(str.split, lines)]


def living(session):
    """The processes of a session, apart from those that have ended and wait to be reaped."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, _, its_session = path.read_text().rpartition(")")[2].split()[:4]
            found += [int(path.parent.name)] * (state != "Z" and int(its_session) == session)
    return found


def wait_until(holds):
    for _ in range(1200):
        if holds():
            return
        time.sleep(0.05)
    pytest.fail("It never happened.")


@pytest.fixture
def start(methods):
    """Start Python in a session of its own, and return once two fits have begun."""
    started = []

    def call(*arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        sweep = subprocess.Popen([sys.executable, *arguments], start_new_session=True, **pipes)
        started.append(sweep)
        wait_until(lambda: len(fits()) == 2 or sweep.poll() is not None)
        assert sweep.poll() is None, sweep.stdout.read()
        return sweep

    yield call
    for sweep in started:
        with sweep, suppress(ProcessLookupError):
            os.killpg(sweep.pid, signal.SIGKILL)


@pytest.mark.slow
@pytest.mark.parametrize(
    "way", ["n_jobs=2", "hydra/launcher=joblib hydra.launcher.n_jobs=3"], ids=["n_jobs", "launcher"]
)
def test_a_killed_sweep_leaves_no_process(way, start):
    """The launcher's third worker never gets a job."""
    sweep = start("-m", "aucopt.run", "-m", *MINE, "seed=0,1", *way.split())
    sweep.kill()
    wait_until(lambda: not living(sweep.pid))


NOTEBOOK = """
import time, aucopt, my_methods
try:
    aucopt.compare("iris", [my_methods.Method("sleep")], seeds=[0, 1], n_jobs=2, progress=False)
except KeyboardInterrupt:
    print("interrupted", flush=True)
    time.sleep(600)
"""


@pytest.mark.slow
def test_an_interrupt_ends_the_workers_of_a_caller_that_lives_on(start):
    notebook = start("-c", NOTEBOOK)
    os.killpg(notebook.pid, signal.SIGINT)
    assert notebook.stdout.readline() == "interrupted\n"
    assert not {pid for _, pid in fits()} & set(living(notebook.pid))


@pytest.mark.slow
def test_a_dead_worker_fails_its_own_run_and_no_other(methods, records):
    """Four seeds make a batch of each split, with runs before and after the one that dies."""
    named = {does: methods.Method(does) for does in ("before", "die", "after")}
    options = {"folder": "results/s", "n_jobs": 2, "version": "1", "histogram": False}
    frame = table_with_signal(100)

    def statuses():
        return sorted((record["objective"], record["status"]) for record in records("s"))

    beside = {does: methods.Method(does) for does in ("outlast", "die", "exit")}
    with pytest.warns(UserWarning, match=r"failed: The process .*(Killed|exit code 3).* n_jobs"):
        study_of(frame, beside, seeds=[0], **options)
    assert statuses() == [("die", "failed"), ("exit", "failed"), ("outlast", "ok")]
    assert len(fits()) == 3

    with pytest.warns(UserWarning, match="4 run.* of 'die' failed"):
        study_of(frame, named, seeds=range(4), **options)
    assert [name for name, status in statuses() if status == "failed"] == ["die"] * 4 + ["exit"]
    assert len(statuses()) == 14
    assert len(fits()) == 3 + 12

    Path("mended").touch()
    study_of(frame, named | beside, seeds=[0], **options)
    assert [name for name, status in statuses() if status == "failed"] == ["die"] * 3
    assert sorted(does for does, _ in fits()[15:]) == ["die", "exit"]


@pytest.mark.slow
def test_workers_give_a_users_code_the_ids_that_the_caller_would(methods, cli, records):
    """An id covers the libraries that the user's module imports, and a worker lacks that module."""
    words = ["-m", *MINE, "seed=0,1,2", "histogram=false", "objective.does=nothing"]
    cli(*words)
    cli(*words, "n_jobs=2", "study=workers")
    assert [run["id"] for run in records("workers")] == [run["id"] for run in records()]


@pytest.mark.slow
def test_a_workers_error_reaches_the_caller(methods):
    Path("s").mkdir()
    Path("s/runs").write_text("A file is in the way.")
    with pytest.raises(FileExistsError, match="runs"):
        study_of(table_with_signal(100), [methods.Method()], folder="s", n_jobs=2, histogram=False)


def test_one_core_unloads_nothing_from_the_caller(methods, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    study_of(table_with_signal(100), [methods.Method()], n_jobs=-1)
    assert {pid for _, pid in fits()} == {os.getpid()}
    assert sys.modules["my_methods"] is methods


@pytest.mark.slow
def test_joblibs_threads_unload_nothing_from_the_caller(methods):
    with parallel_config("threading"):
        study_of(table_with_signal(100), [methods.Method()], n_jobs=2)
    assert sys.modules["my_methods"] is methods
