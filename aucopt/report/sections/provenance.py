"""The section on how a study was made: its commands, versions, tables, splits and tuning."""

from collections import Counter, defaultdict

import numpy as np

from aucopt.analysis.comparison import Comparison, baseline_name
from aucopt.analysis.results import Results
from aucopt.core.errors import InputError
from aucopt.core.grouping import natural
from aucopt.core.privacy import shown_command, shown_setting
from aucopt.records.record import Record, Search
from aucopt.records.run import Run
from aucopt.report.document import Block, Code, Column, Section, Table
from aucopt.report.numbers import NONE, capitalised, fixed, joined


def provenance(results: Results, comparisons: list[Comparison]) -> Section:
    """Build the section that records a study's commands, library versions, data and tuning."""
    runs = results.runs + [failure.run for failure in results.failures]
    records = sorted((run.record for run in runs), key=lambda record: record.created)
    judging = results.judging
    earlier = [record.command for record in records if record.command != judging.command]
    commands = dict.fromkeys(filter(None, [*earlier, judging.command, results.later_command]))
    baseline = baseline_name(comparisons) or judging.baseline
    blocks: list[Block] = [
        f"Judged by {results.metric.title}, against {baseline}, with a margin of "
        f"{judging.margin:g}. To repeat it, run this in the folder that has the data:",
        Code([shown_command(command, results.paths) for command in commands]),
        f"Versions: {_list_versions(records)}.",
    ]
    if comparisons:
        blocks += [data_table(comparisons), tuning_table(comparisons) or "aucopt tuned no method."]
    return Section("How this was made", blocks)


def _list_versions(records: list[Record]) -> str:
    """List each library that the runs used, with all of its versions among them."""
    versions = defaultdict(set)
    for record in records:
        for library, version in record.versions.items():
            versions[library].add(version)
    return ", ".join(f"{library} {joined(sorted(used))}" for library, used in versions.items())


def mean_positives(runs: list[Run], part: str) -> float:
    """Return the mean number of positive rows in some runs' "train" or "test" part.

    Older records do not store it, so it is then counted in the first run's file of scores.
    """
    stored = [getattr(run.record.split, f"positives_{part}") for run in runs]
    counts = [count for count in stored if count is not None]
    if counts:
        return float(np.mean(counts))
    try:
        return float(runs[0].scores()[part].target.n_positive)
    except (InputError, KeyError):  # The file is damaged, or does not hold that part.
        return np.nan


def data_table(comparisons: list[Comparison]) -> Table:
    """Tabulate each dataset's origin, fingerprint, split and numbers of rows."""
    rows = []
    for comparison in comparisons:
        panel = comparison.panel
        origin = (
            panel.first.data.origin
            or shown_setting("path", panel.settings.get("dataset.path"))
            or NONE
        )
        fingerprint = str(panel.first.data_fingerprint)[:16]
        split = _describe_split(comparison)
        rows.append([panel.label, str(origin), fingerprint, split, *_size_cells(comparison)])
    not_in_paper = [Column("Origin", in_paper=False), Column("Fingerprint", in_paper=False)]
    header: list[str | Column] = ["Dataset", *not_in_paper, "Split", "Rows", "Training", "Test"]
    nouns = dict.fromkeys(comparison.panel.kind.terms.counted for comparison in comparisons)
    counted = " or ".join(noun for noun in nouns if noun)
    caption = "over several splits, sizes are means."
    if counted:
        caption = f"{counted} are in brackets; {caption}"
    return Table(header, rows, capitalised(caption), text_columns=4)


def _describe_split(comparison: Comparison) -> str:
    """Name a dataset's way of splitting, with its settings and seeds."""
    settings = comparison.panel.settings
    has_test_set = bool(comparison.panel.first.data.test_set)
    hidden = {"split.name", "split._target_"}
    if has_test_set or "split.at" in settings:  # The test rows are given, so their share is unused.
        hidden.add("split.test_size")
    words = ["separate test set" if has_test_set else settings["split.name"]]
    for key, value in settings.items():
        if key.startswith("split.") and key not in hidden and value is not None:
            words.append(f"{key.removeprefix('split.')}={shown_setting(key, value)}")
    words.append(_describe_seeds([run for row in comparison.rows for run in row.method.runs]))
    return ", ".join(words)


