import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import aucopt
from aucopt.core import ordering
from aucopt.core.bucket_sort import bucket_sort
from aucopt.core.linear import linear_scores
from aucopt.core.ordering import sort_with_order

DRAWS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "heavy tails": lambda rng, n: rng.standard_cauchy(n) ** 3,
    "saturated": lambda rng, n: 1 / (1 + np.exp(30 * rng.normal(size=n))),
    "ties": lambda rng, n: rng.normal(size=n).round(1),
    "equal": lambda rng, n: np.ones(n),
    "last bits": lambda rng, n: 1 + rng.permutation(n) * 2.0**-52,
    "falling": lambda rng, n: -np.arange(n, dtype=float),
    "any bits": lambda rng, n: rng.integers(2**64, size=n, dtype=np.uint64).view(float),
    "nested clusters": lambda rng, n: 1 + 2.0 ** -rng.uniform(0, 52, n),
    "unlike its sample": lambda rng, n: rng.normal(size=n) * (np.arange(n) % 31 > 0),
}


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


def assert_buckets_sort(values):
    expected = np.sort(values)
    bucket_sort(values)
    assert np.array_equal(values, expected, equal_nan=True)


@given(st.lists(st.floats(), max_size=100), st.sampled_from([1, 40]))
def test_buckets_sort_any_floats(values, copies):
    assert_buckets_sort(np.array(values * copies, float))


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize("size", [4096, 50_001])
def test_buckets_sort_any_distribution(draw, size):
    assert_buckets_sort(DRAWS[draw](np.random.default_rng(0), size))


@pytest.mark.parametrize("draw", ["normal", "saturated", "ties", "last bits"])
def test_results_do_not_depend_on_the_sort(draw, monkeypatch):
    rng = np.random.default_rng(0)
    scores, y, weights = DRAWS[draw](rng, 12_000), rng.random(12_000) < 0.4, rng.random(12_000)
    sizes = []

    def results(is_slow):
        monkeypatch.setattr(ordering, "numpy_sorts_slowly", lambda: is_slow)
        return [
            sort_with_order(scores)[1].tolist(),
            aucopt.roc_auc(y, scores),
            aucopt.roc_auc(y, scores, sample_weight=weights),
            aucopt.concordance(y, scores, within=np.arange(len(y)) % 50).value,
            aucopt.pairwise_loss(y, scores, "squared_hinge", weights).gradient.tolist(),
        ]

    def counted(values):
        sizes.append(len(values))
        bucket_sort(values)

    monkeypatch.setattr(ordering, "bucket_sort", counted)
    assert results(False) == results(True)
    assert len(sizes) >= 7
    scores[5] = -np.nan
    with pytest.raises(ValueError, match="NaN or infinity"):
        aucopt.roc_auc(y, scores)


@pytest.mark.parametrize(
    ("processor", "found", "is_slow"),
    [
        ("znver4", "X86_V4", True),
        ("znver3", "AVX512_SKX", True),
        ("znver4", "X86_V3", False),
        ("znver5", "X86_V4", False),
        ("sapphirerapids", "X86_V4", False),
    ],
)
def test_only_zen_4_with_avx512_takes_the_buckets(processor, found, is_slow, monkeypatch):
    monkeypatch.setattr(ordering, "get_host_cpu_name", lambda: processor)
    monkeypatch.setattr(np, "show_config", lambda mode: {"SIMD Extensions": {"found": [found]}})
    assert ordering.numpy_sorts_slowly.__wrapped__() == is_slow
