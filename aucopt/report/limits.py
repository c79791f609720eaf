"""The sentences on what limits a study's tests: low power, or few splits, seeds or rows."""

import math

from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.paired_runs import trials_of
from aucopt.core.errors import counted, listing
from aucopt.metrics.many import too_rare_columns
from aucopt.metrics.scored import distinct_rows
from aucopt.records.run import Run
from aucopt.report.numbers import joined
from aucopt.report.outcomes import Outcome, outcome_of
from aucopt.report.wording import conclusion

_RANDOM_SPLITS = ("holdout", "kfold")
# Beyond this many splits, it is the rows that limit a test.
_ENOUGH_SPLITS = 10


def limits(comparison: Comparison) -> list[str]:
    """Return sentences on the limits of a dataset's tests: low power, one seed or few rows."""
    baseline = comparison.baseline
    assert baseline is not None
    rows = [row for row in comparison.rows if row is not baseline]
    outcomes = [outcome_of(row, baseline) for row in rows]
    return [
        *note_on_power(outcomes, comparison, baseline.mean(comparison.metric, "test")),
        *_note_on_few_splits(rows, comparison),
        *(_note_on_single_seeds(rows) or _note_on_one_training_set(rows)),
        *_notes_on_few_rows(rows, comparison),
    ]


def note_on_power(outcomes: list[Outcome], comparison: Comparison, level: float) -> list[str]:
    """Say how large a gain the study could have detected, if it found no method to be better.

    `level` is the baseline's figure, above which the metric has only so much room.
    """
    if any(outcome.verdict == "better" for outcome in outcomes):
        return []
    tested = [outcome for outcome in outcomes if outcome.verdict != "not tested"]
    sizes, hopeless = [], []
    for outcome in tested:
        if outcome.gain and outcome.concluded(comparison.margin) == "not detectable":
            size = float(f"{outcome.gain.findable(len(tested)):.2g}")
            if level + size > comparison.metric.bounds[1]:
                hopeless.append(outcome.label)
            elif size > 0:
                sizes.append(size)
    too_weak = "are too weak to detect any possible gain reliably."
    if not sizes:
        return [f"These tests {too_weak}"] if hopeless else []
    span = f"{min(sizes):g}"
    if max(sizes) > min(sizes):
        span += f" to {max(sizes):g}, depending on the method"
    sentences = [
        f"Where the question is open, the tests have 80% power to detect a true gain of "
        f"about {span}."
    ]
    if hopeless:
        sentences.append(f"For {joined(hopeless)}, they {too_weak}")
    return sentences


def _note_on_few_splits(rows: list[Row], comparison: Comparison) -> list[str]:
    """Say that more splits would help, if a few random ones leave some verdict open."""
    record = comparison.panel.first
    is_random = record.config["split"]["name"] in _RANDOM_SPLITS and not record.data.test_set
    counts = [
        len(row.matches)
        for row in rows
        if conclusion(row.verdict, row.difference, comparison.margin) == "not detectable"
    ]
    if not counts or min(counts) >= _ENOUGH_SPLITS or not is_random:
        return []
    return [
        f"With only {counted(min(counts), 'split')}, more would narrow these intervals: run "
        f"{_ENOUGH_SPLITS} or more seeds."
    ]


def _note_on_single_seeds(rows: list[Row]) -> list[str]:
    """Warn if a verdict rests on one split, and on one seed of a method that may be random."""
    names = []
    for row in rows:
        if row.difference and len(row.matches) == 1:
            for runs in row.matches[0]:  # The method's runs, and then the baseline's.
                record = runs[0].record
                may_be_random = record.is_random is not False
                if may_be_random and _has_one_seed(runs) and record.objective not in names:
                    names.append(record.objective)
    if not names:
        return []
    return [
        f"With one seed of {joined(names)}, which may be random, the verdict is about these "
        "fitted models and not about their methods. To compare the methods, run more seeds, and "
        "do not fix random_state."
    ]


def _note_on_one_training_set(rows: list[Row]) -> list[str]:
    """Warn if one fitted method beats another on the only training set that they had."""
    for row in rows:
        if row.verdict == "better" and len(row.matches) == 1:
            are_fitted = not any(runs[0].record.is_existing_score for runs in row.matches[0])
            if are_fitted:
                return [
                    "With one training set, the verdict is about these fitted models: other "
                    "training rows could change it. To compare the methods, run several splits."
                ]
    return []


def _has_one_seed(runs: list[Run]) -> bool:
    has_fixed_seed = runs[0].record.config["objective"].get("random_state") is not None
    return len(runs) == 1 or has_fixed_seed


def _notes_on_few_rows(rows: list[Row], comparison: Comparison) -> list[str]:
    """Explain that a test was withheld because too few independent test rows or groups exist."""
    gains = [row.difference for row in rows if row.difference]
    counts = [gain.units for gain in gains if gain.units is not None]
    if not counts:
        return []
    units = "groups" if comparison.panel.first.data.grouped else "rows"
    if rare := _too_rare_names(rows, comparison):
        noun = "label" if comparison.panel.kind.target == "labels" else "class"
        return [
            f"The mean is not tested, because there are too few independent test {units} of "
            f"{listing(rare)}, which would cause most of the mean's noise. Each {noun} that has "
            "enough of them is tested by itself, in the report and in per_class(). For a verdict "
            f"on the mean of the rest, leave out each {noun} named here."
        ]
    side = "One class" if comparison.panel.kind.has_classes else "One side of the pairs"
    text = (
        f"{side} has only {math.floor(min(counts))} independent test {units}; with so few, a test "
        "would raise too many false alarms."
    )
    if comparison.panel.first.data.weighted:
        text += f" If a few {units} carry most of the weight, the other {units} hardly count."
    return [text]


def _too_rare_names(rows: list[Row], comparison: Comparison) -> list[str]:
    """Name the classes or labels whose rarity alone keeps a mean over all from being tested."""
    names = comparison.panel.first.data.outputs
    if not names:
        return []
    untested = next(row for row in rows if row.difference and row.difference.units is not None)
    tested_rows = distinct_rows([trial.ours[0] for trial in trials_of(untested.matches)])
    rare = too_rare_columns(tested_rows.target, tested_rows.weights, tested_rows.groups)
    return [names[column] for column in rare]
