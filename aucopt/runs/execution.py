"""One fit on one split, turned into a record and the files that go with it."""

import time
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from aucopt.core.arrays import Indices
from aucopt.data.encoding import CategoricalColumn, Encoding
from aucopt.data.features import Features
from aucopt.data.table import Table
from aucopt.metrics.auc import roc_auc
from aucopt.metrics.bootstrap import bootstrap_variance
from aucopt.metrics.curves import roc_curve
from aucopt.metrics.delong import delong_interval, normal_interval
from aucopt.records.files import csv_bytes
from aucopt.records.model import Model
from aucopt.records.record import PARTIAL_FPR, ROC_GRID, Record, Scores, now, scores_bytes
from aucopt.runs.fitting import Fit, fit_estimator, make_estimator
from aucopt.runs.settings import Settings, build
from aucopt.runs.tuning import tune

_SOLVER_FACTS = {
    "iterations": "n_iter_",
    "calls": "n_calls_",
    "stop_reason": "stop_reason_",
    "objective_value": "objective_value_",
    "duality_gap": "duality_gap_",
    "proven_optimal": "proven_optimal_",
    "minimizer": "minimizer_",
}


def execute(settings: Settings, table: Table, planned: Record) -> tuple[Record, dict[str, bytes]]:
    split = build("split", settings.split)(table, settings.seed)
    features = build("features", settings.features, Features)
    objective, tuning = settings.objective, None
    if settings.tune and objective.get("grid"):
        start = time.perf_counter()
        tuning = tune(settings, features, table, split.train)
        tuning["seconds"] = time.perf_counter() - start
        objective = {**objective, **tuning["chosen"]}
    estimator = make_estimator(objective, settings.seed)
    encoding = features.fit(table, split.train)
    X = encoding.transform(table.features_of(split.train))
    fit = fit_estimator(estimator, X, table.positive[split.train], table.weights_of(split.train))

    def scored(rows: Indices, encoded: Any) -> Scores:
        groups = None if table.groups is None else table.groups[rows]
        scores = fit.scores(encoded)
        return Scores(
            table.rows[rows], table.positive[rows], scores, table.weights_of(rows), groups
        )

    parts = {"train": scored(split.train, X)}
    del X
    if len(split.test):
        parts["test"] = scored(split.test, encoding.transform(table.features_of(split.test)))
    record = replace(
        planned,
        status="ok",
        created=now(),
        fit_seconds=fit.seconds,
        converged=fit.converged,
        solver=_solver_facts(estimator),
        tuning=tuning,
        split=split.summary(),
        warnings=table.warnings
        + _cautions(table, split.train, split.test, encoding)
        + fit.warnings,
        **_measures(parts),
    )
    files = {"scores.csv": scores_bytes(parts)}
    if trace := getattr(estimator, "trace_", None):
        files["trace.csv"] = csv_bytes(pd.DataFrame(trace))
    if fit.linear:
        named = {"feature": encoding.feature_names(), "coefficient": fit.linear[0]}
        files["coefficients.csv"] = csv_bytes(pd.DataFrame(named))
        files["model.json"] = _model(record, fit, encoding, table, parts["train"]).to_bytes()
    else:
        name = type(estimator).__name__
        record.no_model_reason = f"{name} is not linear, and model.json holds linear models only."
    if settings.histogram:
        files["histogram.png"] = histogram(record, parts)
    return record, files


def _solver_facts(estimator: Any) -> dict[str, Any]:
    facts = {key: getattr(estimator, name, None) for key, name in _SOLVER_FACTS.items()}
    if facts["iterations"] is not None:
        facts["iterations"] = int(np.max(facts["iterations"]))
    return {key: value for key, value in facts.items() if value is not None}


def _cautions(table: Table, train: Indices, test: Indices, encoding: Encoding) -> list[str]:
    cautions = [
        f"Column {column.name!r} has {len(column.pooled):,} rare categories that share one "
        "indicator; raise features.max_categories to tell them apart."
        for column in encoding.columns
        if isinstance(column, CategoricalColumn) and column.pooled
    ]
    if table.groups is not None and np.isin(table.groups[test], table.groups[train]).any():
        cautions.append("Some groups have rows in both train and test; split=group prevents that.")
    return cautions


def _measures(parts: dict[str, Scores]) -> dict[str, Any]:
    """The AUCs, and the other metrics of the test rows (of the training rows if there are none)."""
    aucs = {
        f"{name}_auc": roc_auc(part.positive, part.scores, sample_weight=part.weights)
        for name, part in parts.items()
    }
    name, part = list(parts.items())[-1]
    curve = roc_curve(part.positive, part.scores, part.weights)
    return {
        **aucs,
        "test_interval": _interval(part, aucs["test_auc"]) if name == "test" else None,
        "metrics": {
            "partial_auc": curve.standardized_area(PARTIAL_FPR),
            "average_precision": curve.average_precision(),
            "gini": 2 * aucs[f"{name}_auc"] - 1,
            "ks": curve.ks(),
        },
        "roc": np.interp(ROC_GRID, curve.fpr, curve.tpr).round(6).tolist(),
    }


def _interval(test: Scores, auc: float) -> dict[str, Any] | None:
    if test.weights is None and test.groups is None:
        with warnings.catch_warnings(action="ignore"):
            method, interval = "DeLong", delong_interval(test.positive, test.scores)
    else:
        method = "weighted bootstrap" if test.groups is None else "group bootstrap"
        variance = bootstrap_variance(test.positive, test.scores, test.weights, test.groups)
        interval = normal_interval(auc, variance)
    if np.isnan(interval.variance):
        return None
    return {"low": interval.low, "high": interval.high, "method": method}


def _model(record: Record, fit: Fit, encoding: Encoding, table: Table, train: Scores) -> Model:
    assert fit.linear is not None
    # Platt scaling. The light penalty keeps the slope finite when the classes separate.
    centre, spread = float(np.median(train.scores)), float(train.scores.std()) or 1.0
    weights = None if train.weights is None else train.weights / train.weights.mean()
    platt = LogisticRegression(C=100, solver="newton-cholesky", tol=1e-8)
    with warnings.catch_warnings(action="ignore"):
        platt.fit(((train.scores - centre) / spread)[:, None], train.positive, weights)
    slope = float(platt.coef_[0, 0]) / spread
    return Model(
        objective=record.objective,
        labels=list(table.labels),
        threshold=roc_curve(train.positive, train.scores, train.weights).best_threshold(),
        calibration={"slope": slope, "offset": float(platt.intercept_[0]) - slope * centre},
        intercept=fit.linear[1],
        coef=fit.linear[0].tolist(),
        cell_options=table.cell_options,
        encoding=encoding,
    )


def histogram(record: Record, parts: dict[str, Scores]) -> bytes:
    from aucopt.figures.histogram import Scored, run_histogram
    from aucopt.figures.style import png

    aucs = {"train": record.train_auc, "test": record.test_auc}
    drawn = [
        Scored(
            f"{name}: {len(p.rows):,} rows, AUC {aucs[name]:.4f}", p.positive, p.scores, p.weights
        )
        for name, p in parts.items()
    ]
    return png(
        run_histogram, f"{record.objective} on {record.dataset}", drawn, record.data["labels"]
    )
