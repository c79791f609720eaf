"""The one place where statistics become a verdict's words and signs."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from aucopt.analysis.across_datasets import Ranking
from aucopt.analysis.comparison import Comparison, Row, baseline_name
from aucopt.analysis.loss_vs_model import Contrast, model_of
from aucopt.pairs.kind import Kind
from aucopt.report.document import Cell
from aucopt.report.numbers import NONE, gain_interval, joined, signed
from aucopt.statistics.estimate import Estimate, qualified

DETECTED = ("better", "worse")
MARKS = {"better": "▲", "worse": "▼", "not detectable": "·", "not tested": "?"}
_EQUIVALENT, _UNCONVERGED = "≈", "†"

_READING = (
    "With several splits, a figure is their mean, and ± their standard deviation. A difference is "
    "a method's test figure minus the baseline's, on the same splits. Each interval stands alone, "
    "while p-values are adjusted by Holm's method for all the comparisons in a table, and a "
    'verdict needs an adjusted p below 0.05. "Not detectable" does not mean equal: a method is '
    "only called equivalent, or said to differ by less than the margin, if its whole interval lies "
    "within the margin. The highest test figure of several is optimistic as an estimate for new "
    "data."
)
_MEASURES = {
    "ordered": "The concordance is the share of pairs that the scores put in the right order, a "
    "tie counting a half.",
    "censored": "The C-index is Harrell's: the share of pairs in which the earlier event has the "
    "higher score. It depends on the censoring, so it compares methods on one table, but not "
    "tables that were followed for different lengths of time.",
}


def reading(comparisons: list[Comparison]) -> str:
    """How to read the figures, and the measures of the kinds of pair that occur."""
    kinds = [comparison.panel.kind for comparison in comparisons]
    said = [_READING, *(_MEASURES.get(kind.target, "") for kind in kinds)]
    if Kind() in kinds:
        said.append("Partial AUC is standardised so that chance is 0.5.")
    if any(kind.is_within for kind in kinds):
        said.append("A group figure is the mean of the groups' own, weighted by their rows.")
    if set(kinds) - {Kind()}:
        said.append("Somers' D is twice the figure, less 1.")
    return " ".join(dict.fromkeys(filter(None, said)))


def usual_loss(comparisons: list[Comparison]) -> str:
    losses = {comparison.panel.kind.usual_loss for comparison in comparisons}
    return losses.pop() if len(losses) == 1 else "the usual loss"


def legend(margin: float) -> str:
    return (
        f"▲ better, ▼ worse, {_EQUIVALENT} equivalent within ±{margin:g}, · not "
        f"detectable, ? not tested, {_UNCONVERGED} some runs, or the baseline's, did not converge."
    )


def unconverged(*rows: Row | None) -> str:
    runs = [run for row in rows if row for run in row.method.runs]
    count = sum(run.record.converged is False for run in runs)
    return f"{count} of {len(runs)} runs did not converge" if count else ""


def one_verdict(verdict: str, gain: Estimate | None, margin: float) -> str:
    """What the test and the margin say together."""
    if gain is None or gain.equivalence(margin) != "equivalent":
        return verdict
    return f"{verdict}, by less than {margin:g}" if verdict in DETECTED else "equivalent"


def verdict_cell(
    verdict: str, gain: Estimate | None, margin: float, doubt: str = "", converged: bool = True
) -> Cell:
    """`converged` is said of the method that it is compared with."""
    text = qualified(verdict, converged)
    if text != verdict:
        return Cell(named(text, doubt), "doubtful")
    return Cell(named(one_verdict(verdict, gain, margin), doubt), verdict)


def difference_cell(row: Row, comparison: Comparison, link: str = "") -> Cell:
    """A difference and its verdict, in the space of one figure."""
    if row.difference is None:
        return Cell(NONE, "not tested", "?", "not tested", link)
    words = one_verdict(row.verdict, row.difference, comparison.margin)
    mark = _EQUIVALENT if words == "equivalent" else MARKS[row.verdict]
    if doubt := unconverged(row):
        mark, words = mark + _UNCONVERGED, f"{words}; {doubt}"
    if row.verdict == "better" and not row.baseline_converged:
        mark, words = MARKS["better"] + _UNCONVERGED, f"{words}; the baseline did not converge"
    return Cell(signed(row.difference.estimate, fine=False), row.verdict, mark, words, link)


def level_cell(text: str, row: Row, link: str = "") -> Cell:
    doubt = unconverged(row)
    return Cell(text, "", _UNCONVERGED * bool(doubt), doubt, link)


def named(label: str, *details: str) -> str:
    if not (said := "; ".join(filter(None, details))):
        return label
    return f"{label} [{said}]" if label.endswith(")") else f"{label} ({said})"


class Outcome(NamedTuple):
    """How one method fared against a reference."""

    label: str
    verdict: str
    gain: Estimate | None
    doubt: str = ""


def _names(
    outcomes: list[Outcome], with_interval: bool = False, with_size: bool = True
) -> list[str]:
    def size(gain: Estimate | None) -> str:
        if gain is None or not with_size:
            return ""
        interval = f", 95% interval {gain_interval(gain)}" if with_interval else ""
        return signed(gain.estimate) + interval

    return [named(outcome.label, size(outcome.gain), outcome.doubt) for outcome in outcomes]


def with_verb(names: list[str], one: str, many: str) -> str:
    return f"{joined(names)} {many if len(names) > 1 else one}"


def _sentence(outcomes: list[Outcome], baseline: str, measure: str, margin: float) -> str:
    """Each method is named once, under its one verdict."""
    by_verdict = defaultdict(list)
    for outcome in outcomes:
        by_verdict[one_verdict(outcome.verdict, outcome.gain, margin)].append(outcome)
    slightly = f", by less than {margin:g}"
    clauses: list[str] = []
    for qualifier in ("", slightly):
        if found := by_verdict["better" + qualifier]:
            names, whom = (
                _names(found, len(found) <= 3),
                "it" if clauses else f"{baseline} in {measure}",
            )
            clauses.append(f"{with_verb(names, 'beats', 'beat')} {whom}{qualifier}")
    if not clauses and len(by_verdict["not tested"]) < len(outcomes):
        clauses.append(f"no method detectably beats {baseline} in {measure}")
    for qualifier in ("", slightly):
        if found := by_verdict["worse" + qualifier]:
            clauses.append(f"{with_verb(_names(found), 'is', 'are')} worse{qualifier}")
    if found := by_verdict["equivalent"]:
        names = _names(found, with_size=False)
        clauses.append(f"{with_verb(names, 'is', 'are')} equivalent to it, within ±{margin:g}")
    if found := by_verdict["not detectable"]:
        found.sort(key=lambda outcome: not outcome.doubt)  # A long list is cut short.
        clauses.append(f"{joined(_names(found, with_size=False))} cannot be told apart from it")
    if found := by_verdict["not tested"]:
        against = "" if clauses else f" against {baseline} in {measure}"
        clauses.append(f"{joined(_names(found))} could not be tested{against}")
    return "; ".join(clauses) + "."


def _answer(outcomes: list[Outcome], margin: float) -> str:
    found = {one_verdict(outcome.verdict, outcome.gain, margin) for outcome in outcomes}
    if "better" in found:
        return "Yes"
    if any(verdict.startswith("better") for verdict in found):
        return "Hardly"
    if "not tested" in found:
        return "Unknown"
    return "Not detectably" if "not detectable" in found else "No"


def _questions(
    outcomes: list[Outcome], models: Mapping[str, str | None], baseline: str
) -> dict[str, list[Outcome]]:
    """The outcomes under the question that each answers; empty unless both questions arise."""
    same = [o for o in outcomes if models[baseline] and models[o.label] == models[baseline]]
    other = [outcome for outcome in outcomes if outcome not in same]
    if not same or not other:
        return {}
    return {"Does another loss help on the same model?": same, "Does another model help?": other}


def _answers(outcomes: list[Outcome], comparison: Comparison, baseline: str, measure: str) -> str:
    """Empty if the methods do not vary both the loss and the model."""
    models = {row.label: model_of(row.method) for row in comparison.rows}
    existing = {row.label for row in comparison.rows if row.runs[0].record.is_existing_score}
    questions = _questions([o for o in outcomes if o.label not in existing], models, baseline)
    if questions and existing:
        questions["Is an existing score better?"] = [o for o in outcomes if o.label in existing]
    return "".join(
        f" {question} {_answer(found, comparison.margin)}: "
        f"{_sentence(found, baseline, measure, comparison.margin)}"
        for question, found in questions.items()
    )


def panel_finding(comparison: Comparison) -> str:
    best, part, metric = comparison.rows[0], comparison.part, comparison.metric
    opening, figure = f"On {comparison.panel.label}, ", f"{best.mean(metric, part):.4f}"
    leader = named(best.label, unconverged(best))
    if len(comparison.rows) == 1:
        runs = "a single run" if len(best.method.runs) == 1 else "the only method"
        return (
            f"{opening}{leader} has a {part} {metric.title} of {figure}. It is {runs}, so there "
            "is nothing to compare it with."
        )
    highest = f"{opening}{leader} has the highest {part} {metric.title}, {figure}."
    if part == "train":
        return f"{highest} With no test rows, no difference can be tested."
    baseline = comparison.baseline
    if baseline is None:
        return (
            f"{highest} The baseline, {comparison.wanted_baseline}, is missing, so no difference "
            "is tested: run it, or name another with baseline= (--baseline for a rebuild)."
        )
    rows = [row for row in comparison.rows if row is not baseline]
    outcomes = [Outcome(r.label, r.verdict, r.difference, unconverged(r)) for r in rows]
    base, measure = named(baseline.label, unconverged(baseline)), f"test {metric.title}"
    if answers := _answers(outcomes, comparison, baseline.label, measure):
        said = f"{base} has a {measure} of {baseline.mean(metric, part):.4f}.{answers}"
    else:
        said = _sentence(outcomes, base, measure, comparison.margin)
    return opening + said + too_few_units([row.difference for row in rows], comparison)


def too_few_units(gains: Iterable[Estimate | None], comparison: Comparison) -> str:
    if not (counts := [gain.units for gain in gains if gain and gain.units is not None]):
        return ""
    kind = "groups" if comparison.panel.first.data.grouped else "rows"
    side = "One class" if comparison.panel.kind.target == "binary" else "One side of the pairs"
    return (
        f" {side} has only {math.floor(min(counts))} independent test {kind}; with so few, "
        "a test would raise too many false alarms."
    )


def doubts_across(comparisons: list[Comparison], label: str) -> str:
    return unconverged(*(comparison.row(label) for comparison in comparisons))


def ranking_finding(ranking: Ranking, comparisons: list[Comparison]) -> str:
    count, base, first = len(ranking.figures), ranking.baseline, comparisons[0]
    opening, measure = f"Across {count} datasets, ", f"{ranking.part} {first.metric.title}"
    if count < ranking.datasets_needed or base is None:
        leader = f"{opening}{ranking.labels[0]} has the best mean rank in {measure}"
        if count >= ranking.datasets_needed:
            return f"{leader}. The baseline did not run on every dataset."
        return (
            f"{leader}, but that is too few datasets for any difference to be significant: "
            f"{len(ranking.labels)} methods need at least {ranking.datasets_needed}."
        )
    outcomes = [
        Outcome(label, ranking.verdict(k), ranking.gains[k], doubts_across(comparisons, label))
        for k, label in enumerate(ranking.labels)
        if k != base
    ]
    baseline = named(ranking.labels[base], doubts_across(comparisons, ranking.labels[base]))
    if answers := _answers(outcomes, first, ranking.labels[base], measure):
        return f"{opening}the baseline is {baseline}.{answers}"
    return opening + _sentence(outcomes, baseline, measure, first.margin)


def tally(comparisons: list[Comparison]) -> str:
    rows = [row for comparison in comparisons for row in comparison.rows]
    baseline = baseline_name(comparisons)
    if all(math.isnan(row.adjusted_p) for row in rows):
        return f"No difference from the baseline, {baseline}, could be tested."
    clauses = []
    for verdict, side in (("better", "above"), ("worse", "below")):
        counts = Counter(row.label for row in rows if row.verdict == verdict)
        if names := joined([f"{label} (in {n})" for label, n in counts.most_common()], 20):
            clauses.append(f"detectably {side} that of {baseline} for {names}")
    found = ", and ".join(clauses) or f"never detectably different from that of {baseline}"
    measure = comparisons[0].metric.title
    return f"In the {len(comparisons)} separate comparisons, test {measure} is {found}."


def model_finding(contrasts: list[Contrast], measure: str) -> str:
    said = []
    for of_loss, opening in (
        (True, "Changing the loss alone"),
        (False, "Changing the model alone"),
    ):
        family = [
            Outcome(
                c.label,
                c.verdict,
                c.gain,
                "" if c.reference_converged else f"but {c.reference} did not converge",
            )
            for c in contrasts
            if c.of_loss == of_loss
        ]
        clauses = [
            f"{verb} {measure} for {joined(names, 20)}"
            for verdict, verb in (("better", "gains"), ("worse", "loses"))
            if (names := _names([o for o in family if o.verdict == verdict]))
        ]
        tested = any(contrast.verdict != "not tested" for contrast in family)
        nothing = (
            f"makes no detectable difference to {measure}" if tested else "could not be tested"
        )
        said.append(f"{opening} {', and '.join(clauses) or nothing}.")
    return " ".join(said)
