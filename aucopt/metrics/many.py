"""Measures of a column of scores for each class or label, and their variance.

A row's influences on all contrasts are added before they are squared, since the contrasts share
their rows and are no sample.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError, check_choice, listing
from aucopt.metrics.inputs import NOT_FINITE, has_missing, weight_vector
from aucopt.pairs.many import MISSING, MOST_OUTPUTS, MULTI_CLASS, ManyLabels, ManyTarget
from aucopt.pairs.target import BinaryTarget, Contrast, Target

AVERAGES = ("macro", "weighted", "micro", "samples")
# From a target with one score, its scores and its weights.
Measure = Callable[[Target, Floats, Floats | None], Any]


def of_each(measure: Measure, contrasts: Sequence[Contrast], scores: Floats) -> list[Any]:
    return [measure(each.target, each.own(scores), each.weights) for each in contrasts]


def mean_of(measure: Measure, contrasts: Sequence[Contrast], scores: Floats) -> float:
    if not contrasts:
        raise InputError("No class or label has both a positive and a negative row.")
    return float(np.dot([each.share for each in contrasts], of_each(measure, contrasts, scores)))


def influences_of(measure: Measure, contrasts: Sequence[Contrast], scores: Floats) -> Floats:
    """`measure` gives those on one contrast. Each side's are raised as a sample variance is."""
    total = np.zeros(len(scores))
    for each in contrasts:
        moved = measure(each.target, each.own(scores), each.weights)
        cells = each.target.labels if each.cells is None else each.cells
        if each.cells is not None and each.weights is not None:
            # What a row gains in weight, the others of its cell lose.
            sums, masses = np.bincount(cells, moved), np.bincount(cells, each.weights)
            moved -= each.weights * (sums / np.where(masses > 0, masses, 1))[cells]
        count = each.target.n_positive
        sizes = np.array([len(cells) - count, count]) if each.cells is None else np.bincount(cells)
        moved *= (each.share * np.sqrt(sizes / np.maximum(sizes - 1, 1))).take(cells)
        total[each.rows] += moved
    return total


def many_target(
    y: Any, width: int, multi_class: str = "ovr", labels: ArrayLike | None = None
) -> tuple[ManyTarget, list[Any]]:
    """From a caller's classes or labels, for `width` columns of scores; and the columns' names."""
    check_choice("multi_class", multi_class, MULTI_CLASS)
    if width > MOST_OUTPUTS:
        raise InputError(f"There are {width:,} classes or labels; the limit is {MOST_OUTPUTS:,}.")
    if np.ndim(y) == 2:
        if multi_class != "ovr" or labels is not None:
            raise InputError("multi_class and labels are for a vector of classes; remove them.")
        return ManyLabels(_marks(y, width)), list(getattr(y, "columns", range(width)))
    values = np.asarray(y)
    if values.ndim != 1 or not len(values) or np.ma.is_masked(y) or has_missing(values):
        raise InputError("y must hold a class for each row, with none missing.")
    try:
        found, codes = np.unique(values, return_inverse=True)
    except TypeError:
        raise InputError("The classes mix text and numbers; give them one type.") from None
    names = found.tolist() if labels is None else np.asarray(labels).tolist()
    if len(set(names)) != width or len(names) != width:
        raise InputError(
            f"The scores have {width} columns, for the {len(set(names))} classes {listing(names)}. "
            "List each column's class in labels=."
        )
    if unknown := set(found.tolist()) - set(names):
        raise InputError(f"y holds {listing(unknown)}, which labels does not list.")
    places = np.array([names.index(name) for name in found.tolist()])
    return MULTI_CLASS[multi_class](places[codes], width), names


def _marks(y: Any, width: int) -> Any:
    values = np.asarray(y)
    if values.shape[1] != width:
        raise InputError(f"y has {values.shape[1]} labels, but the scores have {width} columns.")
    if values.dtype == object or np.ma.is_masked(y):
        import pandas as pd

        is_missing = pd.isna(values) | np.ma.getmaskarray(y if np.ma.is_masked(y) else values)
        values = np.where(is_missing, np.nan, values.astype(object))
    marks = (values == 1).view(np.int8)
    n_known = np.count_nonzero(marks) + np.count_nonzero(values == 0)
    if n_known < values.size:
        marks[values != values] = MISSING
        if n_known + np.count_nonzero(marks == MISSING) < values.size:
            raise InputError("Each label is 1, 0, or NaN where it is not known.")
    return np.asfortranarray(marks)


class Columns:
    """A caller's y, and the contrasts of one average over its columns."""

    def __init__(
        self, y: Any, scores: Any, sample_weight: ArrayLike | None, average: str | None,
        multi_class: str, labels: ArrayLike | None,
    ) -> None:  # fmt: skip
        check_choice("average", average or "macro", AVERAGES)
        self.shape, self.average = (len(y), np.shape(scores)[1]), average
        self.target, self.names = many_target(y, self.shape[1], multi_class, labels)
        self.weights = None if sample_weight is None else weight_vector(sample_weight, len(y))
        if multi_class == "ovo" and average not in ("macro", "weighted"):
            raise InputError('With multi_class="ovo", average is "macro" or "weighted".')
        self.contrasts = self.target.contrasts(self.weights, by_size=average == "weighted")
        paired = {each.column for each in self.contrasts}
        if not paired:
            raise InputError("No class or label has both a positive and a negative row.")
        lacking = [name for index, name in enumerate(self.names) if index not in paired]
        if lacking and average not in ("micro", "samples"):
            warnings.warn(
                f"Left out {listing(lacking, 20)}, for lack of a positive or a negative row.",
                stacklevel=5,
            )

    def checked(self, scores: ArrayLike) -> Floats:
        values = np.asarray(scores)
        if values.shape != self.shape or values.dtype.kind not in "biuf":
            raise InputError(
                f"Expected numbers of shape {self.shape} as scores, got {values.dtype} of shape "
                f"{values.shape}."
            )
        if np.ma.is_masked(scores) or not np.isfinite(values).all():
            raise InputError(NOT_FINITE)
        return values.astype(float, copy=False)

    def cells(self, scores: Floats) -> tuple[BinaryTarget, Floats, Any]:
        """Every known cell as a row of two classes, its score, and the row that it is from."""
        every = [self.target.column(index, None) for index in range(self.shape[1])]
        rows = np.concatenate([np.arange(len(scores))[each.rows] for each in every])
        positive = np.concatenate([each.target.positive for each in every])
        return BinaryTarget(positive), np.concatenate([each.own(scores) for each in every]), rows


def columns_of(
    y: Any, scores: Any, sample_weight: ArrayLike | None = None, average: str | None = "macro",
    multi_class: str = "ovr", labels: ArrayLike | None = None,
) -> Columns | None:  # fmt: skip
    """None for one score in each row, which takes none of the other options."""
    if np.ndim(scores) == 2 and np.shape(scores)[1] > 1:
        return Columns(y, scores, sample_weight, average, multi_class, labels)
    if (average, multi_class) != ("macro", "ovr") or labels is not None:
        raise InputError("average, multi_class and labels need a column of scores for each class.")
    return None
