"""The tables that compare a study's methods."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from aucopt.analysis.across_datasets import Ranking, baseline_flaw
from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.frames import row_means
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
    level_interval,
    p_text,
    signed,
)
from aucopt.report.references import reference_label, references_in_words
from aucopt.statistics.estimate import Estimate


def tested_columns(difference: str = "Difference") -> list[str | Column]:
    """Return a table's headings for a test: the difference, its interval, p-value and verdict."""
    return [difference, "95% interval", "Holm p", Column("Verdict", in_paper=False)]


def tested_cells(gain: Estimate | None, adjusted_p: float, verdict: Cell) -> list[str | Cell]:
    """Return the four cells of a test: the difference, its interval, its p-value and verdict."""
    is_detected = verdict.verdict in wording.DETECTED
    significance = Significance(
        float(adjusted_p), is_detected, verdict.is_doubted, verdict.is_equivalent
    )
    difference = Cell(signed(gain.estimate) if gain else NONE, significance=significance)
    return [difference, gain_interval(gain), p_text(adjusted_p), verdict]


def main_table(comparison: Comparison) -> Table:
    """Tabulate each method's metric on one dataset, and its test against the baseline."""
    metric, part, margin = comparison.metric, comparison.part, comparison.margin
    has_own_interval = part == "test" and comparison.n_splits == 1
    is_tested = any(row.difference for row in comparison.rows)
    # If the splits or the baseline's variants differ between methods, the baseline's row does not
    # give the figure that each difference is from. A column then does.
    references = {reference_label(row) for row in comparison.rows if row.difference}
    has_reference = is_tested and (not comparison.is_even or len(references) > 1)
    training_means = [_training_mean(row) for row in comparison.rows]
    has_training = part == "test" and not np.isnan(training_means).all()

    header: list[str | Column] = ["Method", "Against"] if len(references) > 1 else ["Method"]
    text_columns = len(header)
    header.append(f"{capitalised(part)} {metric.short_title}")
    if has_own_interval:
        header.append(Column("Its own interval", in_paper=False))
    if has_reference:
        header.append(Column(f"Reference's {metric.short_title}", in_paper=len(references) == 1))
    if is_tested:
        header += tested_columns()
    if has_training:
        header.append(Column(f"Train {metric.short_title}", in_paper=False))

    rows = []
    for row, training_mean in zip(comparison.rows, training_means, strict=True):
        cells: list[str | Cell] = [row.label]
        if len(references) > 1:
            cells.append(reference_label(row) or NONE)
        cells.append(_mean_and_spread(row, part))
        if has_own_interval:
            cells.append(level_interval(row.level))
        if has_reference:
            cells.append(fixed(row.reference_mean(part)))
        if is_tested:
            doubt, flaw = wording.unconverged(row), row.reference_flaw
            verdict = wording.verdict_cell(row.verdict, row.difference, margin, doubt, flaw)
            cells += tested_cells(row.difference, row.adjusted_p, verdict)
        if has_training:
            cells.append(fixed(training_mean))
        rows.append(cells)
    return Table(header, rows, _caption_on_references(references), text_columns)


def _training_mean(row: Row) -> float:
    """Return a method's mean training metric, or NaN for a score column that was never trained."""
    settings = row.method.settings
    if "objective.existing_score" in settings and "objective.made_elsewhere" not in settings:
        return math.nan
    return row.mean(row.metric, "train")


def _mean_and_spread(row: Row, part: str) -> Cell:
    """Make a cell with a method's mean metric, and any standard deviation over its test runs."""
    mean = fixed(row.mean(row.metric, part))
    spread = row.spread(row.metric)
    return Cell(mean, spread="" if math.isnan(spread) else f"± {spread:.4f}")


