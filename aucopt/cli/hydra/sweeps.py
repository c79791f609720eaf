"""A sweep from the command line: planned at once, then run here or by one of Hydra's launchers."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, open_dict, read_write

from aucopt.cli.hydra.configs import Job, read_settings, sweep_jobs, typed_overrides
from aucopt.cli.hydra.overrides import as_typed
from aucopt.cli.summary import describe_data
from aucopt.cli.sweep_progress import Note, SweepProgress
from aucopt.config.settings import Settings
from aucopt.core.cautions import Warnings
from aucopt.core.errors import InputError
from aucopt.core.outputs import ReportFolder
from aucopt.running.planning import noted, run_key, runs_for, schedule
from aucopt.running.request import Request
from aucopt.running.sweep import run_all


def _is_basic(plugin: Any) -> bool:
    return str(plugin._target_).startswith("hydra._internal.core_plugins.basic_")


class Sweep:
    """`is_ours` unless the user set up a part of Hydra that only its own way of sweeping serves."""

    def __init__(self, config: DictConfig, request: Request, by_default: bool) -> None:
        hydra = config.hydra
        with read_write(hydra), open_dict(hydra):  # What is typed replaces a preset's values.
            for word in (word for word in typed_overrides(hydra) if word.startswith("++")):
                (hydra.sweeper.get("params") or {}).pop(as_typed(word).partition("=")[0], None)
        HydraConfig.instance().set_config(config)
        self._config, self._request, self._stack = config, request, ExitStack()
        self._by_default = by_default
        customised = len(hydra.callbacks) > 1 or hydra.job.env_set or hydra.job.chdir
        self.is_ours = _is_basic(hydra.sweeper) and _is_basic(hydra.launcher) and not customised
        is_planned = _is_basic(hydra.sweeper)
        self._jobs = sweep_jobs(config) if is_planned else [Job("", read_settings(config, hydra))]
        sound = [job.settings for job in self._jobs if isinstance(job.settings, Settings)]
        if not sound:
            raise InputError(str(self._jobs[0].settings))
        plan, said = schedule(sound, request, by_default), Warnings()
        self._runs = plan.runs
        for folder in {run.study_folder for run in plan.runs}:  # Before the work, not after it.
            ReportFolder(folder).check()
        if plan.table:
            name, cautions = (
                self._runs[0].dataset.name,
                said.new_among(c.text for c in plan.table.doubts),
            )
            print(describe_data(name, plan.table.summary(), cautions), flush=True)
        for note in plan.notes:
            print(f"note: {note}", flush=True)
        self.progress = SweepProgress(
            len(self._runs) + len(self._jobs) - len(sound) if is_planned else None, said
        )
        self._watcher = None
        if not self.is_ours:
            from aucopt.cli.hydra.launchers import Watcher

            self._stack.enter_context(noted(self._runs if is_planned else [], request))
            swept = {word for job in self._jobs for word in job.name.split()}
            self._watcher = Watcher(hydra, sound[0].results_dir, self.progress, swept)

    def run(self) -> None:
        names: dict[str, str] = {}
        for name, settings in self._jobs:
            if isinstance(settings, Settings):
                asked = f"objective={settings.objective.name}"
                for run in runs_for(settings, self._request, self._by_default):
                    names[run_key(run)] = name.replace(asked, f"objective={run.objective.name}")
            else:
                self.progress.add(Note(name, errors=[str(settings)]))
        for run, outcomes in run_all(self._runs, self._request, self._config.get("n_jobs")):
            self.progress.add(Note(names[run_key(run)], str(run.study_folder)).count(outcomes))

    def end(self, stopped_early: bool) -> None:
        if self._watcher:
            self._watcher.end(stopped_early)
        if stopped_early:  # The plan stays, to tell the report what is missing.
            self._stack.pop_all()
        self._stack.close()

    @property
    def studies(self) -> list[Path]:
        return [*dict.fromkeys(Path(n.study_folder) for n in self.progress.notes if n.study_folder)]
