"""A fitted model as plain numbers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.linear import linear_scores
from aucopt.scorers.trees import Tree, tree_scores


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


@dataclass(frozen=True)
class NetworkShape:
    """What ``model.json`` says of a network, whose weights are in a file beside it.

    The perceptron has `hidden` widths. Otherwise `module` names what made it, and is never run.
    """

    inputs: list[int]
    outputs: int
    softmax: bool
    batch_size: int
    hidden: list[int] | None
    module: str | None
    checksum: int | None = None
