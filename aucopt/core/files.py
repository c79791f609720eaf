"""Writing files whole, and keeping users' text inert in paths, JSON and CSV."""

import hashlib
import json
import math
import os
import re
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

_UNSAFE_IN_PATHS = re.compile(r'[\x00-\x1f/\\:*?"<>|%]|^[. ]|[. ]$')
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_whole(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that no reader or crash ever sees half of it."""
    write_together({path: content})


def write_together(files: Mapping[Path, bytes]) -> None:
    """Write several files, and replace none of them unless all could be written.

    A file that exists keeps its mode, and a link stays a link.
    """
    partials: dict[Path, Path] = {}
    try:
        for given, content in files.items():
            path = given.resolve() if given.is_symlink() else given
            path.parent.mkdir(parents=True, exist_ok=True)
            partials[path] = partial = path.with_name(f".{uuid.uuid4().hex}.partial")
            with partial.open("wb") as file:
                if path.exists():
                    shutil.copymode(path, partial)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for path, partial in partials.items():
            partial.replace(path)
    finally:
        for partial in partials.values():
            partial.unlink(missing_ok=True)


def folder_name(text: str, most: int = 200) -> str:
    """Turn any text into a safe folder name of at most `most` bytes, unique to that text."""
    name = _UNSAFE_IN_PATHS.sub(lambda found: quote(found[0], safe="").replace(".", "%2E"), text)
    if len(name.encode()) <= most:
        return name
    start = name.encode()[: most - 9].decode(errors="ignore")
    return f"{start}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def inert_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def original_cell(text: str) -> str:
    """Remove the apostrophe that `inert_cell` put before a formula."""
    return text[1:] if inert_cell(text[1:]) == text else text


def plain(value: Any) -> Any:
    """Convert a value to strict JSON's types, in which NaN is null and infinity is "inf"."""
    if type(value) in (str, int, bool):
        return value
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        if set(map(type, value)) == {float} and math.isfinite(sum(value)):
            return list(value)
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if isinstance(value, str | int | float | None) else repr(value)


def json_bytes(value: Any) -> bytes:
    """Return a value as strict, indented JSON."""
    return (json.dumps(plain(value), indent=1, ensure_ascii=False) + "\n").encode()


def csv_bytes(frame: Any) -> bytes:
    """Return a DataFrame as CSV in which a spreadsheet will run no cell as a formula."""
    safe = frame.rename(columns=inert_cell)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(lambda cell: inert_cell(str(cell)), na_action="ignore")
    return safe.to_csv(index=False, lineterminator="\n").encode()
