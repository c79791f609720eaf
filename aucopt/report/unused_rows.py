"""The sentences on the rows that neither train nor test."""

from aucopt.analysis.comparison import Comparison
from aucopt.core.grouping import grouped
from aucopt.records.record import Record
from aucopt.report.numbers import joined
from aucopt.report.titles import dataset_name

# The finding speaks of unused rows if they are more than this share of a table.
_NOTABLE_SHARE = 0.01


def count_unused_rows(record: Record) -> int:
    """Count the rows that are in neither part of a run's split."""
    split = record.split
    # Scores that were made elsewhere need not list their training rows, and a final model or an
    # existing score may use one part alone.
    if record.config["split"]["name"] == "given" or not (split.n_train and split.n_test):
        return 0
    return record.data.rows - split.n_train - split.n_test


def why_rows_are_unused(record: Record) -> str:
    """Return clauses with the possible reasons why some rows are neither trained on nor tested."""
    split_settings = record.config["split"]
    reasons = []
    if record.data.has_missing_scores:
        reasons.append("they would be tested, but lack an existing score")
    if record.split.n_linked:
        reason = "they belong with a row of the other part"
        if "returning" in split_settings:
            reason += " (split.returning=true lets a group train early and be tested later)"
        reasons.append(reason)
    if split_settings.get("positive_share"):
        reasons.append("training was thinned")
    if split_settings.get("train_rows"):
        reasons.append("train_rows leaves them out")
    if "splitter" in split_settings or not reasons:
        reasons.append("the split leaves them out")
    return ", or ".join(reasons)


def notes_on_unused_rows(comparisons: list[Comparison]) -> list[str]:
    """Say how many rows neither train nor test, and why, where that is over 1% of a table."""
    notable = []
    for comparison in comparisons:
        record = comparison.panel.first
        if count_unused_rows(record) > _NOTABLE_SHARE * record.data.rows:
            notable.append(comparison.panel)
    sentences = []
    for panels in grouped(notable, lambda panel: why_rows_are_unused(panel.first)):
        record = max((panel.first for panel in panels), key=count_unused_rows)
        count = f"{count_unused_rows(record):,} of {record.data.rows:,} rows"
        if len(comparisons) > 1:
            names = joined(list(dict.fromkeys(map(dataset_name, panels))), 5)
            count = f"On {names}, {'up to ' if len(panels) > 1 else ''}{count}"
        sentences.append(f"{count} neither train nor test: {why_rows_are_unused(record)}.")
    return sentences
