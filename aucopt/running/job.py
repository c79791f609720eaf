"""One run: reuse it if it is finished, fit it otherwise, and store what happened."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module

import msgspec
from msgspec import structs

from aucopt.config.component import Component
from aucopt.config.settings import Settings
from aucopt.core.digests import digest
from aucopt.core.errors import InputError, one_line
from aucopt.core.files import write_whole
from aucopt.core.terminal import wants_tracebacks
from aucopt.core.threads import PARALLEL_FROM, both
from aucopt.data.table import Table
from aucopt.records.identity import code_hash, library_versions
from aucopt.records.record import Data, Record, now
from aucopt.records.run import Run
from aucopt.records.store import Store
from aucopt.running.cache import cache_for
from aucopt.running.request import Outcome, Request


def runs_of(settings: Settings, request: Request) -> Iterator[Outcome]:
    """The run itself, then one for each existing score that has none yet on its split."""
    cache, columns = cache_for(request.token), []
    if not settings.fits_nothing:
        outcome = _run(settings, request)
        yield outcome
        if outcome.run.record.data_fingerprint is None:
            return
    with suppress(Exception):  # Then `_run` meets the fault, and records it.
        columns = list(cache.table(settings).scores)
    if settings.fits_nothing and not columns:
        yield _run(settings, request)
    for column in columns:
        existing = settings.for_existing_score(column)
        key = digest([existing.identity(), existing.study_folder, existing.dataset.key])
        if key not in cache.scores_done:
            cache.scores_done.add(key)
            yield _run(existing, request)


def code_version(settings: Settings, request: Request, parts: list[Component]) -> str | None:
    """None if the parts are data; else the user's version, their code's hash or this call's."""
    if all(part.libraries is not None for part in parts):
        return None
    if settings.version is not None:
        return settings.version
    sources = [part.source for part in parts]
    return (
        f"call {request.token}" if None in sources else f"source {'+'.join(filter(None, sources))}"
    )


def _planned(settings: Settings, request: Request) -> Record:
    """The record of a run that has not met its table."""
    libraries = {k: v for part in settings.code for k, v in part.versions.items()}
    fitting = [part for part in (settings.objective, settings.features) if part.holds_objects]
    return Record(
        id=digest([settings.identity(), settings.dataset.stored]),
        status="failed",
        objective=settings.objective.name,
        dataset=settings.dataset.name,
        seed=settings.seed,
        fold=settings.fold,
        config=settings.config(),
        command=request.command,
        code_version=code_version(settings, request, [settings.objective]),
        code_hash=code_hash(libraries, code_version(settings, request, settings.code)),
        versions=library_versions() | libraries,
        recipes={part.group: part.recipe for part in fitting},
    )


def _on_table(planned: Record, settings: Settings, table: Table) -> Record:
    return structs.replace(
        planned,
        id=digest([settings.identity(), table.identity, planned.code_hash]),
        data=msgspec.convert(table.summary(), Data),
        data_fingerprint=table.fingerprint,
    )


def stored_run(settings: Settings, table: Table, request: Request) -> Run | None:
    """The finished run that may stand for this one."""
    if not request.stores or settings.overwrite or not settings.may_be_reused:
        return None
    planned = _on_table(_planned(settings, request), settings, table)
    return Store(settings.study_folder).finished(planned)


def _run(settings: Settings, request: Request) -> Outcome:
    """Never raises for a fault in the data, the settings or the fit: that gives a failed record."""
    cache, record = cache_for(request.token), _planned(settings, request)
    try:
        table = cache.table(settings)
        if settings.fits_nothing:
            raise InputError(
                "objective=none compares existing scores: name them in dataset.scores."
            )
        is_large = len(table.rows) >= PARALLEL_FROM
        if is_large and (settings.overwrite or not Store(settings.study_folder).may_hold(record)):
            # It will be fitted, so a large table is hashed while the libraries load.
            loading = partial(import_module, "aucopt.running.execution")
            both(loading, lambda: table.identity, len(table.rows))
        if stored := stored_run(settings, table, request):
            return _reuse(stored, settings, request)
        # A resumed sweep never pays for this import.
        from aucopt.running.execution import execute

        record = _on_table(record, settings, table)
        run = execute(settings, table, record, cache, request)
    except Exception as error:
        if wants_tracebacks():
            raise
        run = Run(structs.replace(record, error=one_line(error)), now())
    run.live = run.live if request.keeps_models else None
    return Outcome(Store(settings.study_folder).save(run) if request.stores else run)


def _reuse(run: Run, settings: Settings, request: Request) -> Outcome:
    store = Store(settings.study_folder)
    store.mark_reused(run.record)
    path = store.folder(run.record) / "histogram.png"
    if settings.histogram and not path.exists():
        write_whole(path, request.draw(run.record, run.scores())[0])
    return Outcome(run, reused=True)
