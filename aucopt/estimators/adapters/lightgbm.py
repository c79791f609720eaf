"""The adapters of LightGBM's estimators, and a reader that turns its trees into plain lists."""

from typing import Any

import numpy as np

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.importing import locate
from aucopt.estimators.adapters.base import Adapter
from aucopt.estimators.adapters.scikit_learn import MOST_ROWS_BINNED_WHOLE
from aucopt.estimators.refusals import NEEDS_AN_ORDERED_TARGET
from aucopt.pairs.ranks import percentiles
from aucopt.pairs.target import Kind, Target
from aucopt.scorers.portable import Portable
from aucopt.scorers.trees import Tree

# Settings that draw nothing at random, whatever their value. LightGBM has scores of others, each
# with aliases, and any of those counts as random.
_NEVER_RANDOM = {
    "class_weight",
    "importance_type",
    "learning_rate",
    "max_depth",
    "min_child_samples",
    "min_child_weight",
    "min_split_gain",
    "n_estimators",
    "n_jobs",
    "num_leaves",
    "random_state",
    "reg_alpha",
    "reg_lambda",
    "verbose",
    "deterministic",
    "force_col_wise",
    "monotone_constraints",
    "label_gain",
}
# These settings draw nothing at random as long as they keep these values.
_NOT_RANDOM_AT = {
    "boosting_type": "gbdt",
    "colsample_bytree": 1,
    "subsample": 1,
    "subsample_freq": 0,
    "subsample_for_bin": MOST_ROWS_BINNED_WHOLE,
    "objective": None,
}
_LARGEST_QUERY = 10_000
# In a node's decision_type, bit 0 marks a split on categories, and bits 2 and 3 what is missing.
_ON_CATEGORIES = 0b0001
_MISSING = 0b1100
_ZERO_IS_MISSING = 0b0100


def trees_of(booster: Any) -> list[Tree] | None:
    """Read a LightGBM booster's trees from its text format.

    Return None if any tree needs more than numeric thresholds and constant leaves.
    """
    trees = []
    for block in booster.model_to_string().split("end of trees")[0].split("\nTree=")[1:]:
        fields = dict(line.split("=") for line in block.splitlines() if "=" in line)
        if fields.get("is_linear", "0") != "0":
            return None
        for decision in _numbers(fields["decision_type"], int):
            if decision & _ON_CATEGORIES or decision & _MISSING == _ZERO_IS_MISSING:
                return None
        tree = Tree(
            feature=_numbers(fields["split_feature"], int),
            threshold=_numbers(fields["threshold"], float),
            left=_numbers(fields["left_child"], int),
            right=_numbers(fields["right_child"], int),
            leaves=_numbers(fields["leaf_value"], float),
        )
        trees.append(tree)
    return trees


def _numbers(text: str, kind: type) -> list[Any]:
    return [kind(word) for word in text.split()]


class LightGbm(Adapter):
    """The adapter of LightGBM's classifier, regressor and ranker, which uses their raw scores."""

    warns_unless_converged = True
    needs_a_matrix = True
    gives_probabilities = False
    direction_setting = "monotone_constraints"
    family = "trees"
    takes_weights = True

    @property
    def uses_usual_loss(self) -> bool:  # type: ignore[override]
        return not self.is_ranker and self.settings.get("objective") in (None, "binary", "l2")

    def for_kind(self, kind: Kind, is_named: bool) -> Adapter:
        is_plain = all(self.settings.get(key) is None for key in ("objective", "class_weight"))
        if is_named and kind.target == "ordered" and self.is_classifier and is_plain:
            return LightGbm(locate("lightgbm.LGBMRegressor")(**self.settings))
        return self

    def refusal(self, target: Target) -> str | None:
        if self.is_ranker and target.within is not None:
            largest = np.bincount(target.within).max()
            if largest > _LARGEST_QUERY:
                return f"takes groups of up to {_LARGEST_QUERY:,} rows, and one has {largest:,}"
        return super().refusal(target)

    @property
    def learns_an_offset(self) -> bool:
        return not callable(self.settings.get("objective"))

    def is_random(self, shape: tuple[int, int]) -> bool:
        others = {key: value for key, value in self.settings.items() if key not in _NEVER_RANDOM}
        return shape[0] > MOST_ROWS_BINNED_WHOLE or others != _NOT_RANDOM_AT

    def scores(self, X: Matrix) -> Floats:
        return self.estimator.predict(X, raw_score=True)

    def portable(self, width: int) -> Portable | None:
        trees = None if self.settings.get("pred_early_stop") else trees_of(self.estimator.booster_)
        return None if trees is None else Portable(None, trees, 0.0)

    @property
    def why_not_portable(self) -> str:
        return (
            "model.json can only hold a sum of plain trees. LightGBM makes another kind of model "
            "if you set zero_as_missing, linear_tree, categorical_feature or pred_early_stop."
        )


class LightGbmOnRanks(LightGbm):
    """An adapter that fits a LightGBM regressor to the target's percentile ranks."""

    uses_usual_loss = False

    def refusal(self, target: Target) -> str | None:
        return None if target.type == "ordered" else NEEDS_AN_ORDERED_TARGET

    def fit(self, X: Matrix, target: Target, weights: Floats | None) -> None:
        ranks = percentiles(np.asarray(target.for_fitting(), float), weights)
        self.estimator.fit(X, ranks, sample_weight=weights)


class LightGbmSubclass(LightGbm):
    """The adapter of a user's subclass of `LGBMClassifier`, assumed to give a random fit.

    Its scores are taken as from any classifier, and not from LightGBM's raw scores.
    """

    @property
    def gives_probabilities(self) -> bool:  # type: ignore[override]
        return not hasattr(self.estimator, "decision_function")

    def for_kind(self, kind: Kind, is_named: bool) -> Adapter:
        return self

    def is_random(self, shape: tuple[int, int]) -> bool:
        return True

    def scores(self, X: Matrix) -> Floats:
        return Adapter.scores(self, X)
