"""The figures that compare methods, and the arrays behind each."""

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
from aucopt.metrics.scored import Scores
from aucopt.records.run import Run
from aucopt.report.document import Chart
from aucopt.report.numbers import joined
from aucopt.report.palette import Palette
from aucopt.report.wording import DETECTED, discounted
from aucopt.statistics.estimate import Estimate

MOST_SERIES, _MOST_ROWS, _MOST_FEATURES = 16, 40, 10
# More lines or marks than this in one place hide each other.
MOST_OVERLAID = 4
# A file beside a sound record may still be damaged; its method is then left out of the figure.
_UNREADABLE = (InputError, KeyError, ValueError, TypeError, csv.Error)


def leading(
    comparison: Comparison, most: int, among: list[Row] | None = None
) -> tuple[list[Row], str]:
    """The best rows and the baseline, and a remark if that is not all of them."""
    among = comparison.rows if among is None else among
    has_baseline = comparison.baseline in among
    kept = [row for row in among if not row.is_baseline][: most - 1 if has_baseline else most]
    rows = [row for row in among if row.is_baseline or row in kept]
    if len(rows) == len(among):
        return rows, ""
    if has_baseline:
        return rows, f" Shown are the baseline and the best {len(kept)} of {len(among) - 1} others."
    return rows, f" Shown are the best {len(kept)} of {len(among)} methods."


def over_splits(comparison: Comparison, words: str) -> str:
    """The words, if there are several splits for them to be true of."""
    return words if comparison.n_splits > 1 else ""


def mark(label: str, look: int, gain: Estimate, verdict: str) -> Mark:
    return Mark(label, look, gain.estimate, gain.low, gain.high, verdict in DETECTED)


def interval_chart(name: str, what: str, marks: list[Mark], axis: str, margin: float) -> Chart:
    caption = (
        f"{what}, with 95% intervals. A filled point is significant after Holm's adjustment; the "
        f"grey band is ±{margin:g}."
    )
    return Chart(name, caption, intervals, (marks, axis, margin))


