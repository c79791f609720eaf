"""The fitting of a feature transformer that the user supplies."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone

from aucopt.core.arrays import Floats, Matrix
from aucopt.estimators.adapters.choice import adapter_for
from aucopt.estimators.pipelines import weight_arguments
from aucopt.pairs.target import Target


def fitted_transformer(
    transformer: Any, X: Matrix, target: Target, weights: Floats | None
) -> tuple[Any, Matrix]:
    """Fit a copy of a user's transformer, and return the copy and the transformed training rows.

    The rows come from `fit_transform`, so a transformer such as a target encoder can cross-fit
    them.
    """
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    fitted = clone(transformer, safe=False)
    extra = {f"own__{key}": value for key, value in weight_arguments(fitted, weights).items()}
    chain = make_pipeline(FunctionTransformer(_Input(fitted)))
    chain.steps.append(("own", fitted))
    with config_context(enable_metadata_routing=False):
        X = chain.fit_transform(X, target.for_fitting(), **extra)
    X = X.tocsr() if hasattr(X, "tocsr") else np.ascontiguousarray(X, float)
    return chain, X


class _Input:
    """A pipeline step that makes a matrix dense if the next estimator takes no sparse input."""

    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator

    def __call__(self, X: Matrix) -> Matrix:
        return adapter_for(self._estimator).as_input(X)
