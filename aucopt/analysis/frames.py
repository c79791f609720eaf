"""A study's results as tidy DataFrames. docs/formats.md describes the columns."""

import math
from typing import Any

import numpy as np
import pandas as pd

from aucopt.analysis.across_datasets import Ranking, baseline_flaw
from aucopt.analysis.calibration import calibration_of
from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.results import Results
from aucopt.analysis.segments import CLASS, KINDS, breakdown
from aucopt.metrics.builtin import AUC
from aucopt.metrics.choice import SUMMARISED
from aucopt.metrics.measures.partial_auc import PartialAuc
from aucopt.metrics.metric import Metric
from aucopt.pairs.many import MISSING
from aucopt.records.record import METRICS
from aucopt.records.run import Run
from aucopt.records.scores import scores_table
from aucopt.statistics.estimate import Estimate, qualified

SUMMARY_COLUMNS = (
    "dataset", "objective", "runs", "splits", "train_auc", "test_auc", "test_auc_sd", "baseline",
    "paired_splits", "train_difference", "difference", "low", "high", "p_value", "p_holm", "test",
    "verdict", *METRICS, "fit_seconds", "converged_runs", "equivalence", "margin", "metric",
    "max_fpr", "train_metric", "test_metric", "test_metric_sd", "train_positives", "tuned_runs",
    "runs_at_grid_edge", "stability", "brier", "pairs", "test_low", "test_high", "baseline_metric",
    "findable",
)  # fmt: skip
_NOTHING = Estimate(math.nan)


def shown_partial_auc(metric: Metric) -> PartialAuc:
    """The partial AUC of tables and frames: the study's own if it is judged by one."""
    return metric if isinstance(metric, PartialAuc) else SUMMARISED["partial_auc"]


def _mean(values: list[Any]) -> float:
    return math.nan if None in values else float(np.mean(values))


def _run_facts(run: Run, metric: Metric, part: str) -> dict[str, Any]:
    record = run.record
    own = {"partial_auc": run.measure(metric, part)} if isinstance(metric, PartialAuc) else {}
    return {
        **{f"{p}_auc": run.measure(AUC, p) for p in ("train", "test")},
        **{f"{p}_metric": run.measure(metric, p) for p in ("train", "test")},
        **{name: record.metrics.get(name, math.nan) for name in METRICS} | own,
        "train_positives": record.split.positives_train,
        "stability": record.stability,
        "brier": record.review and record.review.brier,
    }


def row_means(row: Row, comparison: Comparison) -> dict[str, float]:
    facts = [
        [_run_facts(run, comparison.metric, comparison.part) for run in ours]
        for ours, _ in row.matches
    ]
    return {name: _mean([_mean([f[name] for f in same]) for same in facts]) for name in facts[0][0]}


def _summary(row: Row, comparison: Comparison) -> dict[str, Any]:
    found, metric = row.difference or _NOTHING, comparison.metric
    reference = row.reference or comparison.baseline
    tunings = [run.record.tuning for run in row.method.runs if run.record.tuning]
    return {
        "dataset": comparison.panel.label,
        "objective": row.label,
        "runs": len(row.method.runs),
        "splits": len(row.matches),
        **row_means(row, comparison),
        "test_auc_sd": row.spread(AUC),
        "test_metric_sd": row.spread(metric),
        "test_low": row.level.low,
        "test_high": row.level.high,
        "baseline": reference and reference.label,
        "baseline_metric": row.reference_mean(comparison.part),
        "findable": found.findable(comparison.n_tests),
        "paired_splits": row.n_paired,
        "train_difference": row.train_difference,
        "difference": found.estimate,
        "low": found.low,
        "high": found.high,
        "p_value": found.p_value,
        "p_holm": row.adjusted_p,
        "test": row.test_name or None,
        "verdict": qualified(row.verdict, row.reference_flaw),
        "fit_seconds": row.seconds,
        "converged_runs": row.n_converged,
        "equivalence": row.equivalence(comparison.margin),
        "margin": comparison.margin,
        "metric": metric.name,
        "pairs": str(comparison.panel.kind),
        "max_fpr": shown_partial_auc(metric).max_fpr,
        "tuned_runs": len(tunings),
        "runs_at_grid_edge": sum(bool(tuning.at_edge) for tuning in tunings),
    }


def summary_frame(comparisons: list[Comparison]) -> pd.DataFrame:
    rows = [_summary(row, comparison) for comparison in comparisons for row in comparison.rows]
    further = [
        {f"test_{m.metric.key or m.metric.name}": _level(m, row.label) for m in comparison.also}
        for comparison in comparisons
        for row in comparison.rows
    ]
    more = pd.DataFrame(further).drop(columns="test_auc", errors="ignore")
    return pd.DataFrame(rows, columns=SUMMARY_COLUMNS).join(more)


def _level(comparison: Comparison, label: str) -> float:
    row = comparison.row(label)
    return row.mean(comparison.metric, "test") if row else math.nan


