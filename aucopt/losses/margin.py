"""Pairwise losses that are given by a formula of the margin, and the five named ones."""

import copy
import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError, call_checked, listing
from aucopt.core.importing import locate
from aucopt.losses.base import Loss, PairSum, Sides
from aucopt.losses.formula_checks import Derived, refuse_isolated_values
from aucopt.losses.kernels.interpolation import (
    Function,
    Level,
    NotFiniteError,
    interpolate,
    require_finite,
    values_at,
)
from aucopt.losses.kernels.logistic import LogisticSum
from aucopt.losses.kernels.piecewise import (
    Piece,
    check_pieces,
    corners,
    fit_pieces,
    rounding,
)
from aucopt.losses.kernels.ramp import squared_hinge
from aucopt.losses.kernels.smooth import SmoothSum
from aucopt.losses.kernels.squared import SquaredSum
from aucopt.losses.kernels.windows import PiecewiseSum

_NEAR_ZERO = np.array([-0.37, -0.011, 0.23, 0.81])


class MarginLoss:
    """A loss as a function of a pair's margin: the positive's score minus the negative's.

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
    **parameters
        Further arguments of `function`. A grid reaches them as ``loss__name``.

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
        self, function: Callable[..., Any] | str, kinks: Iterable[float] = (), **parameters: Any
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
        self.parameters = parameters
        self._cache: dict[Any, Derived[Any]] = {}
        if parameters:
            call_checked("loss", self.function, np.zeros(1), **parameters)

    @property
    def formula(self) -> Function:
        """Return the loss as a function of the margin alone, with its parameters filled in."""
        if not self.parameters:
            return self.function
        return partial(self.function, **self.parameters)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"function": self.function, "kinks": self.kinks, **self.parameters}

    def set_params(self, **changes: Any) -> "MarginLoss":
        vars(self).update(vars(MarginLoss(**self.get_params() | changes)))
        return self

    def __sklearn_clone__(self) -> "MarginLoss":
        return MarginLoss(self.function, self.kinks, **copy.deepcopy(dict(self.parameters)))

    def __call__(self, margins: Any) -> Floats:
        return values_at(self.formula, np.asarray(margins, float))

    def __repr__(self) -> str:
        name = getattr(self.function, "__name__", repr(self.function))
        arguments = [name]
        if self.kinks:
            arguments.append(f"kinks={self.kinks!r}")
        arguments += [f"{key}={value!r}" for key, value in self.parameters.items()]
        return f"MarginLoss({', '.join(arguments)})"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_cache": {}}

    def _cached_analysis(self, key: Any, derive: Callable[[Function], Any]) -> Any:
        """Return `derive(function)`, an approximation of the loss, cached until that changes."""
        known = self._cache.get(key)
        if known is None or not (self.function in _FIXED or known.describes(self.formula)):
            known = self._cache[key] = Derived(self.formula, derive)
        return known.item

    def _pieces(self, reach: float = 0.0) -> list[Piece]:
        """Return this kinked loss as a list of quadratic pieces, one between each two kinks.

        Refuse a loss that differs from those pieces at margins within ±`reach`.
        """
        bound = _power_of_two_above(reach)

        def derive(function: Function) -> list[Piece]:
            refuse_isolated_values(function, -bound, bound, self.kinks)
            pieces = fit_pieces(function, list(self.kinks))
            check_pieces(function, pieces, -bound, bound)
            return pieces

        return self._cached_analysis(bound, derive)

    def _levels(self, low: float, high: float) -> list[Level]:
        """Return the polynomials by which the fast multipole method sums this smooth loss.

        They hold for margins from `low` to `high`. Refuse a loss that is too rough there.
        """

        def derive(function: Function, low: float, high: float) -> list[Level]:
            levels = interpolate(function, low, high)
            refuse_isolated_values(function, low, high, ())
            return levels

        def derive_widely(function: Function) -> list[Level] | None:
            try:
                return derive(function, -bound, bound)
            except InputError:  # The fault may lie beyond the margins that occur.
                return None

        bound = _power_of_two_above(max(-low, high))
        levels = self._cached_analysis(bound, derive_widely)
        return levels or Derived(self.formula, partial(derive, low=low, high=high)).item


def _power_of_two_above(reach: float) -> float:
    return 2.0 ** max(math.frexp(reach)[1], 2)


def summed(loss: MarginLoss, width: float = 0.0) -> Loss:
    """Return a function that sums a loss over all pairs of two classes.

    Any corners of the loss are rounded over `width`.
    """
    return _KERNELS.get(loss) or partial(_sum_formula, loss, width)


def _sum_formula(
    loss: MarginLoss, width: float, scores: Sides[Floats], weights: Sides[Floats]
) -> PairSum:
    low = float(scores.pos.min() - scores.neg.max())
    high = float(scores.pos.max() - scores.neg.min())
    refuse_huge_margins(low, high)
    if not loss.kinks:
        return SmoothSum(scores, weights, loss._levels(low, high))
    pieces = loss._pieces(max(-low, high))
    return PiecewiseSum(scores, weights, pieces + (rounding(pieces, width) if width else []))


def refuse_huge_margins(low: float, high: float) -> None:
    if not max(-low, high) < 1e150:
        raise NotFiniteError("Margins beyond 1e150 overflow; scale the scores down.")


def has_corners(loss: MarginLoss) -> bool:
    """Tell whether a loss's slope jumps at any margin, as the hinge's does."""
    return bool(loss.kinks and corners(loss._pieces()))


def is_convex(loss: MarginLoss) -> bool:
    """Tell whether a loss is convex in the margin, from its pieces or from a grid of its values."""
    if loss.kinks:
        pieces = loss._pieces()
        return min([p.bend for p in pieces] + [jump for _, jump in corners(pieces)]) >= 0
    loss._levels(-4.0, 4.0)  # This refuses a function that is not smooth.
    margins = np.sinh(np.linspace(-8, 8, 801))
    values = loss(margins)
    margins, values = margins[np.isfinite(values)], values[np.isfinite(values)]
    slopes = np.diff(values) / np.diff(margins)
    noise = 1e-9 * (np.abs(slopes[1:]) + np.ptp(require_finite(loss.formula, _NEAR_ZERO)))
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

# These formulas are ours, and never change.
_FIXED = tuple(loss.function for loss in NAMED.values())
_KERNELS: dict[Any, Loss] = {
    NAMED["logistic"]: LogisticSum,
    NAMED["squared_hinge"]: squared_hinge,
    NAMED["squared"]: SquaredSum,
}


def has_own_kernel(loss: MarginLoss) -> bool:
    """Tell whether a loss is logistic, squared or squared hinge, which have dedicated kernels."""
    return loss in _KERNELS


def as_loss(loss: Any) -> MarginLoss:
    """Return a `MarginLoss` for a loss's name, a dotted path, a function or a `MarginLoss`."""
    if isinstance(loss, str):
        if loss not in NAMED and "." not in loss:
            raise InputError(
                f"There is no loss {loss!r}. Choose among {listing(NAMED)}, or give a function of "
                "the margin or its dotted path."
            )
        loss = NAMED.get(loss) or locate(loss)
    return loss if isinstance(loss, MarginLoss) else MarginLoss(loss)
