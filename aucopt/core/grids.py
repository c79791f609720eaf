"""The points of a grid that tuning tries, and whether it chose one at the edge."""

import math
from numbers import Real
from typing import Any

import numpy as np

from aucopt.core.errors import InputError


def candidates(grid: Any, budget: int) -> list[dict[str, Any]]:
    """Return the combinations of settings in a grid, or at most `budget` of them.

    The choice among them is the same in every run.
    """
    from sklearn.model_selection import ParameterGrid

    parts = grid if isinstance(grid, list) else [grid]
    if not all(
        isinstance(part, dict)
        and all(isinstance(v, list | tuple | range | np.ndarray) and len(v) for v in part.values())
        for part in parts
    ):
        raise InputError("objective.grid must map each setting to a list, as in l2: [0.1, 0.01].")
    points = ParameterGrid(grid)
    if len(points) <= budget:
        return list(points)
    if len(parts) == len(parts[0]) == 1:
        return [points[round(i)] for i in np.linspace(0, len(points) - 1, budget)]
    return [points[i] for i in sorted(np.random.default_rng(0).choice(len(points), budget, False))]


def grid_keys(grid: Any) -> set[str]:
    """Return the settings that a grid searches. A grid is a dict of lists, or a list of those."""
    parts = grid if isinstance(grid, list) else [grid]
    return {key for part in parts if isinstance(part, dict) for key in part}


def grid_keys_for(setting: str) -> set[str]:
    """Return the keys under which a grid may search a setting, such as ``loss__q`` for loss.q.

    Logistic and Cox regression take an `l2`, but search their own penalties, `C` and `alpha`.
    """
    return {"l2", "C", "alpha"} if setting == "l2" else {setting.replace(".", "__")}


def at_edge(chosen: dict[str, Any], tried: list[dict[str, Any]]) -> list[str]:
    """Return the numeric settings whose chosen value is the lowest or highest that was tried."""
    edges = []
    for key, value in chosen.items():
        values = [
            math.inf if point[key] == "inf" else point[key] for point in tried if key in point
        ]
        if not all(isinstance(v, Real) and not isinstance(v, bool) for v in values):
            continue
        if (
            len(set(values)) > 1
            and value in (min(values), max(values))
            and not _is_limit(key, value)
        ):
            edges.append(key)
    return edges


def _is_limit(key: str, value: float) -> bool:
    """Tell whether a tuned value is a natural limit: zero, infinity, or two leaves in a tree."""
    return value in (0, math.inf) or (key.endswith(("num_leaves", "max_leaf_nodes")) and value == 2)
