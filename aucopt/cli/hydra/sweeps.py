"""A sweep that Hydra composed, to be run here or by one of its launchers."""

from contextlib import ExitStack
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, open_dict, read_write

from aucopt.cli.hydra.configs import read_settings, sweep_jobs, typed_overrides
from aucopt.cli.hydra.overrides import as_typed
from aucopt.cli.sweep import BadJob, Sweep
from aucopt.config.settings import Settings
from aucopt.running.request import Request
from aucopt.running.storing import request_noted


class HydraSweep(Sweep):
    """The many jobs of ``aucopt run -m``, which are either run directly or launched by Hydra.

    It `runs_here`, which is quicker, unless the user set up a launcher, a sweeper or a callback.
    Then Hydra launches the jobs, and this object only watches them.
    """

    def __init__(self, config: DictConfig, request: Request) -> None:
        hydra = config.hydra
        _let_typed_settings_replace_the_presets(hydra)
        HydraConfig.instance().set_config(config)
        is_customised = len(hydra.callbacks) > 1 or hydra.job.env_set or hydra.job.chdir
        knows_all_jobs = _is_built_in(hydra.sweeper)
        self.runs_here = knows_all_jobs and _is_built_in(hydra.launcher) and not is_customised
        jobs: list[Settings | BadJob]
        jobs = sweep_jobs(config) if knows_all_jobs else [read_settings(config, hydra)]
        super().__init__(jobs, request, knows_all_jobs)
        self._noted, self._watcher = ExitStack(), None
        if not self.runs_here:
            from aucopt.cli.hydra.launchers import Watcher

            runs = self.plan.all_settings
            if knows_all_jobs:
                self._noted.enter_context(request_noted(runs, self.plan.kinds, request))
            names = [job.name if isinstance(job, BadJob) else job.job_name for job in jobs]
            swept = {word for name in names for word in name.split()}
            self._watcher = Watcher(hydra, runs[0].results_dir, self, swept)

    def close(self, stopped_early: bool) -> None:
        """Stop watching the launcher's jobs, and close the study's plan if all were tried."""
        if self._watcher:
            self._watcher.end(stopped_early)
        if stopped_early:  # The plan stays, to tell the report what is missing.
            self._noted.pop_all()
        self._noted.close()
        super().close(stopped_early)


def _is_built_in(plugin: Any) -> bool:
    return str(plugin._target_).startswith("hydra._internal.core_plugins.basic_")


def _let_typed_settings_replace_the_presets(hydra: Any) -> None:
    """Stop a preset from sweeping any setting that the user has overridden with ``++key=``.

    Hydra takes ``++key`` and ``key`` for different keys, and would keep both.
    """
    presets = hydra.sweeper.get("params") or {}
    with read_write(hydra), open_dict(hydra):
        for word in typed_overrides(hydra):
            if word.startswith("++"):
                presets.pop(as_typed(word).partition("=")[0], None)
