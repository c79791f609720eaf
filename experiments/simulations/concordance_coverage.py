"""Simulate how often `concordance`'s interval covers the truth, and its test's false alarms.

    python -m experiments.simulations.concordance_coverage

Two scores see the same signal through their own noise, so they are equally good. The truth is taken
to be the mean over all the simulated tables. Writes results/concordance_coverage.md.
"""

from typing import Any

import numpy as np

import aucopt
from experiments.common.pages import table_text, write_page

N_TABLES = 2000
KINDS = ("two classes", "5 grades", "amounts", "censored")
DESIGNS = ("plain", "weights", "50 groups", "5 groups", "40 clusters")


def draw_table(kind: str, design: str, rng: np.random.Generator) -> tuple[Any, Any, dict[str, Any]]:
    """Draw 400 rows, and return the target, two equally good scores and `concordance`'s options.

    With 50 groups, each score is stronger in some groups than in others. With clusters, the rows
    of a cluster are much alike.
    """
    n_units = int(design.split()[0]) if design[0].isdigit() else 400
    unit = np.arange(400) % n_units
    signal, *noises = rng.standard_normal((4, 400))
    if "clusters" in design:
        of_rows = rng.standard_normal((4, 400))
        of_clusters = rng.standard_normal((4, n_units))[:, unit]
        signal, *noises = 0.6 * of_rows + 0.8 * of_clusters
    strength = rng.normal(1, 0.7, (2, n_units))[:, unit] if design == "50 groups" else 1.0
    scores = strength * signal + np.array(noises[:2])
    outcome = signal + noises[2]

    options: dict[str, Any] = {}
    if design == "weights":
        options["sample_weight"] = rng.exponential(size=400)
    elif "groups" in design:
        options["within"] = unit
    elif "clusters" in design:
        options["cluster"] = unit

    if kind == "censored":
        times = np.exp(-outcome)
        ends = rng.exponential(1.5, 400)
        return np.minimum(times, ends), scores, options | {"event": times <= ends}
    if kind == "two classes":
        return outcome > 0.7, scores, options
    if kind == "5 grades":
        return np.digitize(outcome, [-1.5, -0.5, 0.5, 1.5]), scores, options
    return outcome, scores, options


def rates(kind: str, design: str, n_tables: int) -> tuple[float, float]:
    """Return the simulated coverage of the 95% interval, and the share of p-values below 0.05."""
    rng = np.random.default_rng(0)
    results = []
    for _ in range(n_tables):
        y, (a, b), options = draw_table(kind, design, rng)
        found = aucopt.concordance(y, a, **options)
        test = aucopt.concordance_test(y, a, b, **options)
        results.append([found.value, found.low, found.high, test.p_value])
    value, low, high, p_value = np.transpose(results)
    truth = value.mean()
    coverage = np.mean((low <= truth) & (truth <= high))
    return float(coverage), float(np.mean(p_value < 0.05))


def main() -> None:
    rows = []
    for kind in KINDS:
        row = [kind]
        for design in DESIGNS:
            coverage, false_alarms = rates(kind, design, N_TABLES)
            row.append(f"{coverage:.1%}, {false_alarms:.1%}")
        rows.append(row)
    method = (
        f"Each cell has the coverage of the 95% interval, then the test's false alarms at 5%, "
        f"over {N_TABLES:,} tables of 400 rows (standard error 0.5%). Groups are `within`, "
        "and clusters are `cluster`."
    )
    parts = [method, table_text(["Target", *DESIGNS], rows)]
    write_page("concordance_coverage.md", "Coverage and false alarms of the concordance", parts)


if __name__ == "__main__":
    main()
