"""The first stage: from jobs and their table to the runs that can be done, in their order.

A job is what a user asked for. It may leave the split or the methods to the table, and it may stand
for several folds. A run is one method on one split.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from aucopt.config.building import built
from aucopt.config.component import Component
from aucopt.config.compose import choose
from aucopt.config.default_methods import check_each_is_planned, default_jobs
from aucopt.config.optional import unused_setting
from aucopt.config.settings import Settings
from aucopt.core.errors import InputError, Refusal, check_keys, listing
from aucopt.core.grouping import grouped
from aucopt.data.splits.given_folds import column_folds, splitter_folds
from aucopt.data.splits.split import Split
from aucopt.data.table import Table
from aucopt.pairs.target import TWO_CLASSES, Kind
from aucopt.records.run import Run
from aucopt.running import storing
from aucopt.running.cache import cache_for
from aucopt.running.checking import check_baseline, check_equal_tuning, check_method, check_metrics
from aucopt.running.request import Request

# The limits of ``n_jobs=auto``.
_RUNS_PER_WORKER = 20
_MOST_WORKERS = 6
_MOST_CELLS_IN_WORKERS = 10_000_000


class Failure(NamedTuple):
    """A run that is known to fail before it is tried, with its failed record."""

    settings: Settings
    run: Run


@dataclass
class TablePlan:
    """The planned runs on one table, with those that are known to fail and notes for the user.

    Those that are `left_out` have a default method that cannot fit the table. `fault` is set if the
    table could not be read.
    """

    dataset_key: str
    kind: Kind
    runs: list[Settings] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    left_out: list[Settings] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    fault: Exception | None = None


@dataclass
class StudyPlan:
    """The planned runs of a whole command, with `notes` for the user to see before they start.

    `kinds` has the kind of target for each dataset's key. `table` is set if there is only one.
    """

    runs: list[Settings]
    failures: list[Failure]
    kinds: dict[str, Kind]
    notes: list[str]
    table: Table | None = None

    @property
    def all_settings(self) -> list[Settings]:
        """Return the settings of every run, including those that are known to fail."""
        return self.runs + [failure.settings for failure in self.failures]


def plan_runs(jobs: list[Settings], table: Table, request: Request) -> TablePlan:
    """Expand the settings that a user asked for on one table into a plan of checked runs.

    If a method cannot fit the table, it raises if the user named it, and is left out if it is a
    default.
    """
    plan = TablePlan(jobs[0].dataset.key, table.target.kind)
    check_metrics(jobs, table)
    on_splits = _one_for_each_fold([_with_split_chosen(job, table) for job in jobs], table)
    wanted = _distinct([run for job in on_splits for run in _one_for_each_method(job, table)])
    check_equal_tuning(wanted, table, request)
    for run in wanted:
        run.inspect_code()
    for same in grouped(wanted, lambda run: (run.objective.key, run.features.key)):
        try:
            check_method(same[0], table, request)
        except Refusal as refusal:
            if not same[0].objective.is_default:
                raise
            plan.left_out += same
            plan.notes.append(f"Left out of {same[0].dataset.name}: {refusal}")
        except Exception as error:  # A user's estimator may raise anything. Only its runs fail.
            plan.failures += [_failure(run, error, request, table) for run in same]
        else:
            plan.runs += same
    # The runs of one split stand side by side, since they share its encoded features.
    plan.runs = [run for same in grouped(plan.runs, Settings.split_key) for run in same]
    return plan


def plan_failures(jobs: list[Settings], fault: Exception, request: Request) -> TablePlan:
    """Plan the jobs of a table that could not be read, as runs that fail with that fault."""
    runs = []
    for job in jobs:
        for fold in _with_split_chosen(job, None).each_fold():
            runs += default_jobs(fold, TWO_CLASSES) if fold.wants_default_methods else [fold]
    failures = [_failure(run, fault, request) for run in _distinct(runs)]
    return TablePlan(jobs[0].dataset.key, TWO_CLASSES, failures=failures, fault=fault)


def join(tables: list[TablePlan], jobs: list[Settings], request: Request) -> StudyPlan:
    """Merge the tables' planned runs into one plan, and raise an error that all would meet."""
    plan = StudyPlan(
        runs=[run for table in tables for run in table.runs],
        failures=[failure for table in tables for failure in table.failures],
        kinds={table.dataset_key: table.kind for table in tables},
        notes=[note for table in tables for note in table.notes],
    )
    if not plan.all_settings:
        raise InputError(plan.notes[0])
    if len(tables) == 1:
        if tables[0].fault:
            raise tables[0].fault
        plan.table = cache_for(request.token).table(jobs[0])
        _check_shared_split(plan.all_settings, plan.table)
    left_out = [run for table in tables for run in table.left_out]
    _check_settings_are_used(jobs, plan.all_settings + left_out)
    check_baseline(plan.all_settings, request)
    if len({job.seed for job in jobs if job.has_given_folds}) > 1:
        plan.notes.append("Folds that are given are used once, so only seed 0 is run.")
    plan.notes += _notes_on_fixed_settings(plan.runs) + _notes_on_judging(jobs)
    if request.stores:
        plan.notes += _note_on_refitting(plan.runs)
    return plan


def _distinct(runs: list[Settings]) -> list[Settings]:
    """Return the runs without duplicates, which arise if a method lacks a swept setting."""
    distinct: dict[str, Settings] = {}
    for run in runs:
        # A method that brings its own features is the same under all features of a sweep.
        has_own_features = "_features_" in run.objective.keys
        comparable = replace(run, features=runs[0].features) if has_own_features else run
        distinct[comparable.run_key()] = run
    return list(distinct.values())


