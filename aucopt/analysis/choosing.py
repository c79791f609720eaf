"""Picking one dataset or method of a study by the name that a user gives."""

from aucopt.analysis.comparison import Comparison, Row, baseline_among, compare_panel
from aucopt.analysis.labels import named_by
from aucopt.analysis.results import Panel, Results
from aucopt.core.errors import InputError, listing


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
