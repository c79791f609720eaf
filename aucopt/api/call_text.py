"""A call of `aucopt.compare` as text, which a report shows in place of a command line."""

import os
from collections.abc import Mapping
from typing import Any

from aucopt.core.privacy import file_of
from aucopt.data.datasets.arrays import is_arrays
from aucopt.data.readers.dataframes import is_frame
from aucopt.data.roles import PER_ROW
from aucopt.data.table import Table

_LONGEST_LIST = 100


def call_text(data: Any, methods: Any, given: dict[str, Any]) -> str:
    """Return the call as Python code, with a placeholder for each table or array of rows."""
    words = [_as_code(data)]
    if methods is not None:
        words.append(_as_code(methods))
    for key, value in given.items():
        has_rows = key in (*PER_ROW, "segment") and not isinstance(value, str)
        words.append(f"{key}={'array' if has_rows else _as_code(value)}")
    return f"aucopt.compare({', '.join(words)})"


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
        return " ".join(repr(value).split())
    items = "..." if len(value) > _LONGEST_LIST else ", ".join(map(_as_code, value))
    if isinstance(value, list):
        return f"[{items}]"
    return f"({items},)" if len(value) == 1 else f"({items})"
