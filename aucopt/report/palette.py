"""Which colour and marker each method has, throughout a report."""

import math

from aucopt.analysis.comparison import Comparison
from aucopt.core.grouping import natural
from aucopt.figures.style import N_COLOURS

# Each method's label, with the number that `figures.style.look` turns into a colour and marker.
Palette = dict[str, int]


def palette_of(comparisons: list[Comparison]) -> Palette:
    """Assign each method of a study its colour and marker.

    The baseline is black. The variants of one objective share a colour, and differ in marker.
    The user's own methods get the first colours, even as the baseline, so that they look the same
    in each report of a study.
    """
    rows = [row for comparison in comparisons for row in comparison.rows]
    own = {row.method.name for row in rows if row.method.is_users_own}
    baselines = {row.method.name for row in rows if row.is_baseline} - own
    palette = {row.label: -1 for row in rows if row.is_baseline and row.method.name in baselines}
    of_baseline = {row.label for row in rows if row.method.name in baselines} - palette.keys()
    palette |= {label: -2 - k for k, label in enumerate(sorted(of_baseline, key=natural))}
    name_of = {row.label: row.method.name for row in rows if row.label not in palette}
    names = sorted(set(name_of.values()), key=lambda name: (name not in own, natural(name)))
    # Numbers that differ by a multiple of N_COLOURS have the same colour.
    stride = N_COLOURS * math.ceil(len(names) / N_COLOURS)
    for place, name in enumerate(names):
        variants = sorted((label for label in name_of if name_of[label] == name), key=natural)
        for variant, label in enumerate(variants):
            palette[label] = place + stride * variant
    return palette
