"""The intervals, tests and speed of the mean AUC over many classes or labels.

    python -m experiments.simulations.many_classes

Writes results/many_classes.md.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from aucopt import Table, delong_interval, delong_test, roc_auc
from aucopt.data.splits import Holdout
from aucopt.metrics.builtin import AUC
from aucopt.metrics.many import many_target
from aucopt.running.measuring import scored
from aucopt.statistics.estimate import ALPHA, corrected_t_test
from aucopt.statistics.intervals import Trial, tested
from experiments.benchmarks.timing import race
from experiments.common.pages import table_text, write_page

KINDS, COUNTS = ("ovr", "ovo", "labels"), (3, 10, 50)
N_TABLES, N_STUDIES, N_RESAMPLES = 1000, 300, 1000


def drawn(kind: str, count: int, n_rows: int, rng: np.random.Generator) -> tuple[Any, Any]:
    """y, and which columns each row is positive in. Classes differ threefold in size."""
    if kind == "labels":  # They share a cause, as findings on one X-ray do.
        risk = rng.normal(size=(n_rows, 1)) + rng.normal(size=(n_rows, count))
        has = risk > np.linspace(0.5, 2, count)
        return has, has
    sizes = np.linspace(1, 3, count)
    y = rng.choice(count, n_rows, p=sizes / sizes.sum())
    return y, np.eye(count, dtype=bool)[y]


def scores_of(has: Any, rng: np.random.Generator) -> Any:
    """Some rows are hard in every column."""
    return 1.5 * has * rng.random((len(has), 1)) + rng.normal(size=has.shape)


def options(kind: str) -> dict[str, Any]:
    return {} if kind == "labels" else {"multi_class": kind}


def of_fixed_scores(kind: str, count: int) -> list[str]:
    rng, n_rows, own = np.random.default_rng(count), max(300, 40 * count), options(kind)
    y, has = drawn(kind, count, n_rows, rng)
    scores = scores_of(has, rng)
    resamples = rng.integers(n_rows, size=(N_RESAMPLES, n_rows))
    bootstrap = np.std([roc_auc(y[rows], scores[rows], **own) for rows in resamples], ddof=1)
    ratio = delong_interval(y, scores, **own).variance ** 0.5 / bootstrap
    y, has = drawn(kind, count, 20_000_000 // count, rng)
    truth, covered, alarms = roc_auc(y, scores_of(has, rng), **own), [], []
    for _ in range(N_TABLES):
        y, has = drawn(kind, count, n_rows, rng)
        a, b = scores_of(has, rng), scores_of(has, rng)
        found = delong_interval(y, a, **own)
        covered.append(found.low <= truth <= found.high)
        alarms.append(delong_test(y, a, b, **own).p_value < ALPHA)
    return [f"{n_rows:,}", f"{ratio:.3f}", f"{np.mean(covered):.1%}", f"{np.mean(alarms):.1%}"]


def study_rate(kind: str, count: int, shifts: tuple[float, float]) -> float:
    """Each method fits least squares to features of its own, on 10 splits."""
    rng, n_rows, alarms = np.random.default_rng(count), max(300, 40 * count), 0
    for _ in range(N_STUDIES):
        y, has = drawn(kind, count, n_rows, rng)
        target = many_target(y, count, **options(kind))[0]
        table = Table(pd.DataFrame(), target, np.arange(n_rows), ("", ""))
        directions = np.eye(5)[np.arange(count) % 5] / np.sqrt(has.sum(axis=1).mean().clip(1))
        sides = [s * has @ directions + rng.normal(size=(n_rows, 5)) for s in shifts]
        trials = []
        for seed in range(10):
            split, parts = Holdout()(table, seed), []
            for X in sides:
                centred = X[split.train] - X[split.train].mean(axis=0)
                coef = np.linalg.lstsq(centred, has[split.train].astype(float))[0]
                parts.append([scored(table, split.test, X[split.test] @ coef)])
            trials.append(Trial(parts[0], parts[1]))
        gains = np.array(
            [t.ours[0].measured_by(AUC) - t.theirs[0].measured_by(AUC) for t in trials]
        )
        ratio = len(split.test) / len(split.train)
        # The report's p-value is at least this one, which is far quicker.
        if corrected_t_test(gains, ratio).p_value < ALPHA:
            alarms += tested(AUC, trials, ratio).estimate.p_value < ALPHA
    return alarms / N_STUDIES


def speed() -> list[list[str]]:
    rng, rows = np.random.default_rng(0), []
    for kind, count, n_rows in (("labels", 50, 100_000), ("ovo", 100, 20_000)):
        y, has = drawn(kind, count, n_rows, rng)
        given = y.astype(int), softmax(scores_of(has, rng), axis=1)
        calls: list[Any] = [
            partial(f, *given, **options(kind)) for f in (roc_auc_score, roc_auc, delong_interval)
        ]
        theirs, ours, interval = (call() for call in calls)
        assert abs(ours - theirs) < 1e-9 and abs(interval.auc - theirs) < 1e-9
        peer, *times = race(*calls, rounds=5 if kind == "labels" else 1)
        rows.append([f"{kind}: {n_rows:,} rows by {count}", *(f"{peer / t:.1f}×" for t in times)])
    return rows


def main() -> None:
    timed = speed()
    cases = [(kind, count) for kind in KINDS for count in COUNTS]
    fixed = Parallel(-1)(delayed(of_fixed_scores)(*case) for case in cases)
    few = [case for case in cases if case[1] < 50]
    shifts = ((0, 0), (1, 1), (1, 0.6))
    rates = Parallel(-1)(delayed(study_rate)(*case, pair) for case in few for pair in shifts)
    parts = [
        f"The standard error is set against {N_RESAMPLES:,} resamples of the rows of one table. "
        f"Coverage of the 95% interval, and false alarms of the paired test at {ALPHA}, are over "
        f"{N_TABLES:,} tables (standard error 0.7%).",
        table_text(
            ["Kind", "Columns", "Rows", "Error / bootstrap's", "Coverage", "False alarms"],
            [[kind, str(count), *row] for (kind, count), row in zip(cases, fixed, strict=True)],
        ),
        "## Whole studies",
        f"The share of {N_STUDIES} tables with a verdict after 10 holdouts (standard error 1.3% at "
        "5%). In the first two columns the methods are equally good.",
        table_text(
            ["Kind", "Columns", "Pure noise", "Equal signals", "Power"],
            [
                [kind, str(count), *(f"{rate:.1%}" for rate in row)]
                for (kind, count), row in zip(few, np.reshape(rates, (-1, 3)), strict=True)
            ],
        ),
        "## Speed",
        "How many times as fast as scikit-learn's `roc_auc_score`, which gives the value alone.",
        table_text(["Work", "Value", "Value with its interval"], timed),
    ]
    write_page("many_classes.md", "Many classes and many labels", parts)


if __name__ == "__main__":
    main()
