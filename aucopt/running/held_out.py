"""Scores of training rows that stand in for a model's scores on new rows.

A model that can overfit looks too sure on its own training rows. It is therefore fitted again
without each inner fold, and only the scores of the rows that were left out are used.
"""

from typing import NamedTuple

import numpy as np

from aucopt.config.building import Keys
from aucopt.core.arrays import Flags, Floats, Indices, Matrix
from aucopt.core.errors import InputError
from aucopt.data.splits.split import Split
from aucopt.data.table import Table
from aucopt.metrics.inputs import with_mean_one
from aucopt.running.fitting import Encoded, Trainer
from aucopt.running.scorer import Scorer

# The rows on which a calibration can be fitted, as a model and a report name them.
HELD_OUT = "held-out training folds"
NETWORK_HELD_OUT = "the network's held-out rows"
TRAINING_ROWS = "the training rows"
BASE_RATE = "nothing: too few rows could be held out"

# With this many rows of the rarer class for each feature, a linear model scores its training rows
# as it does new ones, and three more fits in each run would change nothing.
_ROWS_PER_FEATURE = 50
# The tail of a flexible model's scores depends on how many rows it saw. A fit to 19 parts in 20 has
# nearly the tail of the final fit, where one to 2 parts in 3 has a much heavier one.
_FOLDS_FOR_A_RATE = 20
# This many false positives fix their rate to within about 3% of itself.
_ENOUGH_FALSE_POSITIVES = 1000


class Sample(NamedTuple):
    """The rows on which a calibration is fitted, their scores, and where they come from."""

    rows: Indices
    scores: Floats
    source: str


def calibration_sample(
    trainer: Trainer, point: Keys, scorer: Scorer, split: Split, encoded: Encoded
) -> Sample:
    """Return the training rows and scores to fit a probability calibration on.

    The scores are from held-out rows if the model can overfit or has no test set. If no rows can be
    held out, they are the model's own training scores, and `source` says so.
    """
    train = split.train
    if scorer.adapter.held_out_rows is not None:
        return _network_sample(scorer, train, encoded)
    must_hold_out = can_overfit(trainer, scorer, train)
    is_final_model = not len(split.test)
    folds = _folds_if_possible(trainer, train) if must_hold_out or is_final_model else []
    if not folds:
        return Sample(train, scorer(encoded.train), BASE_RATE if must_hold_out else TRAINING_ROWS)
    rows = np.concatenate([fold.test for fold in folds])
    scores = [_held_out_scores(trainer, point, scorer, train, encoded, fold) for fold in folds]
    return Sample(rows, np.concatenate(scores), HELD_OUT)


def sample_for_rate(
    fpr: float, trainer: Trainer, point: Keys, scorer: Scorer, train: Indices, encoded: Encoded
) -> Sample:
    """Return held-out rows and their scores, from which to read the threshold for a rate `fpr`.

    It raises if too few negatives can be held out.
    """
    table = trainer.table
    sample = Sample(np.empty(0, np.int64), np.empty(0), HELD_OUT)
    if scorer.adapter.held_out_rows is not None:
        sample = _network_sample(scorer, train, encoded)
    elif count_negatives(table, train) * fpr >= 1:
        for fold in trainer.small_folds(train, _FOLDS_FOR_A_RATE):
            scores = _held_out_scores(trainer, point, scorer, train, encoded, fold)
            sample = Sample(
                np.append(sample.rows, fold.test), np.append(sample.scores, scores), HELD_OUT
            )
            if count_negatives(table, sample.rows) * fpr >= _ENOUGH_FALSE_POSITIVES:
                break
    if count_negatives(table, sample.rows) * fpr < 1:
        raise InputError(
            f"A false-positive rate of {fpr:g} needs {1 / fpr:,.0f} negative rows or more that "
            "can be held out. Give a higher fpr."
        )
    return sample


def count_negatives(table: Table, rows: Indices) -> int:
    """Count the rows that are known to be negative, and have a weight above zero."""
    if not len(rows):
        return 0
    positive, weights = classes_of(table, rows)
    return int(np.count_nonzero(~positive if weights is None else weights[~positive]))


def _network_sample(scorer: Scorer, train: Indices, encoded: Encoded) -> Sample:
    """Return the rows that a network held out for early stopping, with their scores."""
    rows = train[scorer.adapter.held_out_rows]
    return Sample(rows, scorer(_features_of(rows, encoded.train, train)), NETWORK_HELD_OUT)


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


def classes_of(table: Table, rows: Indices) -> tuple[Flags, Floats | None]:
    """Return a mask of the positives among some rows, and their weights with a mean of 1."""
    target, weights = table.classes_among(rows)
    return target.positive, None if weights is None else with_mean_one(weights)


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
    scorer = trainer.fit(point, fold.train, own, is_for_calibration=True).scorer
    scores = scorer(own.test)
    is_linear = scorer.coef is not None
    if final.adapter.learns_an_offset and not is_linear:
        return scores
    # The two fits are matched on the rows that both have seen. Linear scores differ in scale too.
    positive, weights = classes_of(trainer.table, fold.train)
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
