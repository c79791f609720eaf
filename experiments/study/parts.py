"""The parts of docs/study-plan.md: which methods meet which tables, and what is kept of it."""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import aucopt
from aucopt.core.files import csv_bytes, write_whole
from aucopt.pairs.target import CensoredTarget
from aucopt.records.store import Store
from experiments.common.paths import CACHE, RESULTS
from experiments.study.catalogue import Entry, entries, load

FOLDER = RESULTS / "study"
CAP, SMALLER_CAP, SMALLEST_CAP = 20_000, 10_000, 5000
FEW_ROWS = (50, 100, 200, 400, 800, 1600)
# An edge of a grid matters only if the inner folds prefer it to every other value by this much.
CLEAR_LEAD = 0.001


@dataclass(frozen=True)
class Part:
    kind: str
    methods: dict[str, Any]
    max_rows: int | None = CAP
    least_rows: int = 0
    metric: Any = "auc"
    candidates: int = 7
    split: dict[str, Any] = field(default_factory=dict)


def _tuned(names: str) -> dict[str, Any]:
    return {name: f"study/{name}" for name in names.split()}


def _with_rivals(name: str) -> dict[str, Any]:
    """Below 1e-5, one fit takes longer than all the others together."""
    own = {"name": name, "grid": {"l2": [1.0, 1e-2, 1e-3, 1e-4, 1e-5]}}
    return _tuned("logistic logistic_balanced lightgbm") | {name: own}


_NETWORKS = {
    "network": "network",
    "network_balanced": {"name": "network", "class_weight": "balanced"},
    "network_pairwise": "network_pairwise",
    "network_aucm": "network_aucm",
}
_PAIRWISE = "pairwise_logistic pairwise_boosting"
_LINEAR = "logistic logistic_balanced pairwise_hinge pairwise_sigmoid"
_SPLINES = "logistic_splines pairwise_logistic_splines pairwise_sigmoid_splines"
_further = partial(Part, max_rows=SMALLEST_CAP, candidates=5)
PARTS = {
    "two_classes": Part(
        "two_classes",
        _tuned(f"{_LINEAR} {_SPLINES} lightgbm {_PAIRWISE}") | {"nelder_mead": "nelder_mead"},
    ),
    "grouped_classes": Part(
        "grouped_classes", _tuned(f"logistic lightgbm lambdarank {_PAIRWISE}"), SMALLER_CAP
    ),
    "grouped_grades": Part(
        "grouped_grades", _tuned(f"ridge_ranks lightgbm_ranks lambdarank {_PAIRWISE}"), SMALLER_CAP
    ),
    "ordered": Part(
        "ordered", _tuned(f"ridge ridge_ranks lightgbm lightgbm_ranks {_PAIRWISE}"), SMALLER_CAP
    ),
    "censored": Part("censored", _tuned(f"cox cox_boosting {_PAIRWISE}"), SMALLER_CAP),
    "networks": Part("two_classes", _NETWORKS, SMALLER_CAP, least_rows=10_000),
    "networks_rare": Part(
        "two_classes", _NETWORKS, SMALLER_CAP, least_rows=10_000, split={"positive_share": 0.01}
    ),
    "all_rows": Part(
        "two_classes",
        _tuned(f"logistic pairwise_sigmoid logistic_splines lightgbm {_PAIRWISE}"),
        max_rows=None,
        least_rows=CAP + 1,
        split={"fold": 0},
    ),
    "partial": Part(
        "two_classes",
        _tuned("logistic logistic_balanced partial_auc lightgbm"),
        SMALLER_CAP,
        metric="partial_auc",
    ),
    "many": _further(
        "many",
        _tuned(f"logistic {_PAIRWISE}")
        | {
            f"{name}_each": {"name": f"study/{name}", "_each_": True}
            for name in ("logistic", "lightgbm")
        }
        | {name: name for name in ("network", "network_pairwise")},
        split={"fold": 0},
    ),
    "precision": _further(
        "two_classes", _with_rivals("average_precision"), metric="average_precision"
    ),
    "two_way": _further(
        "two_classes",
        _with_rivals("partial_auc"),
        metric={"name": "partial_auc", "max_fpr": 0.3, "min_tpr": 0.5},
    ),
    "horizon": _further(
        "censored", _tuned(f"cox cox_boosting logistic lightgbm {_PAIRWISE}"), metric="auc_at"
    ),
}


