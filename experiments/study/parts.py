"""The parts of the main study: which methods are fitted to which tables, and what is stored."""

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
# Larger tables are sampled down to one of these numbers of rows.
CAP = 20_000
SMALLER_CAP = 10_000
SMALLEST_CAP = 5000
# The numbers of training rows for question 15.
FEW_ROWS = (50, 100, 200, 400, 800, 1600)
# An edge of a grid matters only if the inner folds prefer it to every other value by this much.
CLEAR_LEAD = 0.001


@dataclass(frozen=True)
class Part:
    """One part of the study: the methods that are fitted to all tables of one kind of target.

    Tables with under `least_rows` rows are skipped, and those with over `max_rows` are sampled.
    `candidates` is the number of settings that tuning tries.
    """

    kind: str
    methods: dict[str, Any]
    max_rows: int | None = CAP
    least_rows: int = 0
    metric: Any = "auc"
    candidates: int = 7
    split: dict[str, Any] = field(default_factory=dict)


def _with_study_grids(names: str) -> dict[str, Any]:
    """Map each space-separated method name to its variant in conf/objective/study/."""
    return {name: f"study/{name}" for name in names.split()}


def _with_rivals(name: str) -> dict[str, Any]:
    """Return an objective that trains for a special metric, with its three ordinary rivals."""
    # The grid stops at 1e-5, since below that one fit takes longer than all the others together.
    own = {"name": name, "grid": {"l2": [1.0, 1e-2, 1e-3, 1e-4, 1e-5]}}
    return _with_study_grids("logistic logistic_balanced lightgbm") | {name: own}


# The study's networks stop by epochs alone and start from a random bias. The defaults do neither.
PLAIN_STOPPING = {"patience": 10, "max_epochs": 200, "min_steps": 0, "start_at_base_rate": False}
_NETWORKS = {
    "network": {"name": "network", **PLAIN_STOPPING},
    "network_balanced": {"name": "network", "class_weight": "balanced", **PLAIN_STOPPING},
    "network_pairwise": {"name": "network_pairwise", **PLAIN_STOPPING},
    "network_aucm": {"name": "network_aucm", **PLAIN_STOPPING},
}
_PAIRWISE = "pairwise_logistic pairwise_boosting"
_LINEAR = "logistic logistic_balanced pairwise_hinge pairwise_sigmoid"
_SPLINES = "logistic_splines pairwise_logistic_splines pairwise_sigmoid_splines"
_small_part = partial(Part, max_rows=SMALLEST_CAP, candidates=5)
PARTS = {
    "two_classes": Part(
        "two_classes",
        _with_study_grids(f"{_LINEAR} {_SPLINES} lightgbm {_PAIRWISE}")
        | {"nelder_mead": "nelder_mead"},
    ),
    "grouped_classes": Part(
        "grouped_classes",
        _with_study_grids(f"logistic lightgbm lambdarank {_PAIRWISE}"),
        SMALLER_CAP,
    ),
    "grouped_grades": Part(
        "grouped_grades",
        _with_study_grids(f"ridge_ranks lightgbm_ranks lambdarank {_PAIRWISE}"),
        SMALLER_CAP,
    ),
    "ordered": Part(
        "ordered",
        _with_study_grids(f"ridge ridge_ranks lightgbm lightgbm_ranks {_PAIRWISE}"),
        SMALLER_CAP,
    ),
    "censored": Part("censored", _with_study_grids(f"cox cox_boosting {_PAIRWISE}"), SMALLER_CAP),
    "networks": Part("two_classes", _NETWORKS, SMALLER_CAP, least_rows=10_000),
    "networks_rare": Part(
        "two_classes", _NETWORKS, SMALLER_CAP, least_rows=10_000, split={"positive_share": 0.01}
    ),
    "all_rows": Part(
        "two_classes",
        _with_study_grids(f"logistic pairwise_sigmoid logistic_splines lightgbm {_PAIRWISE}"),
        max_rows=None,
        least_rows=CAP + 1,
        split={"fold": 0},
    ),
    "partial": Part(
        "two_classes",
        _with_study_grids("logistic logistic_balanced partial_auc lightgbm"),
        SMALLER_CAP,
        metric="partial_auc",
    ),
    "many": _small_part(
        "many",
        _with_study_grids(f"logistic {_PAIRWISE}")
        | {
            f"{name}_each": {"name": f"study/{name}", "_each_": True}
            for name in ("logistic", "lightgbm")
        }
        | {name: _NETWORKS[name] for name in ("network", "network_pairwise")},
        split={"fold": 0},
    ),
    "precision": _small_part(
        "two_classes", _with_rivals("average_precision"), metric="average_precision"
    ),
    "two_way": _small_part(
        "two_classes",
        _with_rivals("partial_auc"),
        metric={"name": "partial_auc", "max_fpr": 0.3, "min_tpr": 0.5},
    ),
    "horizon": _small_part(
        "censored",
        _with_study_grids(f"cox cox_boosting logistic lightgbm {_PAIRWISE}"),
        metric="auc_at",
    ),
}


