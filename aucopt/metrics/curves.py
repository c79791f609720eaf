"""The ROC curve, and the thresholds and summaries that are read from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Floats
from aucopt.core.compiled import kernel
from aucopt.core.ordering import sort_in_place, sort_with_order
from aucopt.core.threads import both
from aucopt.metrics.inputs import checked


@dataclass(frozen=True)
class RocCurve:
    """A ROC curve, as the weight of true and false positives at each threshold.

    `scores` holds the distinct scores, from the highest down. The other two arrays start with 0,
    and go on with the class's weight at or above each of those scores.
    """

    true_positives: Floats
    false_positives: Floats
    scores: Floats

    @property
    def tpr(self) -> Floats:
        """Return the true-positive rate at each point of the ROC curve."""
        return self.true_positives / self.true_positives[-1]

    @property
    def fpr(self) -> Floats:
        """Return the false-positive rate at each point of the ROC curve."""
        return self.false_positives / self.false_positives[-1]

    def ks(self) -> float:
        """Return the Kolmogorov-Smirnov distance between the two classes' scores."""
        return float(np.abs(self.tpr - self.fpr).max())

    def best_threshold(self) -> float:
        """Return the threshold at which ``score > threshold`` maximises TPR − FPR (Youden's J)."""
        if len(self.scores) == 1:
            return float(self.scores[0])
        gain = (self.tpr - self.fpr)[1:-1]
        # Take the first of the best thresholds, so that rounding errors do not choose among them.
        best = int(np.argmax(gain >= gain.max() - 1e-12))
        return float(self.scores[best] / 2 + self.scores[best + 1] / 2)

    def threshold_for(self, fpr: float) -> float:
        """Return the lowest score threshold whose false-positive rate is at most `fpr`."""
        allowed = int(self.fpr.searchsorted(fpr * (1 + 1e-12), "right")) - 1
        return float(self.scores[min(allowed, len(self.scores) - 1)])


@kernel
def _merge_from_the_top(pos: Floats, neg: Floats) -> tuple[Floats, Floats, Floats]:
    """Build the arrays of an unweighted ROC curve by merging each class's ascending scores.

    Sorting the classes apart is quicker than a sort that tracks each row's index.
    """
    most = len(pos) + len(neg)
    true, false, scores = np.zeros(most + 1), np.zeros(most + 1), np.empty(most)
    i, j, size = len(pos), len(neg), 0
    while i or j:
        score = max(pos[i - 1] if i else -np.inf, neg[j - 1] if j else -np.inf)
        while i and pos[i - 1] == score:
            i -= 1
        while j and neg[j - 1] == score:
            j -= 1
        scores[size] = score
        size += 1
        true[size], false[size] = len(pos) - i, len(neg) - j
    return true[: size + 1], false[: size + 1], scores[:size]


def roc_curve(y: ArrayLike, scores: ArrayLike, sample_weight: ArrayLike | None = None) -> RocCurve:
    """Compute the ROC curve of two-class labels and their scores, with optional row weights."""
    positive, values, weights = checked(y, scores, sample_weight)
    if sample_weight is None:
        pos, neg = both(
            lambda: sort_in_place(values.compress(positive)),
            lambda: sort_in_place(values.compress(~positive)),
            len(values),
        )
        return RocCurve(*_merge_from_the_top(pos, neg))
    if not weights.all():
        kept = weights > 0
        positive, values, weights = positive[kept], values[kept], weights[kept]
    negated, order = sort_with_order(-values)
    positive, weights = positive[order], weights[order]
    last_of_ties = np.flatnonzero(np.append(negated[1:] != negated[:-1], True))
    return RocCurve(
        np.append(0.0, np.cumsum(weights * positive)[last_of_ties]),
        np.append(0.0, np.cumsum(weights * ~positive)[last_of_ties]),
        -negated[last_of_ties],
    )
