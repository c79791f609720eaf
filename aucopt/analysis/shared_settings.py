"""Find the settings of a shared model in which one method had a choice that another lacked.

A gain is the loss's only if the baseline could have had the same penalty, trees or layers.
"""

import math
from numbers import Real
from typing import Any

from aucopt.core.grids import PENALTY_NAMES
from aucopt.records.record import Record

# The settings of a model and its training, as aucopt and LightGBM name them.
_MODEL_SETTINGS = (
    *("l1", "n_estimators", "num_leaves", "min_child_samples", "reg_lambda", "learning_rate"),
    *("hidden", "module", "weight_decay", "batch_size", "max_epochs", "patience"),
)
# Penalties up to the default are weak, and count as equal.
_WEAK_L2 = 1e-3
# An estimator's own C or alpha can only roughly be put on the scale of l2.
_ROUGHLY = 10


def unequal_settings(ours: Record, theirs: Record) -> list[str]:
    """Name the settings in which our run could take a value that their run could not."""
    if ours.family is None or ours.family != theirs.family:
        return []
    names = ["the penalty"] if _penalties_differ(ours, theirs) else []
    for name in _MODEL_SETTINGS:
        our_values, their_values = _values_of(name, ours), _values_of(name, theirs)
        if their_values and any(value not in their_values for value in our_values):
            names.append(name)
    return names


def _values_of(name: str, record: Record) -> list[Any]:
    """Return the values of a setting that a run tried, or its one value, or [] if it has none."""
    tried = [each["settings"] for each in record.tuning.candidates] if record.tuning else []
    if searched := [point[name] for point in tried if name in point]:
        return searched
    settings = record.config["objective"]
    return [settings[name]] if name in settings else []


def _penalties_differ(ours: Record, theirs: Record) -> bool:
    """Tell whether our run could reach a stronger or a weaker penalty than their run could."""
    (our_name, our_l2), (their_name, their_l2) = _penalties_of(ours), _penalties_of(theirs)
    if not (our_l2 and their_l2):
        return False
    slack = 1 if our_name == their_name else _ROUGHLY
    is_stronger = max(our_l2) > slack * max(*their_l2, _WEAK_L2)
    return is_stronger or min(their_l2) > slack * max(min(our_l2), _WEAK_L2)


def _penalties_of(record: Record) -> tuple[str, list[float]]:
    """Return the name of a run's penalty, and the values that it tried, on the scale of `l2`."""
    chosen = record.tuning.chosen if record.tuning else {}
    for name in sorted(PENALTY_NAMES, key=lambda name: (name not in chosen, name)):
        values = [math.inf if value == "inf" else value for value in _values_of(name, record)]
        if values and all(isinstance(value, Real) for value in values):
            n_rows = max(record.split.n_train, 1)
            if name == "C":
                values = [1 / (value * n_rows) for value in values]
            elif name == "alpha":
                values = [value / n_rows for value in values]
            return name, values
    return "", []
