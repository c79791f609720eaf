"""The charts that compare a study's methods: their captions, and the arrays that they draw."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from aucopt.analysis.across_datasets import Ranking
from aucopt.analysis.comparison import Comparison, Row
from aucopt.core.errors import InputError
from aucopt.core.files import original_cell
from aucopt.core.grouping import grouped
from aucopt.figures.curves import Series, curves
from aucopt.figures.histogram import OWN_AND_OTHERS, Scored, of_each_class, ridges
from aucopt.figures.profiles import Drawn, profile
from aucopt.figures.rows import Mark, coefficients, critical_difference, heading, intervals
from aucopt.metrics.metric import Metric
from aucopt.metrics.scored import Scores
from aucopt.records.run import Run
from aucopt.report.document import Chart
from aucopt.report.numbers import joined
from aucopt.report.palette import Palette
from aucopt.report.references import reference_label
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
    """Choose the methods for a chart: the baseline, the user's own, and then the best others.

    There are `most` in all, unless the user's own need more room. Also returns a sentence for the
    caption, which is empty if no method is left out.
    """
    if among is None:
        among = comparison.rows
    baseline = [row for row in among if row.is_baseline]
    others = [row for row in among if not row.is_baseline]
    # Of each of the user's own objectives, the best setting is always shown.
    by_objective = grouped(others, lambda row: row.method.name)
    own = [same[0] for same in by_objective if same[0].method.is_users_own][: MOST_SERIES - 1]
    room = max(most - len(baseline) - len(own), 0)
    best = [row for row in others if row not in own][:room]
    rows = [row for row in among if row in (*baseline, *own, *best)]
    if len(rows) == len(among):
        return rows, ""
    shown = ["the baseline"] if baseline else []
    shown += [row.label for row in own]
    if best:
        noun = "others" if shown else "methods"
        count = f" {len(best)}" if len(best) > 1 else ""
        shown.append(f"the best{count} of {len(others) - len(own)} {noun}")
    return rows, f" The figure shows {joined(shown)}."


def if_several_splits(comparison: Comparison, words: str) -> str:
    """Return `words`, for use in a caption, if the methods ran on several splits, or else ""."""
    return words if comparison.n_splits > 1 else ""


def chance_guide(metric: Metric) -> dict[str, float]:
    """Return a chart's guide line, ``{"chance": 0.5}``, if random scores get 0.5, or else {}."""
    return {"chance": 0.5} if metric.chance(0.1) == 0.5 else {}


def mark(label: str, look: int, gain: Estimate, verdict: str) -> Mark:
    """Turn a tested difference into a point to draw, which is filled if it is significant."""
    return Mark(label, look, gain.estimate, gain.low, gain.high, verdict in DETECTED)


def interval_chart(
    name: str, what: str, gains: list[tuple[str, Mark]], measure: str, margin: float
) -> Chart:
    """Make a forest plot of differences in a measure, whose caption starts with the words `what`.

    `gains` pairs each point with the label of the method that it is compared with. The axis names
    that method, or else a heading above each group of points does.
    """
    groups = grouped(gains, lambda gain: gain[0])
    marks = []
    for group in groups:
        if len(groups) > 1:
            marks.append(heading(f"against {group[0][0]}"))
        marks += [point for _, point in group]
    axis = f"gain in {measure}" if len(groups) > 1 else f"{measure} minus {gains[0][0]}'s"
    points = [point for _, point in gains]
    caption = f"{what}{with_intervals(points)}.{note_on_filling(points)}"
    ends = [0, *(end for point in points for end in (point.low, point.estimate, point.high))]
    lowest, highest = np.nanmin(ends), np.nanmax(ends)
    if margin < (highest - lowest) / 200:  # The band would hide behind the line at zero.
        margin = 0.0
    elif margin > max(-lowest, highest):
        caption += f" The whole figure lies within the margin of ±{margin:g}, and so is grey."
    else:
        caption += f" Grey marks the margin of ±{margin:g}."
    return Chart(name, caption, intervals, (marks, axis, margin))


def with_intervals(drawn: Iterable[Mark | Series]) -> str:
    """Return the words ", with 95% intervals" for a caption, or "" if the chart shows none."""
    has_any = any(item.low is not None and not np.isnan(item.low).all() for item in drawn)
    return ", with 95% intervals" if has_any else ""


def note_on_filling(gains: Iterable[Mark]) -> str:
    """Return a caption's sentence on which of a chart's points are significant."""
    if any(gain.filled for gain in gains):
        return " A filled point is significant after Holm's adjustment."
    return " No point is significant after Holm's adjustment."


