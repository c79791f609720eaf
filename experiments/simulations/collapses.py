"""Simulate how often a report says that methods collapsed, and how well it dates the collapse.

`false_alarms` puts this table on its page.
"""

import numpy as np

from aucopt.metrics.builtin import AUC
from aucopt.metrics.scored import Scores
from aucopt.pairs.target import BinaryTarget
from aucopt.statistics.collapses import Watched, collapses
from experiments.common.pages import table_text

# The share of its signal that a fitted method keeps in the second half of the periods.
CHANGES = {"no change": 1.0, "loses a quarter": 0.75, "falls to chance": 0.0}


def collapse_rates(kept: float, n_periods: int, n_rows: int, n_tables: int) -> list[float]:
    """Return how often a collapse is reported, is rightly dated, and includes a score that held.

    Three fitted methods keep the share `kept` of their signal from the middle period on. An
    existing score never changes. All four share most of their noise.
    """
    rng = np.random.default_rng(n_periods)
    rows = np.arange(n_rows)
    period = rows * n_periods // n_rows
    counts = np.zeros(3)
    for _ in range(n_tables):
        target = BinaryTarget(rng.random(n_rows) < 0.12)
        noise = 0.8 * rng.standard_normal(n_rows) + 0.6 * rng.standard_normal((4, n_rows))
        fitted = np.where(period < n_periods // 2, 1.0, kept)
        methods = [
            Watched(
                name, [[Scores(rows, target, own + signal * target.positive, period=period)]], 0.5
            )
            for name, signal, own in zip("abcs", [fitted] * 3 + [0.7], noise, strict=True)
        ]
        if found := collapses(AUC, methods):
            is_dated = [collapse.period for collapse in found] == [n_periods // 2]
            counts += 1, is_dated, any("s" in collapse.fell for collapse in found)
    return (counts / n_tables).tolist()


def collapses_table(n_tables: int) -> str:
    """Tabulate the rates of reported collapses, for tables of several sizes."""
    rows = []
    for n_periods, n_rows in ((4, 1300), (12, 1300), (12, 6000)):
        *alarms, (found, dated, blamed) = (
            collapse_rates(kept, n_periods, n_rows, n_tables) for kept in CHANGES.values()
        )
        rates = [*(rates[0] for rates in alarms), found, dated, blamed]
        rows.append([f"{n_rows:,} rows in {n_periods} periods", *(f"{rate:.1%}" for rate in rates)])
    header = ["Test rows", *CHANGES, "and is dated rightly", "and the steady score is blamed"]
    return table_text(header, rows)
