"""Counting a sweep's runs as they finish, and showing those that fail."""

import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from aucopt.core.cautions import Warnings

if TYPE_CHECKING:
    from aucopt.running.request import Outcome


@dataclass
class Note:
    """What became of one job or fold. `steps` are the planned runs that it stands for."""

    name: str
    study_folder: str | None = None
    steps: int = 1
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    fitted: int = 0
    reused: int = 0

    def count(self, outcomes: Iterable["Outcome"]) -> "Note":
        for outcome in outcomes:
            if error := outcome.run.record.error:
                self.errors.append(error)
            else:
                self.warnings += outcome.run.record.warnings
                self.reused += outcome.reused
                self.fitted += not outcome.reused
        return self


class SweepProgress:
    def __init__(self, total: int | None, said: Warnings) -> None:
        from tqdm import tqdm

        self.notes: list[Note] = []
        self._said = said
        self._shown: Counter[str] = Counter()
        pause = 0.2 if sys.stderr.isatty() else 10
        self._bar = tqdm(total=total, unit="run", mininterval=pause, miniters=1, smoothing=0.05)

    def add(self, note: Note) -> None:
        self.notes.append(note)
        for error in dict.fromkeys(note.errors):
            cause = "as above" if self._shown[error] else error
            self._bar.write(f"failed: {note.name}: {cause}", sys.stderr)
            self._shown[error] += 1
        for warning in self._said.new_among(note.warnings):
            self._bar.write(f"warning: {warning}", sys.stderr)
        self._bar.update(note.steps)

    @property
    def failed(self) -> int:
        return sum(len(note.errors) for note in self.notes)

    def close(self) -> str:
        self._bar.close()
        fitted, reused = (
            sum(getattr(n, kind) for n in self.notes) for kind in ("fitted", "reused")
        )
        return f"{fitted} fitted, {reused} reused, {self.failed} failed"
