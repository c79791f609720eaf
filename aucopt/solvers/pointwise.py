"""Ordinary logistic regression on a few columns, for starting points and calibration.

scikit-learn's would need its warnings silenced, and warning filters are shared by all threads.
"""

import numpy as np
from scipy.special import expit

from aucopt.core.arrays import Flags, Floats


def logistic_regression(
    X: Floats, positive: Flags, weights: Floats | None, l2: float
) -> tuple[Floats, float]:
    """Coefficients and intercept. `l2` weighs on the standardised columns, against a mean loss."""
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
