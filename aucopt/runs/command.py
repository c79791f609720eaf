"""Running Hydra: its start-up, the task that it launches, and its errors in plain words."""

import argparse
import os
import re
import shlex
import sys
import uuid
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from aucopt.core.errors import InputError, one_line
from aucopt.core.terminal import wants_tracebacks
from aucopt.runs.settings import Settings, read_settings, typed_overrides
from aucopt.runs.sweep import JobNote, Sweep

# A wheel holds conf/ inside the package, and a checkout beside it.
_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


@dataclass
class Finished:
    """`studies` maps each folder that needs a report to its baseline."""

    studies: dict[Path, str] = field(default_factory=dict)
    failed: bool = False


def _sweep_job(config: DictConfig) -> None:
    from aucopt.runs.job import run

    node = HydraConfig.get()
    overrides = typed_overrides(node)
    with chdir(node.runtime.cwd):
        try:
            settings = read_settings(config, node)
        except InputError as error:
            note = JobNote(overrides, None, None, [str(error)], False)
        else:
            outcomes = [run(fold, node.sweep.dir) for fold in settings.each_fold()]
            errors = [outcome.record.error for outcome in outcomes if outcome.record.error]
            reused = all(outcome.reused for outcome in outcomes)
            note = JobNote(overrides, str(settings.study_folder), settings.baseline, errors, reused)
    note.leave(Path(node.sweep.dir))


def _single_job(settings: Settings) -> None:
    from aucopt.runs.job import load_table, run
    from aucopt.runs.summary import describe_data, describe_run

    command = uuid.uuid4().hex
    table = load_table(settings, command)
    print(describe_data(settings.dataset["name"], table.summary(), table.warnings), flush=True)
    for fold in settings.each_fold():
        outcome = run(fold, command, show_progress=True)
        if outcome.record.error:
            raise InputError(outcome.record.error)
        for warning in outcome.record.warnings:
            if warning not in table.warnings:
                print(f"  warning: {warning}")
        print(describe_run(outcome))


def launch() -> Finished:
    """Run the command line. Faults before the first job raise `InputError`."""
    finished = Finished()
    faults: list[Exception] = []

    def task(config: DictConfig) -> None:
        if HydraConfig.get().mode is RunMode.MULTIRUN:
            return _sweep_job(config)
        try:
            settings = read_settings(config, HydraConfig.get())
            _single_job(settings)
        except Exception as error:  # Hydra would print a line of its own before ours.
            faults.append(error)
            return None
        if len(settings.each_fold()) > 1:
            finished.studies[settings.study_folder] = settings.baseline
        return None

    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises, and the wording is ours.
    # Hydra's parser refuses -m between two settings.
    sys.argv[1:] = sorted(sys.argv[1:], key=lambda word: word not in ("-m", "--multirun"))
    fault = None
    try:
        with _lazy_help_allowed():
            hydra.main(str(CONF), "config", version_base="1.3")(task)()
        if faults:
            raise faults[0]
    except Exception as error:
        if wants_tracebacks():
            raise
        fault = _explained(error)
    finally:
        sweep, Sweep.current = Sweep.current, None
        notes = sweep.end() if sweep else []
    if fault and not notes:
        raise InputError(fault)
    if sweep:
        failed = sum(bool(note.errors) for note in notes)
        reused = sum(note.reused for note in notes)
        print(f"{len(notes) - failed - reused} fitted, {reused} reused, {failed} failed")
        if fault:
            print(f"error: the sweep stopped early; repeat it to go on. {fault}", file=sys.stderr)
        finished.failed = bool(failed or fault)
        finished.studies = {Path(n.study_folder): str(n.baseline) for n in notes if n.study_folder}
    return finished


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


def _quoted(override: str) -> str:
    key, _, value = override.partition("=")
    if value.startswith("[") and value.endswith("]"):
        value = "[" + ",".join(f"'{item.strip()}'" for item in value[1:-1].split(",")) + "]"
    else:
        value = "'" + value.replace("'", "\\'") + "'"
    text = f"{key}={value}"
    return shlex.quote(text.replace("'", '"')) if re.search('[$`"!]', text) else f'"{text}"'


def _explained(error: Exception) -> str:
    text = str(error)
    if isinstance(error, OverrideParseException):
        if "=" not in error.override:
            return f"Settings take the form key=value, unlike {error.override!r}."
        return f"Hydra cannot read {error.override} as it is. Quote it: {_quoted(error.override)}"
    if found := re.match(r"Ambiguous value for argument '(.*)'", text):
        return f"{found[1]} holds a comma. Add -m to sweep, or quote it: {_quoted(found[1])}"
    if found := re.match(r"Could not override '(.*?)'\.\s+To append", text):
        return (
            f"There is no setting {found[1]} in the chosen configs; --help lists the settings. "
            f"To pass a further argument to an objective, write +{found[1]}=VALUE."
        )
    if found := re.search(r"Could not find '(hydra/launcher/(joblib|ray|submitit).*?)'", text):
        return f'{found[1]} needs an extra: pip install ".[{found[2]}]"'
    if isinstance(error, HydraException | OmegaConfBaseException):
        text = text.split("Config search path")[0].replace("\n\nAvailable", ". Available")
        cause = f" ({one_line(error.__cause__)})" if error.__cause__ else ""
        return " ".join(text.split()) + cause
    return one_line(error)
