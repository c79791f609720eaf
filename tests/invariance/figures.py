"""Take every figure out of a result, whatever its form, and compare two such sets."""

import dataclasses
import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon, Rectangle


def flattened(result, name=""):
    """Yield each array, number and word in a result, under a name such as summary/test_auc."""
    if isinstance(result, Figure):
        result = dict(enumerate(_shapes(result)))
    elif dataclasses.is_dataclass(result):
        result = dataclasses.asdict(result)
    elif hasattr(result, "_asdict"):
        result = result._asdict()
    elif isinstance(result, pd.DataFrame):
        result = {column: values.tolist() for column, values in result.items()}
    elif isinstance(result, list | tuple) and not all(map(np.isscalar, result)):
        result = dict(enumerate(result))
    if isinstance(result, Mapping):
        for key, value in result.items():
            yield from flattened(value, f"{name}/{key}" if name else str(key))
    else:
        yield name, np.asarray(result)


def _shapes(figure):
    """Return the coordinates of all that a figure would draw, apart from its text."""
    shapes = []
    for axes in figure.axes:
        for artist in axes.get_children():
            if isinstance(artist, Line2D):
                shapes.append(artist.get_xydata())
            elif isinstance(artist, Polygon):
                shapes.append(artist.get_xy())
            elif isinstance(artist, Rectangle):
                shapes.append(artist.get_bbox().get_points())
            elif isinstance(artist, Collection):
                shapes += [np.asarray(artist.get_offsets())]
                shapes += [path.vertices for path in artist.get_paths()]
    return shapes


def differences(first, second, tolerance=1e-9, but=(), roughly=()):
    """List the figures in which two results differ.

    `but` has patterns for the names of figures to leave out, and `roughly` for those that need
    agree only to 0.002.
    """
    first, second = (
        {name: value for name, value in flattened(result) if not _matches(name, but)}
        for result in (first, second)
    )
    assert first, "There is no figure to compare."
    found = [f"{name} is in only one" for name in sorted(first.keys() ^ second.keys())]
    for name, ours in first.items():
        theirs = second.get(name, ours)
        if ours.shape != theirs.shape:
            found.append(f"{name} has the shapes {ours.shape} and {theirs.shape}")
            continue
        if ours.dtype.kind in "fiu" and theirs.dtype.kind in "fiu":
            allowed = 0.002 if _matches(name, roughly) else tolerance
            agree = np.isclose(ours, theirs, allowed, allowed, equal_nan=True)
        else:
            agree = ours.astype(str) == theirs.astype(str)
        if not agree.all():
            found.append(f"{name} has {ours[~agree][:3]} and {theirs[~agree][:3]}")
    return found


def _matches(name, patterns):
    return any(re.search(pattern, name) for pattern in patterns)
