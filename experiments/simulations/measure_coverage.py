"""How often `interval` covers the truth and `paired_test` raises a false alarm, for each measure.

python -m experiments.simulations.measure_coverage
"""

from typing import Any

import numpy as np
from joblib import Parallel, delayed

import aucopt
from aucopt.metrics.choice import as_metric
from aucopt.metrics.targets import pairs_of
from experiments.common.pages import table_text, write_page

DRAWS, ROWS = 400, 1200
# Each metric, and the target that it is given.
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


def sample(target: str, design: str, seed: int, n_rows: int = ROWS, censors: bool = True) -> Any:
    """y, two equally good scores, and the roles. A cluster's rows share half their variance."""
    rng, roles = np.random.default_rng(seed), dict[str, Any]()
    parts = rng.normal(size=(4, n_rows))
    if design == "clusters":
        roles["cluster"] = cluster = np.arange(n_rows) // (24 if "groups" in target else 6)
        parts = (parts + rng.normal(size=(4, n_rows))[:, cluster]) / 2**0.5
    if design == "weights":
        roles["sample_weight"] = rng.lognormal(0, 0.5, n_rows)
    level, scores = parts[0] + 0.7 * parts[1], parts[0] + 0.5 * parts[2:]
    if "groups" in target:
        roles["within"] = np.arange(n_rows) // 12
    if target != "times":
        return np.digitize(level, [0, 1.3, 2] if "grades" in target else [1.3]), scores, roles
    times, lost = np.exp(-level), rng.uniform(0, 3 if censors else 1e9, n_rows)
    return np.minimum(times, lost), scores, roles | {"event": times <= lost}


def truth(metric: Any, target: str, design: str) -> float:
    """Of many rows with no censoring; or, for the top of one list, the mean over lists."""
    is_one_list = target == "classes" and "k" in metric
    figures = []
    for seed in range(DRAWS, DRAWS + (3000 if is_one_list else 3)):
        y, scores, roles = sample(target, design, seed, ROWS if is_one_list else 600_000, False)
        pairs, weights = pairs_of(y, *map(roles.get, ("event", "within", "sample_weight")))
        figures.append(as_metric(metric)(pairs, scores[0], weights))
    return float(np.mean(figures))


def line(metric: Any, target: str, design: str) -> list[str]:
    true, covered, alarms = truth(metric, target, design), 0, 0
    for seed in range(DRAWS):
        y, scores, roles = sample(target, design, seed)
        found = aucopt.interval(y, scores[0], metric, **roles)
        covered += found.low <= true <= found.high
        alarms += aucopt.paired_test(y, scores[0], scores[1], metric, **roles).p_value < 0.05
    shares = [f"{count / DRAWS:.1%}" for count in (covered, alarms)]
    return [as_metric(metric).title, target, design, f"{true:.3f}", *shares]


def main() -> None:
    designs = ("plain", "clusters", "weights")
    rows = Parallel(-1)(delayed(line)(*case, design) for case in CASES for design in designs)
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
