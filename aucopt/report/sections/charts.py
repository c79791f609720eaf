"""The charts that compare a study's methods: their captions, and the arrays that they draw."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from aucopt.analysis.across_datasets import Ranking
from aucopt.analysis.comparison import Comparison, Row
from aucopt.core.errors import InputError
from aucopt.core.files import original_cell
from aucopt.figures.curves import Series, curves
from aucopt.figures.histogram import OWN_AND_OTHERS, Scored, of_each_class, ridges
from aucopt.figures.profiles import Drawn, profile
from aucopt.figures.rows import Mark, coefficients, critical_difference, intervals
from aucopt.metrics.metric import Metric
from aucopt.metrics.scored import Scores
from aucopt.records.run import Run
from aucopt.report.document import Chart
from aucopt.report.numbers import joined
from aucopt.report.palette import Palette
from aucopt.report.wording import DETECTED, discounted
from aucopt.statistics.estimate import Estimate

MOST_SERIES = 16
# More lines or marks than this in one place hide each other.
MOST_OVERLAID = 4
_MOST_ROWS = 40
_MOST_FEATURES = 10
# A file beside a sound record may still be damaged; its method is then left out of the figure.
_UNREADABLE = (InputError, KeyError, ValueError, TypeError, csv.Error)


def leading(
    comparison: Comparison, most: int, among: list[Row] | None = None
) -> tuple[list[Row], str]:
    """Choose the baseline and the best other methods for a chart, at most `most` in all.

    Also returns a sentence for the caption, which is empty if no method is left out.
    """
    if among is None:
        among = comparison.rows
    has_baseline = comparison.baseline in among
    others = [row for row in among if not row.is_baseline]
    best = others[: most - 1] if has_baseline else others[:most]
    rows = [row for row in among if row.is_baseline or row in best]
    if len(rows) == len(among):
        return rows, ""
    if has_baseline:
        return rows, f" Shown are the baseline and the best {len(best)} of {len(others)} others."
    return rows, f" Shown are the best {len(best)} of {len(among)} methods."


def if_several_splits(comparison: Comparison, words: str) -> str:
    """Return some words for a caption if the methods ran on several splits, and otherwise ""."""
    return words if comparison.n_splits > 1 else ""


def chance_guide(metric: Metric) -> dict[str, float]:
    """Return a chart's guide line at 0.5, if that is what random scores get under a metric."""
    return {"chance": 0.5} if metric.chance(0.1) == 0.5 else {}


def mark(label: str, look: int, gain: Estimate, verdict: str) -> Mark:
    """Turn a tested difference into a point to draw, which is filled if it is significant."""
    return Mark(label, look, gain.estimate, gain.low, gain.high, verdict in DETECTED)


def interval_chart(name: str, what: str, marks: list[Mark], axis: str, margin: float) -> Chart:
    """Make a forest plot of differences, whose caption starts with the words `what`."""
    caption = (
        f"{what}, with 95% intervals. A filled point is significant after Holm's adjustment; the "
        f"grey band is ±{margin:g}."
    )
    return Chart(name, caption, intervals, (marks, axis, margin))


