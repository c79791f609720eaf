"""Running Hydra: its start-up, and the task that it launches."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig

from aucopt.cli.call import Call
from aucopt.cli.hydra.overrides import for_hydra
from aucopt.cli.hydra.refusals import explained
from aucopt.config import defaults
from aucopt.core.errors import InputError
from aucopt.core.terminal import wants_tracebacks

if TYPE_CHECKING:
    from aucopt.cli.hydra.sweeps import HydraSweep


class _LeaveHydra(BaseException):
    """Ends Hydra's own flow, with the `error` that caused this if there is one.

    Hydra would turn a callback's ordinary exception into a warning, and go on.
    """

    def __init__(self, error: Exception | None = None) -> None:
        self.error = error


class SweepStarter(Callback):
    """The Hydra callback that plans a sweep, and also runs it unless Hydra must launch the jobs."""

    # Hydra gives a callback no way to take anything from, or hand it to, the caller.
    call: ClassVar[Call]
    sweep: ClassVar["HydraSweep | None"] = None

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        from aucopt.cli.hydra.sweeps import HydraSweep
        from aucopt.cli.sweep import new_request

        try:
            sweep = SweepStarter.sweep = HydraSweep(config, new_request(self.call))
            if not sweep.runs_here:
                return
            sweep.run(config.get("n_jobs"))
        except Exception as error:
            raise _LeaveHydra(error) from None
        raise _LeaveHydra


def launch(call: Call, words: list[str]) -> int:
    """Run the job or sweep that some Hydra overrides describe, and return the exit status.

    A fault before the first job raises.
    """

    def task(config: DictConfig) -> None:
        # Imported late, so that --help loads no numerical library.
        from aucopt.cli.sweep import new_request

        if HydraConfig.get().mode is RunMode.MULTIRUN:
            from aucopt.cli.hydra.launchers import launched_job

            return launched_job(config, new_request(call))
        from aucopt.cli.hydra.single import single_job

        try:
            single_job(config, new_request(call))
        except Exception as error:  # Hydra would print a line of its own before ours.
            raise _LeaveHydra(error) from None

    SweepStarter.call, SweepStarter.sweep = call, None
    fault, stopped_early = None, True
    try:
        fault = _run_hydra(task, call, words)
        stopped_early = fault is not None
    finally:
        if sweep := SweepStarter.sweep:
            sweep.close(stopped_early)
    if fault is not None and not (sweep and sweep.tallies):
        raise InputError(fault)
    return sweep.report(fault) if sweep else 0


def _run_hydra(task: Any, call: Call, typed: list[str]) -> str | None:
    """Run `task` under Hydra with the typed overrides, and return any error as a message.

    The result is None on success. The error is raised if the user asked for tracebacks.
    """
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises, and the wording is ours.
    sys.argv[1:] = for_hydra(typed)  # Hydra reads them there.
    error: Exception | None = None
    try:
        with _lazy_help_allowed():
            hydra.main(str(defaults.CONF), "config", version_base="1.3")(task)()
    except _LeaveHydra as stop:
        error = stop.error
    except Exception as raised:
        error = raised
    if error is None:
        return None
    if wants_tracebacks():
        raise error
    return explained(error, call.flags)


@contextmanager
def _lazy_help_allowed() -> Iterator[None]:
    """Turn off the check by which Python 3.14's argparse rejects Hydra's lazy help text."""
    check = getattr(argparse.ArgumentParser, "_check_help", None)
    if check:
        setattr(argparse.ArgumentParser, "_check_help", lambda *_: None)  # noqa: B010
    try:
        yield
    finally:
        if check:
            setattr(argparse.ArgumentParser, "_check_help", check)  # noqa: B010
