"""The sentences that answer a study's questions. Each function gives paragraphs."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from aucopt.analysis.across_datasets import Ranking, baseline_flaw
from aucopt.analysis.comparison import Comparison, Row, baseline_name
from aucopt.analysis.loss_vs_model import Effect, model_of
from aucopt.core.grouping import grouped
from aucopt.records.data_wording import sets_in_words
from aucopt.report.numbers import capitalised, gain_interval, joined, signed
from aucopt.report.wording import (
    conclusion,
    discounted,
    doubts_across,
    named,
    unconverged,
    with_verb,
)
from aucopt.statistics.estimate import Estimate

_LOSS, _MODEL = "Does another loss help on the same model?", "Does another model help?"
_EXISTING = "Is an existing score better?"


class Outcome(NamedTuple):
    """How one method fared against a `reference`, which may have a `flaw`."""

    label: str
    reference: str
    verdict: str
    gain: Estimate | None
    doubt: str = ""
    flaw: str = ""

    def reading(self, margin: float) -> str:
        if discounted(self.verdict, self.flaw) == "doubtful":
            return "doubtful"
        return conclusion(self.verdict, self.gain, margin)


def _names(
    outcomes: list[Outcome], with_interval: bool = False, with_size: bool = True
) -> list[str]:
    def size(gain: Estimate | None) -> str:
        if gain is None or not with_size:
            return ""
        interval = f", 95% interval {gain_interval(gain)}" if with_interval else ""
        return signed(gain.estimate) + interval

    return [named(outcome.label, size(outcome.gain), outcome.doubt) for outcome in outcomes]


def _clauses(outcomes: list[Outcome], margin: float, measure: str, says_no: bool) -> list[str]:
    """Of outcomes with one reference. Each method is named once, under its one verdict."""
    by_verdict = defaultdict(list)
    for outcome in outcomes:
        by_verdict[outcome.reading(margin)].append(outcome)
    slightly, clauses = f", by less than {margin:g}", list[str]()

    def whom() -> str:
        return "it" if clauses else outcomes[0].reference + (f" in {measure}" if measure else "")

    for concluded, qualifier in (("better", ""), ("slightly better", slightly)):
        if found := by_verdict[concluded]:
            names = _names(found, len(found) <= 3)
            clauses.append(f"{with_verb(names, 'beats', 'beat')} {whom()}{qualifier}")
    unclear = by_verdict["not detectable"]
    is_tested = len(by_verdict["not tested"]) + len(by_verdict["doubtful"]) < len(outcomes)
    if says_no and not clauses and is_tested and not by_verdict["doubtful"]:
        clauses.append(f"no method detectably beats {whom()}")
        unclear = [outcome for outcome in unclear if outcome.doubt]
    for concluded, qualifier in (("worse", ""), ("slightly worse", slightly)):
        if found := by_verdict[concluded]:
            than = "" if clauses else f" than {whom()}"
            clauses.append(f"{with_verb(_names(found), 'is', 'are')} worse{than}{qualifier}")
    if found := by_verdict["equivalent"]:
        names = _names(found, with_size=False)
        clauses.append(
            f"{with_verb(names, 'is', 'are')} equivalent to {whom()}, within ±{margin:g}"
        )
    if unclear:
        unclear.sort(key=lambda outcome: not outcome.doubt)  # A long list is cut short.
        clauses.append(
            f"{joined(_names(unclear, with_size=False))} cannot be told apart from {whom()}"
        )
    if found := by_verdict["doubtful"]:
        names = _names(found, with_size=False)
        clauses.append(f"{with_verb(names, 'has', 'have')} no verdict against {whom()}")
    if found := by_verdict["not tested"]:
        clauses.append(f"{joined(_names(found))} could not be tested against {whom()}")
    return clauses


def _sentence(outcomes: list[Outcome], margin: float, measure: str = "") -> str:
    """With a `measure` it stands alone, and not after a question's short answer."""
    by_reference = grouped(outcomes, lambda outcome: outcome.reference)
    clauses = [_clauses(same, margin, measure, bool(measure)) for same in by_reference]
    return "; ".join(clause for some in clauses for clause in some) + "."


def _answer(outcomes: list[Outcome], margin: float) -> str:
    found = {outcome.reading(margin) for outcome in outcomes}
    if "better" in found:
        return "Yes"
    if "slightly better" in found:
        return "Hardly"
    if found & {"not tested", "doubtful"}:
        return "Unknown"
    return "Not detectably" if "not detectable" in found else "No"


