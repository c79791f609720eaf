"""Preparing another library's classifier to give one column of scores for each class."""

import copy
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from aucopt.core.errors import CautionWarning
from aucopt.estimators.pipelines import final_estimators, is_a, parts_of

# How XGBoost's and LightGBM's names for such objectives begin.
_MULTI_CLASS_OBJECTIVES = ("multi", "softmax", "ova", "ovr")


def without_pair_columns(estimator: Any) -> Any:
    """Return the estimator, or a copy if an SVM in it would give a column for each pair of classes.

    The copy has ``decision_function_shape="ovr"``. Its SVMs are fitted in the same way, and
    scikit-learn then combines the pairs' columns into a score for each class.
    """
    if not any(_settings_for_pair_columns(estimator)):
        return estimator
    warnings.warn(
        "decision_function_shape='ovo' gives a column for each pair of classes, which is no "
        "class's score. The same SVM is scored with 'ovr' instead.",
        CautionWarning,
        stacklevel=2,
    )
    estimator = copy.deepcopy(estimator)  # A grid or a frozen step is still the user's own object.
    for holder, key in _settings_for_pair_columns(estimator):
        holder[key] = "ovr" if isinstance(holder[key], str) else ["ovr"]
    return estimator


def _settings_for_pair_columns(value: Any) -> Iterator[tuple[dict[str, Any], str]]:
    """Yield the dict and the key of each setting or grid entry that asks an SVM for "ovo"."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _settings_for_pair_columns(item)
        return
    if isinstance(value, dict):
        settings = holder = value
    elif hasattr(value, "get_params") and not isinstance(value, type):
        settings, holder = value.get_params(deep=False), vars(value)
    else:
        return
    for key, item in settings.items():
        if str(key).endswith("decision_function_shape") and key in holder:
            if "ovo" in np.ravel(item).tolist():
                yield holder, key
        # The columns of a stack's first steps are only features, so pairs do no harm there.
        elif not (key == "estimators" and "stack_method" in settings):
            yield from _settings_for_pair_columns(item)


def needs_consecutive_classes(estimator: Any) -> bool:
    """Tell whether an estimator has a part that takes only the classes 0, 1, 2 and so on.

    Other estimators keep the classes' own numbers, by which a `class_weight` may name them.
    """
    parts = [estimator, *parts_of(estimator), *final_estimators(estimator)]
    return any(is_a(part, "XGBClassifier") for part in parts)


def allow_two_classes(estimator: Any) -> None:
    """Let each booster in an estimator fit its multi-class objective to only two classes.

    XGBoost and LightGBM set `num_class` from the training rows only if those have three or more.
    """
    for part in [estimator, *parts_of(estimator)]:
        is_booster = is_a(part, "XGBClassifier", "LGBMClassifier")
        if is_booster and str(part.objective).startswith(_MULTI_CLASS_OBJECTIVES):
            part.set_params(num_class=2)
