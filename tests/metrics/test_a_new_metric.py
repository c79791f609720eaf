"""A new metric with an option is one file and one config."""

import shutil

import numpy as np
import pytest

import aucopt
from aucopt.config import defaults

SOURCE = """
from dataclasses import dataclass

import numpy as np

import aucopt


@dataclass(frozen=True)
class Hits(aucopt.Metric):
    k: int
    name = "hits"

    @property
    def key(self):
        return f"hits@{self.k}"

    def __call__(self, target, scores, weights):
        return target.positive[np.argsort(-scores)[: self.k]].mean()
"""


@pytest.fixture
def hits(tmp_path, monkeypatch):
    conf = shutil.copytree(defaults.CONF, tmp_path / "conf")
    (tmp_path / "hits_metric.py").write_text(SOURCE)
    (conf / "metric/hits.yaml").write_text("_target_: hits_metric.Hits\nk: 10\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(defaults, "CONF", conf)
    defaults.options.cache_clear()
    yield
    defaults.options.cache_clear()


def test_its_option_reaches_runs_records_reports_and_python(hits, cli, records):
    words = ["haberman", "objective=logistic", "seed=0,1", "metric=hits", "metric.k=7"]
    assert cli("compare", *words, command="aucopt").code == 0
    study = aucopt.load_study("results/haberman")

    def by_hand(k):
        splits = study.scores(part="test").groupby("seed")
        return np.mean([rows.nlargest(k, "score").label.mean() for _, rows in splits])

    assert len({by_hand(k) for k in (7, 10, 20)}) == 3
    stored = [record["measures"]["test"]["hits@7"] for record in records("haberman")]
    assert np.mean(stored) == study.summary().test_metric[0] == pytest.approx(by_hand(7))
    wider = study.judged_by({"name": "hits", "k": 20})
    assert wider.summary().test_metric[0] == pytest.approx(by_hand(20))
    assert f"{by_hand(20):.4f}" in cli("results/haberman", "--k", "20", command="report").out
    by_name = aucopt.compare("haberman", ["logistic"], seeds=[0, 1], metric="hits", progress=False)
    assert by_name.summary().test_metric[0] == pytest.approx(by_hand(10))
