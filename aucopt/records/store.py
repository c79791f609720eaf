"""A study's folder of runs. A record is there whole or not at all, without any lock."""

import glob
import shutil
import uuid
from dataclasses import asdict, dataclass
from pathlib import Path

from aucopt.core.errors import one_line
from aucopt.records.files import folder_name, json_bytes, write_whole
from aucopt.records.record import Record, now

DAMAGED = (ValueError, KeyError, TypeError, OSError)
_ASKED_AGAIN = ".requested"


@dataclass(frozen=True)
class StoredRun:
    """`requested` is when the run was last asked for, whether it was then fitted or reused."""

    record: Record
    folder: Path
    requested: str


class Store:
    def __init__(self, study_folder: Path) -> None:
        self.study_folder = study_folder
        self._runs = study_folder / "runs"

    def folder(self, record: Record) -> Path:
        return self._runs / f"{_label(record)}-{record.id}"

    def finished(self, planned: Record) -> Record | None:
        """The stored result of this very run, if it succeeded."""
        folder = self.folder(planned)
        try:
            stored = Record.read(folder)
        except DAMAGED:
            return None
        return stored if stored.ok and (folder / "scores.csv").is_file() else None

    def mark_reused(self, record: Record) -> None:
        """Let a reused run count as newer than its versions from other data or code."""
        if len(list(self._runs.glob(f"{glob.escape(_label(record))}-*"))) > 1:
            write_whole(self.folder(record) / _ASKED_AGAIN, now().encode())

    def save(self, record: Record, files: dict[str, bytes]) -> None:
        if not record.ok and self.finished(record):
            return
        folder = self.folder(record)
        files = {**files, "run.json": json_bytes(asdict(record))}
        staging = self.study_folder / f".staging-{uuid.uuid4().hex}"
        self._runs.mkdir(parents=True, exist_ok=True)
        try:
            for name, content in files.items():
                write_whole(staging / name, content)
            try:
                staging.rename(folder)
            except OSError:
                # The run is there already. Replace its files one by one, the record last.
                for name in files:
                    (staging / name).replace(folder / name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def load(self) -> tuple[list[StoredRun], list[tuple[str, str]]]:
        """Every readable run, and the name and fault of each other."""
        runs, unreadable = [], []
        for folder in sorted(path for path in self._runs.glob("*") if path.is_dir()):
            try:
                record = Record.read(folder)
                marker = folder / _ASKED_AGAIN
                asked = marker.read_text() if marker.exists() else ""
                runs.append(StoredRun(record, folder, max(record.created, asked)))
            except DAMAGED as error:
                fault = error.strerror if isinstance(error, OSError) else one_line(error)
                unreadable.append((folder.name, str(fault)))
        return runs, unreadable


def _label(record: Record) -> str:
    fold = "" if record.fold is None else f"-fold{record.fold}"
    names = (folder_name(name, 50) for name in (record.dataset, record.objective))
    return f"{'-'.join(names)}-seed{record.seed}{fold}"
