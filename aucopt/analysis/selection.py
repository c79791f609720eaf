"""Picking datasets and methods of a study by the names that a user gives."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from aucopt.analysis.comparison import Comparison, Row, baseline_among, compare_panel, stand_in
from aucopt.analysis.labels import named_by
from aucopt.analysis.results import Panel, Results, results_of
from aucopt.core.errors import InputError, counted, listing
from aucopt.core.spelling import loosely
from aucopt.data.names import name_list
from aucopt.records.identity import Flat


def chosen_panel(results: Results, label: str | None, argument: str = "dataset=") -> Panel:
    """Return the dataset of a study that a user names, or its only dataset if none is named.

    `argument` is how an error message spells the option that names a dataset.
    """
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
    """Return the method that a user names, or the best fitted method if none is named."""
    rows = comparison.rows
    if label is None:
        fitted = [row for row in rows if not row.runs[0].record.is_existing_score]
        return fitted[0] if fitted else rows[0]
    labels = named_by(label, {row.label: row.method.name for row in rows})
    found = [row for row in rows if row.label in labels]
    if len(found) != 1:
        fault = "Several methods are called" if found else "There is no method"
        known = ", ".join(repr(row.label) for row in found or rows)
        raise InputError(f"{fault} {label!r}. Choose from {known}.")
    return found[0]


def require_baseline(results: Results) -> None:
    """Raise an error if the baseline that a user has named is not among the study's methods."""
    found = [baseline_among(p, results) for p in results.panels if not stand_in(p, results)]
    if results.panels and not any(found):
        # Looking the name up raises the error that lists the methods.
        chosen_row(compare_panel(results.panels[0], results), results.judging.baseline)


def selected(
    results: Results,
    methods: Any = None,
    datasets: Any = None,
    settings: Mapping[str, Any] | None = None,
    without: Any = None,
) -> Results:
    """Narrow a study's results to some methods, datasets or values of settings.

    The arguments are those of `Study.select`. The baseline stays, unless `without` names it.
    """
    if not (methods or datasets or settings or without):
        return results
    method_names, panel_names = _names_by_label(results)
    kept_methods = _find_labels(methods, method_names, "method")
    kept_panels = _find_labels(datasets, panel_names, "dataset")
    left_out = set()
    if without:
        left_out = _find_labels(without, method_names | panel_names, "method or dataset")
    wanted = _resolve_settings(settings or {}, results)
    baselines = [baseline_among(panel, results) for panel in results.panels]
    baseline_names = {baseline.name for baseline in baselines if baseline}

    runs = []
    for panel in results.panels:
        if panel.label not in kept_panels or panel.label in left_out:
            continue
        for method in panel.methods:
            is_kept = method.label in kept_methods or method.name in baseline_names
            has_settings = _has_values(panel.settings | method.settings, wanted)
            if is_kept and has_settings and method.label not in left_out:
                runs += method.runs
    if not runs:
        raise InputError(
            "No run of this study is left by that selection. Select more methods or datasets."
        )
    failures = [
        failure
        for failure in results.failures
        if failure.method in kept_methods - left_out and failure.panel in kept_panels - left_out
    ]
    panels = results_of(runs, results.name, results.judging, results.metric).panels
    note = f"A selection leaves out {counted(len(results.runs) - len(runs), 'stored run')}."
    chosen = results.selected_settings | {k: name_list(v) or ["none"] for k, v in wanted.items()}
    notes = [*results.notes, note]
    return replace(results, panels=panels, failures=failures, notes=notes, selected_settings=chosen)


def _names_by_label(results: Results) -> tuple[dict[str, str], dict[str, str]]:
    """Return two dicts, for methods and for datasets, from each label to its bare name.

    A label adds settings to a name, as in ``pairwise_hinge (l2=0.1)``.
    """
    methods, panels = {}, {}
    for panel in results.panels:
        panels[panel.label] = panel.first.dataset
        for method in panel.methods:
            methods[method.label] = method.name
    for failure in results.failures:
        methods[failure.method] = failure.run.record.objective
        panels[failure.panel] = failure.run.record.dataset
    return methods, panels


def _find_labels(given: Any, names: Mapping[str, str], noun: str) -> set[str]:
    """Return the labels of the methods or datasets that a user names, or all if none is named.

    A name that matches nothing raises.
    """
    found = set() if given else set(names)
    for text in name_list(given):
        labels = named_by(text, names)
        if not labels:
            raise InputError(f"There is no {noun} {text!r}. Choose from {listing(names, 40)}.")
        found.update(labels)
    return found


def _resolve_settings(settings: Mapping[str, Any], results: Results) -> dict[str, Any]:
    """Return the settings by which a user selects runs under their full keys, as in objective.l2.

    It raises if no run has any of the values that are wanted for a setting.
    """
    flats = [
        panel.settings | method.settings for panel in results.panels for method in panel.methods
    ]
    wanted = {_full_key(key, flats): values for key, values in settings.items()}
    for key, values in wanted.items():
        with_key = [flat for flat in flats if key in flat]
        if not any(_has_values(flat, {key: values}) for flat in with_key):
            known = listing(dict.fromkeys(flat[key] for flat in with_key))
            raise InputError(f"No run has {key}={values}. Its values are {known}.")
    return wanted


def _full_key(key: str, flats: Iterable[Flat]) -> str:
    """Expand the short name of a setting: l2 becomes objective.l2, and split becomes split.name."""
    known = sorted({name for flat in flats for name in flat})
    found = [name for name in known if name in (key, f"{key}.name")]
    if not found:
        found = [name for name in known if name.endswith(f".{key}")]
    if len(found) != 1:
        raise InputError(f"The setting {key!r} is not one of {listing(found or known, 40)}.")
    return found[0]


def _has_values(flat: Flat, wanted: Mapping[str, Any]) -> bool:
    """Tell whether a run's settings have the wanted values. A setting that it lacks is ignored."""
    for key, values in wanted.items():
        if key in flat:
            allowed = [loosely(value) for value in name_list(values) or ["none"]]
            if loosely(str(flat[key])) not in allowed:
                return False
    return True
