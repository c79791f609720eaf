"""A call of `aucopt.compare` as text, which a report shows in place of a command line."""

import os
import re
from collections.abc import Mapping
from typing import Any

from aucopt.core.privacy import file_of
from aucopt.data.datasets.arrays import is_arrays
from aucopt.data.readers.dataframes import is_frame
from aucopt.data.roles import PER_ROW
from aucopt.data.table import Table

_LONGEST_LIST = 100
# How Python shows a function, from which only its name is of any use.
_FUNCTION = re.compile(r"<function (?:\S+\.)?(\w+) at 0x\w+>")


def call_text(data: Any, methods: Any, given: dict[str, Any]) -> str:
    """Return the call as Python code, with a placeholder for each table or array of rows."""
    words = [_as_code(data)]
    if methods is not None:
        words.append(_as_code(methods))
    for key, value in given.items():
        # Many labels are a list of columns, but beside (X, y) a list holds a value for each row.
        names_columns = isinstance(value, str) or (key == "target" and not is_arrays(data))
        has_rows = key in (*PER_ROW, "segment") and not names_columns
        words.append(f"{key}={'array' if has_rows else _as_code(value)}")
    return f"aucopt.compare({', '.join(words)})"


def step_text(study: str, method: str, arguments: dict[str, Any]) -> str | None:
    """Return Python source such as ``study.select(...)``, or None if every argument is None."""
    words = [f"{key}={_as_code(value)}" for key, value in arguments.items() if value is not None]
    return f"{study}.{method}({', '.join(words)})" if words else None


def _as_code(value: Any) -> str:
    if is_frame(value):
        return "frame"
    if isinstance(value, Table):
        return "table"
    if is_arrays(value):
        return "(X, y)"
    if isinstance(value, os.PathLike):
        return repr(file_of(str(value)))
    if hasattr(value, "shape") and value.shape:
        return "X" if len(value.shape) > 1 else "array"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {_as_code(item)}" for key, item in value.items()) + "}"
    if not isinstance(value, list | tuple):
        return _FUNCTION.sub(r"\1", " ".join(repr(value).split()))
    if len(value) > 10 and all(type(item) is int for item in value):
        as_range = range(value[0], value[-1] + 1)
        if list(value) == list(as_range[: len(value) + 1]):
            return f"list({as_range!r})"
    is_too_long = len(value) > _LONGEST_LIST and not all(isinstance(item, str) for item in value)
    items = "..." if is_too_long else ", ".join(map(_as_code, value))
    if isinstance(value, list):
        return f"[{items}]"
    return f"({items},)" if len(value) == 1 else f"({items})"
