"""Boosted trees as plain lists, scored without the library that grew them."""

from dataclasses import dataclass
from typing import Any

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


def trees_of(estimator: Any) -> list[Tree] | None:
    """The trees of a LightGBM model, read from its text format. The caller checks their scores."""
    booster = getattr(estimator, "booster_", None)
    if not hasattr(booster, "model_to_string"):
        return None
    trees = []
    for block in booster.model_to_string().split("end of trees")[0].split("\nTree=")[1:]:  # type: ignore[union-attr]
        found = dict(line.split("=") for line in block.splitlines() if "=" in line)
        if found["num_cat"] != "0" or found.get("is_linear", "0") != "0":
            return None
        feature, left, right = (
            [*map(int, found[key].split())]
            for key in ("split_feature", "left_child", "right_child")
        )
        threshold, leaves = (
            [*map(float, found[key].split())] for key in ("threshold", "leaf_value")
        )
        trees.append(Tree(feature, threshold, left, right, leaves))
    return trees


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