def difference_chart(comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    """Yield the chart of each method's difference from the baseline on one dataset, if tested."""
    rows, remark = leading(comparison, _MOST_ROWS)
    marks = []
    for row in rows:
        if row.difference:
            verdict = discounted(row.verdict, row.reference_flaw)
            marks.append(mark(row.label, palette[row.label], row.difference, verdict))
    if marks and comparison.baseline:
        references = {row.reference for row in rows if row.reference}
        whose = comparison.baseline.label if len(references) == 1 else "its baseline"
        axis = f"test {comparison.metric.short_title} minus {whose}'s"
        what = f"{remark} Paired differences from the baseline".strip()
        yield interval_chart("differences", what, marks, axis, comparison.margin)


def ranking_charts(ranking: Ranking, comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    """Yield the charts of the methods' typical gains, and of their mean ranks, across datasets."""
    labels = ranking.labels[:_MOST_ROWS]
    measure = f"{ranking.part} {comparison.metric.short_title}"
    if ranking.baseline is not None and ranking.part == "test":
        marks = []
        for index, label in enumerate(labels):
            if gain := ranking.gains[index]:
                marks.append(mark(label, palette[label], gain, ranking.verdict(index)))
        axis = f"{measure} minus {ranking.labels[ranking.baseline]}'s"
        what = "Typical differences from the baseline across datasets"
        yield interval_chart("gains", what, marks, axis, comparison.margin)

    ranks = [
        Mark(label, palette[label], ranking.mean_ranks[index]) for index, label in enumerate(labels)
    ]
    last_shown = len(labels) - 1
    cliques = [
        (first, min(last, last_shown)) for first, last in ranking.cliques() if first < last_shown
    ]
    caption = (
        f"Critical-difference diagram of {measure}. A bar joins methods of which no two can be "
        "told apart, with Holm's adjustment over all pairs, which is stricter than the table's."
    )
    yield Chart(f"ranks-{ranking.part}", caption, critical_difference, (ranks, cliques))


def detail_charts(comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    """Yield one dataset's charts of scores, fit times, the solvers' progress and coefficients."""
    if comparison.panel.kind.has_roc_curve:
        yield from _histogram_chart(comparison)
    elif comparison.panel.kind.has_many_scores:
        yield from _class_histogram_charts(comparison)
    else:
        yield from _profile_charts(comparison, palette)
    yield from _time_chart(comparison, palette)
    yield from _trace_charts(comparison, palette)
    yield from _coefficient_chart(comparison, palette)


def _read_first_scores(rows: list[Row], part: str) -> dict[str, Scores]:
    """Read the scores of each method's first run, by label. Damaged files are skipped."""
    found = {}
    for row in rows:
        with suppress(*_UNREADABLE):
            found[row.label] = row.runs[0].scores()[part]
    return found


def _describe_rows_shown(comparison: Comparison) -> str:
    return f"the {comparison.part} rows{if_several_splits(comparison, ' of the first split')}"


def _histogram_chart(comparison: Comparison) -> Iterator[Chart]:
    """Yield the chart of each method's scores for the positive and the negative rows."""
    rows, remark = leading(comparison, MOST_SERIES)
    drawn = [
        Scored(label, scored.target.positive, scored.scores, scored.weights)
        for label, scored in _read_first_scores(rows, comparison.part).items()
    ]
    if drawn:
        caption = f"Scores of {_describe_rows_shown(comparison)}, each on its own axis.{remark}"
        yield Chart("histograms", caption, ridges, (drawn, comparison.panel.first.data.labels))


def _class_histogram_charts(comparison: Comparison) -> Iterator[Chart]:
    """Yield a chart of the scores for each class, for the baseline and the best other method."""
    names = comparison.panel.first.data.outputs
    shown = _describe_rows_shown(comparison)
    rows, _ = leading(comparison, 2)
    for label, scored in _read_first_scores(rows, comparison.part).items():
        drawn = of_each_class(scored, names)
        caption = f"Scores of {shown} under {label}, for each on its own axis."
        if len(drawn) < len(names):
            caption += f" Shown are {len(drawn)} of {len(names):,}, from the best to the worst."
        yield Chart("histograms", caption, ridges, (drawn, OWN_AND_OTHERS), about=label)


def _profile_charts(comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    """Yield the charts of how the scores relate to a grouped, ordered or censored target."""
    kind, data = comparison.panel.kind, comparison.panel.first.data
    shown = _describe_rows_shown(comparison)
    has_survival_curves = kind.target == "censored" and not kind.is_within
    rows, remark = leading(comparison, 2 if has_survival_curves else MOST_OVERLAID)
    drawn = [
        Drawn(label, palette[label], scored)
        for label, scored in _read_first_scores(rows, comparison.part).items()
    ]
    if has_survival_curves:
        for method in drawn:
            caption = (
                f"Kaplan-Meier curves of {shown}, by quarter of the score of {method.label}. The "
                "further apart, the better it ranks."
            )
            yield Chart("survival", caption, profile, ([method], data), about=method.label)
    elif drawn and kind.is_within:
        caption = f"How the {kind.title} is spread over the groups, among {shown}.{remark}"
        yield Chart("groups", caption, profile, (drawn, data))
    elif drawn:
        caption = f"The median and quartiles of the scores of {shown}, by their target.{remark}"
        yield Chart("grades", caption, profile, (drawn, data))


def _time_chart(comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    """Yield the chart of each fitted method's metric against the time of one fit."""
    part, metric = comparison.part, comparison.metric
    rows, remark = leading(comparison, MOST_SERIES)
    points = [
        Series(row.label, palette[row.label], [row.seconds], [row.mean(metric, part)])
        for row in rows
        if row.seconds
    ]
    if points:
        caption = f"The {part} {metric.title} against the time of one fit, without tuning.{remark}"
        axes = ("seconds for one fit", f"{part} {metric.short_title}")
        yield Chart("time", caption, curves, (points, *axes), {"log": "x"})


def _trace_charts(comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    """Yield charts of the training and test AUC at each step of the solvers, if runs traced it."""
    rows, remark = leading(comparison, MOST_SERIES)
    which_split = if_several_splits(comparison, ", on the first split")
    parts = ["train", "test"] if comparison.part == "test" else ["train"]
    for part in parts:
        traces = [_read_trace(row, part, palette[row.label]) for row in rows]
        lines = [trace for trace in traces if trace]
        if lines:
            measure = f"{part} {comparison.panel.kind.title}"
            caption = f"The {measure} at each step of the solvers{which_split}.{remark}"
            yield Chart(f"trace-{part}", caption, curves, (lines, "seconds", measure), {"log": "x"})


def _read_csv(run: Run, name: str) -> list[dict[str, str]]:
    """Read one of a run's small CSV files. pandas would take ten times as long over each."""
    return list(csv.DictReader(io.StringIO(run.read(name).decode(), newline="")))


def _read_trace(row: Row, part: str, look: int) -> Series | None:
    """Read the AUC at each solver step of a method's first run, or None if it is not stored."""
    run = row.runs[0]
    if not run.record.config.get("trace_auc"):
        return None
    column = f"{part}_auc"
    try:
        steps = [step for step in _read_csv(run, "trace.csv") if step[column]]
        seconds, aucs = np.array([[step["seconds"], step[column]] for step in steps], float).T
    except _UNREADABLE:
        return None
    return Series(row.label, look, seconds.clip(1e-5), aucs)


def _mean_unit_coefficients(row: Row) -> dict[str, float]:
    """Scale each run's coefficients to a vector of length 1, and average them by feature."""
    vectors = []
    for run in row.runs:
        with suppress(*_UNREADABLE):
            lines = _read_csv(run, "coefficients.csv")
            values = np.array([line["coefficient"] for line in lines], float)
            names = [line["feature"] for line in lines]
            vectors.append((names, values / (np.linalg.norm(values) or 1.0)))
    mean: dict[str, float] = {}
    for names, values in vectors:
        for name, value in zip(names, values, strict=True):
            mean[name] = mean.get(name, 0.0) + value / len(vectors)
    return mean


def _features_to_compare(rows: list[Row]) -> str | None:
    """Choose the feature encoding whose coefficients are charted: standard, or the commonest."""
    counts = Counter(row.method.features for row in rows if not row.runs[0].record.no_model_reason)
    if "standard" in counts:
        return "standard"
    return counts.most_common(1)[0][0] if counts else ""


def _coefficient_chart(comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    """Yield the chart of the largest coefficients of the linear models that share an encoding."""
    rows, remark = leading(comparison, MOST_SERIES)
    features = _features_to_compare(rows)
    vectors = {}
    largest: dict[str, float] = {}
    for row in rows:
        vector = _mean_unit_coefficients(row) if row.method.features == features else {}
        if vector:
            vectors[row.label] = vector
        for name, value in vector.items():
            largest[name] = max(largest.get(name, 0.0), abs(value))
    if not vectors:
        return
    names = sorted(largest, key=lambda name: -largest[name])[:_MOST_FEATURES]
    shown = {
        label: (palette[label], [vector.get(name, 0.0) for name in names])
        for label, vector in vectors.items()
    }
    caption = (
        f"The largest coefficients of the linear models on {features} features. Each model's "
        f"vector is scaled to length 1{if_several_splits(comparison, ', then averaged')}.{remark}"
    )
    if others := [row.label for row in rows if row.label not in vectors]:
        caption += f" Not shown, having no such coefficients: {joined(others, 12)}."
    labels = [original_cell(name) for name in names]
    yield Chart("coefficients", caption, coefficients, (labels, shown))
