"""Sending runs to worker processes, with the user's code as the caller has it now.

A pickle names a class by its module, which a worker would import from disk or remember from an
earlier call. So the user's classes and functions travel by value, with the globals that they use.
They come back as numbers, which keeps a worker's copy from replacing the caller's own.
"""

import io
import os
import pickle
import sys
import sysconfig
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import chdir, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from joblib import effective_n_jobs

from aucopt.config.parts import paths_to_code
from aucopt.config.settings import Settings
from aucopt.core.errors import CautionWarning, InputError, one_line
from aucopt.core.grouping import grouped
from aucopt.core.importing import LOCATED, locate
from aucopt.records.run import Run
from aucopt.running import storing
from aucopt.running.cache import cache_for
from aucopt.running.processes import Worker, WorkerDied, forked_pool, lasting_pool
from aucopt.running.request import Outcome, Request

try:  # Before 1.6, joblib has its own copy, which is newer than the one that Ray's launcher allows.
    from joblib.externals import cloudpickle
except ImportError:
    import cloudpickle

RunOne = Callable[[Settings, Request], Outcome]
_NOT_PARALLEL = "n_jobs is not used, because your code cannot be sent to other processes"
_DIED = (
    "The process that ran this fit ended abruptly ({}). Memory may have run out: lower n_jobs, or "
    "use fewer rows or features. Otherwise the method's code crashed. Repeat the sweep to retry."
)
_NOT_THE_USERS = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[1]) + os.sep)


def run_in_workers(
    run_one: RunOne,
    runs: list[Settings],
    request: Request,
    n_jobs: int | None,
    forks: bool = False,
) -> Iterator[Outcome]:
    """Call `run_one` for each run in `n_jobs` processes, and yield the outcomes as they arrive.

    Runs that cannot be pickled are done in this process, with a warning. If a worker dies, only its
    current run fails.
    """
    n_workers = effective_n_jobs(n_jobs)
    try:
        orders = _WorkOrders(runs) if n_workers > 1 else None
    except (pickle.PicklingError, TypeError) as error:
        warnings.warn(f"{_NOT_PARALLEL} ({one_line(error)}).", CautionWarning, stacklevel=4)
        orders = None
    if orders is None:
        yield from (run_one(run, request) for run in runs)
        return
    # The runs of one split share its features, so they go to one worker. The last splits are
    # handed out run by run, so that no worker is idle while another has much left to do.
    by_split = grouped(runs, Settings.split_key)
    n_whole = max(len(by_split) - 2 * n_workers + 1, 0)
    batches = deque(by_split[:n_whole] + [[run] for rest in by_split[n_whole:] for run in rest])
    given: dict[Worker, _Order] = {}
    with (forked_pool if forks else lasting_pool)(n_workers) as pool:
        while batches or given:
            for worker in pool.take(len(batches)):
                given[worker], pickled = orders.write(batches.popleft())
                worker.begin(_work, run_one, pickled, request, Path.cwd(), sys.path)
            worker = pool.next_with_news()
            order = given[worker]
            settings = order.runs_due.pop(0)
            try:
                outcome = Outcome(settings, *order.read_answer(worker.answer()))
            except WorkerDied as death:
                outcome = _fail(settings, InputError(_DIED.format(death)), request)
                if order.runs_due:
                    batches.appendleft(order.runs_due)
                    order.runs_due = []
            if not order.runs_due:
                del given[worker]
                pool.release(worker)
            yield outcome


def _fail(settings: Settings, error: Exception, request: Request) -> Outcome:
    """Store a run as failed because its worker process died, and return that outcome."""
    record = storing.new_record(settings, request)
    with suppress(Exception):  # The table may be what is too large, or be gone since the plan.
        table = cache_for(request.token).table(settings)
        record = storing.record_on_table(record, settings, table, request)
    return storing.save(settings, storing.failed_run(record, error), request)