def _load_for_part(entry: Entry, part: Part) -> aucopt.Table:
    """Load a table for a part of the study. For `auc_at`, the horizon is the median event time."""
    table = load(entry, part.max_rows)
    if part.metric != "auc_at":
        return table
    assert isinstance(table.target, CensoredTarget)
    horizon = float(np.median(table.target.labels[table.positive]))
    return replace(table, target=replace(table.target, horizon=horizon))


def run(name: str, part: Part, only: list[str]) -> None:
    """Fit one part of the study, on all its tables or those in `only`, and write its CSV file.

    Runs that are stored already are not fitted again.
    """
    tables = {
        entry.name: _load_for_part(entry, part)
        for entry in entries(part.kind)
        if (not only or entry.name in only) and len(load(entry).rows) >= part.least_rows
    }
    if not tables:
        return
    study = aucopt.compare(
        tables,
        part.methods,
        seeds=[0],
        split={"name": "kfold", "n_splits": 3, **part.split},
        metric=part.metric,
        tune=True,
        tuning={"candidates": part.candidates},
        n_jobs=-1,
        folder=FOLDER / name,
        histogram=False,
        review=False,
        scores_format="parquet",
        scores_rows="test",
    )
    figures = study.runs().groupby(["dataset", "objective"])[["test_metric", "test_auc"]].mean()
    summary = figures.join(_summarise_tuning(name), how="right").reset_index()
    path = FOLDER / f"{name}.csv"
    if only and path.exists():
        others = pd.read_csv(path).query("dataset not in @summary.dataset")
        summary = pd.concat([others, summary]).sort_values(["dataset", "objective"])
    write_whole(path, csv_bytes(summary.round(6)))


def _summarise_tuning(name: str) -> pd.DataFrame:
    """Summarise tuning and convergence in a part's stored runs, for each table and method.

    `inner` is the mean of the best validation figure, which comes from training rows alone. The
    other columns count the runs: all, those tuned to an edge of the grid, those that clearly
    preferred that edge, and those that did not converge.
    """
    rows = []
    for stored_run in Store(FOLDER / name).load()[0]:
        record = stored_run.record
        if not record.ok:
            raise SystemExit(f"{record.objective} failed on {record.dataset}: {record.error}")
        inner = None
        at_edge = clear_edge = False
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
    """Read one figure from a part's CSV file, with a row per table and a column per method."""
    summary = pd.read_csv(FOLDER / f"{name}.csv")
    return summary.pivot(index="dataset", columns="objective", values=column)


def run_few_rows() -> None:
    """Fit the methods to few training rows, for question 15, and write few_rows.csv.

    The runs are not stored. Each table's mean figures are cached, so that the work can resume.
    """
    for entry in entries("two_classes"):
        path = CACHE / "few_rows" / f"{entry.name}.csv"
        if path.exists() or len(load(entry).rows) < SMALLER_CAP:
            continue
        frames = []
        for noise, rows in product((0.0, 0.2), FEW_ROWS):
            study = aucopt.compare(
                load(entry, SMALLEST_CAP),
                _with_study_grids("logistic pairwise_logistic pairwise_sigmoid"),
                train_rows=[rows],
                split={"name": "holdout", "label_noise": noise},
                seeds=range(5),
                tune=True,
                tuning={"candidates": 5},
                n_jobs=-1,
                review=False,
                progress=False,
            )
            means = study.runs().groupby("objective")["test_auc"].agg(["mean", "count"])
            frames.append(means.reset_index().assign(dataset=entry.name, noise=noise, rows=rows))
        write_whole(path, csv_bytes(pd.concat(frames).round(6)))
    every = pd.concat(map(pd.read_csv, sorted((CACHE / "few_rows").glob("*.csv"))))
    write_whole(FOLDER / "few_rows.csv", csv_bytes(every))
