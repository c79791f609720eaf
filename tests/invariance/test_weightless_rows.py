"""Rows of weight 0 form no pair, and a class that has only such rows is absent."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import aucopt
from aucopt.core.errors import InputError
from aucopt.estimators.adapters.scikit_learn import Logistic
from aucopt.metrics.many import many_target
from aucopt.metrics.scored import Scores
from aucopt.pairs.target import BinaryTarget


def test_scored_rows_have_no_pair_if_their_positives_weigh_nothing():
    target, rows = BinaryTarget(np.arange(4) < 2), np.arange(4)
    assert Scores(rows, target, rows / 4, np.array([0.0, 1, 1, 1]), None).has_pairs
    assert not Scores(rows, target, rows / 4, np.array([0.0, 0, 1, 1]), None).has_pairs


def test_a_table_is_refused_if_only_weightless_rows_differ_in_their_target():
    grade = np.tile([0, 0, 1, 2], 30)
    frame = pd.DataFrame({"a": np.sin(range(120)), "grade": grade, "weight": 1.0 * (grade == 0)})
    with pytest.raises(InputError, match="has no pair to compare"):
        aucopt.compare(frame, ["ridge"], target="grade", ordered=True, weight="weight")


def test_a_weightless_class_does_not_weaken_the_matched_penalty():
    y = np.repeat([0, 1, 2, 3], 10)
    adapter = Logistic(LogisticRegression())
    adapter.match_penalty(0.1, many_target(y, 4)[0], 1.0 * (y < 3))
    share = 1 / 3
    assert pytest.approx(1 / (2 * 0.1 * 30 * share * (1 - share))) == adapter.estimator.C
