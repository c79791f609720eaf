"""Stored JSON to dataclasses and back. Their type hints are the format, and are checked."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import field, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints, is_typeddict

from aucopt.core.errors import InputError

Stored = TypeVar("Stored")
# For each format version, what turns its JSON into the next one's. New fields need no entry here:
# `core.versions.since` gives them a default.
Migrations = Mapping[int, Callable[[dict[str, Any]], None]]
_KINDS = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}


class DamagedError(InputError):
    """A stored file is not what was written. The message names the file."""


def read_versioned(
    kind: type[Stored], name: str, content: bytes, newest: int, migrations: Migrations
) -> Stored:
    try:
        stored = json.loads(content)
        version = _checked(
            int, _field(_mapping(stored, ""), "format_version", ""), "format_version", 0
        )
        if version > newest:
            raise InputError(
                f"{name} has format version {version}, which is newer than this aucopt reads. "
                "Upgrade aucopt."
            )
        for step in range(version, newest):
            if step in migrations:
                migrations[step](stored)
        result = _checked(kind, stored, "", version)
        if hasattr(result, "check"):
            result.check(lambda other, value: _checked(other, value, "", version))
        return result
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise DamagedError(f"{name} is cut off or is not JSON (line {error.lineno})") from None
    except KeyError as error:
        raise DamagedError(f"{name} is damaged: the field {error} is missing") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise DamagedError(f"{name} is damaged: {error}") from None


def as_stored(value: Any) -> Any:
    """`dataclasses.asdict`, without the unstored fields and without copying long lists."""
    if is_dataclass(value):
        kept = [item.name for item in fields(value) if not item.metadata.get("unstored")]
        return {name: as_stored(getattr(value, name)) for name in kept}
    if isinstance(value, list) and value and is_dataclass(value[0]):
        return [as_stored(item) for item in value]
    return value


_hints = cache(get_type_hints)


def _mapping(value: Any, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(
            f"{where.rstrip('.') or 'its content'} should be an object, not {value!r:.40}"
        )
    return value


def _field(value: dict[str, Any], name: str, where: str) -> Any:
    if name not in value:
        raise ValueError(f"the field {where}{name} is missing")
    return value[name]


def _checked(kind: Any, value: Any, where: str, version: int) -> Any:
    if kind in _KINDS:
        fits = type(value) is kind or (kind is float and type(value) is int)
        if not fits or (kind is float and not math.isfinite(value)):
            raise ValueError(f"{where} should be {_KINDS[kind]}, not {value!r:.40}")
        return value
    if kind is Any:
        return value
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        if value is None and NoneType in inner:
            return None
        return _checked(
            _likeliest([k for k in inner if k is not NoneType], value), value, where, version
        )
    if origin is list:
        if not isinstance(value, list):
            raise ValueError(f"{where} should be a list, not {value!r:.40}")
        if inner[0] is float and set(map(type, value)) <= {float} and math.isfinite(sum(value)):
            return value
        return [_checked(inner[0], item, f"{where}[{k}]", version) for k, item in enumerate(value)]
    where += "." * bool(where)
    value = _mapping(value, where)
    if origin is dict:
        return {key: _checked(inner[1], item, where + key, version) for key, item in value.items()}
    hints = _hints(kind)
    if is_typeddict(kind):
        names = [name for name in hints if name in value or name in kind.__required_keys__]
    else:
        names = [
            item.name
            for item in fields(kind)
            if not item.metadata.get("unstored")
            and (item.name in value or item.metadata.get("since", 0) <= version)
        ]
    found = {n: _checked(hints[n], _field(value, n, where), where + n, version) for n in names}
    return value | found if is_typeddict(kind) else kind(**found)


def _likeliest(kinds: list[Any], value: Any) -> Any:
    """Of several dataclasses, the one that has most of the value's fields."""
    if len(kinds) == 1 or not isinstance(value, dict):
        return kinds[0]
    return max(kinds, key=lambda kind: len(value.keys() & _hints(kind).keys()))


def since(version: int, default: Any) -> Any:
    """A field that files older than `version` lack. A callable `default` is a factory."""
    if callable(default):
        return field(default_factory=default, metadata={"since": version})
    return field(default=default, metadata={"since": version})


def unstored() -> Any:
    """A field for an object that lives only in the process that fitted it."""
    return field(default=None, repr=False, compare=False, metadata={"unstored": True})
