"""Which figures a report shows, and the arrays behind each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats
from aucopt.figures import comparison as draw
from aucopt.figures.histogram import Scored, histogram_grid
from aucopt.figures.style import png
from aucopt.records.files import original_cell
from aucopt.records.identity import digest
from aucopt.records.record import ROC_GRID, read_scores
from aucopt.records.store import DAMAGED
from aucopt.report.comparison import Comparison, Row
from aucopt.report.ranking import Ranking
from aucopt.report.study import Flat, grouped, labels_for

MOST_SERIES = 12
_MOST_DIFFERENCES = 40
_MOST_FEATURES = 12


@dataclass(frozen=True)
class Chart:
    name: str
    caption: str
    image: bytes


def _leading(comparison: Comparison, most: int) -> tuple[list[Row], str]:
    """The best rows and the baseline, and a remark if that is not all of them."""
    others = [row for row in comparison.rows if not row.is_baseline]
    kept = {id(row) for row in others[: most - (comparison.baseline is not None)]}
    rows = [row for row in comparison.rows if row.is_baseline or id(row) in kept]
    total = len(comparison.rows)
    return rows, f" Only the leading {len(rows)} of {total} are drawn." * (len(rows) < total)


def difference_chart(comparison: Comparison) -> Iterator[Chart]:
    rows, remark = _leading(comparison, _MOST_DIFFERENCES)
    tested = {
        row.label: (found.estimate, found.low, found.high, row.verdict in ("better", "worse"))
        for row in rows
        if (found := row.difference)
    }
    if tested and comparison.baseline:
        caption = (
            "Paired differences from the baseline, with 95% intervals. A filled point is "
            f"significant after Holm's adjustment.{remark}"
        )
        yield Chart(
            "differences", caption, png(draw.differences, tested, comparison.baseline.label)
        )


def detail_charts(comparison: Comparison) -> Iterator[Chart]:
    rows, remark = _leading(comparison, MOST_SERIES)
    rows.sort(key=lambda row: comparison.panel.methods.index(row.method))  # Steady colours.
    part = comparison.part
    if histograms := _histograms(rows, part):
        labels = comparison.panel.first.data["labels"]
        caption = f"Scores of the {part} rows in each objective's first split.{remark}"
        yield Chart("histograms", caption, png(histogram_grid, histograms, labels))
    curves = {
        row.label: np.mean([run.record.roc for run in row.by_split.values()], axis=0)
        for row in rows
    }
    caption = f"ROC curves of the {part} rows, averaged over splits at each false-positive rate."
    yield Chart("roc", caption + remark, png(draw.roc_curves, ROC_GRID, curves))
    points = {row.label: (row.seconds, row.mean(f"{part}_auc")) for row in rows}
    caption = f"Mean {part} AUC against the time of one fit, without tuning.{remark}"
    yield Chart("time", caption, png(draw.auc_against_time, points, part))
    vectors = {row.label: v for row in rows if (v := _unit_coefficients(row)) is not None}
    if vectors:
        frame = pd.DataFrame(vectors)
        frame = frame.loc[frame.abs().max(axis=1).nlargest(_MOST_FEATURES).index]
        caption = (
            "The largest coefficients of the standardised features. Each model's vector is scaled "
            f"to length 1, then averaged over splits.{remark}"
        )
        columns = {str(label): column.to_numpy() for label, column in frame.items()}
        image = png(draw.coefficients, list(frame.index), columns, list(curves))
        yield Chart("coefficients", caption, image)


def _histograms(rows: list[Row], part: str) -> list[Scored]:
    drawn = []
    for row in rows:
        try:
            scored = read_scores(row.method.runs[0].folder)[part]
        except DAMAGED:
            continue
        if scored.positive.any() and not scored.positive.all() and np.isfinite(scored.scores).all():
            drawn.append(Scored(row.label, scored.positive, scored.scores, scored.weights))
    return drawn


def _unit_coefficients(row: Row) -> pd.Series | None:
    vectors = []
    for run in row.by_split.values():
        try:
            table = pd.read_csv(
                run.folder / "coefficients.csv", dtype={"feature": str}, na_filter=False
            )
            vector = table.groupby("feature", sort=False)["coefficient"].sum().astype(float)
        except DAMAGED:
            continue
        vectors.append(vector / (np.linalg.norm(vector) or 1.0))
    if not vectors:
        return None
    return pd.concat(vectors, axis=1).fillna(0).mean(axis=1).rename(index=original_cell)


def _number(value: object) -> float | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if is_number else None  # type: ignore[arg-type]


def setting_charts(comparisons: list[Comparison]) -> Iterator[Chart]:
    """AUC against each numeric setting that was swept, for each dataset."""
    for same in grouped(comparisons, lambda c: c.panel.first.data_fingerprint):
        entries = [(c.panel.settings | r.method.settings, r) for c in same for r in c.rows]
        for key in dict.fromkeys(key for flat, _ in entries for key in flat):
            curves, levels = _curves(entries, key)
            if curves:
                dataset = same[0].panel.first.dataset
                caption = f"Mean AUC and median fit time against {key}, on {dataset}."
                if levels:
                    caption += " Dotted lines are objectives without that setting."
                yield Chart("setting", caption, png(draw.against_setting, key, curves, levels))


def _curves(
    entries: list[tuple[Flat, Row]], key: str
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    if len({_number(flat.get(key)) for flat, _ in entries} - {None}) < 2:
        return {}, {}

    def others(flat: Flat) -> Flat:
        return {name: value for name, value in flat.items() if name != key}

    def point(setting: float, row: Row) -> list[float]:
        return [setting, row.mean("test_auc"), row.mean("train_auc"), max(row.seconds, 1e-6)]

    series = grouped(entries, lambda entry: digest(others(entry[0])))
    labels = labels_for([others(group[0][0]) for group in series], "objective")
    curves, levels = {}, {}
    for label, group in sorted(zip(labels, series, strict=True), key=lambda item: item[0]):
        points = [point(x, row) for flat, row in group if (x := _number(flat.get(key))) is not None]
        if len(points) > 1:
            curves[label] = np.array(sorted(points))
        elif key not in group[0][0]:
            levels[label] = np.array(point(math.nan, group[0][1]))
    return dict(list(curves.items())[:MOST_SERIES]), dict(list(levels.items())[:4])


def rank_chart(ranking: Ranking) -> Chart:
    shown = min(len(ranking.labels), _MOST_DIFFERENCES)
    ranks = dict(zip(ranking.labels[:shown], ranking.mean_ranks.tolist(), strict=False))
    cliques = [(a, min(b, shown - 1)) for a, b in ranking.cliques() if a < shown - 1]
    caption = (
        f"Critical-difference diagram of {ranking.part} AUC. A bar joins objectives of which no "
        "two can be told apart."
    )
    return Chart(f"ranks-{ranking.part}", caption, png(draw.critical_difference, ranks, cliques))
