"""What a reader must know to read one panel's figures rightly."""

import math

from aucopt.analysis.comparison import Comparison, Row
from aucopt.core.errors import counted
from aucopt.core.grouping import grouped
from aucopt.metrics.builtin import AUC
from aucopt.records.data_wording import pairs_in_words, rows_in_words, sets_in_words
from aucopt.report.doubts import run_cautions
from aucopt.report.numbers import capitalised, joined


def method_note(comparison: Comparison) -> str:
    record = comparison.panel.first
    data, split, name = record.data, record.split, record.config["split"]["name"]
    splits = comparison.n_splits
    sizes = f"{split.n_train:,} training and {split.n_test:,} test rows"
    text = f"{rows_in_words(data)}. {pairs_in_words(data)}".strip() + " "
    if data.test_set and split.n_train and split.n_test:
        text = (
            f"{capitalised(sets_in_words(record, comparison.panel.label))}. In both: {text.strip()}"
        )
    elif splits > 1:
        text += f"{splits} splits ({name}), the first with {sizes}."
    else:
        text += f"One split ({name}), with {sizes}."
    if cut_off := split.cut_off or record.config["split"].get("at"):
        text += f" The test rows start at {cut_off}."
    unused = data.rows - split.n_train - split.n_test
    if unused > 0 and name != "given":
        text += f" {counted(unused, 'row')} in neither part: {_why_unused(comparison)}."
    chance = comparison.metric.chance_for(data.kind, data.positives / data.rows)
    if chance not in (None, 0.5):
        text += f" By chance alone, the {comparison.metric.short_title} would be {chance:.3f}."
    if tests := sorted({row.test_name for row in comparison.rows if row.test_name}):
        text += f" Test: {joined(tests)}."
    return text


def _why_unused(comparison: Comparison) -> str:
    split, reasons = comparison.panel.first.config["split"], []
    if any("tested under no method" in note for note in comparison.panel.first.data.notes):
        reasons.append("they would be tested, but lack an existing score")
    if comparison.panel.first.split.n_linked:
        reasons.append("they belong with a row of the other part")
    if split.get("positive_share"):
        reasons.append("training was thinned")
    if split.get("train_rows"):
        reasons.append("train_rows leaves them out")
    if "splitter" in split or not reasons:
        reasons.append("the split leaves them out")
    return ", or ".join(reasons)


def caveats(comparison: Comparison) -> list[str]:
    warnings = [caution.text for caution in run_cautions(comparison)]
    if len(warnings) > 12:
        warnings[11:] = [f"{len(warnings) - 11} more warnings are in the runs' records."]
    notes = _remarks(comparison) + comparison.panel.first.data.notes
    return [*dict.fromkeys(cautions(comparison) + warnings + notes)]


def _about(rows: list[Row], text: str) -> list[str]:
    return [text.replace("{}", joined([row.label for row in rows]))] if rows else []


def _was_cared_for(row: Row) -> bool:
    return bool(row.method.settings.get("tune")) or row.runs[0].record.is_existing_score


def cautions(comparison: Comparison) -> list[str]:
    """The reasons for doubt that no single run shows."""
    rows, found = comparison.rows, []
    if comparison.baseline is None and len(rows) > 1:
        found.append(
            f"The baseline, {comparison.wanted_baseline}, is missing, so no difference is tested."
        )
    if not comparison.is_even:
        found.append(
            "The seeds are uneven: methods ran on different splits, so their means are not "
            "comparable. A method's figures are of the splits that it shares with the baseline."
        )
    gains = {row: row.difference for row in rows if row.difference}
    found += _about(
        [row for row, gain in gains.items() if math.isnan(gain.p_value) and gain.units is None],
        "No test for {}: the differences come from two halves alone, or rest on unreadable scores.",
    )
    found += _about(
        [row for row in rows if 1.0 in row.values(AUC, comparison.part)],
        f"{capitalised(comparison.panel.kind.title)} = 1 on some split for {{}}. Intervals "
        "understate the uncertainty there; check that no column gives the label away.",
    )
    found += _about(
        [
            r
            for r in rows
            if r.reference
            and r.runs[0].record.tuning
            and not _was_cared_for(r.reference)
            and r.method.name != r.reference.method.name
        ],
        "Tuning was given to {}, but not to the baseline, so a gain may be tuning's. Run the "
        "baseline with tune=true too.",
    )
    tunings = {row: [run.record.tuning for run in row.runs if run.record.tuning] for row in rows}
    found += _about(
        [row for row in rows if any(search.at_edge for search in tunings[row])],
        "On some split, tuning chose the edge of the grid for {}; a wider grid may do better.",
    )
    if len(grouped(rows, lambda row: row.method.name)) < len(rows):
        found.append(
            "Settings were swept, so the best test figure here is optimistic: it was picked by "
            "looking at the test rows. tune=true picks without them."
        )
    return found


def _remarks(comparison: Comparison) -> list[str]:
    rows, baseline, found = comparison.rows, comparison.baseline, []
    for same in grouped(
        [r for r in rows if r.reference not in (None, baseline)], lambda r: r.reference
    ):
        assert same[0].reference is not None
        found += _about(
            same, f"The baseline of {{}} is {same[0].reference.label}, which got the same care."
        )
    if baseline and baseline.label != comparison.wanted_baseline:
        found.append(f"The baseline is {baseline.label}.")
    found += _about(
        [row for row in rows if row.difference and row.difference.low == row.difference.high == 0],
        f"Identical test {comparison.metric.short_title} to the baseline's on every split: {{}}.",
    )
    if directions := comparison.panel.first.data.directions:
        ways = [f"{'rise' if way > 0 else 'fall'}s with {name}" for name, way in directions.items()]
        found.append(f"By constraint, every fitted score only {joined(ways, 30)}.")
    return found
