"""Writing a study's report from its stored records."""

import json
import re
import textwrap
from collections import Counter
from contextlib import suppress
from pathlib import Path

from aucopt import __version__
from aucopt.records.files import csv_bytes, json_bytes, write_whole
from aucopt.records.identity import digest
from aucopt.report.study import Study, load_study

_STAMP = ".report.json"
_OUR_FIGURE = re.compile(
    r"\d+-(differences|histograms|roc|time|coefficients|setting|ranks-\w+)(-\d+)?\.png"
)


def build_report(folder: Path, baseline: str | None = None, *, reuse: bool = False) -> str:
    """Write the report and return its summary for the terminal.

    With `reuse`, a report of these very records is left as it is.
    """
    study = load_study(folder, baseline)
    summary = _summary_if_current(folder, study) if reuse else None
    if summary is None:
        summary = _write(folder, study)
        # Another sweep may have ended meanwhile, and we have just replaced its fuller report.
        if _state(latest := load_study(folder, baseline)) != _state(study):
            summary = _write(folder, latest)
    return f"{summary}\n\nReport: {folder / 'report.html'}"


def _state(study: Study) -> str:
    runs = [run for panel in study.panels for method in panel.methods for run in method.runs]
    records = [run.record for run in runs] + [record for _, record in study.failures]
    stamps = [(record.id, record.created) for record in records]
    return digest([stamps, study.baseline, study.unreadable, study.notes, __version__])


def _summary_if_current(folder: Path, study: Study) -> str | None:
    with suppress(OSError, ValueError, KeyError):
        stamp = json.loads((folder / _STAMP).read_bytes())
        intact = all((folder / name).stat().st_size == n for name, n in stamp["sizes"].items())
        if intact and stamp["state"] == _state(study):
            return str(stamp["summary"])
    return None


def _write(folder: Path, study: Study) -> str:
    files, summary = _compose(study)
    for name, content in files.items():
        write_whole(folder / name, content)
    for old in folder.glob("figures/*.png"):
        if _OUR_FIGURE.fullmatch(old.name) and f"figures/{old.name}" not in files:
            old.unlink(missing_ok=True)
    sizes = {name: len(content) for name, content in files.items()}
    stamp = {"state": _state(study), "summary": summary, "sizes": sizes}
    write_whole(folder / _STAMP, json_bytes(stamp))
    return summary


def _compose(study: Study) -> tuple[dict[str, bytes], str]:
    import pandas as pd

    from aucopt.report import document, findings, tables
    from aucopt.report.comparison import compare
    from aucopt.report.ranking import rank_across

    comparisons = [compare(panel, study.baseline) for panel in study.panels]
    rankings = [found for part in ("test", "train") if (found := rank_across(comparisons, part))]
    headline = findings.headline(comparisons, rankings[0] if rankings else None)
    notes = list(study.notes)
    if study.failures or study.unreadable:
        notes.append(
            f"{len(study.failures)} run(s) failed and {len(study.unreadable)} record(s) are "
            "unreadable; the report lists them."
        )
    sections = document.sections(study, comparisons, rankings)

    files, paths = {}, {}
    for number, section in enumerate(sections, 1):
        seen: Counter[str] = Counter()
        for chart in section.charts:
            seen[chart.name] += 1
            suffix = f"-{seen[chart.name]}" if seen[chart.name] > 1 else ""
            paths[chart] = f"figures/{number:02}-{chart.name}{suffix}.png"
            files[paths[chart]] = chart.image
    main = {f"Across datasets: {r.part} AUC": tables.ranking_table(r) for r in rankings[:1]}
    main |= {c.panel.label: tables.main_table(c) for c in comparisons}
    latex = "\n".join(table.latex(title) for title, table in main.items())
    files["table.tex"] = f"% Needs \\usepackage{{booktabs}}.\n{latex}".encode()
    rows = [row for comparison in comparisons for row in tables.summary_rows(comparison)]
    files["summary.csv"] = csv_bytes(pd.DataFrame(rows, columns=tables.SUMMARY_COLUMNS))
    for name in ("report.md", "report.html"):
        files[name] = document.render(
            name, study=study.name, headline=headline, notes=notes, sections=sections, paths=paths
        )

    shown = list(main.items())[: 1 if rankings and len(main) > 4 else 12]
    printed = [f"{title}\n{table.terminal()}" for title, table in shown]
    sentences = [textwrap.fill(text, 100, break_on_hyphens=False) for text in (headline, *notes)]
    return files, "\n" + "\n\n".join(printed + sentences)
