"""Writing a study's report to a folder."""

from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

from aucopt import __version__
from aucopt.analysis.results import Results, judged, load_results
from aucopt.analysis.selection import require_baseline, selected
from aucopt.core.digests import digest
from aucopt.core.errors import InputError
from aucopt.core.outputs import ReportFolder


def build_report(
    folder: Path,
    baseline: str | None = None,
    *,
    reuse: bool = False,
    output: Path | None = None,
    command: str | None = None,
    selection: dict[str, Any] | None = None,
    **judging: Any,
) -> str:
    """Write a stored study's report, and return its summary for the terminal.

    The report goes beside the runs, or else to the folder `output`. With `reuse`, an existing one
    is kept if it was made from the same runs and criteria. `selection` has the arguments of
    `selected`, and `judging` those of `judged`. If those change anything, the report prints the
    `command` that gave them.
    """
    place = folder if output is None else output
    check_is_no_other_study(place, folder)
    is_changed = any([baseline, *judging.values(), *(selection or {}).values()])

    def load() -> Results:
        results = judged(load_results(folder), baseline=baseline, **judging)
        if baseline is not None:
            require_baseline(results)
        results = selected(results, **(selection or {}))
        return replace(results, later_command=command) if is_changed else results

    results = load()
    summary = _summary_if_current(place, results) if reuse else None
    if summary is None:
        listed = _list_run_folders(folder)
        summary, notes = write_report(place, results)
        # Another sweep may have ended meanwhile, and we have just replaced its fuller report.
        if _list_run_folders(folder) != listed or len(listed) != results.n_stored:
            summary = write_report(place, load())[0]
        summary = "\n\n".join([summary, *notes])
    return f"{summary}\n\nReport: {place / 'report.html'}"


def check_is_no_other_study(place: Path, study_folder: Path | None) -> None:
    """Raise if the folder for a study's report holds the runs, and the report, of another study."""
    if study_folder and place.resolve().is_relative_to(study_folder.resolve() / "runs"):
        raise InputError(f"{place} is for the study's runs alone. Choose another folder.")
    is_own = study_folder is not None and place.resolve() == study_folder.resolve()
    if not is_own and (place / "runs").exists():
        raise InputError(
            f"{place} holds another study, whose report would be lost. Choose another."
        )


def _list_run_folders(folder: Path) -> dict[Path, int]:
    """Return the folder of each stored run, with the time at which it last changed."""
    return {path: path.stat().st_mtime_ns for path in folder.glob("runs/*") if path.is_dir()}


def _fingerprint(results: Results) -> str:
    """Hash all that a report depends on: its runs, its criteria and the version of aucopt."""
    runs = results.runs + [failure.run for failure in results.failures]
    stamps = [(run.record.id, run.record.created) for run in runs]
    return digest(
        [
            stamps,
            astuple(results.judging),
            results.unreadable,
            results.notes,
            results.later_command,
            __version__,
        ]
    )


def _summary_if_current(folder: Path, results: Results) -> str | None:
    """Return the stored summary of a folder's report, if that report is whole and up to date."""
    stamp = ReportFolder(folder).stamp()
    with suppress(OSError, KeyError):
        sizes = stamp["sizes"]
        is_intact = all((folder / name).stat().st_size == size for name, size in sizes.items())
        if is_intact and stamp["state"] == _fingerprint(results):
            return str(stamp["summary"])
    return None


def write_report(folder: Path, results: Results) -> tuple[str, list[str]]:
    """Write a report to a folder, and return its terminal summary and any notes on the files."""
    if results.lacking_metric:
        raise InputError(
            f"This study is judged by {results.lacking_metric}, which is not at hand here. Give "
            "it to load_study as metric=, or choose another, as with --metric auc."
        )
    place = ReportFolder(folder, tuple(map(Path, results.paths)))
    place.check()
    # This is imported late, because a report that is current needs neither Matplotlib nor pandas.
    from aucopt.report.files import report_files

    files, summary = report_files(results)
    return summary, place.write(files, state=_fingerprint(results), summary=summary)
