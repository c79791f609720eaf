"""The guard on what a command writes for its user.

An input is never replaced, nor a stored run. Any other file is replaced only if the user named it
as the output, or if aucopt wrote it. A folder's ``.report.json`` lists what was written there.
Many ways of copying a folder skip hidden files, so ``checksums.json`` lists it too.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from aucopt.core.digests import checksum
from aucopt.core.errors import InputError, listing
from aucopt.core.files import json_bytes, naming_the_file, write_together, write_whole

_STAMP = ".report.json"
_LIST, _LIST_KEY = "checksums.json", "aucopt_report"
# The files that a report may have, apart from its figures.
PAGES = (
    "report.md",
    "report.html",
    "summary.csv",
    "segments.csv",
    "classes.csv",
    "measures.csv",
    "table.tex",
    _LIST,
)
# A report that has neither a stamp nor a list is known by these parts of its report.md.
_SIGNS = ("# ", "\n## How to read this\n")


def write_named(path: Path, content: bytes, inputs: Iterable[Path]) -> None:
    """Write the file that the user named as the output, unless it is an input or a run's file."""
    if path.is_dir():
        raise InputError(f"The output {str(path)!r} is a folder. Name a file.")
    _refuse_to_replace(path, inputs)
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        path.write_bytes(content)
    else:
        write_whole(path, content)


def _refuse_to_replace(path: Path, inputs: Iterable[Path]) -> None:
    """Raise if the file at `path` is one of the command's inputs, or part of a stored run."""
    if not path.exists():
        return
    if any(other.exists() and path.samefile(other) for other in inputs):
        raise InputError(
            f"The output {str(path)!r} is an input file or the model in use, which would be lost. "
            "Choose another name."
        )
    if path.with_name("run.json").exists() and path.parent.parent.name == "runs":
        raise InputError(f"The output {str(path)!r} is part of a stored run. Choose another name.")


@dataclass(frozen=True)
class ReportFolder:
    """The folder that a report is written to, with the input files that it must not replace."""

    path: Path
    inputs: tuple[Path, ...] = ()

    def stamp(self) -> dict[str, Any]:
        """Read ``.report.json``: the `sizes` and `checksums` of the last report's files, and notes.

        If that file is missing or damaged, both dicts are empty.
        """
        with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
            stamp = json.loads((self.path / _STAMP).read_bytes())
            return stamp | {
                "sizes": dict(stamp["sizes"]),
                "checksums": dict(stamp.get("checksums", {})),
            }
        return {"sizes": {}, "checksums": {}}

    def _written(self) -> dict[str, list[int]]:
        """Return the known checksums of each file that the last report wrote, by file name.

        ``.report.json`` and ``checksums.json`` disagree if only one was updated, as by Git. Either
        one counts.
        """
        stamp, listed = self.stamp(), {}
        with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
            content = (self.path / _LIST).read_bytes()
            listed = dict(json.loads(content)[_LIST_KEY]) | {_LIST: checksum(content)}
        return {
            name: [known[name] for known in (stamp["checksums"], listed) if name in known]
            for name in [*stamp["sizes"], *listed]
            if ".." not in Path(name).parts and not Path(name).anchor
        }

    def check(self, names: Iterable[str] = PAGES) -> None:
        """Raise if writing files of these names would replace an input, or a user's file."""
        present = [name for name in names if (self.path / name).exists()]
        for name in present:
            _refuse_to_replace(self.path / name, self.inputs)
        if not (written := self._written()) and self._holds_a_copy():
            return
        if foreign := [name for name in present if name not in written]:
            raise InputError(
                f"{self.path} holds {listing(foreign)}, which aucopt did not write, and a report "
                "would replace. Move such files, or choose another folder or study=NAME."
            )

    def _holds_a_copy(self) -> bool:
        """Tell whether the folder has a report of ours that was copied without its checksums."""
        page = self.path / "report.md"
        text = page.read_text("utf-8", "replace") if page.is_file() else ""
        return text.startswith(_SIGNS[0]) and _SIGNS[1] in text

    def write(self, files: Mapping[str, bytes], **noted: Any) -> list[str]:
        """Write all of a report's files or none, and return notes for the user.

        It raises if that would replace an input or a user's own file. A file that the user has
        edited is kept under another name, and outdated files are removed. `noted` goes into
        ``.report.json``.
        """
        self.check([*files, _LIST])
        checksums = {name: checksum(content) for name, content in files.items()}
        files = {**files, _LIST: json_bytes({_LIST_KEY: checksums})}
        sizes = {name: len(content) for name, content in files.items()}
        stamp = json_bytes(noted | {"sizes": sizes, "checksums": checksums})
        written = self._written()
        outdated = [name for name in written if name not in files and self._may_remove(name)]
        copies, notes = self._copies_of_edits(dict.fromkeys(outdated) | files, written)
        changes = copies | files | dict.fromkeys(outdated) | {_STAMP: stamp}
        write_together({self.path / name: content for name, content in changes.items()})
        return notes

    def _may_remove(self, name: str) -> bool:
        """Tell whether an old report file exists and may be deleted: it is no input or run file."""
        try:
            _refuse_to_replace(self.path / name, self.inputs)
        except InputError:
            return False
        return (self.path / name).is_file()

    def _copies_of_edits(
        self, changes: Mapping[str, bytes | None], written: Mapping[str, list[int]]
    ) -> tuple[dict[str, bytes], list[str]]:
        """Return backups, by name, of the edited report files that a new report would replace.

        Notes for the user come second. A file with no checksum may or may not have been edited, and
        such files go into one folder.
        """
        copies, notes, in_doubt = {}, [], []
        folder = self._free_name("earlier-report")
        for name, new in changes.items():
            path = self.path / name
            if name == _LIST or not path.is_file():
                continue
            with naming_the_file(path):
                content = path.read_bytes()
            known = written.get(name, [])
            if checksum(content) in known or (new and checksum(content) == checksum(new)):
                continue
            if known:
                copy = self._free_name(f"{name.removesuffix(path.suffix)}.edited", path.suffix)
                notes.append(f"{name} had been changed, and is kept as {Path(copy).name}.")
            else:
                copy = f"{folder}/{name}"
                in_doubt.append(name)
            copies[copy] = content
        if in_doubt:
            notes.append(
                f"The earlier report has no {_LIST} to show whether you edited it, so "
                f"{folder}/ keeps the files that differ: {listing(in_doubt, 4)}."
            )
        return copies, notes

    def _free_name(self, stem: str, suffix: str = "") -> str:
        """Return a name that nothing in the folder has, with a number after its stem if need be."""
        names = (f"{stem}-{k}{suffix}" if k > 1 else stem + suffix for k in count(1))
        return next(name for name in names if not (self.path / name).exists())