def _failure(
    settings: Settings, error: Exception, request: Request, table: Table | None = None
) -> Failure:
    record = storing.new_record(settings, request)
    if table is not None:
        record = storing.record_on_table(record, settings, table, request)
    return Failure(settings, storing.failed_run(record, error))


def _with_split_chosen(job: Settings, table: Table | None) -> Settings:
    """Resolve the split "auto" to "time" if the table spans time, and otherwise to "holdout".

    A cut-off in `at` also means "time". If nothing is fitted, the table's times are ignored.
    """
    if job.split.name != "auto":
        return job
    options = {key: value for key, value in job.split.options.items() if value is not None}
    learns_over_time = table is not None and _spans_time(table) and not job.fits_nothing
    name = "time" if learns_over_time or "at" in options else "holdout"
    return replace(job, split=choose("split", name, **options))


def _spans_time(table: Table) -> bool:
    """Tell whether a table can be split by time: its times vary, and it has no given test set."""
    return table.is_test is None and table.times is not None and bool(np.ptp(table.times) > 0)


def _one_for_each_fold(jobs: list[Settings], table: Table) -> list[Settings]:
    # Given folds are made once, so that a splitter with no seed serves all methods alike.
    given_folds: dict[str, list[Component]] = {}
    on_folds = []
    for job in jobs:
        if not job.has_given_folds:
            on_folds += job.each_fold()
            continue
        if job.split.key not in given_folds:
            given_folds[job.split.key] = _given_folds(job.split, table)
        on_folds += [replace(job, split=fold, seed=0) for fold in given_folds[job.split.key]]
    return on_folds


def _given_folds(split: Component, table: Table) -> list[Component]:
    """Return a split for each fold of the user's column or scikit-learn splitter."""
    check_keys("split.", split.options, ["splitter", "column"])
    if "column" in split.keys:
        folds = column_folds(table)
    else:
        folds = splitter_folds(built("split.splitter", split.keys["splitter"]), table)
    components = []
    for number, fold in enumerate(folds):
        rows = Split(fold.train, fold.test).summary(table)
        keys = {"n_splits": len(folds), "fold": number, "rows": rows["train_id"] + rows["test_id"]}
        components.append(Component("split", split.stored | keys, fold))
    return components


def _one_for_each_method(job: Settings, table: Table) -> list[Settings]:
    """Return settings for each requested method, and for each of the table's score columns."""
    existing = [job.for_existing_score(column) for column in table.scores]
    if job.wants_default_methods:
        return default_jobs(job, table.target.kind) + existing
    if job.fits_nothing and existing:
        return existing
    return [job, *existing]


def _check_shared_split(runs: list[Settings], table: Table) -> None:
    """Raise if all runs use one kind of split, and no seed could split the table in that way."""
    if runs[0].split.instance or len({run.split.with_keys(fold=0).key for run in runs}) == 1:
        splitter = runs[0].split.build()
        if hasattr(splitter, "check"):
            splitter.check(table)


def _check_settings_are_used(jobs: list[Settings], runs: list[Settings]) -> None:
    """Raise if a setting was meant for some of a sweep's runs, and none of them takes it."""
    for name in runs[0].optional:
        if all(name in run.optional for run in runs):
            group = name.partition(".")[0]
            fitted = [run for run in runs if not run.is_existing_score] or runs
            raise unused_setting(name, [getattr(run, group) for run in fitted])
    for job in jobs:
        if job.wants_default_methods:
            check_each_is_planned(job.objective, [run.objective.name for run in runs])


def _notes_on_fixed_settings(runs: list[Settings]) -> list[str]:
    methods_by_settings: dict[tuple[str, ...], dict[str, None]] = {}
    for run in runs:
        if run.objective.fixed:
            methods_by_settings.setdefault(run.objective.fixed, {})[run.objective.name] = None
    return [
        f"Tuning leaves {listing(settings)} as you gave it for {listing(methods)}, and searches "
        "only the rest of the grid."
        for settings, methods in methods_by_settings.items()
    ]


def _notes_on_judging(runs: list[Settings]) -> list[str]:
    """Return a note if a sweep varies the metric, baseline or margin: a report has only one."""
    by_folder = grouped(runs, lambda run: run.study_folder)
    if all(same[0].judging == run.judging for same in by_folder for run in same):
        return []
    return [
        "A report has one metric, baseline and margin, so it takes the last value that was swept. "
        "For another, use aucopt report with --metric, --baseline or --margin, and --output."
    ]


def _note_on_refitting(runs: list[Settings]) -> list[str]:
    names = {
        part.name: None
        for run in runs
        for part in run.code
        if part.libraries is None and run.version is None and not run.overwrite
    }
    if not names:
        return []
    return [
        f"Runs with {listing(names)} are fitted again each time, since they depend on code or "
        "state of your own, in which aucopt cannot see changes. To reuse them, give a version, "
        "and change it when the code changes: version='1' in Python, or +objective.version=1."
    ]


def workers_worth_starting(n_runs: int, table: Table | None) -> int:
    """Return the number of processes for ``n_jobs=auto``, from the runs that are left to do.

    Each worker takes seconds to start, and holds its own copy of the table. So there is one process
    for few runs, for a large table, and for several tables, whose sizes are not known here.
    """
    if table is None:
        return 1
    from joblib import cpu_count

    fitting_in_memory = _MOST_CELLS_IN_WORKERS // max(table.features.size, 1)
    return max(min(cpu_count(), _MOST_WORKERS, n_runs // _RUNS_PER_WORKER, fitting_in_memory), 1)
