"""The report's sentences, each generated from the statistics."""

import math
from collections import Counter
from collections.abc import Sequence

from aucopt.report.comparison import Comparison, Row
from aucopt.report.ranking import Ranking
from aucopt.report.tables import signed


def joined(items: Sequence[str], most: int = 7) -> str:
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} others"]
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def _verdicts(groups: dict[str, list[str]], baseline: str, measure: str) -> str:
    """A sentence from the names under each verdict."""
    better, worse = groups.get("better", []), groups.get("worse", [])
    clauses = [
        f"{joined(better)} {'beat' if len(better) > 1 else 'beats'} {baseline} in {measure}"
        if better
        else f"no objective detectably beats {baseline} in {measure}"
    ]
    if worse:
        clauses.append(f"{joined(worse)} {'are' if len(worse) > 1 else 'is'} worse")
    if same := groups.get("not detectable"):
        names = joined(same) if len(same) <= 7 else f"{len(same)} objectives"
        clauses.append(f"{names} cannot be told apart from it")
    if untested := groups.get("not tested"):
        clauses.append(f"{joined(untested)} could not be tested")
    return "; ".join(clauses) + "."


def _with_size(row: Row) -> str:
    if row.difference is None or row.verdict == "not detectable":
        return row.label
    size = signed(row.difference.estimate)
    if row.verdict == "better":
        size += f", 95% interval {signed(row.difference.low)} to {signed(row.difference.high)}"
    return f"{row.label} [{size}]" if row.label.endswith(")") else f"{row.label} ({size})"


def finding(comparison: Comparison) -> str:
    best, part = comparison.rows[0], comparison.part
    opening, auc = f"On {comparison.panel.label}, ", f"{best.mean(f'{part}_auc'):.4f}"
    if len(comparison.rows) == 1:
        runs = "a single run" if len(best.method.runs) == 1 else "the only objective"
        return (
            f"{opening}{best.label} has a {part} AUC of {auc}. It is {runs}, so there is nothing "
            "to compare it with."
        )
    highest = f"{opening}{best.label} has the highest {part} AUC, {auc}."
    if part == "train":
        return f"{highest} With no test rows, no difference can be tested."
    if comparison.baseline is None:
        return (
            f"{highest} The baseline, {comparison.wanted_baseline}, is missing, so no difference "
            "is tested: run it, or name another with baseline= (--baseline for a rebuild)."
        )
    groups: dict[str, list[str]] = {}
    for row in comparison.rows:
        groups.setdefault(row.verdict, []).append(_with_size(row))
    return opening + _verdicts(groups, comparison.baseline.label, "test AUC")


def ranking_finding(ranking: Ranking) -> str:
    count, base = len(ranking.aucs), ranking.baseline
    opening = f"Across {count} datasets, "
    if count < ranking.datasets_needed or base is None:
        first = f"{opening}{ranking.labels[0]} has the best mean rank in {ranking.part} AUC"
        if count >= ranking.datasets_needed:
            return f"{first}. The baseline did not run on every dataset."
        return (
            f"{first}, but that is too few datasets for any difference to be significant: "
            f"{len(ranking.labels)} methods need at least {ranking.datasets_needed}."
        )
    groups: dict[str, list[str]] = {}
    for index, label in enumerate(ranking.labels):
        if index != base:
            verdict = ranking.verdict(index)
            if verdict != "not detectable":
                label += f" (median {signed(ranking.median_gain(index))})"
            groups.setdefault(verdict, []).append(label)
    return opening + _verdicts(groups, ranking.labels[base], f"{ranking.part} AUC")


def headline(comparisons: list[Comparison], ranking: Ranking | None) -> str:
    if not comparisons:
        return "No run of this study has succeeded, so there is nothing to compare."
    if len(comparisons) == 1:
        return finding(comparisons[0])
    tally = _tally(comparisons)
    return f"{ranking_finding(ranking)} {tally}" if ranking else tally


def _tally(comparisons: list[Comparison]) -> str:
    rows = [row for comparison in comparisons for row in comparison.rows]
    baseline = comparisons[0].wanted_baseline
    if all(math.isnan(row.adjusted_p) for row in rows):
        return f"No difference from the baseline, {baseline}, could be tested."

    clauses = []
    for verdict, side in (("better", "above"), ("worse", "below")):
        counts = Counter(row.label for row in rows if row.verdict == verdict)
        names = joined([f"{label} (in {n})" for label, n in counts.most_common()])
        if names:
            clauses.append(f"detectably {side} that of {baseline} for {names}")
    found = ", and ".join(clauses) or f"never detectably different from that of {baseline}"
    return f"In the {len(comparisons)} separate comparisons, test AUC is {found}."


def method_note(comparison: Comparison) -> str:
    record = comparison.panel.first
    data, split = record.data, record.split
    splits = len({key for row in comparison.rows for key in row.by_split})
    text = (
        f"{data['rows']:,} rows, {data['positives']:,} positive. Split: "
        f"{record.config['split']['name']}, {splits} distinct, with {split['n_train']:,} training "
        f"and {split['n_test']:,} test rows{' in the first' * (splits > 1)}."
    )
    if tests := sorted({row.test_name for row in comparison.rows if row.test_name}):
        text += f" Test: {joined(tests)}."
    return text


def caveats(comparison: Comparison) -> list[str]:
    """What a reader must know to read this panel's figures rightly."""
    rows, baseline = comparison.rows, comparison.baseline
    notes = []

    def note(condition: list[Row], text: str) -> None:
        if condition:
            notes.append(text.replace("{}", joined([row.label for row in condition])))

    if any(len(row.by_split) < len(row.method.runs) for row in rows):
        notes.append(
            "Several seeds share one split. It counts once, through the lowest seed's run."
        )
    if not comparison.is_even:
        notes.append(
            "The seeds are uneven: objectives ran on different splits, so their means are not "
            "comparable. Each difference uses only the splits shared with the baseline."
        )
    if baseline and baseline.label != comparison.wanted_baseline:
        notes.append(f"The baseline is {baseline.label}.")
    note(
        [r for r in rows if r.difference and r.difference.low == r.difference.high == 0],
        "Identical test AUC to the baseline's on every split: {}.",
    )
    note(
        [r for r in rows if r.difference and math.isnan(r.difference.p_value)],
        "No test for {}: the differences have no spread, a class has a single test row or group, "
        "or the stored scores are unreadable.",
    )
    note(
        [r for r in rows if 1.0 in r.values(f"{comparison.part}_auc")],
        "AUC = 1 on some split for {}. Intervals understate the uncertainty there; check that no "
        "column gives the label away.",
    )
    note(
        [r for r in rows if r.n_converged < len(r.method.runs)],
        "Some runs did not converge, and are included: {}.",
    )
    if len({row.method.settings["objective.name"] for row in rows}) < len(rows):
        notes.append(
            "Settings were swept, so the best test figure here is optimistic: it was picked by "
            "looking at the test rows. tune=true picks without them."
        )
    records = [run.record for row in rows for run in row.method.runs]
    warnings = list(dict.fromkeys(warning for record in records for warning in record.warnings))
    return notes + comparison.panel.first.data["notes"] + warnings[:10]
