"""The AUC-margin loss of Yuan, Yan, Sonka and Yang (2021), which needs no sum over pairs."""

import numpy as np

from aucopt.core.arrays import Flags, Floats


def auc_margin(
    positive: Flags, scores: Floats, weights: Floats, margin: float
) -> tuple[float, Floats]:
    """``Var(s₊) + Var(s₋) + max(0, margin − mean(s₊) + mean(s₋))²``, and its gradient.

    The paper finds the two means and the shortfall as a saddle point. Here they are computed.
    """
    shares = weights / np.where(positive, weights[positive].sum(), weights[~positive].sum())
    above, below = (shares[side] @ scores[side] for side in (positive, ~positive))
    deviations = scores - np.where(positive, above, below)
    shortfall = max(0.0, margin - above + below)
    gradient = 2 * shares * (deviations + np.where(positive, -shortfall, shortfall))
    return float(shares @ deviations**2 + shortfall**2), gradient
