"""The decisions inside a run, each at its limit."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.naive_bayes import GaussianNB
from sklearn.random_projection import GaussianRandomProjection
from sklearn.tree import ExtraTreeClassifier

import aucopt
from aucopt.data.features.learning import Features
from aucopt.running.existing_scores import own_probabilities
from aucopt.running.held_out import can_overfit
from aucopt.statistics.bands import shift_in_words

rng = np.random.default_rng(0)
FRAME = pd.DataFrame(rng.normal(size=(100, 3)), columns=list("abc"))
FRAME["y"] = FRAME.a + rng.normal(size=100) > 0


def study(methods, frame=FRAME, **options):
    return aucopt.compare(
        frame, methods, **{"target": "y", "seeds": [0], "progress": False} | options
    )


def record(*arguments, **options):
    return study(*arguments, **options)._results.runs[0].record


@pytest.mark.parametrize(
    ("features", "family", "units", "expected"),
    [
        ({}, "linear", 100, False),
        ({}, "linear", 99, True),
        ({}, None, 999, True),
        *(({key: 5}, "linear", 999, True) for key in ("n_knots", "n_bins", "n_components", "k")),
    ],
)
def test_what_can_overfit(features, family, units, expected):
    trainer = SimpleNamespace(
        features=Features(**features), table=SimpleNamespace(units_among=lambda _: units)
    )
    scorer = SimpleNamespace(adapter=SimpleNamespace(family=family), coef=[1, 2])
    assert can_overfit(trainer, scorer, None) == expected


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([0, 0.5, 1], [0, 0.5, 1]),
        ([-1, -0.5, 0], [0, 0.5, 1]),
        ([0, 1], None),
        ([-1, 0], None),
        ([0.5, 1.5], None),
        ([-1.5, -0.5], None),
        ([-0.5, 0.5], None),
    ],
)
def test_which_scores_are_probabilities(scores, expected):
    read = own_probabilities(np.array(scores, float))
    assert (read and list(read(np.array(scores)))) == expected


def test_probabilities_are_calibrated_as_log_odds():
    model = study([GaussianNB()]).model()
    own = model.decision_function(FRAME)
    assert model.predict_proba(FRAME)[:, 1] == pytest.approx(own, abs=0.15)
    assert np.ptp(special.logit(model.probability(np.array([0.01, 0.99])))) > 5


def test_a_fit_is_shared_between_seeds_only_if_nothing_in_it_is_random():
    def distinct(method, **options):
        return (
            study([method], split="reference", seeds=range(3), **options).runs().train_auc.nunique()
        )

    assert distinct("logistic") == 1
    assert distinct("logistic", features=GaussianRandomProjection(1)) == 3
    assert distinct(ExtraTreeClassifier(max_depth=2)) == 3
    assert distinct(ExtraTreeClassifier(max_depth=2, random_state=5)) == 1
    tuned = study(["logistic"], split="reference", seeds=range(2), tune=True)._results.runs
    assert tuned[0].record.tuning.candidates != tuned[1].record.tuning.candidates


def test_tuning_notes_what_did_not_converge():
    found = record(
        ["pairwise_logistic"], tune=True, grids={"pairwise_logistic": {"max_iter": [1, 50]}}
    )
    assert [point["converged"] for point in found.tuning.candidates] == [False, True]


def test_what_a_record_holds():
    plain = record(["logistic"])
    assert (plain.test_interval.method, plain.stability, plain.review) == ("DeLong", None, None)
    assert list(plain.measures) == ["test"]
    assert record(["logistic"], review=True).review
    assert (
        record(["logistic"], FRAME.assign(w=2.0), weight="w").test_interval.method
        == "weighted jackknife"
    )
    assert (
        record(["logistic"], FRAME.assign(y=FRAME.a > FRAME.b / 3), keep="a").test_interval.high
        == 1
    )
    alone = study(["logistic", "svm"], split="none")
    assert "highest train AUC" in alone.finding
    assert alone.refit("logistic").origin["test_interval"] is None
    assert set(study(["logistic"], scores_rows="test").scores().part) == {"test"}


def test_the_cut_off_is_the_first_day_tested_on_its_own_clock():
    days = pd.date_range("2024-01-01", periods=100, tz="Asia/Tokyo")
    assert (
        record(["logistic"], FRAME.assign(t=days), time="t", split="time").split.cut_off
        == "2024-03-11"
    )
    assert (
        record(["logistic"], FRAME.assign(t=days), time="t", split="holdout").split.cut_off is None
    )


def test_a_stored_study_is_refitted_with_its_own_settings(tmp_path):
    fresh = aucopt.compare(
        "haberman",
        ["logistic"],
        seeds=range(2),
        tune=True,
        metric="partial_auc",
        folder=tmp_path,
        histogram=False,
        progress=False,
    )
    live, stored = fresh.refit(), aucopt.load_study(tmp_path).refit()
    assert (stored.coef, stored.origin["tuned"]) == (live.coef, live.origin["tuned"])
    interval = stored.origin["test_interval"]
    assert 0 < interval["low"] < stored.origin["test_auc"] < interval["high"] == 1


def test_segments_of_two_splits_and_of_few_groups():
    frame = FRAME.assign(s="all", g=np.arange(100) % 8)
    whole = study(
        ["logistic", "boosting"],
        frame,
        segment="s",
        drop="g",
        seeds=range(2),
        split={"test_size": 0.4},
    )
    cells, rows = whole.segments().set_index("objective"), whole.summary().set_index("objective")
    assert list(cells.loc["boosting", ["difference", "low"]]) == pytest.approx(
        list(rows.loc["boosting", ["difference", "low"]])
    )
    assert cells.verdict["logistic"] == "baseline"
    few = study(["logistic", "svm"], frame, segment="s", group="g", seeds=range(3)).segments()
    assert few.test_low.isna().all()


def test_the_words_for_a_shift():
    assert [*map(shift_in_words, (0.099, 0.1, 0.249, 0.25))] == [
        "stable",
        "some shift",
        "some shift",
        "large shift",
    ]
