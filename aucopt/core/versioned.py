"""Reading stored JSON of any format version into typed objects, and writing it back.

The objects' type hints are the format, and msgspec checks them.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field, fields, is_dataclass
from typing import Any, TypeVar

import msgspec

from aucopt.core.errors import InputError

Stored = TypeVar("Stored")
# For each format version, what turns its JSON into the next one's.
Migrations = Mapping[int, Callable[[dict[str, Any]], None]]


class DamagedError(InputError):
    """The error for a stored file that is not as it was written. Its message names the file."""


class _Versioned(msgspec.Struct):
    format_version: int


def unstored() -> Any:
    """Declare a dataclass field that is left out of the stored JSON, and defaults to None."""
    return field(default=None, repr=False, compare=False, metadata={"unstored": True})


def read_versioned(
    kind: type[Stored],
    name: str,
    content: bytes,
    newest: int,
    migrations: Migrations,
    dec_hook: Callable[[type, Any], Any] | None = None,
) -> Stored:
    """Decode a stored file, migrate it to the newest format, and return it as a `kind`.

    Any fault raises an error that names the file. A `kind` may have a method `check`, for what its
    types cannot say.
    """
    try:
        stored = msgspec.json.decode(content)
        version = msgspec.convert(stored, _Versioned).format_version
        if version > newest:
            raise InputError(
                f"{name} has format version {version}, which is newer than this aucopt reads. "
                "Upgrade aucopt."
            )
        for step in range(version, newest):
            if step in migrations:
                migrations[step](stored)
        result = msgspec.convert(stored, kind, dec_hook=dec_hook)
        # Defaults stand in for what version 1 lacked. In a later file they would hide damage.
        if version > 1 and (missing := next(_missing(result, stored), None)):
            raise KeyError(missing)
        if hasattr(result, "check"):
            result.check()
        return result
    except InputError:
        raise
    except KeyError as error:
        raise DamagedError(f"{name} is damaged: the field {error} is missing") from None
    except (msgspec.ValidationError, TypeError, AttributeError) as error:
        raise DamagedError(f"{name} is damaged: {error}") from None
    except (msgspec.DecodeError, RecursionError):
        raise DamagedError(f"{name} is cut off or is not JSON") from None
    except ValueError as error:
        raise DamagedError(f"{name} is damaged: {error}") from None


def _stored_fields(value: Any) -> list[str]:
    return [item.name for item in fields(value) if not item.metadata.get("unstored")]


def _missing(value: Any, stored: Any) -> Iterator[str]:
    """Yield the fields of a struct, or of nested dataclasses, that the stored JSON lacks."""
    if isinstance(value, msgspec.Struct):
        yield from (name for name in value.__struct_fields__ if name not in stored)
    elif is_dataclass(value):
        for name in _stored_fields(value):
            if name in stored:
                yield from _missing(getattr(value, name), stored[name])
            else:
                yield name
    elif isinstance(value, list) and value and is_dataclass(value[0]):
        for item, stored_item in zip(value, stored, strict=True):
            yield from _missing(item, stored_item)


def as_stored(value: Any) -> Any:
    """Convert nested dataclasses to dicts for JSON, leaving out the fields marked `unstored`.

    A list of plain values is shared, and not copied.
    """
    if is_dataclass(value):
        return {name: as_stored(getattr(value, name)) for name in _stored_fields(value)}
    if isinstance(value, list) and value and is_dataclass(value[0]):
        return [as_stored(item) for item in value]
    if isinstance(value, dict):
        return {key: as_stored(item) for key, item in value.items()}
    return value
