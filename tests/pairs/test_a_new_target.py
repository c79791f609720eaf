"""A target that aucopt does not know, with a column of scores for each of its contrasts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import roc_auc_score

import aucopt
from aucopt.config import defaults
from aucopt.pairs.pairs import Pairs
from aucopt.pairs.target import BinaryTarget, Contrast, Target
from aucopt.records.store import open_run


@dataclass(frozen=True, eq=False)
class ThreeClasses(Target):
    codes: np.ndarray
    type, has_classes, stored_as = "three", True, {"codes": ("label", int)}
    terms = BinaryTarget.terms._replace(name="three classes", counted=None)
    n_scores = 3

    @property
    def strata(self):
        return self.codes

    def pairs(self, weights=None):
        return Pairs(self.codes, None, None, weights)

    def contrasts(self, weights=None):
        each = (BinaryTarget(self.codes == k).pairs(weights) for k in range(3))
        return [Contrast(pairs, k, 1 / 3) for k, pairs in enumerate(each)]


def test_it_is_fitted_measured_stored_and_opened(tmp_path, monkeypatch):
    monkeypatch.setitem(defaults._file("comparisons"), "three", ["logistic_unpenalised", "svm"])
    X, y = load_iris(return_X_y=True)
    frame = pd.DataFrame(X[:, :2], columns=["length", "width"])
    table = aucopt.Table(
        frame, ThreeClasses(y), np.arange(150), ("0", "2"), pair_columns={"target": "y"}
    )
    methods = ["svm", {"name": "logistic", "C": 1}]
    aucopt.compare(table, methods, seeds=[0], folder=tmp_path, histogram=False, progress=False)
    summary = aucopt.load_study(tmp_path).summary().set_index("objective")
    for folder in tmp_path.glob("runs/*"):
        run = open_run(folder)
        test, row = run.scores()["test"], summary.loc[run.record.objective]
        assert isinstance(test.target, ThreeClasses)
        assert row.test_auc == pytest.approx(roc_auc_score(np.eye(3)[y[test.rows]], test.scores))
        assert row.test_low < row.test_auc < row.test_high
        scores = aucopt.load_model(folder).decision_function(frame)
        assert scores[test.rows] == pytest.approx(test.scores, abs=1e-12)
    assert len(summary) == 2
