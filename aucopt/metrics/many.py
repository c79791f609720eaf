"""Metrics for many classes or labels, where the scores have a column for each.

Each column is judged as a problem of two classes, called a *contrast*, and the metric is a mean
over the contrasts. The contrasts share their rows, so they are not independent. For the variance, a
row's influences on all contrasts are therefore added before they are squared.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Floats, Indices
from aucopt.core.errors import InputError, check_choice, listing
from aucopt.metrics.column_names import places_by_name
from aucopt.metrics.inputs import NOT_FINITE, has_missing, own_order, weight_vector
from aucopt.pairs.many import (
    MISSING,
    MOST_OUTPUTS,
    MULTI_CLASS,
    ManyLabels,
    ManyTarget,
    pooled_units,
)
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.pairs.target import BinaryTarget, Contrast, Target

AVERAGES = ("macro", "weighted", "micro", "samples")
# A function of a target that has one score for each row, of those scores and of the row weights.
Measure = Callable[[Target, Floats, Floats | None], Any]


def measure_contrasts(measure: Measure, contrasts: Sequence[Contrast], scores: Floats) -> list[Any]:
    """Return a list of a two-class measure's results, one for each class or label."""
    return [measure(each.target, each.own(scores), each.weights) for each in contrasts]


def mean_over_contrasts(measure: Measure, contrasts: Sequence[Contrast], scores: Floats) -> float:
    """Return the weighted mean of a two-class measure over the classes or labels."""
    if not contrasts:
        raise InputError("No class or label has both a positive and a negative row.")
    shares = [contrast.share for contrast in contrasts]
    return float(np.dot(shares, measure_contrasts(measure, contrasts, scores)))


def influences_over_contrasts(
    measure: Measure, contrasts: Sequence[Contrast], scores: Floats
) -> Floats:
    """Return each row's jackknife influence on a metric's mean over the classes or labels.

    `measure` returns the rows' influences on one two-class problem. Those of a class with n rows
    are multiplied by √(n/(n − 1)), so that their squares sum to a sample variance.
    """
    total = np.zeros(len(scores))
    for contrast in contrasts:
        influences = measure(contrast.target, contrast.own(scores), contrast.weights)
        if contrast.cells is None:
            cells = contrast.target.labels
            n_positive = contrast.target.n_positive
            sizes = np.array([len(cells) - n_positive, n_positive])
        else:
            cells = contrast.cells
            sizes = np.bincount(cells)
            if contrast.weights is not None:
                # A cell's total weight is fixed, so what one row gains, the cell's others lose.
                sums = np.bincount(cells, influences)
                masses = np.bincount(cells, contrast.weights)
                influences -= contrast.weights * (sums / np.where(masses > 0, masses, 1))[cells]
        influences *= (contrast.share * np.sqrt(sizes / np.maximum(sizes - 1, 1))).take(cells)
        total[contrast.rows] += influences
    return total


def too_rare_columns(target: Target, weights: Floats | None, groups: Indices | None) -> list[int]:
    """Return the rarest classes or labels, without which the mean over the rest could be tested.

    The list is empty if the mean can be tested already, or if the rest would be too rare as well.
    """
    units = {}
    for contrast in target.contrasts(weights):
        own_groups = None if groups is None else groups[contrast.rows]
        pairs = contrast.target.pairs(contrast.weights)
        units[contrast.column] = pairs.independent_units(own_groups)
    rarest_first = sorted(units, key=units.__getitem__)
    for count in range(len(units)):
        rest = np.array([units[column] for column in rarest_first[count:]])
        if pooled_units(rest, np.ones(len(rest))) >= FEWEST_UNITS:
            return rarest_first[:count]
    return []


def many_target(
    y: Any, width: int, multi_class: str = "ovr", labels: ArrayLike | None = None
) -> tuple[ManyTarget, list[Any]]:
    """Build a multi-class or multi-label target from a caller's `y`, and name its columns.

    `y` is a vector of classes or a matrix of labels. `width` is the number of columns of scores.
    """
    check_choice("multi_class", multi_class, MULTI_CLASS)
    if width > MOST_OUTPUTS:
        raise InputError(f"There are {width:,} classes or labels; the limit is {MOST_OUTPUTS:,}.")
    if np.ndim(y) == 2:
        if multi_class != "ovr" or labels is not None:
            raise InputError("multi_class and labels are for a vector of classes; remove them.")
        return ManyLabels(_read_label_matrix(y, width)), list(getattr(y, "columns", range(width)))
    values = np.asarray(y)
    if values.ndim != 1 or not len(values) or np.ma.is_masked(y) or has_missing(values):
        raise InputError("y must hold a class for each row, with none missing.")
    try:
        found, codes = np.unique(values, return_inverse=True)
    except TypeError:
        raise InputError("The classes mix text and numbers; give them one type.") from None
    if labels is None and (order := own_order(y)) is not None:
        labels = order if len(order) == width else [name for name in order if name in found]
    names = found.tolist() if labels is None else np.asarray(labels).tolist()
    if len(set(names)) != width or len(names) != width:
        raise InputError(
            f"The scores have {width} columns, for the {len(set(names))} classes {listing(names)}. "
            "List each column's class in labels=."
        )
    unknown = set(found.tolist()) - set(names)
    if unknown:
        raise InputError(f"y holds {listing(unknown)}, which labels does not list.")
    places = np.array([names.index(name) for name in found.tolist()])
    return MULTI_CLASS[multi_class](places[codes], width), names


