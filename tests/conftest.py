import gc
import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from types import SimpleNamespace

from aucopt.figures.style import Image

# Tests run side by side; the few that are about threads set this themselves.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from aucopt.core.errors import InputError

gc.set_threshold(200_000)  # As the commands do: collections would walk every imported library.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def root():
    return Path(__file__).parents[1]


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run a command's main function in a scratch folder, without starting a process."""
    import aucopt.__main__
    import aucopt.predict
    import aucopt.refit
    import aucopt.report.__main__
    import aucopt.run

    monkeypatch.chdir(tmp_path)
    modules = {name: getattr(aucopt, name) for name in ("run", "predict", "refit")}
    modules |= {"report": aucopt.report.__main__, "aucopt": aucopt.__main__}

    def call(*arguments, command="run"):
        monkeypatch.setattr(sys, "argv", ["aucopt", *map(str, arguments)])
        try:
            code, error = modules[command].main(), ""
        except (InputError, SystemExit) as stop:
            code, error = 1, str(stop)
        printed = capsys.readouterr()
        return SimpleNamespace(code=code, out=printed.out, err=printed.err, error=error)

    return call


@pytest.fixture
def python(tmp_path):
    def call(*arguments, **environment):
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=tmp_path,
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
            timeout=400,
        )

    return call


@pytest.fixture
def records(tmp_path):
    """A study's run.json files, each with its folder."""

    def read(study="default"):
        paths = sorted((tmp_path / "results" / study).glob("runs/*/run.json"))
        return [{**json.loads(path.read_text()), "folder": path.parent} for path in paths]

    return read


@pytest.fixture
def loans():
    rng = np.random.default_rng(0)
    n = 120
    frame = pd.DataFrame(
        {
            "income": rng.lognormal(10, 0.5, n).round(2),
            "rate": rng.normal(6, 2, n).round(2),
            "city": rng.choice(["Köln", "New York, NY", "Oslo"], n),
        }
    )
    frame["status"] = np.where(frame["rate"] + 2 * rng.normal(size=n) > 7, "default", "paid")
    frame.loc[[3, 40, 77], "income"] = np.nan
    return frame


@cache
def _reference(name):
    from aucopt.data.datasets.bundled import load_bundled, load_credit
    from aucopt.data.features.learning import Features
    from aucopt.data.splits.splitters import NoSplit, Reference

    table = load_bundled(name) if name == "iris" else load_credit(name == "credit_full")
    split = (NoSplit if name == "iris" else Reference)()(table, 0)
    encoding = Features().fit(table, split.train)
    X, X_test = (encoding.transform(table.features_of(rows)) for rows in (split.train, split.test))
    y, y_test = table.positive[split.train], table.positive[split.test]
    return SimpleNamespace(X=X, y=y, X_test=X_test, y_test=y_test)


@pytest.fixture
def reference():
    """The standardised set-ups on which the independent reference values were computed."""
    return _reference


@pytest.fixture(autouse=True)
def blank_figures(request, monkeypatch):
    """Drawing takes most of a report's time, so only tests marked `draws` pay for it."""
    if not request.node.get_closest_marker("draws"):
        monkeypatch.setattr(
            "aucopt.report.files.png_and_pdf", lambda *_, **__: (Image(b"", []), b"")
        )
        monkeypatch.setattr("aucopt.report.files.png", lambda *_, **__: Image(b"", []))
