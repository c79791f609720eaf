"""Checks that every metric applies to its labels, scores and weights."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Flags, Floats
from aucopt.core.errors import InputError, listing

NOT_FINITE = "Scores contain NaN or infinity; drop those rows or mend the model."
_NO_LABEL = "Labels contain NaN, None or NA; drop the rows that have no label."


def in_own_order(y: Any) -> Any:
    """Replace an ordered pandas category or a polars Enum by its codes. Leave other input as is."""
    dtype = getattr(y, "dtype", None)
    if type(dtype).__name__ == "Enum":
        return y.to_physical().to_numpy()
    if getattr(dtype, "ordered", False):
        codes = np.asarray(getattr(y, "cat", y).codes)
        return np.where(codes < 0, np.nan, codes) if (codes < 0).any() else codes
    return y


def own_order(y: Any) -> list[Any] | None:
    """Return the values of an ordered pandas category or a polars Enum in order, or else None."""
    dtype: Any = getattr(y, "dtype", None)
    is_ordered = type(dtype).__name__ == "Enum" or getattr(dtype, "ordered", False)
    return list(dtype.categories) if is_ordered else None


def positive_rows(y: ArrayLike) -> Flags:
    """Return a mask of the positive rows, which have the greater of two labels.

    Refuse missing labels, and any other number of classes.
    """
    labels = np.asarray(in_own_order(y))
    if labels.ndim != 1 or not len(labels):
        raise InputError(f"Labels must be a non-empty vector, not of shape {labels.shape}.")
    if np.ma.is_masked(y):
        raise InputError(_NO_LABEL)
    if labels.dtype.kind in "biu":
        # The usual labels, 0 and 1, are recognised in two quick passes, with no sort.
        if np.bitwise_or.reduce(labels) == 1:
            positive = labels.astype(bool, copy=False)
            if not positive.all():
                return np.ascontiguousarray(positive)
    elif has_missing(labels):
        raise InputError(_NO_LABEL)
    try:
        classes = np.unique(labels)
    except TypeError:
        raise InputError("Labels mix text and numbers; give them one type.") from None
    if len(classes) != 2:
        found = "only one class" if len(classes) == 1 else f"{len(classes)} classes"
        advice = " Give a column of scores for each." if len(classes) > 2 else ""
        raise InputError(
            f"AUC needs two classes, but the labels hold {found}: {listing(classes)}.{advice}"
        )
    return labels == classes[1]


def score_vector(scores: ArrayLike, n_rows: int) -> Floats:
    """Convert a caller's scores to a float64 vector that orders the rows in the same way.

    Input that is already float64 is not checked for NaN or infinity here; `finite_scores` does
    that.
    """
    values = np.asarray(in_own_order(scores))
    if values.shape != (n_rows,):
        raise InputError(f"Expected one score for each of {n_rows} labels, got {values.shape}.")
    if values.dtype == np.float64 and not np.ma.is_masked(scores):
        return np.ascontiguousarray(values)
    if values.dtype.kind in "cSUV" or (
        values.dtype == object and any(isinstance(v, str) for v in values)
    ):
        raise InputError("Scores must be real numbers or times, not text or complex numbers.")
    if np.ma.is_masked(scores) or has_missing(values):
        raise InputError(NOT_FINITE)
    if values.dtype.kind in "Of" and any((values == end).any() for end in (np.inf, -np.inf)):
        raise InputError(NOT_FINITE)
    fits_in_floats = values.itemsize <= 4 or (
        values.dtype.kind in "iu" and max(-int(values.min()), int(values.max())) <= 2**53
    )
    if not fits_in_floats:
        # Rounding to float64 could tie distinct scores. Their ranks keep the order exactly.
        values = np.unique(values, return_inverse=True)[1]
    return values.astype(np.float64)


def finite_scores(scores: ArrayLike, n_rows: int) -> Floats:
    """Convert a caller's scores to a float64 vector, and refuse NaN and infinity."""
    values = score_vector(scores, n_rows)
    if not np.isfinite(values).all():
        raise InputError(NOT_FINITE)
    return values


def has_missing(values: np.ndarray) -> bool:
    """Tell whether an array holds NaN, NaT, None or pandas' NA."""
    try:
        return bool((values != values).any()) or (values.dtype == object and None in values)
    except TypeError:  # pandas' NA is neither equal nor unequal to itself.
        return True


def weight_vector(sample_weight: ArrayLike, n_rows: int) -> Floats:
    """Convert `sample_weight` to a float64 vector, and refuse negative or non-finite weights."""
    try:
        weights = np.ascontiguousarray(sample_weight, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("sample_weight must hold numbers, with none missing.") from None
    if weights.shape != (n_rows,):
        raise InputError(f"Expected one sample_weight for each of {n_rows} rows: {weights.shape}.")
    if not np.isfinite(weights).all() or weights.min() < 0:
        raise InputError("sample_weight must be finite and not negative.")
    return weights


def require_weight_in_both_classes(positive: Flags, weights: Floats) -> None:
    """Raise `InputError` if all positive rows, or all negative rows, have weight zero."""
    weighted = weights > 0
    if not ((weighted & positive).any() and (weighted & ~positive).any()):
        raise InputError(
            "Every sample_weight of one class is zero; both classes need a non-zero weight."
        )


def checked(
    y: ArrayLike, scores: ArrayLike, sample_weight: ArrayLike | None = None
) -> tuple[Flags, Floats, Floats]:
    """Validate two-class input, and return the positive mask, the scores and the weights.

    Without `sample_weight`, every weight is 1.
    """
    positive = positive_rows(y)
    values = finite_scores(scores, len(positive))
    if sample_weight is None:
        return positive, values, np.ones(len(values))
    weights = weight_vector(sample_weight, len(values))
    require_weight_in_both_classes(positive, weights)
    return positive, values, weights


def with_mean_one(weights: Floats) -> Floats:
    """Rescale row weights so that the non-zero ones have a mean of 1.

    A penalty, or the least weight of a tree's leaf, then means the same as without weights.
    """
    relative = weights / weights.max()
    return relative / relative[relative > 0].mean()


def check_max_fpr(max_fpr: object, name: str = "max_fpr") -> None:
    """Raise `InputError` unless a false-positive rate is a number above 0 and at most 1."""
    if isinstance(max_fpr, bool) or not isinstance(max_fpr, Real) or not 0 < float(max_fpr) <= 1:
        raise InputError(f"{name} must be above 0 and at most 1, not {max_fpr!r}.")


def plain_scores(scores: ArrayLike, n_rows: int) -> np.ndarray:
    """Check that the scores are a vector of finite numbers, and return them unconverted.

    A loss needs the differences between scores, so ranks may not replace them as in `score_vector`.
    """
    values = np.asarray(scores)
    if values.shape != (n_rows,) or values.dtype.kind not in "biuf":
        raise InputError(
            f"Expected one number for each of {n_rows} labels, got {values.dtype} of shape "
            f"{values.shape}."
        )
    if not np.isfinite(values).all():
        raise InputError(NOT_FINITE)
    return values
