"""How a study was made: its commands, versions, tables, splits and tuning."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from aucopt.analysis.comparison import Comparison, baseline_name
from aucopt.analysis.results import Results
from aucopt.core.errors import InputError
from aucopt.core.grouping import natural
from aucopt.records.record import Search
from aucopt.records.run import Run
from aucopt.report.document import Block, Code, Section, Table
from aucopt.report.numbers import NONE, capitalised, fixed, joined


def provenance(results: Results, comparisons: list[Comparison]) -> Section:
    runs = sorted(results.runs + [f.run for f in results.failures], key=lambda r: r.record.created)
    records = [run.record for run in runs]
    commands = [*dict.fromkeys(record.command for record in records if record.command)]
    versions = defaultdict(set)
    for record in records:
        for name, version in record.versions.items():
            versions[name].add(version)
    judging = results.judging
    baseline = baseline_name(comparisons) or judging.baseline
    blocks: list[Block] = [
        f"Judged by {results.metric.title}, against {baseline}, with a margin of "
        f"{judging.margin:g}. The runs came from:",
        Code(commands),
        f"Versions: {', '.join(f'{k} {joined(sorted(v))}' for k, v in versions.items())}.",
    ]
    if comparisons:
        blocks += [_data_table(comparisons), *_tuning(comparisons)]
    return Section("How this was made", blocks)


def mean_positives(runs: list[Run], part: str) -> float:
    """If no record notes them, the first run's scores are counted."""
    noted = [getattr(run.record.split, f"positives_{part}") for run in runs]
    if counts := [count for count in noted if count is not None]:
        return float(np.mean(counts))
    with suppress(InputError, KeyError):
        return float(runs[0].scores()[part].target.n_positive)
    return np.nan


def _seeds(runs: list[Run]) -> str:
    seeds = sorted({run.record.seed for run in runs})
    if len(seeds) > 2 and seeds[-1] - seeds[0] == len(seeds) - 1:
        return f"seeds {seeds[0]} to {seeds[-1]}"
    return f"{'seeds' if len(seeds) > 1 else 'seed'} {', '.join(map(str, seeds))}"


def _data_table(comparisons: list[Comparison]) -> Table:
    rows = []
    for comparison in comparisons:
        record, settings = comparison.panel.first, comparison.panel.settings
        runs = list(
            {run.record.split.test_id: run for row in comparison.rows for run in row.runs}.values()
        )
        is_fixed = "split.at" in settings or record.data.test_set
        unused = ("name", "_target_", *(["test_size"] if is_fixed else []))
        options = [
            f"{key.removeprefix('split.')}={value}"
            for key, value in settings.items()
            if key.startswith("split.") and key[6:] not in unused and value is not None
        ]
        seeds = _seeds([run for row in comparison.rows for run in row.method.runs])
        sizes = [(record.data.rows, record.data.positives)] + [
            (
                np.mean([getattr(run.record.split, f"n_{part}") for run in runs]),
                mean_positives(runs, part),
            )
            for part in ("train", "test")
        ]
        origin = record.data.origin or settings.get("dataset.path") or NONE
        rows.append(
            [
                comparison.panel.label,
                str(origin),
                str(record.data_fingerprint)[:16],
                ", ".join(
                    [
                        "separate test set" if record.data.test_set else settings["split.name"],
                        *options,
                        seeds,
                    ]
                ),
                *(
                    fixed(count, 0)
                    + (f" ({fixed(some, 0)})" if record.data.kind.terms.counted else "")
                    for count, some in sizes
                ),
            ]
        )
    header = ["Dataset", "Origin", "Fingerprint", "Split", "Rows", "Training", "Test"]
    counted = " or ".join(
        dict.fromkeys(filter(None, (c.panel.kind.terms.counted for c in comparisons)))
    )
    caption = f"{counted} are in brackets; " if counted else ""
    return Table(header, rows, capitalised(f"{caption}over several splits, sizes are means."), 4)


def _tuning(comparisons: list[Comparison]) -> Iterator[Block]:
    searches: dict[str, list[Search]] = defaultdict(list)
    for row in (row for comparison in comparisons for row in comparison.rows):
        searches[row.label] += [run.record.tuning for run in row.method.runs if run.record.tuning]
    labels = sorted(searches, key=natural)
    if tuned := [label for label in labels if searches[label]]:
        yield Table(
            ["Method", "Tuned over", "For", "Most often chosen", "At the grid's edge"],
            [[label, *_search_cells(searches[label])] for label in tuned],
            "Tuning, by cross-validation on each split's training rows.",
            4,
        )
    if untuned := [label for label in labels if not searches[label]]:
        yield f"Not tuned: {joined(untuned, 40)}." if tuned else "No method was tuned."


def _search_cells(searches: list[Search]) -> list[str]:
    first, tried = searches[0], defaultdict(list)
    for candidate in first.candidates:
        for key, value in candidate["settings"].items():
            tried[key].append(str(value))
    grid = "; ".join(f"{key}: {', '.join(dict.fromkeys(values))}" for key, values in tried.items())
    if len(first.candidates) < first.grid_size:
        grid += f" (thinned from {first.grid_size} points to {len(first.candidates)})"
    choices = Counter(", ".join(f"{k}={v}" for k, v in s.chosen.items()) for s in searches)
    edges = sum(bool(search.at_edge) for search in searches)
    chosen = choices.most_common(1)[0][0]
    return [grid, first.metric, chosen, f"{edges} of {len(searches)} runs"]
