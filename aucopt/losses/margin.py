"""Pairwise losses that are given by a formula of the margin, and the five named ones."""

import copy
import inspect
import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError, call_checked, listing
from aucopt.core.importing import locate
from aucopt.core.tensors import is_module
from aucopt.losses.approximation import Approximation, Rough, Smooth, approximate
from aucopt.losses.base import Loss, PairSum, Sides
from aucopt.losses.formula_checks import Derived
from aucopt.losses.kernels.blocks import BlockKernel
from aucopt.losses.kernels.direct import MOST_PAIRS, DirectSum
from aucopt.losses.kernels.interpolation import Function, NotFiniteError, require_finite, values_at
from aucopt.losses.kernels.logistic import LogisticSum
from aucopt.losses.kernels.one_block import OneBlockSum
from aucopt.losses.kernels.piecewise import Piecewise
from aucopt.losses.kernels.ramp import squared_hinge
from aucopt.losses.kernels.smooth import BlockBoxes, SmoothSum
from aucopt.losses.kernels.squared import SquaredSum
from aucopt.losses.kernels.windows import BlockWindows

# A direct sum of this many pairs takes about as long as an attempt to fit polynomials.
_FEW_PAIRS = 5_000_000
_NEAR_ZERO = np.array([-0.37, -0.011, 0.23, 0.81])


class MarginLoss:
    """A loss as a function of a pair's margin: the positive's score minus the negative's.

    Any finite, continuous function serves, and no derivative is needed. A smooth one, or one with
    some kinks, is summed in time that grows as a sort's does. One that is rough everywhere is
    summed pair by pair, up to 100 million pairs.

    Parameters
    ----------
    function : callable or str
        Takes a NumPy array of margins and returns the loss of each. Text is a dotted path.
    kinks : sequence of float, callable or str, default ()
        The margins at which the formula changes. Any that you leave out are searched for, which is
        slower, and can miss a spike that is narrower than 0.001, or than a thousandth of its
        margin. At a kink itself the derivatives are those from the right. For kinks that follow
        the parameters, give a function that takes some of them by name and returns the margins,
        or its dotted path.
    **parameters
        Further arguments of `function`. A grid reaches them as ``loss__name``.

    Attributes
    ----------
    function : callable
    kinks : tuple of float
        The declared kinks at the current parameters.

    Examples
    --------
    >>> ramp = MarginLoss(lambda m: np.clip(1 - m, 0, 2), kinks=(-1, 1))
    >>> aucopt.pairwise_loss([0, 1, 1], [0.0, 0.5, -9.0], ramp).value
    1.25
    >>> ramp = MarginLoss(lambda m, w: np.clip(w - m, 0, 2 * w), kinks=lambda w: [-w, w], w=1.0)
    >>> ramp.set_params(w=0.5).kinks
    (-0.5, 0.5)
    """

    _find_kinks: Callable[..., Any] | None = None

    def __init__(
        self,
        function: Callable[..., Any] | str,
        kinks: Iterable[float] | Callable[..., Any] | str = (),
        **parameters: Any,
    ) -> None:
        self.function = locate(function) if isinstance(function, str) else function
        _check_function(self.function)
        self.parameters = parameters
        self._cache: dict[float, Derived[Approximation | None]] = {}
        if parameters:
            values_at(partial(call_checked, "loss", self.function, **parameters), np.zeros(2))
        if isinstance(kinks, str) and kinks[:1].isidentifier() and "." in kinks:
            kinks = locate(kinks)
        if callable(kinks):
            self._find_kinks = kinks
            kinks = _kinks_at(kinks, self.function, parameters)
        self.kinks = _checked_kinks(kinks)

    @property
    def formula(self) -> Function:
        """Return the loss as a function of the margin alone, with its parameters filled in."""
        if not self.parameters:
            return self.function
        return partial(self.function, **self.parameters)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        kinks = self._find_kinks or self.kinks
        return {"function": self.function, "kinks": kinks, **self.parameters}

    def set_params(self, **changes: Any) -> "MarginLoss":
        self.__dict__ = vars(MarginLoss(**self.get_params() | changes))
        return self

    def __sklearn_clone__(self) -> "MarginLoss":
        return MarginLoss(**self.get_params() | copy.deepcopy(dict(self.parameters)))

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

    def _approximation_within(self, reach: float) -> Approximation | None:
        """Return the form in which this loss is summed, for margins within at least ±`reach`.

        The result is cached until the function changes. It is None if the loss is not finite and
        continuous there, which is no fault yet, since those margins may never occur.
        """
        bound = _power_of_two_above(reach)

        def derive(function: Function) -> Approximation | None:
            try:
                return approximate(function, self.kinks, -bound, bound, self.formula)
            except InputError:
                return None

        known = self._cache.get(bound)
        if known is None or not (self.function in _FIXED or known.describes(self.formula)):
            known = self._cache[bound] = Derived(self.formula, derive)
        return known.item

    def _approximation_between(self, low: float, high: float) -> Approximation:
        """Return the form in which this loss is summed from `low` to `high`, or refuse the loss."""
        derive = partial(approximate, kinks=self.kinks, low=low, high=high, unrecorded=self.formula)
        return Derived(self.formula, derive).item

    def _shape(self) -> Approximation:
        """Return this loss's form on the margins that fits usually meet, to choose a solver by."""
        wide = self._approximation_within(max([63.0, *map(abs, self.kinks)]))
        if isinstance(wide, Smooth | Piecewise):
            return wide
        return self._approximation_within(0.0) or self._approximation_between(-4.0, 4.0)


