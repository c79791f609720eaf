"""A study's folder of runs. A record is there whole or not at all, without any lock."""

import errno
import glob
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from aucopt.core.digests import checksum
from aucopt.core.errors import InputError
from aucopt.core.files import folder_name, write_whole
from aucopt.core.versioned import DamagedError
from aucopt.metrics.builtin import AUC
from aucopt.records.identity import definition
from aucopt.records.record import Record
from aucopt.records.run import Run

_ASKED_AGAIN, _SUPERSEDED = ".requested", ".superseded"


class Store:
    """Reads and writes the runs in one study's folder."""

    def __init__(self, study_folder: Path) -> None:
        self.study_folder = study_folder
        self._runs = study_folder / "runs"

    def folder(self, record: Record) -> Path:
        """Return the folder that a run has, or would have, in this study."""
        return self._runs / f"{_label(record)}-{record.id}"

    def finished(self, planned: Record) -> Run | None:
        """Return the stored run with a planned run's id, or None if absent, failed or damaged."""
        try:
            run = open_run(self.folder(planned))
        except InputError:
            return None
        return run if run.record.ok and not run.changed_files else None

    def may_hold(self, planned: Record) -> bool:
        """Tell whether a stored run has a planned run's dataset, objective, seed and fold."""
        return any(self._runs.glob(f"{glob.escape(_label(planned))}-*"))

    def mark_reused(self, record: Record, requested: str) -> None:
        """Note the time at which a stored run was reused, so that it counts as the latest."""
        (self.folder(record) / _SUPERSEDED).unlink(missing_ok=True)
        latest = max(requested, _last_asked_again(self.folder(record)))
        (self.folder(record) / _ASKED_AGAIN).write_text(latest)

    def redefine(self, label: str, definitions: set[str]) -> None:
        """Mark the stored runs of a method label as superseded if its settings or code changed.

        `definitions` are the hashes that the label now stands for. Runs that have one are unmarked.
        """
        for folder, record in self.records_of(label):
            if definition(record.config, record.code_version) in definitions:
                (folder / _SUPERSEDED).unlink(missing_ok=True)
            else:
                (folder / _SUPERSEDED).touch()

    def records_of(self, objective: str) -> Iterator[tuple[Path, Record]]:
        """Yield the folder and record of each readable run of the objective with a given name."""
        for folder in self._runs.glob(f"*-{glob.escape(folder_name(objective, 50))}-seed*"):
            try:
                record = read_record(folder)
            except InputError:  # `load` names the damage.
                continue
            if record.objective == objective:
                yield folder, record

    def add(self, run: Run) -> Run | None:
        """Write a run and return it as read from its folder, or return None if it has one already.

        Of several processes that add one run at the same time, exactly one succeeds.
        """
        folder = self.folder(run.record)
        with self._staged(run) as staged:
            return replace(run, folder=folder, files={}) if _moved(staged, folder) else None

    def save(self, run: Run) -> Run:
        """Write a run in place of any stored copy, and return it as read from its folder.

        A failed run never replaces a stored run that succeeded.
        """
        folder = self.folder(run.record)
        with self._staged(run) as staged:
            is_saved = _moved(staged, folder)
            while not is_saved and (run.record.ok or not self.finished(run.record)):
                is_saved = _swapped(staged, folder)
        return replace(run, folder=folder, files={})

    @contextmanager
    def _staged(self, run: Run) -> Iterator[Path]:
        """Write a run's files to a hidden folder, which lasts for a `with` block."""
        staging = self.study_folder / f".staging-{uuid.uuid4().hex}"
        self._runs.mkdir(parents=True, exist_ok=True)
        try:
            for name, content in {**run.files, "run.json": run.record.to_bytes()}.items():
                write_whole(staging / "new" / name, content)
            yield staging / "new"
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def load(self) -> tuple[list[Run], list[tuple[str, str]]]:
        """Return every readable run, and the name and fault of each run that is not readable."""
        runs, unreadable = [], []
        for folder in sorted(path for path in self._runs.glob("*") if path.is_dir()):
            try:
                runs.append(open_run(folder))
            except InputError as error:
                unreadable.append((folder.name, str(error).removeprefix(f"{folder}{os.sep}")))
        return runs, unreadable


def _moved(source: Path, folder: Path) -> bool:
    """Rename a folder in one step, and return False if the new name is taken."""
    try:
        source.rename(folder)
    except OSError as error:
        if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
            return False
        raise
    return True


def _swapped(staged: Path, folder: Path) -> bool:
    """Put a staged run in place of a stored one, and return False if another process got between.

    Two fits of one run differ, if only in their times. So whole folders change places: replacing
    one file after another could leave some files of each fit.
    """
    old = staged.with_name(uuid.uuid4().hex)
    replaced = [_SUPERSEDED, *(path.name for path in staged.iterdir())]
    try:
        with suppress(FileNotFoundError):
            folder.rename(old)
            # The folder may also hold files that are not the fit's, such as a user's notes.
            shutil.copytree(
                old,
                staged,
                symlinks=True,
                ignore=lambda parent, _: replaced if Path(parent) == old else [],
                dirs_exist_ok=True,
            )
        return _moved(staged, folder)
    except BaseException:
        with suppress(OSError):
            old.rename(folder)
        raise


def read_record(folder: Path) -> Record:
    """Read the ``run.json`` in a run's folder."""
    try:
        return Record.from_bytes((folder / "run.json").read_bytes())
    except OSError as error:
        raise InputError(f"run.json cannot be read: {error.strerror}") from None


def open_run(folder: Path) -> Run:
    """Open a stored run, and raise if its scores no longer give the figures in its record.

    Parsing every file of scores would be slow, so one whose checksum is right is not parsed.
    """
    record = read_record(folder)
    run = Run(record, max(record.requested, _last_asked_again(folder)), folder)
    run.is_superseded = (folder / _SUPERSEDED).exists()
    run.changed_files = [name for name in record.files if _has_changed(run, name)]
    if record.ok and (run.scores_name in run.changed_files or run.scores_name not in record.files):
        for part, scored in run.scores().items():
            if not abs(scored.measured_by(AUC) - run.measure(AUC, part)) < 1e-9:
                raise DamagedError(f"{run.scores_name} has changed, and gives other figures")
    return run


def _last_asked_again(folder: Path) -> str:
    marker = folder / _ASKED_AGAIN
    return marker.read_text(errors="ignore") if marker.exists() else ""


def _has_changed(run: Run, name: str) -> bool:
    path = Path(run.folder or "", name)
    if not path.is_file():
        return True
    if name in run.record.checksums:
        return checksum(path.read_bytes()) != run.record.checksums[name]
    return path.stat().st_size != run.record.files[name]


def _label(record: Record) -> str:
    fold = "" if record.fold is None else f"-fold{record.fold}"
    names = (folder_name(name, 50) for name in (record.dataset, record.objective))
    return f"{'-'.join(names)}-seed{record.seed}{fold}"


def damaged_files(run: Run) -> list[str]:
    """Describe the damage to files that a run's figures do not rest on, such as its model."""
    faults = []
    for name in run.changed_files:
        if name == "model.json":
            try:
                run.model()
            except InputError as error:
                faults.append(f"{error}.")
        elif name != run.scores_name:
            faults.append(f"{Path(run.folder or '', name)} is missing or has changed.")
    return faults
