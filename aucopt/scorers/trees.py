"""Boosted trees as plain lists, scored without the library that grew them."""

from dataclasses import dataclass

import numpy as np

from aucopt.core.arrays import Floats, Indices, Matrix
from aucopt.core.compiled import kernel

# LightGBM reads a value this small as zero.
_ZERO = float(np.float32(1e-35))


@dataclass(frozen=True)
class Tree:
    """A decision tree as parallel lists, with an entry for each inner node.

    A row starts at node 0, and goes to the `left` child if its `feature` is at most the
    `threshold`. A negative child −1−k stands for leaf k, whose value is in `leaves`.
    """

    feature: list[int]
    threshold: list[float]
    left: list[int]
    right: list[int]
    leaves: list[float]

    def is_sound(self, width: int) -> bool:
        """Tell whether the lists form a valid tree over `width` features, with no cycle."""
        count = len(self.feature)
        sizes = {len(self.threshold), len(self.left), len(self.right), len(self.leaves) - 1}
        if sizes != {count} or not all(0 <= feature < width for feature in self.feature):
            return False
        for children in (self.left, self.right):
            for node, child in enumerate(children):
                is_later_node = node < child < count
                is_leaf = -len(self.leaves) <= child < 0
                if not (is_later_node or is_leaf):
                    return False
        return True


@kernel
def _add_tree(
    X: Floats,
    feature: Indices,
    threshold: Floats,
    children: Indices,
    leaves: Floats,
    scores: Floats,
) -> None:
    """Add to each row's score the value of the tree's leaf that the row reaches."""
    for i in range(len(X)):
        node = 0 if len(feature) else -1
        while node >= 0:
            value = X[i, feature[node]]
            node = children[int(value * (abs(value) > _ZERO) > threshold[node]), node]
        scores[i] += leaves[-1 - node]


def tree_scores(X: Matrix, trees: list[Tree]) -> Floats:
    """Return each row's sum of leaf values over all the trees."""
    arrays = [
        (
            np.array(t.feature, int),
            np.array(t.threshold, float),
            np.array([t.left, t.right], int),
            np.array(t.leaves, float),
        )
        for t in trees
    ]
    scores = np.zeros(X.shape[0])
    block = 200_000 // X.shape[1] + 1  # Sparse rows are made dense this many at a time.
    for start in range(0, len(scores), block):
        rows = X[start : start + block]
        rows = np.ascontiguousarray(rows if isinstance(rows, np.ndarray) else rows.toarray())
        for tree in arrays:
            _add_tree(rows, *tree, scores[start : start + block])
    return scores
