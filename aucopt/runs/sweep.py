"""Following a sweep from the process that launched it.

Each job leaves a small note in a folder that is private to the sweep. Reading those works the
same for every launcher, on one machine or many.
"""

import json
import math
import shutil
import sys
import threading
import uuid
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, read_write

from aucopt.core.errors import one_line
from aucopt.records.files import json_bytes, write_whole
from aucopt.runs.settings import build, escaped, read_settings, typed_overrides


@dataclass(frozen=True)
class JobNote:
    overrides: list[str]
    study_folder: str | None
    baseline: str | None
    errors: list[str]
    reused: bool

    def leave(self, folder: Path) -> None:
        write_whole(folder / f"{uuid.uuid4().hex}.note", json_bytes(asdict(self)))


class Sweep:
    # Hydra gives a callback no way to hand anything back to the caller of its main function.
    current: ClassVar["Sweep | None"] = None

    def __init__(self, folder: Path, n_jobs: int, swept_keys: list[str]) -> None:
        from tqdm import tqdm

        self.folder, self.n_jobs = folder, n_jobs
        self._swept_keys = swept_keys
        self._notes: dict[Path, JobNote] = {}
        self._errors_shown: set[str] = set()
        pause = 0.2 if sys.stderr.isatty() else 10
        self._bar = tqdm(total=n_jobs, unit="job", mininterval=pause, miniters=1, smoothing=0.05)
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def _watch(self) -> None:
        while not self._ended.wait(0.25 + len(self._notes) / 1000):
            self._collect()

    def _collect(self) -> None:
        for path in self.folder.glob("*.note"):
            if path not in self._notes:
                self._notes[path] = note = JobNote(**json.loads(path.read_bytes()))
                for error in dict.fromkeys(note.errors):
                    cause = "as above" if error in self._errors_shown else error
                    self._bar.write(f"failed: {self._name(note)}: {cause}", sys.stderr)
                    self._errors_shown.add(error)
                self._bar.update()

    def _name(self, note: JobNote) -> str:
        return " ".join(o for o in note.overrides if o.partition("=")[0] in self._swept_keys)

    def end(self) -> list[JobNote]:
        """The jobs' notes. A launcher's logs are kept only if some job left no note."""
        self._ended.set()
        self._thread.join()
        self._collect()
        self._bar.close()
        if len(self._notes) >= self.n_jobs or not (self.folder / ".submitit").exists():
            shutil.rmtree(self.folder, ignore_errors=True)
        return list(self._notes.values())


class SweepStarter(Callback):
    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        try:
            Sweep.current = _start(config)
        except Exception as error:  # Hydra would turn it into a warning and go on.
            sys.exit(f"error: {one_line(error)}")


def _start(config: DictConfig) -> Sweep:
    hydra = config.hydra
    presets = [f"{key}={value}" for key, value in (hydra.sweeper.get("params") or {}).items()]
    sizes = {}
    for override in OverridesParser.create().parse_overrides([*presets, *typed_overrides(hydra)]):
        size = 1
        if override.is_discrete_sweep():
            # A glob needs Hydra's loader; the bar then counts without a total.
            size = 0 if "glob(" in str(override.input_line) else len([*override.sweep_iterator()])
        sizes[override.get_key_element()] = size
    swept = [key for key, size in sizes.items() if size != 1]

    settings = read_settings(config, hydra)
    folder = Path(settings.results_dir).expanduser().absolute() / f".sweep-{uuid.uuid4().hex}"
    # Workers compose their configs again, and may run in another directory.
    location = escaped(str(folder))
    with read_write(hydra):
        hydra.sweep.dir = location
        quoted = QuotedString(location, Quote.single).with_quotes()
        hydra.overrides.hydra.append(f"hydra.sweep.dir={quoted}")

    groups = {key.lstrip("+").split(".")[0] for key in swept}
    if "dataset" not in groups:
        # A fault that every job would meet is reported once, before any starts.
        from aucopt.runs.job import load_table
        from aucopt.runs.summary import describe_data

        table = load_table(settings, str(folder))
        if "split" not in groups:
            build("split", settings.each_fold()[0].split).check(table)
        print(describe_data(settings.dataset["name"], table.summary(), table.warnings), flush=True)
    folder.mkdir(parents=True)
    return Sweep(folder, math.prod(sizes.values()), swept)
