"""Benchmarks of whole features, from the shell and from Python, beside a user's plain scripts."""

import io
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import aucopt
from aucopt.data.datasets.bundled import load_bundled
from experiments.benchmarks import plain_features
from experiments.benchmarks.timing import Line, race
from experiments.common.paths import ROOT

SEEDS = range(plain_features.N_SPLITS)
LINEAR = ["logistic", "svm"]
THIRTY = """
    abalone9-18 adult australian bupa caravan casp cells chess credit_data ecoli3 electrical_grid
    german glass1 haberman hypothyroid ionosphere letter magic mammographic mlc_churn optdigits
    page-blocks0 penbased satimage spambase spectf vehicle1 wdbc white_wine yeast1
""".split()  # noqa: SIM905
# The words after `aucopt`, for each function of `plain_features`.
STUDY = f"seed=range({len(SEEDS)}) overwrite=true"
COMMANDS = {
    "tuned": f"compare table.csv --target y objective=logistic,svm tune=true {STUDY}",
    "labels": f"compare labels.csv {' '.join(f'--target label{k}' for k in range(5))} "
    f"objective=logistic,svm {STUDY}",
    "horizon": f"compare times.csv --target time --event event --horizon 24 objective=cox {STUDY}",
    "refit": "refit results/plain logistic",
    "predict": "predict model.json table.csv --output scores.csv",
    "monitor": "monitor model.json later.csv --output monitored",
    "report": "report results/many",
}
TITLES = {
    "tuned": "a tuned study",
    "labels": "five labels",
    "horizon": "a horizon",
    "report": "a report of 30 datasets",
}
CALLS: dict[str, Callable[[], object]] = {
    "tuned": lambda: _study("table.csv", LINEAR, target="y", tune=True).summary(),
    "labels": lambda: _study(
        "labels.csv", LINEAR, target=[f"label{k}" for k in range(5)]
    ).summary(),
    "horizon": lambda: _study(
        "times.csv", ["cox"], target="time", event="event", horizon=24
    ).summary(),
    "refit": lambda: aucopt.load_study("results/plain").refit("logistic").save("model.json"),
    "predict": lambda: pd.DataFrame(
        aucopt.load_model("model.json").predict_proba(pd.read_csv("table.csv"))
    ).to_csv("scores.csv"),
    "monitor": lambda: aucopt.monitor("model.json", "later.csv").report("monitored"),
    "report": lambda: aucopt.load_study("results/many").report(),
}


def _study(data: Any, methods: list[str], **options: Any) -> aucopt.Study:
    return aucopt.compare(data, methods, seeds=SEEDS, progress=False, **options)


def _write_tables(name: str, n_timed_rows: int | None) -> dict[str, int]:
    """Write the files that both sides read, and return the number of rows for each feature."""
    table = load_bundled(name)
    frame = table.features.assign(y=1 * table.positive)
    frame.to_csv("table.csv", index=False)
    frame.sample(frac=0.5, random_state=0).to_csv("later.csv", index=False)
    # The last four columns, cut at their medians, join the target as labels.
    last = table.features.iloc[:, -4:]
    marks = (1 * (last > last.median())).assign(y=frame["y"])
    marks.columns = [f"label{k}" for k in range(5)]
    table.features.iloc[:, :-4].join(marks).to_csv("labels.csv", index=False)
    churn = pd.read_csv(ROOT / "aucopt/data/tables/churn_times.csv.gz", nrows=n_timed_rows)
    churn = churn.assign(time=churn.pop("months"), event=1 * (churn.pop("churn") == "Yes"))
    # scikit-survival refuses an event at the very end of the follow-up.
    churn.loc[churn["time"] == churn["time"].max(), "event"] = 0
    churn.to_csv("times.csv", index=False)
    _study("table.csv", ["logistic"], target="y", folder="results/plain", histogram=False)
    return dict.fromkeys(COMMANDS, len(frame)) | {"horizon": len(churn), "monitor": len(frame) // 2}


def _lines(name: str, size: str, warms_up: bool = False) -> Iterator[Line]:
    """Time one feature from Python and from the shell, each beside the plain script."""

    def shell(*words: str) -> None:
        subprocess.run([sys.executable, *words], check=True, capture_output=True)

    work = f"{TITLES.get(name, name)}, {size}"
    contestants = CALLS[name], getattr(plain_features, name)
    with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        if warms_up:  # The first call loads the libraries.
            race(*contestants, rounds=1)
        ours, theirs = race(*contestants, rounds=1)
    yield Line(f"{work}, from Python", "a plain script", ours, theirs, faster=2)
    command = partial(shell, "-m", "aucopt", *COMMANDS[name].split())
    ours, theirs = race(command, partial(shell, plain_features.__file__, name), rounds=1)
    yield Line(f"{work}, from the shell", "a plain script", ours, theirs, faster=2)


def features() -> Iterator[Line]:
    """Yield the benchmark lines of each feature, on a small and a large table."""
    for table, n_timed_rows in (("cells", 1000), ("casp", None)):
        with tempfile.TemporaryDirectory() as folder, chdir(Path(folder)):
            with warnings.catch_warnings(action="ignore"):
                n_rows = _write_tables(table, n_timed_rows)
            for name in [name for name in COMMANDS if name != "report"]:
                yield from _lines(name, f"{n_rows[name]:,} rows", warms_up=table == "cells")
    with tempfile.TemporaryDirectory() as folder, chdir(Path(folder)):
        with warnings.catch_warnings(action="ignore"):
            _study(
                dict(zip(THIRTY, THIRTY, strict=True)),
                LINEAR,
                folder="results/many",
                histogram=False,
            )
        yield from _lines("report", f"{2 * len(THIRTY) * len(SEEDS)} runs")
