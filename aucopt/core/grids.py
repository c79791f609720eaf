"""The points of a grid that tuning tries, and whether it chose one at the edge.

As in scikit-learn, a grid is a dict with a list of values for each setting, or a list of those.
"""

import math
from itertools import cycle
from numbers import Real
from typing import Any

import numpy as np

from aucopt.core.errors import InputError

Point = dict[str, Any]

# The penalties that every linear model searches, on the scale of `l2`. At either end the ranking
# has all but stopped changing: it is that of the classes' mean difference, or of no penalty.
PENALTY_PATH = [1e3, 100.0, 10.0, 1.0, 0.1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7]
# The names that a linear model's one penalty may have.
PENALTY_NAMES = frozenset({"l2", "C", "alpha"})
_MOST_POINTS = 10_000


def candidates(grid: Any, budget: int | None = None) -> list[Point]:
    """Return all the combinations of settings in a grid, or at most `budget` of them.

    A smaller choice has every value of every setting if the budget allows, and else values that are
    spread evenly from end to end. It is the same in every run.
    """
    from sklearn.model_selection import ParameterGrid

    parts = _checked_parts(grid)
    sizes = [math.prod(map(len, part.values())) for part in parts]
    count = min(sum(sizes), budget or sum(sizes))
    if count > _MOST_POINTS:
        raise InputError(
            f"Tuning would try {count:,} settings, and the limit is {_MOST_POINTS:,}. Use a "
            "smaller grid, or try a part of it with tuning.candidates."
        )
    if count == sum(sizes):
        return list(ParameterGrid(grid))
    shares = _share_out(count, parts, sizes)
    return [point for part, n in zip(parts, shares, strict=True) for point in _spread(part, n)]


def _checked_parts(grid: Any) -> list[dict[str, Any]]:
    def is_list_of_values(values: Any) -> bool:
        return isinstance(values, list | tuple | range | np.ndarray) and len(values) > 0

    parts = grid if isinstance(grid, list) else [grid]
    for part in parts:
        if not isinstance(part, dict) or not all(map(is_list_of_values, part.values())):
            raise InputError(
                "objective.grid must map each setting to a list, as in l2: [0.1, 0.01]."
            )
    return parts


def _share_out(budget: int, parts: list[dict[str, Any]], sizes: list[int]) -> list[int]:
    """Divide a budget among a grid's parts: first enough for each value, and then the rest."""
    enough = [max(map(len, part.values()), default=1) for part in parts]
    shares = [0] * len(parts)
    for limits in (enough, sizes):
        for index in cycle(range(len(parts))):
            if sum(shares) == min(budget, sum(limits)):
                break
            shares[index] += shares[index] < limits[index]
    return shares


def _spread(part: dict[str, Any], count: int) -> list[Point]:
    """Choose `count` distinct points of one dict of lists, in which each list is covered evenly."""
    rng, lengths = np.random.default_rng(0), [len(values) for values in part.values()]
    columns = []
    for length in lengths:
        places = np.linspace(0, length - 1, count) if count > 1 else [(length - 1) / 2] * count
        columns.append(rng.permutation(np.round(places).astype(int)).tolist())
    chosen = {tuple(column[k] for column in columns) for k in range(count)}
    while len(chosen) < count:  # Some of those points were the same.
        chosen.add(tuple(rng.integers(lengths).tolist()))
    return [
        {key: values[place] for (key, values), place in zip(part.items(), places, strict=True)}
        for places in sorted(chosen)
    ]


def grid_size(grid: Any) -> int:
    """Count the combinations of settings in a grid."""
    return sum(math.prod(map(len, part.values())) for part in _checked_parts(grid))


def grid_keys(grid: Any) -> set[str]:
    """Return the settings that a grid searches."""
    parts = grid if isinstance(grid, list) else [grid]
    return {key for part in parts if isinstance(part, dict) for key in part}


def is_a_search(settings: dict[str, Any]) -> bool:
    """Tell from an estimator's settings whether it tunes itself, as `GridSearchCV` does."""
    return any(key in settings for key in ("param_grid", "param_distributions", "Cs", "alphas"))


def at_edge(chosen: Point, grid: Any) -> list[str]:
    """Return the numeric settings whose chosen value is the lowest or highest of a grid."""
    edges = []
    for key, value in chosen.items():
        listed = [each for part in _checked_parts(grid) for each in part.get(key, ())]
        values = [math.inf if isinstance(each, str) and each == "inf" else each for each in listed]
        if not all(isinstance(v, Real) and not isinstance(v, bool) for v in values):
            continue
        is_extreme = len(set(values)) > 1 and value in (min(values), max(values))
        if is_extreme and not _is_limit(key, value):
            edges.append(key)
    return edges


def _is_limit(key: str, value: float) -> bool:
    """Tell whether a tuned value is a natural limit: zero, infinity, or two leaves in a tree."""
    return value in (0, math.inf) or (key.endswith(("num_leaves", "max_leaf_nodes")) and value == 2)
