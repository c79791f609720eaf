"""The one place where statistics become a verdict's words and signs."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from aucopt.analysis import segments
from aucopt.analysis.across_datasets import Ranking
from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.loss_vs_model import Contrast
from aucopt.analysis.setting_curves import Curve, Sweep
from aucopt.report.document import Cell
from aucopt.report.numbers import NONE, gain_interval, joined, setting_text, signed
from aucopt.statistics.estimate import Estimate, qualified

DETECTED = ("better", "worse")
_MARKS = {"better": "▲", "worse": "▼", "not detectable": "·", "not tested": "?"}
_EQUIVALENT, _UNCONVERGED = "≈", "†"
_WITHIN = {"equivalent": "yes", "not equivalent": "no", "inconclusive": "unclear"}

READING = (
    "Figures are means over splits; ± is their standard deviation. A difference is a method's test "
    "figure minus the baseline's, on the same splits. Each interval stands alone, while p-values "
    "are adjusted by Holm's method for all the comparisons in a table, and a verdict needs an "
    'adjusted p below 0.05. "Not detectable" does not mean equal. A method is equivalent to the '
    "baseline if its whole interval lies within the margin, so a tiny gain can be both detectable "
    "and equivalent. The highest test figure of several is optimistic as an estimate for new data. "
    "Partial AUC is standardised so that chance is 0.5."
)


def legend(margin: float) -> str:
    return (
        f"▲ better, ▼ worse, {_EQUIVALENT} not detectable and equivalent within ±{margin:g}, · not "
        f"detectable, ? not tested, {_UNCONVERGED} some runs, or the baseline's, did not converge."
    )


def within(equivalence: str) -> str:
    return _WITHIN.get(equivalence, NONE)


def unconverged(*rows: Row | None) -> str:
    runs = [run for row in rows if row for run in row.method.runs]
    count = sum(run.record.converged is False for run in runs)
    return f"{count} of {len(runs)} runs did not converge" if count else ""


def verdict_cell(verdict: str, doubt: str = "", reference_converged: bool = True) -> Cell:
    text = qualified(verdict, reference_converged)
    return Cell(named(text, doubt), verdict if text == verdict else "doubtful")


def baseline_caution(comparisons: list[Comparison]) -> str:
    """What must stand beside any gain over a baseline that did not converge."""
    failing = [c for c in comparisons if c.baseline and not c.baseline_converged]
    if not failing or all(len(c.rows) == 1 for c in failing):
        return ""
    where = f" on {joined([c.panel.label for c in failing])}" if len(comparisons) > 1 else ""
    return (
        f" The baseline did not converge{where}, so a gain over it is no gain: give it a penalty "
        "(C=1 for logistic) or set tune=true, and compare again."
    )


def difference_cell(row: Row, comparison: Comparison, link: str = "") -> Cell:
    """A difference and its verdict, in the space of one figure."""
    if row.difference is None:
        return Cell(NONE, "not tested", "?", "not tested", link)
    mark, words = _MARKS[row.verdict], row.verdict
    if row.equivalence(comparison.margin) == "equivalent":
        mark = mark if row.verdict in DETECTED else _EQUIVALENT
        words += ", equivalent"
    if doubt := unconverged(row):
        mark, words = mark + _UNCONVERGED, f"{words}; {doubt}"
    if row.verdict == "better" and not row.baseline_converged:
        mark, words = _MARKS["better"] + _UNCONVERGED, f"{words}; the baseline did not converge"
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


def _names(outcomes: list[Outcome], verdict: str) -> list[str]:
    """Those with that verdict, each with as much of its difference as a sentence can bear."""
    found = [outcome for outcome in outcomes if outcome.verdict == verdict]

    def size(gain: Estimate | None) -> str:
        if gain is None or verdict == "not detectable":
            return ""
        with_interval = verdict == "better" and len(found) <= 3
        return signed(gain.estimate) + (
            f", 95% interval {gain_interval(gain)}" if with_interval else ""
        )

    return [named(outcome.label, size(outcome.gain), outcome.doubt) for outcome in found]


def _verb(names: list[str], one: str, many: str) -> str:
    return f"{joined(names)} {many if len(names) > 1 else one}"


def _sentence(outcomes: list[Outcome], baseline: str, measure: str) -> str:
    better, worse, same, untested = (_names(outcomes, verdict) for verdict in _MARKS)
    clauses = []
    if better:
        clauses.append(f"{_verb(better, 'beats', 'beat')} {baseline} in {measure}")
    elif worse or same:
        clauses.append(f"no objective detectably beats {baseline} in {measure}")
    if worse:
        clauses.append(f"{_verb(worse, 'is', 'are')} worse")
    if len(same) > 7:
        doubted = [o.label for o in outcomes if o.verdict == "not detectable" and o.doubt]
        doubt = f"{joined(doubted)} did not always converge" if doubted else ""
        clauses.append(named(f"{len(same)} objectives cannot be told apart from it", doubt))
    elif same:
        clauses.append(f"{joined(same)} cannot be told apart from it")
    if untested:
        against = "" if clauses else f" against {baseline} in {measure}"
        clauses.append(f"{joined(untested)} could not be tested{against}")
    return "; ".join(clauses) + "."


def _equivalence(outcomes: list[Outcome], margin: float) -> str:
    found = [(o.label, o.verdict, o.gain.equivalence(margin)) for o in outcomes if o.gain]
    equal = [label for label, _, equivalence in found if equivalence == "equivalent"]
    unclear = [label for label, *said in found if said == ["not detectable", "inconclusive"]]
    clauses = [f"{_verb(equal, 'is', 'are')} equivalent to it"] if equal else []
    if unclear:
        names = (
            joined(unclear)
            if len(unclear) <= 2
            else f"{len(unclear)} {'more' if equal else 'of them'}"
        )
        clauses.append(f"there is too little data to call {names} equivalent")
    return f" Within ±{margin:g}, {'; '.join(clauses)}." if clauses else ""


def panel_finding(comparison: Comparison) -> str:
    best, part, metric = comparison.rows[0], comparison.part, comparison.metric
    opening, figure = f"On {comparison.panel.label}, ", f"{best.mean(metric, part):.4f}"
    leader = named(best.label, unconverged(best))
    if len(comparison.rows) == 1:
        runs = "a single run" if len(best.method.runs) == 1 else "the only objective"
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
    base = named(baseline.label, unconverged(baseline))
    return (
        opening
        + _sentence(outcomes, base, f"test {metric.title}")
        + _equivalence(outcomes, comparison.margin)
        + too_few_units([row.difference for row in rows], comparison)
    )


def too_few_units(gains: Iterable[Estimate | None], comparison: Comparison) -> str:
    if not (counts := [gain.units for gain in gains if gain and gain.units is not None]):
        return ""
    kind = "groups" if comparison.panel.first.data.grouped else "rows"
    return (
        f" One class has only {math.floor(min(counts))} independent test {kind}; with so few, "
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
    return opening + _sentence(outcomes, baseline, measure) + _equivalence(outcomes, first.margin)


def tally(comparisons: list[Comparison]) -> str:
    rows = [row for comparison in comparisons for row in comparison.rows]
    baseline = comparisons[0].wanted_baseline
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


def _settings(values: list[float]) -> str:
    return joined([setting_text(value) for value in values])


def best_setting(curve: Curve, sweep: Sweep) -> str:
    best, found = curve.best, curve.against_best
    phrases = {
        "worse": "is detectably better than",
        "better": "is, on the splits that they share, worse than",
        "not detectable": "cannot be told apart from",
        "not tested": "could not be tested against",
    }
    clauses = [f"{words} {_settings(found[key])}" for key, words in phrases.items() if key in found]
    return (
        f"{named(curve.label, unconverged(*(p.row for p in curve.points)))} does best "
        f"{'among the numeric values ' if curve.omits_values else ''}"
        f"at {sweep.name}={setting_text(best.setting)}, with a test {best.comparison.metric.title} "
        f"of {best.level.estimate:.4f}; that {', and '.join(clauses)}."
    )


def sweep_finding(sweep: Sweep) -> str:
    """The best setting, and the settings at which a method differs from the baseline."""
    plain = [c for c in sweep.curves if all(point.row.is_baseline for point in c.points)]
    leader = max(plain or sweep.curves, key=lambda curve: curve.best.level.estimate)
    said = f"On {sweep.dataset}, {best_setting(leader, sweep)}"
    points = [point for curve in sweep.curves for point in curve.points]
    tested = [point for point in points if not math.isnan(point.row.adjusted_p)]
    baseline = tested[0].comparison.baseline if tested else None
    if baseline is None:
        return said
    clauses = []
    for verdict, verb in (("better", "beats it"), ("worse", "is worse")):
        alike = defaultdict(list)
        for curve in sweep.curves:
            if places := [point.setting for point in curve.points if point.row.verdict == verdict]:
                alike[_settings(places)].append(curve.label)
        plural = "beat it" if verdict == "better" else "are worse"
        clauses += [f"{_verb(names, verb, plural)} at {where}" for where, names in alike.items()]
        if verdict == "better" and not alike:
            clauses.append(f"no objective detectably beats it at any {sweep.name}")
    return f"{said} Against {baseline.label}: {'; '.join(clauses)}."


def scorer_finding(contrasts: list[Contrast], measure: str) -> str:
    said = []
    for of_loss, opening in (
        (True, "Changing the loss alone"),
        (False, "Changing the scorer alone"),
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
            if (names := _names(family, verdict))
        ]
        tested = any(contrast.verdict != "not tested" for contrast in family)
        nothing = (
            f"makes no detectable difference to {measure}" if tested else "could not be tested"
        )
        said.append(f"{opening} {', and '.join(clauses) or nothing}.")
    return " ".join(said)


def segment_finding(cells: list[segments.Cell], baseline: str) -> str:
    clauses = []
    for verdict, words in (("better", f"beats {baseline}"), ("worse", f"is worse than {baseline}")):
        places = defaultdict(list)
        for cell in cells:
            if cell.verdict == verdict:
                places[cell.label].append(cell.segment)
        clauses += [f"{label} {words} in {joined(names)}" for label, names in places.items()]
    if clauses:
        return f"Taken one at a time: {'; '.join(clauses)}."
    if any(cell.verdict == "not detectable" for cell in cells):
        return f"No method differs detectably from {baseline} in any one of these."
    return f"No difference from {baseline} could be tested in any one of these."
