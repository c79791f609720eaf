"""A hash of a user's own code, by which runs from before and after an edit are told apart.

It follows what a function reads: its closure, its defaults, and the user's globals and modules.
It cannot see a file that the code opens, so it is never a ground to skip a fit.
"""

import hashlib
import inspect
import pickle
from collections.abc import Iterator
from functools import partial
from numbers import Number
from types import CodeType
from typing import Any

import numpy as np

from aucopt.config.describing import dotted_path, is_code, parameters_of
from aucopt.config.reuse import dotted_paths, is_library
from aucopt.core.importing import locate


def source_hash(value: Any) -> str | None:
    """Of the user's code and state in some settings; None if they cannot be read."""
    try:
        pieces = _Reader().of_settings(value, "")
        return hashlib.sha256(
            b"\0".join(p if isinstance(p, bytes) else p.encode() for p in pieces)
        ).hexdigest()[:16]
    except Exception:  # Then the runs of each call stand apart, which is the safe answer.
        return None


class _Reader:
    def __init__(self) -> None:
        self._seen: dict[Any, Any] = {}

    def of_settings(self, value: Any, key: str) -> Iterator[str | bytes]:
        """Plain values are left out, since they make another method and not other code."""
        if isinstance(value, str):
            for path in dotted_paths(value, key):
                yield from self._code(locate(path))
        elif isinstance(value, dict | list | tuple):
            for name, item in (
                value.items() if isinstance(value, dict) else ((key, v) for v in value)
            ):
                yield from self.of_settings(item, name)
        elif is_code(value):
            yield from self._code(value)
        elif not isinstance(value, Number | np.generic | np.ndarray | range | None):
            parameters = parameters_of(value)
            if parameters is None or not hasattr(value, "__dict__"):
                yield from self._value(value)
                return
            yield from self._code(type(value))
            yield from self.of_settings(parameters, key)
            state = {k: v for k, v in vars(value).items() if k not in parameters}
            yield from self._value(state)

    def _code(self, item: Any) -> Iterator[str | bytes]:
        if inspect.ismethod(item) or not _is_a_librarys(item):
            yield from self._value(item)

    def _value(self, item: Any, names: frozenset[str] = frozenset()) -> Iterator[str | bytes]:
        """Of a user's module, only the `names` that the reading code holds."""
        if isinstance(item, str | bytes | Number | np.generic | None):
            yield repr(item)
        elif inspect.ismodule(item):
            yield item.__name__
            if not is_library(item.__name__) and (id(item), names) not in self._seen:
                self._seen[id(item), names] = item
                yield from self._named(vars(item), names)
        elif id(item) not in self._seen:
            self._seen[id(item)] = item
            yield from self._parts(item)

    def _named(self, space: dict[str, Any], names: frozenset[str]) -> Iterator[str | bytes]:
        for name in sorted(names & space.keys()):
            yield name
            yield from self._value(space[name], names)

    def _parts(self, item: Any) -> Iterator[str | bytes]:
        parts: list[Any]
        if isinstance(item, CodeType):
            parts = [item.co_code, item.co_consts, item.co_names]
        elif isinstance(item, dict):
            parts = [part for pair in item.items() for part in pair]
        elif isinstance(item, list | tuple | set | frozenset):
            parts = list(item) if isinstance(item, list | tuple) else sorted(item, key=repr)
        elif inspect.ismethod(item):
            parts = [item.__func__, item.__self__]
        elif isinstance(item, partial):
            parts = [item.func, item.args, item.keywords]
        elif isinstance(item, property):
            parts = [item.fget]
        elif (
            hasattr(item, "__wrapped__")
            and not inspect.isfunction(item)
            and not inspect.isclass(item)
        ):
            parts = [item.__wrapped__]  # A static or cached method, or a compiled function.
        elif _is_a_librarys(item):
            parts = [dotted_path(item)]
        elif inspect.isfunction(item):
            cells = [cell.cell_contents for cell in item.__closure__ or ()]
            parts = [item.__code__, item.__defaults__, item.__kwdefaults__, cells]
            if not is_library(item.__globals__.get("__name__", "")):
                yield from self._named(item.__globals__, _names_in(item.__code__))
        elif inspect.isclass(item):
            own = {k: v for k, v in vars(item).items() if _is_written(k, v)}
            parts = [item.__bases__, own]
        elif hasattr(item, "__dict__") and not is_library(type(item).__module__):
            parts = [type(item), vars(item)]
        else:
            parts = [pickle.dumps(item)]
        for part in parts:
            yield from self._value(part)


def _is_a_librarys(item: Any) -> bool:
    """A closure that a library made may hold the user's code."""
    return is_code(item) and is_library(dotted_path(item)) and "<locals>" not in dotted_path(item)


def _is_written(name: str, member: Any) -> bool:
    """Not what Python and scikit-learn add to a class."""
    is_added = name.startswith(("__", "_abc_")) and not inspect.isfunction(member)
    return not is_added and type(member).__name__ != "RequestMethod"


def _names_in(code: CodeType) -> frozenset[str]:
    inner = (_names_in(item) for item in code.co_consts if isinstance(item, CodeType))
    return frozenset(code.co_names).union(*inner)