def _answers(
    outcomes: list[Outcome], effects: list[Effect], comparisons: list[Comparison]
) -> list[str]:
    """Each question with its answer; empty unless the methods vary both the loss and the model."""
    margin, rows = comparisons[0].margin, {row.label: row for row in comparisons[0].rows}
    asked: dict[str, list[Outcome]] = {_LOSS: [], _MODEL: [], _EXISTING: []}
    own = {c.label: c for c in effects if c.of_loss}
    for outcome in outcomes:
        row, usual = rows[outcome.label], model_of(rows[outcome.reference].method)
        if row.runs[0].record.is_existing_score:
            asked[_EXISTING].append(outcome)
        elif usual and model_of(row.method) == usual:
            asked[_LOSS].append(outcome)
        elif other := own.get(row.label):
            gain = other.reference, other.verdict, other.gain, outcome.doubt, other.reference_flaw
            asked[_LOSS].append(Outcome(row.label, *gain))
        else:
            asked[_MODEL].append(outcome)
    if not asked[_LOSS] or not asked[_MODEL]:
        return []
    said = []
    for question, found in asked.items():
        if found:
            answer = _answer(found, margin)
            rest = [
                o
                for o in found
                if answer != "Not detectably" or o.doubt or o.reading(margin) != "not detectable"
            ]
            mark = ": " if len(rest) == len(found) else ", and "
            said.append(f"{question} {answer}{mark + _sentence(rest, margin) if rest else '.'}")
    return said


def _power(outcomes: list[Outcome], margin: float) -> list[str]:
    """What "not detectable" leaves open, if nothing was detected."""
    tested = [o for o in outcomes if o.verdict != "not tested"]
    unclear = [o.gain for o in tested if o.gain and o.reading(margin) == "not detectable"]
    sizes = [size for gain in unclear if (size := gain.findable(len(tested))) > 0]
    if not sizes or any(outcome.verdict == "better" for outcome in outcomes):
        return []
    return [
        f"This study would find a true gain of about {np.median(sizes):.2g}, four times in five."
    ]


def panel_finding(comparison: Comparison, effects: list[Effect]) -> list[str]:
    best, part, metric = comparison.rows[0], comparison.part, comparison.metric
    sets = sets_in_words(comparison.panel.first, comparison.panel.label)
    opening, figure = f"{capitalised(sets)}, ", f"{best.mean(metric, part):.4f}"
    leader = named(best.label, unconverged(best))
    if len(comparison.rows) == 1:
        runs = "a single run" if len(best.method.runs) == 1 else "the only method"
        return [
            f"{opening}{leader} has a {part} {metric.title} of {figure}. It is {runs}, so there "
            "is nothing to compare it with."
        ]
    highest = f"{opening}{leader} has the highest {part} {metric.title}, {figure}."
    if part == "train":
        return [f"{highest} With no test rows, no difference can be tested."]
    baseline = comparison.baseline
    if baseline is None:
        return [
            f"{highest} The baseline, {comparison.wanted_baseline}, is missing, so no difference "
            "is tested: run it, or name another with baseline= (--baseline for a rebuild)."
        ]
    rows, measure = [row for row in comparison.rows if row is not baseline], f"test {metric.title}"
    outcomes = [
        Outcome(
            r.label,
            (r.reference or baseline).label,
            r.verdict,
            r.difference,
            unconverged(r),
            r.reference_flaw,
        )
        for r in rows
    ]
    if answers := _answers(outcomes, effects, [comparison]):
        said = [opening + _standing(comparison, baseline, measure), *answers]
    else:
        said = [opening + _sentence(outcomes, comparison.margin, measure)]
    limits = [
        *_power(outcomes, comparison.margin),
        *_one_seed(rows),
        *_too_few_units(rows, comparison),
    ]
    return said + ([" ".join(limits)] if limits else [])


def _standing(comparison: Comparison, baseline: Row, measure: str) -> str:
    best, metric = comparison.rows[0], comparison.metric
    if best.verdict == "better" and best.reference and not best.reference_flaw:
        return (
            f"{best.label} does best, with a {measure} of {best.mean(metric, 'test'):.4f} against "
            f"{best.reference_mean('test'):.4f} for {best.reference.label}."
        )
    if not comparison.is_even:
        return f"the baseline is {baseline.label}."
    return (
        f"{named(baseline.label, unconverged(baseline))} has a {measure} of "
        f"{baseline.mean(metric, 'test'):.4f}."
    )


