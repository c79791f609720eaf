"""How often the report's tests call a difference between two equally good methods.

    python experiments/false_alarms.py

Each method fits a least-squares scorer to its own half of the features. The halves are equally
informative, so by symmetry the methods are equally good. Writes results/false_alarms.md.
"""

from typing import Any

import numpy as np
import pandas as pd
from pages import table_text, write_page
from scipy import stats

from aucopt import Table, roc_auc
from aucopt.data.splits import Holdout, KFold, Split
from aucopt.metrics.metric import FEWEST_UNITS, Metric
from aucopt.statistics.estimate import ALPHA, corrected_t_test
from aucopt.statistics.one_split import on_one_split

N_TABLES = 4000


def two_methods(X: Any, y: Any, split: Split) -> list[Any]:
    target = y[split.train] - y[split.train].mean()
    return [
        half[split.test] @ np.linalg.lstsq(half[split.train], target)[0] for half in np.hsplit(X, 2)
    ]


def false_alarm_rates(n_rows: int, share: float) -> dict[str, float]:
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) < share * n_rows
    table = Table(pd.DataFrame(), y, np.arange(n_rows), ("0", "1"))
    schemes = {
        "10 holdout splits": [Holdout()(table, seed) for seed in range(10)],
        "5 folds": [KFold(5, fold)(table, 0) for fold in range(5)],
    }
    p_values = []
    for _ in range(N_TABLES):
        X = rng.standard_normal((n_rows, 6)) + 0.5 * y[:, None]
        found = {}
        for name, splits in schemes.items():
            aucs = [[roc_auc(y[s.test], scores) for scores in two_methods(X, y, s)] for s in splits]
            gains = -np.diff(aucs).ravel()
            ratio = len(splits[0].test) / len(splits[0].train)
            found[f"Corrected t-test, {name}"] = corrected_t_test(gains, ratio).p_value
            found[f"Plain t-test (not used), {name}"] = stats.ttest_1samp(gains, 0).pvalue
        first = schemes["10 holdout splits"][0]
        ours, theirs = two_methods(X, y, first)
        test = on_one_split(Metric(), y[first.test], ours, None, None, theirs)
        found["DeLong, one split"] = test.p_value
        p_values.append(found)
    return (pd.DataFrame(p_values) < ALPHA).mean().sort_index().to_dict()


def small_test_set(count: int, grouped: bool, metric: Metric) -> str:
    """The rate with `count` groups of 20 rows, or `count` positives beside 200 negatives."""
    rng = np.random.default_rng(count)
    groups = np.arange(count).repeat(20) if grouped else None
    y = np.arange(20 * count) % 20 < 6 if grouped else np.arange(count + 200) < count
    p_values = []
    for _ in range(N_TABLES // 4):
        # Each method is stronger in some groups than in others.
        strength = 1.0 if groups is None else rng.normal(1, 0.7, (2, count))[:, groups]
        ours, theirs = rng.standard_normal((2, len(y))) + strength * y
        p_values.append(on_one_split(metric, y, ours, None, groups, theirs, fewest=2).p_value)
    rate = f"{np.mean(np.array(p_values) < ALPHA):.1%}"
    return rate if count >= FEWEST_UNITS else f"no verdict ({rate})"


def main() -> None:
    cases = {"300 rows, 30% positive": (300, 0.3), "2,000 rows, 5% positive": (2000, 0.05)}
    rates = pd.DataFrame({name: false_alarm_rates(*case) for name, case in cases.items()})
    rows = [[str(test), *(f"{rate:.1%}" for rate in row)] for test, row in rates.iterrows()]
    tests = {
        "Groups: group bootstrap": (True, Metric()),
        "Positives: DeLong": (False, Metric()),
        "Positives: bootstrap of partial AUC": (False, Metric("partial_auc")),
        "Positives: bootstrap of average precision": (False, Metric("average_precision")),
    }
    few = [
        [str(n), *(small_test_set(n, *test) for test in tests.values())]
        for n in (2, 3, 5, 10, 20, 40)
    ]

    def method(count: int) -> str:
        error = np.sqrt(ALPHA * (1 - ALPHA) / count)
        return f"The share of {count:,} tables with p < {ALPHA} (standard error {error:.1%})."

    parts = [
        method(N_TABLES),
        table_text(["Test", *cases], rows),
        "## One small test set",
        f"{method(N_TABLES // 4)} Below {FEWEST_UNITS} the report gives no verdict; the rate that "
        "its test would have had is in brackets.",
        table_text(["Groups or positives", *tests], few),
    ]
    write_page("false_alarms.md", "False alarms between equally good methods", parts)


if __name__ == "__main__":
    main()
