"""The ROC curve and the summaries read from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Floats
from aucopt.core.compiled import kernel
from aucopt.core.ordering import sort_with_order
from aucopt.core.threads import both
from aucopt.metrics.inputs import checked


@dataclass(frozen=True)
class RocCurve:
    """Weight of each class at or above each distinct score, from the top, after a leading 0."""

    true_positives: Floats
    false_positives: Floats
    scores: Floats

    @property
    def tpr(self) -> Floats:
        return self.true_positives / self.true_positives[-1]

    @property
    def fpr(self) -> Floats:
        return self.false_positives / self.false_positives[-1]

    def ks(self) -> float:
        """The Kolmogorov-Smirnov distance between the classes' scores."""
        return float(np.abs(self.tpr - self.fpr).max())

    def best_threshold(self) -> float:
        """The cut between two scores at which ``score > cut`` maximises TPR − FPR."""
        if len(self.scores) == 1:
            return float(self.scores[0])
        gain = (self.tpr - self.fpr)[1:-1]
        best = int(np.argmax(gain >= gain.max() - 1e-12))  # Rounding must not pick among equals.
        return float(self.scores[best] / 2 + self.scores[best + 1] / 2)

    def threshold_for(self, fpr: float) -> float:
        """The lowest cut at which ``score > cut`` has a false-positive rate of at most that."""
        allowed = int(self.fpr.searchsorted(fpr * (1 + 1e-12), "right")) - 1
        return float(self.scores[min(allowed, len(self.scores) - 1)])


@kernel
def _merge_from_the_top(pos: Floats, neg: Floats) -> tuple[Floats, Floats, Floats]:
    """An unweighted curve from ascending scores, which spares tracking each row's index."""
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
    positive, values, weights = checked(y, scores, sample_weight)
    if sample_weight is None:
        pos, neg = both(
            lambda: np.sort(values.compress(positive)),
            lambda: np.sort(values.compress(~positive)),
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
