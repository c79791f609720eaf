"""Monitoring gives the threshold's rates, and compares means over the same classes or labels."""

import hashlib

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import aucopt


def payments(n, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.normal(size=n), "w": 1 + np.arange(n) % 3})
    frame["day"] = pd.date_range("2024-01-01", "2024-12-31", periods=n).normalize()
    return frame.assign(y=1 * (rng.random(n) < expit(1.5 * frame.a - 2)))


@pytest.fixture(scope="module")
def model():
    frame = payments(6000, 0).drop(columns="day")
    return aucopt.compare(frame, ["logistic"], target="y", weight="w", seeds=[0]).refit(fpr=0.05)


def test_the_threshold_s_rates_by_period(model):
    later = payments(8000, 1)
    steady = aucopt.monitor(model, later, time="day", period="quarter")
    assert "logistic still works" in steady.finding
    later.loc[later.day >= "2024-10-01", "a"] += 0.4
    found = aucopt.monitor(model, later, time="day", period="quarter")
    assert "no longer keeps the false-positive rate" in found.finding
    assert "It misses that rate in 2024Q4" in found.finding
    summary = found.summary().set_index("segment")
    for name, rows in (("all rows", later), ("2024Q4", later[later.day >= "2024-10-01"])):
        for column, label in (("fpr", 0), ("recall", 1)):
            own = rows[rows.y == label]
            assert summary[column][name] == pytest.approx(
                np.average(model.predict(own), weights=own.w)
            )


def test_rows_of_one_group_count_once_in_a_rate(model):
    later = payments(1500, 1).assign(person=range(1500))
    once = aucopt.monitor(model, later, group="person").summary().iloc[0]
    often = aucopt.monitor(model, pd.concat([later] * 5), group="person").summary().iloc[0]
    assert often.fpr_high == pytest.approx(once.fpr_high, abs=0.002)


def test_calibration_around_a_collapse_and_the_fingerprints(model, tmp_path):
    later = payments(4000, 1)
    later.loc[later.day >= "2024-07-01", "a"] = np.random.default_rng(2).normal(
        size=(later.day >= "2024-07-01").sum()
    )
    later.to_csv(tmp_path / "later.csv", index=False)
    model.save(tmp_path / "model.json")
    found = aucopt.monitor(
        tmp_path / "model.json", tmp_path / "later.csv", time="day", period="quarter"
    )
    assert "probabilities before 2024Q3: no fault detected" in found.finding
    assert "probabilities from 2024Q3 on: too extreme and off in" in found.finding
    text = found.report(tmp_path / "page").with_suffix(".md").read_text()
    for name in ("later.csv", "model.json"):
        assert hashlib.sha256((tmp_path / name).read_bytes()).hexdigest()[:16] in text
    assert f"aucopt {aucopt.__version__}" in text


def plants(seed):
    """Oaks and the label `wet` are easy to tell, and the others hard."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=1500)
    frame = pd.DataFrame({"a": rng.normal(size=1500) + np.array([0, 0.7, 6])[kind]})
    frame["w"] = 1 + np.arange(1500) % 3
    frame["tree"] = np.array(["ash", "elm", "oak"])[kind]
    return frame.assign(wet=1 * (kind == 2), tall=1 * (frame.a + 9 * rng.normal(size=1500) > 2))


@pytest.mark.parametrize(
    "roles",
    [
        {"target": "tree", "multi_class": "ovr"},
        {"target": "tree", "multi_class": "ovo"},
        {"target": ["wet", "tall"]},
    ],
)
def test_a_missing_class_is_left_out_of_both_means(roles):
    test, later = plants(1), plants(2).query("tree != 'oak'")
    study = aucopt.compare(
        plants(0), ["logistic"], test=test, keep="a", weight="w", seeds=[0], **roles
    )
    model = study.model()
    scores = model.decision_function(test)
    if "multi_class" in roles:
        kept = (test.tree != "oak").to_numpy()
        aucs = [
            roc_auc_score(test.tree[kept] == name, scores[kept, k], sample_weight=test.w[kept])
            for k, name in enumerate(["ash", "elm"])
        ]
    else:
        aucs = [roc_auc_score(test.tall, scores[:, 1], sample_weight=test.w)]
    found = aucopt.monitor(model, later)
    assert found.summary().auc_then[0] == pytest.approx(np.mean(aucs), abs=1e-5)
    assert f"Both figures leave out {'oak' if 'multi_class' in roles else 'wet'}" in found.finding
    if "multi_class" in roles:
        with pytest.warns(UserWarning, match="leave out 20 rows whose 'tree' is new.*'yew'"):
            aucopt.monitor(model, test.assign(tree=test.tree.mask(test.index < 20, "yew")))


def test_label_columns_that_vanish_or_are_new():
    model = aucopt.compare(
        plants(0), ["logistic"], target=["wet", "tall"], keep="a", seeds=[0]
    ).model()
    later = plants(1).drop(columns="wet").assign(old=lambda rows: 1 - rows.tall)
    expected = roc_auc_score(later.tall, model.decision_function(later)[:, 1])
    assert aucopt.monitor(model, later).summary().auc[0] == pytest.approx(expected)
    with pytest.warns(UserWarning, match="'old', which the model does not predict"):
        found = aucopt.monitor(model, later, ["old", "tall"])
    assert found.summary().auc[0] == pytest.approx(expected) and "leave out wet" in found.finding


def test_true_and_false_are_one_and_zero(model):
    later = payments(500, 1)
    found = [
        aucopt.monitor(model, rows).summary().auc[0] for rows in (later, later.astype({"y": bool}))
    ]
    assert found[0] == found[1]


def test_a_run_leaves_its_bootstrap_to_monitoring(tmp_path):
    frame = payments(600, 0).drop(columns=["day", "w"])
    options = {"metric": "recall_at_fpr", "folder": tmp_path, "histogram": False}
    study = aucopt.compare(frame, ["logistic"], target="y", seeds=[0], **options)
    folder = study.runs().folder[0]
    assert aucopt.load_model(folder).origin["metric"]["interval"] is None
    from_folder, from_study = (aucopt.monitor(m, frame).summary() for m in (folder, study.model()))
    assert from_folder.change_low[0] == from_study.change_low[0] < 0
