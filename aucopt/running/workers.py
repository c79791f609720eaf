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
from contextlib import chdir, suppress
from functools import lru_cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from aucopt.config.parts import paths_to_code
from aucopt.config.settings import Settings
from aucopt.core.errors import InputError
from aucopt.core.importing import LOCATED, locate
from aucopt.running.job import runs_of
from aucopt.running.request import Outcome, Request

_NOT_THE_USERS = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[1]) + os.sep)


def _users_modules() -> dict[str, ModuleType]:
    """Those of pure Python packages that are neither installed nor ours."""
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
    """Lists in `code` the classes and functions that it sends by value."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.code: list[Any] = []

    def reducer_override(self, item: Any) -> Any:
        reduced = super().reducer_override(item)
        if reduced is not NotImplemented and isinstance(item, type | FunctionType):
            self.code.append(item)
        return reduced


class WorkOrders:
    """The caller's side. Making one raises if the user's code cannot be pickled."""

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

    def read_answer(self, index: int, answer: bytes) -> list[list[Outcome]]:
        code = self._code.pop(index)

        class Receiving(pickle.Unpickler):
            def persistent_load(self, number: int) -> Any:
                return code[number]

        return Receiving(io.BytesIO(answer)).load()


@lru_cache(maxsize=1)
def _forget_earlier_calls(token: str) -> None:
    LOCATED.clear()
    for name in _users_modules():
        del sys.modules[name]


def work(
    index: int, order: bytes, request: Request, folder: Path, path: list[str]
) -> tuple[int, bytes]:
    """The worker's side. It outlives the call that started it, in another `folder` perhaps."""
    _forget_earlier_calls(request.token)
    sys.path[:] = path
    with chdir(folder):
        reading = pickle.Unpickler(io.BytesIO(order))
        runs, located = reading.load()
        code = reading.load()
        LOCATED.update(located)
        outcomes = [list(runs_of(run, request)) for run in runs]
    numbers = {id(item): number for number, item in enumerate(code)}

    class Answering(cloudpickle.Pickler):
        def persistent_id(self, item: Any) -> int | None:
            return numbers.get(id(item))

    answer = io.BytesIO()
    Answering(answer).dump(outcomes)
    return index, answer.getvalue()
