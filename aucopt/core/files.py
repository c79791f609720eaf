"""Writing files whole, and keeping users' text inert in paths, JSON and CSV."""

import errno
import hashlib
import json
import math
import os
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

_UNSAFE_IN_PATHS = re.compile(r'[\x00-\x1f/\\:*?"<>|%]|^[. ]|[. ]$')
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_whole(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that no reader or crash ever sees half of it."""
    write_together({path: content})


def write_together(files: Mapping[Path, bytes | None]) -> None:
    """Write several files and remove those whose content is None, or leave all as they were.

    A file that exists keeps its mode, and a link stays a link.
    """
    needs_undo = len(files) > 1
    with ExitStack() as cleaning, ExitStack() as undoing:
        changes = []
        for given, content in files.items():
            path = given.resolve() if given.is_symlink() and content is not None else given
            new, old = (path.with_name(f".{uuid.uuid4().hex}.partial") for _ in range(2))
            with naming_the_file(path):
                if content is not None:
                    cleaning.callback(_discard, new)
                    _write_beside(path, new, content)
                if needs_undo and path.exists():
                    cleaning.callback(_discard, old)
                    shutil.copy(path, old, follow_symlinks=False)
                    os.utime(old, ns=(path.stat().st_atime_ns, path.stat().st_mtime_ns))
            changes.append((path, None if content is None else new, old))
        for path, replacement, old in changes:
            if needs_undo:
                undoing.callback(_undo, path, replacement, old)
            with naming_the_file(path):
                if replacement is None:
                    path.unlink(missing_ok=True)
                else:
                    replacement.replace(path)
        undoing.pop_all()


def _write_beside(path: Path, new: Path, content: bytes) -> None:
    """Write the file that is to replace `path`, with the same mode, through to the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with new.open("wb") as file:
        if path.exists():
            shutil.copymode(path, new)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _undo(path: Path, replacement: Path | None, old: Path) -> None:
    """Put back the `old` copy of a file that was replaced or removed, or remove a new file."""
    if (replacement or path).exists():  # The change was not made.
        return
    if old.exists():
        old.replace(path)
    else:
        path.unlink(missing_ok=True)


def _discard(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


@contextmanager
def naming_the_file(path: Path) -> Iterator[None]:
    """Reword an error that is met while `path` is replaced, so that it names the file and a fix."""
    try:
        yield
    except OSError as error:
        fix = "Close any program that has it open, or check that you may write there"
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            fix = "Make room on the disk"
        raise type(error)(
            f"{path} cannot be changed ({error.strerror or error}), so the files are left as they "
            f"were. {fix}, and try again."
        ) from error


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
