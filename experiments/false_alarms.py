"""How often the report's tests call a difference between two equally good methods.

    python experiments/false_alarms.py

Each method fits a least-squares scorer to its own half of the features. The halves are equally
informative, so by symmetry the methods are equally good. Writes results/false_alarms.md.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from aucopt import Table, delong_test, roc_auc
from aucopt.data.splits import Holdout, KFold, Split
from aucopt.report.statistics import ALPHA, corrected_t_test
from aucopt.report.tables import TextTable


def two_methods(X: Any, y: Any, split: Split) -> list[Any]:
    target = y[split.train] - y[split.train].mean()
    return [
        half[split.test] @ np.linalg.lstsq(half[split.train], target)[0] for half in np.hsplit(X, 2)
    ]


def false_alarm_rates(n_tables: int, n_rows: int, share: float) -> dict[str, float]:
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) < share * n_rows
    table = Table(pd.DataFrame(), y, np.arange(n_rows), ("0", "1"))
    schemes = {
        "10 holdout splits": [Holdout()(table, seed) for seed in range(10)],
        "5 folds": [KFold(5, fold)(table, 0) for fold in range(5)],
    }
    p_values = []
    for _ in range(n_tables):
        X = rng.standard_normal((n_rows, 6)) + 0.5 * y[:, None]
        found = {}
        for name, splits in schemes.items():
            aucs = [[roc_auc(y[s.test], scores) for scores in two_methods(X, y, s)] for s in splits]
            gains = -np.diff(aucs).ravel()
            ratio = len(splits[0].test) / len(splits[0].train)
            found[f"Corrected t-test, {name}"] = corrected_t_test(gains, ratio).p_value
            found[f"Plain t-test (not used), {name}"] = stats.ttest_1samp(gains, 0).pvalue
        first = schemes["10 holdout splits"][0]
        found["DeLong, one split"] = delong_test(y[first.test], *two_methods(X, y, first)).p_value
        p_values.append(found)
    return (pd.DataFrame(p_values) < ALPHA).mean().sort_index().to_dict()


def main() -> None:
    n_tables = 4000
    cases = {"300 rows, 30% positive": (300, 0.3), "2,000 rows, 5% positive": (2000, 0.05)}
    rates = pd.DataFrame({name: false_alarm_rates(n_tables, *case) for name, case in cases.items()})
    rows = [[str(test), *(f"{rate:.1%}" for rate in row)] for test, row in rates.iterrows()]
    error = np.sqrt(ALPHA * (1 - ALPHA) / n_tables)
    text = (
        "# False alarms between equally good methods\n\n"
        f"The share of {n_tables:,} simulated tables with p < {ALPHA}; a rate near that has a "
        f"standard error of {error:.1%}.\nWritten by `python experiments/false_alarms.py`.\n\n"
        f"{TextTable(['Test', *cases], rows).markdown()}\n"
    )
    (Path(__file__).parents[1] / "results" / "false_alarms.md").write_text(text, encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
