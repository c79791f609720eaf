from functools import partial

import pytest

import aucopt

LINEAR = {
    "nelder_mead": aucopt.NelderMeadAUC,
    "hinge": aucopt.PairwiseHinge,
    "logistic": aucopt.PairwiseLogistic,
    "squared_hinge": aucopt.PairwiseSquaredHinge,
    "squared": aucopt.PairwiseSquared,
    "search": partial(aucopt.AUCSearch, effort=0.02),
    "penalised_search": partial(aucopt.AUCSearch, effort=0.2, l2=1e-5),
    "sampled": partial(aucopt.SampledPairs, 300),
    "online": aucopt.OnlinePairs,
}


@pytest.fixture(params=LINEAR, scope="module")
def estimator(request):
    """Makes each of our linear estimators in turn."""
    return LINEAR[request.param]
