"""A sweep from the command line: planned at once, and counted as its runs finish."""

import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from aucopt.cli.call import Call
from aucopt.cli.summary import describe_data
from aucopt.config.settings import Settings
from aucopt.core.cautions import Warnings
from aucopt.core.errors import InputError
from aucopt.core.outputs import ReportFolder
from aucopt.figures.runs import histogram
from aucopt.report.build import build_report
from aucopt.running.request import Outcome, Request
from aucopt.running.study import plan_study, run_study


class BadJob(NamedTuple):
    """A job whose settings were refused. Its `name` spells out the swept settings."""

    name: str
    error: InputError


@dataclass
class Tally:
    """What became of the runs of one job: how many were fitted or reused, and what went wrong."""

    name: str
    study_folder: str | None = None
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    fitted: int = 0
    reused: int = 0

    def count(self, outcomes: Iterable[Outcome]) -> "Tally":
        """Count finished runs as fitted, reused or failed, keep their warnings, and return self."""
        for outcome in outcomes:
            self.study_folder = str(outcome.settings.study_folder)
            if error := outcome.run.record.error:
                self.errors.append(error)
            else:
                self.warnings += outcome.run.record.warnings
                self.reused += outcome.reused
                self.fitted += not outcome.reused
        return self


class Sweep:
    """Plans the jobs of a command, shows their progress, and prints their report.

    `knows_all_jobs` is false if a sweeper of the user's will choose further jobs as it goes.
    """

    def __init__(
        self, jobs: list[Settings | BadJob], request: Request, knows_all_jobs: bool = True
    ) -> None:
        self._request, self._said = request, Warnings()
        self._bad_jobs = [job for job in jobs if isinstance(job, BadJob)]
        if len(self._bad_jobs) == len(jobs):
            raise self._bad_jobs[0].error
        self.plan = plan_study([job for job in jobs if isinstance(job, Settings)], request)
        runs = self.plan.all_settings
        for folder in {run.study_folder for run in runs}:  # Before the work, not after it.
            ReportFolder(folder).check()
        if table := self.plan.table:
            cautions = self._said.new_among(caution.text for caution in table.doubts)
            print(describe_data(runs[0].dataset.name, table.summary(), cautions))
        print("".join(f"note: {note}\n" for note in self.plan.notes), end="", flush=True)
        self.tallies: list[Tally] = []
        self._shown: Counter[str] = Counter()
        total = len(runs) + len(self._bad_jobs) if knows_all_jobs else None
        pause = 0.2 if sys.stderr.isatty() else 10
        self._bar = tqdm(total=total, unit="run", mininterval=pause, miniters=1, smoothing=0.05)

    def run(self, n_jobs: int | None) -> None:
        """Do all of the sweep's planned runs, in this process or in `n_jobs` worker processes."""
        for name, error in self._bad_jobs:
            self.add(Tally(name, errors=[str(error)]))
        for outcome in run_study(self.plan, self._request, n_jobs):
            self.add(Tally(_name_of(outcome.settings)).count([outcome]))

    def add(self, tally: Tally) -> None:
        """Count a job that has ended, and print its errors and any new warnings."""
        self.tallies.append(tally)
        for error in dict.fromkeys(tally.errors):
            cause = "as above" if self._shown[error] else error
            self._bar.write(f"failed: {tally.name}: {cause}", sys.stderr)
            self._shown[error] += 1
        for warning in self._said.new_among(tally.warnings):
            self._bar.write(f"warning: {warning}", sys.stderr)
        self._bar.update(tally.fitted + tally.reused + len(tally.errors))

    def close(self, stopped_early: bool) -> None:
        """End the display of progress."""
        self._bar.close()

    def report(self, fault: str | None = None) -> int:
        """Print the counts and each study's finding, and return the exit status."""
        fitted = sum(tally.fitted for tally in self.tallies)
        reused = sum(tally.reused for tally in self.tallies)
        failed = sum(len(tally.errors) for tally in self.tallies)
        print(f"{fitted} fitted, {reused} reused, {failed} failed")
        if fault:
            print(f"error: the sweep stopped early; repeat it to go on. {fault}", file=sys.stderr)
        for folder in dict.fromkeys(tally.study_folder for tally in self.tallies):
            if folder:
                print(build_report(Path(folder), reuse=True))
        return int(bool(failed or fault))


def _name_of(run: Settings) -> str:
    """Return the words by which a message names a run, such as "objective=svm seed=3 fold=1"."""
    words = run.job_name.split(" ")
    if run.objective.is_default or run.is_existing_score:
        words = [f"objective={run.objective.name}", *_without_key("objective", words)]
    if run.split.instance is not None:  # Given folds are used once, whatever the job's seed.
        words = _without_key("seed", words)
    if run.fold is not None:
        words.append(f"fold={run.fold}")
    return " ".join(words).strip()


def _without_key(key: str, words: list[str]) -> list[str]:
    return [word for word in words if not word.startswith(f"{key}=")]


def new_request(call: Call) -> Request:
    """Return the `Request` for a typed command: store its runs, and draw any histograms."""
    return Request(call.command, histogram, token=call.token, started=call.started)
