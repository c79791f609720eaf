"""A study's results as tidy DataFrames. docs/formats.md describes the columns."""

import json
import math
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from aucopt.analysis.across_datasets import Ranking, baseline_flaw
from aucopt.analysis.calibration import calibration_of
from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.labels import TUNED, short_key, swept_keys
from aucopt.analysis.paired_runs import p_value_of_nadeau_and_bengio
from aucopt.analysis.results import Results, without_folders
from aucopt.analysis.segments import CLASS, KINDS, breakdown
from aucopt.metrics.builtin import AUC
from aucopt.metrics.measures.partial_auc import PartialAuc
from aucopt.metrics.metric import Metric
from aucopt.pairs.many import MISSING
from aucopt.records.record import METRICS
from aucopt.records.run import Run
from aucopt.records.scores import scores_table
from aucopt.statistics.estimate import Estimate, qualified

SUMMARY_COLUMNS = (
    "dataset",
    "objective",
    "runs",
    "splits",
    "train_auc",
    "test_auc",
    "test_auc_sd",
    "baseline",
    "paired_splits",
    "train_difference",
    "difference",
    "low",
    "high",
    "p_value",
    "p_holm",
    "test",
    "verdict",
    *METRICS,
    "fit_seconds",
    "converged_runs",
    "equivalence",
    "margin",
    "metric",
    "max_fpr",
    "train_metric",
    "test_metric",
    "test_metric_sd",
    "train_positives",
    "tuned_runs",
    "runs_at_grid_edge",
    "stability",
    "brier",
    "pairs",
    "test_low",
    "test_high",
    "baseline_metric",
    "findable",
    "p_nadeau_bengio",
)
_NO_ESTIMATE = Estimate(math.nan)


def _mean_or_nan(values: list[Any]) -> float:
    return math.nan if None in values else float(np.mean(values))


def _estimate_and_interval(estimate: Estimate | None) -> tuple[float, float, float]:
    estimate = estimate or _NO_ESTIMATE
    return estimate.estimate, estimate.low, estimate.high


def _run_figures(run: Run, metric: Metric, partial_auc: PartialAuc, part: str) -> dict[str, Any]:
    """Collect the metrics of one run, by the names of their columns."""
    record = run.record
    figures: dict[str, Any] = {
        "train_auc": run.measure(AUC, "train"),
        "test_auc": run.measure(AUC, "test"),
        "train_metric": run.measure(metric, "train"),
        "test_metric": run.measure(metric, "test"),
    }
    for name in METRICS:
        figures[name] = record.metrics.get(name, math.nan)
    if "partial_auc" in record.metrics or metric == partial_auc:
        figures["partial_auc"] = run.measure(partial_auc, part)
    figures["train_positives"] = record.split.positives_train
    figures["stability"] = record.stability
    figures["brier"] = record.review.brier if record.review else None
    return figures


def row_means(row: Row, comparison: Comparison) -> dict[str, float]:
    """Average every stored metric over a method's runs, so that each test set counts once."""
    by_test_set = [
        [
            _run_figures(run, comparison.metric, comparison.partial_auc, comparison.part)
            for run in ours
        ]
        for ours, _ in row.matches
    ]
    means = {}
    for name in by_test_set[0][0]:
        over_seeds = [_mean_or_nan([figures[name] for figures in runs]) for runs in by_test_set]
        means[name] = _mean_or_nan(over_seeds)
    return means


def _summarise(row: Row, comparison: Comparison) -> dict[str, Any]:
    """Return one method's line of ``summary.csv``."""
    metric = comparison.metric
    difference = row.difference or _NO_ESTIMATE
    reference = row.reference or comparison.baseline
    tunings = [run.record.tuning for run in row.method.runs if run.record.tuning]
    return {
        "dataset": comparison.panel.label,
        "objective": row.label,
        "runs": len(row.method.runs),
        "splits": len(row.matches),
        **row_means(row, comparison),
        "p_nadeau_bengio": p_value_of_nadeau_and_bengio(row.matches, metric),
        "test_auc_sd": row.spread(AUC),
        "test_metric_sd": row.spread(metric),
        "test_low": row.level.low,
        "test_high": row.level.high,
        "baseline": reference.label if reference else None,
        "baseline_metric": row.reference_mean(comparison.part),
        "findable": difference.findable(comparison.n_tests),
        "paired_splits": row.n_paired,
        "train_difference": row.train_difference,
        "difference": difference.estimate,
        "low": difference.low,
        "high": difference.high,
        "p_value": difference.p_value,
        "p_holm": row.adjusted_p,
        "test": row.test_name or None,
        "verdict": qualified(row.verdict, row.reference_flaw),
        "fit_seconds": row.seconds,
        "converged_runs": row.n_converged,
        "equivalence": row.equivalence(comparison.margin),
        "margin": comparison.margin,
        "metric": metric.name,
        "pairs": str(comparison.panel.kind),
        "max_fpr": comparison.partial_auc.max_fpr,
        "tuned_runs": len(tunings),
        "runs_at_grid_edge": sum(bool(tuning.at_edge) for tuning in tunings),
    }


