"""Many runs, ordered so that those on one split share its work, in one process or several."""

from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from aucopt.config.settings import Settings, stored
from aucopt.core.digests import digest
from aucopt.core.grouping import grouped
from aucopt.data.table import Table
from aucopt.records.requests import Plan, save_judging, save_plan
from aucopt.records.slots import slot
from aucopt.running.building import build
from aucopt.running.cache import Request, cache_for
from aucopt.running.job import Outcome, runs_of

Done = tuple[Settings, list[Outcome]]


def each_run(jobs: list[Settings]) -> list[Settings]:
    """One for each fold, each once, with a table's runs together and a split's side by side."""
    runs = {run_key(run): run for job in jobs for run in job.each_fold()}.values()
    by_table = grouped(runs, lambda run: digest(stored(run.dataset)))
    return [run for same in by_table for batch in grouped(same, _split_key) for run in batch]


def run_key(run: Settings) -> str:
    return digest(run.config())


def _split_key(run: Settings) -> str:
    return digest([stored(run.dataset), stored(run.split), run.seed])


def check_shared(runs: list[Settings], request: Request) -> Table | None:
    """The table that all runs share, if any. A fault that each would meet is raised here, once."""
    if len({digest(stored(run.dataset)) for run in runs}) > 1:
        return None
    table = cache_for(request.token).table(runs[0])
    if len({digest({**stored(run.split), "fold": 0}) for run in runs}) == 1:
        splitter = build("split", runs[0].split)
        if hasattr(splitter, "check"):
            splitter.check(table)
    return table


@contextmanager
def planned(runs: list[Settings], request: Request) -> Iterator[None]:
    """Note in each study what is asked for, until it has all been tried."""
    notes = []
    for same in grouped(runs, lambda run: run.study_folder) if request.stores else []:
        save_judging(same[0].study_folder, same[-1].judging)
        slots = [slot(run.config()) for run in same if not run.fits_nothing]
        notes.append(save_plan(same[0].study_folder, Plan(request.command, slots)))
    yield
    for path in notes:
        path.unlink(missing_ok=True)


def run_all(runs: list[Settings], request: Request, n_jobs: int | None) -> Iterator[Done]:
    """Each of `runs` with its outcomes, as they finish."""
    try:
        with planned(runs, request):
            if n_jobs in (None, 1):
                yield from ((run, list(runs_of(run, request))) for run in runs)
            else:
                yield from _in_parallel(runs, request, n_jobs)
    finally:
        cache_for.cache_clear()


def _in_parallel(runs: list[Settings], request: Request, n_jobs: int | None) -> Iterator[Done]:
    from joblib import Parallel, delayed, effective_n_jobs

    batches = grouped(runs, _split_key)
    if len(batches) < 2 * effective_n_jobs(n_jobs):
        batches = [[run] for run in runs]
    pool = Parallel(n_jobs, return_as="generator_unordered", max_nbytes=None, batch_size=1)
    jobs = (delayed(_batch)(k, batch, request, Path.cwd()) for k, batch in enumerate(batches))
    for index, finished in pool(jobs):
        yield from zip(batches[index], finished, strict=True)


def _batch(
    index: int, runs: list[Settings], request: Request, folder: Path
) -> tuple[int, list[list[Outcome]]]:
    with chdir(folder):  # A worker outlives the call that started it.
        return index, [list(runs_of(run, request)) for run in runs]
