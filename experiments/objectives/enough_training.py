"""Check that the networks' default early stopping leaves each loss enough steps on small tables.

    python -m experiments.objectives.enough_training

Writes results/enough_training.md.
"""

from typing import Any

import pandas as pd

import aucopt
from aucopt.report.numbers import fixed, signed
from experiments.common.pages import table_text, write_page
from experiments.study.catalogue import entries, load
from experiments.study.parts import PLAIN_STOPPING

SEEDS = 5
NETWORKS = ("network", "network_pairwise", "network_aucm")
# The networks' defaults were chosen with these tables in view, and without the others.
SEEN = ("abalone9-18", "ecoli3", "winequality-red-4", "hypothyroid")
SAMPLED = ("caravan", "lending_club", "penbased")
THINNED = ("wdbc", "ionosphere", "cells", "mlc_churn", "spambase")
MANY_LABELS = "yeast_functions"


def cases() -> dict[str, tuple[Any, dict[str, Any]]]:
    """Map each case's name to its table and to its further arguments of `compare`."""
    found: dict[str, tuple[Any, dict[str, Any]]] = {f"{name}*": (name, {}) for name in SEEN}
    for name in SAMPLED:
        found[name] = ({name: {"name": name, "max_rows": 1000}}, {})
    for name in THINNED:
        split = {"name": "holdout", "positive_share": 0.04}
        found[f"{name}, 4%"] = ({name: {"name": name, "max_rows": 1000}}, {"split": split})
    for entry in entries("many"):
        if entry.name == MANY_LABELS:
            found[entry.name] = (load(entry, 600), {})
    return found


def fit(table: Any, options: dict[str, Any], methods: dict[str, Any]) -> pd.DataFrame:
    """Return each method's mean test AUC, seconds and share of converged fits on one table."""
    study = aucopt.compare(
        table, methods, seeds=range(SEEDS), histogram=False, review=False, progress=False, **options
    )
    runs = study.runs().astype({"converged": float})
    return runs.groupby("objective")[["test_auc", "fit_seconds", "converged"]].mean()


def network_parts() -> list[str]:
    """Fit the networks under three ways of stopping, and return the page's tables."""
    ways: dict[str, dict[str, Any]] = {
        "default": {},
        "unstopped": {"patience": None},
        "plain": PLAIN_STOPPING,
    }
    methods = {
        f"{name} {way}": {"name": name, **settings}
        for name in NETWORKS
        for way, settings in ways.items()
    }
    results = {case: fit(*given, methods) for case, given in cases().items()}
    rows = []
    for case, result in results.items():
        rows.append([case])
        for name in NETWORKS:
            default, unstopped, plain = (result["test_auc"][f"{name} {way}"] for way in ways)
            gaps = (signed(auc - unstopped, fine=False) for auc in (default, plain))
            rows[-1] += [fixed(unstopped), *gaps]
    header = ["Table", *(title for name in NETWORKS for title in (name, "default", "plain"))]
    means = pd.concat(results).groupby("objective").mean()
    totals = [
        [name, fixed(mean.test_auc), f"{mean.fit_seconds:.2f}", f"{mean.converged:.0%}"]
        for name, mean in means.iterrows()
    ]
    plain_settings = ", ".join(f"{key}={value}" for key, value in PLAIN_STOPPING.items())
    return [
        "Under each objective's name is its AUC unstopped, with `patience=None`. Beside that is "
        f"the change with the default settings, and with plain early stopping: `{plain_settings}`.",
        table_text(header, rows),
        table_text(["Over all tables", "AUC", "Seconds a fit", "Converged"], totals),
    ]


def main() -> None:
    about = (
        f"Mean test AUC over {SEEDS} splits, with no tuning. The networks' defaults were chosen "
        "with the starred tables in view, and without the others. Those others are cut to at most "
        "1,000 rows, or 600 for yeast's 14 labels. Where a name says 4%, the "
        "training rows are thinned to that share of positives."
    )
    parts = [about, *network_parts()]
    write_page("enough_training.md", "Enough training on small tables", parts)


if __name__ == "__main__":
    main()
