"""A hash of a user's own code, by which runs from before and after an edit are told apart.

It follows what a function reads: its closure, its defaults, and the user's globals and modules.
It cannot see a file that the code opens, so an equal hash is never a reason to skip a fit.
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

from aucopt.config.parts import Form, Part, dotted_path, is_code
from aucopt.config.reuse import is_library
from aucopt.core.importing import locate
from aucopt.core.tensors import as_array, is_module, is_tensor


def source_hash(value: Any) -> str | None:
    """Return a hash of the user's code and state in some settings, or None if it cannot be read."""
    try:
        pieces = list(_Reader().read_settings(Part(value)))
    except Exception:  # A user's object may raise anything. Then each call's runs stand apart.
        return None
    content = b"\0".join(piece if isinstance(piece, bytes) else piece.encode() for piece in pieces)
    return hashlib.sha256(content).hexdigest()[:16]


class _Reader:
    """Turns the user's code and its state into strings to hash, reading each object only once."""

    def __init__(self) -> None:
        self._seen: dict[Any, Any] = {}

    def read_settings(self, part: Part) -> Iterator[str | bytes]:
        """Yield strings to hash that identify the user's code within a setting.

        Plain values yield nothing, since they are hashed as settings.
        """
        if part.form is Form.PATH:
            yield from self._read_users_code(locate(part.value))
        elif part.form is Form.CODE:
            yield from self._read_users_code(part.value)
        elif part.form is not Form.OBJECT:
            for member in part.members() + part.code_in_keys():
                yield from self.read_settings(member)
        elif part.arguments is None or not hasattr(part.value, "__dict__"):
            yield from self._read_value(part.value)
        else:
            yield from self._read_users_code(type(part.value))
            yield from self.read_settings(Part(part.arguments))
            yield from self._read_value(part.state)

    def _read_users_code(self, code: Any) -> Iterator[str | bytes]:
        if inspect.ismethod(code) or not _is_library_code(code):
            yield from self._read_value(code)

    def _read_value(self, item: Any, names: frozenset[str] = frozenset()) -> Iterator[str | bytes]:
        """Yield strings to hash that identify a value which the user's code holds or reads.

        For a module of the user's, only the attributes in `names` are read.
        """
        if isinstance(item, str | bytes | Number | np.generic | None):
            yield repr(item)
        elif inspect.ismodule(item):
            yield item.__name__
            if not is_library(item.__name__) and (id(item), names) not in self._seen:
                self._seen[id(item), names] = item
                yield from self._read_names(vars(item), names)
        elif id(item) not in self._seen:
            self._seen[id(item)] = item
            yield from self._read_contents(item)

    def _read_names(self, space: dict[str, Any], names: frozenset[str]) -> Iterator[str | bytes]:
        for name in sorted(names & space.keys()):
            yield name
            yield from self._read_value(space[name], names)

    def _read_contents(self, item: Any) -> Iterator[str | bytes]:
        parts: list[Any]
        if isinstance(item, CodeType):
            parts = [item.co_code, item.co_consts, item.co_names]
        elif isinstance(item, dict):
            parts = [part for pair in item.items() for part in pair]
        elif isinstance(item, list | tuple | set | frozenset):
            parts = list(item) if isinstance(item, list | tuple) else sorted(item, key=repr)
        elif is_tensor(item):  # Its pickle holds its address in memory.
            parts = [as_array(item), item.requires_grad]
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
        elif _is_library_code(item):
            parts = [dotted_path(item)]
        elif inspect.isfunction(item):
            cells = [cell.cell_contents for cell in item.__closure__ or ()]
            parts = [item.__code__, item.__defaults__, item.__kwdefaults__, cells]
            if not is_library(item.__globals__.get("__name__", "")):
                yield from self._read_names(item.__globals__, _names_in(item.__code__))
        elif inspect.isclass(item):
            own = {k: v for k, v in vars(item).items() if _is_written_by_user(k, v)}
            parts = [item.__bases__, own]
        elif is_module(item) or (
            hasattr(item, "__dict__") and not is_library(type(item).__module__)
        ):
            parts = [type(item), vars(item)]
        else:
            parts = [pickle.dumps(item)]
        for part in parts:
            yield from self._read_value(part)


def _is_library_code(item: Any) -> bool:
    """Tell whether a class or function is a library's. A closure is not: it may hold user code."""
    return is_code(item) and is_library(dotted_path(item)) and "<locals>" not in dotted_path(item)


def _is_written_by_user(name: str, member: Any) -> bool:
    """Tell a class's own members from those that Python and scikit-learn add to it."""
    is_added = name.startswith(("__", "_abc_")) and not inspect.isfunction(member)
    return not is_added and type(member).__name__ != "RequestMethod"


def _names_in(code: CodeType) -> frozenset[str]:
    """Return the global and attribute names that a function, or one inside it, uses."""
    inner = (_names_in(item) for item in code.co_consts if isinstance(item, CodeType))
    return frozenset(code.co_names).union(*inner)
