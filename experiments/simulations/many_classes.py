"""Check the intervals, tests and speed of the mean AUC over many classes or labels.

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
from aucopt.data.splits.splitters import Holdout
from aucopt.metrics.builtin import AUC
from aucopt.metrics.many import many_target
from aucopt.running.measuring import scored
from aucopt.statistics.estimate import ALPHA
from aucopt.statistics.trials import Trial
from experiments.benchmarks.timing import race
from experiments.common.pages import table_text, write_page
from experiments.simulations.false_alarms import p_value_if_small

KINDS = ("ovr", "ovo", "labels")
# The numbers of classes or labels.
COUNTS = (3, 10, 50)
N_TABLES = 1000
N_STUDIES = 300
N_RESAMPLES = 1000


def draw_target(kind: str, count: int, n_rows: int, rng: np.random.Generator) -> tuple[Any, Any]:
    """Draw `count` classes or labels, and return y and a mask of each row's positive columns.

    The largest class is three times the size of the smallest.
    """
    if kind == "labels":
        # The labels share a cause, as findings on one X-ray do.
        risk = rng.normal(size=(n_rows, 1)) + rng.normal(size=(n_rows, count))
        is_positive = risk > np.linspace(0.5, 2, count)
        return is_positive, is_positive
    sizes = np.linspace(1, 3, count)
    y = rng.choice(count, n_rows, p=sizes / sizes.sum())
    return y, np.eye(count, dtype=bool)[y]


def draw_scores(is_positive: Any, rng: np.random.Generator) -> Any:
    """Draw noisy scores for each class or label. Some rows are hard to rank in every column."""
    return 1.5 * is_positive * rng.random((len(is_positive), 1)) + rng.normal(
        size=is_positive.shape
    )


def auc_options(kind: str) -> dict[str, Any]:
    return {} if kind == "labels" else {"multi_class": kind}


def simulate_fixed_scores(kind: str, count: int) -> list[str]:
    """Check DeLong's standard error, coverage and false alarms, and return them as table cells."""
    rng = np.random.default_rng(count)
    n_rows = max(300, 40 * count)
    options = auc_options(kind)
    y, is_positive = draw_target(kind, count, n_rows, rng)
    scores = draw_scores(is_positive, rng)
    resamples = rng.integers(n_rows, size=(N_RESAMPLES, n_rows))
    bootstrap = np.std([roc_auc(y[rows], scores[rows], **options) for rows in resamples], ddof=1)
    ratio = delong_interval(y, scores, **options).variance ** 0.5 / bootstrap
    y, is_positive = draw_target(kind, count, 20_000_000 // count, rng)
    truth = roc_auc(y, draw_scores(is_positive, rng), **options)
    covered, alarms = [], []
    for _ in range(N_TABLES):
        y, is_positive = draw_target(kind, count, n_rows, rng)
        a, b = draw_scores(is_positive, rng), draw_scores(is_positive, rng)
        found = delong_interval(y, a, **options)
        covered.append(found.low <= truth <= found.high)
        alarms.append(delong_test(y, a, b, **options).p_value < ALPHA)
    return [f"{n_rows:,}", f"{ratio:.3f}", f"{np.mean(covered):.1%}", f"{np.mean(alarms):.1%}"]


def study_rate(kind: str, count: int, shifts: tuple[float, float]) -> float:
    """Return the share of simulated studies, of 10 splits each, that find a difference.

    Two methods each fit least squares to features of their own. `shifts` is the strength of the
    signal in each method's features.
    """
    rng = np.random.default_rng(count)
    n_rows = max(300, 40 * count)
    alarms = 0
    for _ in range(N_STUDIES):
        y, is_positive = draw_target(kind, count, n_rows, rng)
        target = many_target(y, count, **auc_options(kind))[0]
        table = Table(pd.DataFrame(), target, np.arange(n_rows), ("", ""))
        labels_per_row = is_positive.sum(axis=1).mean().clip(1)
        directions = np.eye(5)[np.arange(count) % 5] / np.sqrt(labels_per_row)
        features = [
            shift * is_positive @ directions + rng.normal(size=(n_rows, 5)) for shift in shifts
        ]
        trials = []
        for seed in range(10):
            split = Holdout()(table, seed)
            runs = []
            for X in features:
                centred = X[split.train] - X[split.train].mean(axis=0)
                coef = np.linalg.lstsq(centred, is_positive[split.train].astype(float))[0]
                runs.append(scored(table, split.test, X[split.test] @ coef))
            trials.append(Trial([runs[0]], [runs[1]]))
        gains = np.array(
            [t.ours[0].measured_by(AUC) - t.theirs[0].measured_by(AUC) for t in trials]
        )
        ratio = len(split.test) / len(split.train)
        alarms += p_value_if_small(trials, gains.mean(), ratio) < ALPHA
    return alarms / N_STUDIES


def speed() -> list[list[str]]:
    """Time the mean AUC and its interval against scikit-learn, and return the table's rows."""
    rng = np.random.default_rng(0)
    rows = []
    for kind, count, n_rows in (("labels", 50, 100_000), ("ovo", 100, 20_000)):
        y, is_positive = draw_target(kind, count, n_rows, rng)
        given = y.astype(int), softmax(draw_scores(is_positive, rng), axis=1)
        calls: list[Any] = [
            partial(f, *given, **auc_options(kind))
            for f in (roc_auc_score, roc_auc, delong_interval)
        ]
        theirs, ours, interval = (call() for call in calls)
        assert abs(ours - theirs) < 1e-9 and abs(interval.auc - theirs) < 1e-9
        peer, *times = race(*calls, rounds=5 if kind == "labels" else 1)
        rows.append([f"{kind}: {n_rows:,} rows by {count}", *(f"{peer / t:.1f}×" for t in times)])
    return rows


def main() -> None:
    timed = speed()
    cases = [(kind, count) for kind in KINDS for count in COUNTS]
    fixed = Parallel(-1)(delayed(simulate_fixed_scores)(*case) for case in cases)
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
