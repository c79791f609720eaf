"""What a record keeps about the probabilities of the test rows."""

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.metrics.scored import Scores
from aucopt.records.record import Review
from aucopt.statistics.bands import N_BANDS, decile_from_the_top, score_bands
from aucopt.statistics.calibration import calibration_slope, effective_units


def review(test: Scores, chance: Floats, fitted_on: str) -> Review:
    positive, weights, groups = test.target.positive, test.weights, test.groups
    bands = score_bands(positive, test.scores, chance, weights)
    band = decile_from_the_top(test.scores, weights)
    inside = [test.take(band == number) for number in range(N_BANDS)]
    bands["units"] = [effective_units(len(s.rows), s.weights, s.groups) for s in inside]
    return Review(
        fitted_on,
        float(np.average((chance - positive) ** 2, weights=weights)),
        bands,
        effective_units(len(chance), weights, groups),
        calibration_slope(positive, chance, weights, groups),
    )