def measures_frame(comparisons: list[Comparison]) -> pd.DataFrame:
    columns = "dataset objective metric test_metric test_low test_high baseline difference low high"
    columns += " p_value p_holm test verdict"
    rows = [
        _summary(row, each) | {"metric": each.metric.title}
        for comparison in comparisons
        for each in (comparison, *comparison.also)
        for row in each.rows
    ]
    return pd.DataFrame(rows, columns=columns.split())


def runs_frame(results: Results) -> pd.DataFrame:
    named = [(m.label, p.label, run) for p in results.panels for m in p.methods for run in m.runs]
    rows = []
    for method, panel, run in named + results.failures:
        record = run.record
        row = {"dataset": panel, "objective": method, "seed": record.seed, "fold": record.fold}
        row["status"] = record.status
        if record.ok:
            row |= _run_facts(run, results.metric, "test" if record.split.n_test else "train")
            row |= {"n_train": record.split.n_train, "n_test": record.split.n_test}
        rows.append(
            row
            | {
                "fit_seconds": record.fit_seconds,
                "converged": record.converged,
                "chosen": record.tuning and record.tuning.chosen,
                "at_grid_edge": bool(record.tuning and record.tuning.at_edge),
                "warnings": record.warnings,
                "error": record.error,
                "id": record.id,
                "folder": run.folder and str(run.folder),
            }
        )
    return pd.DataFrame(rows)


def _ends(found: Estimate | None) -> tuple[float, float, float]:
    found = found or _NOTHING
    return found.estimate, found.low, found.high


def segments_frame(comparisons: list[Comparison], kinds: tuple[str, ...] = KINDS) -> pd.DataFrame:
    columns = "dataset by segment objective rows positives test_metric test_low test_high"
    columns += " difference low high p_holm verdict"
    rows = [
        [
            comparison.panel.label, kind, cell.segment, cell.label, cell.rows, cell.positives,
            *_ends(cell.level), *_ends(cell.difference), cell.adjusted_p,
            qualified(cell.verdict, comparison.baseline_flaw),
        ]
        for comparison in comparisons
        for kind in kinds
        for cell in breakdown(comparison, kind)
    ]  # fmt: skip
    return pd.DataFrame(rows, columns=columns.split())


def classes_frame(comparisons: list[Comparison]) -> pd.DataFrame:
    frame = segments_frame(comparisons, (CLASS,))
    return frame.drop(columns="by").rename(columns={"segment": "output"})


def across_frame(ranking: Ranking, comparisons: list[Comparison]) -> pd.DataFrame:
    margin, flaw = comparisons[0].margin, baseline_flaw(comparisons)
    rows = []
    for index, (label, gain) in enumerate(zip(ranking.labels, ranking.gains, strict=True)):
        found = gain or _NOTHING
        rows.append(
            {
                "objective": label,
                "datasets": len(ranking.figures),
                "mean_rank": ranking.mean_ranks[index],
                "test_metric": ranking.figures[:, index].mean(),
                "ahead_on": ranking.ahead(index) if gain else math.nan,
                "difference": found.estimate,
                "low": found.low,
                "high": found.high,
                "p_value": found.p_value,
                "p_holm": ranking.adjusted_p[index],
                "verdict": qualified(ranking.verdict(index), flaw),
                "equivalence": "baseline"
                if index == ranking.baseline
                else found.equivalence(margin),
            }
        )
    return pd.DataFrame(rows)


def calibration_frame(comparisons: list[Comparison]) -> pd.DataFrame:
    columns = "dataset objective expected observed low high slope slope_low slope_high verdict"
    rows = [
        [
            c.panel.label,
            row.label,
            check.expected,
            *_ends(check.observed),
            *_ends(check.slope),
            check.verdict,
        ]
        for c in comparisons
        for row in c.rows
        if (check := calibration_of(row))
    ]
    return pd.DataFrame(rows, columns=columns.split())


def scores_frame(run: Run, comparison: Comparison, row: Row, part: str | None) -> pd.DataFrame:
    frame, record = scores_table(run.scores()).to_pandas(), run.record
    if record.data.outputs:
        frame = _long(frame, record.data.outputs)
    for kind, about in record.data.segments.items():
        frame[kind] = pd.Categorical.from_codes(frame[kind], about.levels)
    names = {
        "dataset": comparison.panel.label,
        "objective": row.label,
        "seed": record.seed,
        "fold": record.fold,
    }
    frame = frame.assign(**names)[[*names, *frame.columns]]
    return frame if part is None else frame[frame["part"] == part]


def _long(wide: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """A line for each row and class or label, whose `label` is 1, 0 or NaN."""
    scores, count = wide.filter(regex=r"^score_\d"), len(names)
    if "label" in wide:
        marks = 1.0 * (wide[["label"]].to_numpy() == np.arange(count))
    else:
        marks = wide.filter(regex=r"^label_\d").replace(MISSING, np.nan).to_numpy(float)
    facts = wide.drop(columns=wide.filter(regex="^(label|score)").columns)
    long = facts.take(np.arange(len(wide)).repeat(count)).reset_index(drop=True)
    long.insert(2, "output", pd.Categorical.from_codes(np.tile(range(count), len(wide)), names))
    long.insert(3, "label", marks.ravel())
    long.insert(4, "score", scores.to_numpy().ravel())
    return long