def measures_table(comparison: Comparison) -> Table:
    """Tabulate each method on one dataset under the main metric and each further metric."""
    by_metric = [comparison, *comparison.also]
    header = ["Method", *(capitalised(each.metric.title) for each in by_metric)]
    rows: list[list[str | Cell]] = []
    for row in comparison.rows:
        rows.append([row.label, *(_measure_cell(row.label, each) for each in by_metric)])
    caption = f"Each measure of the {comparison.part} rows."
    if comparison.baseline and len(rows) > 1:
        caption += (
            f" {references_in_words([comparison])} In brackets is the difference: "
            f"{wording.legend(comparison.margin)} Holm's adjustment covers the further measures "
            "together; measures.csv has the intervals."
        )
    return Table(header, rows, caption, grows_wide=True)


def _measure_cell(label: str, comparison: Comparison) -> Cell:
    """Make a cell with a method's mean metric, and its difference from the baseline in brackets."""
    row = comparison.row(label)
    assert row is not None
    level = fixed(row.mean(comparison.metric, comparison.part))
    if row.difference is None:
        return wording.level_cell(level, row)
    difference = wording.difference_cell(row, comparison)
    return replace(difference, text=f"{level} ({difference.text})")


def judged_parts(comparisons: list[Comparison]) -> str:
    """Say which rows judge a study's methods: "test", "train" or "test or train"."""
    return " or ".join(sorted({comparison.part for comparison in comparisons}))


def detail_table(comparison: Comparison) -> Table:
    """Tabulate each method's other metrics on one dataset, its fit time and its convergence."""
    headings = _other_metric_headings(comparison)
    header = ["Method", *headings.values(), "Fit time (s)", "Converged"]
    is_uneven = not comparison.is_even
    if is_uneven:
        header.append("Splits")
    rows = []
    for row in comparison.rows:
        means = row_means(row, comparison)
        cells = [row.label, *(fixed(means[name]) for name in headings), *_fit_cells(row)]
        if is_uneven:
            cells.append(str(len(row.matches)))
        rows.append(cells)
    caption = f"Other measures of the {comparison.part} rows." if headings else ""
    return Table(header, rows, caption)


def _other_metric_headings(comparison: Comparison) -> dict[str, str]:
    """Return a heading for each stored metric that no other table shows, by its column's name."""
    kind = comparison.panel.kind
    metrics: dict[str, Metric] = {f"{comparison.part}_auc": Auc(kind.title)}
    if kind.has_curves:
        metrics["partial_auc"] = comparison.partial_auc
        metrics["average_precision"] = SUMMARISED["average_precision"]
    shown_elsewhere = [each.metric for each in (comparison, *comparison.also)]
    headings = {}
    for name, metric in metrics.items():
        if metric not in shown_elsewhere:
            # The title of the AUC of many classes already says that it is a mean.
            is_mean = kind.has_many_scores and metric != AUC
            headings[name] = capitalised(f"mean {metric.title}" if is_mean else metric.title)
    if kind.has_roc_curve:
        headings["ks"] = "KS"
    return headings


def _fit_cells(row: Row) -> list[str]:
    """Return the cells for a method's median fit time and for how many of its runs converged."""
    if row.runs[0].record.is_existing_score:
        return [NONE, NONE]
    is_reported = row.n_converged or row.n_unconverged
    converged = f"{row.n_converged} of {len(row.method.runs)}" if is_reported else "not reported"
    return [f"{row.seconds:.3f}", converged]


def grid(comparisons: list[Comparison], anchors: list[str]) -> Table:
    """Return a table of each method's mean metric and verdict, with a row for each dataset.

    Each row links to its dataset's section, by the matching item of `anchors`.
    """
    all_rows = [row for comparison in comparisons for row in comparison.rows]
    baselines = {row.label for row in all_rows if row.is_baseline}
    labels = sorted({row.label for row in all_rows}, key=lambda x: (x not in baselines, natural(x)))
    rows = []
    for comparison, anchor in zip(comparisons, anchors, strict=True):
        cells = [Cell(comparison.panel.label, link=anchor)]
        for label in labels:
            row = comparison.row(label)
            cells.append(wording.marked_figure(row, comparison, anchor) if row else Cell(NONE))
        rows.append(cells)
    caption = f"Mean {judged_parts(comparisons)} {comparisons[0].metric.title}."
    if any(row.difference for row in all_rows):
        caption += (
            f" {references_in_words(comparisons)} {wording.legend(comparisons[0].margin)} Holm's "
            "adjustment is within each row, and summary.csv has the differences."
        )
    # A paper has the same figures in its main table.
    return Table(["Dataset", *labels], rows, caption, grows_wide=True, in_paper=False)


