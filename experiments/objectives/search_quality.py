"""Measure how high a training AUC `auc_search` reaches, against known targets and other methods.

    python -m experiments.objectives.search_quality

Run experiment=suite first. Writes results/search_quality.md.
"""

from aucopt import AUCSearch, load_study, roc_auc
from aucopt.data.datasets.bundled import load_bundled, load_credit
from aucopt.data.features.learning import Features
from aucopt.data.splits.splitters import NoSplit, Reference
from experiments.common.pages import table_text, write_page
from experiments.common.paths import RESULTS

SEEDS = range(10)


def reference_table() -> str:
    """Tabulate the training AUC of `auc_search` over ten seeds, against a target for each table."""
    rows = []
    for name, table, splitter, target in (
        ("iris", load_bundled("iris"), NoSplit(), 0.8330),
        ("credit", load_credit(), Reference(), 0.7643),
        ("credit_full", load_credit(True), Reference(), 0.7811),
    ):
        train = splitter(table, 0).train
        X = Features().fit(table, train).transform(table.features_of(train))
        y = table.positive[train]
        aucs = [roc_auc(y, AUCSearch(random_state=s).fit(X, y).decision_function(X)) for s in SEEDS]
        figures = [f"{auc:.5f}" for auc in (aucs[0], min(aucs), max(aucs))]
        reached = f"{sum(auc >= target for auc in aucs)} of {len(aucs)}"
        rows.append([name, f"{target:.4f}", *figures, reached])
    return table_text(["Set-up", "Target", "Seed 0", "Worst", "Best", "Seeds on target"], rows)


def suite_table() -> str:
    """Tabulate how often `auc_search` matches each linear method's training AUC in the suite."""
    runs = load_study(RESULTS / "suite").runs()
    aucs = runs.pivot(index=["dataset", "seed"], columns="objective", values="train_auc")
    rivals = aucs.drop(columns=["auc_search", "boosting"])
    rivals["all of these at once"] = rivals.max(axis=1)
    held = rivals.le(aucs["auc_search"] + 1e-12, axis=0).sum()
    rows = [[str(name), f"{count} of {len(aucs)}"] for name, count in held.items()]
    return table_text(["Linear objective", "Splits on which auc_search is at least as high"], rows)


def main() -> None:
    parts = [reference_table(), "In the suite:", suite_table()]
    write_page("search_quality.md", "Training AUC of auc_search", parts)


if __name__ == "__main__":
    main()
