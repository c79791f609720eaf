"""Benchmarks of a whole study's overhead: the time outside its fits against the time in them."""

import tempfile
import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import aucopt
from experiments.benchmarks.timing import Line

N_ROWS, N_COLUMNS = 100_000, 20


def _make_tables(n_rows: int) -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    """Yield a grouped, an ordered and a censored table, each with a name and its column roles."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, N_COLUMNS))
    level = X @ rng.normal(0, 0.2, N_COLUMNS) + 0.5 * np.abs(X[:, 0]) + rng.standard_normal(n_rows)
    frame = pd.DataFrame(X).add_prefix("x")
    watched = rng.exponential(1, n_rows)
    clicks = frame.assign(y=level > 1.5, user=rng.integers(n_rows // 20, size=n_rows))
    yield "within groups", clicks, {"within": "user"}
    yield "ordered", frame.assign(y=np.digitize(level, [-1, 0, 1, 2])), {"ordered": True}
    times = frame.assign(y=np.minimum(np.exp(-level), watched), event=np.exp(-level) <= watched)
    yield "censored", times, {"event": "event"}


def _time_study(frame: pd.DataFrame, methods: Any, **options: Any) -> tuple[float, float]:
    """Run and summarise a study, and return the seconds outside its fits and inside them."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        start = time.perf_counter()
        study = aucopt.compare(
            frame, methods, target="y", folder=folder, histogram=False, progress=False, **options
        )
        study.summary()
        seconds = time.perf_counter() - start
    runs = study.runs()
    if (runs["status"] != "ok").any():
        raise SystemExit(f"A run failed: {runs['error'].dropna().iloc[0]}")
    return seconds - runs["fit_seconds"].sum(), runs["fit_seconds"].sum()


def studies() -> Iterator[Line]:
    """Time the overhead of a study, for grouped, ordered and censored targets."""
    # Small studies come first, so that importing and compiling are not timed.
    for _, frame, roles in _make_tables(2000):
        _time_study(frame, None, seeds=[0], **roles)
    for kind, frame, roles in _make_tables(N_ROWS):
        size = f"{kind}, {N_ROWS:,} × {N_COLUMNS}"
        times = _time_study(frame, None, seeds=[0, 1], **roles)
        yield Line(f"{size}, the default methods: outside the fits", "inside", *times, at_most=0.5)
        usual = aucopt.table_from_frame(frame, "y", **roles).target.kind.terms.baseline
        times = _time_study(frame, [usual, "pairwise_logistic"], seeds=range(3), **roles)
        yield Line(f"{size}, {usual} and pairwise_logistic alone", "inside", *times)
