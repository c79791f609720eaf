"""Sweeps that one of Hydra's launchers runs: joblib, submitit, Ray or a user's own.

Each job leaves a small note in a folder that is private to the sweep. Reading those works the
same for every launcher, on one machine or many.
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
from omegaconf import DictConfig, read_write

from aucopt.cli.hydra.configs import escaped, read_settings, typed_overrides
from aucopt.cli.hydra.overrides import as_typed
from aucopt.cli.sweep import Note, Sweep
from aucopt.config.settings import Settings
from aucopt.core.errors import InputError, Refusal
from aucopt.core.files import json_bytes, write_whole
from aucopt.running.job import runs_of
from aucopt.running.planning import able_runs, run_key, runs_for
from aucopt.running.request import Request


def launched_job(config: DictConfig, request: Request, by_default: bool) -> None:
    node = HydraConfig.get()
    note = Note(" ".join(map(as_typed, typed_overrides(node))))
    with chdir(node.runtime.cwd):
        try:
            settings = read_settings(config, node)
            folds = [r for r in runs_for(settings, request, by_default) if _is_first(r, node)]
            if not folds:
                return
            able_runs(folds, request)
        except InputError as error:
            if by_default and isinstance(error, Refusal):  # The sweep has said so.
                return
            note.errors.append(str(error))
        else:
            note.study_folder, note.steps = str(settings.study_folder), len(folds)
            note.count(outcome for fold in folds for outcome in runs_of(fold, request))
    write_whole(Path(node.sweep.dir, f"{uuid.uuid4().hex}.note"), json_bytes(asdict(note)))


def _is_first(run: Settings, hydra: Any) -> bool:
    """Several jobs ask for one run if its objective lacks the setting that is swept."""
    if not run.optional:
        return True
    try:
        Path(hydra.sweep.dir, f"{run_key(run)}.taken").touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


class Watcher:
    """Hands the jobs' notes to the progress bar. `swept` are the overrides that tell jobs apart."""

    def __init__(self, hydra: Any, results_dir: str, progress: Sweep, swept: set[str]) -> None:
        self._folder = Path(results_dir).expanduser().absolute() / f".sweep-{uuid.uuid4().hex}"
        self._folder.mkdir(parents=True)
        # Workers compose their configs again, and may run in another directory.
        location = escaped(str(self._folder))
        with read_write(hydra):
            hydra.sweep.dir = location
            quoted = QuotedString(location, Quote.single).with_quotes()
            hydra.overrides.hydra.append(f"hydra.sweep.dir={quoted}")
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
            note = Note(**json.loads(path.read_bytes()))
            note.name = " ".join(w for w in note.name.split() if w in self._swept) or note.name
            self._progress.add(note)

    def end(self, stopped_early: bool) -> None:
        """A launcher's logs are kept only if they may explain a fault."""
        self._ended.set()
        self._thread.join()
        self._collect()
        if not stopped_early or not (self._folder / ".submitit").exists():
            shutil.rmtree(self._folder, ignore_errors=True)
