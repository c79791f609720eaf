"""What is settled before any fit: the runs and their order, and what cannot be done."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

import numpy as np

from aucopt.config import defaults
from aucopt.config.building import built
from aucopt.config.component import Component
from aucopt.config.compose import choose, complete
from aucopt.config.optional import check_each_is_known, with_known
from aucopt.config.settings import Settings
from aucopt.core.digests import digest
from aucopt.core.errors import InputError, MissingExtra, Refusal, check_keys, listing
from aucopt.core.grouping import grouped
from aucopt.data.given_folds import column_folds, splitter_folds
from aucopt.data.roles import ROLES
from aucopt.data.splits import Split
from aucopt.data.table import Table
from aucopt.metrics.builtin import AUC, BuiltIn
from aucopt.pairs.target import TWO_CLASSES, Kind
from aucopt.records.identity import definition, slot
from aucopt.records.record import now
from aucopt.records.requests import Judging, Plan, save_judging, save_plan
from aucopt.records.store import Store
from aucopt.running.cache import cache_for
from aucopt.running.job import code_version, stored_run
from aucopt.running.request import Request

# The options with which a table may ask something of a method. A file may be sparse.
_DEMANDS = ("path", *(name for name, role in ROLES.items() if role.demands))


@dataclass
class Schedule:
    """`table` is the one that all runs share, if any; `notes` are lines for the user."""

    runs: list[Settings]
    table: Table | None = None
    notes: list[str] = field(default_factory=list)


def run_key(run: Settings) -> str:
    return digest(run.config())


def split_key(run: Settings) -> str:
    return digest([run.dataset.key, run.split.key, run.seed])


def schedule(jobs: list[Settings], request: Request, by_default: bool = False) -> Schedule:
    """One run for each fold, with a table's runs together and a split's side by side.

    A fault that every run would meet is raised here, once. So is a method that cannot do what its
    table asks, unless the methods are there `by_default`: then it is left out.
    """
    wanted = (run for job in jobs for run in runs_for(job, request, by_default))
    distinct = {run_key(run): run for run in wanted}.values()
    for optional in {digest(job.optional): job.optional for job in jobs if job.optional}.values():
        objectives = {run.objective.key: run.objective.keys for run in distinct}
        check_each_is_known(optional, list(objectives.values()))
    by_table = grouped(distinct, lambda run: run.dataset.key)
    found = Schedule([], _shared_table(by_table[0], request) if len(by_table) == 1 else None)
    for runs in by_table:
        able = able_runs(runs, request, found.notes if by_default else None)
        found.runs += [run for same in grouped(able, split_key) for run in same]
    if not found.runs:
        raise InputError(found.notes[0])
    if len({job.seed for job in jobs if job.has_given_folds}) > 1 and not by_default:
        found.notes.append("Folds that are given are used once, so only seed 0 is run.")
    found.notes += _refitted_note(found.runs) if request.stores else []
    return found


def runs_for(job: Settings, request: Request, by_default: bool) -> list[Settings]:
    """Its folds. The default comparison lists the methods for two classes; each kind has its own.

    So such a job runs if its method is also its table's, and the baseline's job runs the others.
    """
    usual, job = defaults.compared(), _with_split_chosen(job, request)
    name = job.objective.name
    if not by_default or name not in usual or (kind := kind_of(job, request)) == TWO_CLASSES:
        return _folds_of(job, request)
    jobs = [job] if name in defaults.compared(kind) else []
    if name == TWO_CLASSES.terms.baseline:
        for other in (other for other in defaults.compared(kind) if other not in usual):
            keys = with_known(choose("objective", other).keys, job.optional)
            jobs.append(replace(job, objective=complete("objective", keys)))
    return [run for own in jobs for run in _folds_of(own, request)]


def _with_split_chosen(job: Settings, request: Request) -> Settings:
    """`auto` becomes the split that it stands for, which is the one that runs store."""
    if job.split.name != "auto":
        return job
    options = {key: value for key, value in job.split.options.items() if value is not None}
    is_by_time = "at" in options
    if not job.fits_nothing and (job.dataset.keys.get("time") or _needs_loading(job.dataset)):
        with suppress(Exception):  # A fault in the table is met again, and told, where it is run.
            is_by_time |= cache_for(request.token).spans_time(job)
    return replace(job, split=choose("split", "time" if is_by_time else "holdout", **options))


def kind_of(job: Settings, request: Request) -> Kind:
    if _needs_loading(job.dataset):
        with suppress(Exception):  # A fault in the table is met again, and told, where it is run.
            return cache_for(request.token).kind(job)
    return TWO_CLASSES


def _needs_loading(dataset: Component) -> bool:
    """Whether it may be other than a plain table of two classes. A sweep loads no other early."""
    is_own = dataset.instance is not None or not str(dataset.target).startswith("aucopt.")
    return is_own or any(dataset.keys.get(option) for option in _DEMANDS)


def _folds_of(job: Settings, request: Request) -> list[Settings]:
    """Folds that the user gives are made once, so that a splitter with no seed serves all alike."""
    if not job.has_given_folds:
        return job.each_fold()
    cache = cache_for(request.token)
    key = (job.dataset.key, job.split.key)
    if key not in cache.given_folds:
        cache.given_folds[key] = _given_folds(job.split, cache.table(job))
    return [replace(job, split=fold, seed=0) for fold in cache.given_folds[key]]


def _given_folds(split: Component, table: Table) -> list[Component]:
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


def _shared_table(runs: list[Settings], request: Request) -> Table:
    table = cache_for(request.token).table(runs[0])
    if runs[0].split.instance or len({run.split.with_keys(fold=0).key for run in runs}) == 1:
        splitter = runs[0].split.build()
        if hasattr(splitter, "check"):
            splitter.check(table)
    return table


def able_runs(
    runs: list[Settings], request: Request, notes: list[str] | None = None
) -> list[Settings]:
    """Of one table's runs, those whose method can do what it asks. Without `notes`, all must."""
    dataset, able = runs[0].dataset, []
    for same in grouped(runs, lambda run: run.metric.key):
        for metric in (same[0].judge, *same[0].further_metrics):
            metric.check(kind_of(same[0], request))
            if isinstance(metric, BuiltIn) and _needs_loading(dataset):
                _check_it_measures(metric, same[0], request)
    for same in grouped(runs, lambda run: (run.objective.key, run.features.key)):
        refusal = _refusal(same[0], request)
        if refusal is None:
            able += same
        elif notes is None:
            raise refusal
        else:
            notes.append(f"Left out of {dataset.name}: {refusal}")
    return able


