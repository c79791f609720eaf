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
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir, suppress
from functools import lru_cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
from joblib import Parallel, delayed, effective_n_jobs

from aucopt.config.parts import paths_to_code
from aucopt.config.settings import Settings
from aucopt.core.errors import CautionWarning, InputError, one_line
from aucopt.core.grouping import grouped
from aucopt.core.importing import LOCATED, locate
from aucopt.records.run import Run
from aucopt.running.request import Outcome, Request

RunOne = Callable[[Settings, Request], Outcome]
_NOT_PARALLEL = "n_jobs is not used, because your code cannot be sent to other processes"
_NOT_THE_USERS = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[1]) + os.sep)


def run_in_workers(
    run_one: RunOne, runs: list[Settings], request: Request, n_jobs: int | None
) -> Iterator[Outcome]:
    """Call `run_one` for each run in `n_jobs` processes, and yield the outcomes as they arrive."""
    try:
        orders = _WorkOrders(runs)
    except (pickle.PicklingError, TypeError) as error:
        warnings.warn(f"{_NOT_PARALLEL} ({one_line(error)}).", CautionWarning, stacklevel=4)
        yield from (run_one(run, request) for run in runs)
        return
    # The runs of one split share its features, so they go to one worker if all workers stay busy.
    batches = grouped(runs, Settings.split_key)
    if len(batches) < 2 * effective_n_jobs(n_jobs):
        batches = [[run] for run in runs]
    pool = Parallel(n_jobs, return_as="generator_unordered", max_nbytes=None, batch_size=1)
    calls = (
        delayed(_work)(run_one, index, orders.write(index, batch), request, Path.cwd(), sys.path)
        for index, batch in enumerate(batches)
    )
    for index, answer in pool(calls):
        for settings, ended in zip(batches[index], orders.read_answer(index, answer), strict=True):
            yield Outcome(settings, *ended)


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


class _WorkOrders:
    """Pickles runs for workers, and reads their answers. It raises if code cannot be pickled."""

    def __init__(self, runs: list[Settings]) -> None:
        parts = {part.key: part for run in runs for part in (*run.code, run.dataset, run.metric)}
        own = [part for part in parts.values() if part.libraries is None]
        self._located = {}
        for path in paths_to_code([part.keys for part in own]):
            with suppress(InputError):  # Its runs will fail, and say why.
                self._located[path] = locate(path)
        self._modules = list(_users_modules().values()) if own else []
        self._code: dict[int, list[Any]] = {}
        self.write(-1, [part for part in own if part.group != "dataset"])

    def write(self, index: int, batch: list[Any]) -> bytes:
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
        self._code[index] = sending.code
        return file.getvalue()

    def read_answer(self, index: int, answer: bytes) -> list[tuple[Run, bool]]:
        code = self._code.pop(index)

        class Receiving(pickle.Unpickler):
            def persistent_load(self, number: int) -> Any:
                return code[number]

        return Receiving(io.BytesIO(answer)).load()


@lru_cache(maxsize=1)
def _forget_earlier_calls(token: str) -> None:
    """Drop the user's modules from this worker, once for each request, since they may be edited."""
    LOCATED.clear()
    for name in _users_modules():
        del sys.modules[name]


def _work(
    run_one: RunOne, index: int, order: bytes, request: Request, folder: Path, path: list[str]
) -> tuple[int, bytes]:
    """Carry out a batch of runs in a worker, and return the batch's index and the pickled answer.

    A worker outlives the call that started it, so it is told the caller's `folder` and `path`.
    """
    _forget_earlier_calls(request.token)
    sys.path[:] = path
    with chdir(folder):
        reading = pickle.Unpickler(io.BytesIO(order))
        runs, located = reading.load()
        code = reading.load()
        LOCATED.update(located)
        outcomes = [run_one(run, request) for run in runs]
    numbers = {id(item): number for number, item in enumerate(code)}

    class Answering(cloudpickle.Pickler):
        def persistent_id(self, item: Any) -> int | None:
            return numbers.get(id(item))

    answer = io.BytesIO()
    Answering(answer).dump([(outcome.run, outcome.reused) for outcome in outcomes])
    return index, answer.getvalue()
