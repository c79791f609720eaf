import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from aucopt.core.linear import linear_scores
from aucopt.core.ordering import sort_with_order


def assert_sorts(values):
    ordered, order = sort_with_order(values)
    assert np.array_equal(ordered, np.sort(values))
    assert np.array_equal(values[order], ordered)
    assert sorted(order) == list(range(len(values)))


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=300))
def test_any_finite_values(values):
    assert_sorts(np.array(values, float))


def test_values_that_differ_only_in_their_last_bits():
    assert_sorts(1 + np.random.default_rng(0).permutation(5000) * 2.0**-52)


def test_equal_rows_get_equal_scores():
    rng = np.random.default_rng(0)
    assert np.ptp(linear_scores(np.tile(rng.normal(size=37), (1003, 1)), rng.normal(size=37))) == 0


def test_single_precision_values():
    ordered, order = sort_with_order(np.array([3, 1, 2, 0], np.float32))
    assert (ordered.tolist(), order.tolist()) == ([0, 1, 2, 3], [3, 1, 2, 0])
