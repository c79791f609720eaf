"""The tables that compare methods."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from aucopt.analysis.across_datasets import Ranking, baseline_flaw
from aucopt.analysis.comparison import Comparison, Row, baseline_name
from aucopt.analysis.frames import row_means, shown_partial_auc
from aucopt.analysis.loss_vs_model import Effect
from aucopt.analysis.results import Results
from aucopt.core.grouping import natural
from aucopt.metrics.builtin import AUC, Auc
from aucopt.metrics.choice import SUMMARISED
from aucopt.metrics.metric import Metric
from aucopt.report import wording
from aucopt.report.document import Cell, Column, Significance, Table
from aucopt.report.numbers import (
    NONE,
    capitalised,
    fixed,
    gain_interval,
    joined,
    level_interval,
    p_text,
    signed,
)
from aucopt.statistics.estimate import Estimate


def tested_columns(difference: str = "Difference") -> list[str | Column]:
    """Return the columns of `tested_cells`. A paper shows stars in place of the verdict."""
    return [difference, "95% interval", "Holm p", Column("Verdict", in_paper=False)]


def tested_cells(gain: Estimate | None, adjusted_p: float, verdict: Cell) -> list[str | Cell]:
    """Return the four cells of a test: the difference, its interval, its p-value and verdict."""
    is_detected = verdict.verdict in wording.DETECTED
    significance = Significance(float(adjusted_p), is_detected, verdict.is_doubted)
    difference = Cell(signed(gain.estimate) if gain else NONE, significance=significance)
    return [difference, gain_interval(gain), p_text(adjusted_p), verdict]


def main_table(comparison: Comparison) -> Table:
    metric, part, margin = comparison.metric, comparison.part, comparison.margin
    is_tested = any(row.difference for row in comparison.rows)
    has_training = part == "test" and any(
        not math.isnan(_trained(row, metric)) for row in comparison.rows
    )

    has_own_interval = part == "test" and comparison.n_splits == 1
    # Then the baseline's row does not give the figure that each difference is from.
    has_reference = is_tested and (
        not comparison.is_even or len({r.reference for r in comparison.rows if r.reference}) > 1
    )

    def cells(row: Row) -> list[str | Cell]:
        found: list[str | Cell] = [row.label, _mean_and_spread(row, part)]
        found += [level_interval(row.level)] if has_own_interval else []
        found += [fixed(row.reference_mean(part))] if has_reference else []
        if is_tested:
            doubt = wording.unconverged(row)
            verdict = wording.verdict_cell(
                row.verdict, row.difference, margin, doubt, row.reference_flaw
            )
            found += tested_cells(row.difference, row.adjusted_p, verdict)
        return [*found, fixed(_trained(row, metric))] if has_training else found

    header: list[str | Column] = ["Method", f"{capitalised(part)} {metric.short_title}"]
    if has_own_interval:
        header.append(Column("Its own interval", in_paper=False))
    if has_reference:
        header.append("Its baseline's")
    if is_tested:
        header += tested_columns()
    if has_training:
        header.append(Column(f"Train {metric.short_title}", in_paper=False))
    return Table(header, [cells(row) for row in comparison.rows])


def measures_table(comparison: Comparison) -> Table:
    """Methods by metrics."""

    def cell(label: str, each: Comparison) -> Cell:
        row = each.row(label)
        assert row is not None
        level = fixed(row.mean(each.metric, each.part))
        if row.difference is None:
            return wording.level_cell(level, row)
        found = wording.difference_cell(row, each)
        return replace(found, text=f"{level} ({found.text})")

    every = [comparison, *comparison.also]
    rows: list[list[str | Cell]] = [
        [row.label, *(cell(row.label, each) for each in every)] for row in comparison.rows
    ]
    caption = f"Each measure of the {comparison.part} rows."
    if comparison.baseline and len(rows) > 1:
        caption += (
            " In brackets is the difference from the baseline: "
            f"{wording.legend(comparison.margin)} Holm's adjustment covers the further measures "
            "together; measures.csv has the intervals."
        )
    return Table(["Method", *(capitalised(each.metric.title) for each in every)], rows, caption)


def _mean_and_spread(row: Row, part: str, digits: int = 4) -> str:
    figure, spread = fixed(row.mean(row.metric, part), digits), row.spread(row.metric)
    return figure if math.isnan(spread) else f"{figure} ± {spread:.{digits}f}"


def paper_table(comparisons: list[Comparison]) -> Table:
    """Methods by datasets, with the best of each dataset in bold."""
    metric, digits = comparisons[0].metric, 4 if len(comparisons) < 4 else 3

    def cell(row: Row | None, comparison: Comparison) -> Cell:
        if row is None:
            return Cell(NONE)
        means = [round(r.mean(metric, comparison.part), digits) for r in (row, *comparison.rows)]
        mark = "†" * bool(row.n_unconverged)
        return Cell(
            _mean_and_spread(row, comparison.part, digits),
            mark=mark,
            is_bold=means[0] == max(means),
        )

    first = {row.label: not row.is_baseline for c in comparisons[::-1] for row in c.rows}
    labels = sorted(first, key=lambda label: (first[label], natural(label)))
    rows: list[list[str | Cell]] = [
        [label, *(cell(c.row(label), c) for c in comparisons)] for label in labels
    ]
    parts = " or ".join(sorted({comparison.part for comparison in comparisons}))
    weighted = [c.panel.label for c in comparisons if c.panel.first.data.weighted]
    where = "" if len(weighted) in (0, len(comparisons)) else f" on {joined(weighted, 30)} alone"
    counts = sorted({len(row.runs) for comparison in comparisons for row in comparison.rows})
    runs = str(counts[0]) if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
    spread = (
        "one run"
        if counts == [1]
        else f"the mean ± the standard deviation of {runs} runs (splits or seeds), if they differ"
    )
    caption = (
        f"{capitalised(parts)} {metric.title}, {'weighted' if weighted else 'unweighted'}{where}: "
        f"{spread}. The best of each column is in bold, which is no test of significance."
    )
    if any(row.n_unconverged for comparison in comparisons for row in comparison.rows):
        caption += " † marks fits that did not converge."
    return Table(["Method", *(c.panel.label for c in comparisons)], rows, caption)


def _trained(row: Row, metric: Metric) -> float:
    """An existing score was not trained on these rows."""
    settings = row.method.settings
    if "objective.existing_score" in settings and "objective.made_elsewhere" not in settings:
        return math.nan
    return row.mean(metric, "train")


def detail_table(comparison: Comparison) -> Table:
    kind, partial = comparison.panel.kind, shown_partial_auc(comparison.metric)
    metrics: dict[str, Metric] = {f"{comparison.part}_auc": Auc(kind.title)}
    if kind.has_curves:
        metrics |= {"partial_auc": partial, "average_precision": SUMMARISED["average_precision"]}
    shown = [each.metric for each in (comparison, *comparison.also)]
    names = {
        name: capitalised("mean " * (kind.has_many_scores and metric != AUC) + metric.title)
        for name, metric in metrics.items()
        if metric not in shown
    }
    names |= {"ks": "KS"} if kind.has_roc_curve else {}
    rows, is_uneven = [], not comparison.is_even
    for row in comparison.rows:
        means = row_means(row, comparison)
        figures = [fixed(means[name]) for name in names]
        rows.append([row.label, *figures, *_fit_cells(row), *[str(len(row.matches))] * is_uneven])
    header = ["Method", *names.values(), "Fit time (s)", "Converged", *["Splits"] * is_uneven]
    return Table(header, rows, f"Other measures of the {comparison.part} rows." if names else "")


def _fit_cells(row: Row) -> list[str]:
    if row.runs[0].record.is_existing_score:
        return [NONE, NONE]
    is_reported = row.n_converged or row.n_unconverged
    count = f"{row.n_converged} of {len(row.method.runs)}" if is_reported else "not reported"
    return [f"{row.seconds:.3f}", count]


def grid(comparisons: list[Comparison], anchors: list[str]) -> Table:
    """Datasets by methods. A panel with no baseline shows its methods' own figures."""
    metric, base = comparisons[0].metric, baseline_name(comparisons)
    labels = {row.label for c in comparisons for row in c.rows if not row.is_baseline}
    ordered = sorted(labels, key=natural)

    def cell(row: Row | None, comparison: Comparison, anchor: str) -> Cell:
        if row is None:
            return Cell(NONE)
        if row.is_baseline or not comparison.baseline or comparison.part != "test":
            return wording.level_cell(fixed(row.mean(metric, comparison.part)), row, anchor)
        return wording.difference_cell(row, comparison, anchor)

    has_baseline = any(comparison.baseline for comparison in comparisons)
    rows = [
        [
            Cell(c.panel.label, link=anchor),
            *(
                cell(row, c, anchor)
                for row in ([c.baseline] if has_baseline else []) + [*map(c.row, ordered)]
            ),
        ]
        for c, anchor in zip(comparisons, anchors, strict=True)
    ]
    parts = " or ".join(sorted({comparison.part for comparison in comparisons}))
    caption = f"Mean {parts} {metric.title}."
    if has_baseline:
        caption = (
            f"The {parts} {metric.title} of {base}, and each method's signed difference from it: "
            f"{wording.legend(comparisons[0].margin)} Holm's adjustment is within each row."
        )
    return Table(["Dataset", *([base] if has_baseline else []), *ordered], rows, caption)


