"""What a record keeps about the probabilities of the test rows."""

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.metrics.scored import Scores
from aucopt.pairs.target import CensoredTarget
from aucopt.records.record import Review
from aucopt.statistics.bands import N_BANDS, decile_from_the_top, score_bands
from aucopt.statistics.calibration import calibration_slope, effective_units
from aucopt.statistics.profiles import cumulative_incidence


def review(test: Scores, chance: Floats, fitted_on: str) -> Review:
    """Compare the test rows' probabilities with their outcomes, overall and by score decile.

    At a horizon, each decile's own cumulative incidence says how many of its rows had the event.
    """
    classes, groups, has_horizon = test.as_classes(), test.groups, test.target.kind.horizon
    positive, weights = classes.target.positive, classes.weights
    bands = score_bands(positive, test.scores, chance, test.weights)
    band = decile_from_the_top(test.scores, test.weights)
    inside = [test.take(band == number).as_classes() for number in range(N_BANDS)]
    bands["units"] = [effective_units(len(s.rows), s.weights, s.groups) for s in inside]
    if has_horizon:
        risks = [_risk(test.take(band == number)) for number in range(N_BANDS)]
        bands["positives"] = np.multiply(risks, bands["weight"]).tolist()
    return Review(
        fitted_on,
        float(np.average((chance - positive) ** 2, weights=weights)),
        bands,
        effective_units(len(chance), weights, groups),
        calibration_slope(positive, chance, weights, groups),
        _risk(test) if has_horizon else None,
    )


def _risk(rows: Scores) -> float:
    """Return the observed risk by the horizon, or by the end of follow-up if sooner."""
    rows = rows if rows.weights is None else rows.take(rows.weights > 0)
    target = rows.target
    assert isinstance(target, CensoredTarget) and target.horizon
    if not len(rows.rows):
        return 0.0
    moment = np.minimum([target.horizon], target.times.max())
    return float(cumulative_incidence(target, rows.weights, moment)[0])