def _describe_seeds(runs: list[Run]) -> str:
    seeds = sorted({run.record.seed for run in runs})
    are_consecutive = seeds[-1] - seeds[0] == len(seeds) - 1
    if len(seeds) > 2 and are_consecutive:
        return f"seeds {seeds[0]} to {seeds[-1]}"
    noun = "seeds" if len(seeds) > 1 else "seed"
    return f"{noun} {', '.join(str(seed) for seed in seeds)}"


def _size_cells(comparison: Comparison) -> list[str]:
    """Format a dataset's numbers of all, training and test rows, with the positives in brackets."""
    data = comparison.panel.first.data
    by_test_set = {run.record.split.test_id: run for row in comparison.rows for run in row.runs}
    runs = list(by_test_set.values())
    sizes: list[tuple[float, float]] = [(data.rows, data.positives)]
    for part in ("train", "test"):
        n_rows = np.mean([getattr(run.record.split, f"n_{part}") for run in runs])
        sizes.append((n_rows, mean_positives(runs, part)))
    if not data.kind.terms.counted:
        return [fixed(rows, 0) for rows, _ in sizes]
    return [f"{fixed(rows, 0)} ({fixed(positives, 0)})" for rows, positives in sizes]


def _searches_by_method(comparisons: list[Comparison]) -> dict[str, list[Search]]:
    """Return the records of each method's tuning, by label. An untuned method has none."""
    searches: dict[str, list[Search]] = defaultdict(list)
    for comparison in comparisons:
        for row in comparison.rows:
            records = [run.record for run in row.method.runs]
            searches[row.label] += [record.tuning for record in records if record.tuning]
    return {label: searches[label] for label in sorted(searches, key=natural)}


def tuning_table(comparisons: list[Comparison]) -> Table | None:
    """Tabulate what tuning tried and chose for each method, or return None if none was tuned."""
    searches = _searches_by_method(comparisons)
    rows = [[label, *_search_cells(own)] for label, own in searches.items() if own]
    if not rows:
        return None
    caption = "Settings were chosen by cross-validation on each split's training rows."
    if untuned := [label for label, own in searches.items() if not own]:
        caption += f" Not tuned: {joined(untuned, 40)}."
    header = ["Method", "Tuned over", "For", "Most often chosen"]
    header += ["Settings tried", "At the grid's edge"]
    return Table(header, rows, caption, text_columns=4)


def _search_cells(searches: list[Search]) -> list[str]:
    """Sum up a method's tuning: its grid, metric, commonest choice, and two counts."""
    choices: Counter[str] = Counter()
    for search in searches:
        choices[
            ", ".join(f"{key}={shown_setting(key, value)}" for key, value in search.chosen.items())
        ] += 1
    commonest, _ = choices.most_common(1)[0]
    n_at_edge = sum(bool(search.at_edge) for search in searches)
    first = searches[0]
    tried = str(len(first.candidates))
    if len(first.candidates) < first.grid_size:
        tried += f" of {first.grid_size:,}"
    at_edge = f"{n_at_edge} of {len(searches)} runs"
    return [_describe_grid(first), first.metric, commonest, tried, at_edge]


def _describe_grid(search: Search) -> str:
    """Return one line of text with the values that tuning tried for each setting."""
    tried = defaultdict(list)
    for candidate in search.candidates:
        for key, value in candidate["settings"].items():
            tried[key].append(
                f"{value:g}" if isinstance(value, float) else str(shown_setting(key, value))
            )
    return "; ".join(f"{key}: {', '.join(dict.fromkeys(values))}" for key, values in tried.items())
