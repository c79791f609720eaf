"""Sweeps that one of Hydra's launchers runs: joblib, submitit, Ray or a user's own.

Each job leaves its tally as a file in a folder that is private to the sweep. Reading those works
the same for every launcher, on one machine or many.
"""

import json
import shutil
import threading
import uuid
from contextlib import chdir
from dataclasses import asdict
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Quote, QuotedString
from omegaconf import DictConfig, open_dict, read_write

from aucopt.cli.hydra.configs import read_settings, typed_overrides
from aucopt.cli.hydra.overrides import as_typed, escaped
from aucopt.cli.sweep import Sweep, Tally
from aucopt.config.settings import Settings
from aucopt.core.digests import digest
from aucopt.core.errors import InputError
from aucopt.core.files import json_bytes, write_whole
from aucopt.running.request import Request
from aucopt.running.storing import save
from aucopt.running.study import plan_table, run_one


def launched_job(config: DictConfig, request: Request) -> None:
    """Run one job of a sweep under a Hydra launcher, and write its counts and errors to a file.

    The process that launched the sweep reads that file to show progress.
    """
    node = HydraConfig.get()
    tally = Tally(" ".join(map(as_typed, typed_overrides(node))))
    with chdir(node.runtime.cwd):
        try:
            plan = plan_table([read_settings(config, node)], request)
        except InputError as error:
            tally.errors.append(str(error))
        else:
            for settings, failed in plan.failures:
                if _claim(settings, node):
                    tally.count([save(settings, failed, request)])
            tally.count(run_one(run, request) for run in plan.runs if _claim(run, node))
    write_whole(Path(node.sweep.dir, f"{uuid.uuid4().hex}.note"), json_bytes(asdict(tally)))


def _claim(run: Settings, hydra: Any) -> bool:
    """Reserve a run for this Hydra job, and return False if another job has reserved it.

    Jobs share the runs of existing scores, and those of an objective that lacks the swept setting.
    """
    claim, job = Path(hydra.sweep.dir, f"{run.run_key()}.taken"), digest(typed_overrides(hydra))
    try:
        with claim.open("x") as file:
            file.write(job)
    except FileExistsError:
        return claim.read_text() == job  # A cluster may start a job again.
    return True


def _end_joblib_workers_with_the_sweep(launcher: DictConfig) -> None:
    """Make the workers of joblib's launcher exit when this process ends, and not outlive it."""
    if str(launcher._target_).endswith(".JoblibLauncher"):
        with read_write(launcher), open_dict(launcher):  # Its keys are joblib's arguments.
            watch = "aucopt.running.processes.end_with_parent"
            launcher.initializer = {"_target_": watch, "_partial_": True}


class Watcher:
    """A thread that hands each finished job's tally to the sweep's progress bar.

    `swept` are the overrides that tell the jobs apart.
    """

    def __init__(self, hydra: Any, results_dir: str, progress: Sweep, swept: set[str]) -> None:
        self._folder = Path(results_dir).expanduser().absolute() / f".sweep-{uuid.uuid4().hex}"
        self._folder.mkdir(parents=True)
        # Workers compose their configs again, and may run in another directory.
        location = escaped(str(self._folder))
        with read_write(hydra):
            hydra.sweep.dir = location
            quoted = QuotedString(location, Quote.single).with_quotes()
            hydra.overrides.hydra.append(f"hydra.sweep.dir={quoted}")
        _end_joblib_workers_with_the_sweep(hydra.launcher)
        self._progress, self._swept = progress, swept
        self._seen: set[Path] = set()
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def _watch(self) -> None:
        while not self._ended.wait(0.25 + len(self._seen) / 1000):
            self._collect()

    def _collect(self) -> None:
        for path in set(self._folder.glob("*.note")) - self._seen:
            self._seen.add(path)
            tally = Tally(**json.loads(path.read_bytes()))
            tally.name = " ".join(w for w in tally.name.split() if w in self._swept) or tally.name
            self._progress.add(tally)

    def end(self, stopped_early: bool) -> None:
        """Stop watching a launcher's jobs, and remove the sweep's temporary folder.

        The folder stays if the sweep stopped early and submitit's logs are in it.
        """
        self._ended.set()
        self._thread.join()
        self._collect()
        if not stopped_early or not (self._folder / ".submitit").exists():
            shutil.rmtree(self._folder, ignore_errors=True)