def _one_seed(rows: Iterable[Row]) -> Iterator[str]:
    single = [
        runs[0].record
        for row in rows
        if row.difference and len(row.matches) == 1
        for runs in row.matches[0]
        if len(runs) == 1 or runs[0].record.config["objective"].get("random_state") is not None
    ]
    if names := [*dict.fromkeys(r.objective for r in single if r.is_random is not False)]:
        yield (
            f"With one seed of {joined(names)}, which may be random, the verdict is about these "
            "fitted models and not about their methods. More seeds, and no fixed random_state, "
            "would tell."
        )


def _too_few_units(rows: Iterable[Row], comparison: Comparison) -> Iterator[str]:
    gains = [row.difference for row in rows]
    if counts := [gain.units for gain in gains if gain and gain.units is not None]:
        kind = "groups" if comparison.panel.first.data.grouped else "rows"
        side = "One class" if comparison.panel.kind.has_classes else "One side of the pairs"
        yield (
            f"{side} has only {math.floor(min(counts))} independent test {kind}; with so few, "
            "a test would raise too many false alarms."
        )


def ranking_finding(
    ranking: Ranking, comparisons: list[Comparison], effects: list[Effect]
) -> list[str]:
    count, base, first = len(ranking.figures), ranking.baseline, comparisons[0]
    opening, measure = f"Across {count} datasets, ", f"{ranking.part} {first.metric.title}"
    if count < ranking.datasets_needed or base is None:
        leader = f"{opening}{ranking.labels[0]} has the best mean rank in {measure}"
        if count >= ranking.datasets_needed:
            return [f"{leader}. The baseline did not run on every dataset."]
        return [
            f"{leader}, but that is too few datasets for any difference to be significant: "
            f"{len(ranking.labels)} methods need at least {ranking.datasets_needed}."
        ]
    outcomes = [
        Outcome(
            label, ranking.labels[other], ranking.verdict(k), ranking.gains[k],
            doubts_across(comparisons, label), baseline_flaw(comparisons, ranking.labels[other]),
        )
        for k, (label, other) in enumerate(zip(ranking.labels, ranking.references, strict=True))
        if other is not None
    ]  # fmt: skip
    baseline = named(ranking.labels[base], doubts_across(comparisons, ranking.labels[base]))
    if answers := _answers(outcomes, effects, comparisons):
        said = [f"{opening}the baseline in {measure} is {baseline}.", *answers]
    else:
        said = [opening + _sentence(outcomes, first.margin, measure)]
    return said + _power(outcomes, first.margin)


def tally(comparisons: list[Comparison]) -> str:
    rows = [row for comparison in comparisons for row in comparison.rows]
    baseline = baseline_name(comparisons)
    if all(math.isnan(row.adjusted_p) for row in rows):
        return f"No difference from the baseline, {baseline}, could be tested."
    clauses = []
    for verdict, side in (("better", "above"), ("worse", "below")):
        counts = Counter(
            row.label for row in rows if discounted(row.verdict, row.reference_flaw) == verdict
        )
        if names := joined([f"{label} (in {n})" for label, n in counts.most_common()], 20):
            clauses.append(f"detectably {side} that of {baseline} for {names}")
    found = ", and ".join(clauses) or f"never detectably different from that of {baseline}"
    measure = comparisons[0].metric.title
    return f"In the {len(comparisons)} separate comparisons, test {measure} is {found}."


def model_finding(effects: list[Effect], measure: str) -> str:
    said = []
    for of_loss, opening in (
        (True, "Changing the loss alone"),
        (False, "Changing the model alone"),
    ):
        family = [
            Outcome(c.label, c.reference, discounted(c.verdict, c.reference_flaw), c.gain)
            for c in effects
            if c.of_loss == of_loss
        ]
        clauses = [
            f"{verb} {measure} for {joined(names, 20)}"
            for verdict, verb in (("better", "gains"), ("worse", "loses"))
            if (names := _names([o for o in family if o.verdict == verdict]))
        ]
        is_tested = all(outcome.verdict == "not detectable" for outcome in family)
        nothing = f"makes no detectable difference to {measure}" if is_tested else "has no verdict"
        said += [f"{opening} {', and '.join(clauses) or nothing}."] if family else []
    return " ".join(said)
