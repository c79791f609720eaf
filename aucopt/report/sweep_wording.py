"""The sentences about a numeric setting that a study ran with several values."""

import math
from collections import defaultdict

from aucopt.analysis.setting_curves import Curve, Point, Sweep
from aucopt.core.grouping import grouped
from aucopt.report.numbers import joined, setting_text
from aucopt.report.references import reference_label
from aucopt.report.titles import dataset_name
from aucopt.report.wording import PICKED_ON_TEST_ROWS, discounted, named, unconverged, with_verb

# How the best value relates to another value, by that other value's verdict against the best.
_RELATIONS = {
    "worse": "is detectably better than",
    "better": "is, on the splits that they share, worse than",
    "not detectable": "cannot be told apart from",
    "not tested": "could not be tested against",
}


def _table_of(sweep: Sweep) -> str:
    return dataset_name(sweep.points[0].comparison.panel)


def _list_values(values: list[float]) -> str:
    return joined([setting_text(value) for value in values])


def best_setting(curve: Curve, sweep: Sweep) -> str:
    """Say at which value of a setting a method does best, and how its other values compare."""
    best = curve.best
    method = named(curve.label, unconverged(*(point.row for point in curve.points)))
    figure = f"a test {best.comparison.metric.title} of {best.level.estimate:.4f}"
    tied = [
        p.setting for p in curve.points if round(p.level.estimate - best.level.estimate, 4) == 0
    ]
    if len(tied) == len(curve.points):
        return f"{method} has {figure} at every {sweep.name}."
    clauses = []
    for verdict, relation in _RELATIONS.items():
        if values := [value for value in curve.against_best.get(verdict, []) if value not in tied]:
            clauses.append(f"{relation} {_list_values(values)}")
    among = "among the numeric values " if curve.omits_values else ""
    return (
        f"{method} does best {among}at {sweep.name}={_list_values(tied)}, with {figure} "
        f"{PICKED_ON_TEST_ROWS}; that {', and '.join(clauses)}."
    )


def sweep_finding(sweep: Sweep) -> str:
    """Say which value of a swept setting is best, and where methods differ from their reference."""
    tested = [point for point in sweep.points if not math.isnan(point.row.adjusted_p)]
    # How the baseline's own variants compare is a question of its best setting.
    rivals = [point for point in tested if not _is_variant_of_its_reference(point, sweep)]
    sentences = [_opening_sentence(sweep)]
    for points in grouped(rivals, lambda point: _reference_words(point, sweep)):
        reference = _reference_words(points[0], sweep)
        wins = _clauses(sweep, points, "better", "is better", "are better")
        if not wins:
            wins = [f"no method is detectably better at any {sweep.name}"]
        losses = _clauses(sweep, points, "worse", "is worse", "are worse")
        sentences.append(f"Against {reference}, {'; '.join(wins + losses)}.")
    return " ".join(sentences)


def setting_tally(sweeps: list[Sweep]) -> list[str]:
    """Say on how many of many datasets a swept setting detectably matters to each method."""
    if sweeps[0].changes_the_rows:
        return []
    counts = []
    for same in grouped([c for sweep in sweeps for c in sweep.curves], lambda curve: curve.label):
        n_detected = sum("worse" in curve.against_best for curve in same)
        counts.append(f"on {n_detected} of {len(same)} datasets for {same[0].label}")
    return [f"The value of {sweeps[0].name} detectably matters {joined(counts)}."]


def _is_variant_of_its_reference(point: Point, sweep: Sweep) -> bool:
    """Tell whether a method, at one swept value, is tested against itself at another value."""
    (curve,) = (curve for curve in sweep.curves if point in curve.points)
    return any(other.row is point.row.reference for other in curve.points)


def _reference_words(point: Point, sweep: Sweep) -> str:
    """Name a method's baseline at one swept value, such as "logistic with the same l2"."""
    for curve in sweep.curves:
        for other in curve.points:
            if other.row is point.row.reference and other.setting == point.setting:
                is_plain = sweep.changes_the_rows
                return other.row.label if is_plain else f"{curve.label} with the same {sweep.name}"
    return reference_label(point.row)


def _opening_sentence(sweep: Sweep) -> str:
    """Return a sentence on which value of a swept setting is best for the leading method.

    If the setting changes the rows, no value is best, and the sentence only lists the values.
    """
    if sweep.changes_the_rows:
        # Such a setting makes the task easier or harder, so no value of it is best.
        listed = _list_values(sorted({point.setting for point in sweep.points}))
        return f"On {_table_of(sweep)}, each {sweep.name} ({listed}) is a comparison of its own."
    best = max(curve.best.level.estimate for curve in sweep.curves)
    leaders = [c for c in sweep.curves if round(best - c.best.level.estimate, 4) == 0]
    return f"On {_table_of(sweep)}, {' '.join(best_setting(curve, sweep) for curve in leaders[:3])}"


def _clauses(
    sweep: Sweep, points: list[Point], verdict: str, singular: str, plural: str
) -> list[str]:
    """Return clauses on the swept values at which methods got a verdict: "svm is worse at 0.1"."""
    methods_by_values = defaultdict(list)
    for curve in sweep.curves:
        values = [
            point.setting
            for point in curve.points
            if point in points
            and discounted(point.row.verdict, point.row.reference_flaw) == verdict
        ]
        if values:
            methods_by_values[_list_values(values)].append(curve.label)
    return [
        f"{with_verb(labels, singular, plural)} at {values}"
        for values, labels in methods_by_values.items()
    ]
