"""Picking datasets and methods of a study by the names that a user gives."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from aucopt.analysis.comparison import Comparison, Row, baseline_among, compare_panel
from aucopt.analysis.labels import named_by
from aucopt.analysis.results import Panel, Results, results_of
from aucopt.core.errors import InputError, counted, listing
from aucopt.core.spelling import loosely
from aucopt.data.names import name_list
from aucopt.records.identity import Flat


def chosen_panel(results: Results, label: str | None, argument: str = "dataset=") -> Panel:
    panels = results.panels
    if not panels:
        raise InputError("No run of this study has succeeded.")
    labels = named_by(label or "", {panel.label: panel.first.dataset for panel in panels})
    found = [panel for panel in panels if panel.label in labels]
    if len(found) != 1:
        fault = "The study has several datasets" if found else f"There is no dataset {label!r}"
        known = listing((panel.label for panel in panels), 40)
        raise InputError(f"{fault}. Name one with {argument}: {known}.")
    return found[0]


def chosen_row(comparison: Comparison, label: str | None) -> Row:
    """With no label, the leading method that was fitted."""
    rows = comparison.rows
    if label is None:
        fitted = (r for r in rows if not r.runs[0].record.is_existing_score)
        return next(fitted, rows[0])
    labels = named_by(label, {row.label: row.method.name for row in rows})
    found = [row for row in rows if row.label in labels]
    if len(found) != 1:
        fault = (
            f"Several methods are called {label!r}" if found else f"There is no method {label!r}"
        )
        known = ", ".join(repr(row.label) for row in found or rows)
        raise InputError(f"{fault}. Choose from {known}.")
    return found[0]


def require_baseline(results: Results) -> None:
    """For a baseline that the user has just named."""
    if results.panels and not any(baseline_among(panel, results) for panel in results.panels):
        chosen_row(compare_panel(results.panels[0], results), results.judging.baseline)


def selected(
    results: Results,
    methods: Any = None,
    datasets: Any = None,
    settings: Mapping[str, Any] | None = None,
    without: Any = None,
) -> Results:
    """As for `Study.select`."""
    if not (methods or datasets or settings or without):
        return results
    pairs = [(panel, method) for panel in results.panels for method in panel.methods]
    method_names = {m.label: m.name for _, m in pairs} | {
        f.method: f.run.record.objective for f in results.failures
    }
    panel_names = {p.label: p.first.dataset for p in results.panels} | {
        f.panel: f.run.record.dataset for f in results.failures
    }
    kept_methods, kept_panels = (
        _named(methods, method_names, "method"),
        _named(datasets, panel_names, "dataset"),
    )
    left_out = (
        _named(without, method_names | panel_names, "method or dataset") if without else set()
    )
    flats = [panel.settings | method.settings for panel, method in pairs]
    wanted = {_full_key(key, flats): values for key, values in (settings or {}).items()}
    for key, values in wanted.items():
        if not any(key in flat and _has(flat, {key: values}) for flat in flats):
            known = listing(dict.fromkeys(flat[key] for flat in flats if key in flat))
            raise InputError(f"No run has {key}={values}. Its values are {known}.")
    baselines = {(b.name) for panel in results.panels if (b := baseline_among(panel, results))}
    runs = [
        run
        for (panel, method), flat in zip(pairs, flats, strict=True)
        if (method.label in kept_methods or method.name in baselines)
        and panel.label in kept_panels
        and not {method.label, panel.label} & left_out
        and _has(flat, wanted)
        for run in method.runs
    ]
    if not runs:
        raise InputError("No run of this study is left by that selection.")
    failures = [
        f
        for f in results.failures
        if f.method in kept_methods - left_out and f.panel in kept_panels - left_out
    ]
    panels = results_of(runs, results.name, results.judging, results.metric).panels
    note = f"A selection leaves out {counted(len(results.runs) - len(runs), 'stored run')}."
    return replace(results, panels=panels, failures=failures, notes=[*results.notes, note])


def _named(given: Any, names: Mapping[str, str], what: str) -> set[str]:
    found = set() if given else set(names)
    for text in name_list(given):
        if not (labels := named_by(text, names)):
            raise InputError(f"There is no {what} {text!r}. Choose from {listing(names, 40)}.")
        found.update(labels)
    return found


def _full_key(key: str, flats: Iterable[Flat]) -> str:
    """l2 stands for objective.l2, and split for split.name."""
    known = sorted({name for flat in flats for name in flat})
    found = [name for name in known if name in (key, f"{key}.name")]
    found = found or [name for name in known if name.endswith(f".{key}")]
    if len(found) != 1:
        raise InputError(f"The setting {key!r} is not one of {listing(found or known, 40)}.")
    return found[0]


def _has(flat: Flat, wanted: Mapping[str, Any]) -> bool:
    """A run that lacks a setting is not judged by it."""
    return all(
        key not in flat or loosely(str(flat[key])) in map(loosely, name_list(values) or ["none"])
        for key, values in wanted.items()
    )
