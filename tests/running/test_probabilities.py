"""Probabilities, stability and weights, each against a calculation of its own."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import brier_score_loss

import aucopt


def drawn(n, seed=0, intercept=0.0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 2)), columns=["a", "b"])
    return rng, frame.assign(bad=1 * (rng.random(n) < expit(frame["a"] + intercept)))


def study(frame, methods="logistic", **options):
    return aucopt.compare(
        frame, methods, **{"target": "bad", "seeds": [0], "progress": False, **options}
    )


@pytest.mark.parametrize("method", ["logistic", "pairwise_hinge", "pairwise_boosting"])
def test_a_drifting_column_leaves_the_mean_probability_right(method):
    rng, frame = drawn(20_000)
    frame = frame.assign(t=range(20_000), a=frame["a"] + np.linspace(-0.7, 0.7, 20_000))
    frame["bad"] = 1 * (rng.random(20_000) < expit(frame["a"] - 2))
    model = study(frame, [method], time="t", split="time", features="binned").refit()
    assert model.calibration["fitted_on"] == "held-out training folds"
    assert model.predict_proba(frame)[:, 1].mean() == pytest.approx(frame["bad"].mean(), rel=0.04)


@pytest.mark.parametrize("methods", ["logistic", []])
@pytest.mark.parametrize("turned", [False, True])
def test_an_existing_probability_is_judged_as_it_is(methods, turned):
    _, frame = drawn(2000)
    chance = expit(frame["a"] - 1)  # Too low, which a calibration would hide.
    options = {"decreasing": "pd"} if turned else {}
    found = study(
        frame.assign(pd=1 - chance if turned else chance), methods, scores="pd", **options
    )
    rows = found.scores("pd", part="test")["row"]
    brier = found.summary().set_index("objective").brier["pd"]
    assert brier == pytest.approx(brier_score_loss(frame["bad"][rows], chance[rows]), abs=1e-12)
    bands = found.bands("pd")
    assert bands["rows"] @ bands["predicted"] == pytest.approx(chance[rows].sum())


@pytest.mark.parametrize("n_jobs", [1, pytest.param(2, marks=pytest.mark.long)])
def test_review_changes_no_model(n_jobs, tmp_path):
    _, frame = drawn(600)
    options = {"tune": True, "grids": {"m": {"max_depth": [9, 30]}}, "n_jobs": n_jobs}
    plain, reviewed = (
        study(frame, {"m": RandomForestClassifier(10)}, review=review, folder=folder, **options)
        for review, folder in ((False, tmp_path), (True, None))
    )
    for model in (lambda s: s.model(), lambda s: s.refit()):
        assert model(plain).calibration == model(reviewed).calibration
        assert model(plain).calibration["fitted_on"] == "held-out training folds"


def test_a_probability_never_falls_against_a_direction():
    flat = 0
    for seed in range(8):
        rng, frame = drawn(400, seed)
        frame["bad"] = 1 * (rng.random(400) < 0.2)
        model = study(frame[["a", "bad"]], increasing="a", features="binned").model()
        chances = model.predict_proba(pd.DataFrame({"a": np.linspace(-2, 2, 9)}))[:, 1]
        assert np.diff(chances).min() >= -1e-15
        assert chances.mean() == pytest.approx(0.2, abs=0.08)
        flat += model.calibration["slope"] == 0
    assert flat


def test_gaps_in_an_existing_score_shift_no_other_methods_stability():
    rng, frame = drawn(3000)
    frame = frame.assign(old=frame["b"].mask(frame["a"] > 0.5), w=rng.random(3000))
    with_gaps, without = (
        study(rows, scores="old", weight="w").summary().set_index("objective").stability
        for rows in (frame, frame.fillna(0))
    )
    assert with_gaps["logistic"] == pytest.approx(without["logistic"], abs=1e-12)
    assert with_gaps["old"] < 0.05


def test_bins_see_past_a_spike():
    rng, frame = drawn(6000)
    frame["a"] = rng.integers(1, 120, 6000) * (rng.random(6000) < 0.09)
    frame["bad"] = 1 * (rng.random(6000) < expit(0.04 * frame["a"] - 3.5))
    new = pd.DataFrame({"a": [0, 119], "b": 0})
    chances = study(frame, features="binned").model().predict_proba(new)[:, 1]
    assert chances == pytest.approx(expit(0.04 * new["a"] - 3.5), rel=0.3)


@pytest.mark.parametrize(
    "method", ["lightgbm", "boosting", "pairwise_boosting", "svm", "online_pairs"]
)
def test_the_scale_of_the_weights_changes_nothing(method):
    _, frame = drawn(400)
    weights = np.where(frame["bad"], 1.0, 5.0)
    first, second = (
        study(frame.assign(w=w), [method], weight="w", review=True).summary()[
            ["test_auc", "brier", "stability"]
        ]
        for w in (weights, weights / 2**20)
    )
    pd.testing.assert_frame_equal(first, second, atol=1e-12)