def _check_function(function: Any) -> None:
    """Refuse what is no function of the margin, and name the estimator that does take it."""
    if is_module(function) or (isinstance(function, type) and hasattr(function, "forward")):
        name = getattr(function, "__name__", type(function).__name__)
        raise InputError(
            f"{name} is a PyTorch criterion, which trains a network: give it as "
            "NetworkRanker(loss=...), with hidden=() for a linear score. Here a loss is a name, "
            'such as "logistic", or a NumPy function of the margin.'
        )
    if not callable(function):
        mix = " Only NetworkRanker takes a mix." if isinstance(function, dict | list) else ""
        raise InputError(f"A loss must be a function of the margin, not {function!r}.{mix}")


def _kinks_at(find: Callable[..., Any], function: Any, parameters: dict[str, Any]) -> Any:
    """Call a user's function for the kinks, with those parameters of the loss that it names."""
    with suppress(TypeError, ValueError):  # NumPy's own functions may have no signature.
        declared = list(inspect.signature(function).parameters.values())[1:]
        defaults = {each.name: each.default for each in declared if each.default is not each.empty}
        parameters = defaults | parameters
    signature = inspect.signature(find)
    if all(each.kind is not each.VAR_KEYWORD for each in signature.parameters.values()):
        wanted = {name: value for name, value in parameters.items() if name in signature.parameters}
    else:
        wanted = parameters
    try:
        signature.bind(**wanted)
    except TypeError as error:
        raise InputError(
            f"kinks must take parameters of the loss by their names, but it is {error}. "
            f"The loss has {listing(parameters) if parameters else 'no parameters'}."
        ) from None
    return find(**wanted)


def _checked_kinks(kinks: Any) -> tuple[float, ...]:
    """Return a user's kinks as distinct numbers in ascending order, or refuse them."""
    try:
        places = np.unique(np.array(kinks if np.isscalar(kinks) else [*kinks], float))
    except (TypeError, ValueError):
        places = np.array([np.nan])
    if not np.isfinite(places).all():
        raise InputError(
            "kinks must be a list of finite numbers, or a function of the loss's parameters that "
            f"returns one, not {kinks!r}."
        )
    return tuple(places.tolist())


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
    form = _choose_form(loss, width, low, high, len(scores.pos) * len(scores.neg))
    if isinstance(form, Smooth):
        return SmoothSum(scores, weights, form.levels)
    return OneBlockSum(scores, weights, _kernel_of(form, loss, width))


def block_kernel(
    loss: MarginLoss, width: float, low: float, high: float, n_pairs: int
) -> BlockKernel:
    """Prepare a loss for a sum over `n_pairs` pairs in blocks, with margins from `low` to `high`.

    Any corners of the loss are rounded over `width`.
    """
    return _kernel_of(_choose_form(loss, width, low, high, n_pairs), loss, width)


def _choose_form(
    loss: MarginLoss, width: float, low: float, high: float, n_pairs: int
) -> Approximation:
    """Return the form in which to sum a loss, or refuse a direct sum of too many pairs."""
    refuse_huge_margins(low, high)
    # The rounding of a corner reaches margins that lie half its width away.
    form = loss._approximation_within(max(-low, high) + width / 2)
    if form is None or (isinstance(form, Rough) and n_pairs > _FEW_PAIRS):
        form = loss._approximation_between(low, high)  # The trouble may lie beyond these margins.
    if isinstance(form, Rough) and n_pairs > MOST_PAIRS:
        raise InputError(
            f"The loss is too rough for a fast sum between margins of {low:.3g} and {high:.3g}: it "
            "oscillates, has thousands of kinks, or loses digits to rounding. It would be summed "
            f"pair by pair, which is limited to {MOST_PAIRS:,} pairs, and here are {n_pairs:,}. "
            "Compute it in float64 and in a stable form, such as np.logaddexp, or use fewer rows."
        )
    return form


def _kernel_of(form: Approximation, loss: MarginLoss, width: float) -> BlockKernel:
    if isinstance(form, Smooth):
        return BlockBoxes(form.levels)
    if isinstance(form, Piecewise):
        return BlockWindows(form.rounded(width))
    return DirectSum(loss.formula, form.step)


def refuse_huge_margins(low: float, high: float) -> None:
    if not max(-low, high) < 1e150:
        raise NotFiniteError("Margins beyond 1e150 overflow; scale the scores down.")


def is_smooth(loss: MarginLoss) -> bool:
    """Tell whether a loss has no kinks, whether declared or not."""
    return not loss.kinks and isinstance(loss._shape(), Smooth)


def has_corners(loss: MarginLoss) -> bool:
    """Tell whether a loss's slope jumps at any margin, as the hinge's does."""
    shape = loss._shape()
    return isinstance(shape, Piecewise) and bool(shape.corners)


def is_convex(loss: MarginLoss) -> bool:
    """Tell whether a loss is convex in the margin, with a curvature fit for Newton's method."""
    shape = loss._shape()
    if isinstance(shape, Rough):
        return False
    if isinstance(shape, Piecewise):  # The grid below could step over a short piece.
        squares = [piece.terms[2] for piece in shape.pieces if len(piece.terms) == 3]
        if min([0.0, *squares, *(jump for _, jump in shape.corners)]) < 0:
            return False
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
