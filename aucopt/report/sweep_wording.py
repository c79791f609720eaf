"""The sentences about a swept setting."""

import math
from collections import defaultdict

from aucopt.analysis.setting_curves import Curve, Sweep
from aucopt.report.numbers import joined, setting_text
from aucopt.report.wording import discounted, named, unconverged, with_verb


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
    if sweep.changes_the_rows:  # It makes the task easier or harder, and is not a method's to pick.
        values = _settings(sorted({point.setting for c in sweep.curves for point in c.points}))
        said = f"On {sweep.dataset}, each {sweep.name} ({values}) is a comparison of its own."
    points = [point for curve in sweep.curves for point in curve.points]
    tested = [point for point in points if not math.isnan(point.row.adjusted_p)]
    baseline = tested[0].comparison.baseline if tested else None
    if baseline is None:
        return said
    clauses = []
    for verdict, verb in (("better", "beats it"), ("worse", "is worse")):
        alike = defaultdict(list)
        for curve in sweep.curves:
            if places := [
                point.setting
                for point in curve.points
                if discounted(point.row.verdict, point.row.reference_flaw) == verdict
            ]:
                alike[_settings(places)].append(curve.label)
        plural = "beat it" if verdict == "better" else "are worse"
        clauses += [
            f"{with_verb(names, verb, plural)} at {where}" for where, names in alike.items()
        ]
        if verdict == "better" and not alike:
            clauses.append(f"no method detectably beats it at any {sweep.name}")
    whom = (
        baseline.label
        if all(p.row.reference is p.comparison.baseline for p in tested)
        else f"{baseline.method.name} with the same setting"
    )
    return f"{said} Against {whom}: {'; '.join(clauses)}."
