"""Giving runs their records and ids, reusing stored runs, and saving new ones to the study."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec import structs

from aucopt.config.component import Component
from aucopt.config.reuse import installed_version
from aucopt.config.settings import Settings
from aucopt.core.cautions import Caution
from aucopt.core.digests import digest
from aucopt.core.errors import one_line
from aucopt.core.files import write_whole
from aucopt.core.grouping import grouped
from aucopt.core.terminal import wants_tracebacks
from aucopt.core.times import now
from aucopt.data.table import Table
from aucopt.pairs.target import TWO_CLASSES, Kind
from aucopt.records.identity import code_hash, definition, library_versions, slot
from aucopt.records.record import Data, Record
from aucopt.records.requests import Judging, Plan, close_plan, save_judging, save_plan
from aucopt.records.run import Run
from aucopt.records.store import Store
from aucopt.running.request import Outcome, Request
from aucopt.running.result import Result


def new_record(settings: Settings, request: Request) -> Record:
    """Return a run's first record, from its settings. Its status is "failed" until it ends."""
    libraries = _libraries_named(settings)
    with_objects = [part for part in (settings.objective, settings.features) if part.holds_objects]
    return Record(
        id=digest([settings.identity(), settings.dataset.stored]),
        status="failed",
        objective=settings.objective.name,
        dataset=settings.dataset.name,
        seed=settings.seed,
        fold=settings.fold,
        config=settings.config(),
        command=request.command,
        requested=request.started,
        code_version=_code_version(settings, request, [settings.objective]),
        code_hash=code_hash(libraries, _code_version(settings, request, settings.code)),
        versions=library_versions() | libraries,
        recipes={part.group: part.recipe for part in with_objects},
    )


def _libraries_named(settings: Settings) -> dict[str, str]:
    return {name: version for part in settings.code for name, version in part.versions.items()}


def _code_version(settings: Settings, request: Request, parts: list[Component]) -> str | None:
    """Return a version string for the user's own code in some settings, or None if there is none.

    It is the user's `version`, or a hash of the source, or failing both a token for this call
    alone.
    """
    if all(part.libraries is not None for part in parts):
        return None
    if settings.version is not None:
        return settings.version
    sources = [part.source for part in parts]
    if None in sources:
        return f"call {request.token}"
    return f"source {'+'.join(filter(None, sources))}"


def record_on_table(record: Record, settings: Settings, table: Table, request: Request) -> Record:
    """Return a copy of a run's record with its table's summary, and the id to store it under."""
    record = structs.replace(
        record,
        id=digest([settings.identity(), table.identity, record.code_hash]),
        data=msgspec.convert(table.summary(), Data),
        data_fingerprint=table.fingerprint,
    )
    # Asking an estimator which further libraries it needs imports it, which a resumed sweep would
    # rather not. So the libraries of a stored run are tried first. They are the right ones if a run
    # is stored under the id that they give.
    if _has_folder(settings, record, request):
        return record
    if request.stores:
        names = _libraries_in_stored_run(settings.study_folder, record.objective, request.token)
        likely = {name: installed_version(name) for name in names - set(record.versions)}
        candidate = _with_libraries(record, likely, settings, table, request)
        if _has_folder(settings, candidate, request):
            return candidate
    return _with_libraries(record, settings.objective.needed_libraries, settings, table, request)


@lru_cache
def _libraries_in_stored_run(study_folder: Path, objective: str, token: str) -> frozenset[str]:
    """Return the libraries that some stored run of an objective used, read once for each call."""
    for _, record in Store(study_folder).records_of(objective):
        return frozenset(record.versions)
    return frozenset()


def _with_libraries(
    record: Record,
    libraries: dict[str, str | None],
    settings: Settings,
    table: Table,
    request: Request,
) -> Record:
    """Return a run's record with the versions of further libraries, which also change its id."""
    if not libraries:
        return record
    # A library from a local folder has no version to trust, so its runs are never reused.
    versions = {name: version or f"call {request.token}" for name, version in libraries.items()}
    code = digest([record.code_hash, dict(sorted(versions.items()))])
    return structs.replace(
        record,
        id=digest([settings.identity(), table.identity, code]),
        code_hash=code,
        versions=record.versions | {name: v for name, v in libraries.items() if v},
    )


def _has_folder(settings: Settings, record: Record, request: Request) -> bool:
    """Tell whether runs are being stored and a run's folder exists, whatever is in it."""
    return request.stores and Store(settings.study_folder).folder(record).is_dir()


def may_reuse(settings: Settings, request: Request) -> bool:
    """Tell whether the settings allow a stored run to be reused in place of a new fit."""
    return request.stores and not settings.overwrite and settings.may_be_reused


