"""A fitted model as plain numbers."""

from typing import Any, NamedTuple

import numpy as np

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.linear import linear_scores
from aucopt.core.trees import Tree, tree_scores


class Portable(NamedTuple):
    """Coefficients or trees, and an intercept.

    Several scores have an intercept and a row of `coef` each, and take the trees in turn.
    """

    coef: Floats | None
    trees: list[Tree] | None
    intercept: Any
    softmax: bool = False

    def scores(self, X: Matrix) -> Floats:
        trees, count = self.trees or [], np.size(self.intercept)
        if self.coef is not None:
            scores = linear_scores(X, self.coef)
        elif count == 1:
            scores = tree_scores(X, trees)
        else:
            scores = np.column_stack([tree_scores(X, trees[k::count]) for k in range(count)])
        scores = scores + self.intercept
        if self.softmax:
            scores = np.exp(scores - scores.max(axis=1, keepdims=True))
            scores /= linear_scores(scores, np.ones(count))[:, None]
        return scores
