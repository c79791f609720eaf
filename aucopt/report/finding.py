"""The sentences that answer a study's questions, with which its report opens."""

import math
from collections import Counter, defaultdict
from typing import NamedTuple

from aucopt.analysis.across_datasets import Ranking, baseline_flaw
from aucopt.analysis.comparison import Comparison, Row, baseline_name
from aucopt.analysis.loss_vs_model import Effect, differ_only_in_settings, model_of
from aucopt.core.errors import counted
from aucopt.core.grouping import grouped
from aucopt.records.data_wording import sets_in_words
from aucopt.records.run import Run
from aucopt.report.few_rows import notes_on_few_rows
from aucopt.report.numbers import capitalised, gain_interval, joined, signed
from aucopt.report.references import reference_label
from aucopt.report.target_findings import target_findings
from aucopt.report.titles import table_name
from aucopt.report.wording import (
    PICKED_ON_TEST_ROWS,
    conclusion,
    discounted,
    doubts_across,
    named,
    unconverged,
    with_verb,
)
from aucopt.statistics.estimate import Estimate

_LOSS = "Does another loss help on the same model?"
_MODEL = "Does another model help?"
_SETTING = "Does another setting of the baseline help?"
_EXISTING = "Is an existing score better?"

_RANDOM_SPLITS = ("holdout", "kfold")
# Beyond this many splits, it is the rows that limit a test.
_ENOUGH_SPLITS = 10


class Outcome(NamedTuple):
    """The result of testing one method against another, the `reference`.

    `doubt` says that some of the method's own runs did not converge, and `flaw` says what is wrong
    with the reference. Either may be empty. The method `is_favoured` if it had more care.
    """

    label: str
    reference: str
    verdict: str
    gain: Estimate | None
    doubt: str = ""
    flaw: str = ""
    is_favoured: bool = False

    def concluded(self, margin: float) -> str:
        """Return a test's verdict, such as "slightly better", given the margin of equivalence.

        A win over a flawed baseline is "doubtful".
        """
        if discounted(self.verdict, self.flaw) == "doubtful":
            return "doubtful"
        return conclusion(self.verdict, self.gain, margin)


def panel_finding(comparison: Comparison, effects: list[Effect]) -> list[str]:
    """Write the paragraphs that say which methods beat the baseline on one dataset."""
    opening = f"{capitalised(on_dataset(comparison))}, "
    baseline = comparison.baseline
    if baseline is None or len(comparison.rows) == 1 or comparison.part == "train":
        return [opening + _finding_without_tests(comparison), *target_findings(comparison)]

    measure = f"test {comparison.metric.title}"
    outcomes = [_outcome_of(row, baseline) for row in comparison.rows if row is not baseline]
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
    return _sentence([_outcome_of(row, comparison.baseline) for row in rows], comparison.margin)


def limits(comparison: Comparison) -> list[str]:
    """Return sentences on the limits of a dataset's tests: low power, one seed or few rows."""
    baseline = comparison.baseline
    assert baseline is not None
    rows = [row for row in comparison.rows if row is not baseline]
    outcomes = [_outcome_of(row, baseline) for row in rows]
    return [
        *_note_on_power(outcomes, comparison, baseline.mean(comparison.metric, "test")),
        *_note_on_few_splits(rows, comparison),
        *(_note_on_single_seeds(rows) or _note_on_one_training_set(rows)),
        *notes_on_few_rows(rows, comparison),
    ]


def _outcome_of(row: Row, baseline: Row) -> Outcome:
    reference = row.reference or baseline
    doubt = unconverged(row)
    return Outcome(
        row.label, reference.label, row.verdict, row.difference, doubt, row.reference_flaw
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
    return paragraphs + _note_on_power(outcomes, comparisons[0], level)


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
            sentences.append(
                f"Changing the {changed} alone {_gains_and_losses(outcomes, measure)}."
            )
    return " ".join(sentences)


def _outcome_of_effect(effect: Effect, doubt: str = "") -> Outcome:
    flaw = effect.reference_flaw
    return Outcome(effect.label, effect.reference, effect.verdict, effect.gain, doubt, flaw)


def _gains_and_losses(outcomes: list[Outcome], measure: str) -> str:
    """Return a phrase on which methods a change helps or harms: "gains test AUC for svm"."""
    clauses = []
    for verdict, verb in (("better", "gains"), ("worse", "loses")):
        found = [each for each in outcomes if discounted(each.verdict, each.flaw) == verdict]
        if found:
            clauses.append(f"{verb} {measure} for {joined(_names_with_gains(found), 20)}")
    if clauses:
        return ", and ".join(clauses)
    if all(outcome.verdict == "not detectable" for outcome in outcomes):
        return f"makes no detectable difference to {measure}"
    return "has no verdict"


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
        f"{asked} {_answer(found, margin, is_a_mean)}{_largest_gain(found, margin)}"
        for asked, found in by_question.items()
        if found
    ]


def _whole_answer(outcomes: list[Outcome], margin: float, measure: str) -> str:
    return _sentence(outcomes, margin, measure) + _largest_gain(outcomes, margin)


def _largest_gain(outcomes: list[Outcome], margin: float) -> str:
    """Return a sentence on the largest gain, if its verdict does not give its size already.

    The sentence starts with a space. It is "" if no method gains.
    """
    gains = [(each.gain, each) for each in outcomes if each.gain and each.gain.estimate >= 5e-5]
    if not gains:
        return ""
    gain, best = max(gains, key=lambda pair: pair[0].estimate)
    if best.concluded(margin) not in ("not detectable", "equivalent", "doubtful"):
        return ""
    size = f"{signed(gain.estimate)} over {best.reference} (95% interval {gain_interval(gain)})"
    if len(outcomes) == 1:
        return f" The gain of {best.label} is {size}."
    return f" The largest gain is that of {best.label}, {size}."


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


