"""Benchmarks of whole aucopt commands, each run in a process of its own."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from aucopt import load_study
from experiments.benchmarks.inputs import synthetic
from experiments.benchmarks.timing import Line, agree, race
from experiments.common.paths import ROOT

# A function that runs Python with the given arguments, and returns what it printed.
Python = Callable[..., str]
HERE = Path(__file__).parent
RELEASE_0_4_0 = "b68ab49"
RUN = ("-m", "aucopt.run")
EIGHT = (
    "logistic,logistic_quantile,svm,pairwise_logistic,pairwise_hinge,pairwise_squared_hinge,"
    "nelder_mead,auc_search"
)
IMPORTS = ("-c", "import sklearn.linear_model, pandas, matplotlib.pyplot, hydra")


def headline_lines(python: Python) -> Iterator[Line]:
    """Measure the time and the peak memory of the README's first command."""
    headline = [*RUN, "objective=nelder_mead", "dataset=credit", "overwrite=true"]
    python(*headline)
    ours, theirs = race(partial(python, *headline), partial(python, *IMPORTS), rounds=5)
    yield Line("the headline command", "imports alone", ours, theirs, at_most=2)
    # A child's peak memory starts at its parent's size, so a small process starts the command.
    measure = (
        "import resource, subprocess, sys; subprocess.run([sys.executable, *sys.argv[1:]]); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(python("-c", measure, *headline).split()[-1]) * 1024 / 1e6
    yield Line("the headline command, peak memory", "the limit", peak, 500, at_most=1, unit="MB")


def compare_lines(python: Python, folder: Path) -> Iterator[Line]:
    """Time a comparison of methods on the credit table against a bare loop of the same fits."""
    twelve = partial(python, *RUN, "experiment=compare", "dataset=credit", "overwrite=true")
    eight = partial(twelve, f"objective={EIGHT}", "study=eight")
    bare = partial(python, HERE / "bare_loop.py")
    eight()
    own = load_study(folder / "results/eight").runs()["test_auc"].mean()
    agree("mean test AUC", own, np.array(bare().split(), float).mean(), 1e-3)
    times = race(eight, bare, twelve, rounds=1)
    yield Line("eight linear methods on credit", "a bare loop", times[0], times[1], at_most=1.5)
    yield Line("the default twelve on credit", "those eight", times[2], times[0], at_most=2.5)


def resumed_line(python: Python) -> Line:
    """Time a sweep whose runs are all stored already, against importing the libraries alone."""
    objectives = "objective=logistic,svm,pairwise_logistic,pairwise_hinge,nelder_mead"
    sweep = partial(python, *RUN, "-m", objectives, "seed=range(10)", "study=resumed")
    sweep()
    ours, theirs = race(sweep, partial(python, *IMPORTS), rounds=5)
    return Line("a sweep of 50 jobs, run again", "imports alone", ours, theirs, at_most=2)


def large_file_lines(python: Python, folder: Path) -> Iterator[Line]:
    """Time one run on a CSV file of a million rows against a plain scikit-learn script."""
    X, y = synthetic(1_000_000, 12)
    frame = pd.DataFrame(X.round(4)).add_prefix("x").assign(bad=y)
    frame["x0"] = pd.qcut(frame["x0"], 4, labels=list("ABCD"))
    frame.to_csv(folder / "large.csv", index=False)
    file = ("dataset=file", "dataset.path=large.csv", "dataset.target=bad")
    ours = partial(python, *RUN, "objective=logistic", *file, "study=large", "overwrite=true")
    plain = partial(python, HERE / "plain_script.py")
    ours()
    own = load_study(folder / "results/large").runs()["test_auc"][0]
    agree("test AUC", own, float(plain().split()[1]), 5e-3)
    own, bare, writing = race(ours, plain, partial(plain, "--scores"), rounds=5)
    work = "one run on a CSV of 1 million rows"
    yield Line(work, "a plain script that prints two AUCs", own, bare, at_most=0.8)
    yield Line(work, "the same, writing its scores", own, writing, at_most=0.8)


def commands() -> Iterator[Line]:
    """Yield the benchmark lines for whole commands, which run in a temporary folder."""
    with tempfile.TemporaryDirectory() as folder:

        def python(*arguments: str | Path) -> str:
            command = [sys.executable, *arguments]
            return subprocess.check_output(
                command, cwd=folder, text=True, stderr=subprocess.DEVNULL
            )

        yield from headline_lines(python)
        yield resumed_line(python)
        yield from large_file_lines(python, Path(folder))
        yield from compare_lines(python, Path(folder))


def first_commands() -> Iterator[Line]:
    """Time the README's two comparisons beside release 0.4.0, which comes from the git history."""
    book = str(ROOT / "docs/examples/book.csv")
    with tempfile.TemporaryDirectory() as folder:
        earlier = Path(folder, "earlier")
        archive = subprocess.check_output(
            ["git", "archive", RELEASE_0_4_0, "aucopt", "conf"], cwd=ROOT
        )
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(earlier, filter="data")

        def compare(source: Path, *words: str) -> None:
            command = [sys.executable, "-m", "aucopt", "compare", *words]
            with tempfile.TemporaryDirectory() as place:
                environment = os.environ | {"PYTHONPATH": str(source)}
                subprocess.run(command, cwd=place, env=environment, check=True, capture_output=True)

        for name, words, share in (
            ("book.csv", [book, "--target", "bad", "--positive", "1"], 1 / 3),
            ("credit", ["credit"], 1 / 2),
        ):
            ours, theirs = (partial(compare, source, *words) for source in (ROOT, earlier))
            for contestant in (ours, theirs):
                contestant("seed=0,1")  # This compiles the kernels.
            now, then = race(ours, theirs, rounds=3)
            yield Line(
                f"aucopt compare {name}", "release 0.4.0", now, then, at_most=round(share, 3)
            )
