"""From scores to a threshold, and to probabilities by Platt's logistic regression.

A model that can overfit looks too sure on its own training rows. It is therefore fitted again
without each inner fold, and the calibration sees only the scores of the rows that were left out.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.special import expit, logit

from aucopt.config.building import Keys
from aucopt.core.arrays import Flags, Floats, Indices, Matrix
from aucopt.core.errors import InputError
from aucopt.data.splits import Split
from aucopt.data.table import Table
from aucopt.metrics.curves import roc_curve
from aucopt.metrics.inputs import with_mean_one
from aucopt.metrics.scored import Scores
from aucopt.models.model import Calibration, log_odds
from aucopt.records.record import Review
from aucopt.records.reviews import review
from aucopt.running.fitting import Scorer
from aucopt.running.trainer import Encoded, Trainer
from aucopt.solvers.pointwise import logistic_regression

# More rows than this are summed into bins of equal scores, finer than a calibration can tell.
_BINS = 20_000

HELD_OUT = "held-out training folds"

UNCALIBRATED: Calibration = {"slope": 0.0, "offset": 0.0, "fitted_on": "nothing yet"}

# With this many rows of the rarer class for each feature, a linear model scores its training rows
# as it does new ones, and three more fits in each run would change nothing.
_ROWS_PER_FEATURE = 50
BASE_RATE = "nothing: too few rows could be held out"


def platt(positive: Flags, scores: Floats, weights: Floats | None, fitted_on: str) -> Calibration:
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
    if slope < 0 or not np.ptp(
        scores
    ):  # The probability must not turn against the score, or against its directions.
        slope, offset = 0.0, float(logit(np.average(positive, weights=weights)))
    return {"slope": float(slope), "offset": offset, "fitted_on": fitted_on}


def can_overfit(trainer: Trainer, scorer: Scorer, train: Indices) -> bool:
    features = trainer.features
    is_flexible = (
        features.n_knots or features.n_bins or features.n_components or features.may_use_labels
    )
    if is_flexible or scorer.adapter.family != "linear" or scorer.coef is None:
        return True
    return trainer.table.units_among(train) < _ROWS_PER_FEATURE * len(scorer.coef)


def calibrate(
    trainer: Trainer, point: Keys, scorer: Scorer, split: Split, encoded: Encoded
) -> tuple[Calibration, float]:
    """And the threshold, of the `scorer` that was fitted on that split at that `point`."""
    table, train, folds = trainer.table, split.train, []
    is_final = not len(split.test)
    must_hold_out = can_overfit(trainer, scorer, train)
    # A network has held rows out already, though with no regard to groups or times.
    spared = scorer.adapter.held_out_rows if table.groups is None and table.times is None else None
    if spared is None and (must_hold_out or is_final):
        with suppress(InputError):  # Too few rows for folds.
            # The same folds for every seed, so that a method that is not random is fitted once.
            folds = trainer.inner_folds(train, 0)
    if spared is not None:
        rows, fitted_on = train[spared], "the network's held-out rows"
        scores = scorer(_rows_of(encoded.train, train, rows))
    elif folds:
        rows, fitted_on = np.concatenate([fold.test for fold in folds]), HELD_OUT
        scores = np.concatenate(
            [_held_out(trainer, point, scorer, train, encoded, fold) for fold in folds]
        )
    else:
        rows, scores = train, scorer(encoded.train)
        fitted_on = BASE_RATE if must_hold_out else "the training rows"
    positive, weights = _classes(table, rows)
    threshold = roc_curve(positive, scores, weights).best_threshold()
    if fpr := trainer.settings.split.keys.get("fpr"):
        if (spared is None and not folds) or np.count_nonzero(~positive) * fpr < 1:
            raise InputError(
                f"A false-positive rate of {fpr:g} needs {1 / fpr:,.0f} negative rows or more that "
                "can be held out. Give a higher fpr."
            )
        # Where scores tie, a fold's fit may put the whole tie just below the cut, and this one not.
        trained = (*_classes(table, train), scorer(encoded.train))
        sides = ((positive, weights, scores), trained)
        threshold = max(roc_curve(y, own, mass).threshold_for(fpr) for y, mass, own in sides)
    if fitted_on == BASE_RATE:
        scores = np.zeros(len(rows))
    elif scorer.gives_probabilities:
        scores = log_odds(scores)
    if spared is not None:
        positive, scores, weights = _softened(positive, scores, weights)
    return _unthinned(platt(positive, scores, weights, fitted_on), split, table), threshold


def _softened(positive: Flags, scores: Floats, weights: Floats | None) -> tuple[Any, Any, Any]:
    """Platt's targets, with which a few rows that separate give no certainty."""
    doubt = 1 / (np.bincount(positive)[positive.astype(int)] + 2)
    mass = np.append(1 - doubt, doubt) * (1 if weights is None else np.tile(weights, 2))
    return np.append(positive, ~positive), np.tile(scores, 2), mass