def _check_it_measures(metric: BuiltIn, run: Settings, request: Request) -> None:
    """Such as a horizon that lies beyond the follow-up, or a negative gain."""
    if metric != AUC:
        table = cache_for(request.token).table(run)
        if table.target.n_scores == 1:
            metric(table.target, np.zeros(len(table.rows)), table.weights)


def _refusal(run: Settings, request: Request) -> Refusal | None:
    cache = cache_for(request.token)
    # The methods of the default comparison are known to fit any plain table.
    is_usual = run.objective.name in defaults.compared() and not run.objective.is_labelled
    if run.fits_nothing or (is_usual and not _needs_loading(run.dataset)):
        return None
    with suppress(Exception):  # Any other fault fails that run alone, and is recorded.
        table = cache.table(run)
        if (table.has_demands or not is_usual) and not stored_run(run, table, request):
            from aucopt.running.trainer import Trainer

            try:
                Trainer(run, table, cache).check()
            except Refusal as refusal:
                return refusal
            except MissingExtra as error:
                if table.target.kind != TWO_CLASSES:  # Their default comparisons use LightGBM.
                    return Refusal(f"For {run.objective.name}, {error}")
    return None


def _refitted_note(runs: list[Settings]) -> list[str]:
    names = {
        part.name: None
        for run in runs
        for part in run.code
        if part.libraries is None and run.version is None and not run.overwrite
    }
    note = (
        f"Runs with {listing(names)} are fitted again each time, since they rest on code or state "
        "of your own. To reuse them, vouch for it with a version: version='1' in Python, or "
        "+objective.version=1."
    )
    return [note] if names else []


@contextmanager
def noted(runs: list[Settings], request: Request) -> Iterator[None]:
    """Note in each study what is asked for, until it has all been tried."""
    plans = []
    for same in grouped(runs, lambda run: run.study_folder) if request.stores else []:
        folder = same[0].study_folder
        save_judging(folder, _with_labels_defined(Store(folder), same, request))
        slots = [slot(run.config()) for run in same if not run.fits_nothing]
        plans.append(save_plan(folder, Plan(request.command, slots, now())))
    yield
    for path in plans:
        path.unlink(missing_ok=True)


def _with_labels_defined(store: Store, runs: list[Settings], request: Request) -> Judging:
    """Make each label mean what it means in these runs, the baseline's too."""
    judging = runs[-1].judging
    for same in grouped(runs, lambda run: run.objective.name):
        name = same[0].objective.name
        definitions = {
            definition(run.config(), code_version(run, request, [run.objective])) for run in same
        }
        if any(run.objective.is_labelled for run in same):
            store.redefine(name, definitions)
        is_usual = (
            judging.baseline == TWO_CLASSES.terms.baseline
            and name == kind_of(same[0], request).terms.baseline
        )
        if (name == judging.baseline or is_usual) and len(definitions) == 1 and same[0].folder:
            judging = replace(judging, baseline_definition=definitions.pop())
    return judging
