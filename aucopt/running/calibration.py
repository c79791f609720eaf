"""From a model's scores to its decision threshold and its probabilities."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from aucopt.config.building import Keys
from aucopt.core.arrays import Flags, Floats
from aucopt.data.splits.split import Split
from aucopt.data.table import Table
from aucopt.metrics.curves import roc_curve
from aucopt.models.model import Calibration, ThresholdRate, log_odds
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.running.fitting import Encoded, Trainer
from aucopt.running.held_out import (
    BASE_RATE,
    NETWORK_HELD_OUT,
    TRAINING_ROWS,
    Sample,
    calibration_sample,
    classes_of,
    sample_for_rate,
)
from aucopt.running.scorer import Scorer
from aucopt.solvers.pointwise import cloglog_regression, logistic_regression
from aucopt.statistics.calibration import effective_units

UNCALIBRATED: Calibration = {"slope": 0.0, "offset": 0.0, "fitted_on": "nothing yet"}

# Very many rows are summed into this many bins of scores, finer than a calibration can tell.
_BINS = 20_000
# This light penalty keeps the slope finite when the classes separate.
_PENALTY = 0.01


class Calibrated(NamedTuple):
    """The fields of a `Model` that turn its scores into probabilities and labels."""

    calibration: Calibration
    threshold: float
    threshold_rate: ThresholdRate | None = None


def calibrate(
    trainer: Trainer, point: Keys, scorer: Scorer, split: Split, encoded: Encoded
) -> Calibrated:
    """Fit the probability calibration and the decision threshold for a fitted scorer.

    The scorer was fitted to the split's training rows, with the settings in `point`.
    """
    sample = calibration_sample(trainer, point, scorer, split, encoded)
    calibration = undo_thinning(_calibration(sample, scorer, trainer.table), split, trainer.table)
    if fpr := trainer.settings.split.keys.get("fpr"):
        for_rate = sample_for_rate(fpr, trainer, point, scorer, split.train, encoded)
        trained = Sample(split.train, scorer(encoded.train), TRAINING_ROWS)
        return Calibrated(calibration, *_threshold_for_rate(fpr, trainer.table, for_rate, trained))
    positive, weights = classes_of(trainer.table, sample.rows)
    return Calibrated(calibration, roc_curve(positive, sample.scores, weights).best_threshold())


def _calibration(sample: Sample, scorer: Scorer, table: Table) -> Calibration:
    """Fit the map from a scorer's scores to probabilities, on a sample of scored rows."""
    positive, weights = classes_of(table, sample.rows)
    scores = sample.scores
    if sample.source == BASE_RATE:
        scores = np.zeros(len(scores))
    elif scorer.gives_probabilities:
        scores = log_odds(scores)
    if sample.source == NETWORK_HELD_OUT:
        positive, scores, weights = _with_soft_labels(positive, scores, weights)
    if not scorer.adapter.scores_log_hazards:
        return platt(positive, scores, weights, sample.source)
    # Under proportional hazards this link is exact, and the logit is not.
    slope, offset = cloglog_regression(scores, positive, weights, _PENALTY / len(scores))
    return {"slope": slope, "offset": offset, "fitted_on": sample.source, "link": "cloglog"}


def _threshold_for_rate(
    fpr: float, table: Table, held_out: Sample, trained: Sample
) -> tuple[float, ThresholdRate]:
    """Return the decision threshold that flags a share `fpr` of new negatives, and its true rate.

    That rate is lower than `fpr` where many scores tie.
    """
    threshold, rate = _cut_for_rate(fpr, table, held_out)
    # The folds' fits give a tie of the final fit slightly different scores, so their threshold may
    # seem to part it. The training rows then say what is really flagged.
    tie, trained_rate = _cut_for_rate(fpr, table, trained)
    if threshold < tie or _lies_in_a_tie(threshold, tie, table, trained):
        threshold, rate = tie, trained_rate
    positive, weights = classes_of(table, held_out.rows)
    own_weights = None if weights is None else weights[~positive]
    negatives = effective_units(int((~positive).sum()), own_weights, None)
    return threshold, {"rate": rate, "negatives": negatives}


def _cut_for_rate(fpr: float, table: Table, sample: Sample) -> tuple[float, float]:
    """Return the lowest threshold that flags at most `fpr` of some negatives, and its rate."""
    positive, weights = classes_of(table, sample.rows)
    scores, mass = sample.scores, ~positive * (1.0 if weights is None else weights)
    # A curve needs a positive, which these rows may lack.
    curve = roc_curve(
        np.append(positive, True), np.append(scores, scores.min()), np.append(mass, 1)
    )
    threshold = curve.threshold_for(fpr)
    return threshold, float(np.average(scores > threshold, weights=mass))


def _lies_in_a_tie(threshold: float, tie: float, table: Table, trained: Sample) -> bool:
    """Tell whether a threshold is a fold's version of a score that rows of both classes share."""
    positive = classes_of(table, trained.rows)[0][trained.scores == tie]
    next_score = trained.scores[trained.scores > tie].min(initial=np.inf)
    is_shared = len(positive) >= FEWEST_UNITS and 0 < positive.mean() < 1
    return bool(is_shared and tie < threshold < (tie + next_score) / 2)


def platt(positive: Flags, scores: Floats, weights: Floats | None, fitted_on: str) -> Calibration:
    """Fit the slope and offset that turn scores into log-odds. `fitted_on` names the rows."""
    l2 = _PENALTY / len(scores)
    if len(scores) > 5 * _BINS and np.ptp(scores) < 200 * scores.std():
        positive, scores, weights = _summed_into_bins(positive, scores, weights)
    (slope,), offset = logistic_regression(scores[:, None], positive, weights, l2)
    # The probability must not turn against the score, or against the columns' directions.
    if slope < 0 or not np.ptp(scores):
        slope, offset = 0.0, float(logit(np.average(positive, weights=weights)))
    return {"slope": float(slope), "offset": offset, "fitted_on": fitted_on}


def _summed_into_bins(
    positive: Flags, scores: Floats, weights: Floats | None
) -> tuple[Flags, Floats, Floats]:
    """Compress scored rows to speed up calibration: one weighted row per class and score bin."""
    cell = 2 * ((scores - scores.min()) * (_BINS / np.ptp(scores))).astype(int) + positive
    weights = np.ones(len(scores)) if weights is None else weights
    mass = np.bincount(cell, weights).astype(float)
    used = np.flatnonzero(mass)
    return used % 2 == 1, np.bincount(cell, weights * scores)[used] / mass[used], mass[used]


def _with_soft_labels(
    positive: Flags, scores: Floats, weights: Floats | None
) -> tuple[Any, Any, Any]:
    """Return classes, scores and weights with Platt's label smoothing, against overconfidence.

    Each row appears twice: with its own class, and with the other class and a small weight.
    """
    doubt = 1 / (np.bincount(positive)[positive.astype(int)] + 2)
    mass = np.append(1 - doubt, doubt) * (1 if weights is None else np.tile(weights, 2))
    return np.append(positive, ~positive), np.tile(scores, 2), mass


def undo_thinning(calibration: Calibration, split: Split, table: Table) -> Calibration:
    """Shift a calibration's log-odds back to the whole table's, if one class was thinned."""
    factors = split.restoring_factors(table)
    if factors is not None:
        calibration["offset"] += float(np.log(factors[1] / factors[0]))
    return calibration
