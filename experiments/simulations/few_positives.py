"""Simulate contests of tied against untied scores, with few positives and no true winner.

    python -m experiments.simulations.few_positives

Writes results/few_positives.md.
"""

from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from scipy.optimize import brentq
from scipy.stats import norm

import aucopt
from aucopt.metrics.builtin import CurveMetric
from aucopt.metrics.choice import as_metric
from aucopt.metrics.curves import RocCurve
from aucopt.pairs.target import BinaryTarget
from experiments.common.pages import table_text, write_page

DRAWS = 100
ROWS = 500
# The tied model's signal, and the cuts that round its scores. With no signal it is nearly constant.
MODELS = {"none": (0.0, [2.5]), "strong": (1.5, [0.0, 1.0, 2.0])}


class Case(NamedTuple):
    """A metric, the labels and each one's positives, and how many rows share a cluster."""

    metric: Any
    labels: int
    positives: int
    cluster_size: int = 1


CASES = [
    Case("average_precision", 1, 12),
    Case("average_precision", 40, 12),
    Case("average_precision", 40, 3),
    Case("average_precision", 40, 24, cluster_size=4),
    Case({"name": "recall_at_fpr", "max_fpr": 0.1}, 1, 100),
    Case({"name": "partial_auc", "max_fpr": 0.01}, 1, 12),
    Case({"name": "partial_auc", "max_fpr": 0.01}, 40, 12),
    Case({"name": "partial_auc", "max_fpr": 0.3, "min_tpr": 0.5}, 40, 3),
    Case({"name": "precision_at_k", "k": 10}, 1, 12),
    Case({"name": "ndcg", "k": 10}, 1, 12),
]


def draw_test_set(case: Case, rng: np.random.Generator) -> tuple[Any, Any, Any]:
    """Draw the labels, two models' standard normal noise, and the rows' clusters."""
    cluster = np.arange(ROWS) // case.cluster_size
    is_positive = np.arange(cluster[-1] + 1) < case.positives // case.cluster_size
    y = np.column_stack([rng.permutation(is_positive) for _ in range(case.labels)])[cluster]
    shared, own = rng.normal(size=(2, 2, *y.shape))
    noise = 0.8 * shared[:, cluster] + 0.6 * own
    return y.squeeze(), noise.squeeze(), cluster if case.cluster_size > 1 else None


def true_value(case: Case, signal: float, cuts: list[float] | None) -> float:
    """Return the population's metric for normal scores, which are rounded if there are `cuts`.

    A metric of the top k depends on the list's length, so it is the mean over many such lists.
    """
    metric = as_metric(case.metric)
    if isinstance(metric, CurveMetric):
        thresholds = np.append(np.linspace(7, -6, 20001) if cuts is None else cuts[::-1], -np.inf)
        true = np.append(0, norm.sf(thresholds - signal)) * case.positives
        false = np.append(0, norm.sf(thresholds)) * (ROWS - case.positives)
        return metric.of_curve(RocCurve(true, false, thresholds))
    lists, row = np.divmod(np.arange(1000 * ROWS), ROWS)
    y = row < case.positives
    scores = signal * y + np.random.default_rng(DRAWS).normal(size=len(y))
    scores = scores if cuts is None else np.digitize(scores, cuts).astype(float)
    return metric(BinaryTarget(y, within=lists), scores, None)


def simulate_case(case: Case, model: str) -> list[str]:
    """Simulate one contest's false winners and coverage, and return them as a row of the table."""
    tied_signal, cuts = MODELS[model]
    tied_value = true_value(case, tied_signal, cuts)
    signal = 0.0
    if tied_signal:
        signal = brentq(lambda x: true_value(case, x, None) - tied_value, 0, 3, xtol=1e-3)
    truths = true_value(case, signal, None), tied_value
    alarms, covered = 0, np.zeros(2)
    for seed in range(DRAWS):
        y, noise, cluster = draw_test_set(case, np.random.default_rng(seed))
        scores = signal * y + noise[0], np.digitize(tied_signal * y + noise[1], cuts)
        alarms += aucopt.paired_test(y, *scores, case.metric, cluster=cluster).p_value < 0.05
        for side in (0, 1):
            found = aucopt.interval(y, scores[side], case.metric, cluster=cluster)
            covered[side] += found.low <= truths[side] <= found.high
    sizes = [str(size) for size in case[1:]]
    shares = [f"{count / DRAWS:.1%}" for count in (alarms, *covered)]
    return [as_metric(case.metric).title, model, *sizes, *shares]


def main() -> None:
    rows = Parallel(-1)(delayed(simulate_case)(case, model) for case in CASES for model in MODELS)
    note = (
        f"{DRAWS} draws of one test set of {ROWS} rows, so a share is known to about ±4 points. "
        "One model's scores take two to four values, and the other's have no ties. Either both are "
        "noise, or both have the same value in the population. The aims are 5% and 95%."
    )
    header = ["Measure", "Signal", "Labels", "Positives of each", "Rows in a cluster"]
    header += ["False winners", "Coverage, untied", "Coverage, tied"]
    write_page("few_positives.md", "Few positives", [note, table_text(header, rows, 2)])


if __name__ == "__main__":
    main()
