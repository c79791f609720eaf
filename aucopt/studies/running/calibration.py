"""From scores to probabilities, by Platt's logistic regression."""

import numpy as np
from scipy.special import expit

from aucopt.core.arrays import Flags, Floats
from aucopt.data.table import Table
from aucopt.records.model import Calibration, log_odds
from aucopt.records.scores import Scores
from aucopt.solvers.pointwise import logistic_regression
from aucopt.statistics.bands import score_bands
from aucopt.studies.running.tuning import HeldOut

# More rows than this are summed into bins of equal scores, finer than a calibration can tell.
_BINS = 20_000


def _platt(positive: Flags, scores: Floats, weights: Floats | None, fitted_on: str) -> Calibration:
    # The light penalty keeps the slope finite when the classes separate.
    l2 = 0.01 / len(scores)
    if len(scores) > 5 * _BINS and np.ptp(scores) < 200 * scores.std():
        level = 2 * ((scores - scores.min()) * (_BINS / np.ptp(scores))).astype(int) + positive
        weights = np.ones(len(scores)) if weights is None else weights
        mass = np.bincount(level, weights).astype(float)
        used = np.flatnonzero(mass)
        positive, scores, weights = (
            used % 2 == 1,
            np.bincount(level, weights * scores)[used] / mass[used],
            mass[used],
        )
    (slope,), offset = logistic_regression(scores[:, None], positive, weights, l2)
    return {"slope": float(slope), "offset": offset, "fitted_on": fitted_on}


def calibrate(
    table: Table, train: Scores, held_out: HeldOut | None, probabilities: bool
) -> Calibration:
    """`probabilities` says that the scores are such, and are calibrated as log-odds."""
    prepared = log_odds if probabilities else np.asarray
    if held_out is None:
        return _platt(train.positive, prepared(train.scores), train.weights, "the training rows")
    scores, rows = held_out.scores, held_out.rows
    if held_out.standardised:
        scores = train.scores.mean() + train.scores.std() * scores
    return _platt(
        table.positive[rows], prepared(scores), table.weights_of(rows), "held-out training folds"
    )


def review(test: Scores, calibration: Calibration, probabilities: bool) -> dict[str, object]:
    """How right the probabilities are on the test rows."""
    scores = log_odds(test.scores) if probabilities else test.scores
    chance = expit(calibration["slope"] * scores + calibration["offset"])
    return {
        "calibration": calibration["fitted_on"],
        "brier": float(np.average((chance - test.positive) ** 2, weights=test.weights)),
        "bands": score_bands(test.positive, test.scores, chance, test.weights),
    }
