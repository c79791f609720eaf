"""Benchmarks of the convex solvers on large tables and on awkward ones."""

import tracemalloc
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import aucopt
from aucopt.figures.curves import Series, curves
from aucopt.figures.style import png
from experiments.benchmarks.inputs import labels_for, synthetic
from experiments.benchmarks.solvers import ORDINARY
from experiments.benchmarks.timing import Line, fitted, race
from experiments.common.paths import RESULTS

CONVEX: dict[str, Any] = {
    "pairwise_hinge": aucopt.PairwiseHinge,
    "pairwise_logistic": aucopt.PairwiseLogistic,
    "pairwise_squared_hinge": aucopt.PairwiseSquaredHinge,
    "pairwise_squared": aucopt.PairwiseSquared,
}


def scale() -> Iterator[Line]:
    """Measure the solvers' time and memory on up to 10 million rows, and draw scaling.png."""
    sizes = {100_000: "100,000", 1_000_000: "1 million", 10_000_000: "10 million"}
    makers = {**CONVEX, "LogisticRegression": ORDINARY}
    seconds = []
    peaks = {}
    for n_rows in sizes:
        X, y = synthetic(n_rows)
        for name, make in makers.items():
            tracemalloc.start()  # NumPy's and Numba's arrays are both traced.
            fitted(make, X, y)
            peaks[name] = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        seconds.append(race(*(partial(fitted, make, X, y) for make in makers.values()), rounds=3))
    times = pd.DataFrame(seconds, index=list(sizes), columns=list(makers))
    for name in CONVEX:
        for n_rows in list(sizes)[1:]:
            ours, fewer = times[name][n_rows], times[name][n_rows // 10]
            work = f"{name}, {sizes[n_rows]} rows"
            yield Line(work, "a tenth of the rows", ours, fewer, at_most=15)
    ours, theirs = times.iloc[-1][["pairwise_logistic", "LogisticRegression"]]
    yield Line("pairwise_logistic, 10 million rows", "LogisticRegression", ours, theirs, at_most=2)
    for name in CONVEX:
        work = f"{name}, peak memory beyond 10 million rows"
        yield Line(work, "the input", peaks[name] / 1e6, X.nbytes / 1e6, at_most=1.5, unit="MB")
    lines = [Series(name, k, times.index, times[name]) for k, name in enumerate(times)]
    image = png(curves, lines, "rows of 20 features", "seconds for one fit", log="xy")
    (RESULTS / "scaling.png").write_bytes(image.content)


def cliffs() -> Iterator[Line]:
    """Time the solvers on awkward tables, such as wide or sparse ones, against a plain table."""
    rng = np.random.default_rng(2)
    plain = synthetic(100_000)
    ties = rng.integers(0, 2, (100_000, 20)).astype(float)[rng.integers(0, 200, 100_000)]
    tails = rng.standard_cauchy((100_000, 20))
    wide_sparse = sparse.random_array((100_000, 50_000), density=1e-3, format="csr", rng=rng)
    cases = {
        "0.1% positives": synthetic(100_000, share=0.001),
        "200 distinct rows": (ties, labels_for(ties)),
        "Cauchy features": (tails, labels_for(tails)),
        "10,000 rows, 2,000 columns": synthetic(10_000, 2000),
        "50,000 sparse columns": (wide_sparse, labels_for(wide_sparse)),
    }
    for case, table in cases.items():
        for name, make in CONVEX.items():
            fitted(make, *table)
            ours, usual = race(
                partial(fitted, make, *table), partial(fitted, make, *plain), rounds=3
            )
            yield Line(f"{name}, {case}", "100,000 × 20, normal", ours, usual)
