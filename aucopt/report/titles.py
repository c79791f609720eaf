"""The title of a report, and the names by which its sentences call datasets."""

from aucopt.analysis.comparison import Comparison
from aucopt.analysis.labels import short_key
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
    if record.dataset != _UNNAMED:
        return record.dataset
    # The count of rows would include those of a separate test set.
    return "the given table" if record.data.test_set else f"a table of {record.data.rows:,} rows"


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
    if settings:
        title += f", by {_named_or_counted(settings, 'setting')}"
    return f"{title}, with {selection_in_words(results)}" if results.selected_settings else title


def selection_in_words(results: Results) -> str:
    """Name the values of settings by which a study's runs were selected, such as "l2=0.1 or 1"."""
    chosen = []
    for key, values in results.selected_settings.items():
        chosen.append(f"{short_key(key, key.partition('.')[0])}={' or '.join(values)}")
    return joined(chosen)


def _named_or_counted(names: list[str], noun: str) -> str:
    return joined(names) if len(names) <= _MOST_NAMED else counted(len(names), noun)
