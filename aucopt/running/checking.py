"""Checks before any fit: that the metrics and methods suit the table, and tuning is fair."""

from functools import partial
from importlib import import_module
from inspect import signature
from typing import TYPE_CHECKING

import numpy as np

from aucopt.config import defaults
from aucopt.config.parts import Part
from aucopt.config.settings import Settings
from aucopt.core.errors import InputError, MissingExtra, Refusal, listing
from aucopt.core.grids import is_a_search
from aucopt.core.grouping import grouped
from aucopt.core.messages import Setting
from aucopt.core.threads import both
from aucopt.data.table import Table
from aucopt.metrics.builtin import AUC, BuiltIn
from aucopt.pairs.target import TWO_CLASSES
from aucopt.records.store import Store
from aucopt.running import storing
from aucopt.running.cache import cache_for
from aucopt.running.request import Request

if TYPE_CHECKING:
    from aucopt.running.fitting import Trainer

_INCREASING = Setting("dataset.increasing")


def check_metrics(jobs: list[Settings], table: Table) -> None:
    """Raise if a requested metric does not suit the table's target, before anything is fitted."""
    for same in grouped(jobs, lambda job: job.metric.key):
        for metric in (same[0].judge, *same[0].further_metrics):
            metric.check(table.target.kind)
            # Measuring once finds faults such as a horizon beyond the follow-up.
            if isinstance(metric, BuiltIn) and metric != AUC and table.target.n_scores == 1:
                metric(table.target, np.zeros(len(table.rows)), table.weights)


def check_equal_tuning(runs: list[Settings], table: Table, request: Request) -> None:
    """Raise if a method is to be tuned, while its baseline has settings but no grid."""
    tuned = {run.objective.name for run in runs if run.tune and run.objective.keys.get("grid")}
    if not tuned:
        return
    for run in _runs_of_baseline(runs, table, request):
        name, rivals = run.objective.name, tuned - {run.objective.name}
        if rivals and run.tune and "grid" not in run.objective.keys and _could_be_tuned(run):
            raise InputError(
                f"Tuning would favour {listing(sorted(rivals))}, since the baseline, {name}, has "
                f"no grid. Give it one: grids={{{name!r}: {{SETTING: [VALUES]}}}} in Python, or "
                "grid in its YAML file. To leave it untuned on purpose, give the empty grid {}."
            )


def check_baseline(runs: list[Settings], request: Request) -> None:
    """Raise if several methods are to be compared with a baseline that names no method at all.

    A bundled objective may be the baseline before it has run, since a later command can add it.
    """
    wanted, names = runs[-1].baseline, list(dict.fromkeys(run.objective.name for run in runs))
    # A label such as "svm (l2=0.1)" is known only once the runs are there.
    if len(names) < 2 or "=" in wanted or wanted in defaults.options("objective"):
        return

    def is_meant(name: str) -> bool:
        return wanted.casefold() in name.casefold() or wanted.startswith(f"{name} (")

    if any(map(is_meant, names)):
        return
    stored = Store(runs[-1].study_folder).load()[0] if request.stores else []
    if not any(is_meant(run.record.objective) for run in stored):
        raise InputError(
            f"The baseline {wanted!r} is none of the methods. Choose from {listing(names, 40)}."
        )


def _runs_of_baseline(runs: list[Settings], table: Table, request: Request) -> list[Settings]:
    """Return those of a table's planned runs that the report will take for the baseline."""
    wanted, names = runs[0].baseline, [run.objective.name for run in runs]
    if wanted == TWO_CLASSES.terms.baseline and wanted not in names:
        wanted = table.target.kind.terms.baseline
        is_stored = request.stores and any(Store(runs[0].study_folder).records_of(wanted))
        if wanted not in names and not is_stored:
            wanted = names[0]
    elif wanted not in names:  # A part of a name will do, in any letter case.
        wanted = next((name for name in names if wanted.casefold() in name.casefold()), wanted)
    return [run for run in runs if run.objective.name == wanted]


def _could_be_tuned(run: Settings) -> bool:
    """Tell whether a run's estimator has settings, and is not itself a search over them."""
    objective = run.objective
    if objective.instance is None:
        kind = Part(objective.target, "_target_").code()
    else:
        kind = type(objective.instance)
    has_settings = kind is not None and bool(signature(kind).parameters)
    return has_settings and not is_a_search(objective.stored)


def check_method(run: Settings, table: Table, request: Request) -> None:
    """Raise `Refusal` if a run's method cannot do all that the table asks of it."""
    if run.fits_nothing:
        raise InputError("objective=none compares existing scores: name them in dataset.scores.")
    if run.is_existing_score or _is_finished(run, table, request):
        return
    from aucopt.running.fitting import Trainer

    try:
        trainer = Trainer(run, table, cache_for(request.token))
        _check_features(trainer, table)
        _check_estimator(trainer, table)
    except MissingExtra as error:
        if table.target.kind == TWO_CLASSES:
            raise
        # The default methods of these targets include LightGBM, which can then be left out.
        raise Refusal(f"For {run.objective.name}, ", error.message) from None
    if not table.features.shape[1]:
        raise InputError(
            "The table has no feature to fit. objective=none compares its scores alone."
        )


def _is_finished(run: Settings, table: Table, request: Request) -> bool:
    """Tell whether a run is stored and reusable, so that its method needs no check before a fit."""
    record, store = storing.new_record(run, request), Store(run.study_folder)
    if storing.may_reuse(run, request) and store.may_hold(record):
        return store.finished(storing.record_on_table(record, run, table, request)) is not None
    # The run will be fitted, so a large table is hashed while the libraries load.
    both(partial(import_module, "aucopt.running.fitting"), lambda: table.identity, len(table.rows))
    return False


def _check_features(trainer: "Trainer", table: Table) -> None:
    name, features = trainer.name, trainer.features
    if table.item_shape and features.bends_columns:
        raise Refusal(f"{name} needs splines, quantiles or bins, which are for columns.")
    if table.is_sparse and features.bends_columns:
        raise Refusal(
            f"{name} needs splines, quantiles or bins, which would make this sparse table dense. "
            "Use features=standard, or give the table as an array or a CSV file."
        )
    if table.directions and features.mixes_columns:
        raise Refusal(
            f"{name} has a kernel, a transformer or raw columns, so ",
            _INCREASING,
            " and decreasing cannot hold. Use features=standard, none, quantile, splines or "
            "binned.",
        )


def _check_estimator(trainer: "Trainer", table: Table) -> None:
    for point in trainer.points or [{}]:
        adapter = trainer.adapter(point)
        if table.weights is not None and not adapter.takes_weights:
            raise Refusal(
                f"{trainer.name} {adapter.why_no_weights}; remove ",
                Setting("dataset.weight"),
                " or this method.",
            )
        if table.directions and not adapter.takes_directions:
            raise Refusal(
                f"{trainer.name} cannot keep its score monotone, as ",
                _INCREASING,
                " and ",
                Setting("dataset.decreasing"),
                " ask. Those that can: logistic, boosting, lightgbm, ridge, cox, partial_auc, "
                "average_precision and the pairwise objectives.",
            )
