"""The figures that replace the score histogram for grouped, ordered and censored targets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from aucopt.core.arrays import Floats, Indices
from aucopt.figures.curves import Series, curves
from aucopt.metrics.scored import Scores
from aucopt.pairs.ranks import percentiles
from aucopt.pairs.target import CensoredTarget
from aucopt.records.record import Data
from aucopt.statistics import profiles

# A target with more distinct values than `_MOST_GRADES` is cut into `_QUANTILES` bands.
_MOST_GRADES = 12
_QUANTILES = 5
_BANDS = ("lowest scores", "second quarter", "third quarter", "highest scores")


class Drawn(NamedTuple):
    """Scored rows to draw, with their label in the legend and their number in the palette."""

    label: str
    look: int
    scored: Scores


def profile(drawn: Sequence[Drawn], data: Data, title: str = "") -> Figure:
    """Draw how scores relate to a grouped, ordered or censored target.

    Groups get the distribution of each group's own concordance, and an ordered target gets the
    scores at each grade. Censored times get survival curves, of the last of `drawn` alone.
    """
    assert data.pairs is not None
    drawn = [item._replace(scored=_drop_weightless_rows(item.scored)) for item in drawn]
    column = data.pairs.columns["target"]
    if data.kind.is_within:
        return _draw_spread_over_groups(drawn, data.kind.terms.measure, title)
    if data.kind.target == "ordered":
        return _draw_scores_by_grade(drawn, column, data.pairs.order, title)
    return _draw_survival_by_band(drawn[-1], column, title)


def _drop_weightless_rows(scored: Scores) -> Scores:
    return scored if scored.weights is None else scored.take(scored.weights > 0)


def _draw_spread_over_groups(drawn: Sequence[Drawn], measure: str, title: str) -> Figure:
    """Draw the share of the rows whose group has each concordance, rounded to a tenth."""
    tenths = np.linspace(0, 1, 11)
    lines = []
    for label, look, scored in drawn:
        pairs = scored.target.pairs(scored.weights)
        concordances, shares = profiles.group_concordances(pairs, scored.scores)
        heights = np.bincount(np.rint(10 * concordances).astype(int), shares, len(tenths))
        lines.append(Series(label, look, tenths, 100 * heights))
    xlabel = f"a group's own {measure}, to the nearest 0.1"
    return curves(lines, xlabel, "% of the rows", title=title)


def _place_grades(values: Floats, order: list[str] | None) -> tuple[Indices, list[str]]:
    """Return each row's position on an axis of target grades, and the label of each position.

    If there are many grades, they are pooled into quantile bands.
    """
    grades, places = np.unique(values, return_inverse=True)
    is_banded = len(grades) > _MOST_GRADES
    if is_banded:
        _, places = np.unique(profiles.bands_of(values, None, _QUANTILES), return_inverse=True)
    labels = []
    for place in range(places.max() + 1):
        highest = _name_grade(values[places == place].max(), order)
        labels.append(f"≤ {highest}" if is_banded else highest)
    return places, labels


def _name_grade(value: float, order: list[str] | None) -> str:
    if order:
        return order[int(value)]
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e7 else f"{value:.3g}"


def _draw_scores_by_grade(
    drawn: Sequence[Drawn], column: str, order: list[str] | None, title: str
) -> Figure:
    """Draw the median and quartiles of the scores' percentiles, at each grade of the target."""
    # The grades of all series are placed together, so that the series share one axis.
    values = [item.scored.target.labels for item in drawn]
    all_places, labels = _place_grades(np.concatenate(values), order)
    places_by_series = np.split(all_places, np.cumsum([len(own) for own in values])[:-1])
    lines = []
    for index, (item, places) in enumerate(zip(drawn, places_by_series, strict=True)):
        scored = item.scored
        ranks = 100 * percentiles(scored.scores, scored.weights)
        occupied = np.unique(places)
        quartiles = [
            profiles.quartiles(ranks[places == place], scored.take(places == place).weights)
            for place in occupied
        ]
        low, median, high = np.transpose(quartiles)
        sideways = 0.1 * (index - (len(drawn) - 1) / 2)  # The series must not hide each other.
        lines.append(Series(item.label, item.look, occupied + sideways, median, low, high))
    return curves(lines, column, "percentile of the score", ticks=labels, title=title)


def _draw_survival_by_band(drawn: Drawn, column: str, title: str) -> Figure:
    """Draw the share of rows without the event over time, for each quarter of the scores."""
    scored = drawn.scored
    bands = profiles.bands_of(scored.scores, scored.weights, len(_BANDS))
    times = np.linspace(0, scored.target.labels.max(), 400)
    lines = []
    for band in np.unique(bands):
        inside = scored.take(bands == band)
        target = inside.target
        assert isinstance(target, CensoredTarget)
        survival = 1 - profiles.cumulative_incidence(target, inside.weights, times)
        lines.append(Series(_BANDS[band], int(band), times, 100 * survival))
    heading = "\n".join(line for line in (title, drawn.label) if line)
    figure = curves(lines, column, "% with no event yet", title=heading)
    figure.axes[0].set(ylim=(-3, 103), yticks=range(0, 101, 25))
    return figure
