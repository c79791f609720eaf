"""Checks that every metric applies to its labels, scores and weights."""

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Flags, Floats
from aucopt.core.errors import InputError, listing

NOT_FINITE = "Scores contain NaN or infinity; drop those rows or mend the model."


def positive_rows(y: ArrayLike) -> Flags:
    """Mark the rows of the greater of two labels, as scikit-learn does."""
    labels = np.asarray(y)
    if labels.ndim != 1 or not len(labels):
        raise InputError(f"Labels must be a non-empty vector, not of shape {labels.shape}.")
    if labels.dtype.kind in "biu":
        # The usual 0/1 labels, in two quick passes.
        if np.bitwise_or.reduce(labels) == 1:
            positive = labels.astype(bool, copy=False)
            if not positive.all():
                return positive
    elif (labels != labels).any() or (labels.dtype == object and None in labels):
        raise InputError("Labels contain NaN or None; drop the rows that have no label.")
    classes = np.unique(labels)
    if len(classes) != 2:
        found = "only one class" if len(classes) == 1 else f"{len(classes)} classes"
        raise InputError(f"AUC needs two classes, but the labels hold {found}: {listing(classes)}.")
    return labels == classes[1]


def score_vector(scores: ArrayLike, n_rows: int) -> Floats:
    values = np.asarray(scores)
    if values.shape != (n_rows,):
        raise InputError(f"Expected one score for each of {n_rows} labels, got {values.shape}.")
    if values.dtype.kind in "iu" and max(-int(values.min()), int(values.max())) > 2**53:
        values = np.unique(values, return_inverse=True)[1]  # Floats would merge neighbours.
    return np.ascontiguousarray(values, dtype=np.float64)


def weight_vector(sample_weight: ArrayLike, n_rows: int) -> Floats:
    weights = np.ascontiguousarray(sample_weight, dtype=np.float64)
    if weights.shape != (n_rows,):
        raise InputError(f"Expected one sample_weight for each of {n_rows} rows: {weights.shape}.")
    if not np.isfinite(weights).all() or weights.min() < 0:
        raise InputError("sample_weight must be finite and not negative.")
    return weights


def require_weight_in_both_classes(positive: Flags, weights: Floats) -> None:
    if not (weights[positive].any() and weights[~positive].any()):
        raise InputError(
            "Every sample_weight of one class is zero; both classes need a non-zero weight."
        )


def checked(
    y: ArrayLike, scores: ArrayLike, sample_weight: ArrayLike | None = None
) -> tuple[Flags, Floats, Floats]:
    """Positive rows, finite scores and weights (ones by default)."""
    positive = positive_rows(y)
    values = score_vector(scores, len(positive))
    if not np.isfinite(values).all():
        raise InputError(NOT_FINITE)
    if sample_weight is None:
        return positive, values, np.ones(len(values))
    weights = weight_vector(sample_weight, len(values))
    require_weight_in_both_classes(positive, weights)
    return positive, values, weights
