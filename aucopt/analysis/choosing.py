"""Picking one dataset or method of a study by the name that a user gives."""

from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.results import Panel, Results
from aucopt.core.errors import InputError, listing


def chosen_panel(results: Results, label: str | None, argument: str = "dataset=") -> Panel:
    panels = results.panels
    if not panels:
        raise InputError("No run of this study has succeeded.")
    found = [panel for panel in panels if label in (None, panel.label)]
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
    found = [r for r in rows if r.label == label] or [r for r in rows if r.method.name == label]
    if len(found) != 1:
        fault = (
            f"Several methods are called {label!r}" if found else f"There is no method {label!r}"
        )
        known = ", ".join(repr(row.label) for row in found or rows)
        raise InputError(f"{fault}. Choose from {known}.")
    return found[0]
