"""The title of a report, and the names by which its sentences call datasets."""

from aucopt.analysis.comparison import Comparison
from aucopt.analysis.results import Panel, Results
from aucopt.analysis.setting_curves import Sweep
from aucopt.core.errors import counted
from aucopt.report.numbers import capitalised, joined

# The name of a table that came from Python with no label.
_UNNAMED = "table"
_MOST_NAMED = 3


def dataset_name(panel: Panel) -> str:
    """Return a dataset's name for use in a sentence. One with no name goes by its size."""
    record = panel.first
    return f"a table of {record.data.rows:,} rows" if record.dataset == _UNNAMED else record.dataset


def table_name(panel: Panel) -> str:
    """Return a dataset's name for use in a sentence, with any settings that its label has."""
    return dataset_name(panel) + panel.label.removeprefix(panel.first.dataset)


def study_title(results: Results, comparisons: list[Comparison], sweeps: list[Sweep]) -> str:
    """Return a title that says what was compared, such as "AUC of a and b on credit and iris"."""
    if not comparisons:
        return f"The study {results.name}"
    present = {row.method.name for comparison in comparisons for row in comparison.rows}
    in_order = [name for name in results.judging.objectives if name in present]
    methods = list(dict.fromkeys(in_order + sorted(present)))
    datasets = list(dict.fromkeys(dataset_name(comparison.panel) for comparison in comparisons))
    title = (
        f"{capitalised(results.metric.short_title)} of {_named_or_counted(methods, 'method')} on "
        f"{_named_or_counted(datasets, 'dataset')}"
    )
    settings = list(dict.fromkeys(sweep.name for sweep in sweeps))
    return f"{title}, by {_named_or_counted(settings, 'setting')}" if settings else title


def _named_or_counted(names: list[str], noun: str) -> str:
    return joined(names) if len(names) <= _MOST_NAMED else counted(len(names), noun)
