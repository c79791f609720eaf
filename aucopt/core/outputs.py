"""The guard on what a command writes for its user.

An input is never replaced, nor a stored run. Any other file is replaced only if the user named it
as the output, or if aucopt wrote it. A folder's ``.report.json`` lists what was written there.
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
from aucopt.core.files import json_bytes, write_together, write_whole

_STAMP = ".report.json"
# Every report has these, and a copy that lacks the hidden stamp is known by them.
PAGES = (
    "report.md",
    "report.html",
    "summary.csv",
    "segments.csv",
    "classes.csv",
    "measures.csv",
    "table.tex",
)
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
        """Return the `sizes` and `checksums` of the last report's files, and its other notes."""
        with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
            stamp = json.loads((self.path / _STAMP).read_bytes())
            return stamp | {
                "sizes": dict(stamp["sizes"]),
                "checksums": dict(stamp.get("checksums", {})),
            }
        return {"sizes": {}, "checksums": {}}

    def check(self, names: Iterable[str] = PAGES) -> None:
        """Raise if writing files of these names would replace an input, or a user's file."""
        present = [name for name in names if (self.path / name).exists()]
        for name in present:
            _refuse_to_replace(self.path / name, self.inputs)
        if not (written := self.stamp()["sizes"]) and self._holds_a_copy():
            return
        if foreign := [name for name in present if name not in written]:
            raise InputError(
                f"{self.path} holds {listing(foreign)}, which aucopt did not write, and a report "
                "would replace. Move such files, or choose another folder or study=NAME."
            )

    def _holds_a_copy(self) -> bool:
        """Tell whether the folder has a report of ours that was copied without its stamp."""
        page = self.path / "report.md"
        text = page.read_text("utf-8", "replace") if page.is_file() else ""
        return text.startswith(_SIGNS[0]) and _SIGNS[1] in text

    def write(self, files: Mapping[str, bytes], **noted: Any) -> list[str]:
        """Write all of a report's files or none, and return notes for the user.

        A file that the user has edited is kept under another name. `noted` goes into the stamp.
        """
        self.check(files)
        earlier = self.stamp()
        kept, notes = {}, []
        for name in earlier["sizes"]:
            path = self.path / name
            if name in earlier["checksums"] and path.is_file():
                content = path.read_bytes()
                if checksum(content) != earlier["checksums"][name] and content != files.get(name):
                    copy = next(
                        p for k in count(1) if not (p := _name_for_edited(path, k)).exists()
                    )
                    kept[copy] = content
                    notes.append(f"{name} had been changed, and is kept as {copy.name}.")
        sizes = {name: len(content) for name, content in files.items()}
        checksums = {name: checksum(content) for name, content in files.items()}
        stamp = json_bytes(noted | {"sizes": sizes, "checksums": checksums})
        write_together(kept | {self.path / k: v for k, v in {_STAMP: stamp, **files}.items()})
        for name in earlier["sizes"].keys() - files.keys():
            if ".." not in name and not Path(name).is_absolute():
                with suppress(InputError):
                    _refuse_to_replace(self.path / name, self.inputs)
                    (self.path / name).unlink(missing_ok=True)
        return notes


def _name_for_edited(path: Path, number: int) -> Path:
    return path.with_stem(f"{path.stem}.edited" + (f"-{number}" if number > 1 else ""))