def reuse(settings: Settings, record: Record, request: Request) -> Outcome | None:
    """Return a planned run's stored outcome and mark it as reused, or None if it must be fitted.

    A histogram that is wanted but missing is drawn.
    """
    if not may_reuse(settings, request):
        return None
    store = Store(settings.study_folder)
    run = store.finished(record)
    if run is None:
        return None
    store.mark_reused(run.record, request.started)
    histogram = store.folder(run.record) / "histogram.png"
    if settings.histogram and not histogram.exists():
        write_whole(histogram, request.draw(run.record, run.scores())[0])
    return Outcome(settings, run, reused=True)


def finished_run(result: Result, settings: Settings, planned: Record, request: Request) -> Run:
    """Package a fit's result as a `Run`, with its record, model and other files in memory.

    The result may have come from another seed, so the id and seed are taken from `planned`.
    """
    from aucopt.records.origins import run_origin  # It imports SciPy's statistics.

    record = structs.replace(
        result.record, id=planned.id, seed=planned.seed, config=planned.config, created=now()
    )
    files, model = dict(result.files), result.model
    if model is not None:
        model = replace(model, origin=run_origin(record) | model.origin)
        if record.no_model_reason is None:
            files |= model.stored_files()
        else:
            model.origin["no_model_reason"] = record.no_model_reason
    record.note_files(files)
    if settings.histogram:
        result.histogram = result.histogram or request.draw(record, result.parts)
        files["histogram.png"], cautions = result.histogram
        record.add_cautions(map(Caution, cautions))
    live = model if request.keeps_models else None
    return Run(record, record.requested, None, files, live, result.point)


def failed_run(record: Record, error: Exception) -> Run:
    """Return a failed `Run` that records an error, or raise the error if tracebacks are wanted."""
    if wants_tracebacks():
        raise error
    without_cells = one_line(error, shows_cells=False)
    failed = structs.replace(record, error=one_line(error), error_without_cells=without_cells)
    return Run(failed, failed.requested)


def save(settings: Settings, run: Run, request: Request) -> Outcome:
    """Save a run to its study's folder, unless the study is in memory, and return its `Outcome`."""
    if not request.stores:
        return Outcome(settings, run)
    store = Store(settings.study_folder)
    if run.record.ok and may_reuse(settings, request):
        if added := store.add(run):
            return Outcome(settings, added)
        # Another sweep may have stored this run during the fit, and may be reading it now.
        if reused := reuse(settings, run.record, request):
            return reused
    return Outcome(settings, store.save(run))


@contextmanager
def request_noted(runs: list[Settings], kinds: dict[str, Kind], request: Request) -> Iterator[None]:
    """Write each study's baseline, metric and list of pending runs, around a `with` block.

    The list is removed only if the block ends normally. Stored runs whose label now means other
    settings are marked as superseded. `kinds` has the kind of target for the key of each dataset.
    """
    by_folder = grouped(runs, lambda run: run.study_folder) if request.stores else []
    plans = {}
    for same in by_folder:
        folder = same[0].study_folder
        definitions = _definitions_by_label(same, request)
        for label in {run.objective.name for run in same if run.objective.is_labelled}:
            Store(folder).redefine(label, definitions[label])
        save_judging(
            folder, _with_baseline_chosen(judging_of(same, request), same, definitions, kinds)
        )
        plans[folder] = Plan(request.command, [slot(run.config()) for run in same], request.started)
        save_plan(folder, plans[folder])
    yield
    for folder, plan in plans.items():
        close_plan(folder, plan)


def _definitions_by_label(runs: list[Settings], request: Request) -> dict[str, set[str]]:
    """Return, for each method label, the hashes of the settings and code that its runs have."""
    definitions: dict[str, set[str]] = {}
    for run in runs:
        version = _code_version(run, request, [run.objective])
        definitions.setdefault(run.objective.name, set()).add(definition(run.config(), version))
    return definitions


def judging_of(runs: list[Settings], request: Request) -> Judging:
    """Return the baseline, metrics and margin for a command's runs, which are the last run's."""
    fitted_first = sorted(runs, key=lambda run: run.is_existing_score)
    names = tuple(dict.fromkeys(run.objective.name for run in fitted_first))
    return replace(runs[-1].judging, objectives=names, command=request.command)


def _with_baseline_chosen(
    judging: Judging, runs: list[Settings], definitions: dict[str, set[str]], kinds: dict[str, Kind]
) -> Judging:
    """Return a study's criteria with the baseline pinned to the variant that `compare` runs.

    They stay as they are for a typed command, or if the call runs several variants.
    """
    baselines = [judging.baseline]
    if judging.baseline == TWO_CLASSES.terms.baseline:  # It stands for each kind's usual one.
        baselines += [kind.terms.baseline for kind in kinds.values()]
    for label, variants in definitions.items():
        if label in baselines and len(variants) == 1 and runs[-1].folder:
            judging = replace(judging, baseline_definition=min(variants))
    return judging
