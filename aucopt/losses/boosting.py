"""A loss over all pairs, in the form that LightGBM and XGBoost call."""

from typing import Any

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.losses.by_row import Classes
from aucopt.losses.margin import NAMED, as_loss, is_convex, summed
from aucopt.metrics.inputs import positive_rows


@kernel
def _scatter(
    rows: Indices, gradient: Floats, curvature: Floats, scale: float, floor: float, out: Floats
) -> None:
    for k in range(len(rows)):
        row = np.uint64(rows[k])
        out[0, row] = scale * gradient[k]
        out[1, row] = scale * max(curvature[k], floor * abs(gradient[k]))


class BoostingObjective:
    """What `boosting_objective` returns. `value` is the loss at the latest call."""

    def __init__(self, loss: Any) -> None:
        self.loss, self.value = as_loss(loss), np.nan
        self.__name__ = "all_pairs"
        # A leaf's step is gradient over curvature, which must not vanish or turn negative.
        bends = np.diff(self.loss(np.array([-0.1, 0, 0.1])), 2)[0] > 1e-9
        self._floor = 0.0 if bends and not self.loss.kinks and is_convex(self.loss) else 1.0
        self._name = next((name for name, named in NAMED.items() if named is self.loss), None)
        self._seen: tuple[Any, Any, Classes] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return BoostingObjective, (self._name or self.loss,)

    def __repr__(self) -> str:
        return f"boosting_objective({self._name or self.loss!r})"

    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> tuple[Floats, Floats]:
        """Takes (scores, data) from a native interface, or (labels, scores) from scikit-learn's."""
        labels, scores = first, second
        if hasattr(second, "get_label"):
            labels, scores, sample_weight = second.get_label(), first, second.get_weight()
        weighted = sample_weight is not None and len(sample_weight)
        classes = self._classes(labels, sample_weight if weighted else None)
        pairs = classes.pairs(summed(self.loss), np.ravel(scores))
        self.value = pairs.value
        scale = 2 * classes.totals.pos * classes.totals.neg / sum(classes.totals)
        out = np.zeros((2, classes.n_rows))
        for rows, gradient, curvature in zip(
            classes.rows, pairs.gradient, pairs.curvature, strict=True
        ):
            _scatter(rows, gradient, curvature, float(scale), self._floor, out)
        return out[0], out[1]

    def _classes(self, labels: Any, weights: Any) -> Classes:
        seen = self._seen
        if seen is None or not (
            np.array_equal(seen[0], labels) and np.array_equal(seen[1], weights)
        ):
            copies = np.array(labels), None if weights is None else np.array(weights)
            self._seen = seen = (*copies, Classes(positive_rows(labels), weights))
        return seen[2]


def boosting_objective(loss: Any = "logistic") -> BoostingObjective:
    """A loss over all pairs as the `objective` of LightGBM or XGBoost, native or scikit-learn.

    Gradient and curvature are scaled by ``2·n·p·(1 − p)``, with p the share of positives, so that
    the learning rate and leaf limits mean what they do under log loss. Where a loss is not smooth
    and convex, a row's curvature is raised to at least the size of its gradient. Sample weights
    are honoured. The model's raw scores rank the rows; they are not log-odds.

    Parameters
    ----------
    loss : str, callable or MarginLoss, default "logistic"
        As for `pairwise_loss`.

    Returns
    -------
    callable

    Examples
    --------
    >>> import lightgbm
    >>> X = np.arange(100.0).reshape(-1, 1)
    >>> settings = {"objective": boosting_objective("logistic"), "verbose": -1}
    >>> booster = lightgbm.train(settings, lightgbm.Dataset(X, X[:, 0] > 59))
    >>> bool(np.diff(booster.predict([[10], [90]]))[0] > 0)
    True
    """
    return BoostingObjective(loss)
