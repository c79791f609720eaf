"""Time aucopt beside its peers, and rewrite the tables in docs/performance.md.

    pip install ".[bench]"
    python experiments/benchmark.py [peers] [scale] [cliffs] [command]

Contestants take turns within one process, and each figure is a median. Nothing is timed until
both sides have reached the same answer.
"""

import os
import platform
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import aucopt
from aucopt.data.bundled import load_credit
from aucopt.data.features import Features
from aucopt.data.splits import Reference
from aucopt.figures.style import WIDTH, legend_below, plain_log_ticks, png, series_style
from aucopt.losses.ramp import smoothed_hinge, squared_hinge
from aucopt.solvers.problem import Problem

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
FIGURE = Path(__file__).parents[1] / "results" / "scaling.png"
L2 = 1e-3
CONVEX: dict[str, Any] = {
    "pairwise_hinge": aucopt.PairwiseHinge,
    "pairwise_logistic": aucopt.PairwiseLogistic,
    "pairwise_squared_hinge": aucopt.PairwiseSquaredHinge,
    "pairwise_squared": aucopt.PairwiseSquared,
}
ORDINARY = partial(LogisticRegression, solver="newton-cholesky")


class Line(NamedTuple):
    """A measurement beside its peer's. A target is a least speed-up or a greatest ratio."""

    work: str
    peer: str
    ours: float
    theirs: float
    faster: float | None = None
    at_most: float | None = None
    unit: str = "s"

    def cells(self) -> dict[str, str]:
        ratio = self.ours / self.theirs
        result, target, met = f"{ratio:.3g}×", "", ""
        if self.faster:
            result, target = f"{1 / ratio:.1f}× faster", f"{self.faster:g}× faster"
            met = "yes" if 1 / ratio >= self.faster else "**no**"
        elif self.at_most:
            target, met = f"≤ {self.at_most:g}×", "yes" if ratio <= self.at_most else "**no**"
        ours, theirs = (_amount(value, self.unit) for value in (self.ours, self.theirs))
        sides = {"Work": self.work, "aucopt": ours, "Peer": self.peer, "Peer's": theirs}
        return {**sides, "Ratio": result, "Target": target, "Met": met}


def _amount(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = 1000 * value, "ms"
    return f"{value:.3g} {unit}" if value < 999 else f"{value:,.0f} {unit}"


def race(*contestants: Callable[[], object], rounds: int) -> list[float]:
    """Each contestant's median time. Callers have run each once already, to check its answer."""
    times = np.empty((rounds, len(contestants)))
    for i in range(rounds):
        for j, contestant in enumerate(contestants):
            start = time.perf_counter()
            contestant()
            times[i, j] = time.perf_counter() - start
    return np.median(times, axis=0).tolist()


def agree(what: str, ours: float, theirs: float, tolerance: float) -> None:
    if not abs(ours - theirs) <= tolerance * abs(theirs):
        raise SystemExit(f"{what}: the answers differ, {ours!r} against {theirs!r}.")


def fitted(make: Callable[[], Any], X: Any, y: Any) -> Any:
    model = make().fit(X, y)
    if not getattr(model, "converged_", True):
        raise SystemExit(f"{model} did not converge.")
    return model


def credit(all_columns: bool) -> tuple[Any, Any]:
    table = load_credit(all_columns)
    rows = Reference()(table, 0).train
    X = Features().fit(table, rows).transform(table.features_of(rows))
    return X, table.positive[rows].astype(int)


def synthetic(n_rows: int, width: int = 20, share: float = 0.22) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, width))
    return X, labels_for(X, share)


def labels_for(X: Any, share: float = 0.22) -> Any:
    rng = np.random.default_rng(1)
    signal = X @ rng.standard_normal(X.shape[1])
    noisy = signal / np.quantile(np.abs(signal), 0.68) + rng.logistic(size=X.shape[0])
    return (noisy > np.quantile(noisy, 1 - share)).astype(int)


def auc_lines() -> Iterator[Line]:
    import scors

    rng = np.random.default_rng(0)
    y = (rng.random(1_000_000) < 0.22).astype(np.uint8)
    scores = rng.standard_normal(len(y)) + y
    calls = [partial(f, y, scores) for f in (aucopt.roc_auc, roc_auc_score, scors.roc_auc)]
    for call in calls[1:]:
        agree("roc_auc", calls[0](), call(), 1e-12)
    ours, sklearn, rust = race(*calls, rounds=15)
    yield Line("`roc_auc`, 1 million scores", "scikit-learn", ours, sklearn, faster=25)
    yield Line("`roc_auc`, 1 million scores", "`scors`", ours, rust, faster=3)


