"""The sentences that answer a study's questions, with which its report opens."""

import math
from collections import Counter

from aucopt.analysis.across_datasets import Ranking, baseline_flaw
from aucopt.analysis.comparison import Comparison, Row, baseline_name
from aucopt.analysis.loss_vs_model import Effect, differ_only_in_settings, model_of
from aucopt.core.grouping import grouped
from aucopt.records.data_wording import sets_in_words
from aucopt.report.limits import limits, note_on_power
from aucopt.report.numbers import capitalised, joined
from aucopt.report.outcomes import (
    Outcome,
    gains_and_losses,
    largest_gain,
    outcome_of,
    short_answer_on,
    verdict_sentence,
)
from aucopt.report.references import reference_label
from aucopt.report.target_findings import target_findings
from aucopt.report.titles import table_name
from aucopt.report.wording import (
    PICKED_ON_TEST_ROWS,
    discounted,
    doubts_across,
    named,
    unconverged,
    with_verb,
)

_LOSS = "Does another loss help on the same model?"
_MODEL = "Does another model help?"
_SETTING = "Does another setting of the baseline help?"
_EXISTING = "Is an existing score better?"


def panel_finding(comparison: Comparison, effects: list[Effect]) -> list[str]:
    """Write the paragraphs that say which methods beat the baseline on one dataset."""
    opening = f"{capitalised(on_dataset(comparison))}, "
    baseline = comparison.baseline
    if baseline is None or len(comparison.rows) == 1 or comparison.part == "train":
        return [opening + _finding_without_tests(comparison), *target_findings(comparison)]

    measure = f"test {comparison.metric.title}"
    outcomes = [outcome_of(row, baseline) for row in comparison.rows if row is not baseline]
    if answers := _answer_questions(outcomes, effects, [comparison]):
        paragraphs = [opening + _leader_or_baseline(comparison, baseline, measure), *answers]
    else:
        paragraphs = [opening + _whole_answer(outcomes, comparison.margin, measure)]
    paragraphs += target_findings(comparison)
    if found := limits(comparison):
        paragraphs.append(" ".join(found))
    return paragraphs


def on_dataset(comparison: Comparison) -> str:
    """Return the words that say where a comparison was made, such as "on credit"."""
    return sets_in_words(comparison.panel.first, table_name(comparison.panel))


def highest(comparison: Comparison) -> str:
    """Return a sentence that names the method with the highest mean metric, or all that tie."""
    leaders, part, metric = comparison.leaders, comparison.part, comparison.metric
    names = [named(row.label, unconverged(row)) for row in leaders]
    subject = with_verb(names, "has", "tie for")
    figure = f"{leaders[0].mean(metric, part):.4f}"
    if not comparison.is_even and comparison.baseline:
        # On uneven splits the methods are ranked by their gains, and their means may differ.
        text = f"{names[0]} has the best paired result, with a {part} {metric.title} of {figure}"
    else:
        text = f"{subject} the highest {part} {metric.title}, {figure}"
    return f"{text}{_note_on_picking(comparison)}."


def _note_on_picking(comparison: Comparison) -> str:
    """Return a remark that the best method's setting was picked on the test rows, or else "".

    The remark starts with a space.
    """
    is_picked = comparison.part == "test" and comparison.is_swept(comparison.rows[0])
    return f" {PICKED_ON_TEST_ROWS}" if is_picked else ""


def verdicts(rows: list[Row], comparison: Comparison) -> str:
    """Sum up the tests of some methods on one dataset in a sentence, with their references."""
    assert comparison.baseline is not None
    return verdict_sentence(
        [outcome_of(row, comparison.baseline) for row in rows], comparison.margin
    )


