"""A linear score under any smooth loss of the scores, with signs on its coefficients."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize

from aucopt.core.arrays import Floats, Matrix

# The steps end at the limit of precision, which is convergence if the slope is this small.
_FLAT = 1e-5


class SignedFit(NamedTuple):
    coef: Floats
    intercept: float
    iterations: int
    converged: bool


def minimise_signed(
    X: Matrix, loss: Callable[[Floats], tuple[float, Floats]], l2: float, signs: Floats
) -> SignedFit:
    """Of ``loss(X·w + b) + (l2/2)·|w|²``, by L-BFGS-B. `loss` is a mean, with its gradient."""
    if isinstance(X, np.ndarray):
        centre, scale = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
        design = (X - centre) / scale
    else:
        centre, scale = np.zeros(X.shape[1]), np.sqrt(np.ravel(X.power(2).mean(axis=0)))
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
