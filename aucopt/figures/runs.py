"""The figure of a run's scores, which is stored in the run's folder."""

from aucopt.metrics.scored import Scores
from aucopt.records.record import Record


def histogram(record: Record, parts: dict[str, Scores]) -> tuple[bytes, list[str]]:
    """Draw the figure of one run's scores that suits its kind of target.

    Returns the bytes of a PNG image, and any warnings for the user.
    """
    # These are imported late, because a resumed sweep draws nothing.
    from aucopt.figures.histogram import (
        OWN_AND_OTHERS,
        Scored,
        of_each_class,
        ridges,
        run_histogram,
    )
    from aucopt.figures.style import png

    data = record.data
    title = f"{record.objective} on {record.dataset}"
    labels = {
        name: f"{name}: {len(part.rows):,} rows, {data.kind.title} {record.figure('auc', name):.4f}"
        for name, part in parts.items()
    }
    if data.outputs:
        name, last = list(parts.items())[-1]
        axis = f"{name} scores of {record.objective}"
        return png(ridges, of_each_class(last, data.outputs), OWN_AND_OTHERS, axis)
    if not data.kind.has_roc_curve:
        from aucopt.figures.profiles import Drawn, profile

        lines = [Drawn(labels[name], look, parts[name]) for look, name in enumerate(parts)]
        return png(profile, lines, data, title)
    drawn = [Scored.of(labels[name], part) for name, part in parts.items()]
    return png(run_histogram, title, drawn, data.labels)
