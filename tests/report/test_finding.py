"""What the finding leads with, and what it never claims."""

import re

import numpy as np
import pandas as pd
import pytest
from noise import lives, noise, signal, study_of
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import aucopt
from aucopt.core.errors import InputError

FRAME = signal(600)


def first(text):
    return re.split(r"(?<=\.) ", text)[0]


def two_years():
    """The features stop working in July 2023. `old` is a weaker score that keeps working."""
    frame, rng = signal(4000), np.random.default_rng(9)
    frame["old"] = 1.5 * frame.a - frame.b + 3 * rng.normal(size=4000)
    frame["day"] = pd.date_range("2022-01-01", "2023-12-31", periods=4000).normalize()
    late = frame.day >= "2023-07-01"
    frame.loc[late, list("abc")] = rng.normal(size=(late.sum(), 3))
    return frame


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (FRAME.assign(x=FRAME.y + FRAME.c / 9), {}, "Column 'x' alone"),
        (
            FRAME.assign(old=-FRAME.a),
            {"scores": "old", "baseline": "old"},
            "The baseline, old, runs backwards",
        ),
        (noise(900), {}, "No method is detectably above chance"),
        (
            two_years(),
            {"scores": "old", "time": "day", "split": {"at": "2023-01-01"}},
            "from 2023Q3 on, test AUC falls",
        ),
    ],
)
def test_the_gravest_comes_first(frame, options, words):
    study = study_of(frame, ["logistic", "svm"], seeds=range(3), **options)
    assert words in first(study.finding)
    if "baseline" in options:
        assert "beat" not in study.finding
        assert set(study.summary().verdict) == {"baseline", "no verdict (baseline runs backwards)"}


def test_a_loss_is_judged_on_every_model_and_each_thing_is_said_once():
    methods = ["logistic", "pairwise_logistic", "lightgbm", "pairwise_boosting"]
    finding = study_of(FRAME, methods, seeds=range(3), margin=0.5).finding
    loss, model = finding.split("Does another")[1:]
    assert "pairwise_boosting is equivalent to lightgbm" in loss or "than lightgbm" in loss
    assert "pairwise_boosting" not in model
    finding = study_of(FRAME[:200], methods, seeds=range(2), margin=1e-9).finding
    assert finding.count("Not detectably, against ") == 2
    assert "told apart" not in finding
    assert finding.count("80% power") == 1


def test_the_winner_is_named_when_another_methods_setting_was_swept():
    frame = FRAME.assign(y=1 * (FRAME.a * FRAME.b > 0))
    swept = [{"name": "pairwise_logistic", "l2": l2} for l2 in (0.01, 1)]
    finding = study_of(frame, ["logistic", "lightgbm", *swept], seeds=range(3)).finding
    assert finding.index("lightgbm does best") < finding.index("does best at l2=")


def test_no_method_does_best_at_a_datasets_parameter(cli):
    done = cli(
        "-m",
        "dataset=synthetic",
        "dataset.n_rows=200,400",
        "objective=logistic,svm",
        "seed=0,1",
        "histogram=false",
    )
    assert "each n_rows (200 and 400) is a comparison of its own" in " ".join(done.out.split())
    assert "does best" not in done.out


def test_a_metric_that_fails_on_one_segment():
    class Fussy(aucopt.Metric):
        def __call__(self, target, scores, weights):
            if len(scores) < 60:
                raise ValueError("too few rows")
            return aucopt.roc_auc(target.positive, scores)

    frame = FRAME.assign(s=np.where(FRAME.index < 100, "rare", "usual"))
    study = study_of(frame, ["logistic", "svm"], segment="s", metric=Fussy())
    assert study.segments().groupby("segment").test_metric.count().to_dict() == {
        "rare": 0,
        "usual": 2,
    }


@pytest.mark.parametrize("weights", [None, 1 + np.arange(600) % 3])
def test_the_baseline_has_a_matching_penalty(weights):
    X, y = FRAME[list("abc")].to_numpy(), FRAME.y.to_numpy()
    options = {"target": None, "split": "none", "features": "none", "weight": weights}
    share, mass = (
        np.average(y, weights=weights),
        None if weights is None else weights / weights.mean(),
    )
    right = LogisticRegression(C=1 / (2 * 0.5 * 600 * share * (1 - share)), tol=1e-9).fit(
        X, y, mass
    )
    study = study_of(
        (X, y), [{"name": name, "l2": 0.5} for name in ("logistic", "pairwise_logistic")], **options
    )
    assert study.model("logistic").coef == pytest.approx(right.coef_[0], abs=1e-5)
    assert study.model("logistic").coef == pytest.approx(study.model("pairwise").coef, abs=0.06)
    with pytest.raises(InputError, match=r"replaces objective\.l2"):
        study_of(FRAME, [{"name": "logistic", "l2": 0.5, "C": 1}])


def test_and_so_has_cox():
    methods = [{"name": name, "l2": 5.0} for name in ("cox", "pairwise_logistic")]
    study = study_of(lives(), methods, event="ended", split="none")
    assert study.model("cox").coef[0] == pytest.approx(study.model("pairwise").coef[0], rel=0.3)


