"""Under ``tune=true``, a setting that the user gave is held fixed, and leaves the grid.

Otherwise a run that is labelled ``l2=100`` would be fitted with whatever tuning chose.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from aucopt.config.building import OWN_KEYS, Keys
from aucopt.config.component import Component
from aucopt.core.grids import grid_keys, grid_keys_for


def given_in(keys: Keys) -> frozenset[str]:
    """Return the dotted names of the settings in a config, except those its grid searches."""
    searched = grid_keys(keys.get("grid"))
    names = _dotted_names({key: value for key, value in keys.items() if key not in OWN_KEYS})
    return frozenset(name for name in names if not grid_keys_for(name) & searched)


def _dotted_names(keys: Keys) -> Iterable[str]:
    for key, value in keys.items():
        yield str(key)
        if isinstance(value, dict):
            yield from (f"{key}.{name}" for name in _dotted_names(value))


def with_users_grid(objective: Component, grid: Any) -> Component:
    """Return the objective with a user's grid, which searches even a setting that they gave."""
    searched = grid_keys(grid)
    given = frozenset(name for name in objective.given if not grid_keys_for(name) & searched)
    return replace(objective.with_keys(grid=grid), given=given)


def with_given_settings_fixed(objective: Component) -> Component:
    """Return the objective without the grid entries for settings whose values the user gave."""
    grid = objective.keys.get("grid")
    # A sweep gives its settings to every objective, and this one may lack some.
    own = [name for name in objective.given if name.partition(".")[0] in objective.keys]
    fixed = sorted(name for name in own if grid_keys_for(name) & grid_keys(grid))
    if not fixed:
        return objective
    removed = {key for name in fixed for key in grid_keys_for(name)}
    return replace(objective.with_keys(grid=_without(grid, removed)), fixed=tuple(fixed))


def _without(grid: Any, removed: set[str]) -> Any:
    """Remove keys from a grid, which is a dict of lists or a list of such dicts."""
    if isinstance(grid, dict):
        return {key: values for key, values in grid.items() if key not in removed}
    parts = [_without(part, removed) for part in grid]
    return parts if any(parts) else {}