def _finding_without_tests(comparison: Comparison) -> str:
    """Return sentences that name a dataset's best method, and say why no difference is tested."""
    best, part, metric = comparison.rows[0], comparison.part, comparison.metric
    leader = named(best.label, unconverged(best))
    figure = f"{best.mean(metric, part):.4f}"
    if len(comparison.rows) == 1:
        runs = "a single run" if len(best.method.runs) == 1 else "the only method"
        return (
            f"{leader} has a {part} {metric.title} of {figure}. It is {runs}, so there is nothing "
            "to compare it with."
        )
    if part == "train":
        return f"{highest(comparison)} With no test rows, no difference can be tested."
    return (
        f"{highest(comparison)} The baseline, {comparison.wanted_baseline}, is missing, so no "
        "difference is tested: run it, or name another with baseline= (--baseline for a rebuild)."
    )


def _leader_or_baseline(comparison: Comparison, baseline: Row, measure: str) -> str:
    """Return a sentence with the best method's test metric if it beats the baseline.

    Otherwise the sentence gives the baseline's metric, or only its name if the splits are uneven.
    """
    best, metric = comparison.rows[0], comparison.metric
    if best.verdict == "better" and best.reference and not best.reference_flaw:
        subject = with_verb([row.label for row in comparison.leaders], "does best", "tie for best")
        return (
            f"{subject}, with a {measure} of {best.mean(metric, 'test'):.4f}"
            f"{_note_on_picking(comparison)} against "
            f"{best.reference_mean('test'):.4f} for {best.reference.label}."
        )
    if not comparison.is_even:
        return f"the baseline is {baseline.label}."
    return (
        f"{named(baseline.label, unconverged(baseline))} has a {measure} of "
        f"{baseline.mean(metric, 'test'):.4f}."
    )


def ranking_finding(
    ranking: Ranking, comparisons: list[Comparison], effects: list[Effect]
) -> list[str]:
    """Write the paragraphs that say which methods beat the baseline across several datasets."""
    n_datasets = len(ranking.figures)
    margin = comparisons[0].margin
    opening = f"Across {n_datasets} datasets, "
    measure = f"test {comparisons[0].metric.title}"
    if ranking.baseline is None:
        subject = with_verb(ranking.leaders, "has", "tie for")
        return [
            f"{opening}{subject} the best mean rank in {measure}. The baseline did not run on "
            "every dataset."
        ]

    outcomes = _outcomes_across(ranking, comparisons)
    if answers := _answer_questions(outcomes, effects, comparisons):
        paragraphs = [opening + _best_mean_rank(ranking, comparisons), *answers]
    else:
        paragraphs = [opening + _whole_answer(outcomes, margin, measure)]
    level = float(ranking.figures[:, ranking.baseline].mean())
    return paragraphs + note_on_power(outcomes, comparisons[0], level)


def _best_mean_rank(ranking: Ranking, comparisons: list[Comparison]) -> str:
    """Return a sentence on which method ranks best across datasets, and where the baseline is."""
    assert ranking.baseline is not None
    label = ranking.labels[ranking.baseline]
    baseline = named(label, doubts_across(comparisons, label))
    text = (
        f"{with_verb(ranking.leaders, 'has', 'tie for')} the best mean rank in test "
        f"{comparisons[0].metric.title}, {min(ranking.mean_ranks):.2f}."
    )
    if label in ranking.leaders:
        return f"{text} The baseline is {baseline}."
    return f"{text} The baseline, {baseline}, has {ranking.mean_ranks[ranking.baseline]:.2f}."


def _outcomes_across(ranking: Ranking, comparisons: list[Comparison]) -> list[Outcome]:
    """Return the result of each method's test against the baseline across datasets."""
    outcomes = []
    for index, reference_index in enumerate(ranking.references):
        if reference_index is None:
            continue
        label, reference = ranking.labels[index], ranking.labels[reference_index]
        outcomes.append(
            Outcome(
                label,
                reference,
                ranking.verdict(index),
                ranking.gains[index],
                doubt=doubts_across(comparisons, label),
                flaw=baseline_flaw(comparisons, reference),
            )
        )
    return outcomes


