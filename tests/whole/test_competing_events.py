"""A competing event at a horizon, against Aalen and Johansen's estimate written out."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import aucopt
from aucopt.core.errors import InputError


def cohort(seed, n=3000):
    """It comes with each patient's outcome had nobody been lost."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n))
    relapse, death = rng.exponential(60 / np.exp(a)), rng.exponential(40 / np.exp(0.7 * (a + b)))
    ends = np.ceil([relapse, death, rng.uniform(0, 120, n)])
    status = np.array(["relapse", "death", "lost"])[ends.argmin(axis=0)]
    frame = pd.DataFrame({"a": a, "b": b, "months": ends.min(axis=0), "status": status})
    return frame.assign(w=1 + np.arange(n) % 3), (ends[0] <= ends[1]) & (ends[0] <= 30)


def aalen_johansen(rows):
    surviving, incidence = 1.0, 0.0
    for month in range(1, 31):
        at_risk, now = rows.w[rows.months >= month].sum(), rows[rows.months == month]
        incidence += surviving * now.w[now.status == "relapse"].sum() / at_risk
        surviving *= 1 - now.w[now.status != "lost"].sum() / at_risk
    return incidence


(TRAIN, _), (TEST, RELAPSES) = cohort(0), cohort(1)
ROLES = {"target": "months", "event": "status", "positive": "relapse", "weight": "w", "horizon": 30}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("competing")
    options = {"test": TEST, "folder": folder, "seeds": [0], "competing": ["Death"]}
    aucopt.compare(TRAIN, ["cox", "logistic"], **ROLES, **options)
    return aucopt.load_study(folder)


@pytest.mark.parametrize("method", ["cox", "logistic"])
def test_risks_are_cumulative_incidences(study, method):
    model = study.model(method)
    mean = np.average(model.predict_proba(TRAIN)[:, 1], weights=TRAIN.w)
    assert mean == pytest.approx(aalen_johansen(TRAIN), abs=0.004)
    observed = study.calibration().set_index("objective").observed[method]
    assert observed == pytest.approx(aalen_johansen(TEST))
    assert aucopt.monitor(model, TEST).summary().observed[0] == pytest.approx(observed)


def test_rows_with_the_competing_event_are_controls(study):
    scores = study.model("cox").decision_function(TEST)
    month = TEST.months.to_numpy(int)
    lost = (TEST.status == "lost").to_numpy()
    stays = [
        1 - TEST.w[lost & (month == m)].sum() / TEST.w[(month > m) | lost & (month == m)].sum()
        for m in range(31)
    ]
    weights = TEST.w * ((month > 30) | ~lost) / np.cumprod(stays)[np.minimum(month, 30)]
    cases = (TEST.status == "relapse") & (month <= 30)
    row = study.summary().set_index("objective").loc["cox"]
    assert row.test_metric == pytest.approx(roc_auc_score(cases, scores, sample_weight=weights))
    assert row.test_low < roc_auc_score(RELAPSES, scores, sample_weight=TEST.w) < row.test_high


def test_the_user_says_what_a_third_outcome_is():
    with pytest.raises(InputError, match=r"'death'.*competing"):
        aucopt.table_from_frame(TRAIN, **ROLES)
    with pytest.raises(InputError, match="lists 'relapse', which is not among the other"):
        aucopt.table_from_frame(TRAIN, competing="relapse", **ROLES)
    for none in ([], "[]"):
        assert aucopt.table_from_frame(TRAIN, competing=none, **ROLES).target.competing is None
    both = aucopt.table_from_frame(TRAIN, competing="death, lost", **ROLES)
    assert both.target.uncensored.all()


def test_other_spellings_compete_too():
    respelt = TRAIN.assign(
        status=TRAIN.status.mask((TRAIN.status == "death") & (TRAIN.w == 1), "Death.")
    )
    table = aucopt.table_from_frame(respelt, competing="death", **ROLES)
    assert list(table.target.competing) == list(TRAIN.status == "death")
    assert "Counted as censored: 'lost'" in " ".join(table.notes)


def test_deaths_do_not_stand_in_for_a_follow_up_to_the_horizon(study):
    young = TEST.assign(
        status=TEST.status.mask(TEST.months > 9, "lost"), months=TEST.months.clip(0, 9)
    )
    assert "is unknown" in aucopt.monitor(study.model("cox"), young).finding
    with pytest.raises(InputError, match="no row that is followed up"):
        aucopt.compare(TRAIN, ["cox"], test=young, competing="death", **ROLES)
