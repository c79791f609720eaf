"""Fitted models as plain numbers, which can be stored as JSON."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.linear import linear_scores
from aucopt.scorers.trees import Tree, tree_scores


class Portable(NamedTuple):
    """A fitted model as plain numbers: linear coefficients or trees, and an intercept.

    With several classes or labels, each has an intercept and a row of `coef`, or else every k-th
    tree for k of them. `softmax` turns their scores into probabilities.
    """

    coef: Floats | None
    trees: list[Tree] | None
    intercept: Any
    softmax: bool = False

    def scores(self, X: Matrix) -> Floats:
        """Return the model's score for each row, or a column of scores for each class or label."""
        trees = self.trees or []
        count = np.size(self.intercept)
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
    """The description of a network in ``model.json``. Its weights are in a separate file.

    For the built-in perceptron, `hidden` has the widths of the layers. For a user's network,
    `module` is the name of its factory, which is only shown and never run. `input_type` is the
    type of tensor that it takes, which by default is that of its weights.
    """

    inputs: list[int]
    outputs: int
    softmax: bool
    batch_size: int
    hidden: list[int] | None
    module: str | None
    checksum: int | None = None
    input_type: Literal["float16", "bfloat16", "float32", "float64", "int64"] | None = None