def _further_test_means(label: str, comparison: Comparison) -> dict[str, float]:
    """Return a method's mean test value of each further metric, by the name of its column."""
    means = {}
    for further in comparison.also:
        metric, row = further.metric, further.row(label)
        means[f"test_{metric.key or metric.name}"] = row.mean(metric, "test") if row else math.nan
    return means


def summary_frame(comparisons: list[Comparison], selected_by: Collection[str] = ()) -> pd.DataFrame:
    """Tabulate each method's figures and test on each dataset, as in ``summary.csv``.

    Each swept setting has a column, also one that the runs were `selected_by`.
    """
    lines, further = [], []
    for comparison in comparisons:
        for row in comparison.rows:
            lines.append(_summarise(row, comparison))
            further.append(_further_test_means(row.label, comparison))
    further_columns = pd.DataFrame(further).drop(columns="test_auc", errors="ignore")
    summary = pd.DataFrame(lines, columns=SUMMARY_COLUMNS).join(further_columns)
    return summary.join(_swept_columns(comparisons, selected_by, taken=list(summary.columns)))


def _swept_columns(
    comparisons: list[Comparison], selected_by: Collection[str], taken: list[str]
) -> pd.DataFrame:
    """Return the columns that ``summary.csv`` gets for a study's swept settings, one for each.

    A column has a short name such as ``l2``, or its full key if that is `taken` or ambiguous.
    """
    of_panels = [without_folders(comparison.panel.settings) for comparison in comparisons]
    of_methods = [row.method.settings for comparison in comparisons for row in comparison.rows]
    keys = swept_keys(of_methods, "objective") + swept_keys(of_panels, "dataset")
    keys += [key for key in selected_by if key not in keys]
    lines = [
        of_panel | without_folders(row.method.settings)
        for of_panel, comparison in zip(of_panels, comparisons, strict=True)
        for row in comparison.rows
    ]
    short_names = [short_key(key, key.partition(".")[0]) for key in keys]
    columns = {}
    for key, name in zip(keys, short_names, strict=True):
        is_free = name not in taken and short_names.count(name) == 1
        columns[name if is_free else key] = [_as_cell(line.get(key)) for line in lines]
    return pd.DataFrame(columns)


def _as_cell(setting: Any) -> Any:
    """Convert a stored setting to a DataFrame cell: a list to JSON, and a tuned value to None."""
    if isinstance(setting, list):
        return json.dumps(setting)
    return {TUNED: None, "inf": math.inf}.get(setting, setting)


def measures_frame(comparisons: list[Comparison]) -> pd.DataFrame:
    """Tabulate each method's test under each of the study's metrics, as in ``measures.csv``."""
    columns = ["dataset", "objective", "metric", "test_metric", "test_low", "test_high"]
    columns += ["baseline", "difference", "low", "high", "p_value", "p_holm", "test", "verdict"]
    lines = []
    for main in comparisons:
        for comparison in (main, *main.also):
            for row in comparison.rows:
                lines.append(_summarise(row, comparison) | {"metric": comparison.metric.title})
    return pd.DataFrame(lines, columns=columns)


def runs_frame(results: Results) -> pd.DataFrame:
    """Tabulate every run of a study, with the failed runs last."""
    lines = []
    for panel in results.panels:
        for method in panel.methods:
            lines += [_run_line(run, method.label, panel.label, results) for run in method.runs]
    for failure in results.failures:
        lines.append(_run_line(failure.run, failure.method, failure.panel, results))
    return pd.DataFrame(lines)


def _run_line(run: Run, method: str, dataset: str, results: Results) -> dict[str, Any]:
    record = run.record
    line = {
        "dataset": dataset,
        "objective": method,
        "seed": record.seed,
        "fold": record.fold,
        "status": record.status,
    }
    if record.ok:
        part = "test" if record.split.n_test else "train"
        line |= _run_figures(run, results.metric, results.partial_auc_beside(results.metric), part)
        line |= {"n_train": record.split.n_train, "n_test": record.split.n_test}
    return line | {
        "fit_seconds": record.fit_seconds,
        "converged": record.converged,
        "chosen": record.tuning.chosen if record.tuning else None,
        "at_grid_edge": bool(record.tuning and record.tuning.at_edge),
        "warnings": record.warnings,
        "error": record.error,
        "id": record.id,
        "folder": str(run.folder) if run.folder else None,
    }


