"""The test metric of each method as a function of a numeric setting that a study swept."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.labels import labels_for
from aucopt.analysis.paired_runs import estimated, matched, p_values_of
from aucopt.core.digests import digest
from aucopt.core.grouping import grouped
from aucopt.records.identity import Flat
from aucopt.statistics.estimate import Estimate, holm, verdict


@dataclass(eq=False)
class Point:
    """One method's results at one value of a swept setting."""

    setting: float
    row: Row
    comparison: Comparison

    @property
    def level(self) -> Estimate:
        """Return the method's test metric and its interval, at this value of a swept setting."""
        return self.row.level

    @cached_property
    def gain(self) -> Estimate | None:
        """Return the method's gain over the table's main baseline, on the splits that both have.

        The result is None if there is no baseline, or no such split.
        """
        row, baseline = self.row, self.comparison.baseline
        if baseline is None:
            return None
        if row is baseline:
            return Estimate(0.0)
        if row.reference is baseline:
            return row.difference
        matches = row.against(baseline)
        return estimated(matches, row.metric).estimate if matches else None


@dataclass(eq=False)
class Curve:
    """One method's results at each value of a swept setting, in ascending order of the values."""

    label: str
    points: list[Point]
    # Whether the method also ran with a value such as "all", which has no place on an axis.
    omits_values: bool = False

    @property
    def best(self) -> Point:
        """Return the method's results at the swept value that gave its highest test metric."""
        return max(self.points, key=lambda point: point.level.estimate)

    @cached_property
    def against_best(self) -> dict[str, list[float]]:
        """Test each other value of the setting against the best, and group them by verdict.

        The best value was picked by looking at the test rows, so the p-values are adjusted for
        every pair of values, and not only for the pairs that are tested. A pair that the table of
        methods has tested keeps that table's p-value, so that a report gives it one verdict.
        """
        best = self.best
        others = [point for point in self.points if point is not best]
        gains = [_gain_over_best(point, best) for point in others]
        adjusted = holm(p_values_of(gains) * len(self.points) / 2)
        by_verdict: dict[str, list[float]] = {}
        for point, gain, p_value in zip(others, gains, adjusted, strict=True):
            if point.row.reference is best.row:
                p_value = point.row.adjusted_p
            elif best.row.reference is point.row:
                p_value = best.row.adjusted_p
            by_verdict.setdefault(verdict(gain, p_value), []).append(point.setting)
        return by_verdict


def _gain_over_best(point: Point, best: Point) -> Estimate | None:
    """Estimate a method's test metric at one swept value minus that at its best value.

    The result is None if the two share no test set.
    """
    ours, theirs = point.comparison.panel.first, best.comparison.panel.first
    if ours.data_fingerprint != theirs.data_fingerprint:
        return None
    # The setting may thin the training rows, so runs are paired by their test rows alone.
    matches = matched(point.row.method.runs, best.row.method.runs, same_training=False)
    return estimated(matches, best.comparison.metric).estimate if matches else None


@dataclass(eq=False)
class Sweep:
    """A numeric setting that took several values on one dataset, with a curve for each method."""

    dataset: str
    # The setting's full key, such as "objective.l2".
    key: str
    curves: list[Curve]
    # The methods that lack the setting, by label. A chart draws each as a level line.
    levels: dict[str, Point]

    @property
    def points(self) -> list[Point]:
        """Return the results of every method at every value of the swept setting, in one list."""
        return [point for curve in self.curves for point in curve.points]

    @property
    def name(self) -> str:
        """Return the swept setting's name without its config group, such as "l2"."""
        return self.key.partition(".")[2]

    @property
    def changes_the_rows(self) -> bool:
        """Tell whether the swept setting belongs to the dataset or split, and not to a method."""
        return self.key.startswith(("dataset.", "split."))


class _Entry(NamedTuple):
    """One method on one variant of a dataset, with the settings of both."""

    settings: Flat
    row: Row
    comparison: Comparison


def _as_number(value: Any) -> float | None:
    """Return a stored setting as a float, or None if it is not a number."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if is_number or value == "inf" else None  # JSON holds infinity as text.


def sweeps(comparisons: list[Comparison]) -> list[Sweep]:
    """Find each numeric setting for which some method ran with several values on a dataset."""
    with_test_rows = [comparison for comparison in comparisons if comparison.part == "test"]
    found = []
    for variants in grouped(with_test_rows, lambda comparison: comparison.panel.first.dataset):
        entries = [
            _Entry(comparison.panel.settings | row.method.settings, row, comparison)
            for comparison in variants
            for row in comparison.rows
        ]
        keys = dict.fromkeys(key for entry in entries for key in entry.settings)
        for key in keys:
            values = {_as_number(entry.settings.get(key)) for entry in entries} - {None}
            if len(values) > 1:
                found.append(_build_sweep(variants[0].panel.first.dataset, key, entries))
    return [sweep for sweep in found if sweep.curves]


def _build_sweep(dataset: str, key: str, entries: list[_Entry]) -> Sweep:
    """Return the curves of the test metric against the setting `key`, on one dataset.

    Each curve joins the results whose other settings are equal.
    """

    def other_settings(entry: _Entry) -> Flat:
        return {name: value for name, value in entry.settings.items() if name != key}

    sweep = Sweep(dataset, key, [], {})
    groups = grouped(entries, lambda entry: digest(other_settings(entry)))
    if all(len(group) < 2 for group in groups):
        return sweep
    labels = labels_for([other_settings(group[0]) for group in groups], "objective")
    for label, group in sorted(zip(labels, groups, strict=True), key=lambda item: item[0]):
        points = []
        for entry in group:
            value = _as_number(entry.settings.get(key))
            if value is not None:
                points.append(Point(value, entry.row, entry.comparison))
        if len(points) > 1:
            points.sort(key=lambda point: point.setting)
            sweep.curves.append(Curve(label, points, omits_values=len(points) < len(group)))
        elif not points:
            sweep.levels[label] = Point(math.nan, group[0].row, group[0].comparison)
    return sweep
