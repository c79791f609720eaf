from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from brute_pairs import TABLES, drawn_table, pair_shares, pair_weights
from hypothesis import given

import aucopt
from experiments.simulations import concordance_coverage

pytestmark = pytest.mark.filterwarnings("ignore:One side of the pairs", "ignore:The scores order")
FOLDER = Path(__file__).parents[1] / "fixtures/concordance"
ROWS, VALUES = (pd.read_csv(FOLDER / f"concordance{end}.csv") for end in ("", "_values"))


def brute(y, scores, **options):
    return (pair_shares(y, **options) * (np.sign(scores[:, None] - scores) + 1) / 2).sum()


@pytest.mark.parametrize(
    "expected", list(VALUES.itertuples()), ids=lambda r: f"{r.target}-{r.mode}"
)
def test_it_agrees_with_r(expected):
    options = {"event": ROWS.event} if expected.target == "time" else {}
    if expected.mode in ("within", "cluster"):
        options[expected.mode] = ROWS.unit
    elif expected.mode != "plain":
        options["sample_weight"] = ROWS.weight
    y = ROWS[expected.target]
    found = aucopt.concordance(y, ROWS.a, average="pairs", **options)
    test = aucopt.concordance_test(y, ROWS.a, ROWS.b, average="pairs", **options)
    assert (found.concordant, found.discordant, found.tied, found.value) == pytest.approx(
        (expected.concordant, expected.discordant, expected.tied, expected.a), rel=1e-9
    )
    assert test.difference == pytest.approx(expected.a - expected.b, abs=1e-9)
    errors = np.sqrt([found.variance, test.variance])
    assert errors == pytest.approx([expected.error_a, expected.error_difference], rel=0.02)
    for average in ("rows", "groups") if expected.mode == "within" else ():
        value = aucopt.concordance(y, ROWS.a, average=average, **options).value
        assert value == pytest.approx(getattr(expected, f"a_by_{average}"), abs=1e-9)


@given(TABLES)
def test_it_is_the_brute_force_count(table):
    y, scores, options = table
    if pair_shares(y, **options) is None:
        with pytest.raises(ValueError, match="no comparable pair"):
            aucopt.concordance(y, scores, **options)
        return
    found = aucopt.concordance(y, scores, **options)
    pairs = pair_weights(y, options["event"], options["within"], options["sample_weight"])
    sign = np.sign(scores[:, None] - scores)
    assert found.value == pytest.approx(brute(y, scores, **options), abs=1e-12)
    assert (found.concordant, found.tied, found.discordant) == pytest.approx(
        [pairs[sign == side].sum() for side in (1, 0, -1)], abs=1e-7
    )


@pytest.mark.parametrize("average", ["rows", "pairs", "groups"])
@pytest.mark.parametrize("clustered", [False, True])
def test_in_few_groups_the_variance_is_the_sum_of_squared_derivatives(average, clustered):
    y, scores, options = drawn_table(1, 60, 9, 0.7, 3, False, average)
    weights = options["sample_weight"] = np.random.default_rng(0).uniform(0.5, 2, 60)
    unit = np.arange(60) % 20 if clustered else np.arange(60)

    def nudged(k, step):
        return brute(y, scores, **options | {"sample_weight": weights * (1 + step * (unit == k))})

    slopes = np.array([(nudged(k, 1e-5) - nudged(k, -1e-5)) / 2e-5 for k in set(unit)])
    found = aucopt.concordance(y, scores, cluster=unit if clustered else None, **options)
    assert found.variance == pytest.approx(
        slopes @ slopes * len(slopes) / (len(slopes) - 1), rel=1e-6
    )


def test_two_classes_give_the_auc_and_any_spelling_the_same():
    assert aucopt.concordance(ROWS.binary, ROWS.a).value == pytest.approx(
        aucopt.roc_auc(ROWS.binary, ROWS.a)
    )
    words = pd.Categorical.from_codes(ROWS.grade, list("zyxwv"), ordered=True)
    expected = aucopt.concordance(ROWS.grade, ROWS.a, within=ROWS.unit)
    for y in (words, pd.Series(words), ROWS.grade.astype("Int64"), ROWS.grade + 2**60):
        found = aucopt.concordance(y, ROWS.a, within="u" + ROWS.unit.astype(str))
        assert (found.value, found.variance) == pytest.approx((expected.value, expected.variance))
    found = aucopt.concordance([0, 1, 1, 1, 0], [0, 1, 2, 3, 4], within=[5, 5, 9, 9, 7])
    assert (found.value, found.groups, found.groups_left_out) == (1, 1, 2)


@pytest.mark.parametrize("function", ["concordance", "pairwise_loss", "ranker"])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [1, 1, 1], "within": [0, 0, 0]}, "no comparable pair"),
        ({"event": [0, 0, 0]}, "no comparable pair"),
        ({"within": ["a", "b", "c"]}, "no comparable pair"),
        ({"y": [1, np.nan, 3]}, "NaN"),
        ({"y": [1, np.inf, 3]}, "infinity"),
        ({"scores": [1, np.inf, 3]}, "infinity"),
        ({"y": [-1, 2, 3], "event": [1, 1, 0]}, "cannot be negative"),
        ({"event": [0, 1, 2]}, "event must be 1 or True"),
        ({"event": [1, 2, 2]}, "status == 2"),
        ({"within": ["a", None, "a"]}, "within has missing values"),
        ({"within": [0, 0]}, "for each of 3 rows"),
        ({"scores": [1, 2]}, "each of 3|inconsistent"),
        ({"y": ["poor", "fair", "good"]}, "words with no order"),
        ({"y": pd.Categorical(["poor", "fair", "good"])}, "words with no order"),
        ({"average": "mean"}, "average must be one of"),
    ],
)
def test_bad_input(function, change, message):
    given = {"y": [1, 2, 3], "scores": [0.1, 0.3, 0.2]} | change
    with pytest.raises(ValueError, match=message):
        if function == "ranker":
            ranker = aucopt.ConcordanceRanker(average=given.pop("average", "rows"))
            ranker.fit(np.c_[given.pop("scores")], **given)
        else:
            getattr(aucopt, function)(
                **given, **({} if function == "concordance" else {"loss": "hinge"})
            )


@pytest.mark.slow
@pytest.mark.parametrize("design", concordance_coverage.DESIGNS)
def test_the_interval_covers_and_the_test_keeps_its_rate(design):
    found = [concordance_coverage.rates(kind, design, 200) for kind in concordance_coverage.KINDS]
    coverage, alarms = np.mean(found, axis=0)
    assert 0.91 < coverage < 0.98
    assert 0.02 < alarms < 0.085
