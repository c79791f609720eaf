"""The figure that goes with each run."""

from aucopt.metrics.scored import Scores
from aucopt.records.record import Record


def histogram(record: Record, parts: dict[str, Scores]) -> tuple[bytes, list[str]]:
    # Imported late: a resumed sweep draws nothing.
    from aucopt.figures.histogram import (
        OWN_AND_OTHERS,
        Scored,
        of_each_class,
        ridges,
        run_histogram,
    )
    from aucopt.figures.style import png

    title, data = f"{record.objective} on {record.dataset}", record.data
    labels = {
        name: f"{name}: {len(part.rows):,} rows, {data.kind.title} {record.figure('auc', name):.4f}"
        for name, part in parts.items()
    }
    if data.outputs:
        name, last = [*parts.items()][-1]
        axis = f"{name} scores of {record.objective}"
        return png(ridges, of_each_class(last, data.outputs), OWN_AND_OTHERS, axis)
    if not data.kind.has_roc_curve:
        from aucopt.figures.profiles import Drawn, profile

        lines = [Drawn(labels[name], k, part) for k, (name, part) in enumerate(parts.items())]
        return png(profile, lines, data, title)
    drawn = [Scored(labels[k], p.target.positive, p.scores, p.weights) for k, p in parts.items()]
    return png(run_histogram, title, drawn, data.labels)
