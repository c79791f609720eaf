"""Running Hydra: its start-up, and the task that it launches."""

import argparse
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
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
    from aucopt.cli.hydra.sweeps import Sweep
    from aucopt.running.request import Request


@dataclass
class Finished:
    """`studies` are the folders that need a report."""

    studies: list[Path] = field(default_factory=list)
    failed: bool = False


class _Leave(BaseException):
    """Leaves Hydra, which would turn a callback's error into a warning and go on."""


def _request(command: str, token: str) -> "Request":
    # Imported late, so that --help loads no numerical library.
    from aucopt.figures.runs import histogram
    from aucopt.running.request import Request

    return Request(command, histogram, token=token)


def _uses_default_methods() -> bool:
    return "experiment=compare" in sys.argv and not any(
        w.startswith("objective=") for w in sys.argv
    )


class SweepStarter(Callback):
    # Hydra gives a callback no way to take anything from, or hand it to, the caller.
    typed: ClassVar[tuple[str, str]] = ("", "")
    sweep: ClassVar["Sweep | None"] = None

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        from aucopt.cli.hydra.sweeps import Sweep

        try:
            SweepStarter.sweep = sweep = Sweep(
                config, _request(*self.typed), _uses_default_methods()
            )
            if not sweep.is_ours:
                return
            sweep.run()
        except Exception as error:
            raise _Leave(error) from None
        raise _Leave


def launch(command: str, words: list[str]) -> Finished:
    """Run the command line. Faults before the first job raise `InputError`."""
    finished = Finished()
    typed = command, uuid.uuid4().hex
    sys.argv[1:] = words  # Hydra reads them there.

    by_default = _uses_default_methods()

    def task(config: DictConfig) -> None:

        if HydraConfig.get().mode is RunMode.MULTIRUN:
            from aucopt.cli.hydra.launchers import launched_job

            return launched_job(config, _request(*typed), by_default)
        from aucopt.cli.hydra.single import single_job

        try:
            finished.studies = single_job(config, _request(*typed))
        except Exception as error:  # Hydra would print a line of its own before ours.
            raise _Leave(error) from None

    SweepStarter.typed, SweepStarter.sweep, fault, stopped = typed, None, None, True
    try:
        fault = _through_hydra(task)
        stopped = fault is not None
    finally:
        if sweep := SweepStarter.sweep:
            sweep.end(stopped)
            counts = sweep.progress.close()
    if fault and not (sweep and sweep.progress.notes):
        raise InputError(fault)
    if not sweep:
        return finished
    print(counts)
    if fault:
        print(f"error: the sweep stopped early; repeat it to go on. {fault}", file=sys.stderr)
    return Finished(sweep.studies, bool(sweep.progress.failed or fault))


def _through_hydra(task: Any) -> str | None:
    """The fault that ended it, if any."""
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises, and the wording is ours.
    # Hydra's parser refuses -m between two settings.
    ordered = sorted(sys.argv[1:], key=lambda word: word not in ("-m", "--multirun"))
    words = [with_role_allowed(with_names_kept(word)) for word in ordered]
    is_sweep = any(word in ("-m", "--multirun") or word.startswith("experiment=") for word in words)
    sys.argv[1:] = map(with_setting_optional, words) if is_sweep else words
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