def _answer(outcomes: list[Outcome], margin: float, is_a_mean: bool) -> str:
    """Return a sentence on whether some methods beat the baseline, opening with "Yes" or "No".

    It may also open with "Hardly", "Unknown" or "Not detectably". The evidence follows. If the
    metric `is_a_mean` over classes or labels, the answer says that it holds for that mean only.
    """
    concluded = set()
    for outcome in outcomes:
        may_be_unfair = outcome.is_favoured and outcome.verdict == "better"
        concluded.add("doubtful" if may_be_unfair else outcome.concluded(margin))
    if "better" in concluded:
        short_answer = "Yes"
    elif "slightly better" in concluded:
        short_answer = "Hardly"
    elif concluded & {"not tested", "doubtful"}:
        short_answer = "Unknown"
    elif "not detectable" in concluded:
        return _answer_not_detectably(outcomes, margin, is_a_mean)
    else:
        short_answer = "Not in the mean" if is_a_mean else "No"
    return f"{short_answer}: {_sentence(outcomes, margin)}"


def _answer_not_detectably(outcomes: list[Outcome], margin: float, is_a_mean: bool) -> str:
    """Return the answer "Not detectably", with any method that is worse, equivalent or in doubt."""
    answer = "Not detectably in the mean" if is_a_mean else "Not detectably"
    notable = [
        each for each in outcomes if each.doubt or each.concluded(margin) != "not detectable"
    ]
    if len(notable) == len(outcomes):
        return f"{answer}: {_sentence(notable, margin)}"
    references = dict.fromkeys(each.reference for each in outcomes if each not in notable)
    answer += f", against {joined(list(references))}"
    return f"{answer}; {_sentence(notable, margin)}" if notable else f"{answer}."


def _sentence(outcomes: list[Outcome], margin: float, measure: str = "") -> str:
    """Sum up some methods' test results in one sentence, with a clause for each verdict.

    With a `measure` the sentence stands alone: it names the measure, and says so if no method wins.
    Without one, it follows a short answer such as "Yes".
    """
    clauses = []
    for same_reference in grouped(outcomes, lambda outcome: outcome.reference):
        clauses += _clauses(same_reference, margin, measure)
    return "; ".join(clauses) + "."


def _clauses(outcomes: list[Outcome], margin: float, measure: str) -> list[str]:
    """Return a clause for each verdict, such as "a and b beat logistic", for a report's answer."""
    by_conclusion = defaultdict(list)
    for outcome in outcomes:
        by_conclusion[outcome.concluded(margin)].append(outcome)
    slightly = f", by less than {margin:g}"
    clauses: list[str] = []

    def reference() -> str:
        """Return the baseline's name for a sentence's first clause, and "it" for later clauses."""
        if clauses:
            return "it"
        return f"{outcomes[0].reference} in {measure}" if measure else outcomes[0].reference

    for concluded, qualifier in (("better", ""), ("slightly better", slightly)):
        if found := by_conclusion[concluded]:
            names = _names_with_gains(found, with_interval=len(found) <= 3)
            clauses.append(f"{with_verb(names, 'beats', 'beat')} {reference()}{qualifier}")
    unclear = by_conclusion["not detectable"]
    some_are_tested = len(by_conclusion["not tested"]) < len(outcomes)
    if measure and not clauses and some_are_tested and not by_conclusion["doubtful"]:
        clauses.append(f"no method detectably beats {reference()}")
        unclear = [outcome for outcome in unclear if outcome.doubt]
    for concluded, qualifier in (("worse", ""), ("slightly worse", slightly)):
        if found := by_conclusion[concluded]:
            subject = with_verb(_names_with_gains(found), "is", "are")
            than = "" if clauses else f" than {reference()}"
            clauses.append(f"{subject} worse{than}{qualifier}")
    if found := by_conclusion["equivalent"]:
        subject = with_verb(_names(found), "is", "are")
        clauses.append(f"{subject} equivalent to {reference()}, within ±{margin:g}")
    if unclear:
        # A long list is cut short, so the methods with a doubt come first.
        unclear.sort(key=lambda outcome: not outcome.doubt)
        clauses.append(f"{joined(_names(unclear))} cannot be told apart from {reference()}")
    if found := by_conclusion["doubtful"]:
        subject = with_verb(_names(found), "has", "have")
        clauses.append(f"{subject} no verdict against {reference()}")
    if found := by_conclusion["not tested"]:
        subject = joined(_names_with_gains(found))
        clauses.append(f"{subject} could not be tested against {reference()}")
    return clauses


def _names(outcomes: list[Outcome]) -> list[str]:
    return [named(outcome.label, outcome.doubt) for outcome in outcomes]


def _names_with_gains(outcomes: list[Outcome], with_interval: bool = False) -> list[str]:
    """Return each method's label with its gain in brackets, such as "svm (+0.0021)"."""
    names = []
    for outcome in outcomes:
        size = ""
        if outcome.gain is not None:
            size = signed(outcome.gain.estimate)
            if with_interval:
                size += f", 95% interval {gain_interval(outcome.gain)}"
        names.append(named(outcome.label, size, outcome.doubt))
    return names


def _note_on_power(outcomes: list[Outcome], comparison: Comparison, level: float) -> list[str]:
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
