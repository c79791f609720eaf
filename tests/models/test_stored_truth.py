"""A stored model keeps its rate, gives Cox's risks, refuses recoded rows and names no one."""

import json
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.neighbors import KNeighborsClassifier

import aucopt
from aucopt.core.errors import InputError
from aucopt.core.privacy import shown_command
from aucopt.pairs.relations import Relations
from aucopt.pairs.target import BinaryTarget


def payments(n, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 3)), columns=list("abc"))
    frame["day"] = np.sort(rng.integers(365, size=n))
    return frame.assign(y=1 * (rng.random(n) < expit(0.4 * frame.a - 2)))


def refitted(frame, method="logistic", fpr=None, **roles):
    return aucopt.compare(frame, [method], **{"target": "y", "seeds": [0]} | roles).refit(fpr=fpr)


@pytest.mark.parametrize(
    "method",
    [
        "logistic",
        KNeighborsClassifier(weights="distance"),
        pytest.param("lightgbm", marks=pytest.mark.slow),
    ],
)
def test_a_threshold_keeps_its_rate_on_new_rows(method):
    model = refitted(payments(4000, 0), method, 0.05, time="day")
    flagged = model.predict(payments(20_000, 1).query("y == 0")).mean()
    assert flagged == pytest.approx(0.05, abs=0.009)
    assert model.threshold_rate["rate"] == pytest.approx(0.05, abs=0.001)


def test_the_rate_is_of_the_weighted_negatives():
    frame = payments(4000, 0).drop(columns="day")
    frame["w"] = np.where(frame.a > 0, 5.0, 1.0)
    model, new = refitted(frame, fpr=0.1, weight="w"), payments(20_000, 1).query("y == 0")
    flagged = np.average(model.predict(new), weights=np.where(new.a > 0, 5, 1))
    assert flagged == pytest.approx(0.1, abs=0.015)


def test_small_folds_hold_out_whole_groups_or_stretches_of_time():
    target, units = BinaryTarget(np.arange(200) % 9 == 0), np.arange(200) // 4
    for fold in Relations(groups=units).small_folds(target, None, 20):
        assert not set(units[fold.train]) & set(units[fold.test])
    folds = Relations(times=units * 1.0).small_folds(target, None, 10)
    assert [list(fold.test) for fold in folds[::-1]] == np.arange(200).reshape(10, 20).tolist()


def test_cox_risks_are_right_in_the_tails(tmp_path):
    rng = np.random.default_rng(0)
    a = rng.normal(size=8000)
    days, left = rng.exponential(1500 / np.exp(a)), rng.uniform(300, 3000, 8000)
    frame = pd.DataFrame({"a": a, "y": np.minimum(days, left), "died": 1 * (days <= left)})
    refitted(frame, "cox", event="died", horizon=730).save(tmp_path / "model.json")
    new = pd.DataFrame({"a": [-2.0, 0.0, 2.0]})
    risks = aucopt.load_model(tmp_path / "model.json").predict_proba(new)[:, 1]
    assert risks == pytest.approx(1 - np.exp(-730 * np.exp(new.a) / 1500), rel=0.08)


BRANCHES = payments(1200, 2).drop(columns="day").assign(branch=["north", "mid", "south"] * 400)


@pytest.fixture(scope="module", params=[0, 8])
def branch_model(request):
    frame = BRANCHES.copy()
    frame.loc[: request.param - 1, "branch"] = [f"stray {k}" for k in range(request.param)]
    return refitted(frame)


@pytest.mark.parametrize("n_rows", [1, 2, 12, 900])
def test_a_recoded_column_is_refused_however_few_rows(branch_model, n_rows):
    rows = BRANCHES[:n_rows]
    with pytest.raises(InputError, match=r"'branch' holds 'n'.*recoded"):
        branch_model.predict(rows.assign(branch=rows.branch.str[0]))


def test_one_renamed_category_is_refused_and_an_added_one_is_not(branch_model):
    with pytest.raises(InputError, match="holds 'centre', and none of training's 'mid'"):
        branch_model.predict(BRANCHES.replace("mid", "centre"))
    with pytest.warns(UserWarning, match="unseen in training.* 200 row.*'east'"):
        branch_model.predict(
            BRANCHES.assign(branch=BRANCHES.branch.mask(BRANCHES.index < 200, "east"))
        )
    with pytest.warns(UserWarning, match="unseen in training"):
        branch_model.predict(BRANCHES.assign(branch="east"))
    for recoded in ("N", "northern", "1"):
        with pytest.raises(InputError, match="recoded"):
            branch_model.predict(BRANCHES.assign(branch=recoded))
    with pytest.warns(UserWarning, match="training average"):
        branch_model.predict(BRANCHES[:1].assign(branch="east"), na_values="east")