def tally(comparisons: list[Comparison]) -> str:
    """Say in one sentence on how many datasets each method is above or below its reference."""
    rows = [row for comparison in comparisons for row in comparison.rows]
    tested = [row for row in rows if not math.isnan(row.adjusted_p)]
    if not tested:
        return f"No difference from the baseline, {baseline_name(comparisons)}, could be tested."
    clauses = []
    for verdict, side in (("better", "above"), ("worse", "below")):
        found = [row for row in tested if discounted(row.verdict, row.reference_flaw) == verdict]
        for same in grouped(found, reference_label):
            counts = Counter(row.label for row in same)
            names = [f"{label} (in {count})" for label, count in counts.most_common()]
            reference = reference_label(same[0])
            clauses.append(f"detectably {side} that of {reference} for {joined(names, 20)}")
    references = " or ".join(dict.fromkeys(map(reference_label, tested)))
    said = ", and ".join(clauses) or f"never detectably different from that of {references}"
    measure = comparisons[0].metric.title
    return f"In the {len(comparisons)} separate comparisons, test {measure} is {said}."


def model_finding(effects: list[Effect], measure: str) -> str:
    """Say which methods gain or lose from a change of loss alone, and of model alone."""
    sentences = []
    for of_loss, changed in ((True, "loss"), (False, "model")):
        outcomes = [_outcome_of_effect(effect) for effect in effects if effect.of_loss == of_loss]
        if outcomes:
            sentences.append(f"Changing the {changed} alone {gains_and_losses(outcomes, measure)}.")
    return " ".join(sentences)


def _outcome_of_effect(effect: Effect, doubt: str = "") -> Outcome:
    flaw = effect.reference_flaw
    return Outcome(effect.label, effect.reference, effect.verdict, effect.gain, doubt, flaw)


def _answer_questions(
    outcomes: list[Outcome], effects: list[Effect], comparisons: list[Comparison]
) -> list[str]:
    """Write a paragraph each on whether another loss, model or existing score is better.

    The list is empty unless the study's methods vary both the loss and the model.
    """
    by_question = _sort_by_question(outcomes, effects, comparisons[0])
    if not by_question[_LOSS] or not by_question[_MODEL]:
        return []
    margin = comparisons[0].margin
    is_a_mean = comparisons[0].panel.kind.has_many_scores
    return [
        f"{asked} {short_answer_on(found, margin, is_a_mean)}{largest_gain(found, margin)}"
        for asked, found in by_question.items()
        if found
    ]


def _whole_answer(outcomes: list[Outcome], margin: float, measure: str) -> str:
    return verdict_sentence(outcomes, margin, measure) + largest_gain(outcomes, margin)


def _sort_by_question(
    outcomes: list[Outcome], effects: list[Effect], comparison: Comparison
) -> dict[str, list[Outcome]]:
    """Sort test results by what the method changes: the loss, the model, a setting or the score."""
    rows = {row.label: row for row in comparison.rows}
    loss_effects = {effect.label: effect for effect in effects if effect.of_loss}
    by_question: dict[str, list[Outcome]] = {_LOSS: [], _MODEL: [], _SETTING: [], _EXISTING: []}
    for outcome in outcomes:
        row, reference = rows[outcome.label], rows[outcome.reference]
        outcome = outcome._replace(is_favoured=row.method.had_more_care_than(reference.method))
        baseline_model = model_of(reference.method)
        if row.runs[0].record.is_existing_score:
            by_question[_EXISTING].append(outcome)
        elif differ_only_in_settings(row, reference):
            by_question[_SETTING].append(outcome)
        elif baseline_model and model_of(row.method) == baseline_model:
            by_question[_LOSS].append(outcome)
        elif row.label in loss_effects:
            # Against the baseline, both its loss and its model differ. So it is judged against the
            # method that has the same model and the usual loss.
            by_question[_LOSS].append(_outcome_of_effect(loss_effects[row.label], outcome.doubt))
        else:
            by_question[_MODEL].append(outcome)
    return by_question