def hinge_line(name: str, X: Any, y: Any) -> Line:
    import dlib

    pairs = dlib.ranking_pair()
    for row, label in zip(X.tolist(), y, strict=True):
        (pairs.relevant if label else pairs.nonrelevant).append(dlib.vector(row))
    trainer = dlib.svm_rank_trainer()
    trainer.c, trainer.epsilon = 1 / L2, 1e-6
    coef = np.array(trainer.train(pairs).weights)
    problem = Problem(X, y == 1, None, L2)
    value = smoothed_hinge(problem.scores(coef), problem.weights, 1).hinge() + L2 / 2 * coef @ coef
    ours = partial(fitted, aucopt.PairwiseHinge, X, y)
    agree("hinge", ours().objective_value_, value, 3e-6)
    times = race(ours, lambda: trainer.train(pairs), rounds=7)
    return Line(f"`pairwise_hinge`, `{name}`", "dlib", times[0], times[1], faster=10)


def squared_hinge_lines(X: Any, y: Any) -> Iterator[Line]:
    from sksurv.svm import FastSurvivalSVM
    from sksurv.util import Surv

    class WithTies(FastSurvivalSVM):
        """As shipped, it orders tied events at random and ranks positives against each other."""

        def _create_optimizer(self, X: Any, y: Any, status: Any) -> Any:
            times, ranks = y
            return super()._create_optimizer(X, (times, (times > 1).astype(ranks.dtype)), status)

    # Its loss is alpha/2 times the sum over pairs, beside |w|²/2, and it ranks by risk.
    alpha = 2 / (L2 * y.sum() * (1 - y).sum())
    outcome = Surv.from_arrays(y == 1, 2.0 - y)
    tied, shipped = (
        partial(kind(alpha=alpha, random_state=0).fit, X, outcome)
        for kind in (WithTies, FastSurvivalSVM)
    )
    ours = partial(fitted, aucopt.PairwiseSquaredHinge, X, y)
    value = Problem(X, y == 1, None, L2).evaluate(squared_hinge, -tied().coef_).value
    agree("squared hinge", ours().objective_value_, value, 1e-6)
    own, *theirs = race(ours, tied, shipped, rounds=5)
    for variant, seconds in zip(("ties kept", "as shipped"), theirs, strict=True):
        peer = f"scikit-survival, {variant}"
        yield Line("`pairwise_squared_hinge`, `credit`", peer, own, seconds, faster=100)


def logistic_line(name: str, X: Any, y: Any) -> Line:
    ours, theirs = (partial(fitted, make, X, y) for make in (aucopt.PairwiseLogistic, ORDINARY))
    # The two minimise different losses, so only their rankings can be held against each other.
    own, other = (roc_auc_score(y, fit().decision_function(X)) for fit in (ours, theirs))
    agree("logistic", own, other, 5e-3)
    times = race(ours, theirs, rounds=21)
    work = f"`pairwise_logistic`, `{name}`"
    return Line(work, "`LogisticRegression`", times[0], times[1], at_most=1.2)


def lines_against_one_auc(X: Any, y: Any) -> Iterator[Line]:
    simplex = fitted(aucopt.NelderMeadAUC, X, y)
    scores = simplex.decision_function(X)
    agree("Nelder-Mead", aucopt.roc_auc(y, scores), roc_auc_score(y, scores), 1e-12)
    peer = "one `roc_auc_score`"
    for work, make, count, target in (
        ("one `nelder_mead` evaluation", aucopt.NelderMeadAUC, simplex.n_calls_, {"faster": 25}),
        ("`pairwise_hinge`", aucopt.PairwiseHinge, 1, {"at_most": 25}),
        ("`pairwise_logistic`", aucopt.PairwiseLogistic, 1, {"at_most": 25}),
        ("`auc_search`", aucopt.AUCSearch, 1, {"at_most": 500}),
    ):
        fitted(make, X, y)
        ours, theirs = race(
            partial(fitted, make, X, y),
            lambda: [roc_auc_score(y, scores) for _ in range(20)],
            rounds=7,
        )
        yield Line(f"{work}, `credit`", peer, ours / count, theirs / 20, **target)  # type: ignore[arg-type]


def peers() -> Iterator[Line]:
    yield from auc_lines()
    tables = {"credit": credit(False), "credit_full": credit(True)}
    yield from (hinge_line(name, *table) for name, table in tables.items())
    yield from squared_hinge_lines(*tables["credit"])
    yield from (logistic_line(name, *table) for name, table in tables.items())
    yield from lines_against_one_auc(*tables["credit"])


