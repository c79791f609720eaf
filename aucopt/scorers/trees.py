"""Boosted trees as plain lists, scored without the library that grew them."""

from dataclasses import dataclass

import numpy as np

from aucopt.core.arrays import Floats, Indices, Matrix
from aucopt.core.compiled import kernel

# LightGBM reads a value this small as zero.
_ZERO = float(np.float32(1e-35))


@dataclass(frozen=True)
class Tree:
    """From node 0, go `left` if the `feature` is at most the `threshold`; child −1−k is leaf k."""

    feature: list[int]
    threshold: list[float]
    left: list[int]
    right: list[int]
    leaves: list[float]

    def is_sound(self, width: int) -> bool:
        count = len(self.feature)
        sizes = {len(self.threshold), len(self.left), len(self.right), len(self.leaves) - 1}
        return (
            sizes == {count}
            and all(0 <= feature < width for feature in self.feature)
            and all(
                node < child < count or -len(self.leaves) <= child < 0
                for side in (self.left, self.right)
                for node, child in enumerate(side)
            )
        )


@kernel
def _add_tree(
    X: Floats,
    feature: Indices,
    threshold: Floats,
    children: Indices,
    leaves: Floats,
    scores: Floats,
) -> None:
    for i in range(len(X)):
        node = 0 if len(feature) else -1
        while node >= 0:
            value = X[i, feature[node]]
            node = children[int(value * (abs(value) > _ZERO) > threshold[node]), node]
        scores[i] += leaves[-1 - node]


def tree_scores(X: Matrix, trees: list[Tree]) -> Floats:
    arrays = [
        (
            np.array(t.feature, int),
            np.array(t.threshold, float),
            np.array([t.left, t.right], int),
            np.array(t.leaves, float),
        )
        for t in trees
    ]
    scores, block = np.zeros(X.shape[0]), 200_000 // X.shape[1] + 1
    for start in range(0, len(scores), block):
        rows = X[start : start + block]
        rows = np.ascontiguousarray(rows if isinstance(rows, np.ndarray) else rows.toarray())
        for tree in arrays:
            _add_tree(rows, *tree, scores[start : start + block])
    return scores
