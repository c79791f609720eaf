"""Writing a study's report to a folder."""

import json
import re
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

from aucopt import __version__
from aucopt.analysis.results import Results, judged, load_results
from aucopt.core.digests import digest
from aucopt.core.files import json_bytes, write_whole

_STAMP = ".report.json"
_OUR_FIGURE = re.compile(
    r"\d\d+-(differences|gains|scorers|histograms|groups|grades|survival|roc|roc-differences|time|coefficients|setting"
    r"|reliability|contributions|(ranks|trace)-(train|test)|by-(segment|period))(-\d+)?\.(png|pdf)"
)


def build_report(
    folder: Path, baseline: str | None = None, *, reuse: bool = False, **judging: Any
) -> str:
    """Write a stored study's report beside its runs, and return its summary for the terminal.

    With `reuse`, a report of these very records is left as it is.
    """
    results = judged(load_results(folder), baseline=baseline, **judging)
    summary = _summary_if_current(folder, results) if reuse else None
    if summary is None:
        listed = _listing(folder)
        summary = write_report(folder, results)
        # Another sweep may have ended meanwhile, and we have just replaced its fuller report.
        if _listing(folder) != listed or len(listed) != results.n_stored:
            summary = write_report(
                folder, judged(load_results(folder), baseline=baseline, **judging)
            )
    return f"{summary}\n\nReport: {folder / 'report.html'}"


def _listing(folder: Path) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in folder.glob("runs/*") if path.is_dir()}


def _state(results: Results) -> str:
    runs = results.runs + [failure.run for failure in results.failures]
    stamps = [(run.record.id, run.record.created) for run in runs]
    return digest(
        [stamps, astuple(results.judging), results.unreadable, results.notes, __version__]
    )


def _summary_if_current(folder: Path, results: Results) -> str | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        stamp = json.loads((folder / _STAMP).read_bytes())
        intact = all((folder / name).stat().st_size == n for name, n in stamp["sizes"].items())
        if intact and stamp["state"] == _state(results):
            return str(stamp["summary"])
    return None


def write_report(folder: Path, results: Results) -> str:
    # Imported late: a report that is current needs neither Matplotlib nor pandas.
    from aucopt.report.files import report_files

    files, summary = report_files(results)
    for name, content in files.items():
        write_whole(folder / name, content)
    for old in folder.glob("figures/*"):
        if _OUR_FIGURE.fullmatch(old.name) and f"figures/{old.name}" not in files:
            old.unlink(missing_ok=True)
    sizes = {name: len(content) for name, content in files.items()}
    stamp = {"state": _state(results), "summary": summary, "sizes": sizes}
    write_whole(folder / _STAMP, json_bytes(stamp))
    return summary
