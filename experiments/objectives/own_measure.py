"""Check whether training for a metric beats logistic regression in it, on the training rows.

    python -m experiments.objectives.own_measure

Writes results/own_measure.md.
"""

from typing import Any

import aucopt
from aucopt.config.defaults import option, options
from aucopt.report.numbers import fixed, signed
from experiments.common.pages import table_text, write_page

METRICS: dict[str, Any] = {
    "average_precision": {"name": "average_precision"},
    "partial_auc": {"name": "partial_auc", "max_fpr": 0.3, "min_tpr": 0.5},
}
_OTHER_KINDS = ("within", "ordered", "event", "multi_class")


def two_class_tables() -> list[str]:
    """Return the names of the bundled tables that have two classes and no groups."""
    names = []
    for name in options("dataset"):
        if name in ("file", "synthetic", "iris_versicolor"):
            continue
        settings = option("dataset", name)
        if not any(settings.get(role) for role in _OTHER_KINDS):
            names.append(name)
    return names


def main() -> None:
    tables = {name: {"name": name, "max_rows": 5000} for name in two_class_tables()}
    parts = ["Every bundled table of two classes, on up to 5,000 rows, with no tuning."]
    for objective, metric in METRICS.items():
        methods = ["logistic", "logistic_unpenalised", objective]
        runs = aucopt.compare(tables, methods, metric=metric, split="none", seeds=[0]).runs()
        figures = runs.pivot(index="dataset", columns="objective", values="train_metric")
        usual = figures[methods[:2]].max(axis=1)
        gains = figures[objective] - usual
        rows = [[name, fixed(usual[name]), signed(gain)] for name, gain in gains.items()]
        parts += [
            f"## {objective}",
            f"Ahead on {(gains > 0).sum()} of {len(gains)} tables, by a median of "
            f"{signed(gains.median())}, over the better of logistic and logistic_unpenalised.",
            table_text(["Table", "Logistic regression", "Gain on the training rows"], rows),
        ]
    write_page("own_measure.md", "Training for the measure itself", parts)


if __name__ == "__main__":
    main()
