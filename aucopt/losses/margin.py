"""A loss from its formula."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError, listing
from aucopt.core.importing import locate
from aucopt.losses.base import Loss, PairSum, Sides
from aucopt.losses.interpolation import (
    Level,
    NotFiniteError,
    interpolate,
    require_finite,
    values_at,
)
from aucopt.losses.logistic import LogisticSum
from aucopt.losses.piecewise import Piece, PiecewiseSum, check_pieces, corners, fit_pieces, rounding
from aucopt.losses.ramp import squared_hinge
from aucopt.losses.smooth import SmoothSum
from aucopt.losses.squared import SquaredSum

_PROBES = np.array([-7.3, -2.1, -0.37, -0.011, 0.23, 0.81, 1.9, 6.7])


class MarginLoss:
    """A loss on the margin of a pair: the positive's score minus the negative's.

    No derivative is needed. The function is checked wherever it is used, and refused, with the
    cause, if its sum over pairs cannot be had to 1e-8.

    Parameters
    ----------
    function : callable or str
        Takes a NumPy array of margins and returns the loss of each. Text is a dotted path.
    kinks : sequence of float, default ()
        The margins at which the formula changes. With none the function must be smooth. With any
        it must be continuous, and quadratic or linear between them; at a kink itself the
        derivatives are those from the right.

    Attributes
    ----------
    function : callable
    kinks : tuple of float

    Examples
    --------
    >>> ramp = MarginLoss(lambda m: np.clip(1 - m, 0, 2), kinks=(-1, 1))
    >>> aucopt.pairwise_loss([0, 1, 1], [0.0, 0.5, -9.0], ramp).value
    1.25
    """

    def __init__(
        self, function: Callable[[Floats], Any] | str, kinks: Iterable[float] = ()
    ) -> None:
        self.function = locate(function) if isinstance(function, str) else function
        if not callable(self.function):
            raise InputError(f"A loss must be a function of the margin, not {function!r}.")
        try:
            places = np.unique(np.array(kinks if np.isscalar(kinks) else [*kinks], float))
        except (TypeError, ValueError):
            places = np.array([np.nan])
        if not np.isfinite(places).all():
            raise InputError(f"kinks must be a list of finite numbers, not {kinks!r}.")
        self.kinks = tuple(places.tolist())
        self._cache: dict[Any, Any] = {}

    def __call__(self, margins: Any) -> Floats:
        return values_at(self.function, np.asarray(margins, float))

    def __repr__(self) -> str:
        name = getattr(self.function, "__name__", repr(self.function))
        return f"MarginLoss({name}{f', kinks={self.kinks}' * bool(self.kinks)})"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_cache": {}}

    def _known(self) -> dict[Any, Any]:
        """What has been worked out, unless the function has changed, as an annealed one does."""
        probed = self(_PROBES).tobytes()
        if self._cache.get("probed") != probed:
            self._cache = {"probed": probed}
        return self._cache

    def _pieces(self) -> list[Piece]:
        if "pieces" not in (known := self._known()):
            known["pieces"] = fit_pieces(self.function, list(self.kinks))
        return known["pieces"]

    def _levels(self, low: float, high: float) -> list[Level]:
        known, bound = self._known(), 2.0 ** max(math.frexp(max(-low, high))[1], 2)
        if bound not in known:
            try:
                known[bound] = interpolate(self.function, -bound, bound)
            except InputError:  # The fault may lie beyond the margins that occur.
                known[bound] = None
        return known[bound] or interpolate(self.function, low, high)


def summed(loss: MarginLoss, width: float = 0.0) -> Loss:
    """The loss's sum over pairs, with any corners rounded over `width`."""
    return _KERNELS.get(loss) or partial(_sum, loss, width)


def _sum(loss: MarginLoss, width: float, scores: Sides[Floats], weights: Sides[Floats]) -> PairSum:
    low, high = (
        float(scores.pos.min() - scores.neg.max()),
        float(scores.pos.max() - scores.neg.min()),
    )
    if not max(-low, high) < 1e150:
        raise NotFiniteError("Margins beyond 1e150 overflow; scale the scores down.")
    if not loss.kinks:
        return SmoothSum(scores, weights, loss._levels(low, high))
    pieces, known = loss._pieces(), loss._cache
    if max(-low, high) > known.get("checked", 0.0):
        check_pieces(loss.function, pieces, -(bound := 2 * max(-low, high)), bound)
        known["checked"] = bound
    return PiecewiseSum(scores, weights, pieces + (rounding(pieces, width) if width else []))


def has_corners(loss: MarginLoss) -> bool:
    return bool(loss.kinks and corners(loss._pieces()))


def is_convex(loss: MarginLoss) -> bool:
    if loss.kinks:
        pieces = loss._pieces()
        return min([p.bend for p in pieces] + [jump for _, jump in corners(pieces)]) >= 0
    loss._levels(-4.0, 4.0)
    margins = np.sinh(np.linspace(-8, 8, 801))
    values = loss(margins)
    margins, values = margins[np.isfinite(values)], values[np.isfinite(values)]
    slopes = np.diff(values) / np.diff(margins)
    noise = 1e-9 * (np.abs(slopes[1:]) + np.ptp(require_finite(loss.function, _PROBES[2:6])))
    return bool((np.diff(slopes) >= -noise).all())


def logistic(margins: Floats) -> Floats:
    return np.logaddexp(0, -margins)


def sigmoid(margins: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, margins))


def hinge(margins: Floats) -> Floats:
    return np.maximum(0, 1 - margins)


def hinge_squared(margins: Floats) -> Floats:
    return np.maximum(0, 1 - margins) ** 2


def squared(margins: Floats) -> Floats:
    return (1 - margins) ** 2


NAMED = {
    "logistic": MarginLoss(logistic),
    "sigmoid": MarginLoss(sigmoid),
    "hinge": MarginLoss(hinge, [1]),
    "squared_hinge": MarginLoss(hinge_squared, [1]),
    "squared": MarginLoss(squared),
}
_KERNELS: dict[Any, Loss] = {
    NAMED["logistic"]: LogisticSum,
    NAMED["squared_hinge"]: squared_hinge,
    NAMED["squared"]: SquaredSum,
}


def has_own_kernel(loss: MarginLoss) -> bool:
    return loss in _KERNELS


def as_loss(loss: Any) -> MarginLoss:
    """From a name, a dotted path, a function or a `MarginLoss`."""
    if isinstance(loss, str):
        if loss not in NAMED and "." not in loss:
            raise InputError(
                f"There is no loss {loss!r}. Choose among {listing(NAMED)}, or give a function of "
                "the margin or its dotted path."
            )
        loss = NAMED.get(loss) or locate(loss)
    return loss if isinstance(loss, MarginLoss) else MarginLoss(loss)
