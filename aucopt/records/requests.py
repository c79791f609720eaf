"""What a study's folder remembers besides its runs: how it is judged, and unfinished sweeps."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from aucopt.core.digests import digest
from aucopt.core.errors import InputError
from aucopt.core.files import json_bytes, write_whole
from aucopt.core.versioned import as_stored, read_versioned
from aucopt.records.migrations import STUDY_MIGRATIONS


@dataclass(frozen=True)
class Judging:
    """How a study is judged: its baseline, its metrics, and its margin of equivalence.

    `metric` holds the keys of the metric's config, and `also` those of further metrics, or None for
    the default ones. `baseline_definition` picks one of several variants of the baseline.
    """

    baseline: str
    metric: dict[str, Any]
    margin: float
    baseline_definition: str | None = None
    also: list[dict[str, Any]] | None = None
    # The objectives in the order of their naming. The first stands in for a missing baseline.
    objectives: tuple[str, ...] = ()
    # The last command, which may have changed the judging and fitted nothing.
    command: str | None = None


@dataclass(frozen=True)
class Plan:
    """The list of runs that a sweep set out to do, kept on disk until the sweep has finished.

    `slots` has a hash of each run's method, table, split and seed.
    """

    command: str
    slots: list[str]
    started: str = ""


def save_judging(folder: Path, judging: Judging) -> None:
    """Write a study's baseline, metrics and margin to its ``study.json``.

    A reused run keeps its old settings, so this file has the latest. It raises if the folder has a
    ``study.json`` that aucopt did not write.
    """
    stored = stored_judging(folder)
    if stored is None and (folder / "study.json").exists() and not (folder / "runs").exists():
        raise InputError(
            f"{folder} holds a study.json that aucopt did not write. Move it, or choose another "
            "folder or study=NAME."
        )
    if stored and stored.objectives:
        # Adding objectives to a study must not change which was named first.
        is_named_again = stored.objectives[0] in judging.objectives
        first, then = (judging, stored) if is_named_again else (stored, judging)
        judging = replace(
            judging, objectives=tuple(dict.fromkeys(first.objectives + then.objectives))
        )
    if judging != stored:
        write_whole(folder / "study.json", json_bytes({"format_version": 3, **as_stored(judging)}))


def stored_judging(folder: Path) -> Judging | None:
    """Return how a study is to be judged, or None if its ``study.json`` cannot be read."""
    with suppress(OSError, InputError):
        content = (folder / "study.json").read_bytes()
        return read_versioned(Judging, "study.json", content, 3, STUDY_MIGRATIONS)
    return None


def save_plan(folder: Path, plan: Plan) -> None:
    """Write the list of a sweep's runs to its study's folder, to show later if it was stopped."""
    write_whole(_plan_path(folder, plan), json_bytes({"format_version": 1, **as_stored(plan)}))


def close_plan(folder: Path, plan: Plan) -> None:
    """Delete a finished sweep's list of pending runs, and older lists from the same command."""
    _plan_path(folder, plan).unlink(missing_ok=True)
    for other in open_plans(folder):
        if other.command == plan.command and other.started < plan.started:
            _plan_path(folder, other).unlink(missing_ok=True)


def _plan_path(folder: Path, plan: Plan) -> Path:
    return folder / f".plan-{digest(sorted(plan.slots))}.json"


def open_plans(folder: Path) -> list[Plan]:
    """Return the plans of the sweeps into this study that were stopped or are still running."""
    plans = []
    for path in sorted(folder.glob(".plan-*.json")):
        with suppress(OSError, InputError):
            plans.append(read_versioned(Plan, path.name, path.read_bytes(), 1, {}))
    return plans