def test_a_method_meets_the_baseline_that_got_the_same_care(tmp_path):
    methods = ["logistic", "pairwise_logistic"]
    study_of(FRAME, methods, seeds=range(2), folder=tmp_path)
    table = (
        study_of(FRAME, methods, seeds=range(2), folder=tmp_path, tune=True)
        .summary()
        .set_index("objective")
    )
    for tune in ("true", "false"):
        row, base = (table.loc[f"{name} (tune={tune})"] for name in methods[::-1])
        assert (row.baseline, row.difference) == (
            base.name,
            pytest.approx(row.test_auc - base.test_auc),
        )
    swept = [{"name": name, "l2": l2} for name in methods for l2 in (0.01, 9.0)]
    table = study_of(FRAME, swept).summary().set_index("objective")
    assert table.baseline["pairwise_logistic (l2=9.0)"] == "logistic (l2=9.0)"


def test_a_gain_and_its_two_means_are_of_the_same_splits(tmp_path):
    study_of(FRAME, seeds=range(5), folder=tmp_path)
    study_of(FRAME, ["svm"], seeds=[0, 1], folder=tmp_path)
    study = study_of(FRAME, ["pairwise_hinge"], seeds=range(3, 8), folder=tmp_path)
    rows, runs = study.summary().query("objective != 'logistic'"), study.runs()
    assert list(rows.difference) == pytest.approx(list(rows.test_auc - rows.baseline_metric))
    shared = runs.query("objective == 'pairwise_hinge' and seed < 5").test_auc.mean()
    assert rows.set_index("objective").test_auc["pairwise_hinge"] == pytest.approx(shared)
    assert "Reference's AUC" in repr(study)


@pytest.mark.parametrize("form", ["frames", "arrays", "paths", "frame and path", "path and frame"])
def test_a_separate_test_set(form, tmp_path, monkeypatch):
    train, test, fits = FRAME[:400], FRAME[400:], []
    for name, rows in {"develop": train, "external": test}.items():
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    paths = tmp_path / "develop.csv", tmp_path / "external.csv"
    data, held = {
        "frames": (train, test),
        "paths": paths,
        "frame and path": (train, paths[1]),
        "path and frame": (paths[0], test),
        "arrays": [(rows[list("abc")], rows.y.to_numpy()) for rows in (train, test)],
    }[form]
    fit = LogisticRegression.fit
    monkeypatch.setattr(
        LogisticRegression, "fit", lambda *a, **k: fits.append(len(a[1])) or fit(*a, **k)
    )
    methods = {"logistic": "logistic", "forest": RandomForestClassifier(5)}
    study = study_of(
        data, methods, test=held, seeds=range(4), target=None if form == "arrays" else "y"
    )
    assert fits.count(400) == 1
    pairs = [
        f"{len(rows)} rows, {rows.y.sum() * (1 - rows.y).sum():,} pairs" for rows in (train, test)
    ]
    name = "external.csv" if held is paths[1] else "the test set"
    assert f"({pairs[0]}) and tested on {name} ({pairs[1]})" in study.finding
    assert "Its own interval" in repr(study)
    row, model = study.summary().set_index("objective").loc["logistic"], study.refit("logistic")
    right = aucopt.delong_interval(test.y, model.decision_function(test))
    assert [row.test_auc, row.test_low] == pytest.approx([right.auc, right.low])
    assert model.origin["training_rows"] == 400
    assert study.refit("logistic", with_test=True).origin["training_rows"] == 600


def test_the_test_flag(cli, tmp_path):
    FRAME[:400].to_csv("develop.csv", index=False)
    FRAME[400:].to_csv("external.csv", index=False)
    words = ["develop.csv", "--target", "y", "--test", "external.csv", "objective=logistic,svm"]
    assert "tested on external.csv" in " ".join(
        cli("compare", *words, command="aucopt").out.split()
    )
    assert "holdout" not in (tmp_path / "results/develop/report.md").read_text()
    assert "to 400 rows" in cli("results/develop", "svm", command="refit").out
    assert "to 600 rows" in cli("results/develop", "svm", "--with-test", command="refit").out


def test_monitoring_opens_with_whether_it_works_and_since_when(tmp_path):
    frame = two_years().drop(columns="old")
    model = study_of(frame[:2000].drop(columns="day"), seeds=range(3)).refit()
    found = aucopt.monitor(model, frame[2000:], time="day")
    assert re.match(
        r"logistic no longer works: .* from 2023-07 on, its AUC is 0\.[45].* p <0.001",
        first(found.finding),
    )
    assert "a slope of" in found.finding
    assert list(found.summary().query("by == 'pooled'").verdict) == ["not detectable", "worse"]
    assert aucopt.monitor(model, frame[2000:2900], time="day").finding.startswith(
        "logistic still works"
    )
    assert aucopt.monitor(model, frame[3100:]).finding.startswith(
        "logistic no longer works: on 900"
    )
    report = found.report(tmp_path).with_suffix(".md").read_text()
    assert all(
        words in report
        for words in ("aucopt.compare(frame", "aucopt.monitor(model, data, time='day')")
    )
    few = frame[2000:].assign(y=frame.y * (frame.index % 9 == 0))
    assert aucopt.monitor(model, few, time="day").summary().segment[2] == "2023Q1"


def test_a_segment_is_judged_against_its_own_past():
    frame = signal(3000).assign(band=lambda f: pd.qcut(f.a, 3, labels=list("xyz")).astype(str))
    found = aucopt.monitor(study_of(frame, segment="band").refit(), frame).summary()
    assert (len(found), found.stability.max() < 1e-9, set(found.verdict)) == (
        4,
        True,
        {"not detectable"},
    )
    model = study_of(frame).refit()
    segments = aucopt.monitor(model, frame, segment="band").summary()[1:]
    assert set(segments.reason) == {"the model has no tested figure from this segment"}
    assert segments.stability.isna().all()
    assert aucopt.monitor(model, frame, segment="band", reference=frame).summary().change[1] == 0