def segments_frame(comparisons: list[Comparison], kinds: tuple[str, ...] = KINDS) -> pd.DataFrame:
    """Tabulate each method's test in each segment and period, as in ``segments.csv``."""
    columns = ["dataset", "by", "segment", "objective", "rows", "positives"]
    columns += ["test_metric", "test_low", "test_high", "difference", "low", "high"]
    columns += ["p_holm", "verdict"]
    lines = []
    for comparison in comparisons:
        for kind in kinds:
            for cell in breakdown(comparison, kind):
                names = [comparison.panel.label, kind, cell.segment, cell.label]
                level = _estimate_and_interval(cell.level)
                difference = _estimate_and_interval(cell.difference)
                test = [cell.adjusted_p, qualified(cell.verdict, comparison.baseline_flaw)]
                lines.append([*names, cell.rows, cell.positives, *level, *difference, *test])
    return pd.DataFrame(lines, columns=columns)


def classes_frame(comparisons: list[Comparison]) -> pd.DataFrame:
    """Tabulate each method's test for each of many classes or labels, as in ``classes.csv``."""
    frame = segments_frame(comparisons, (CLASS,))
    return frame.drop(columns="by").rename(columns={"segment": "output"})


def across_frame(ranking: Ranking, comparisons: list[Comparison]) -> pd.DataFrame:
    """Tabulate each method's mean rank, and its typical gain over the baseline, across datasets."""
    margin = comparisons[0].margin
    flaw = baseline_flaw(comparisons)
    lines = []
    for index, (label, gain) in enumerate(zip(ranking.labels, ranking.gains, strict=True)):
        difference = gain or _NO_ESTIMATE
        equivalence = "baseline" if index == ranking.baseline else difference.equivalence(margin)
        lines.append(
            {
                "objective": label,
                "datasets": len(ranking.figures),
                "mean_rank": ranking.mean_ranks[index],
                "test_metric": ranking.figures[:, index].mean(),
                "ahead_on": ranking.ahead(index) if gain else math.nan,
                "difference": difference.estimate,
                "low": difference.low,
                "high": difference.high,
                "p_value": difference.p_value,
                "p_holm": ranking.adjusted_p[index],
                "verdict": qualified(ranking.verdict(index), flaw),
                "equivalence": equivalence,
            }
        )
    return pd.DataFrame(lines)


def calibration_frame(comparisons: list[Comparison]) -> pd.DataFrame:
    """Tabulate each method's expected and observed rate of positives, and its calibration slope."""
    columns = ["dataset", "objective", "expected", "observed", "low", "high"]
    columns += ["slope", "slope_low", "slope_high", "verdict"]
    lines = []
    for comparison in comparisons:
        for row in comparison.rows:
            if check := calibration_of(row):
                names = [comparison.panel.label, row.label]
                observed = _estimate_and_interval(check.observed)
                slope = _estimate_and_interval(check.slope)
                lines.append([*names, check.expected, *observed, *slope, check.verdict])
    return pd.DataFrame(lines, columns=columns)


def scores_frame(run: Run, comparison: Comparison, row: Row, part: str | None) -> pd.DataFrame:
    """Tabulate the score that one run gave to each row of the "train" or "test" part, or both."""
    record = run.record
    frame = scores_table(run.scores()).to_pandas()
    if record.data.outputs:
        frame = _to_long_form(frame, record.data.outputs)
    for kind, segments in record.data.segments.items():
        frame[kind] = pd.Categorical.from_codes(frame[kind], segments.levels)
    names = {
        "dataset": comparison.panel.label,
        "objective": row.label,
        "seed": record.seed,
        "fold": record.fold,
    }
    frame = frame.assign(**names)[[*names, *frame.columns]]
    return frame if part is None else frame[frame["part"] == part]


def _to_long_form(wide: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Reshape scores from a column for each class or label to a line for each row and class."""
    count = len(names)
    scores = wide.filter(regex=r"^score_\d")
    if "label" in wide:  # Many classes are stored as one column of codes.
        labels = 1.0 * (wide[["label"]].to_numpy() == np.arange(count))
    else:
        labels = wide.filter(regex=r"^label_\d").replace(MISSING, np.nan).to_numpy(float)
    other_columns = wide.drop(columns=wide.filter(regex="^(label|score)").columns)
    long = other_columns.take(np.arange(len(wide)).repeat(count)).reset_index(drop=True)
    long.insert(2, "output", pd.Categorical.from_codes(np.tile(range(count), len(wide)), names))
    long.insert(3, "label", labels.ravel())
    long.insert(4, "score", scores.to_numpy().ravel())
    return long
