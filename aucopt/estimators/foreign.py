"""Calling other people's estimators, pipelines and transformers."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from aucopt.core.arrays import Flags, Floats, Matrix
from aucopt.core.errors import InputError

_MOST_DENSE_CELLS = 200_000_000
# Above this many rows, boosting libraries find their bins from a random sample.
_BINNED_WHOLE = 200_000


def steps_of(estimator: Any) -> list[tuple[str, Any]]:
    """Each step of a pipeline, however nested, with the prefix of its parameters."""
    if not isinstance(getattr(estimator, "steps", None), list):
        return [("", estimator)]
    return [
        (f"{name}__{prefix}", inner)
        for name, step in estimator.steps
        if step not in (None, "passthrough")
        for prefix, inner in steps_of(step)
    ]


def selects_by_name(estimator: Any) -> bool:
    """Whether it begins with a ColumnTransformer, which wants the table's own columns."""
    return hasattr(steps_of(estimator)[0][1], "transformers")


def _takes_weights(step: Any) -> bool:
    return has_fit_parameter(step, "sample_weight")


def weight_arguments(estimator: Any, weights: Floats | None, name: str) -> dict[str, Floats]:
    """Weights for every step that takes them. The last one must."""
    if weights is None:
        return {}
    *_, (last_prefix, last) = steps = steps_of(estimator)
    if not _takes_weights(last) and not any(has_fit_parameter(last, k) for k in _OPEN_ARGUMENTS):
        raise InputError(f"{name} takes no sample weights; remove dataset.weight or this method.")
    prefixes = [prefix for prefix, step in steps[:-1] if _takes_weights(step)] + [last_prefix]
    return {f"{prefix}sample_weight": weights.copy() for prefix in prefixes}


_OPEN_ARGUMENTS = ("fit_params", "params", "kwargs", "kw")


def as_input(estimator: Any, X: Matrix) -> Matrix:
    """X in a form that the estimator takes. Others' get a copy, since runs share the matrix."""
    if type(estimator).__module__.startswith("aucopt."):
        return X
    if (
        hasattr(X, "toarray")
        and hasattr(estimator, "__sklearn_tags__")
        and not get_tags(estimator).input_tags.sparse
    ):
        if X.shape[0] * X.shape[1] <= _MOST_DENSE_CELLS:
            return X.toarray()
        if type(estimator).__module__.startswith("sklearn."):
            raise InputError(
                f"{type(estimator).__name__} takes no sparse input, and this table is too large "
                "to be made dense. Select columns with features=top_k."
            )
    return X if type(estimator).__name__ in ("LogisticRegression", "LinearSVC") else X.copy()


def fitted_transformer(
    transformer: Any, X: Matrix, positive: Flags, weights: Floats | None
) -> tuple[Any, Matrix]:
    """A fitted copy, and the training rows as it transforms them, which may be cross-fitted."""
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    fitted = clone(transformer, safe=False)
    steps = steps_of(fitted) if weights is not None else []
    extra = {f"own__{prefix}sample_weight": weights for prefix, s in steps if _takes_weights(s)}
    chain = make_pipeline(FunctionTransformer(_Input(fitted)))
    chain.steps.append(("own", fitted))
    X = chain.fit_transform(X, positive.astype(int), **extra)
    return chain, X.tocsr() if hasattr(X, "tocsr") else np.ascontiguousarray(X, float)


class _Input:
    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator

    def __call__(self, X: Matrix) -> Matrix:
        return as_input(self._estimator, X)


def seeded(estimator: Any, seed: int, replace_own: bool) -> bool:
    """Give `seed` to each `random_state` that is unset; returns whether any took it."""
    settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
    unset = {
        key: seed
        for key, value in settings.items()
        if key.split("__")[-1] == "random_state"
        and (value is None or (replace_own and "__" not in key))
    }
    if unset:
        estimator.set_params(**unset)
    return bool(unset)


def ignores_its_seed(estimator: Any, shape: tuple[int, int]) -> bool:
    """Whether each step has no `random_state`, or is known not to use it as it is set."""

    def ignores(step: Any) -> bool:
        settings = step.get_params() if hasattr(step, "get_params") else {}
        kind = type(step).__name__
        if kind == "LogisticRegression":
            return settings["solver"] in ("lbfgs", "newton-cg", "newton-cholesky")
        if kind == "LinearSVC":
            primal = settings["loss"] == "squared_hinge" and settings["penalty"] == "l2"
            return primal and (
                not settings["dual"] or (settings["dual"] == "auto" and shape[0] >= shape[1])
            )
        if kind in ("HistGradientBoostingClassifier", "LGBMClassifier", "PairwiseBoosting"):
            shares = [settings.get(k, 1) for k in ("max_features", "subsample", "colsample_bytree")]
            sampled = any(
                "fraction" in key or key == "extra_trees"
                for key in settings
                if key != "validation_fraction"
            )
            plain = settings.get("boosting_type", "gbdt") == "gbdt" and not settings.get(
                "early_stopping"
            )
            return shape[0] <= _BINNED_WHOLE and min(shares) == 1 and plain and not sampled
        return not any(key.split("__")[-1] == "random_state" for key in settings)

    return all(ignores(step) for _, step in steps_of(estimator))
