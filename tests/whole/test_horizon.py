"""A censored study at a horizon, against scikit-learn and Kaplan-Meier's curve written out."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import aucopt
from aucopt.core.errors import InputError


def cohort(seed, n=1500):
    """Whole months, so that times tie with each other and with the horizon."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n))
    times, lost = np.ceil(rng.exponential(20 / np.exp(a))), np.ceil(rng.uniform(0, 30, n))
    frame = pd.DataFrame({"a": a, "b": b, "old": a + b, "months": np.minimum(times, lost)})
    return frame.assign(died=1 * (times <= lost)), 1 - np.exp(-12 * np.exp(a) / 20)


def risk(rows):
    data = stats.CensoredData.right_censored(rows["months"], rows["died"] == 0)
    return float(stats.ecdf(data).cdf.evaluate(12))


(TRAIN, _), (TEST, TRUE_RISK) = cohort(0), cohort(1)
ROLES = {"target": "months", "event": "died", "horizon": 12, "seeds": [0], "scores": "old"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("horizon")
    methods = ["cox", "logistic_unpenalised", "pairwise_logistic"]
    aucopt.compare(TRAIN, methods, test=TEST, folder=folder, baseline="old", **ROLES)
    return aucopt.load_study(folder)


def test_it_is_judged_at_the_horizon_beside_harrell_and_uno(study):
    found = study.measures().set_index(["objective", "metric"]).loc["cox"]
    scores, given = study.model("cox").decision_function(TEST), {"event": TEST["died"]}
    metrics = [{"name": "auc_at", "horizon": 12}, "auc", {"name": "uno", "tau": 12}]
    assert list(found.index) == ["AUC at 12", "C-index", "Uno's C before 12"]
    for metric, (_, row) in zip(metrics, found.iterrows(), strict=True):
        own = aucopt.interval(TEST["months"], scores, metric, **given)
        gain = aucopt.paired_test(TEST["months"], scores, TEST["old"], metric, **given)
        assert (row.test_metric, row.test_low) == pytest.approx((own.value, own.low))
        assert (row.difference, row.p_value) == pytest.approx((gain.difference, gain.p_value))
    further = study.measures().query("metric != 'AUC at 12'").dropna(subset="p_value")
    assert further.p_holm.min() == pytest.approx(6 * further.p_value.min(), rel=1e-9, abs=0)


def test_cox_fits_the_times_and_the_others_two_weighted_classes(study):
    plain = aucopt.compare(TRAIN, ["cox"], test=TEST, **ROLES | {"horizon": None})
    usual = {run.record.objective for run in study._results.runs if run.record.usual_loss}
    assert usual == {"logistic_unpenalised"}
    assert study.model("cox").coef == pytest.approx(plain.model("cox").coef)
    t, died = TRAIN["months"].to_numpy(), TRAIN["died"].to_numpy() == 1
    stays = [1 - ((t == s) & ~died).sum() / ((t > s) | ((t == s) & ~died)).sum() for s in range(12)]
    early = died & (t <= 12)
    weights = (early | (t >= 12)) / np.cumprod(stays)[np.minimum(t, 12).astype(int) - 1]
    theirs = LogisticRegression(C=1e9, tol=1e-9).fit(TRAIN[["a", "b"]], early, weights)
    ours = study.model("logistic_unpenalised").decision_function(TEST)
    assert ours == pytest.approx(theirs.decision_function(TEST[["a", "b"]]), abs=1e-4)


@pytest.mark.parametrize("method", ["cox", "pairwise_logistic"])
def test_models_give_the_risk_and_it_is_checked_against_kaplan_meier(study, method):
    risks = study.model(method).predict_proba(TEST)[:, 1]
    assert np.abs(risks - TRUE_RISK).mean() < 0.04
    check = study.calibration().set_index("objective").loc[method]
    assert (check.expected, check.observed) == pytest.approx((risks.mean(), risk(TEST)))
    assert study.bands(method).bad_rate[3] == pytest.approx(
        risk(TEST.iloc[np.argsort(-risks)[450:600]])
    )


def test_the_report_and_monitoring(study):
    text = study.report().with_suffix(".md").read_text()
    assert (
        "Kaplan and Meier's estimate of that risk" in text
        and "ROC curves of the test rows at 12" in text
    )
    rows = pd.concat([TRAIN, TEST])
    assert f"have {((rows.months <= 12) & (rows.died == 1)).sum():,} events by 12" in study.finding
    assert f"The test AUC at 12 is {study.summary().test_metric.max():.3f}" in study.finding
    assert "No fault is detected in any method's risks" in study.finding
    later = cohort(2)[0]
    found = aucopt.monitor(study.model("cox"), later, scores="old")
    assert found.summary().observed[0] == pytest.approx(risk(later))
    assert "cox still works" in found.finding and "It beats old" in found.finding
    young = aucopt.monitor(study.model("cox"), later[later["months"] < 6])
    assert "is unknown" in young.finding and young.summary().calibration[0] == "not tested"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"horizon": 31}, "no row that is followed up to the horizon, 31"),
        ({"horizon": 0.5}, "no event by the horizon"),
        ({"horizon": "1y"}, "horizon must be a finite number"),
        ({"event": None}, "horizon is for censored times"),
        ({"test": TEST[TEST["months"] < 9]}, "test rows hold no row that is followed up"),
        ({"methods": [KNeighborsClassifier()]}, "no sample weights, which a horizon needs"),
        ({"horizon": None, "also": ["auc_at:horizon=40"]}, "followed up to the horizon, 40"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(InputError, match=message):
        aucopt.compare(TRAIN, **{"methods": ["cox"]} | ROLES | changes)
