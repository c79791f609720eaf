from functools import partial

import numpy as np
import pytest

import aucopt


def soft_exponential(margins):
    return np.sqrt(1 + margins**2) - margins


LINEAR = {
    "nelder_mead": aucopt.NelderMeadAUC,
    "hinge": aucopt.PairwiseHinge,
    "logistic": aucopt.PairwiseLogistic,
    "squared_hinge": aucopt.PairwiseSquaredHinge,
    "squared": aucopt.PairwiseSquared,
    "search": partial(aucopt.AUCSearch, effort=0.02),
    "penalised_search": partial(aucopt.AUCSearch, effort=0.2, l2=1e-5),
    "sampled": partial(aucopt.SampledPairs, 300),
    "formula": partial(aucopt.PairwiseRanker, soft_exponential),
    "lasso_hinge": partial(aucopt.PairwiseRanker, "hinge", l1=1e-3),
    "sigmoid": aucopt.PairwiseSigmoid,
    "partial_auc": aucopt.PartialAUC,
    "online": aucopt.OnlinePairs,
}


@pytest.fixture(params=LINEAR, scope="module")
def estimator(request):
    """Makes each of our linear estimators in turn."""
    return LINEAR[request.param]
