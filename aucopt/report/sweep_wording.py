"""The sentences about a numeric setting that a study ran with several values."""

import math
from collections import defaultdict

from aucopt.analysis.setting_curves import Curve, Sweep
from aucopt.report.numbers import joined, setting_text
from aucopt.report.wording import discounted, named, unconverged, with_verb

# How the best value relates to another value, by that other value's verdict against the best.
_RELATIONS = {
    "worse": "is detectably better than",
    "better": "is, on the splits that they share, worse than",
    "not detectable": "cannot be told apart from",
    "not tested": "could not be tested against",
}


def _list_values(values: list[float]) -> str:
    return joined([setting_text(value) for value in values])


def best_setting(curve: Curve, sweep: Sweep) -> str:
    """Say at which value of a setting a method does best, and how its other values compare."""
    best = curve.best
    clauses = [
        f"{relation} {_list_values(curve.against_best[verdict])}"
        for verdict, relation in _RELATIONS.items()
        if verdict in curve.against_best
    ]
    method = named(curve.label, unconverged(*(point.row for point in curve.points)))
    among = "among the numeric values " if curve.omits_values else ""
    return (
        f"{method} does best {among}at {sweep.name}={setting_text(best.setting)}, with a test "
        f"{best.comparison.metric.title} of {best.level.estimate:.4f}; "
        f"that {', and '.join(clauses)}."
    )


def sweep_finding(sweep: Sweep) -> str:
    """Say which value of a swept setting is best, and where methods differ from the baseline."""
    opening = _opening_sentence(sweep)
    points = [point for curve in sweep.curves for point in curve.points]
    tested = [point for point in points if not math.isnan(point.row.adjusted_p)]
    baseline = tested[0].comparison.baseline if tested else None
    if baseline is None:
        return opening
    wins = _clauses(sweep, "better", "beats it", "beat it")
    if not wins:
        wins = [f"no method detectably beats it at any {sweep.name}"]
    losses = _clauses(sweep, "worse", "is worse", "are worse")
    if all(point.row.reference is point.comparison.baseline for point in tested):
        reference = baseline.label
    else:
        reference = f"{baseline.method.name} with the same setting"
    return f"{opening} Against {reference}: {'; '.join(wins + losses)}."


def _opening_sentence(sweep: Sweep) -> str:
    """Say which value of a swept setting is best for the leading method."""
    if sweep.changes_the_rows:
        # Such a setting makes the task easier or harder, so no value of it is best.
        values = sorted({point.setting for curve in sweep.curves for point in curve.points})
        listed = _list_values(values)
        return f"On {sweep.dataset}, each {sweep.name} ({listed}) is a comparison of its own."
    of_baseline = [
        curve for curve in sweep.curves if all(point.row.is_baseline for point in curve.points)
    ]
    leader = max(of_baseline or sweep.curves, key=lambda curve: curve.best.level.estimate)
    return f"On {sweep.dataset}, {best_setting(leader, sweep)}"


def _clauses(sweep: Sweep, verdict: str, singular: str, plural: str) -> list[str]:
    """Say at which values of a setting each method has a verdict, such as "svm beats it at 0.1"."""
    methods_by_values = defaultdict(list)
    for curve in sweep.curves:
        values = [
            point.setting
            for point in curve.points
            if discounted(point.row.verdict, point.row.reference_flaw) == verdict
        ]
        if values:
            methods_by_values[_list_values(values)].append(curve.label)
    return [
        f"{with_verb(labels, singular, plural)} at {values}"
        for values, labels in methods_by_values.items()
    ]