def ranking_table(ranking: Ranking, comparisons: list[Comparison]) -> Table:
    """Tabulate each method's mean rank across datasets, and its test against its reference."""
    metric, margin = comparisons[0].metric, comparisons[0].margin
    references = [NONE if index is None else ranking.labels[index] for index in ranking.references]
    distinct = set(references) - {NONE}
    header: list[str | Column] = ["Method", "Against"] if len(distinct) > 1 else ["Method"]
    text_columns = len(header)
    header += ["Mean rank", f"Mean test {metric.short_title}"]
    if distinct:
        header += ["Ahead on", *tested_columns("Typical difference")]
    rows = []
    for index, (label, reference) in enumerate(zip(ranking.labels, references, strict=True)):
        cells: list[str | Cell] = [label, reference] if len(distinct) > 1 else [label]
        cells += [f"{ranking.mean_ranks[index]:.2f}", fixed(ranking.figures[:, index].mean())]
        if distinct:
            gain, flaw = ranking.gains[index], baseline_flaw(comparisons, reference)
            doubt = wording.doubts_across(comparisons, label)
            verdict = wording.verdict_cell(ranking.verdict(index), gain, margin, doubt, flaw)
            cells.append(f"{ranking.ahead(index)} of {len(ranking.figures)}" if gain else NONE)
            cells += tested_cells(gain, ranking.adjusted_p[index], verdict)
        rows.append(cells)
    caption = f"Test {metric.title} on {len(ranking.figures)} datasets."
    if distinct:
        caption += (
            f" {_caption_on_references(distinct)} The typical difference is a kind of median over "
            "the datasets (Hodges and Lehmann's estimate). It is tested by Wilcoxon's signed-rank "
            "test, with Holm's adjustment."
        )
    return Table(header, rows, caption, text_columns)


def _caption_on_references(labels: set[str]) -> str:
    """Return a caption's sentence on what each method is compared with, from those `labels`."""
    if len(labels) > 1:
        return "Each method is compared with the one that is named beside it."
    return f"Each method is compared with {min(labels)}." if labels else ""


def model_table(effects: list[Effect], comparisons: list[Comparison], of_loss: bool) -> Table:
    """Tabulate the gains from changing only the loss if `of_loss`, and otherwise only the model."""
    margin = comparisons[0].margin
    rows: list[list[str | Cell]] = []
    for effect in effects:
        if effect.of_loss != of_loss:
            continue
        doubt, flaw = wording.doubts_across(comparisons, effect.label), effect.reference_flaw
        verdict = wording.verdict_cell(effect.verdict, effect.gain, margin, doubt, flaw)
        names = [effect.label, wording.model_words(effect.model), effect.reference]
        rows.append([*names, *tested_cells(effect.gain, effect.adjusted_p, verdict)])
    usual = wording.usual_loss(comparisons)
    if of_loss:
        caption = f"What the loss adds: each method against {usual} with the same model."
    else:
        caption = f"What the model adds, with {usual} on both sides."
    return Table(["Method", "Model", "Against", *tested_columns()], rows, caption, text_columns=3)


def problem_table(results: Results) -> Table:
    """Tabulate a study's failed runs with their errors, and its unreadable records."""
    seeds_by_failure = defaultdict(list)
    for method, panel, run in results.failures:
        record = run.record
        fold = "" if record.fold is None else f" (fold {record.fold})"
        seeds_by_failure[f"{method} on {panel}", record.error_without_cells].append(
            f"{record.seed}{fold}"
        )
    rows = [
        [name, ", ".join(seeds), f"Failed: {error}"]
        for (name, error), seeds in seeds_by_failure.items()
    ]
    rows += [[name, NONE, f"Unreadable record: {fault}"] for name, fault in results.unreadable]
    return Table(["Run", "Seeds", "Cause"], rows, text_columns=3)
