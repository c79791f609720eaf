"""The points of an objective's grid that tuning tries."""

from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from aucopt.config.building import Keys
from aucopt.core.errors import InputError


def candidates(grid: Any, budget: int) -> list[Keys]:
    """The grid's points, or `budget` of them. The choice among them is the same in every run."""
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