def _table(entry: Entry, part: Part) -> aucopt.Table:
    table = load(entry, part.max_rows)
    if part.metric != "auc_at":
        return table
    assert isinstance(table.target, CensoredTarget)
    horizon = float(np.median(table.target.labels[table.positive]))
    return replace(table, target=replace(table.target, horizon=horizon))


def run(name: str, part: Part, only: list[str]) -> None:
    """Runs that are stored already are not fitted again."""
    tables = {
        entry.name: _table(entry, part)
        for entry in entries(part.kind)
        if (not only or entry.name in only) and len(load(entry).rows) >= part.least_rows
    }
    if not tables:
        return
    study = aucopt.compare(
        tables, part.methods, seeds=[0], split={"name": "kfold", "n_splits": 3, **part.split},
        metric=part.metric, tune=True, tuning={"candidates": part.candidates}, n_jobs=-1,
        folder=FOLDER / name, histogram=False, review=False, scores_format="parquet",
        scores_rows="test",
    )  # fmt: skip
    figures = study.runs().groupby(["dataset", "objective"])[["test_metric", "test_auc"]].mean()
    summary = figures.join(_tuning(name), how="right").reset_index()
    path = FOLDER / f"{name}.csv"
    if only and path.exists():
        others = pd.read_csv(path).query("dataset not in @summary.dataset")
        summary = pd.concat([others, summary]).sort_values(["dataset", "objective"])
    write_whole(path, csv_bytes(summary.round(6)))


def _tuning(name: str) -> pd.DataFrame:
    """`inner` is the best figure that tuning saw, from training rows alone."""
    rows = []
    for record in (run.record for run in Store(FOLDER / name).load()[0]):
        if not record.ok:
            raise SystemExit(f"{record.objective} failed on {record.dataset}: {record.error}")
        inner, at_edge, clear_edge = None, False, False
        if record.tuning:
            *_, second, inner = sorted(c["validation_metric"] for c in record.tuning.candidates)
            at_edge = bool(record.tuning.at_edge)
            clear_edge = at_edge and inner - second > CLEAR_LEAD
        counts = (1, at_edge, clear_edge, not record.converged)
        rows.append((record.dataset, record.objective, inner, *counts))
    counted = ["runs", "at_edge", "clear_edge", "unconverged"]
    frame = pd.DataFrame(rows, columns=["dataset", "objective", "inner", *counted])
    return frame.groupby(["dataset", "objective"]).agg(
        {"inner": "mean"} | dict.fromkeys(counted, "sum")
    )


def stored(name: str, column: str = "test_metric") -> pd.DataFrame:
    """A row for each table and a column for each method."""
    summary = pd.read_csv(FOLDER / f"{name}.csv")
    return summary.pivot(index="dataset", columns="objective", values=column)


def run_few_rows() -> None:
    """Question 15. Only the figures are kept, table by table."""
    for entry in entries("two_classes"):
        path = CACHE / "few_rows" / f"{entry.name}.csv"
        if path.exists() or len(load(entry).rows) < SMALLER_CAP:
            continue
        frames = []
        for noise, rows in product((0.0, 0.2), FEW_ROWS):
            study = aucopt.compare(
                load(entry, SMALLEST_CAP), _tuned("logistic pairwise_logistic pairwise_sigmoid"),
                train_rows=[rows], split={"name": "holdout", "label_noise": noise}, seeds=range(5),
                tune=True, n_jobs=-1, review=False, progress=False,
            )  # fmt: skip
            means = study.runs().groupby("objective")["test_auc"].agg(["mean", "count"])
            frames.append(means.reset_index().assign(dataset=entry.name, noise=noise, rows=rows))
        write_whole(path, csv_bytes(pd.concat(frames).round(6)))
    every = pd.concat(map(pd.read_csv, sorted((CACHE / "few_rows").glob("*.csv"))))
    write_whole(FOLDER / "few_rows.csv", csv_bytes(every))
