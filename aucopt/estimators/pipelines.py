"""Functions that look inside scikit-learn's pipelines and searches."""

from typing import Any

from sklearn.utils.validation import has_fit_parameter

from aucopt.core.arrays import Floats


def steps_of(estimator: Any) -> list[tuple[str, Any]]:
    """Return the steps of a pipeline, however nested, each after the prefix of its parameters.

    An estimator that is no pipeline is a single step with an empty prefix.
    """
    if not isinstance(getattr(estimator, "steps", None), list):
        return [("", estimator)]
    steps = []
    for name, step in estimator.steps:
        if step not in (None, "passthrough"):
            for prefix, inner in steps_of(step):
                steps.append((f"{name}__{prefix}", inner))
    return steps


def selects_by_name(estimator: Any) -> bool:
    """Tell whether an estimator starts with a ColumnTransformer, and so needs named columns."""
    return hasattr(steps_of(estimator)[0][1], "transformers")


def weight_arguments(estimator: Any, weights: Floats | None) -> dict[str, Floats]:
    """Return fit arguments that give sample weights to every pipeline step that takes them."""
    if weights is None:
        return {}
    takers = [
        prefix for prefix, step in steps_of(estimator) if has_fit_parameter(step, "sample_weight")
    ]
    return {f"{prefix}sample_weight": weights.copy() for prefix in takers}


def is_search(estimator: Any) -> bool:
    """Tell whether an estimator is a hyperparameter search, such as `GridSearchCV`."""
    return any(base.__name__ == "BaseSearchCV" for base in type(estimator).__mro__)


def parts_of(estimator: Any) -> list[Any]:
    """Return the estimators that are nested in an estimator's parameters, at any depth."""
    settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return [
        part for part in settings.values() if hasattr(part, "fit") and not isinstance(part, type)
    ]
