"""A numeric setting that was swept: each method's curve, and how its best point compares."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.labels import labels_for
from aucopt.analysis.paired_runs import estimated, matched
from aucopt.core.digests import digest
from aucopt.core.grouping import grouped
from aucopt.records.identity import Flat
from aucopt.statistics.estimate import Estimate, holm, verdict


@dataclass(eq=False)
class Point:
    setting: float
    row: Row
    comparison: Comparison

    @property
    def level(self) -> Estimate:
        return self.row.level


@dataclass(eq=False)
class Curve:
    label: str
    points: list[Point]
    # Whether the method also ran with a value such as "all", which has no place on an axis.
    omits_values: bool = False

    @property
    def best(self) -> Point:
        return max(self.points, key=lambda point: point.level.estimate)

    @cached_property
    def against_best(self) -> dict[str, list[float]]:
        """The other settings by their verdict.

        The best was picked by looking, so the adjustment allows for every pair of settings.
        """
        best = self.best
        others = [point for point in self.points if point is not best]
        found = [_gain(point, best) for point in others]
        adjusted = holm(
            np.array([f.p_value if f else np.nan for f in found]) * len(self.points) / 2
        )
        by_verdict: dict[str, list[float]] = {}
        for point, gain, p_value in zip(others, found, adjusted, strict=True):
            by_verdict.setdefault(verdict(gain, p_value), []).append(point.setting)
        return by_verdict


def _gain(point: Point, best: Point) -> Estimate | None:
    """Runs are paired by their test rows alone, since the setting may thin the training rows."""
    if (
        point.comparison.panel.first.data_fingerprint
        != best.comparison.panel.first.data_fingerprint
    ):
        return None
    matches = matched(point.row.method.runs, best.row.method.runs, same_training=False)
    return estimated(matches, best.comparison.metric).estimate if matches else None


@dataclass(eq=False)
class Sweep:
    """`levels` are the methods that lack the setting."""

    dataset: str
    key: str
    curves: list[Curve]
    levels: dict[str, Point]

    @property
    def name(self) -> str:
        return self.key.partition(".")[2]

    @property
    def changes_the_rows(self) -> bool:
        return self.key.startswith(("dataset.", "split."))


def _number(value: Any) -> float | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if is_number or value == "inf" else None  # JSON holds infinity as text.


def sweeps(comparisons: list[Comparison]) -> list[Sweep]:
    found = []
    for same in grouped(
        [c for c in comparisons if c.part == "test"], lambda c: c.panel.first.dataset
    ):
        entries = [(c.panel.settings | r.method.settings, r, c) for c in same for r in c.rows]
        for key in dict.fromkeys(key for flat, _, _ in entries for key in flat):
            if len({_number(flat.get(key)) for flat, _, _ in entries} - {None}) > 1:
                found.append(_sweep(same[0].panel.first.dataset, key, entries))
    return [sweep for sweep in found if sweep.curves]


def _sweep(dataset: str, key: str, entries: list[tuple[Flat, Row, Comparison]]) -> Sweep:
    def others(flat: Flat) -> Flat:
        return {name: value for name, value in flat.items() if name != key}

    series = grouped(entries, lambda entry: digest(others(entry[0])))
    sweep = Sweep(dataset, key, [], {})
    if max(map(len, series)) < 2:
        return sweep
    labels = labels_for([others(group[0][0]) for group in series], "objective")
    for label, group in sorted(zip(labels, series, strict=True), key=lambda item: item[0]):
        numbers = [(_number(flat.get(key)), row, comparison) for flat, row, comparison in group]
        points = [Point(x, row, comparison) for x, row, comparison in numbers if x is not None]
        if len(points) > 1:
            points.sort(key=lambda point: point.setting)
            sweep.curves.append(Curve(label, points, len(points) < len(group)))
        elif not points:
            sweep.levels[label] = Point(math.nan, *group[0][1:])
    return sweep
