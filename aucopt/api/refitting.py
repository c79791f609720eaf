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
from aucopt.core.privacy import shown_command
from aucopt.figures.runs import histogram
from aucopt.metrics.builtin import AUC
from aucopt.metrics.choice import shared_options
from aucopt.records.identity import paths_in
from aucopt.records.origins import measured_origin
from aucopt.records.record import Record
from aucopt.records.run import Run
from aucopt.records.store import Store
from aucopt.running.cache import cache_for
from aucopt.running.exporting import calibrated_model
from aucopt.running.request import Request
from aucopt.running.storing import new_record
from aucopt.running.study import plan_study, run_one

_ALL_ROWS = {"_target_": "aucopt.AllTrain", "name": "all rows"}


def stored_settings(run: Run) -> Settings:
    """Return the settings with which a stored run can be fitted again, or raise if it cannot."""
    if run.record.is_existing_score:
        raise InputError(f"{run.record.objective} is an existing score; there is nothing to refit.")
    if "_target_" not in run.record.config["dataset"]:
        raise InputError(
            "This study's table came from Python and is not stored. Repeat its aucopt.compare "
            "call, which reuses the runs, and call refit() on the result."
        )
    values = _with_infinities(
        {key: value for key, value in run.record.config.items() if key in KEYS}
    )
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


def _with_infinities(value: Any, key: str = "") -> Any:
    """Turn the text "inf", which a record stores since JSON has no infinity, back into a number."""
    if isinstance(value, dict):
        return {
            k: item if k == "dataset" else _with_infinities(item, k) for k, item in value.items()
        }
    if isinstance(value, list):
        return [_with_infinities(item, key) for item in value]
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
    """Refit one of a study's methods to all rows, and return the run, stored in any `folder`.

    The model's `origin` gains the test figures that the study measured. It raises for an existing
    score, or if the table or the user's code has changed.
    """
    if settings.is_existing_score:
        raise InputError(f"{row.label} is an existing score; there is nothing to refit.")
    options = {"positive_share": settings.split.keys.get("positive_share"), "with_test": with_test}
    if fpr is not None:
        check_number("fpr", fpr, below=1)
        if not comparison.panel.kind.has_probabilities:
            raise InputError(f"A model of {comparison.panel.kind} has no threshold; remove fpr.")
        options["fpr"] = fpr
    split = Component("split", _ALL_ROWS | options)
    settings = replace(settings, split=split, scores_rows="all", trace_auc=False)
    run = _fit_in_memory(settings, command, row.runs[0].record)
    run.live = calibrated_model(run, settings)
    if comparison.part == "test":
        run.live = replace(run.live, origin=run.live.origin | _test_figures(row))
    if "model.json" in run.files:
        run.files |= run.live.stored_files()
        run.record.note_files({name: run.files[name] for name in run.record.files})
    return run if folder is None else Store(folder).save(run)


def _fit_in_memory(settings: Settings, command: str, compared: Record) -> Run:
    """Fit one method and return its run, unstored. Raise if it fails, or is not as `compared`."""
    request = Request(command, histogram, stores=False, keeps_models=True)
    try:
        cache_for(request.token).unchanged_table(settings, compared.data_fingerprint)
        _refuse_edited_code(new_record(settings, request), compared)
        plan = plan_study([settings], request)
        run = plan.failures[0].run if plan.failures else run_one(plan.runs[0], request).run
    finally:
        cache_for.cache_clear()
    if run.live is None:
        raise InputError(str(run.record.error))
    return run


def _refuse_edited_code(now: Record, then: Record) -> None:
    """Raise if the user's code for a method is known to have changed since its comparison."""
    # Hashes of source are comparable only if the same releases made them.
    releases = ("aucopt", "python")
    are_comparable = all(now.versions[key] == then.versions.get(key) for key in releases)
    are_hashes = all((record.code_version or "").startswith("source ") for record in (now, then))
    if are_comparable and are_hashes and now.code_version != then.code_version:
        raise InputError(
            f"Your code for {then.objective} has changed since the comparison, whose figures would "
            "not describe this model. Run the comparison again first."
        )


def _test_figures(row: Row) -> dict[str, Any]:
    """Return a method's test figures from its study, as entries for a refitted model's `origin`."""
    record, auc = row.runs[0].record, level(row.runs, AUC)
    interval = None
    if not math.isnan(auc.low):
        interval = {"low": max(auc.low, 0), "high": min(auc.high, 1)}
    tested = [[scores_on_test(run) for run in ours] for ours, _ in row.matches]
    return {
        "test_auc": auc.estimate,
        "test_interval": interval,
        "measured_in": {"study": record.config["study"], "splits": len(row.matches)},
        **measured_origin(row.metric, tested, record, overlap_ratio(row.matches)),
        "command": shown_command(record.command, paths_in(record.config)),
    }