def _read_label_matrix(y: Any, width: int) -> Any:
    """Convert a caller's matrix of labels to 1, 0 and `MISSING`, and refuse any other value."""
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
            raise InputError("Each label must be 1, 0, or NaN where it is not known.")
    return np.asfortranarray(marks)


def are_probabilities(scores: Floats) -> bool:
    """Tell whether each row of a matrix of scores is a distribution over the classes.

    The tolerance allows for 16-bit floats. Rows with NaN are passed over.
    """
    return not ((scores < 0).any() or (np.abs(scores.sum(axis=1) - 1) > 0.02).any())


def are_normalised(scores: Floats) -> bool:
    """Tell whether each row of a matrix of scores holds probabilities, or their logarithms."""
    # The cap avoids an overflow, and is no log-probability.
    return are_probabilities(scores) or are_probabilities(np.exp(np.minimum(scores, 1)))


def _refuse_unknown_as_class(y: Any, scores: Any) -> None:
    """Refuse a vector of classes in which −100 or −1 seems to mark rows whose class is unknown.

    A −1 may also be the first of the classes −1, 0, 1 and so on. It is taken for that unless there
    is no column for it, or the highest scores clearly show that column 0 belongs to class 0.
    """
    values, matrix = np.asarray(y), np.asarray(scores)
    if values.ndim != 1 or values.dtype.kind not in "if" or len(values) != len(matrix):
        return
    marker = -100 if (values == -100).any() else -1
    if not (values == marker).any() or ((values < -1) & (values != -100)).any():
        return
    if marker == -1 and len(np.unique(values)) <= matrix.shape[1]:
        best, known = matrix.argmax(axis=1)[values >= 0], values[values >= 0]
        as_unknown, as_class = np.sum(best == known), np.sum(best == known + 1)
        if as_unknown - as_class <= 4 * np.sqrt(as_unknown + as_class):
            return
    raise InputError(
        f"y holds {marker}, which seems to mean that a row's class is unknown. Remove those rows, "
        "or if it is a class, list each column's class in labels=."
    )


class Columns:
    """The checked multi-class or multi-label input of a call such as `roc_auc`.

    It holds the `target`, the row `weights`, the `names` of the score columns, and in `contrasts` a
    two-class problem for each column that has both positive and negative rows.
    """

    def __init__(
        self,
        y: Any,
        scores: Any,
        sample_weight: ArrayLike | None,
        average: str | None,
        multi_class: str,
        labels: ArrayLike | None,
    ) -> None:
        check_choice("average", average or "macro", AVERAGES)
        self.shape = (len(y), np.shape(scores)[1])
        self.average = average
        if labels is None:
            _refuse_unknown_as_class(y, scores)
        self.target, self.names = many_target(y, self.shape[1], multi_class, labels)
        self._are_listed = labels is not None
        if (places := places_by_name(scores, self.names, self._are_listed)) is not None:
            # The target follows the scores, so that a result for each column is in their order.
            self.names = [self.names[place] for place in places]
            if np.ndim(y) == 2:
                self.target = ManyLabels(_read_label_matrix(y, self.shape[1])[:, places])
            else:
                self.target = many_target(y, self.shape[1], multi_class, self.names)[0]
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
        """Return a matrix of scores as floats, after checking its shape and that it is finite."""
        values = np.asarray(scores)
        if values.shape != self.shape or values.dtype.kind not in "biuf":
            raise InputError(
                f"Expected numbers of shape {self.shape} as scores, got {values.dtype} of shape "
                f"{values.shape}."
            )
        if np.ma.is_masked(scores) or not np.isfinite(values).all():
            raise InputError(NOT_FINITE)
        places = places_by_name(scores, self.names, self._are_listed)
        if places is not None and places != sorted(places):
            values = values[:, np.argsort(places)]
        return values.astype(float, copy=False)

    def cells(self, scores: Floats) -> tuple[BinaryTarget, Floats, Any]:
        """Flatten all classes or labels into one two-class problem, as a micro average needs.

        Each cell of the score matrix whose label is known becomes a row. Return the new target,
        the cells' scores, and the original row of each cell.
        """
        contrasts = [self.target.column(index, None) for index in range(self.shape[1])]
        rows = np.concatenate([np.arange(len(scores))[contrast.rows] for contrast in contrasts])
        positive = np.concatenate([contrast.target.positive for contrast in contrasts])
        flat_scores = np.concatenate([contrast.own(scores) for contrast in contrasts])
        return BinaryTarget(positive), flat_scores, rows


def columns_of(
    y: Any,
    scores: Any,
    sample_weight: ArrayLike | None = None,
    average: str | None = "macro",
    multi_class: str = "ovr",
    labels: ArrayLike | None = None,
) -> Columns | None:
    """Check multi-class or multi-label input, or return None if each row has a single score.

    With a single score, `average`, `multi_class` and `labels` must keep their defaults.
    """
    if np.ndim(scores) == 2 and np.shape(scores)[1] > 1:
        return Columns(y, scores, sample_weight, average, multi_class, labels)
    if (average, multi_class) != ("macro", "ovr") or labels is not None:
        raise InputError("average, multi_class and labels need a column of scores for each class.")
    return None
