"""Keeping private values out of reports and models, which are made to be handed on."""

import math
import os
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from aucopt.core.errors import counted, listing

# A value of fewer rows than this could point to a person.
FEWEST_SHOWN = 6
# aucopt named this folder, so it says nothing about the user.
_DEFAULT_RESULTS = Path("results")
_SEPARATOR = re.compile(r"[/\\]")
_ROOTED = re.compile(r"(~\w*|\.\.?|[A-Za-z]:)?[/\\]\S")
# A setting or flag with such a name takes a path.
_PATH_KEY = re.compile(r"(path|dir|folder|output|reference)$")
_QUOTED = r""" '(?:\\.|[^'])*' | "(?:\\.|[^"])*" """
_PYTHON_TEXT = re.compile(_QUOTED, re.VERBOSE)
# One of the values that Hydra reads from the right side of key=value.
_HYDRA_VALUE = re.compile(_QUOTED + r"| [^,\[\]{}()=]+", re.VERBOSE)
# A command may list a number for each row.
_LONG_LIST = re.compile(r"\[(-?[\d.]+, ?){20,}[^\]]*\]")


def common_names(counts: Mapping[str, int], most: int = 12) -> str:
    """List a column's common values in words, and only count the rare ones, for privacy."""
    named = [name for name, count in counts.items() if count >= FEWEST_SHOWN]
    rare = counted(len(counts) - len(named), "rare value") if len(named) < len(counts) else ""
    return " and ".join(filter(None, [listing(named, most), rare]))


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
    return _SEPARATOR.split(path.rstrip("/\\"))[-1]


def shown_setting(key: str, value: Any) -> Any:
    """Return a setting's value as a report or a model may show it: no folder, and no list of rows.

    A path is known by the setting's name, or by its start, such as ``/`` or ``./``.
    """
    if isinstance(value, dict):
        return {name: shown_setting(str(name), item) for name, item in value.items()}
    if isinstance(value, list):
        is_rows = len(value) > 20 and all(isinstance(item, int | float) for item in value)
        return "[...]" if is_rows else [shown_setting(key, item) for item in value]
    if isinstance(value, str) and (_PATH_KEY.search(key) or _ROOTED.match(value)):
        return file_of(value)
    return value


def shown_command(command: str | None, paths: Iterable[str] = ()) -> str:
    """Return a shell command or Python call as a report or a model may show it, with no folder.

    Besides what `shown_setting` takes for a path, an argument is one if it names an existing file
    or folder, or lies at or in one of the study's `paths`.
    """
    known = {Path(os.path.normpath(path)) for path in paths} - {Path()}

    def without_folders(key: str, text: str) -> str:
        quote = text[0] if text[:1] in ("'", '"') else ""
        value = text.strip(quote) if quote else text
        if not _SEPARATOR.search(value):
            return text
        place = Path(os.path.normpath(value))
        if place.parent == _DEFAULT_RESULTS:
            return text
        is_known = any(
            place.is_relative_to(path) or path.parts[-len(place.parts) :] == place.parts
            for path in known
        )
        exists = os.path.exists(value)  # noqa: PTH110 (Path.exists raises on a long word)
        return quote + shown_setting("path" if is_known or exists else key, value) + quote

    command = _LONG_LIST.sub("[...]", command or "")
    if re.match(r"[\w.]+\(", command):
        return _PYTHON_TEXT.sub(lambda found: without_folders("", found[0]), command)
    words, previous = [], ""
    for word in shlex.split(command):
        if setting := re.fullmatch(r"([-+~]*[\w.@-]+)=(.*)", word):
            key, values = setting.groups()
            if key.startswith("-"):
                values = without_folders(key, values)
            else:
                values = _HYDRA_VALUE.sub(lambda found: without_folders(key, found[0]), values)  # noqa: B023
            words.append(f"{key}={values}")
        else:
            words.append(without_folders(previous if previous.startswith("-") else "", word))
        previous = word
    return command if words == shlex.split(command) else shlex.join(words)
