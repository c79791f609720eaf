"""A label of −100 never counts as the lowest grade, unless it is one."""

import numpy as np
import pytest

from aucopt import boosting_metric, boosting_objective, pairwise_loss

SCORES = np.random.default_rng(0).normal(size=30)
Y = np.resize([0, 1, -100], 30)


@pytest.mark.parametrize("y", [Y, Y.astype("f4"), np.where(Y == 1, 0, Y), Y.tolist()])
def test_it_is_refused(y):
    for use in (
        lambda: pairwise_loss(y, SCORES, "logistic"),
        lambda: boosting_objective()(y, SCORES),
        lambda: boosting_metric()(y, SCORES),
    ):
        with pytest.raises(ValueError, match="label is unknown"):
            use()


def test_boosting_takes_it_in_a_row_of_no_weight():
    gradient, _ = boosting_objective()(Y, SCORES, (Y >= 0).astype(float))
    assert not gradient[Y < 0].any()
    assert (gradient[Y == 1] < 0).all()


def test_it_may_have_no_weight_or_be_a_real_value():
    margins = SCORES[Y == 1, None] - SCORES[Y == 0]
    found = pairwise_loss(Y, SCORES, "logistic", Y >= 0)
    assert found.value == pytest.approx(np.logaddexp(0, -margins).mean())
    amounts = np.where(Y == 0, -70, Y)
    low, high = (pairwise_loss(y, SCORES, "logistic").value for y in (amounts, amounts + 200))
    assert low == high
    assert boosting_metric(censored=True)([2.0, -100.0, 5.0], [0.9, 0.1, 0.5]) == 1