def _classes(table: Table, rows: Indices) -> tuple[Flags, Floats | None]:
    target, weights = table.classes_among(rows)
    return target.positive, None if weights is None else with_mean_one(weights)


def _unthinned(fitted: Calibration, split: Split, table: Table) -> Calibration:
    """Thinning one class shifts every log-odds by the same amount."""
    if (factors := split.restoring_factors(table)) is not None:
        fitted["offset"] += float(np.log(factors[1] / factors[0]))
    return fitted


def _held_out(
    trainer: Trainer,
    point: Keys,
    final: Scorer,
    train: Indices,
    encoded: Encoded,
    fold: Split,
) -> Floats:
    """The fold's scores from a fit that did not see it, on the scale of the `final` fit."""
    if trainer.features.may_use_labels:  # Then the encoding must not see the fold either.
        own = trainer.encoded_fold(fold)
        as_final = encoded.encoding.transform(trainer.table.features_of(fold.train))
    else:
        own = Encoded(
            encoded.encoding,
            *(_rows_of(encoded.train, train, rows) for rows in (fold.train, fold.test)),
        )
        as_final = own.train
    scorer = trainer.fit(point, fold.train, own).scorer
    scores = scorer(own.test)
    is_linear = scorer.coef is not None
    if final.adapter.learns_an_offset and not is_linear:
        return scores
    # The two fits are matched on the rows that both have seen. Linear scores differ in scale too.
    positive, weights = _classes(trainer.table, fold.train)
    middle, spread = _middle_and_spread(scorer(own.train), positive, weights)
    final_middle, final_spread = _middle_and_spread(final(as_final), positive, weights)
    stretch = final_spread / spread if is_linear and spread else 1.0
    return final_middle + stretch * (scores - middle)


def _rows_of(X: Matrix, train: Indices, rows: Indices) -> Matrix:
    """X holds the rows `train`."""
    order = np.argsort(train)
    places = order[np.searchsorted(train, rows, sorter=order)]
    return X.iloc[places] if hasattr(X, "iloc") else X[places]


def _middle_and_spread(
    scores: Floats, positive: Flags, weights: Floats | None
) -> tuple[float, float]:
    """With the classes weighing the same, since a closer fit pushes both away from the middle."""
    weights = np.ones(len(scores)) if weights is None else weights
    shares = weights / (2 * np.bincount(positive, weights))[positive.astype(int)]
    middle = float(shares @ scores)
    return middle, float(np.sqrt(shares @ (scores - middle) ** 2)) if np.ptp(scores) else 0.0


def own_probabilities(existing: Floats) -> Callable[[Floats], Floats] | None:
    """How to read an existing score that is a probability already, whichever way it was turned."""
    known = existing[~np.isnan(existing)]
    if np.isin(known, (-1, 0, 1)).all():
        return None
    if known.min() >= 0 and known.max() <= 1:
        return np.asarray
    if known.min() >= -1 and known.max() <= 0:
        return lambda scores: 1 + scores
    return None


def review_existing(
    table: Table, split: Split, column: str, train: Scores | None, test: Scores
) -> Review | None:
    """A probability is judged as it is. Any other score is calibrated on the training rows."""
    if as_given := own_probabilities(table.scores[column]):
        return review(test, as_given(test.scores), "nothing: it is a probability already")
    if train is None:
        return None
    train = train.as_classes()
    fitted = platt(train.target.positive, train.scores, train.weights, "the training rows")
    fitted = _unthinned(fitted, split, table)
    return review(
        test, expit(fitted["slope"] * test.scores + fitted["offset"]), fitted["fitted_on"]
    )
