"""Whether tuning chose the edge of its grid."""

import math
from numbers import Real
from typing import Any


def at_edge(chosen: dict[str, Any], tried: list[dict[str, Any]]) -> list[str]:
    """The numeric settings whose best value may lie beyond those tried."""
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
    """Nothing lies beyond zero and infinity, as in no penalty, or beyond trees of two leaves."""
    return value in (0, math.inf) or (key.endswith(("num_leaves", "max_leaf_nodes")) and value == 2)
