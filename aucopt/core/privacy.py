"""Keeping private values out of reports and models, which are made to be handed on."""

import hashlib
import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import lru_cache
from typing import Any

from aucopt.core.errors import counted, listing
from aucopt.core.spelling import loosely

# A value of fewer rows than this could point to a person.
FEWEST_SHOWN = 6
# From the root of a drive or the home folder, to the last separator.
_FOLDERS = re.compile(
    r"""(?<![^\s'"=(\[])(~|[A-Za-z]:)?[/\\]([^/\\'"=\s][^/\\'"=\n]*?[/\\])+(?=\S)"""
)
# A command may list a number for each row.
_LONG_LIST = re.compile(r"\[(-?[\d.]+, ?){20,}[^\]]*\]")


def common_names(counts: Mapping[str, int], most: int = 12) -> str:
    """List a column's common values in words, and only count the rare ones, for privacy."""
    named = [name for name, count in counts.items() if count >= FEWEST_SHOWN]
    rare = counted(len(counts) - len(named), "rare value") if len(named) < len(counts) else ""
    return " and ".join(filter(None, [listing(named, most), rare]))


@lru_cache(maxsize=2**16)
def masked(name: str) -> str:
    """Return a short hash by which a model knows a rare category again, without naming it."""
    return hashlib.blake2b(loosely(name).encode(), digest_size=6).hexdigest()


def rounded(value: float, within: float, way: int = 0) -> float:
    """Round a value to the largest power of ten that is at most `within`.

    It is rounded up if `way` is 1, down if that is −1, and otherwise to the nearest.
    """
    if not 1e-300 < within < math.inf:
        return value
    digits = -math.floor(math.log10(within))
    near = round(value, digits)
    return round(near + way * 10.0**-digits, digits) if way * (near - value) < 0 else near


def file_of(path: str) -> str:
    """Return the last name in a path, whether that is written for Windows or for Unix."""
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1]


def _without_folders(text: str, paths: Iterable[str] = ()) -> str:
    """Cut each of the `paths` in some text, and any absolute path, down to its last name."""
    if "/" not in text and "\\" not in text:
        return text
    for path in sorted(paths, key=len, reverse=True):
        if (name := file_of(path)) != path:
            text = re.sub(rf"(?<![\w/.]){re.escape(path)}", name.replace("\\", ""), text)
    return _FOLDERS.sub("", text)


def handed_on(value: Any, paths: Collection[str] = ()) -> Any:
    """Return a copy of settings or of a document without the user's folders or lists of rows."""
    if isinstance(value, str):
        return _LONG_LIST.sub("[...]", _without_folders(value, paths))
    if isinstance(value, dict):
        return {handed_on(key, paths): handed_on(item, paths) for key, item in value.items()}
    if type(value) is list:
        is_rows = len(value) > 20 and all(isinstance(item, int | float) for item in value)
        return "[...]" if is_rows else [handed_on(item, paths) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        shown = [item.name for item in fields(value) if item.repr]
        return replace(value, **{name: handed_on(getattr(value, name), paths) for name in shown})
    return value
