"""One run: reuse it if it is finished, fit it otherwise, and store what happened."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import msgspec
from msgspec import structs

from aucopt.config.settings import Settings
from aucopt.core.digests import digest
from aucopt.core.errors import InputError, one_line
from aucopt.core.files import write_whole
from aucopt.core.terminal import wants_tracebacks
from aucopt.records.identity import code_hash, library_versions
from aucopt.records.record import Data, Record, now
from aucopt.records.run import Run
from aucopt.records.store import Store
from aucopt.running.building import extra_versions, foreign_code
from aucopt.running.cache import Request, cache_for


@dataclass(frozen=True)
class Outcome:
    run: Run
    reused: bool = False


def runs_of(settings: Settings, request: Request) -> Iterator[Outcome]:
    """The run itself, then one for each existing score that has none yet on its split."""
    cache, scores = cache_for(request.token), None
    if not settings.fits_nothing:
        yield (outcome := _run(settings, request))
        if outcome.run.record.data_fingerprint is None:
            return
    with suppress(Exception):  # Then `_run` meets the fault, and records it.
        scores = cache.table(settings).scores
    if settings.fits_nothing and not scores:
        yield _run(settings, request)
    for column in scores or {}:
        existing = settings.for_existing_score(column)
        key = digest(
            [
                existing.that_decide_the_fit(),
                existing.study_folder,
                cache.table(settings).fingerprint,
            ]
        )
        if key not in cache.scores_done:
            cache.scores_done.add(key)
            yield _run(existing, request)


def _run(settings: Settings, request: Request) -> Outcome:
    """Never raises for a fault in the data, the settings or the fit: that gives a failed record."""
    store = Store(settings.study_folder) if request.stores else None
    cache, config, decisive = (
        cache_for(request.token),
        settings.config(),
        settings.that_decide_the_fit(),
    )
    record = Record(
        id=digest([decisive, config["dataset"]]),
        status="failed",
        objective=settings.objective["name"],
        dataset=settings.dataset["name"],
        seed=settings.seed,
        fold=settings.fold,
        config=config,
        command=request.command,
        versions=library_versions() | extra_versions(settings.objective),
    )
    try:
        table = cache.table(settings)
        if settings.fits_nothing:
            raise InputError(
                "objective=none compares existing scores: name them in dataset.scores."
            )
        own_table = settings.dataset if "_target_" in settings.dataset else {}
        code = code_hash(
            foreign_code([settings.objective, own_table, settings.split, settings.features])
        )
        record = structs.replace(
            record,
            id=digest([decisive, table.fingerprint, code]),
            data=msgspec.convert(table.summary(), Data),
            data_fingerprint=table.fingerprint,
            code_hash=code,
        )
        if store and not settings.overwrite and (stored := store.finished(record)):
            return _reuse(stored, store, settings)
        # A resumed sweep never pays for this import.
        from aucopt.running.execution import execute

        run = execute(settings, table, record, cache)
    except Exception as error:
        if wants_tracebacks():
            raise
        run = Run(structs.replace(record, error=one_line(error)), now())
    run.live = run.live if request.keeps_models else None
    return Outcome(store.save(run) if store else run)


def _reuse(run: Run, store: Store, settings: Settings) -> Outcome:
    store.mark_reused(run.record)
    path = store.folder(run.record) / "histogram.png"
    if settings.histogram and not path.exists():
        from aucopt.figures.runs import histogram

        write_whole(path, histogram(run.record, run.scores()).content)
    return Outcome(run, reused=True)
