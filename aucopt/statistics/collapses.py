"""Finding the period from which some of a study's methods stop working."""

import math
from collections.abc import Sequence
from statistics import NormalDist, median_high
from typing import NamedTuple

from aucopt.metrics.metric import Metric
from aucopt.metrics.scored import Scores
from aucopt.statistics.calibration import Z
from aucopt.statistics.changes import Fall, fall, fall_at
from aucopt.statistics.estimate import ALPHA

_ONE_SIDED_Z = NormalDist().inv_cdf(1 - ALPHA)


class Watched(NamedTuple):
    """One method's scores on test rows that have periods, with a list of runs for each test set.

    `chance` is the metric of random scores, if that is known.
    """

    label: str
    runs: Sequence[Sequence[Scores]]
    chance: float | None
    test_to_train: float = 0.0


class Collapse(NamedTuple):
    """A period from which some method collapsed, and how every method fared from then on.

    Both dicts are by label. The methods that `held` did not fall detectably.
    """

    period: int
    fell: dict[str, Fall]
    held: dict[str, Fall]


def collapses(metric: Metric, methods: Sequence[Watched]) -> list[Collapse]:
    """Find the collapses among some methods. There is one at most, unless their dates disagree.

    A method collapses if it surely loses over half of its lead over chance. Methods that collapse
    share the median of their dates, since one cause is likelier than several.
    """
    own_falls = {}
    for method in methods:
        fallen = fall(metric, method.runs, method.test_to_train)
        if fallen and fallen.p_value * len(methods) < ALPHA and _is_halved(fallen, method.chance):
            own_falls[method.label] = fallen
    found = []
    while own_falls:
        period = median_high(fallen.period for fallen in own_falls.values())
        collapse = Collapse(period, {}, {})
        for method in methods:
            here = fall_at(period, metric, method.runs, method.test_to_train)
            if here is None or math.isnan(here.p_value):
                continue
            # A method that collapsed at some date needs less evidence that it had by this one.
            if here.p_value * (1 if method.label in own_falls else len(methods)) < ALPHA:
                collapse.fell[method.label] = here
            elif method.label not in own_falls:
                collapse.held[method.label] = here
        found.append(collapse)
        methods = [m for m in methods if m.label in own_falls and m.label not in collapse.fell]
        own_falls = {m.label: own_falls[m.label] for m in methods}
    return sorted(found, key=lambda collapse: collapse.period)


def _is_halved(fallen: Fall, chance: float | None) -> bool:
    """Tell whether a metric is detectably below the midpoint between its past and chance."""
    if chance is None:
        return True
    before, after = fallen.before, fallen.after
    error = math.hypot(after.high - after.low, (before.high - before.low) / 2) / (2 * Z)
    return after.estimate + _ONE_SIDED_Z * error < (before.estimate + chance) / 2
