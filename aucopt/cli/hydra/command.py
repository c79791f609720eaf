"""Running Hydra: its start-up, and the task that it launches."""

import argparse
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig

from aucopt.cli.hydra.overrides import (
    explained,
    with_names_kept,
    with_role_allowed,
    with_setting_optional,
)
from aucopt.config.defaults import CONF
from aucopt.core.errors import InputError
from aucopt.core.terminal import wants_tracebacks

if TYPE_CHECKING:
    from aucopt.cli.hydra.sweeps import HydraSweep


class _Leave(BaseException):
    """Leaves Hydra, which would turn a callback's error into a warning and go on."""


class SweepStarter(Callback):
    # Hydra gives a callback no way to take anything from, or hand it to, the caller.
    typed: ClassVar[tuple[str, str]] = ("", "")
    by_default: ClassVar[bool] = False
    sweep: ClassVar["HydraSweep | None"] = None

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        from aucopt.cli.hydra.sweeps import HydraSweep
        from aucopt.cli.sweep import new_request

        try:
            sweep = HydraSweep(config, new_request(*self.typed), self.by_default)
            SweepStarter.sweep = sweep
            if not sweep.is_ours:
                return
            sweep.run(config.get("n_jobs"))
        except Exception as error:
            raise _Leave(error) from None
        raise _Leave


def launch(command: str, words: list[str]) -> int:
    """Run the command line, and return its status. Faults before the first job raise."""
    typed = command, uuid.uuid4().hex
    by_default = "experiment=compare" in words and not any(
        w.startswith("objective=") for w in words
    )

    def task(config: DictConfig) -> None:
        # Imported late, so that --help loads no numerical library.
        from aucopt.cli.sweep import new_request

        if HydraConfig.get().mode is RunMode.MULTIRUN:
            from aucopt.cli.hydra.launchers import launched_job

            return launched_job(config, new_request(*typed), by_default)
        from aucopt.cli.hydra.single import single_job

        try:
            single_job(config, new_request(*typed))
        except Exception as error:  # Hydra would print a line of its own before ours.
            raise _Leave(error) from None

    SweepStarter.typed, SweepStarter.by_default, SweepStarter.sweep = typed, by_default, None
    fault, stopped = None, True
    try:
        fault = _through_hydra(task, words)
        stopped = fault is not None
    finally:
        if sweep := SweepStarter.sweep:
            sweep.close(stopped)
    if fault and not (sweep and sweep.notes):
        raise InputError(fault)
    return sweep.report(fault) if sweep else 0


def _through_hydra(task: Any, typed: list[str]) -> str | None:
    """The fault that ended it, if any."""
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises, and the wording is ours.
    # Hydra's parser refuses -m between two settings.
    ordered = sorted(typed, key=lambda word: word not in ("-m", "--multirun"))
    words = [with_role_allowed(with_names_kept(word)) for word in ordered]
    is_sweep = any(word in ("-m", "--multirun") or word.startswith("experiment=") for word in words)
    sys.argv[1:] = (
        map(with_setting_optional, words) if is_sweep else words
    )  # Hydra reads them there.
    try:
        with _lazy_help_allowed():
            hydra.main(str(CONF), "config", version_base="1.3")(task)()
    except (Exception, _Leave) as stop:
        for error in stop.args if isinstance(stop, _Leave) else [stop]:
            if wants_tracebacks():
                raise error from None
            return explained(error)
    return None


@contextmanager
def _lazy_help_allowed() -> Iterator[None]:
    """Python 3.14's argparse rejects the lazy help text in Hydra's parser."""
    check = getattr(argparse.ArgumentParser, "_check_help", None)
    if check:
        setattr(argparse.ArgumentParser, "_check_help", lambda *_: None)  # noqa: B010
    try:
        yield
    finally:
        if check:
            setattr(argparse.ArgumentParser, "_check_help", check)  # noqa: B010
