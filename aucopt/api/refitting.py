"""Fitting a study's chosen method again, on every row."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.paired_runs import level, overlap_ratio, scores_on_test
from aucopt.config.component import Component
from aucopt.config.compose import complete, compose
from aucopt.config.recipes import made_from
from aucopt.config.settings import GROUPS, KEYS, Settings
from aucopt.core.errors import InputError, check_number
from aucopt.core.privacy import handed_on
from aucopt.figures.runs import histogram
from aucopt.metrics.builtin import AUC
from aucopt.metrics.choice import shared_options
from aucopt.records.identity import paths_in
from aucopt.records.origins import measured_origin
from aucopt.records.run import Run
from aucopt.records.store import Store
from aucopt.running.cache import cache_for
from aucopt.running.fitted_methods import calibrated_model
from aucopt.running.job import runs_of
from aucopt.running.planning import schedule
from aucopt.running.request import Request

_ALL_ROWS = {"_target_": "aucopt.AllTrain", "name": "all rows"}


def stored_settings(run: Run) -> Settings:
    if run.record.is_existing_score:
        raise InputError(f"{run.record.objective} is an existing score; there is nothing to refit.")
    if "_target_" not in run.record.config["dataset"]:
        raise InputError(
            "This study's table came from Python and is not stored. Repeat its aucopt.compare "
            "call, which reuses the runs, and call refit() on the result."
        )
    values = _revived({key: value for key, value in run.record.config.items() if key in KEYS})
    values["also"] = None
    if "_target_" in values["metric"] and not values["tune"]:  # A user's metric is not needed.
        values["metric"] = {"name": "auc"} | shared_options(values["metric"])
    groups = {group: complete(group, values[group]) for group in GROUPS}
    for group, recipe in run.record.recipes.items():
        if recipe is None:
            raise InputError(
                f"The {group} of {run.record.objective} holds an object that a record cannot "
                "describe in full. Repeat its aucopt.compare call, and call refit() on the "
                "result."
            )
        groups[group] = Component(group, *made_from(recipe))
    return compose(values | groups)


def _revived(value: Any, key: str = "") -> Any:
    """JSON has no infinity, so a record spells it out."""
    if isinstance(value, dict):
        return {k: item if k == "dataset" else _revived(item, k) for k, item in value.items()}
    if isinstance(value, list):
        return [_revived(item, key) for item in value]
    is_infinite = value in ("inf", "-inf") and key not in ("name", "study", "baseline")
    return float(value) if is_infinite else value


def refit(
    row: Row,
    comparison: Comparison,
    settings: Settings,
    command: str,
    folder: Path | None,
    with_test: bool,
    fpr: float | None = None,
) -> Run:
    """The model's origin gains the test AUC that the study measured. `folder` is a study's."""
    if settings.is_existing_score:
        raise InputError(f"{row.label} is an existing score; there is nothing to refit.")
    share = {"positive_share": settings.split.keys.get("positive_share"), "with_test": with_test}
    if fpr is not None:
        check_number("fpr", fpr, below=1)
        if not comparison.panel.kind.has_probabilities:
            raise InputError(f"A model of {comparison.panel.kind} has no threshold; remove fpr.")
        share["fpr"] = fpr
    settings = replace(
        settings, split=Component("split", _ALL_ROWS | share), scores_rows="all", trace_auc=False
    )
    request = Request(command, histogram, stores=False, keeps_models=True)
    try:
        cache_for(request.token).unchanged_table(settings, row.runs[0].record.data_fingerprint)
        run = next(runs_of(schedule([settings], request).runs[0], request)).run
    finally:
        cache_for.cache_clear()
    if run.live is None:
        raise InputError(str(run.record.error))
    run.live = calibrated_model(run, settings)
    if comparison.part == "test":
        found = level(row.runs, AUC)
        interval = (
            None
            if math.isnan(found.low)
            else {"low": max(found.low, 0), "high": min(found.high, 1)}
        )
        measured = {"study": row.runs[0].record.config["study"], "splits": len(row.matches)}
        origin = {"test_auc": found.estimate, "test_interval": interval, "measured_in": measured}
        tested = [[*map(scores_on_test, ours)] for ours, _ in row.matches]
        origin |= measured_origin(
            row.metric, tested, row.runs[0].record, overlap_ratio(row.matches)
        )
        origin["command"] = handed_on(
            row.runs[0].record.command, paths_in(row.runs[0].record.config)
        )
        run.live = replace(run.live, origin=run.live.origin | origin)
    if "model.json" in run.files:
        run.files |= run.live.stored_files()
        run.record.note_files({name: run.files[name] for name in run.record.files})
    return run if folder is None else Store(folder).save(run)
