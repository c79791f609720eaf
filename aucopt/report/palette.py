"""Which colour and marker each method has, throughout a report."""

import math

from aucopt.analysis.comparison import Comparison
from aucopt.core.grouping import natural
from aucopt.figures.style import N_COLOURS

Palette = dict[str, int]


def palette_of(comparisons: list[Comparison]) -> Palette:
    """The baseline is black. The variants of one objective share a colour, and differ in marker."""
    rows = [row for comparison in comparisons for row in comparison.rows]
    palette = {row.label: -1 for row in rows if row.is_baseline}
    name_of = {row.label: row.method.name for row in rows if row.label not in palette}
    names = sorted(set(name_of.values()), key=natural)
    stride = N_COLOURS * math.ceil(len(names) / N_COLOURS)
    for place, name in enumerate(names):
        variants = sorted((label for label in name_of if name_of[label] == name), key=natural)
        palette |= {label: place + stride * k for k, label in enumerate(variants)}
    return palette
