import tracemalloc

import numpy as np
import pytest

import aucopt
from aucopt.core.errors import InputError
from aucopt.data.datasets.arrays import table_from_arrays
from aucopt.data.splits.splitters import Holdout

RNG = np.random.default_rng(0)
Y = np.arange(200) % 2
X = RNG.integers(0, 200, (200, 3, 4, 5), np.uint8) + np.uint8(30) * (Y == 1)[:, None, None, None]


def test_they_are_held_and_hashed_without_a_copy():
    large = RNG.integers(0, 255, (200, 3, 150, 150), np.uint8).transpose(0, 2, 3, 1)
    table_from_arrays(X, Y)
    tracemalloc.start()
    table = table_from_arrays(large, Y)
    before, peak = table.fingerprint, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.features is large and peak < large.nbytes / 4
    large[-1, -1, -1, -1] += 1
    assert table_from_arrays(large, Y).fingerprint != before


def test_copies_stay_on_one_side():
    table = table_from_arrays(np.concatenate([X, X]), np.tile(Y, 2))
    split = Holdout()(table, 0)
    assert not set(split.train % 200) & set(split.test % 200)


def test_a_method_that_needs_columns_gets_them_flattened(tmp_path):
    aucopt.compare((X, Y), ["logistic"], seeds=[0], folder=tmp_path, histogram=False)
    flat = aucopt.compare((X.reshape(200, -1), Y), ["logistic"], seeds=[0]).model()
    assert aucopt.load_study(tmp_path).model().decision_function(X) == pytest.approx(
        flat.decision_function(X.reshape(200, -1))
    )


def test_bad_images_are_named():
    spoilt = X.astype(float)
    with pytest.raises(InputError, match="float64, and the test X uint8"):
        table_from_arrays(spoilt, Y, (X, Y))
    spoilt[7, 0, 0, 0] = np.nan
    with pytest.raises(InputError, match=r"X\[7\] holds NaN"):
        table_from_arrays(spoilt, Y)
    with pytest.raises(InputError, match="are for columns"):
        aucopt.compare((X, Y), ["logistic_splines"], seeds=[0])


def test_an_existing_score_may_be_an_array():
    study = aucopt.compare((X, Y), [], scores=X[:, 0, 0, 0] / 1.0)
    assert study.summary().test_auc[0] == pytest.approx(aucopt.roc_auc(Y, X[:, 0, 0, 0]))
