"""The report's tables, and their spelling in Markdown, CSV, LaTeX and the terminal."""

import math
import re
from dataclasses import asdict, dataclass
from typing import Any

from aucopt.records.record import PARTIAL_FPR
from aucopt.report.comparison import Comparison, Row
from aucopt.report.ranking import Ranking
from aucopt.report.statistics import Difference
from aucopt.report.study import Study

_METRICS = ("partial_auc", "average_precision", "gini", "ks")
_NONE = "–"
# An underscore inside a word is not markup, and is common in names.
_MARKUP = re.compile(r"[\\`*\[\]|~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+](?= )")
_LATEX = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}",
    "±": r"$\pm$", "−": "$-$", _NONE: "--", "\n": " ", **{c: f"\\{c}" for c in "&%$#_{}"},
}  # fmt: skip


@dataclass(frozen=True)
class TextTable:
    """`prose` tables hold sentences, which wrap; the others hold figures, set to the right."""

    header: list[str]
    rows: list[list[str]]
    prose: bool = False

    def latex(self, caption: str) -> str:
        def line(cells: list[str]) -> str:
            return " & ".join(map(_latex, cells)) + r" \\"

        columns = "l" + "r" * (len(self.header) - 1)
        body = [r"\toprule", line(self.header), r"\midrule", *map(line, self.rows), r"\bottomrule"]
        return "\n".join(
            [r"\begin{table}", r"\centering\footnotesize", rf"\caption{{{_latex(caption)}}}",
             rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}", r"\end{table}", ""]
        )  # fmt: skip

    def markdown(self) -> str:
        lines = [f"| {' | '.join(map(markdown_text, row))} |" for row in [self.header, *self.rows]]
        rule = "|---|" + ("---|" if self.prose else "--:|") * (len(self.header) - 1)
        return "\n".join([lines[0], rule, *lines[1:]])

    def terminal(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join(
            "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])
            for first, *rest in lines
        )


def markdown_text(text: str) -> str:
    text = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKUP.sub(lambda found: f"\\{found[0]}", text)


def _latex(text: str) -> str:
    return re.sub(".", lambda found: _LATEX.get(found[0], found[0]), text, flags=re.S)


def fixed(value: float) -> str:
    return _NONE if math.isnan(value) else f"{value:.4f}"


def signed(value: float) -> str:
    if math.isnan(value):
        return _NONE
    return f"{value:+.{5 if 0 < abs(value) < 1e-4 else 4}f}".replace("-", "−")


def p_text(value: float) -> str:
    return _NONE if math.isnan(value) else "<0.001" if value < 0.001 else f"{value:.3f}"


def main_table(comparison: Comparison) -> TextTable:
    def cells(row: Row) -> list[str]:
        test = fixed(row.mean("test_auc"))
        if not math.isnan(row.spread):
            test += f" ± {row.spread:.4f}"
        found = row.difference or Difference(math.nan)
        interval = (
            _NONE if math.isnan(found.low) else f"{signed(found.low)} to {signed(found.high)}"
        )
        tested = [signed(found.estimate), interval, p_text(row.adjusted_p), row.verdict]
        return [row.label, fixed(row.mean("train_auc")), test, *tested]

    header = [
        "Objective",
        "Train AUC",
        "Test AUC",
        "Difference",
        "95% interval",
        "Holm p",
        "Verdict",
    ]
    shown = len(header) if any(row.difference for row in comparison.rows) else 3
    return TextTable(header[:shown], [cells(row)[:shown] for row in comparison.rows])


def detail_table(comparison: Comparison) -> TextTable:
    header = ["Objective", f"Partial AUC (FPR ≤ {PARTIAL_FPR})", "Average precision", "Gini", "KS"]
    return TextTable(
        [*header, "Fit time (s)", "Converged", "Splits"],
        [
            [
                row.label,
                *(fixed(row.mean(name)) for name in _METRICS),
                f"{row.seconds:.3f}",
                f"{row.n_converged} of {len(row.method.runs)}",
                str(len(row.by_split)),
            ]
            for row in comparison.rows
        ],
    )


def ranking_table(ranking: Ranking) -> TextTable:
    header = ["Objective", "Mean rank", f"Mean {ranking.part} AUC"]
    rows = [
        [label, f"{rank:.2f}", fixed(auc)]
        for label, rank, auc in zip(
            ranking.labels, ranking.mean_ranks, ranking.aucs.mean(axis=0), strict=True
        )
    ]
    if (base := ranking.baseline) is not None:
        header += ["Median difference", "Datasets ahead", "Holm p", "Verdict"]
        for index, row in enumerate(rows):
            ahead = int((ranking.aucs[:, index] > ranking.aucs[:, base] + 1e-12).sum())
            tested = [
                signed(ranking.median_gain(index)),
                f"{ahead} of {len(ranking.aucs)}",
                p_text(ranking.p_values[index, base]),
            ]
            row += [*([_NONE] * 3 if index == base else tested), ranking.verdict(index)]
    return TextTable(header, rows)


def problem_table(study: Study) -> TextTable:
    seeds: dict[tuple[str, str], list[str]] = {}
    for label, record in study.failures:
        fold = "" if record.fold is None else f" (fold {record.fold})"
        seeds.setdefault((label, str(record.error)), []).append(f"{record.seed}{fold}")
    rows = [
        [label, ", ".join(found), f"Failed: {error}"] for (label, error), found in seeds.items()
    ]
    rows += [[name, _NONE, f"Unreadable record: {fault}"] for name, fault in study.unreadable]
    return TextTable(["Run", "Seeds", "Cause"], rows, prose=True)


SUMMARY_COLUMNS = (
    "dataset", "objective", "runs", "splits", "train_auc", "test_auc", "test_auc_sd", "baseline",
    "paired_splits", "train_difference", "difference", "low", "high", "p_value", "p_holm", "test",
    "verdict", *_METRICS, "fit_seconds", "converged_runs",
)  # fmt: skip


def summary_rows(comparison: Comparison) -> list[dict[str, Any]]:
    def summary(row: Row) -> dict[str, Any]:
        found = asdict(row.difference or Difference(math.nan))
        return {
            "dataset": comparison.panel.label,
            "objective": row.label,
            "runs": len(row.method.runs),
            "splits": len(row.by_split),
            **{name: row.mean(name) for name in ("train_auc", "test_auc", *_METRICS)},
            "test_auc_sd": row.spread,
            "baseline": comparison.baseline.label if comparison.baseline else "",
            "paired_splits": row.n_paired,
            "train_difference": row.train_difference,
            "difference": found.pop("estimate"),
            **found,
            "p_holm": row.adjusted_p,
            "test": row.test_name,
            "verdict": row.verdict,
            "fit_seconds": row.seconds,
            "converged_runs": row.n_converged,
        }

    return [summary(row) for row in comparison.rows]