def difference_chart(comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    rows, remark = leading(comparison, _MOST_ROWS)
    marks = [
        mark(r.label, palette[r.label], r.difference, discounted(r.verdict, r.reference_flaw))
        for r in rows
        if r.difference
    ]
    if marks and comparison.baseline:
        references = {row.reference for row in rows if row.reference}
        whose = comparison.baseline.label if len(references) == 1 else "its baseline"
        axis = f"test {comparison.metric.short_title} minus {whose}'s"
        what = f"{remark} Paired differences from the baseline".strip()
        yield interval_chart("differences", what, marks, axis, comparison.margin)


def ranking_charts(ranking: Ranking, comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    labels, measure = ranking.labels[:_MOST_ROWS], f"{ranking.part} {comparison.metric.short_title}"
    marks = [
        mark(label, palette[label], gain, ranking.verdict(k))
        for k, label in enumerate(labels)
        if (gain := ranking.gains[k])
    ]
    if ranking.baseline is not None and ranking.part == "test":
        axis = f"{measure} minus {ranking.labels[ranking.baseline]}'s"
        what = "Typical differences from the baseline across datasets"
        yield interval_chart("gains", what, marks, axis, comparison.margin)
    ranks = [Mark(label, palette[label], ranking.mean_ranks[k]) for k, label in enumerate(labels)]
    last = len(labels) - 1
    cliques = [(a, min(b, last)) for a, b in ranking.cliques() if a < last]
    caption = (
        f"Critical-difference diagram of {measure}. A bar joins methods of which no two can be "
        "told apart, with Holm's adjustment over all pairs, which is stricter than the table's."
    )
    yield Chart(f"ranks-{ranking.part}", caption, critical_difference, (ranks, cliques))


def detail_charts(comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    rows, remark = leading(comparison, MOST_SERIES)
    part, metric = comparison.part, comparison.metric
    if comparison.panel.kind.has_roc_curve:
        yield from _histograms(comparison)
    elif comparison.panel.kind.has_many_scores:
        yield from _class_histograms(comparison)
    else:
        yield from _profiles(comparison, palette)
    if timed := [row for row in rows if row.seconds]:
        points = [
            Series(r.label, palette[r.label], [r.seconds], [r.mean(metric, part)]) for r in timed
        ]
        caption = f"The {part} {metric.title} against the time of one fit, without tuning.{remark}"
        axes = ("seconds for one fit", f"{part} {metric.short_title}")
        yield Chart("time", caption, curves, (points, *axes), {"log": "x"})
    first = over_splits(comparison, ", on the first split")
    for side in dict.fromkeys(("train", part)):
        if traces := [t for row in rows if (t := _trace(row, side, palette[row.label]))]:
            axes = ("seconds", f"{side} {comparison.panel.kind.title}")
            caption = f"The {axes[1]} at each step of the solvers{first}.{remark}"
            yield Chart(f"trace-{side}", caption, curves, (traces, *axes), {"log": "x"})
    yield from _coefficient_chart(comparison, palette)


def _first_scores(rows: list[Row], part: str) -> dict[str, Scores]:
    found = {}
    for row in rows:
        with suppress(*_UNREADABLE):
            found[row.label] = row.runs[0].scores()[part]
    return found


def _rows_shown(comparison: Comparison) -> str:
    return f"the {comparison.part} rows{over_splits(comparison, ' of the first split')}"


def _histograms(comparison: Comparison) -> Iterator[Chart]:
    rows, remark = leading(comparison, MOST_SERIES)
    found = _first_scores(rows, comparison.part)
    if drawn := [Scored(k, s.target.positive, s.scores, s.weights) for k, s in found.items()]:
        caption = f"Scores of {_rows_shown(comparison)}, each on its own axis.{remark}"
        yield Chart("histograms", caption, ridges, (drawn, comparison.panel.first.data.labels))


def _class_histograms(comparison: Comparison) -> Iterator[Chart]:
    names = comparison.panel.first.data.outputs
    for label, scored in _first_scores(leading(comparison, 2)[0], comparison.part).items():
        drawn = of_each_class(scored, names)
        caption = f"Scores of {_rows_shown(comparison)} under {label}, for each on its own axis."
        if len(drawn) < len(names):
            caption += f" Shown are {len(drawn)} of {len(names):,}, from the best to the worst."
        yield Chart("histograms", caption, ridges, (drawn, OWN_AND_OTHERS), about=label)


def _profiles(comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    kind, data, shown = comparison.panel.kind, comparison.panel.first.data, _rows_shown(comparison)
    has_curves = kind.target == "censored" and not kind.is_within
    rows, remark = leading(comparison, 2 if has_curves else MOST_OVERLAID)
    drawn = [Drawn(k, palette[k], s) for k, s in _first_scores(rows, comparison.part).items()]
    if has_curves:
        for one in drawn:
            caption = (
                f"Kaplan-Meier curves of {shown}, by quarter of the score of {one.label}. The "
                f"further apart, the better it ranks."
            )
            yield Chart("survival", caption, profile, ([one], data), about=one.label)
    elif drawn and kind.is_within:
        caption = f"How the {kind.title} is spread over the groups, among {shown}.{remark}"
        yield Chart("groups", caption, profile, (drawn, data))
    elif drawn:
        caption = f"The median and quartiles of the scores of {shown}, by their target.{remark}"
        yield Chart("grades", caption, profile, (drawn, data))


def _lines(run: Run, name: str) -> list[dict[str, str]]:
    """pandas takes ten times as long over a file this small, and there may be thousands."""
    return list(csv.DictReader(io.StringIO(run.read(name).decode(), newline="")))


def _trace(row: Row, part: str, look: int) -> Series | None:
    if row.runs[0].record.config.get("trace_auc"):
        with suppress(*_UNREADABLE):
            steps = [step for step in _lines(row.runs[0], "trace.csv") if step[f"{part}_auc"]]
            seconds, aucs = np.array([[s["seconds"], s[f"{part}_auc"]] for s in steps], float).T
            return Series(row.label, look, seconds.clip(1e-5), aucs)
    return None


def _unit_coefficients(row: Row) -> dict[str, float]:
    vectors = []
    for run in row.runs:
        with suppress(*_UNREADABLE):
            lines = _lines(run, "coefficients.csv")
            values = np.array([line["coefficient"] for line in lines], float)
            names = [line["feature"] for line in lines]
            vectors.append(zip(names, values / (np.linalg.norm(values) or 1.0), strict=True))
    mean: dict[str, float] = {}
    for name, value in (entry for vector in vectors for entry in vector):
        mean[name] = mean.get(name, 0.0) + value / len(vectors)
    return mean


def _coefficient_chart(comparison: Comparison, palette: Palette) -> Iterator[Chart]:
    """Only methods on the same kind of features have coefficients that can be set side by side."""

    rows, remark = leading(comparison, MOST_SERIES)
    kinds = Counter(row.method.features for row in rows if not row.runs[0].record.no_model_reason)
    kind = "standard" if "standard" in kinds else max(kinds, key=kinds.__getitem__, default="")
    vectors = {
        r.label: v for r in rows if r.method.features == kind if (v := _unit_coefficients(r))
    }
    sizes: dict[str, float] = {}
    for name, value in (entry for vector in vectors.values() for entry in vector.items()):
        sizes[name] = max(sizes.get(name, 0.0), abs(value))
    if names := sorted(sizes, key=lambda name: -sizes[name])[:_MOST_FEATURES]:
        shown = {k: (palette[k], [v.get(name, 0.0) for name in names]) for k, v in vectors.items()}
        caption = (
            f"The largest coefficients of the linear models on {kind} features. Each model's "
            f"vector is scaled to length 1{over_splits(comparison, ', then averaged')}.{remark}"
        )
        if others := [row.label for row in rows if row.label not in vectors]:
            caption += f" Not shown, having no such coefficients: {joined(others, 12)}."
        yield Chart("coefficients", caption, coefficients, ([*map(original_cell, names)], shown))
