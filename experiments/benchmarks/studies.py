"""Whole studies of each kind of pair: the time around the fits, against the time in them."""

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


def _tables(n_rows: int) -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, N_COLUMNS))
    level = X @ rng.normal(0, 0.2, N_COLUMNS) + 0.5 * np.abs(X[:, 0]) + rng.standard_normal(n_rows)
    frame, watched = pd.DataFrame(X).add_prefix("x"), rng.exponential(1, n_rows)
    clicks = frame.assign(y=level > 1.5, user=rng.integers(n_rows // 20, size=n_rows))
    yield "within groups", clicks, {"within": "user"}
    yield "ordered", frame.assign(y=np.digitize(level, [-1, 0, 1, 2])), {"ordered": True}
    times = frame.assign(y=np.minimum(np.exp(-level), watched), event=np.exp(-level) <= watched)
    yield "censored", times, {"event": "event"}


def _outside_and_inside(frame: pd.DataFrame, methods: Any, **options: Any) -> tuple[float, float]:
    """From the DataFrame to stored runs and their tested summary."""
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
    for _, frame, roles in _tables(2000):  # Imports and compiles.
        _outside_and_inside(frame, None, seeds=[0], **roles)
    for kind, frame, roles in _tables(N_ROWS):
        size = f"{kind}, {N_ROWS:,} × {N_COLUMNS}"
        times = _outside_and_inside(frame, None, seeds=[0, 1], **roles)
        yield Line(f"{size}, the default methods: outside the fits", "inside", *times, at_most=0.5)
        usual = aucopt.table_from_frame(frame, "y", **roles).target.kind.terms.baseline
        times = _outside_and_inside(frame, [usual, "pairwise_logistic"], seeds=range(3), **roles)
        yield Line(f"{size}, {usual} and pairwise_logistic alone", "inside", *times)