def difference_chart(comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    """Yield the chart of each method's difference from the baseline on one dataset, if tested."""
    rows, remark = leading(comparison, _MOST_ROWS)
    gains = []
    for row in rows:
        if row.difference:
            verdict = discounted(row.verdict, row.reference_flaw)
            point = mark(row.label, palette[row.label], row.difference, verdict)
            gains.append((reference_label(row), point))
    if gains:
        what = f"{remark} Paired differences on the same splits".strip()
        measure = f"test {comparison.metric.short_title}"
        yield interval_chart("differences", what, gains, measure, comparison.margin)


def ranking_charts(ranking: Ranking, comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    """Yield the charts of the methods' typical gains, and of their mean ranks, across datasets."""
    labels = ranking.labels[:_MOST_ROWS]
    measure = f"test {comparison.metric.short_title}"
    gains = []
    for index, label in enumerate(labels):
        gain, reference = ranking.gains[index], ranking.references[index]
        if gain and reference is not None:
            point = mark(label, palette[label], gain, ranking.verdict(index))
            gains.append((ranking.labels[reference], point))
    if gains:
        what = "Typical differences across datasets"
        yield interval_chart("gains", what, gains, measure, comparison.margin)

    ranks = [
        Mark(label, palette[label], ranking.mean_ranks[index]) for index, label in enumerate(labels)
    ]
    last_shown = len(labels) - 1
    cliques = [
        (first, min(last, last_shown)) for first, last in ranking.cliques() if first < last_shown
    ]
    reading = "A bar joins methods of which no two can" if cliques else "Every two methods can"
    caption = (
        f"Critical-difference diagram of {measure}. {reading} be told apart. Holm's adjustment "
        "here covers every two methods, so it is stricter than in the table."
    )
    yield Chart("ranks-test", caption, critical_difference, (ranks, cliques))


def score_charts(comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    """Yield one dataset's histograms of scores, or the charts that suit its kind of target."""
    if comparison.panel.kind.has_roc_curve:
        yield from _histogram_chart(comparison)
    elif comparison.panel.kind.has_many_scores:
        yield from _class_histogram_charts(comparison)
    else:
        yield from _profile_charts(comparison, palette)


def fit_charts(comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    """Yield one dataset's charts of fit times, the solvers' progress and coefficients."""
    yield from _time_chart(comparison, palette)
    yield from _trace_charts(comparison, palette)
    yield from _coefficient_chart(comparison, palette)


def _read_first_scores(rows: list[Row], part: str) -> dict[str, tuple[Scores, Scores | None]]:
    """Read each method's scores in its first run: of one part, and of any training rows beside it.

    The result is by label. Damaged files are skipped.
    """
    found = {}
    for row in rows:
        with suppress(*_UNREADABLE):
            parts = row.runs[0].scores()
            found[row.label] = parts.pop(part), parts.get("train")
    return found


def _describe_rows_shown(comparison: Comparison, with_training: bool = False) -> str:
    parts = "training and test" if with_training else comparison.part
    return f"the {parts} rows{if_several_splits(comparison, ' of the first split')}"


def _histogram_chart(comparison: Comparison) -> Iterator[Chart]:
    """Yield the chart of each method's scores for the positive and the negative rows."""
    rows, remark = leading(comparison, MOST_SERIES)
    drawn = [
        Scored.of(label, scored, training)
        for label, (scored, training) in _read_first_scores(rows, comparison.part).items()
    ]
    if drawn:
        shown = _describe_rows_shown(comparison, any(each.training for each in drawn))
        caption = f"Scores of {shown}. Each method has its own axis.{remark}"
        yield Chart("histograms", caption, ridges, (drawn, comparison.panel.first.data.labels))


def _class_histogram_charts(comparison: Comparison) -> Iterator[Chart]:
    """Yield a chart of the scores for each class, for the baseline and the best other method."""
    names = comparison.panel.first.data.outputs
    rows, _ = leading(comparison, 2)
    for label, (scored, training) in _read_first_scores(rows, comparison.part).items():
        drawn = of_each_class(scored, names, training)
        shown = _describe_rows_shown(comparison, training is not None)
        caption = f"Scores of {shown} under {label}. Each class or label has its own axis."
        if len(drawn) < len(names):
            caption += (
                f" The figure shows {len(drawn)} of {len(names):,}, from the best to the worst."
            )
        yield Chart("histograms", caption, ridges, (drawn, OWN_AND_OTHERS), about=label)


def _profile_charts(comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    """Yield the charts of how the scores relate to a grouped, ordered or censored target."""
    kind, data = comparison.panel.kind, comparison.panel.first.data
    shown = _describe_rows_shown(comparison)
    has_survival_curves = kind.target == "censored" and not kind.is_within
    rows, remark = leading(comparison, 2 if has_survival_curves else MOST_OVERLAID)
    drawn = [
        Drawn(label, palette[label], scored)
        for label, (scored, _) in _read_first_scores(rows, comparison.part).items()
    ]
    if has_survival_curves:
        for method in drawn:
            caption = (
                f"The estimated share with no event yet among {shown}. The rows are cut into four "
                f"equal groups by the score of {method.label}, with one curve for each group. The "
                "further apart the curves, the better the method ranks."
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
        caption += (
            f" These methods have no such coefficients, and are left out: {joined(others, 12)}."
        )
    labels = [original_cell(name) for name in names]
    yield Chart("coefficients", caption, coefficients, (labels, shown))
