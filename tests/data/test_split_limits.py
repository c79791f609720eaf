"""Splits of the smallest tables, and at their cut-offs."""

import numpy as np
import pandas as pd
import pytest

from aucopt import Table
from aucopt.data.splits.splitters import AllTest, ByGroup, ByTime, Holdout, KFold, Reference
from aucopt.pairs.relations import Relations
from aucopt.pairs.target import BinaryTarget


def table(labels, **roles):
    y = np.array(labels, bool)
    roles = {k: np.array(v) if isinstance(v, list | range) else v for k, v in roles.items()}
    related = {k: roles.pop(k) for k in list(roles) if k in Relations.__dataclass_fields__}
    features, rows = pd.DataFrame(index=range(len(y))), np.arange(len(y))
    relations = Relations(**related)
    return Table(features, BinaryTarget(y), rows, ("0", "1"), relations=relations, **roles)


@pytest.mark.parametrize("size", [0.01, 0.99])
def test_each_side_keeps_a_row_of_each_class_and_a_group(size):
    assert len(Holdout(size)(table([0, 0, 1, 1]), 0).test) == 2
    assert len(ByGroup(size)(table([0, 1, 0, 1], groups=[0, 0, 1, 1]), 0).test) == 2


def test_groups_are_drawn_until_both_sides_have_pairs():
    rows = table([1, 0, 1, 0] + [0] * 8, groups=[0, 0, 1, 1, *range(2, 10)])
    assert all(rows.positive[ByGroup(0.5)(rows, seed).test].sum() == 1 for seed in range(8))


@pytest.mark.parametrize(
    ("splitter", "rows", "message"),
    [
        (Holdout(), table([1, 1, 1, 0]), "Too few negative rows"),
        (ByGroup(), table([0, 0, 1, 1], groups=[0] * 4), "two or more groups"),
        (ByGroup(), table([0, 0, 1, 1]), "two or more groups"),
        (ByTime(), table([0, 0, 1, 1]), "two or more times"),
        (ByTime(), table([0, 0, 1, 1], times=[3.0] * 4), "two or more times"),
        (ByTime(at=0), table([0, 1, 0, 1], times=[0.0, 0, 1, 1]), "leaves one side empty"),
        (KFold(2, 2), table([0, 0, 1, 1]), "below split.n_splits"),
        (KFold(3), table([0, 1] * 3, groups=[0, 0, 0, 1, 1, 1]), "too few groups"),
        (Holdout(positive_share=1.5), table([0, 0, 1, 1]), "below 1"),
    ],
)
def test_what_cannot_be_split(splitter, rows, message):
    with pytest.raises(ValueError, match=message):
        splitter(rows, 0)


def test_fixed_test_rows():
    assert list(Reference()(table([0, 1] * 10), 0).test) == [7, 8, 9, 17, 18, 19]
    assert list(AllTest()(table([0, 1] * 2, is_test=[False, False, True, True]), 0).test) == [2, 3]
    scored = table([0, 1] * 5, scores={"s": np.where(np.arange(10) == 7, np.nan, 1)})
    split = Reference()(scored, 0)
    assert (list(split.test), list(split.untested)) == ([8, 9], [7])


def test_a_cut_off_is_read_on_each_rows_own_clock():
    assert list(ByTime(at=1)(table([0, 1, 0, 1], times=[0.0, 0, 1, 1]), 0).test) == [2, 3]
    day = 86400.0
    rows = table(
        [0, 1, 0, 1, 0],
        times=[0, 0, day - 60, day, day],
        dated=True,
        utc_offsets=np.full(5, 3600.0),
    )
    assert list(ByTime(at="1970-01-02")(rows, 0).test) == [2, 3, 4]
    assert list(ByTime(at="1970-01-02T00:00Z")(rows, 0).test) == [3, 4]


def test_folds_of_few_rows_or_groups():
    few = table([0, 0, 0, 1, 1])
    assert len(few.relations.folds(few.target, None, 3, 0)) == 2
    rows = table([0, 1, 0, 0, 1, 1], groups=[0, 0, 1, 1, 2, 2])
    for seed in range(6):
        folds = rows.relations.random_folds(rows.target, 3, seed)
        assert [len(fold.test) for fold in folds] == [2, 2, 2]


def test_a_tiny_test_share_takes_one_row_of_each_class():
    assert len(Holdout(0.01)(table([0, 1] * 9), 0).test) == 2
    with pytest.raises(ValueError, match="below 1"):
        Holdout(1.5)
