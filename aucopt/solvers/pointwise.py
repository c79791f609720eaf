"""Linear fits under a loss on single rows, for baselines, starting points and calibration."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.special import expit

from aucopt.core.arrays import Flags, Floats, Matrix

# A search that stalls at the limit of precision counts as converged if its slope is this small.
_FLAT = 1e-5


def logistic_regression(
    X: Floats, positive: Flags, weights: Floats | None, l2: float
) -> tuple[Floats, float]:
    """Fit a logistic regression by Newton's method, and return its coefficients and intercept.

    `l2` penalises the coefficients of the standardised columns, beside a loss that is a mean.
    """
    share = np.full(len(X), 1 / len(X)) if weights is None else weights / weights.sum()
    centre = share @ X
    design = np.ones((X.shape[1] + 1, len(X)))
    design[1:] = (X - centre).T
    spread = np.sqrt(design[1:] ** 2 @ share)
    spread[spread == 0] = 1.0
    design[1:] /= spread[:, None]
    penalty = np.append(0.0, np.full(X.shape[1], l2))

    def slope_at(coef: Floats) -> tuple[Floats, Floats]:
        chance = expit(coef @ design)
        return design @ (share * (chance - positive)) + penalty * coef, chance

    coef = np.zeros(len(design))
    gradient, chance = slope_at(coef)
    for _ in range(100):
        hessian = (design * (share * chance * (1 - chance))) @ design.T + np.diag(penalty)
        step = -np.linalg.lstsq(hessian, gradient)[0]
        descent = -gradient @ step
        if descent < 1e-18:
            break
        for _ in range(40):
            gradient, chance = slope_at(coef + step)
            if gradient @ step <= descent / 2:
                break
            step, descent = step / 2, descent / 2
        coef = coef + step
    return coef[1:] / spread, float(coef[0] - coef[1:] / spread @ centre)


def cloglog_regression(
    scores: Floats, positive: Flags, weights: Floats | None, l2: float
) -> tuple[float, float]:
    """Fit the chance ``1 − exp(−exp(slope · score + offset))``, with a slope of at least zero.

    Return the slope and the offset. `l2` is as for `logistic_regression`.
    """
    share = np.full(len(scores), 1 / len(scores)) if weights is None else weights / weights.sum()

    def loss(linear: Floats) -> tuple[float, Floats]:
        hazard = np.exp(linear.clip(-300, 50))
        chance = -np.expm1(-hazard)
        losses = np.where(positive, -np.log(chance), hazard)
        return share @ losses, share * hazard * (1 - positive / chance)

    variance = share @ (scores - share @ scores) ** 2
    found = minimise_signed(scores[:, None], loss, l2 * variance, np.ones(1))
    return float(found.coef[0]), found.intercept


class SignedFit(NamedTuple):
    """The result of a linear fit under constraints on the signs of its coefficients."""

    coef: Floats
    intercept: float
    iterations: int
    converged: bool


def minimise_signed(
    X: Matrix, loss: Callable[[Floats], tuple[float, Floats]], l2: float, signs: Floats
) -> SignedFit:
    """Minimise ``loss(X·w + b) + (l2/2)·|w|²`` by L-BFGS-B, under constraints on the signs of w.

    `loss` takes the scores, and returns a mean loss and its gradient in the scores.
    """
    if isinstance(X, np.ndarray):
        centre = X.mean(axis=0)
        scale = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
        design = (X - centre) / scale
    else:
        centre = np.zeros(X.shape[1])  # Centring would make a sparse matrix dense.
        scale = np.sqrt(np.ravel(X.power(2).mean(axis=0)))
        scale[scale == 0] = 1.0
        design = X.multiply(1 / scale).tocsr()
    penalty = np.append(l2 / scale**2, 0.0)

    def objective(point: Floats) -> tuple[float, Floats]:
        value, slopes = loss(design @ point[:-1] + point[-1])
        gradient = np.append(slopes @ design, slopes.sum())
        return value + penalty @ point**2 / 2, gradient + penalty * point

    signs = np.append(signs, 0)
    found = optimize.minimize(
        objective,
        np.zeros(len(signs)),
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)),
        options={"maxiter": 5000, "ftol": 1e-13, "gtol": 1e-8, "maxcor": 30},
    )
    is_held = (found.x == 0) & (signs * found.jac > 0)
    converged = found.success or np.abs(found.jac[~is_held]).max() < _FLAT
    coef = found.x[:-1] / scale
    return SignedFit(coef, float(found.x[-1] - coef @ centre), found.nit, bool(converged))
