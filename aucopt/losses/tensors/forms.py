"""The five named pairwise losses and their derivatives, as functions of PyTorch tensors.

Each is a function of u, the lower row's score minus the upper's plus a shift. So u is positive for
a pair that is in the wrong order, or that falls short of the hinge's margin.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.polynomial import Chebyshev, Polynomial
from torch import Tensor

# This many exponentials give a tail to 4e-6 of its own size, however small that is.
TERMS = 9


def _series(ratio: Callable, sign: int) -> list[list[float]]:
    """Approximate a loss's tail, ``x·ratio(x)`` with x = exp(−|margin|), by a polynomial in x.

    Return the coefficients of x, x², … twice: times `sign` for wrongly ordered pairs, then plain.
    """
    factors: Any = Chebyshev.interpolate(ratio, TERMS - 1, [0, 1]).convert(kind=Polynomial).coef
    return [(sign * factors).tolist(), factors.tolist()]


class Form(NamedTuple):
    """A pairwise loss in the form that the GPU's sums need, with its first two derivatives.

    `derivatives` are functions of u, the lower row's score minus the upper's plus `shift`. The loss
    is ``u**power`` where u is positive, plus any `tails`, which are a series in ``exp(−|u|)``.
    """

    derivatives: Sequence[Callable[[Tensor], Tensor]]
    shift: float = 0.0
    power: int = 0
    tails: Sequence[list[list[float]]] = ()


def _bell(u: Tensor) -> Tensor:
    return u.sigmoid() * (-u).sigmoid()


def _step(u: Tensor) -> Tensor:
    return (u > 0).to(u.dtype)


# The logistic loss and its derivatives. The first of those is the sigmoid loss.
_SMOOTH = (torch.nn.functional.softplus, torch.sigmoid, _bell, lambda u: -_bell(u) * (u / 2).tanh())
_TAILS = (
    _series(lambda x: np.log1p(x) / x, 1),
    _series(lambda x: 1 / (1 + x), -1),
    _series(lambda x: 1 / (1 + x) ** 2, 1),
    _series(lambda x: (1 - x) / (1 + x) ** 3, -1),
)

FORMS = {
    "logistic": Form(_SMOOTH[:3], power=1, tails=_TAILS[:3]),
    "sigmoid": Form(_SMOOTH[1:], power=0, tails=_TAILS[1:]),
    "hinge": Form((torch.relu, _step, torch.zeros_like), shift=1.0, power=1),
    "squared_hinge": Form(
        (lambda u: u.relu().square(), lambda u: 2 * u.relu(), lambda u: 2 * _step(u)),
        shift=1.0,
        power=2,
    ),
    "squared": Form((torch.square, lambda u: 2 * u, lambda u: torch.full_like(u, 2)), shift=1.0),
}
