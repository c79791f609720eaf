"""Describing a user's code, so that a change of behaviour refits and a change of wording does not.

A module counts by its syntax tree without docstrings, with every module of the user's that it
imports. Code with no module of its own, as in a notebook or a script, counts by its bytecode and
the values that it names. Installed packages count by their version.
"""

import ast
import dis
import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache, partial
from importlib import machinery, metadata, util
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from aucopt.core.digests import digest

_NOT_THE_USERS = (Path(sysconfig.get_path("stdlib")), Path(__file__).parents[1])
# By file: the import that was described, and the description. An edit counts once it is imported.
_described: dict[Path, tuple[Any, str, list[str]]] = {}


def code_of(target: Any) -> str:
    return digest(_Walk().of(target))


@cache
def package_version(package: str) -> str | None:
    for name in (package, f"{package}-cpu"):
        try:
            return metadata.version(name)
        except metadata.PackageNotFoundError:
            continue
    return getattr(sys.modules.get(package), "__version__", None)


def _users_file(name: str) -> Path | None:
    """The source of a module that is neither installed nor ours. Nothing is imported."""
    spec = getattr(sys.modules.get(name), "__spec__", None)
    if spec is None and name not in sys.modules:
        path = None
        for depth, _ in enumerate(parts := name.split(".")):
            spec = machinery.PathFinder.find_spec(".".join(parts[: depth + 1]), path)
            if spec is None or (depth + 1 < len(parts) and not spec.submodule_search_locations):
                return None
            path = list(spec.submodule_search_locations or [])
    file = Path(spec.origin) if spec and str(spec.origin).endswith(".py") else None
    if file is None or {"site-packages", "dist-packages"} & set(file.parts) or not file.exists():
        return None
    return None if any(map(file.is_relative_to, _NOT_THE_USERS)) else file


def _parsed(name: str, file: Path) -> tuple[str, list[str]]:
    """A hash of the module without its wording, and the modules that it imports anywhere."""
    spec = getattr(sys.modules.get(name), "__spec__", None)
    if spec is None or file not in _described or _described[file][0] is not spec:
        tree = ast.parse(file.read_bytes())
        package = name if file.name == "__init__.py" else name.rpartition(".")[0]
        imported = list(_imports(tree, package))
        for node in ast.walk(tree):
            if isinstance(body := getattr(node, "body", None), list):
                body[:] = [line for line in body if not _is_wording(line)]
        _described[file] = spec, digest(ast.dump(tree)), imported
    return _described[file][1:]


def _is_wording(line: ast.AST) -> bool:
    return isinstance(line, ast.Pass) or (
        isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)
    )


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


class _Walk:
    def __init__(self) -> None:
        self._seen: dict[int, Any] = {}

    def of(self, item: Any) -> Any:
        if isinstance(item, str | int | float | complex | bytes | None):
            return repr(item)
        if id(item) in self._seen:
            return "again"
        self._seen[id(item)] = item
        if isinstance(item, ModuleType):
            return self._module(item.__name__)
        if isinstance(item, type):
            return [self._class(kind) for kind in item.__mro__]
        if isinstance(item, FunctionType):
            return self._function(item)
        if isinstance(item, CodeType):
            return [
                [step.opname, self.of(step.argval) if step.opcode in dis.hasconst else step.argrepr]
                for step in dis.get_instructions(item)
                if step.opname not in ("NOP", "EXTENDED_ARG")
            ]
        return self._value(item)

    def _value(self, item: Any) -> Any:
        if isinstance(item, dict):
            return [[self.of(key), self.of(value)] for key, value in item.items()]
        if isinstance(item, list | tuple | set | frozenset):
            members = [self.of(member) for member in item]
            return members if isinstance(item, list | tuple) else sorted(map(digest, members))
        if hasattr(item, "__array__"):
            values = item.__array__()
            raw = repr(values.tolist()).encode() if values.dtype == object else values.tobytes()
            return hashlib.sha256(raw).hexdigest()
        if isinstance(item, partial):
            return self.of([item.func, item.args, item.keywords])
        if isinstance(item, property | staticmethod | classmethod) or inspect.ismethod(item):
            return self.of([getattr(item, n, None) for n in ("fget", "__func__", "__self__")])
        if hasattr(item, "get_params"):
            return self.of([type(item), item.get_params(deep=False)])
        public = {
            k: v
            for k, v in getattr(item, "__dict__", {}).items()
            if k == "__wrapped__" or k[:1] != "_"
        }
        return self.of([type(item), getattr(item, "__name__", None), public])

    def _module(self, name: str) -> Any:
        if _users_file(name) is None:
            return [name, package_version(name.split(".")[0])]
        hashes, pending = {}, [name]
        while pending:
            if (current := pending.pop()) not in hashes and (file := _users_file(current)):
                hashes[current], imported = _parsed(current, file)
                pending += imported
        return hashes

    def _has_no_module(self, item: Any) -> bool:
        module = sys.modules.get(item.__module__)
        return item.__module__ == "__main__" or getattr(module, "__spec__", None) is None

    def _class(self, kind: type) -> Any:
        if not self._has_no_module(kind) and "<locals>" not in kind.__qualname__:
            return [kind.__qualname__, self._module(kind.__module__)]
        return {
            name: self.of(member)
            for name, member in vars(kind).items()
            if name[:2] != "__" or isinstance(member, FunctionType)
            if name != "_abc_impl" and not (name.startswith("set_") and name.endswith("_request"))
        }

    def _function(self, function: FunctionType) -> Any:
        bound = [function.__defaults__, function.__kwdefaults__]
        bound += [cell.cell_contents for cell in function.__closure__ or ()]
        if not self._has_no_module(function):
            module = self._module(function.__module__)
            nested = "<" in function.__qualname__ and isinstance(module, dict)
            return [function.__qualname__, module, nested and self.of([function.__code__, bound])]
        names = sorted(set(_names(function.__code__)))
        named = {name: function.__globals__[name] for name in names if name in function.__globals__}
        imported = [self._module(name) for name in names if name not in named and _users_file(name)]
        return [self.of([function.__code__, bound, named]), imported]


def _names(code: CodeType) -> Iterator[str]:
    yield from (
        s.argval for s in dis.get_instructions(code) if s.opname in ("LOAD_GLOBAL", "IMPORT_NAME")
    )
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
