"""A sweep from the command line: planned at once, and counted as its runs finish."""

import sys
import uuid
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from aucopt.cli.summary import describe_data
from aucopt.config.settings import Settings
from aucopt.core.cautions import Warnings
from aucopt.core.errors import InputError
from aucopt.core.outputs import ReportFolder
from aucopt.figures.runs import histogram
from aucopt.report.build import build_report
from aucopt.running.planning import run_key, runs_for, schedule
from aucopt.running.request import Outcome, Request
from aucopt.running.sweep import run_all


class Job(NamedTuple):
    """`name` spells out the swept settings."""

    name: str
    settings: Settings | InputError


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

    def count(self, outcomes: Iterable[Outcome]) -> "Note":
        for outcome in outcomes:
            if error := outcome.run.record.error:
                self.errors.append(error)
            else:
                self.warnings += outcome.run.record.warnings
                self.reused += outcome.reused
                self.fitted += not outcome.reused
        return self


class Sweep:
    """Its methods are there `by_default`, or were named. Only if `is_known` are these all jobs."""

    def __init__(
        self, jobs: list[Job], request: Request, by_default: bool, is_known: bool = True
    ) -> None:
        self.jobs, self._request, self._by_default = jobs, request, by_default
        sound = [job.settings for job in jobs if isinstance(job.settings, Settings)]
        if not sound:
            raise InputError(str(jobs[0].settings))
        plan, self._said = schedule(sound, request, by_default), Warnings()
        self.runs = plan.runs
        for folder in {run.study_folder for run in plan.runs}:  # Before the work, not after it.
            ReportFolder(folder).check()
        if plan.table:
            cautions = self._said.new_among(caution.text for caution in plan.table.doubts)
            print(describe_data(plan.runs[0].dataset.name, plan.table.summary(), cautions))
        print("".join(f"note: {note}\n" for note in plan.notes), end="", flush=True)
        self.notes: list[Note] = []
        self._shown: Counter[str] = Counter()
        total = len(plan.runs) + len(jobs) - len(sound) if is_known else None
        pause = 0.2 if sys.stderr.isatty() else 10
        self._bar = tqdm(total=total, unit="run", mininterval=pause, miniters=1, smoothing=0.05)

    def run(self, n_jobs: int | None) -> None:
        names: dict[str, str] = {}
        for name, settings in self.jobs:
            if isinstance(settings, Settings):
                asked = f"objective={settings.objective.name}"
                for run in runs_for(settings, self._request, self._by_default):
                    names[run_key(run)] = name.replace(asked, f"objective={run.objective.name}")
            else:
                self.add(Note(name, errors=[str(settings)]))
        for run, outcomes in run_all(self.runs, self._request, n_jobs):
            self.add(Note(names[run_key(run)], str(run.study_folder)).count(outcomes))

    def add(self, note: Note) -> None:
        self.notes.append(note)
        for error in dict.fromkeys(note.errors):
            cause = "as above" if self._shown[error] else error
            self._bar.write(f"failed: {note.name}: {cause}", sys.stderr)
            self._shown[error] += 1
        for warning in self._said.new_among(note.warnings):
            self._bar.write(f"warning: {warning}", sys.stderr)
        self._bar.update(note.steps)

    def close(self, stopped_early: bool) -> None:
        self._bar.close()

    def report(self, fault: str | None = None) -> int:
        """Print the counts and each study's finding, and return the exit status."""
        failed = sum(len(note.errors) for note in self.notes)
        fitted, reused = (
            sum(getattr(n, kind) for n in self.notes) for kind in ("fitted", "reused")
        )
        print(f"{fitted} fitted, {reused} reused, {failed} failed")
        if fault:
            print(f"error: the sweep stopped early; repeat it to go on. {fault}", file=sys.stderr)
        for folder in dict.fromkeys(note.study_folder for note in self.notes if note.study_folder):
            print(build_report(Path(folder), reuse=True))
        return int(bool(failed or fault))


def new_request(command: str, token: str | None = None) -> Request:
    return Request(command, histogram, token=token or uuid.uuid4().hex)
