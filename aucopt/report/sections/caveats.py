"""What a reader must know in order to read the figures of one dataset rightly."""

import math

from aucopt.analysis.comparison import Comparison, Row
from aucopt.core.errors import counted
from aucopt.metrics.builtin import AUC
from aucopt.records.data_wording import pairs_in_words, rows_in_words, sets_in_words
from aucopt.report.doubts import run_cautions
from aucopt.report.numbers import capitalised, joined
from aucopt.report.references import has_several_references, references_in_words
from aucopt.report.titles import table_name
from aucopt.report.unused_rows import count_unused_rows, why_rows_are_unused

_MOST_WARNINGS = 12


def method_note(comparison: Comparison) -> str:
    """Describe a dataset's rows, how they were split, and which statistical test was used."""
    record = comparison.panel.first
    data, split = record.data, record.split
    split_name = record.config["split"]["name"]
    sizes = f"{split.n_train:,} training and {split.n_test:,} test rows"
    rows = f"{rows_in_words(data)}. {pairs_in_words(data)}".strip()
    if data.test_set and split.n_train and split.n_test:
        text = (
            f"{capitalised(sets_in_words(record, table_name(comparison.panel)))}. In both: {rows}"
        )
    elif comparison.n_splits > 1:
        text = f"{rows} {comparison.n_splits} splits ({split_name}), the first with {sizes}."
    else:
        text = f"{rows} One split ({split_name}), with {sizes}."
    if cut_off := split.cut_off or record.config["split"].get("at"):
        text += f" The test rows start at {cut_off}."
    if n_unused := count_unused_rows(record):
        text += f" {counted(n_unused, 'row')} in neither part: {why_rows_are_unused(record)}."
    chance = comparison.metric.chance_for(data.kind, data.positives / data.rows)
    if chance not in (None, 0.5):
        text += f" By chance alone, the {comparison.metric.short_title} would be {chance:.3f}."
    if tests := sorted({row.test_name for row in comparison.rows if row.test_name}):
        text += f" Test: {joined(tests)}."
    return text


def caveats(comparison: Comparison) -> list[str]:
    """List every caution, warning and remark about the comparison on one dataset, once each."""
    warnings = [caution.text for caution in run_cautions(comparison) if caution.kind != "library"]
    if warned := [row for row in comparison.rows if _had_a_library_warning(row)]:
        warnings.append(
            f"Another library gave a warning while {_list_labels(warned)} was fitted. Its words "
            "could quote the table, so they are only in the runs' records."
        )
    if len(warnings) > _MOST_WARNINGS:
        n_shown = _MOST_WARNINGS - 1
        warnings[n_shown:] = [f"{len(warnings) - n_shown} more warnings are in the runs' records."]
    notes = _remarks(comparison) + comparison.panel.first.data.notes
    return list(dict.fromkeys(cautions(comparison) + warnings + notes))


def cautions(comparison: Comparison) -> list[str]:
    """List the reasons to doubt a comparison that no single run shows, such as uneven seeds."""
    rows = comparison.rows
    found = []
    if comparison.baseline is None and len(rows) > 1:
        found.append(
            f"The baseline, {comparison.wanted_baseline}, is missing, so no difference is tested."
        )
    if not comparison.is_even:
        found.append(
            "The seeds are uneven: methods ran on different splits, so their means are not "
            "comparable. A method's figures come from the splits that it shares with the baseline."
        )
    if untested := [row for row in rows if _lacks_a_test_despite_enough_rows(row)]:
        found.append(
            f"No test for {_list_labels(untested)}. Either the study is a single round of 2-fold "
            "cross-validation, or the stored scores cannot be read."
        )
    if perfect := [row for row in rows if 1.0 in row.values(AUC, comparison.part)]:
        found.append(
            f"{capitalised(comparison.panel.kind.title)} = 1 on some split for "
            f"{_list_labels(perfect)}. Intervals understate the uncertainty there; check that no "
            "column gives the label away."
        )
    if favoured := [row for row in rows if row.is_favoured]:
        found.append(
            f"Tuning was given to {_list_labels(favoured)}, but not to the baseline, so a gain may "
            "be due to tuning. Run the baseline with tune=true and a grid too."
        )
    if at_edge := [row for row in rows if _tuning_chose_an_edge(row)]:
        found.append(
            f"On some split, tuning chose the edge of the grid for {_list_labels(at_edge)}; a "
            "wider grid may do better."
        )
    if len({row.method.name for row in rows}) < len(rows):
        found.append(
            "Settings were swept, so the best test figure here is optimistic: it was picked by "
            "looking at the test rows. To pick a setting on the training rows alone, put it in "
            "the grid and give tune=true."
        )
    return found


def _had_a_library_warning(row: Row) -> bool:
    return any(each.kind == "library" for run in row.method.runs for each in run.record.cautions)


def _list_labels(rows: list[Row]) -> str:
    return joined([row.label for row in rows])


def _lacks_a_test_despite_enough_rows(row: Row) -> bool:
    gain = row.difference
    return gain is not None and math.isnan(gain.p_value) and gain.units is None


def _tuning_chose_an_edge(row: Row) -> bool:
    return any(run.record.tuning and run.record.tuning.at_edge for run in row.runs)


def _remarks(comparison: Comparison) -> list[str]:
    """List the facts that help to read a comparison, such as which variant is the baseline."""
    rows, baseline = comparison.rows, comparison.baseline
    found = []
    if has_several_references(comparison):
        found.append(references_in_words([comparison]))
    elif baseline and baseline.label != comparison.wanted_baseline and not comparison.stand_in:
        found.append(f"The baseline is {baseline.label}.")
    identical = [
        row for row in rows if row.difference and row.difference.low == row.difference.high == 0
    ]
    if identical:
        found.append(
            f"Identical test {comparison.metric.short_title} to the baseline's on every split: "
            f"{_list_labels(identical)}."
        )
    if directions := comparison.panel.first.data.directions:
        ways = [f"{'rise' if way > 0 else 'fall'}s with {name}" for name, way in directions.items()]
        found.append(f"By constraint, every fitted score only {joined(ways, 30)}.")
    return found
