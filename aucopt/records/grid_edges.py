"""What a reader should know about a tuned run's grid."""

import math
from numbers import Real
from typing import Any


def at_edge(chosen: dict[str, Any], tried: list[dict[str, Any]]) -> list[str]:
    """The numeric settings whose best value may lie beyond those tried.

    Zero and infinity, as in no penalty, have nothing beyond them, and nor do trees of two leaves.
    """
    edges = []
    for key, value in chosen.items():
        values = [math.inf if point[key] == "inf" else point[key] for point in tried]
        numeric = all(isinstance(v, Real) and not isinstance(v, bool) for v in values)
        final = (
            value in (0, math.inf)
            or (key.endswith(("num_leaves", "max_leaf_nodes")) and value == 2)
            if numeric
            else True
        )
        if not final and len(set(values)) > 1 and value in (min(values), max(values)):
            edges.append(key)
    return edges


def remarks(tuning: dict[str, Any]) -> list[str]:
    found = []
    if (tried := len(tuning["candidates"])) < tuning.get("grid_size", 0):
        found.append(
            f"the grid of {tuning['grid_size']} points was thinned to {tried} (tuning.candidates)"
        )
    if edges := edges_of(tuning):
        found.append(f"{' and '.join(edges)} at the edge of the grid")
    return found


def edges_of(tuning: dict[str, Any]) -> list[str]:
    if "at_edge" in tuning:
        return tuning["at_edge"]
    return at_edge(tuning["chosen"], [candidate["settings"] for candidate in tuning["candidates"]])
