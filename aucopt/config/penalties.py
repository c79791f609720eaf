"""The baselines whose own penalty, `C` or `alpha`, may also be given as an `l2`."""

from typing import Any

from aucopt.config import defaults
from aucopt.config.building import Keys
from aucopt.core.errors import InputError
from aucopt.core.grids import grid_keys

# The estimator of each of these objectives has that setting for its penalty.
_OWN_PENALTIES = {"logistic": "C", "svm": "C", "cox": "alpha", "ridge": "alpha"}


def _own_penalty(objective: Keys) -> tuple[str, Keys] | None:
    """Return the name of an objective's own penalty and its usual settings, if it has such."""
    for name, penalty in _OWN_PENALTIES.items():
        usual = defaults.option("objective", name)
        if objective.get("_target_") == usual["_target_"]:
            return penalty, usual
    return None


def grid_keys_for(setting: str, objective: Keys) -> set[str]:
    """Return the keys under which a grid may search a setting, such as ``loss__q`` for loss.q.

    A baseline's own penalty and its `l2` are one setting.
    """
    own = _own_penalty(objective) if setting in ("l2", *_OWN_PENALTIES.values()) else None
    if own and setting in ("l2", own[0]):
        return {"l2", own[0]}
    return {setting.replace(".", "__")}


def refuse_two_penalties(objective: Keys, grid: Any) -> None:
    """Refuse a grid that would set both a baseline's `l2` and its own penalty in one fit."""
    own = _own_penalty(objective)
    parts = grid if isinstance(grid, list) else [grid]
    if own and any({"l2", own[0]} <= grid_keys(part) for part in parts):
        raise InputError(f"In a grid, {own[0]} replaces l2; give one of them.")


def without_replaced_l2(objective: Keys) -> Keys:
    """Remove `l2` from a baseline's settings, or its grid, where its own penalty is given instead.

    It raises if the user has changed both.
    """
    own = _own_penalty(objective)
    if own is None:
        return objective
    penalty, usual = own
    keys = dict(objective)
    inherited = {usual["l2"]}
    if keys.get("_features_"):  # The baselines on splines share a stronger penalty.
        inherited.add(defaults.option("objective", "logistic_splines")["l2"])
    if keys.get(penalty) is not None and keys.pop("l2", usual["l2"]) not in inherited:
        raise InputError(f"objective.{penalty} replaces objective.l2; give one of them.")
    grid = keys.get("grid")
    if isinstance(grid, dict) and {"l2", penalty} <= grid_keys(grid):
        if grid["l2"] != usual["grid"]["l2"]:
            refuse_two_penalties(keys, grid)
        keys["grid"] = {key: values for key, values in grid.items() if key != "l2"}
    return keys
