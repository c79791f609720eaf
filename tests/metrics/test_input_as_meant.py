"""Labels and scores mean what their names, order and values say."""

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import softmax
from sklearn.metrics import ndcg_score, roc_auc_score

import aucopt
from aucopt.core.errors import InputError

RNG = np.random.default_rng(0)
CODES = RNG.integers(3, size=300)
SCORES = softmax(RNG.normal(size=(300, 3)) + 1.5 * np.eye(3)[CODES], axis=1)
NAMES = np.array(["well", "ill", "dead"])
RIGHT = roc_auc_score(CODES, SCORES, multi_class="ovr")


@pytest.mark.filterwarnings("ignore:One side of the pairs")
@pytest.mark.parametrize("metric", ["precision_at_k", "ndcg"])
@pytest.mark.parametrize("nothing", [0, False, -1, 0.0])
def test_a_list_with_no_positive_row_scores_zero(metric, nothing):
    assert aucopt.interval(np.full(300, nothing), SCORES[:, 0], metric).value == 0


@pytest.mark.parametrize("spell", [str, "score_{}".format, "P({})".format, str.title])
@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame])
def test_columns_are_matched_to_classes_by_name(spell, library):
    scores = library({spell(name): SCORES[:, k] for k, name in enumerate(NAMES)})
    assert aucopt.roc_auc(NAMES[CODES], scores) == pytest.approx(RIGHT)
    turned = scores[list(scores.columns)[1:] + list(scores.columns)[:1]]
    assert aucopt.paired_test(NAMES[CODES], scores, turned, "auc").difference == 0


@pytest.mark.parametrize(
    ("classes", "columns"),
    [
        (["cat", "bat", "rat"], ["Cat_prob", "Bat_prob", "Rat_prob"]),
        (["sea lion", "Red-fox", "ant"], ["p_sea_lion", "p_red_fox", "p_ant"]),
        (["is_dog", "is_cat", "is_ant"], ["dog_pred", "cat_pred", "ant_pred"]),
        (["a", "A", "b"], ["P(a)", "P(A)", "P(b)"]),
        (["A-", "A+", "A"], ["A- score", "A+ score", "A score"]),
        ([12, 10, 11], ["p12", "p10", "p11"]),
        ([10, 2, 1], ["p10.0", "p02.0", "p01.0"]),
        # These names say nothing, so the columns are in the classes' sorted order.
        ([1, 2, 3], ["p0", "p1", "p2"]),
        ([-2, -1, 0], ["p0", "p1", "p2"]),
        ([1, 2, 3], [0, 1, 2]),
        (["a", "b", "p"], ["p_x", "p_y", "p_z"]),
    ],
)
def test_other_ways_to_name_a_column_for_its_class(classes, columns):
    y, scores = np.array(classes)[CODES], pd.DataFrame(SCORES, columns=columns)
    assert aucopt.roc_auc(y, scores) == pytest.approx(RIGHT)


@pytest.mark.parametrize(
    ("classes", "columns"),
    [
        (NAMES, ["well_prob", "ill_prob", "other_prob"]),
        (NAMES, ["probWell", "ill_prob", "P(dead)"]),
        (["tag2", "tag0", "tag1"], ["p0", "p1", "p2"]),
    ],
)
def test_unclear_names_of_columns_are_refused(classes, columns):
    y = pd.DataFrame(np.eye(3)[CODES], columns=np.roll(classes, int(classes is NAMES)))
    with pytest.raises(InputError, match="Name them alike"):
        aucopt.roc_auc(y, pd.DataFrame(SCORES, columns=columns))


def test_listed_classes_outrank_the_numbers_of_columns():
    scores = pd.DataFrame(SCORES).add_prefix("p")
    assert aucopt.roc_auc(2 - CODES, scores, labels=[2, 1, 0]) == pytest.approx(RIGHT)


def test_columns_are_matched_to_labels_by_name_and_keep_their_own_order():
    labels, order = pd.DataFrame(np.eye(3)[CODES], columns=NAMES), [2, 0, 1]
    scores = pd.DataFrame(SCORES, columns=NAMES).iloc[:, order]
    each = roc_auc_score(labels, SCORES, average=None)[order]
    assert aucopt.roc_auc(labels, scores, average=None) == pytest.approx(each)
    with pytest.raises(InputError, match="named for only some"):
        aucopt.roc_auc(labels, scores.rename(columns={"ill": "sick"}))


def test_an_ordered_category_keeps_its_order_as_a_label_and_as_a_score():
    state = pd.Series(pd.Categorical.from_codes(CODES, NAMES, ordered=True))
    assert aucopt.roc_auc(state, SCORES) == pytest.approx(RIGHT)
    y = SCORES[:, 2] > 0.4
    for score in (state, state.cat.rename_categories([3, 2, 1])):
        assert aucopt.roc_auc(y, score) == pytest.approx(roc_auc_score(y, CODES))


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_a_single_column_is_a_vector(form):
    y, scores = form(CODES[:, None] == 0), form(SCORES[:, :1])
    assert aucopt.roc_auc(y, scores) == pytest.approx(roc_auc_score(y, scores))


@pytest.mark.parametrize("n_longer", [0, 1, 20])
def test_a_few_rows_beyond_the_horizon_discard_no_control(n_longer):
    risk = np.random.default_rng(1).normal(size=600)
    month = np.ceil(20 * np.random.default_rng(2).exponential(np.exp(-risk)))
    followed = np.full(600, 12)
    followed[np.flatnonzero(month > 13)[:n_longer]] = 13
    metric, times = {"name": "auc_at", "horizon": 12}, np.minimum(month, followed)
    found = aucopt.interval(times, risk, metric, event=month <= followed)
    assert found.value == pytest.approx(roc_auc_score(month <= 12, risk))


@pytest.mark.parametrize("ordered", [True, [-1, 1, 7]])
def test_grades_that_are_numbers_are_the_gains_and_a_negative_one_has_none(ordered):
    grade, score = np.array([-1, 1, 7])[CODES], SCORES[:, 2]
    lines = {"objective": "a", "row": range(300), "label": grade, "score": score}
    lines = pd.DataFrame(lines).assign(within=np.arange(300) // 10)
    study = aucopt.compare_scores(lines, ordered=ordered, metric={"name": "ndcg", "k": 5})
    right = ndcg_score(grade.clip(0).reshape(-1, 10), score.reshape(-1, 10), k=5)
    assert study.summary().test_metric.item() == pytest.approx(right)


def test_exponential_gains_give_lightgbms_figure():
    X, groups = RNG.normal(size=(300, 4)) + CODES[:, None] / 3, [20] * 15
    start = RNG.normal(size=300)  # It breaks the ties of the trees' scores.
    rows, history = lightgbm.Dataset(X, CODES, group=groups, init_score=start), {}
    settings = {"objective": "lambdarank", "eval_at": [5], "verbose": -1, "num_leaves": 3}
    model = lightgbm.train(
        settings, rows, 20, valid_sets=[rows], callbacks=[lightgbm.record_evaluation(history)]
    )
    metric = {"name": "ndcg", "k": 5, "gain": "exponential"}
    found = aucopt.interval(CODES, start + model.predict(X), metric, within=np.arange(300) // 20)
    assert found.value == pytest.approx(history["training"]["ndcg@5"][-1])


@pytest.mark.filterwarnings("ignore:One side of the pairs")
def test_short_lists_of_only_positive_rows():
    lists = np.arange(300) // 5
    assert aucopt.interval(np.ones(300), SCORES[:, 0], "precision_at_k", within=lists).value == 0.5
