"""Which grid ``tune=true`` searches for a method.

One of our estimators that has no grid gets its class's. A setting that the user gave is held
fixed, and leaves the grid. Otherwise a run that is labelled ``l2=100`` would be fitted with
whatever tuning chose.
"""

import copy
import inspect
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from aucopt.config.building import OWN_KEYS, Keys
from aucopt.config.component import Component
from aucopt.config.describing import described
from aucopt.config.parts import Part
from aucopt.config.penalties import grid_keys_for, refuse_two_penalties
from aucopt.core.grids import PENALTY_NAMES, grid_keys

# Among the settings that a user gave, this stands for an empty grid. Hydra itself would merge that
# with an inherited grid, and so lose it.
EMPTY_GRID = "grid"


def given_in(keys: Keys) -> frozenset[str]:
    """Return the dotted names of the settings in a config, except those its grid searches."""
    names = _dotted_names({key: value for key, value in keys.items() if key not in OWN_KEYS})
    given = not_searched(names, keys.get("grid"))
    return given | {EMPTY_GRID} if keys.get("grid") == {} else given


def _dotted_names(keys: Keys) -> Iterable[str]:
    for key, value in keys.items():
        yield str(key)
        if isinstance(value, dict):
            yield from (f"{key}.{name}" for name in _dotted_names(value))


def not_searched(names: Iterable[str], grid: Any) -> frozenset[str]:
    """Return those of some dotted settings that a user's own grid does not search."""
    searched = grid_keys(grid)
    if searched:
        searched.add(EMPTY_GRID)
    if searched & PENALTY_NAMES:  # The penalty may be given by one name and searched by another.
        searched |= PENALTY_NAMES
    return frozenset(name for name in names if name.replace(".", "__") not in searched)


def with_users_grid(objective: Component, grid: Any) -> Component:
    """Return the objective with a user's grid, which searches even a setting that they gave."""
    refuse_two_penalties(objective.keys, grid)
    return replace(objective.with_keys(grid=grid), given=not_searched(objective.given, grid))


def with_grid_to_search(objective: Component) -> Component:
    """Return the objective with the grid that tuning is to search, which may be empty or absent."""
    if "grid" not in objective.keys:
        objective = _with_grid_of_its_class(objective)
    elif objective.keys["grid"] is None or EMPTY_GRID in objective.given:
        objective = objective.with_keys(grid={})
    return _with_given_settings_fixed(objective)


def _with_grid_of_its_class(objective: Component) -> Component:
    """Give an objective the `default_grid` that its estimator's class declares, if it has one."""
    instance = objective.instance
    kind = Part(objective.target, "_target_").code() if instance is None else type(instance)
    grid = getattr(kind, "default_grid", None)
    if grid is None:
        return objective
    parameters = inspect.signature(kind).parameters
    for key in grid:
        if not grid_keys_for(key, objective.stored) & parameters.keys():
            return objective  # This is a subclass with other settings.
    given = objective.given
    if instance is not None:  # Of an object, the user gave whatever differs from the default.
        for name, parameter in parameters.items():
            if described(getattr(instance, name, None)) != described(parameter.default):
                given |= {name}
    return replace(objective.with_keys(grid=copy.deepcopy(grid)), given=given)


def _with_given_settings_fixed(objective: Component) -> Component:
    """Return the objective without the grid entries for settings whose values the user gave."""
    settings, grid = objective.stored, objective.keys.get("grid")
    # A sweep gives its settings to every objective, and this one may lack some.
    own = [name for name in objective.given if name.partition(".")[0] in settings]
    fixed = sorted(name for name in own if grid_keys_for(name, settings) & grid_keys(grid))
    if not fixed:
        return objective
    removed = {key for name in fixed for key in grid_keys_for(name, settings)}
    return replace(objective.with_keys(grid=_without(grid, removed)), fixed=tuple(fixed))


def _without(grid: Any, removed: set[str]) -> Any:
    """Remove keys from a grid, which is a dict of lists or a list of such dicts."""
    if isinstance(grid, dict):
        return {key: values for key, values in grid.items() if key not in removed}
    parts = [_without(part, removed) for part in grid]
    return parts if any(parts) else {}
