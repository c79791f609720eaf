"""The stage that scores a split's rows, and notes their figures in the run's record."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from aucopt.config.settings import Settings
from aucopt.core.arrays import Floats, Indices
from aucopt.core.errors import InputError
from aucopt.core.files import csv_bytes
from aucopt.data.splits.split import Split
from aucopt.data.table import Table
from aucopt.metrics.builtin import AUC
from aucopt.metrics.choice import SUMMARISED, stored_metrics
from aucopt.metrics.curves import roc_curve
from aucopt.metrics.delong import delong_interval
from aucopt.metrics.scored import Scores
from aucopt.records.record import ROC_GRID, Interval, Record, SplitFacts
from aucopt.records.scores import scores_bytes
from aucopt.running.cache import Cache
from aucopt.running.cautions import fit_cautions, split_cautions
from aucopt.running.fitting import Encoded, Fit, Trainer
from aucopt.running.result import Result
from aucopt.statistics.bands import stability_index
from aucopt.statistics.intervals import tested
from aucopt.statistics.trials import Trial


def new_result(
    settings: Settings, table: Table, split: Split, planned: Record, cache: Cache
) -> Result:
    """Start a run's result, with what is known of its table and split before the fit."""
    units = cache.keep("units", lambda: table.units_among(np.arange(len(table.rows))))
    data = structs.replace(planned.data, units=units)
    record = structs.replace(planned, status="ok", data=data, split=SplitFacts(**cache.split_facts))
    record.add_cautions(table.cautions)
    record.add_cautions(cache.keep("cautions", lambda: split_cautions(table, split)))
    is_reviewed = settings.is_reviewed_on(table)
    wants_stability = (is_reviewed or table.times is not None) and not table.target.has_many_scores
    return Result(record, is_reviewed, wants_stability)


def score_fit(result: Result, trainer: Trainer, fit: Fit, split: Split, encoded: Encoded) -> None:
    """Score the training and test rows with a fit, and note in the record how the fit went."""
    record, table, adapter = result.record, trainer.table, fit.scorer.adapter
    sides = {"train": (split.train, encoded.train), "test": (split.test, encoded.test)}
    for part, (rows, X) in sides.items():
        if len(rows):
            scores = fit.scorer(X)
            _check_scores(scores, table.target.n_scores, record.objective)
            result.parts[part] = scored(table, rows, scores)
    if result.wants_stability and len(result.parts) == 2:
        untested = np.empty(0)
        if len(split.untested):
            untested = fit.scorer(encoded.encoding.transform(table.features_of(split.untested)))
        train, test = result.parts["train"].scores, result.parts["test"].scores
        record.stability = stability(table, split, train, test, untested)
    record.fit_seconds, record.converged = fit.seconds, fit.converged
    record.family, record.usual_loss = adapter.family, adapter.uses_usual_loss
    if table.target.kind.horizon:  # There the usual loss is log loss, and Cox's is another one.
        record.usual_loss &= not adapter.refusal(table.classes_among(split.train)[0])
    record.solver, record.is_random = adapter.solver_facts(), trainer.uses_seed
    record.add_cautions(fit_cautions(trainer, fit, encoded.encoding))
    _add_trace(result, fit.scorer.estimator, encoded, trainer.settings.trace_auc)


def _check_scores(scores: Any, width: int, name: str) -> None:
    if scores[0].size != width:
        raise InputError(f"{name} gave {scores[0].size} scores for each row, not {width}.")
    if not np.isfinite(scores).all():
        raise InputError(f"{name} gave scores that are NaN or infinite.")


def _add_trace(result: Result, estimator: Any, encoded: Encoded, with_auc: bool) -> None:
    """Add ``trace.csv``, with a line for each step, if the estimator's solver kept a trace."""
    steps = getattr(estimator, "trace_", None)
    if not steps:
        return
    trace = pd.DataFrame(steps)
    if with_auc and hasattr(estimator, "staged_scores"):
        for name, part in result.parts.items():
            stages = estimator.staged_scores(getattr(encoded, name))
            trace[f"{name}_auc"] = pd.Series([AUC(part.target, s, part.weights) for s in stages])
    result.files["trace.csv"] = csv_bytes(trace)


def scored(table: Table, rows: Indices, scores: Floats) -> Scores:
    """Return some rows' scores bundled with their target, weights, groups and segments."""
    relations, target = table.relations.take(rows), table.target.take(rows)
    weights, codes = table.weights_of(rows), relations.segment_codes()
    return Scores(table.rows[rows], target, scores, weights, relations.groups, **codes)


def measure(result: Result, settings: Settings) -> None:
    """Compute a run's AUC and other metrics into its record, and add its file of scores."""
    record, parts, metric = result.record, result.parts, settings.judge
    aucs = {name: part.measured_by(AUC) for name, part in parts.items()}
    record.train_auc, record.test_auc = aucs.get("train"), aucs.get("test")
    record.test_interval = _auc_interval(parts["test"]) if "test" in parts else None
    last = "test" if "test" in parts else "train"
    record.metrics = {"gini": 2 * aucs[last] - 1}
    record.measures = {}
    if metric != AUC and metric.key is not None:
        for name, part in parts.items():
            record.measures[name] = {metric.key: part.measured_by(metric)}
    _note_curve_figures(record, last, parts[last])
    stored = {last: parts[last]} if settings.scores_rows == "test" else parts
    result.files[f"scores.{settings.scores_format}"] = scores_bytes(stored, settings.scores_format)


def _note_curve_figures(record: Record, part: str, rows: Scores) -> None:
    """Note the ROC curve of one part of the split, and the metrics that every run stores."""
    if not rows.target.has_roc_curve:
        if rows.target.kind.has_curves:
            record.metrics |= {name: rows.measured_by(each) for name, each in SUMMARISED.items()}
        return
    curve = roc_curve(rows.target.positive, rows.scores, rows.weights)
    for metric in stored_metrics(record.config["metric"]):
        record.measures.setdefault(part, {})[str(metric.key)] = metric.of_curve(curve)
    summarised = {name: metric.of_curve(curve) for name, metric in SUMMARISED.items()}
    record.metrics = summarised | record.metrics | {"ks": curve.ks()}
    record.roc = np.interp(ROC_GRID, curve.fpr, curve.tpr).round(6).tolist()


def _auc_interval(test: Scores) -> Interval | None:
    method = AUC.variance_method(test.target, test.weights is not None, test.groups is not None)
    found: Any
    if method == "DeLong":
        with warnings.catch_warnings(action="ignore"):
            found = delong_interval(test.target.positive, test.scores)
    else:
        found = tested(AUC, [Trial([test])]).estimate
    if np.isnan(found.low):
        return None
    return Interval(max(found.low, 0.0), min(found.high, 1.0), method)


def stability(table: Table, split: Split, train: Floats, test: Floats, untested: Floats) -> float:
    """Return the population stability index between training scores and test scores.

    The `untested` rows count too, so that gaps in an existing score shift no other method's index.
    """
    later = np.append(split.test, split.untested)
    weights = split.restored_weights(table), table.weights_of(later)
    return stability_index(train, np.append(test, untested), *weights)
