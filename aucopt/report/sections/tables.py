"""The tables that compare methods."""

import math
from collections import defaultdict

import numpy as np

from aucopt.analysis.across_datasets import Ranking
from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.frames import row_means, shown_partial_auc
from aucopt.analysis.loss_vs_model import Contrast
from aucopt.analysis.results import Results
from aucopt.core.grouping import natural
from aucopt.metrics.builtin import AUC
from aucopt.report import wording
from aucopt.report.document import Cell, Table
from aucopt.report.numbers import NONE, capitalised, fixed, gain_interval, p_text, signed
from aucopt.statistics.estimate import Estimate

TESTED = ["Difference", "95% interval", "Holm p"]


def tested_cells(gain: Estimate | None, adjusted_p: float) -> list[str]:
    return [signed(gain.estimate) if gain else NONE, gain_interval(gain), p_text(adjusted_p)]


def main_table(comparison: Comparison) -> Table:
    metric, margin = comparison.metric, comparison.margin

    def cells(row: Row) -> list[str | Cell]:
        test = fixed(row.mean(metric, "test"))
        spread = row.spread(metric)
        if not math.isnan(spread):
            test += f" ± {spread:.4f}"
        return [
            row.label,
            fixed(row.mean(metric, "train")),
            test,
            *tested_cells(row.difference, row.adjusted_p),
            wording.verdict_cell(row.verdict, wording.unconverged(row), row.baseline_converged),
            wording.within(row.equivalence(margin)),
        ]

    header = ["Objective", f"Train {metric.short_title}", f"Test {metric.short_title}", *TESTED]
    header += ["Verdict", f"Within ±{margin:g}"]
    shown = len(header) if any(row.difference for row in comparison.rows) else 3
    return Table(header[:shown], [cells(row)[:shown] for row in comparison.rows])


def detail_table(comparison: Comparison) -> Table:
    partial = capitalised(shown_partial_auc(comparison.metric).title)
    names = {f"{comparison.part}_auc": "AUC"} if comparison.metric != AUC else {}
    names |= {"partial_auc": partial, "average_precision": "Average precision"}
    names |= {"gini": "Gini", "ks": "KS"}
    rows = []
    for row in comparison.rows:
        means, runs = row_means(row, comparison), len(row.method.runs)
        figures = [*(fixed(means[name]) for name in names), f"{row.seconds:.3f}"]
        rows.append(
            [
                row.label,
                *figures,
                f"{row.n_converged} of {runs}"
                if row.n_converged or row.n_unconverged
                else "not reported",
            ]
        )
        rows[-1].append(str(len(row.by_split)))
    header = ["Objective", *names.values(), "Fit time (s)", "Converged", "Splits"]
    return Table(header, rows, f"Other measures of the {comparison.part} rows.")


def grid(comparisons: list[Comparison], anchors: list[str]) -> Table:
    """Datasets by methods. A panel with no baseline shows its methods' own figures."""
    metric, base = comparisons[0].metric, comparisons[0].wanted_baseline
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
    header = ["Objective", "Mean rank", f"Mean {ranking.part} {metric.short_title}"]
    means = np.mean(ranking.figures, axis=0)
    rows: list[list[str | Cell]] = [
        [label, f"{rank:.2f}", fixed(mean)]
        for label, rank, mean in zip(ranking.labels, ranking.mean_ranks, means, strict=True)
    ]
    if ranking.baseline is not None:
        header += ["Ahead on", "Typical difference", *TESTED[1:], "Verdict", f"Within ±{margin:g}"]
        for index, (row, gain) in enumerate(zip(rows, ranking.gains, strict=True)):
            doubt = wording.doubts_across(comparisons, ranking.labels[index])
            row += [
                f"{ranking.ahead(index)} of {len(ranking.figures)}" if gain else NONE,
                *tested_cells(gain, ranking.adjusted_p[index]),
                wording.verdict_cell(
                    ranking.verdict(index), doubt, all(c.baseline_converged for c in comparisons)
                ),
                wording.within(gain.equivalence(margin)) if gain else NONE,
            ]
    return Table(header, rows)


def scorer_table(contrasts: list[Contrast], comparisons: list[Comparison], of_loss: bool) -> Table:
    rows: list[list[str | Cell]] = [
        [
            c.label,
            c.scorer,
            c.reference,
            *tested_cells(c.gain, c.adjusted_p),
            wording.verdict_cell(
                c.verdict, wording.doubts_across(comparisons, c.label), c.reference_converged
            ),
        ]
        for c in contrasts
        if c.of_loss == of_loss
    ]
    caption = (
        "What the loss adds: each method against log loss with the same scorer."
        if of_loss
        else "What the scorer adds, with log loss on both sides."
    )
    return Table(["Method", "Scorer", "Against", *TESTED, "Verdict"], rows, caption, 3)


def problem_table(results: Results) -> Table:
    seeds = defaultdict(list)
    for method, panel, run in results.failures:
        fold = "" if run.record.fold is None else f" (fold {run.record.fold})"
        seeds[f"{method} on {panel}", run.record.error].append(f"{run.record.seed}{fold}")
    rows = [[run, ", ".join(found), f"Failed: {error}"] for (run, error), found in seeds.items()]
    rows += [[name, NONE, f"Unreadable record: {fault}"] for name, fault in results.unreadable]
    return Table(["Run", "Seeds", "Cause"], rows, text_columns=3)
