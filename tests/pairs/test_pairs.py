import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from aucopt.pairs.pairs import Pairs

ROW = st.tuples(st.integers(0, 3), st.booleans(), st.integers(0, 2), st.sampled_from([0, 1, 2.5]))


@given(st.lists(ROW, min_size=1, max_size=9), st.booleans())
def test_the_sides_are_the_rows_of_some_pair(rows, grouped):
    rank, leads, within, weights = map(np.array, zip(*rows, strict=True))
    counts = (rank[:, None] > rank) & leads[:, None] & (np.outer(weights, weights) > 0)
    if grouped:
        counts &= within[:, None] == within
    higher, lower = Pairs(rank, leads, within if grouped else None, weights).sides()
    assert list(higher) == list(counts.any(axis=1))
    assert list(lower) == list(counts.any(axis=0))


def test_rows_without_weight_make_no_pair():
    assert not Pairs(np.array([0, 1]), weights=np.array([1.0, 0])).exist
