"""The counterparts of the score histogram, for grouped, ordered and censored targets."""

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

_MOST_GRADES, _QUANTILES = 12, 5
_BANDS = ("lowest scores", "second quarter", "third quarter", "highest scores")


class Drawn(NamedTuple):
    label: str
    look: int
    scored: Scores


def profile(drawn: Sequence[Drawn], data: Data, title: str = "") -> Figure:
    """Survival curves are of the last of `drawn` alone."""
    assert data.pairs is not None
    counted = [one._replace(scored=_with_weight(one.scored)) for one in drawn]
    column = data.pairs.columns["target"]
    if data.kind.is_within:
        return _spread_over_groups(counted, data.kind.terms.measure, title)
    if data.kind.target == "ordered":
        return _scores_by_grade(counted, column, data.pairs.order, title)
    return _survival_by_band(counted[-1], column, title)


def _with_weight(scored: Scores) -> Scores:
    return scored if scored.weights is None else scored.take(scored.weights > 0)


def _spread_over_groups(drawn: Sequence[Drawn], measure: str, title: str) -> Figure:
    middles, lines = np.linspace(0, 1, 11), []
    for label, look, scored in drawn:
        own, shares = profiles.group_concordances(
            scored.target.pairs(scored.weights), scored.scores
        )
        heights = np.bincount(np.rint(10 * own).astype(int), shares, len(middles))
        lines.append(Series(label, look, middles, 100 * heights))
    return curves(
        lines, f"a group's own {measure}, to the nearest 0.1", "% of the rows", title=title
    )


def _grades(values: Floats, order: list[str] | None) -> tuple[Indices, list[str]]:
    """Each value's place on the axis, and the places' names."""
    levels, place = np.unique(values, return_inverse=True)
    if len(levels) > _MOST_GRADES:
        place = np.unique(profiles.bands_of(values, None, _QUANTILES), return_inverse=True)[1]

    def name(value: float) -> str:
        if order:
            return order[int(value)]
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e7 else f"{value:.3g}"

    tops = [name(values[place == k].max()) for k in range(place.max() + 1)]
    return place, [f"≤ {top}" for top in tops] if len(levels) > _MOST_GRADES else tops


def _scores_by_grade(
    drawn: Sequence[Drawn], column: str, order: list[str] | None, title: str
) -> Figure:
    values = [one.scored.target.labels for one in drawn]
    place, names = _grades(np.concatenate(values), order)
    places, lines = np.split(place, np.cumsum([*map(len, values)])[:-1]), []
    for index, ((label, look, scored), own) in enumerate(zip(drawn, places, strict=True)):
        shares, held = 100 * percentiles(scored.scores, scored.weights), np.unique(own)
        low, middle, high = np.transpose(
            [profiles.quartiles(shares[own == k], scored.take(own == k).weights) for k in held]
        )
        shift = 0.1 * (index - (len(drawn) - 1) / 2)
        lines.append(Series(label, look, held + shift, middle, low, high))
    return curves(lines, column, "percentile of the score", ticks=names, title=title)


def _survival_by_band(drawn: Drawn, column: str, title: str) -> Figure:
    scored, lines = drawn.scored, []
    band = profiles.bands_of(scored.scores, scored.weights, len(_BANDS))
    moments = np.linspace(0, scored.target.labels.max(), 400)
    for number in np.unique(band):
        inside = scored.take(band == number)
        assert isinstance(inside.target, CensoredTarget)
        left = profiles.kaplan_meier(
            inside.target.times, inside.target.event, inside.weights, moments
        )
        lines.append(Series(_BANDS[number], int(number), moments, 100 * left))
    heading = "\n".join(filter(None, [title, drawn.label]))
    figure = curves(lines, column, "% with no event yet", title=heading)
    figure.axes[0].set(ylim=(-3, 103), yticks=range(0, 101, 25))
    return figure