def _users_modules() -> dict[str, ModuleType]:
    """Return the imported modules of pure Python packages that are neither installed nor ours."""
    found, compiled = {}, set()
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if not isinstance(file, str) or name.startswith("__") or module.__name__ != name:
            continue
        if not file.endswith(".py"):
            compiled.add(name.partition(".")[0])
        elif not file.startswith(_NOT_THE_USERS) and f"-packages{os.sep}" not in file:
            found[name] = module
    return {name: m for name, m in found.items() if name.partition(".")[0] not in compiled}


class _Sending(cloudpickle.Pickler):
    """A pickler that lists, in `code`, the classes and functions that it sends by value."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.code: list[Any] = []

    def reducer_override(self, item: Any) -> Any:
        reduced = super().reducer_override(item)
        if reduced is not NotImplemented and isinstance(item, type | FunctionType):
            self.code.append(item)
        return reduced


@dataclass
class _Order:
    """The runs that a worker process has yet to finish, and the user's code that was sent to it."""

    runs_due: list[Settings]
    code: list[Any]

    def read_answer(self, answer: bytes) -> tuple[Run, bool]:
        """Unpickle a worker's reply into a run and whether it was reused, or raise its error."""
        code = self.code

        class Receiving(pickle.Unpickler):
            def persistent_load(self, number: int) -> Any:
                return code[number]

        ended = Receiving(io.BytesIO(answer)).load()
        if isinstance(ended, Exception):
            raise ended
        return ended


class _WorkOrders:
    """Pickles runs for workers. It raises if the user's code cannot be pickled."""

    def __init__(self, runs: list[Settings]) -> None:
        parts = {part.key: part for run in runs for part in (*run.code, run.dataset, run.metric)}
        own = [part for part in parts.values() if part.libraries is None]
        self._located = {}
        for path in paths_to_code([part.keys for part in own]):
            with suppress(InputError):  # Its runs will fail, and say why.
                self._located[path] = locate(path)
        self._modules = list(_users_modules().values()) if own else []
        self.write([part for part in own if part.group != "dataset"])

    def write(self, batch: list[Any]) -> tuple[_Order, bytes]:
        """Pickle a batch of runs for a worker; return a note of what was sent, and the bytes."""
        registered = cloudpickle.list_registry_pickle_by_value()
        added = [module for module in self._modules if module.__name__ not in registered]
        file = io.BytesIO()
        sending = _Sending(file)
        try:
            for module in added:
                cloudpickle.register_pickle_by_value(module)
            sending.dump((batch, self._located))
            sending.dump(list(sending.code))
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)
        return _Order(batch, sending.code), file.getvalue()


@lru_cache(maxsize=1)
def _forget_earlier_calls(token: str) -> None:
    """Unload the user's modules from this worker once per command, as they may have changed."""
    LOCATED.clear()
    for name in _users_modules():
        del sys.modules[name]


def _work(
    run_one: RunOne, order: bytes, request: Request, folder: Path, path: list[str]
) -> Iterator[bytes]:
    """Do a batch of runs in a worker process, and yield each run, or an error, as a pickle.

    A worker may serve several calls, so it is told the caller's working `folder` and import `path`.
    """
    _forget_earlier_calls(request.token)
    sys.path[:] = path
    code: list[Any] = []
    try:
        with chdir(folder):
            reading = pickle.Unpickler(io.BytesIO(order))
            runs, located = reading.load()
            code = reading.load()
            LOCATED.update(located)
            for settings in runs:
                outcome = run_one(settings, request)
                yield _write_answer((outcome.run, outcome.reused), code)
    except Exception as error:  # Such as a full disk, which ends the sweep.
        error.add_note(f"In the worker:\n{traceback.format_exc()}")
        yield _write_answer(error, code)


def _write_answer(ended: tuple[Run, bool] | Exception, code: list[Any]) -> bytes:
    """Pickle a finished run or an error, for a worker process to send back to its caller.

    The user's classes and functions in `code` go as their indices, so the caller keeps its own.
    """
    numbers = {id(item): number for number, item in enumerate(code)}

    class Answering(cloudpickle.Pickler):
        def persistent_id(self, item: Any) -> int | None:
            return numbers.get(id(item))

    answer = io.BytesIO()
    Answering(answer).dump(ended)
    return answer.getvalue()
