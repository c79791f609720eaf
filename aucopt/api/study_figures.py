"""The charts of a study's report, as Matplotlib figures for the user to change or save."""

from matplotlib.figure import Figure

from aucopt.analysis.comparison import Comparison
from aucopt.analysis.results import Results
from aucopt.analysis.selection import chosen_panel
from aucopt.figures.style import styled
from aucopt.report.document import Chart
from aucopt.report.outline import outline, sections_of_only_dataset
from aucopt.report.palette import palette_of


def study_figures(
    results: Results, comparisons: list[Comparison], dataset: str | None
) -> dict[str, Figure]:
    """Draw the report's main charts, or every chart of one dataset, and return them by name."""
    panel = None if dataset is None else chosen_panel(results, dataset)
    if panel is None or len(comparisons) == 1:
        sections = [
            each for each in outline(results, comparisons).sections if not each.is_in_appendix
        ]
    else:
        comparison = comparisons[results.panels.index(panel)]
        sections = sections_of_only_dataset(comparison, palette_of(comparisons))
    charts = [block for section in sections for block in section.blocks if isinstance(block, Chart)]
    figures: dict[str, Figure] = {}
    with styled():
        for chart in charts:
            name, number = chart.name, 1
            while name in figures:
                number += 1
                name = f"{chart.name}-{number}"
            figures[name] = chart.draw(*chart.arguments, **chart.options)
    return figures
