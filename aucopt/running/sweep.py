"""Many runs, in one process or several."""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from pickle import PicklingError

from aucopt.config.settings import Settings
from aucopt.core.errors import CautionWarning, one_line
from aucopt.core.grouping import grouped
from aucopt.running.cache import cache_for
from aucopt.running.job import runs_of
from aucopt.running.planning import noted, split_key
from aucopt.running.request import Outcome, Request

Done = tuple[Settings, list[Outcome]]
_NOT_PARALLEL = "n_jobs is not used, because your code cannot be sent to other processes"


def run_all(runs: list[Settings], request: Request, n_jobs: int | None) -> Iterator[Done]:
    """Each of `runs` with its outcomes, as they finish."""
    try:
        with noted(runs, request):
            if n_jobs in (None, 1):
                yield from _in_this_process(runs, request)
            else:
                yield from _in_parallel(runs, request, n_jobs)
    finally:
        cache_for.cache_clear()


def _in_this_process(runs: list[Settings], request: Request) -> Iterator[Done]:
    for run in runs:
        yield run, list(runs_of(run, request))


def _in_parallel(runs: list[Settings], request: Request, n_jobs: int | None) -> Iterator[Done]:
    from joblib import Parallel, delayed, effective_n_jobs

    from aucopt.running.workers import WorkOrders, work

    batches = grouped(runs, split_key)
    if len(batches) < 2 * effective_n_jobs(n_jobs):
        batches = [[run] for run in runs]
    pool = Parallel(n_jobs, return_as="generator_unordered", max_nbytes=None, batch_size=1)
    try:
        orders = WorkOrders(runs)
    except (PicklingError, TypeError) as error:
        warnings.warn(f"{_NOT_PARALLEL} ({one_line(error)}).", CautionWarning, stacklevel=4)
        yield from _in_this_process(runs, request)
        return
    calls = (
        delayed(work)(k, orders.write(k, batch), request, Path.cwd(), sys.path)
        for k, batch in enumerate(batches)
    )
    for index, answer in pool(calls):
        yield from zip(batches[index], orders.read_answer(index, answer), strict=True)