def ranking_table(ranking: Ranking, comparisons: list[Comparison]) -> Table:
    metric, margin = comparisons[0].metric, comparisons[0].margin
    header: list[str | Column] = [
        "Method",
        "Mean rank",
        f"Mean {ranking.part} {metric.short_title}",
    ]
    means = np.mean(ranking.figures, axis=0)
    rows: list[list[str | Cell]] = [
        [label, f"{rank:.2f}", fixed(mean)]
        for label, rank, mean in zip(ranking.labels, ranking.mean_ranks, means, strict=True)
    ]
    if ranking.baseline is not None:
        header += ["Ahead on", *tested_columns("Typical difference")]
        for index, (row, gain) in enumerate(zip(rows, ranking.gains, strict=True)):
            doubt = wording.doubts_across(comparisons, ranking.labels[index])
            verdict = wording.verdict_cell(
                ranking.verdict(index), gain, margin, doubt, baseline_flaw(comparisons)
            )
            row.append(f"{ranking.ahead(index)} of {len(ranking.figures)}" if gain else NONE)
            row += tested_cells(gain, ranking.adjusted_p[index], verdict)
    return Table(header, rows)


def model_table(effects: list[Effect], comparisons: list[Comparison], of_loss: bool) -> Table:
    margin = comparisons[0].margin
    rows: list[list[str | Cell]] = []
    for c in effects:
        if c.of_loss == of_loss:
            doubt = wording.doubts_across(comparisons, c.label)
            verdict = wording.verdict_cell(c.verdict, c.gain, margin, doubt, c.reference_flaw)
            rows.append(
                [
                    c.label,
                    wording.model_words(c.model),
                    c.reference,
                    *tested_cells(c.gain, c.adjusted_p, verdict),
                ]
            )
    usual = wording.usual_loss(comparisons)
    caption = (
        f"What the loss adds: each method against {usual} with the same model."
        if of_loss
        else f"What the model adds, with {usual} on both sides."
    )
    return Table(["Method", "Model", "Against", *tested_columns()], rows, caption, 3)


def problem_table(results: Results) -> Table:
    seeds = defaultdict(list)
    for method, panel, run in results.failures:
        fold = "" if run.record.fold is None else f" (fold {run.record.fold})"
        seeds[f"{method} on {panel}", run.record.error].append(f"{run.record.seed}{fold}")
    rows = [[run, ", ".join(found), f"Failed: {error}"] for (run, error), found in seeds.items()]
    rows += [[name, NONE, f"Unreadable record: {fault}"] for name, fault in results.unreadable]
    return Table(["Run", "Seeds", "Cause"], rows, text_columns=3)
