"""From scores to a threshold, and to probabilities by Platt's logistic regression.

A model that can overfit looks too sure on its own training rows. It is therefore fitted again
without each inner fold, and the calibration sees only the scores of the rows that were left out.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from aucopt.config.building import Keys
from aucopt.core.arrays import Flags, Floats, Indices, Matrix
from aucopt.core.errors import InputError
from aucopt.data.splits.split import Split
from aucopt.data.table import Table
from aucopt.metrics.curves import roc_curve
from aucopt.metrics.inputs import with_mean_one
from aucopt.models.model import Calibration, log_odds
from aucopt.running.fitting import Encoded, Trainer
from aucopt.running.scorer import Scorer
from aucopt.solvers.pointwise import logistic_regression

# The rows on which a calibration can be fitted, as a model and a report name them.
HELD_OUT = "held-out training folds"
NETWORK_HELD_OUT = "the network's held-out rows"
TRAINING_ROWS = "the training rows"
BASE_RATE = "nothing: too few rows could be held out"

UNCALIBRATED: Calibration = {"slope": 0.0, "offset": 0.0, "fitted_on": "nothing yet"}

# Very many rows are summed into this many bins of scores, finer than a calibration can tell.
_BINS = 20_000
# With this many rows of the rarer class for each feature, a linear model scores its training rows
# as it does new ones, and three more fits in each run would change nothing.
_ROWS_PER_FEATURE = 50


class _Sample(NamedTuple):
    """The rows on which a calibration is fitted, their scores, and where they come from."""

    rows: Indices
    scores: Floats
    source: str


def calibrate(
    trainer: Trainer, point: Keys, scorer: Scorer, split: Split, encoded: Encoded
) -> tuple[Calibration, float]:
    """Fit the probability calibration and the decision threshold for a fitted scorer.

    The scorer was fitted to the split's training rows, with the settings in `point`.
    """
    sample = _calibration_sample(trainer, point, scorer, split, encoded)
    positive, weights = _classes(trainer.table, sample.rows)
    if fpr := trainer.settings.split.keys.get("fpr"):
        trained = _Sample(split.train, scorer(encoded.train), TRAINING_ROWS)
        threshold = _threshold_for_rate(fpr, trainer.table, sample, trained)
    else:
        threshold = roc_curve(positive, sample.scores, weights).best_threshold()
    scores = sample.scores
    if sample.source == BASE_RATE:
        scores = np.zeros(len(scores))
    elif scorer.gives_probabilities:
        scores = log_odds(scores)
    if sample.source == NETWORK_HELD_OUT:
        positive, scores, weights = _with_soft_labels(positive, scores, weights)
    calibration = platt(positive, scores, weights, sample.source)
    return undo_thinning(calibration, split, trainer.table), threshold


def _calibration_sample(
    trainer: Trainer, point: Keys, scorer: Scorer, split: Split, encoded: Encoded
) -> _Sample:
    """Return the training rows and scores to fit a probability calibration on.

    The scores are from held-out rows if the model can overfit or has no test set. If no rows can be
    held out, they are the model's own training scores, and `source` says so.
    """
    train = split.train
    if scorer.adapter.held_out_rows is not None:  # A network has held rows out already.
        rows = train[scorer.adapter.held_out_rows]
        return _Sample(rows, scorer(_features_of(rows, encoded.train, train)), NETWORK_HELD_OUT)
    must_hold_out = can_overfit(trainer, scorer, train)
    is_final_model = not len(split.test)
    folds = _folds_if_possible(trainer, train) if must_hold_out or is_final_model else []
    if not folds:
        return _Sample(train, scorer(encoded.train), BASE_RATE if must_hold_out else TRAINING_ROWS)
    rows = np.concatenate([fold.test for fold in folds])
    scores = [_held_out_scores(trainer, point, scorer, train, encoded, fold) for fold in folds]
    return _Sample(rows, np.concatenate(scores), HELD_OUT)


def _folds_if_possible(trainer: Trainer, train: Indices) -> list[Split]:
    try:
        # The same folds for every seed, so that a method that is not random is fitted once.
        return trainer.inner_folds(train, 0)
    except InputError:  # There are too few rows for folds.
        return []


def can_overfit(trainer: Trainer, scorer: Scorer, train: Indices) -> bool:
    """Tell whether a fit may score its own training rows better than it would score new ones."""
    features = trainer.features
    if features.n_knots or features.n_bins or features.n_components or features.may_use_labels:
        return True
    if scorer.adapter.family != "linear" or scorer.coef is None:
        return True
    return trainer.table.units_among(train) < _ROWS_PER_FEATURE * len(scorer.coef)


def _threshold_for_rate(fpr: float, table: Table, sample: _Sample, trained: _Sample) -> float:
    """Return a decision threshold with a false-positive rate of at most `fpr`.

    The rate holds on both held-out and training rows. It raises if too few negatives are held out.
    """
    n_negative = np.count_nonzero(~_classes(table, sample.rows)[0])
    if sample.source not in (HELD_OUT, NETWORK_HELD_OUT) or n_negative * fpr < 1:
        raise InputError(
            f"A false-positive rate of {fpr:g} needs {1 / fpr:,.0f} negative rows or more that "
            "can be held out. Give a higher fpr."
        )
    # Where scores tie, a fold's fit may put the whole tie below the cut, and the final fit not.
    thresholds = []
    for rows, scores, _ in (sample, trained):
        positive, weights = _classes(table, rows)
        thresholds.append(roc_curve(positive, scores, weights).threshold_for(fpr))
    return max(thresholds)


def platt(positive: Flags, scores: Floats, weights: Floats | None, fitted_on: str) -> Calibration:
    """Fit the slope and offset that turn scores into log-odds. `fitted_on` names the rows."""
    # The light penalty keeps the slope finite when the classes separate.
    l2 = 0.01 / len(scores)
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


def _classes(table: Table, rows: Indices) -> tuple[Flags, Floats | None]:
    target, weights = table.classes_among(rows)
    return target.positive, None if weights is None else with_mean_one(weights)


def undo_thinning(calibration: Calibration, split: Split, table: Table) -> Calibration:
    """Shift a calibration's log-odds back to the whole table's, if one class was thinned."""
    factors = split.restoring_factors(table)
    if factors is not None:
        calibration["offset"] += float(np.log(factors[1] / factors[0]))
    return calibration


def _held_out_scores(
    trainer: Trainer, point: Keys, final: Scorer, train: Indices, encoded: Encoded, fold: Split
) -> Floats:
    """Return a fold's held-out scores for calibration, rescaled to match the `final` model's."""
    if trainer.features.may_use_labels:  # Then the encoding must not see those rows either.
        own = trainer.encoded_fold(fold)
        for_final = encoded.encoding.transform(trainer.table.features_of(fold.train))
    else:
        for_final = _features_of(fold.train, encoded.train, train)
        own = Encoded(encoded.encoding, for_final, _features_of(fold.test, encoded.train, train))
    scorer = trainer.fit(point, fold.train, own).scorer
    scores = scorer(own.test)
    is_linear = scorer.coef is not None
    if final.adapter.learns_an_offset and not is_linear:
        return scores
    # The two fits are matched on the rows that both have seen. Linear scores differ in scale too.
    positive, weights = _classes(trainer.table, fold.train)
    middle, spread = _middle_and_spread(scorer(own.train), positive, weights)
    final_middle, final_spread = _middle_and_spread(final(for_final), positive, weights)
    stretch = final_spread / spread if is_linear and spread else 1.0
    return final_middle + stretch * (scores - middle)


def _features_of(rows: Indices, X: Matrix, rows_of_X: Indices) -> Matrix:
    """Return the features of the table's `rows`, out of an X that holds those of `rows_of_X`."""
    order = np.argsort(rows_of_X)
    places = order[np.searchsorted(rows_of_X, rows, sorter=order)]
    return X.iloc[places] if hasattr(X, "iloc") else X[places]


def _middle_and_spread(
    scores: Floats, positive: Flags, weights: Floats | None
) -> tuple[float, float]:
    """Return the mean and standard deviation of scores, with both classes weighing the same.

    A closer fit pushes both classes away from the middle, so their sizes must not move it.
    """
    weights = np.ones(len(scores)) if weights is None else weights
    shares = weights / (2 * np.bincount(positive, weights))[positive.astype(int)]
    middle = float(shares @ scores)
    if not np.ptp(scores):
        return middle, 0.0
    return middle, float(np.sqrt(shares @ (scores - middle) ** 2))
