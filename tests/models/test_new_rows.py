"""A stored model is right on new rows, and holds nothing private."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from noise import noise, signal, study_of
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_curve

import aucopt
from aucopt.core.errors import InputError

FRAME = signal(600)
RATE = (10 + 2 * FRAME.a).round(1)


def test_the_threshold_comes_from_rows_that_it_did_not_memorise():
    model = study_of(signal(1500, shift=-3.5), [RandomForestClassifier(25)]).refit()
    new = signal(8000, 1, -3.5)
    flagged, (fpr, tpr, _) = model.predict(new), roc_curve(new.y, model.decision_function(new))
    assert flagged[new.y == 1].mean() - flagged[new.y == 0].mean() > (tpr - fpr).max() - 0.1


@pytest.mark.parametrize("role", ["time", "group"])
def test_probabilities_from_one_cohort_or_site(role):
    frame = noise(800).assign(k=[1] * 500 + [2] * 300)
    study = study_of(frame, ["lightgbm"], **{role: "k"})
    for model in (study.model(), study.refit()):
        assert model.calibration["fitted_on"] == "held-out training folds"
        assert np.abs(model.predict_proba(noise(500, 1))[:, 1] - 0.5).mean() < 0.08


def test_thinning_is_undone():
    frame = signal(4000).assign(old=lambda f: 3 * f.a)
    split = {"name": "holdout", "positive_share": 0.1}
    study = study_of(frame, split=split, scores="old")
    assert list(study.calibration().expected) == pytest.approx([0.5, 0.5], abs=0.04)
    model = study.refit("logistic")
    assert model.predict_proba(frame)[:, 1].mean() == pytest.approx(0.5, abs=0.04)
    assert aucopt.monitor(model, frame).summary().stability[0] < 0.03


@pytest.mark.parametrize(
    ("trained", "new"),
    [
        (RATE.astype(str) + "%", RATE),
        (RATE.astype(str) + "%", RATE / 100),
        (RATE, RATE.astype(str) + " %"),
    ],
)
@pytest.mark.parametrize("rows", [slice(None), slice(1)])
def test_per_cent_with_or_without_its_sign(trained, new, rows):
    model = study_of(FRAME.assign(a=trained)).model()
    found, right = (model.decision_function(FRAME.assign(a=a)[rows]) for a in (new, trained))
    assert found == pytest.approx(right)


def test_one_row_whose_scale_is_unknown():
    model = study_of(FRAME.assign(a=[f"{k % 101}%" for k in range(600)])).model()
    with pytest.raises(InputError, match="'a' was written with %"):
        model.decision_function(FRAME[:1].assign(a=0.5))


def test_categories_in_another_spelling():
    band = np.digitize(FRAME.a, [-0.5, 0.5])

    def spelt(names):
        return FRAME.assign(a=np.take(names, band))

    for trained, new in (
        (["001", "002", "010"], [1, 2, 10]),
        (["No", "Si", "Ja"], ["no", "SI", "ja"]),
    ):
        model = study_of(spelt(trained), categorical="a").model()
        assert list(model.decision_function(spelt(new))) == list(
            model.decision_function(spelt(trained))
        )
    with pytest.raises(InputError, match="none of training's"):
        model.decision_function(spelt([1, 2, 3]))
    with pytest.raises(InputError, match="could be any of training's"):
        study_of(spelt(["01", "001", "2"]), categorical="a").model().predict(spelt([1, 1, 2]))


def test_monitor_remembers_the_roles(tmp_path):
    frame = FRAME.assign(
        y=np.take(["ok", "late", "lost"], FRAME.y * (1 + FRAME.index % 2)),
        w=1 + FRAME.index % 5,
        g=FRAME.index // 4,
    )
    roles = {"weight": "w", "group": "g", "positive": ["late", "lost"]}
    study_of(frame, **roles).refit().save(tmp_path / "model.json")
    model = aucopt.load_model(tmp_path / "model.json")
    right = aucopt.concordance(
        FRAME.y, model.decision_function(frame), cluster=frame.g, sample_weight=frame.w
    )
    found = aucopt.monitor(model, frame).summary().iloc[0]
    assert found.auc == pytest.approx(right.value)
    assert found.auc_low == pytest.approx(right.low, abs=1e-3)
    for role in ("weight", "group"):
        with pytest.raises(InputError, match=f"trained with the {role}"):
            aucopt.monitor(model, frame.drop(columns=roles[role]))
    plain = aucopt.monitor(model, frame.drop(columns="w"), weight="").summary().auc[0]
    assert plain == pytest.approx(aucopt.roc_auc(FRAME.y, model.decision_function(frame)))
    assert aucopt.monitor(model, frame.assign(y="ok")).summary().positives[0] == 0
    with pytest.raises(InputError, match="'open', but the training rows had only"):
        aucopt.monitor(model, frame.assign(y=frame.y.where(frame.index > 9, "open")))


def test_a_negative_label_that_starts_with_not_is_still_one_label():
    frame = FRAME.assign(y=np.where(FRAME.y, "fraud", "not fraud"))
    model = aucopt.compare(frame, "logistic", target="y", positive="fraud", seeds=[0]).refit()
    with pytest.raises(InputError, match="'open', but the training rows had only"):
        aucopt.monitor(model, frame.assign(y=frame.y.where(frame.index > 9, "open")))
    with_full_stops = aucopt.monitor(model, frame.assign(y=frame.y + ".")).summary()
    assert with_full_stops.positives[0] == FRAME.y.sum()


def test_a_model_against_the_rest_takes_a_new_label_only_if_training_had_a_rare_one():
    frame = FRAME.assign(y=np.where(FRAME.y, "fraud", np.resize(["not fraud", "late"], len(FRAME))))
    later = frame.replace({"y": {"late": "sold"}})

    def fitted(rows):
        return aucopt.compare(rows, "logistic", target="y", positive="fraud", seeds=[0]).refit()

    assert aucopt.monitor(fitted(frame), frame).summary().positives[0] == FRAME.y.sum()
    with pytest.raises(InputError, match="'sold', but the training rows had only"):
        aucopt.monitor(fitted(frame), later)
    frame.loc[0, "y"] = "rare"
    model = fitted(frame)
    assert "negative" not in model.roles
    assert aucopt.monitor(model, later).summary().positives[0] == FRAME.y.sum()


def text_below(folder):
    return " ".join(p.read_text() for p in Path(folder).glob("*.*") if p.name != ".report.json")


@pytest.mark.parametrize(
    "features", ["standard", "splines", "binned", {"name": "kernel", "n_components": 20}]
)
def test_what_is_handed_on_holds_nothing_private(features, tmp_path):
    frame = FRAME[:150].assign(
        firm=np.resize(["Acme", "Beta"], 150), area="north", pay=1e4 * np.exp(FRAME.c)
    )
    frame.loc[:7, "firm"] = [f"Roe {k}" for k in range(8)]
    frame.loc[0, ["area", "pay"]] = "Roe Island", 987654.32
    (path := tmp_path / "Roe takeover" / "t.csv").parent.mkdir()
    frame.to_csv(path, index=False)
    study = study_of(str(path), segment="area", features=features, folder=path.parent / "s")
    study.report(tmp_path / "out")
    model = study.refit()
    model.save(tmp_path / "out/model.json")
    later = frame.assign(
        firm=frame.firm.replace("Roe 0", "Roe@home"), pay=frame.pay.replace(987654.32, 98765432.1)
    )
    found = aucopt.monitor(model, later)
    found.report(tmp_path / "later")
    assert found.columns().set_index("column").rows_in_new["firm"] == 0  # It may be a rare one.
    text = text_below(tmp_path / "out") + text_below(tmp_path / "later")
    assert not re.search(rf"Roe|98765|9\.8765|{tmp_path.name}", text)
    assert not [value for value in frame.pay if f"{value:.4f}" in text]
    if kernel := model.encoding.kernel:
        rows = (frame.a - model.encoding.centre[0]) / model.encoding.scale[0]
        assert (
            np.abs(np.subtract.outer(rows.to_numpy(), np.array(kernel.landmarks)[:, 0])).min()
            > 1e-9
        )


def test_a_rare_category_is_known_again_without_its_name():
    frame = FRAME.assign(firm=np.where(FRAME.index < 60, FRAME.index.astype(str) + " Ltd", "Acme"))
    model = study_of(frame).refit()
    scores = model.decision_function(
        pd.concat([frame[:1]] * 3).assign(firm=["1 Ltd", "2 ltd", "Acme"])
    )
    assert scores[0] == scores[1] != scores[2]


def test_lists_are_named_and_not_printed(tmp_path):
    frame, names = FRAME[:96], [f"Roe {k // 2}" for k in range(96)]
    study = study_of((frame[["a"]].to_numpy().tolist(), list(frame.y)), target=None, group=names)
    assert (
        "compare((X, y), ['logistic'], seeds=[0], histogram=False, group=array)"
        in study.report(tmp_path).with_suffix(".md").read_text()
    )
