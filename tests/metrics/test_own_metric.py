"""A user's metric is one class."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import aucopt


class SlowAuc(aucopt.Metric):
    title = "slow AUC"

    def __call__(self, target, scores, weights):
        positive = target.positive
        return np.mean((np.sign(scores[positive, None] - scores[~positive]) + 1) / 2)


def test_it_tunes_tests_and_names_the_study(tmp_path):
    options = {"seeds": [0], "tune": True, "histogram": False, "progress": False}
    methods = ["logistic", "pairwise_squared"]
    own = aucopt.compare("haberman", methods, metric=SlowAuc(), folder=tmp_path, **options)
    usual = aucopt.compare("haberman", methods, **options)
    assert "test slow AUC" in own.finding
    ours, theirs = (s.summary().set_index("objective").loc[methods[1]] for s in (own, usual))
    scored = own.scores(methods[1], part="test")
    assert ours.test_metric == pytest.approx(roc_auc_score(scored.label, scored.score))
    assert ours.difference == pytest.approx(theirs.difference)
    assert ours.high - ours.low == pytest.approx(theirs.high - theirs.low, rel=0.25)
    assert aucopt.load_study(tmp_path, metric=SlowAuc()).finding == own.finding
    with pytest.warns(UserWarning, match="SlowAuc, is not at hand"):
        assert set(aucopt.load_study(tmp_path).summary().metric) == {"auc"}
