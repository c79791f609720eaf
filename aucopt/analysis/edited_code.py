"""Find the methods whose runs may be from before an edit to code that another method shares.

A run has one hash for all of the user's code behind it. If that hash changes for one method, the
edit may or may not be in the part that another method uses. So the other's runs are named in a
note, and not left out.
"""

import sys
from collections.abc import Callable
from typing import NamedTuple

from aucopt.core.digests import digest
from aucopt.core.errors import listing
from aucopt.core.grouping import grouped
from aucopt.records.identity import code_named, dotted_paths, method_settings
from aucopt.records.record import Record
from aucopt.records.run import Run


class _History(NamedTuple):
    """When a method ran under its current code, and when last under other code, or "" if never."""

    method: str
    paths: set[str]
    first: str
    last: str
    last_of_older: str


def notes_on_edited_code(runs: list[Run], current: list[Run]) -> list[str]:
    """Return a note for each method that has not run since code that it shares may have changed.

    `runs` are all of a study's runs, and `current` those that its report uses.
    """
    with_own = [run for run in runs if run.record.code_version]
    by_code = grouped(with_own, lambda run: code_named(run.record.config))
    notes = _notes(by_code, set(current), "objective", lambda record: record.code_version)

    # Only the hash of all of a run's code covers a transformer of the user's.
    with_own = [run for run in runs if _users_paths(run.record, "features")]
    by_method = grouped(with_own, lambda run: digest(method_settings(run.record.config)))
    notes += _notes(by_method, set(current), "features", lambda record: record.code_hash)
    return list(dict.fromkeys(notes))


def _notes(
    groups: list[list[Run]],
    current: set[Run],
    part: str,
    version_of: Callable[[Record], str | None],
) -> list[str]:
    """Compare the histories of groups of runs, by the user's code in one `part` of the settings."""
    histories = []
    for group in groups:
        versions = {version_of(run.record) for run in group if run in current}
        now = [run for run in group if version_of(run.record) in versions]
        # Code that cannot be hashed gets a new version in each call, which shows no edit.
        older = [
            run.requested
            for run in group
            if version_of(run.record) not in versions
            and not str(run.record.code_version).startswith("call ")
        ]
        if now:
            last_of_older, times = max(older, default=""), [run.requested for run in now]
            first = min((time for time in times if time > last_of_older), default="")
            paths = _users_paths(now[0].record, part)
            histories.append(
                _History(now[0].record.objective, paths, first, max(times), last_of_older)
            )
    notes = []
    for old in histories:
        for new in histories:
            # A method whose own version changed in the same period has met the edit already.
            has_met_it = old.last_of_older and old.first > new.last_of_older
            is_earlier = new.last_of_older and old.last < new.first and not has_met_it
            if is_earlier and (shared := old.paths & new.paths):
                notes.append(
                    f"The runs of {old.method} may be from older code: they use "
                    f"{listing(sorted(shared))}, as {new.method} does, whose code has changed "
                    "since. Run both again to be sure."
                )
                break
    return notes


def _users_paths(record: Record, part: str) -> set[str]:
    """Return the dotted paths of the user's own code in a run's "objective" or "features"."""
    libraries = {"aucopt", "sklearn", *record.versions, *sys.stdlib_module_names}
    return {
        path
        for path in dotted_paths(record.config.get(part))
        if path.partition(".")[0] not in libraries and "<lambda>" not in path
    }
