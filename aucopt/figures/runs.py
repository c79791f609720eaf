"""The figure that goes with each run."""

from aucopt.figures.histogram import Scored, run_histogram
from aucopt.figures.style import Image, png
from aucopt.records.record import Record
from aucopt.records.scores import Scores


def histogram(record: Record, parts: dict[str, Scores]) -> Image:
    aucs = {"train": record.train_auc, "test": record.test_auc}
    drawn = [
        Scored(
            f"{name}: {len(p.rows):,} rows, AUC {aucs[name]:.4f}",
            p.target.positive,
            p.scores,
            p.weights,
        )
        for name, p in parts.items()
    ]
    return png(run_histogram, f"{record.objective} on {record.dataset}", drawn, record.data.labels)
