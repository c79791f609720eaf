"""How often the interval of `concordance` covers the truth, and its test raises a false alarm.

    python -m experiments.simulations.concordance_coverage

Two scores see the same signal through their own noise, so they are equally good. The truth is the
mean over all the simulated tables. Writes results/concordance_coverage.md.
"""

from typing import Any

import numpy as np

import aucopt
from experiments.common.pages import table_text, write_page

N_TABLES = 2000
KINDS = ("two classes", "5 grades", "amounts", "censored")
DESIGNS = ("plain", "weights", "50 groups", "5 groups", "40 clusters")


def table(kind: str, design: str, rng: np.random.Generator) -> tuple[Any, Any, dict[str, Any]]:
    """400 rows. Scores are stronger in some groups, and a cluster's rows are much alike."""
    count = int(design.split()[0]) if design[0].isdigit() else 400
    unit = np.arange(400) % count
    signal, *noises = rng.standard_normal((4, 400))
    if "clusters" in design:
        signal, *noises = (
            0.6 * rng.standard_normal((4, 400)) + 0.8 * rng.standard_normal((4, count))[:, unit]
        )
    strength = rng.normal(1, 0.7, (2, count))[:, unit] if design == "50 groups" else 1.0
    scores, outcome = strength * signal + np.array(noises[:2]), signal + noises[2]
    options: dict[str, Any] = {}
    if design != "plain":
        role = {"weights": "sample_weight", "groups": "within", "clusters": "cluster"}[
            design.split()[-1]
        ]
        options[role] = rng.exponential(size=400) if design == "weights" else unit
    if kind == "censored":
        times, ends = np.exp(-outcome), rng.exponential(1.5, 400)
        return np.minimum(times, ends), scores, options | {"event": times <= ends}
    targets = {
        "two classes": outcome > 0.7,
        "5 grades": np.digitize(outcome, [-1.5, -0.5, 0.5, 1.5]),
    }
    return targets.get(kind, outcome), scores, options


def rates(kind: str, design: str, n_tables: int) -> tuple[float, float]:
    """The coverage of the 95% interval, and the share of p-values below 0.05."""
    rng, found = np.random.default_rng(0), []
    for _ in range(n_tables):
        y, (a, b), options = table(kind, design, rng)
        c = aucopt.concordance(y, a, **options)
        found.append([c.value, c.low, c.high, aucopt.concordance_test(y, a, b, **options).p_value])
    value, low, high, p_value = np.transpose(found)
    return float(np.mean((low <= value.mean()) & (value.mean() <= high))), float(
        np.mean(p_value < 0.05)
    )


def main() -> None:
    rows = [
        [kind, *("{:.1%}, {:.1%}".format(*rates(kind, design, N_TABLES)) for design in DESIGNS)]
        for kind in KINDS
    ]
    method = (
        f"Each cell has the coverage of the 95% interval, then the test's false alarms at 5%, "
        f"over {N_TABLES:,} tables of 400 rows (standard error 0.5%). Groups are `within`, "
        "and clusters are `cluster`."
    )
    parts = [method, table_text(["Target", *DESIGNS], rows)]
    write_page("concordance_coverage.md", "Coverage and false alarms of the concordance", parts)


if __name__ == "__main__":
    main()
