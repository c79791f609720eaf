"""A sweep that Hydra composed, to be run here or by one of its launchers."""

from contextlib import ExitStack
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, open_dict, read_write

from aucopt.cli.hydra.configs import read_settings, sweep_jobs, typed_overrides
from aucopt.cli.hydra.overrides import as_typed
from aucopt.cli.sweep import Job, Sweep
from aucopt.running.planning import noted
from aucopt.running.request import Request


def _is_basic(plugin: Any) -> bool:
    return str(plugin._target_).startswith("hydra._internal.core_plugins.basic_")


class HydraSweep(Sweep):
    """`is_ours` unless the user set up a part of Hydra that only its own way of sweeping serves."""

    def __init__(self, config: DictConfig, request: Request, by_default: bool) -> None:
        hydra = config.hydra
        with read_write(hydra), open_dict(hydra):  # What is typed replaces a preset's values.
            for word in (word for word in typed_overrides(hydra) if word.startswith("++")):
                (hydra.sweeper.get("params") or {}).pop(as_typed(word).partition("=")[0], None)
        HydraConfig.instance().set_config(config)
        customised = len(hydra.callbacks) > 1 or hydra.job.env_set or hydra.job.chdir
        is_known = _is_basic(hydra.sweeper)
        self.is_ours = is_known and _is_basic(hydra.launcher) and not customised
        jobs = sweep_jobs(config) if is_known else [Job("", read_settings(config, hydra))]
        super().__init__(jobs, request, by_default, is_known)
        self._stack, self._watcher = ExitStack(), None
        if not self.is_ours:
            from aucopt.cli.hydra.launchers import Watcher

            self._stack.enter_context(noted(self.runs if is_known else [], request))
            swept = {word for job in jobs for word in job.name.split()}
            self._watcher = Watcher(hydra, self.runs[0].results_dir, self, swept)

    def close(self, stopped_early: bool) -> None:
        if self._watcher:
            self._watcher.end(stopped_early)
        if stopped_early:  # The plan stays, to tell the report what is missing.
            self._stack.pop_all()
        self._stack.close()
        super().close(stopped_early)
