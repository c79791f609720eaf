"""Preparing another library's classifier to give one column of scores for each class."""

import copy
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from aucopt.estimators.pipelines import parts_of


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
