"""Simulate the coverage of `interval` and the false alarms of `paired_test`, for each metric.

    python -m experiments.simulations.measure_coverage

Writes results/measure_coverage.md.
"""

from typing import Any

import numpy as np
from joblib import Parallel, delayed

import aucopt
from aucopt.metrics.choice import as_metric
from aucopt.metrics.targets import pairs_of
from experiments.common.pages import table_text, write_page

DRAWS = 400
ROWS = 1200
# Each case is a metric and the kind of target on which it is simulated.
CASES: list[tuple[Any, str]] = [
    ({"name": "recall_at_fpr", "max_fpr": 0.01}, "classes"),
    ({"name": "partial_auc", "max_fpr": 0.3, "min_tpr": 0.5}, "classes"),
    ("average_precision", "classes"),
    ("average_precision", "classes in 100 groups"),
    ({"name": "precision_at_k", "k": 50}, "classes"),
    ({"name": "precision_at_k", "k": 3}, "classes in 100 groups"),
    ({"name": "ndcg", "k": 5}, "grades in 100 groups"),
    ({"name": "uno", "tau": 2}, "times"),
    ({"name": "auc_at", "horizon": 1}, "times"),
]


def draw_table(
    target: str, design: str, seed: int, n_rows: int = ROWS, censors: bool = True
) -> Any:
    """Draw a table, and return its target, two equally good scores and `interval`'s options.

    The rows of a cluster share half of their variance.
    """
    rng = np.random.default_rng(seed)
    roles: dict[str, Any] = {}
    parts = rng.normal(size=(4, n_rows))
    if design == "clusters":
        roles["cluster"] = cluster = np.arange(n_rows) // (24 if "groups" in target else 6)
        parts = (parts + rng.normal(size=(4, n_rows))[:, cluster]) / 2**0.5
    if design == "weights":
        roles["sample_weight"] = rng.lognormal(0, 0.5, n_rows)
    level = parts[0] + 0.7 * parts[1]
    scores = parts[0] + 0.5 * parts[2:]
    if "groups" in target:
        roles["within"] = np.arange(n_rows) // 12
    if target != "times":
        cuts = [0, 1.3, 2] if "grades" in target else [1.3]
        return np.digitize(level, cuts), scores, roles
    times = np.exp(-level)
    lost = rng.uniform(0, 3 if censors else 1e9, n_rows)
    return np.minimum(times, lost), scores, roles | {"event": times <= lost}


def true_value(metric: Any, target: str, design: str) -> float:
    """Estimate a metric's true value, from a few very large tables with no censoring.

    Precision at k of a single list depends on the list's length. So its true value is the mean over
    many lists of the usual length.
    """
    is_one_list = target == "classes" and "k" in metric
    n_tables, n_rows = (3000, ROWS) if is_one_list else (3, 600_000)
    figures = []
    for seed in range(DRAWS, DRAWS + n_tables):
        y, scores, roles = draw_table(target, design, seed, n_rows, censors=False)
        checked_target, weights = pairs_of(
            y, roles.get("event"), roles.get("within"), roles.get("sample_weight")
        )
        figures.append(as_metric(metric)(checked_target, scores[0], weights))
    return float(np.mean(figures))


def simulate_case(metric: Any, target: str, design: str) -> list[str]:
    """Simulate one metric's coverage and false alarms, and return them as a row of the table."""
    true = true_value(metric, target, design)
    covered = alarms = 0
    for seed in range(DRAWS):
        y, scores, roles = draw_table(target, design, seed)
        found = aucopt.interval(y, scores[0], metric, **roles)
        covered += found.low <= true <= found.high
        alarms += aucopt.paired_test(y, scores[0], scores[1], metric, **roles).p_value < 0.05
    shares = [f"{count / DRAWS:.1%}" for count in (covered, alarms)]
    return [as_metric(metric).title, target, design, f"{true:.3f}", *shares]


def main() -> None:
    designs = ("plain", "clusters", "weights")
    rows = Parallel(-1)(
        delayed(simulate_case)(*case, design) for case in CASES for design in designs
    )
    note = (
        f"{DRAWS} draws of {ROWS:,} rows each, so a share is known to about ±2 points. About 14% "
        "of the rows are positive, and the censoring is uniform. The aims are 95% and 5%."
    )
    header = ["Measure", "Target", "Rows", "Truth", "Coverage", "False alarms"]
    write_page(
        "measure_coverage.md", "Each measure's intervals", [note, table_text(header, rows, 3)]
    )


if __name__ == "__main__":
    main()