def scale() -> Iterator[Line]:
    sizes = {100_000: "100,000", 1_000_000: "1 million", 10_000_000: "10 million"}
    makers = {**CONVEX, "LogisticRegression": ORDINARY}
    seconds, peaks = [], {}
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
            yield Line(
                f"`{name}`, {sizes[n_rows]} rows", "a tenth of the rows", ours, fewer, None, 15
            )
    ours, theirs = times.iloc[-1][["pairwise_logistic", "LogisticRegression"]]
    yield Line(
        "`pairwise_logistic`, 10 million rows", "`LogisticRegression`", ours, theirs, None, 2
    )
    for name in CONVEX:
        work = f"`{name}`, peak memory beyond 10 million rows"
        yield Line(work, "the input", peaks[name] / 1e6, X.nbytes / 1e6, None, 1.5, "MB")
    FIGURE.write_bytes(png(scaling_figure, times))


def scaling_figure(times: pd.DataFrame) -> Figure:
    figure = Figure((WIDTH, 4), layout="constrained")
    axes = figure.subplots()
    lines = [axes.loglog(times[name], **series_style(i))[0] for i, name in enumerate(times)]
    axes.set(xlabel="rows of 20 features", ylabel="fit time (seconds)")
    plain_log_ticks(axes.yaxis)
    axes.set_xticks(times.index, [f"{n_rows:,}" for n_rows in times.index])
    axes.grid()
    legend_below(figure, lines, list(times))
    return figure


def cliffs() -> Iterator[Line]:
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
            yield Line(f"`{name}`, {case}", "100,000 × 20, normal", ours, usual)


def command() -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:

        def python(*arguments: str) -> str:
            return subprocess.check_output(
                [sys.executable, *arguments], cwd=folder, text=True, stderr=subprocess.DEVNULL
            )

        headline = ["-m", "aucopt.run", "objective=nelder_mead", "dataset=credit", "overwrite=true"]
        imports = ["-c", "import sklearn.linear_model, pandas, matplotlib.pyplot, hydra"]
        python(*headline)
        ours, theirs = race(partial(python, *headline), partial(python, *imports), rounds=7)
        yield Line("the headline command", "imports alone", ours, theirs, at_most=2)

        # A small parent, since a child's peak starts at its parent's size.
        measure = (
            "import resource, subprocess, sys; subprocess.run([sys.executable, *sys.argv[1:]]); "
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        peak = int(python("-c", measure, *headline).split()[-1]) * 1024 / 1e6
        yield Line("the headline command, peak memory", "the limit", peak, 500, None, 1, "MB")

        sweep = ["experiment=compare", "dataset=credit", "study=resumed"]
        idle = (
            "import hydra; from aucopt.runs.command import CONF; "
            "hydra.main(str(CONF), 'config', version_base='1.3')(lambda config: None)()"
        )
        python("-m", "aucopt.run", *sweep)
        ours, theirs = race(
            partial(python, "-m", "aucopt.run", *sweep),
            partial(python, "-c", idle, *sweep, "~hydra.callbacks.sweep"),
            rounds=3,
        )
        yield Line("a resumed sweep of 70 jobs", "Hydra with an empty task", ours, theirs)


def machine() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    packages = ("numpy", "numba", "scikit-learn", "scors", "dlib-bin", "scikit-survival")
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in packages)
    processor = names[0] if names else platform.processor()
    return f"{processor}, {os.cpu_count()} cores; Python {platform.python_version()}, {versions}."


def publish(name: str, text: str) -> None:
    """Replace what stands between the page's two markers of that name."""
    before, _, after = PAGE.read_text(encoding="utf-8").split(marker := f"<!-- {name} -->")
    PAGE.write_text(f"{before}{marker}\n{text}\n\n{marker}{after}", encoding="utf-8")


def main() -> None:
    parts = {part.__name__: part for part in (peers, scale, cliffs, command)}
    if unknown := set(sys.argv[1:]) - set(parts):
        raise SystemExit(f"Unknown part {unknown.pop()!r}; choose among {', '.join(parts)}.")
    for name in sys.argv[1:] or parts:
        rows = []
        for line in parts[name]():
            rows.append(line.cells())
            print(" | ".join(rows[-1].values()), flush=True)
        header = [key for key in rows[0] if any(row[key] for row in rows)]
        table = [header, ["---"] * len(header), *([row[key] for key in header] for row in rows)]
        text = "\n".join(f"| {' | '.join(cells)} |" for cells in table)
        publish(name, text)
    publish("machine", machine())


if __name__ == "__main__":
    main()
