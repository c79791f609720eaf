"""One Hydra job: reuse each run that is finished, fit the others, and store what happened."""

import json
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aucopt.core.errors import InputError, one_line
from aucopt.core.terminal import wants_tracebacks
from aucopt.records.files import write_whole
from aucopt.records.identity import code_hash, digest, library_versions
from aucopt.records.record import Record, read_scores
from aucopt.records.store import Store
from aucopt.runs.settings import Settings, build, foreign_targets

if TYPE_CHECKING:
    from aucopt.data.table import Table


@dataclass(frozen=True)
class Outcome:
    record: Record
    folder: Path
    reused: bool = False


def load_table(settings: Settings, command: str) -> "Table":
    """The dataset, read once in each worker for each `command`, a unique token."""
    return _cached_table(json.dumps(settings.dataset), command)


@lru_cache(maxsize=32)
def _cached_table(dataset: str, command: str) -> "Table":
    from aucopt.data.table import Table

    table = build("dataset", json.loads(dataset))
    if not isinstance(table, Table):
        raise InputError("A dataset's _target_ must return aucopt.table_from_frame(frame, target).")
    return table


def run(settings: Settings, command: str, *, show_progress: bool = False) -> Outcome:
    """Never raises for a fault in the data, the settings or the fit: that gives a failed record."""
    store = Store(settings.study_folder)
    fields: dict[str, Any] = {
        "objective": settings.objective["name"],
        "dataset": settings.dataset["name"],
        "seed": settings.seed,
        "fold": fold if isinstance(fold := settings.split.get("fold"), int) else None,
        "config": asdict(settings),
        "versions": library_versions(),
    }
    decisive = settings.that_decide_the_fit()
    record = Record(id=digest([decisive, settings.dataset]), status="failed", **fields)
    files: dict[str, bytes] = {}
    try:
        table = load_table(settings, command)
        code = code_hash(foreign_targets(decisive))
        record = replace(
            record,
            id=digest([decisive, table.fingerprint, code]),
            data=table.summary(),
            data_fingerprint=table.fingerprint,
            code_hash=code,
        )
        if not settings.overwrite and (stored := store.finished(record)):
            return _reuse(stored, store, settings)
        # A resumed sweep never pays for these imports.
        from aucopt.runs.execution import execute
        from aucopt.runs.progress import fit_progress

        with fit_progress(record.objective) if show_progress else nullcontext():
            record, files = execute(settings, table, record)
    except Exception as error:
        if wants_tracebacks():
            raise
        record = replace(record, error=one_line(error))
    store.save(record, files)
    return Outcome(record, store.folder(record))


def _reuse(record: Record, store: Store, settings: Settings) -> Outcome:
    folder = store.folder(record)
    store.mark_reused(record)
    if settings.histogram and not (folder / "histogram.png").exists():
        from aucopt.runs.execution import histogram

        write_whole(folder / "histogram.png", histogram(record, read_scores(folder)))
    return Outcome(record, folder, reused=True)
