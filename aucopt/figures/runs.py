"""The figure that goes with each run."""

from aucopt.records.record import Record
from aucopt.records.scores import Scores


def histogram(record: Record, parts: dict[str, Scores]) -> tuple[bytes, list[str]]:
    # Imported late: a resumed sweep draws nothing.
    from aucopt.figures.histogram import Scored, run_histogram
    from aucopt.figures.style import png

    drawn = []
    for name, part in parts.items():
        title = f"{name}: {len(part.rows):,} rows, AUC {record.figure('auc', name):.4f}"
        drawn.append(Scored(title, part.target.positive, part.scores, part.weights))
    return png(run_histogram, f"{record.objective} on {record.dataset}", drawn, record.data.labels)
