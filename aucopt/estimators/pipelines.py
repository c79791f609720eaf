"""The steps of scikit-learn pipelines."""

from typing import Any

from sklearn.utils.validation import has_fit_parameter

from aucopt.core.arrays import Floats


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


def weight_arguments(estimator: Any, weights: Floats | None) -> dict[str, Floats]:
    """Weights for every step that names them."""
    if weights is None:
        return {}
    takers = [
        prefix for prefix, step in steps_of(estimator) if has_fit_parameter(step, "sample_weight")
    ]
    return {f"{prefix}sample_weight": weights.copy() for prefix in takers}


def is_search(estimator: Any) -> bool:
    """Whether it is GridSearchCV or one of its kin."""
    return any(base.__name__ == "BaseSearchCV" for base in type(estimator).__mro__)


def parts_of(estimator: Any) -> list[Any]:
    """The estimators inside it, however deep."""
    settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return [
        part for part in settings.values() if hasattr(part, "fit") and not isinstance(part, type)
    ]
