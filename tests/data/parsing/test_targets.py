"""Ordered targets, event columns and groups, as people keep them."""

import numpy as np
import pandas as pd
import pytest
from brute_pairs import pair_weights
from other_pairs import GRADES, KINDS, made_up, plain_target, table_of

from aucopt import table_from_frame
from aucopt.core.errors import InputError
from aucopt.data.datasets.files import load_file
from aucopt.data.features.learning import Features
from aucopt.data.splits.splitters import Holdout, KFold


def small(**columns):
    return pd.DataFrame({"x": [0.5, 0.1, 0.7, 0.2], "t": [3, 1, 4, 2]} | columns)


@pytest.mark.parametrize(
    ("cells", "positive"),
    [
        ([1, 0, 1, 0], None),
        ([1.0, 0.0, 1.0, 0.0], None),
        (["TRUE", "false", "True", "FALSE"], None),
        ([2, 1, 2, 1], 2),
        ([0, 1, 0, 1], 0),
        (["Dead", "alive", "dead ", "alive"], "dead"),
        (["default", "open", "default", "prepaid"], "default"),
    ],
)
def test_events(cells, positive, tmp_path):
    small(e=cells).to_csv(tmp_path / "t.csv", index=False)
    options = {"event": "e", "positive": positive}
    for table in (
        table_from_frame(small(e=cells), "t", **options),
        load_file(str(tmp_path / "t.csv"), "t", **options),
    ):
        assert table.target.event.tolist() == [True, False, True, False]
        assert table.target.times.tolist() == [3, 1, 4, 2]
        assert list(table.features) == ["x"]


@pytest.mark.parametrize(
    ("cells", "ordered", "expected"),
    [
        (["Good", "poor ", "fair", None], GRADES, [2, 0, 1]),
        (["NA", "mild", "?", "NA"], ["NA", "mild"], [0, 1, 0]),
        (["a", "A", "a", "A"], ["A", "a"], [1, 0, 1, 0]),
        ([1.5, 3.0, 2.0, 3.0], [3, 2, "1.50"], [2, 0, 1, 0]),
        (pd.Categorical(["b", "a", "c", "a"], ["c", "b", "a"], ordered=True), True, [1, 2, 0, 2]),
        (["1.5", "-2", "", "0"], True, [1.5, -2, 0]),
    ],
)
def test_grades(cells, ordered, expected):
    assert table_from_frame(small(g=cells), "g", ordered=ordered).values.tolist() == expected


def test_rows_with_no_time_or_no_event_are_left_out_and_counted():
    frame = pd.DataFrame({"x": range(5), "t": [1, None, 3, 4, 5], "e": [1, 0, None, 0, 1]})
    table = table_from_frame(frame, "t", event="e")
    assert (table.rows.tolist(), table.positive.tolist()) == ([0, 3, 4], [True, False, True])
    assert sum("Left out 1 row" in note for note in table.notes) == 2


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {}, "set ordered.*with event"),
        ({"e": [1, 2, 1, 2]}, {"event": "e"}, "which value of 'e' means that the event"),
        ({"e": [1, -1, 1, 1]}, {"event": "e"}, "which value of 'e'"),
        ({"Censored": [1, 0, 1, 0]}, {"event": "Censored"}, "which value of 'Censored'"),
        ({"e": [0, 0, 0, 0]}, {"event": "e"}, "no event to learn from"),
        ({"e": list("abab")}, {"event": "e", "positive": "c"}, "event column 'e' never holds 'c'"),
        ({"e": [0, 0, 1, 0]}, {"event": "e"}, "no pair to compare"),
        ({"e": [1] * 4, "t": [1, -2, 3, 4]}, {"event": "e"}, "row 2.*cannot be negative"),
        ({"e": [1] * 4}, {"event": "e", "ordered": True}, "without ordered"),
        ({}, {"event": "t"}, "must all differ"),
        ({}, {"ordered": True, "positive": 1}, "no positive class"),
        ({"t": [*GRADES, "great"]}, {"ordered": GRADES}, "holds 'great', which ordered does not"),
        ({"t": [*GRADES, "good"]}, {"ordered": True}, "grades are listed in ordered"),
        ({"t": [*GRADES, "good"]}, {"ordered": [*GRADES, "poor"]}, "each grade once"),
        ({}, {"ordered": "poor,fair"}, "a list of the grades"),
        ({"t": [2] * 4}, {"ordered": True}, "two different values"),
        ({"u": list("abcd")}, {"ordered": True, "within": "u"}, "no two rows of one 'u'"),
        ({"u": ["a", "a", None, "a"]}, {"ordered": True, "within": "u"}, "row 3.*needs a group"),
    ],
)
def test_nothing_is_guessed(columns, options, message):
    with pytest.raises(InputError, match=message):
        table_from_frame(small(**columns), "t", **options)


@pytest.mark.parametrize("kind", KINDS)
def test_the_count_of_pairs_the_leak_warning_and_top_k(kind):
    frame = table_of(kind, made_up(n_users=120))
    y, event, within = plain_target(kind, frame)
    leak = -y + 0.5 * event if event is not None else y
    if within is not None:  # It gives nothing away across the groups.
        leak = leak + 1000 * pd.factorize(within)[0]
    table = table_from_frame(frame.assign(leak=leak), **KINDS[kind])
    pairs, facts = pair_weights(y, event, within), table.summary()["pairs"]
    assert facts["count"] == pairs.sum()
    if within is not None:
        assert facts["groups_left_out"] == len({*within} - {*within[pairs.any(axis=1)]}) > 0
    (warning,) = table.warnings
    assert f"'leak' alone has a {table.target.kind.title} of 1.000" in warning
    assert Features(k=2).fit(table, np.arange(480)).feature_names() == ["leak", "a"]


def test_a_category_that_gives_the_grade_away():
    frame = table_of("ordered")
    table = table_from_frame(frame.assign(code=frame["grade"].str[:1]), **KINDS["ordered"])
    assert ["'code' alone has a concordance of 1.000" in text for text in table.warnings] == [True]


def test_splits_are_stratified_by_quantile_by_event_and_inside_few_groups():
    frame = made_up(1000, n_users=4).assign(amount=np.arange(1000.0))
    for kind, strata in (
        ("ordered within", [frame["amount"] // 200, frame["user"]]),
        ("censored", frame["ended"]),
    ):
        table = table_from_frame(table_of(kind, frame), **KINDS[kind])
        for splitter in (Holdout(0.2), KFold()):
            tested = pd.Series(np.isin(np.arange(1000), splitter(table, 3).test)).groupby(strata)
            assert (tested.sum() - 0.2 * tested.size()).abs().max() < 1
        assert any("split inside them" in note for note in table.notes) == ("within" in kind)


def test_groups_of_both_kinds_stay_whole_and_those_with_no_pair_are_shared_out():
    frame = table_of("within", made_up(1200, n_users=300))
    number = frame["user"].str[1:].astype(int)
    table = table_from_frame(frame.assign(home=number // 3), group="home", **KINDS["within"])
    folds = [KFold(fold=k)(table, 0) for k in range(5)]
    assert all(not {*number[f.train] // 3} & {*number[f.test] // 3} for f in folds)
    table = table_from_frame(frame, **KINDS["within"])
    assert max(len(KFold(fold=k)(table, 0).test) for k in range(5)) < 280
    crossing = frame.assign(shop=np.arange(1200) % 50)
    table = table_from_frame(crossing, group="shop", **KINDS["within"])
    assert "may have rows on both sides" in table.notes[-1]
    assert table.groups.max() == 49
