"""The outcomes of tests between methods, and the sentences that sum several of them up."""

from collections import defaultdict
from typing import NamedTuple

from aucopt.analysis.comparison import Row
from aucopt.core.grouping import grouped
from aucopt.report.numbers import gain_interval, joined, signed
from aucopt.report.wording import (
    conclusion,
    discounted,
    named,
    unconverged,
    with_verb,
)
from aucopt.statistics.estimate import Estimate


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


def outcome_of(row: Row, baseline: Row) -> Outcome:
    reference = row.reference or baseline
    doubt = unconverged(row)
    return Outcome(
        row.label, reference.label, row.verdict, row.difference, doubt, row.reference_flaw
    )


def short_answer_on(outcomes: list[Outcome], margin: float, is_a_mean: bool) -> str:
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
    return f"{short_answer}: {verdict_sentence(outcomes, margin)}"


def _answer_not_detectably(outcomes: list[Outcome], margin: float, is_a_mean: bool) -> str:
    """Return the answer "Not detectably", with any method that is worse, equivalent or in doubt."""
    answer = "Not detectably in the mean" if is_a_mean else "Not detectably"
    notable = [
        each for each in outcomes if each.doubt or each.concluded(margin) != "not detectable"
    ]
    if len(notable) == len(outcomes):
        return f"{answer}: {verdict_sentence(notable, margin)}"
    references = dict.fromkeys(each.reference for each in outcomes if each not in notable)
    answer += f", against {joined(list(references))}"
    return f"{answer}; {verdict_sentence(notable, margin)}" if notable else f"{answer}."


def verdict_sentence(outcomes: list[Outcome], margin: float, measure: str = "") -> str:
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


def largest_gain(outcomes: list[Outcome], margin: float) -> str:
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


def gains_and_losses(outcomes: list[Outcome], measure: str) -> str:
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
