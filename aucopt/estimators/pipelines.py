"""Functions that look inside scikit-learn's pipelines, searches and ensembles."""

from typing import Any

from sklearn.base import clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import has_fit_parameter

from aucopt.core.arrays import Floats


def tags_of(estimator: Any) -> Tags | None:
    """Return an estimator's scikit-learn tags, or None if it declares none."""
    return get_tags(estimator) if hasattr(estimator, "__sklearn_tags__") else None


def is_a(estimator: Any, *class_names: str) -> bool:
    """Tell whether an estimator is of a class with one of these names, without importing it."""
    return any(base.__name__ in class_names for base in type(estimator).__mro__)


def is_pipeline(estimator: Any) -> bool:
    """Tell whether an estimator is a pipeline, of scikit-learn or of another library."""
    return isinstance(getattr(estimator, "steps", None), list)


def steps_of(estimator: Any) -> list[tuple[str, Any]]:
    """Return the steps of a pipeline, however nested, each after the prefix of its parameters.

    An estimator that is no pipeline is a single step with an empty prefix.
    """
    if not is_pipeline(estimator):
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
    return is_a(estimator, "BaseSearchCV")


def candidates_of(search: Any) -> list[Any]:
    """Return a search's estimator, once for each way in which its grid replaces whole steps."""
    from sklearn.model_selection import ParameterGrid

    grids = getattr(search, "param_grid", None) or getattr(search, "param_distributions", {})
    candidates = []
    for grid in grids if isinstance(grids, list | tuple) else [grids]:
        steps = {
            key: values
            for key, values in grid.items()
            if isinstance(values, list | tuple) and any(hasattr(value, "fit") for value in values)
        }
        if not steps:
            candidates.append(search.estimator)
            continue
        for point in ParameterGrid(steps):
            candidates.append(clone(search.estimator).set_params(**clone(point, safe=False)))
    return candidates or [search.estimator]


def final_estimators(estimator: Any) -> list[Any]:
    """Return the estimators that may give the scores, inside any pipelines and searches."""
    last = steps_of(estimator)[-1][1]
    if not is_search(last):
        return [last]
    return [final for candidate in candidates_of(last) for final in final_estimators(candidate)]


def parts_of(estimator: Any) -> list[Any]:
    """Return the estimators that are nested in an estimator's parameters, at any depth."""
    settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return [
        part for part in settings.values() if hasattr(part, "fit") and not isinstance(part, type)
    ]


def needs_many_outputs(estimator: Any) -> bool:
    """Tell whether an estimator declares that its `y` must have several columns."""
    tags = tags_of(estimator)
    return tags is not None and not tags.target_tags.single_output


def complete_stacks(estimator: Any) -> None:
    """Give each stacking ensemble in an estimator its default last step, if it has none.

    The fit stays the same. But until a stack has that step, it hides its scoring methods, both from
    us and from wrappers such as `CalibratedClassifierCV`.
    """
    for part in [estimator, *parts_of(estimator)]:
        is_stack = is_a(part, "StackingClassifier", "StackingRegressor")
        if is_stack and part.final_estimator is None and not hasattr(part, "final_estimator_"):
            from sklearn.linear_model import LogisticRegression, RidgeCV

            is_classifier = is_a(part, "StackingClassifier")
            part.final_estimator = LogisticRegression() if is_classifier else RidgeCV()