def test_a_model_is_the_same_whatever_its_rare_categories_are_called():
    stored = []
    for name in ("Roe", "Doe"):
        frame = BRANCHES.copy()
        frame.loc[:9, "branch"] = [f"{name} {k}" for k in range(10)]
        stored.append(json.loads(refitted(frame).to_bytes()) | {"origin": None})
    assert stored[0] == stored[1]


@pytest.mark.parametrize("others", [np.nan, 0.0, 1000.0])
def test_a_lone_amount_cannot_be_worked_out(others):
    stored = []
    for amount in (48213.77, 48209.15):
        frame = BRANCHES.assign(settlement=others)
        frame.loc[5, "settlement"] = amount
        model = json.loads(refitted(frame).to_bytes())
        stored.append([model["encoding"], model["training"]["columns"]])
    assert stored[0] == stored[1]


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("aucopt compare ./roe/t.csv --positive N/A", "aucopt compare t.csv --positive N/A"),
        ("aucopt compare roe//t.csv --test ../roe/u.csv", "aucopt compare t.csv --test u.csv"),
        ("aucopt report roe/out/a --output=roe/x", "aucopt report a --output=x"),
        ("aucopt run dataset.path=roe/a.csv,roe/b.csv", "aucopt run dataset.path=a.csv,b.csv"),
        ("""run "dataset.path='roe ltd/a.csv'" """, """run 'dataset.path='"'"'a.csv'"'"''"""),
        (
            "run dataset.time_format=%d/%m/%Y hydra.run.dir=roe/x",
            "run dataset.time_format=%d/%m/%Y hydra.run.dir=x",
        ),
        (r"aucopt.compare('C:\\roe\\t.csv', drop='km/h')", "aucopt.compare('t.csv', drop='km/h')"),
    ],
)
def test_a_command_is_shown_without_folders(typed, shown):
    assert shown_command(typed, ["roe/t.csv", "roe/out"]) == shown


class Talkative(KNeighborsClassifier):
    def fit(self, X, y):
        warnings.warn("Roe is a strange name", stacklevel=1)
        return super().fit(X, y)


def test_a_report_keeps_users_text_and_hides_another_librarys(tmp_path):
    frame = BRANCHES[:300].assign(branch=["/web/shop/a", "/web/shop/b"] * 150)
    with pytest.warns(UserWarning, match="Roe"):
        study = aucopt.compare(
            frame, ["logistic", Talkative()], target="y", segment="branch", seeds=[0]
        )
    text = study.report(tmp_path).with_suffix(".md").read_text()
    assert "/web/shop/a" in text and "Another library gave a warning" in text
    assert not re.search("Roe", text)


@pytest.mark.parametrize("fpr", [0.1, 0.4])
def test_where_scores_tie_the_stored_rate_is_the_real_one(fpr):
    frame = BRANCHES.assign(a=BRANCHES.a.clip(-1, 1).round())[["a", "y"]]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = refitted(frame, fpr=fpr, independent=True)
    flagged = model.predict(frame[frame.y == 0]).mean()
    assert model.threshold_rate["rate"] == pytest.approx(flagged) and flagged <= fpr
    assert any("scores tie" in str(each.message) for each in caught) == (flagged < fpr / 2)


def test_a_flag_that_comes_back_as_one_and_two_is_refused():
    frame = BRANCHES.assign(smoker=BRANCHES.index % 2)
    with pytest.raises(InputError, match="'smoker' held only 0 and 1"):
        refitted(frame).predict(frame[:4].assign(smoker=[1, 2, 2, 1]))


def test_a_recoded_test_set_leads_the_finding():
    test = BRANCHES[900:].assign(branch=BRANCHES.branch.str[0])
    finding = aucopt.compare(BRANCHES[:900], ["logistic"], target="y", test=test, seeds=[0]).finding
    assert finding.startswith("Caution: In the test set, 100% of the cells of 'branch'")
