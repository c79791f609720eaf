import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import aucopt


def book(seed, n=3000, shift=0.0, strength=1.5, level=-1.0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.normal(shift, 1, n), "z": rng.normal(size=n)})
    frame["city"] = rng.choice(["a", "b", "c"], n)
    frame["day"] = pd.date_range("2025-01-01", "2025-12-31", periods=n).strftime("%Y-%m-%d")
    is_bad = rng.random(n) < special.expit(strength * frame.x + level)
    return frame.assign(status=np.where(is_bad, "bad", "good"))


@pytest.fixture(scope="module")
def model():
    options = {"target": "status", "positive": "bad", "seeds": range(3), "progress": False}
    return aucopt.compare(book(0), ["logistic"], **options).refit()


def psi(then, now):
    edges = np.sort(then)[len(then) // 10 * np.arange(1, 10) - 1]
    a, b = (np.bincount(np.searchsorted(edges, v), minlength=10) / len(v) for v in (then, now))
    return ((b - a) * np.log(b / a)).sum()


def test_stability_needs_no_labels(model):
    later = book(1, shift=0.6).drop(columns="status")
    later.loc[:299, "city"] = "<new>"
    found = aucopt.monitor(model, later)
    columns = found.columns().set_index("column")
    # A band ends at a round number between two training values, and not at one of them.
    assert columns.stability["x"] == pytest.approx(psi(book(0).x, later.x), abs=2e-3)
    with pytest.warns(UserWarning, match="unseen"):
        scores = [model.decision_function(frame) for frame in (book(0), later)]
    assert found.summary().stability[0] == pytest.approx(psi(*scores), abs=2e-3)
    assert (columns.new_categories["city"], columns.rows_in_new["city"]) == (["<new>"], 300)
    assert "large shift" in found.finding
    assert "new categories in city" in found.finding
    assert columns.stability["z"] < 0.02


def test_with_labels_each_figure_is_the_textbook_one(model):
    later = book(2, strength=0.7, level=-0.5)
    later.loc[2900:, "status"] = None  # The youngest loans have no outcome yet.
    found = aucopt.monitor(model, later, "status", time="day", period="quarter", segment="city")
    table = found.summary().set_index("segment")
    known = later.dropna()
    y, chance = known.status == "bad", model.predict_proba(known)[:, 1]
    for name, rows in {
        "all rows": y == y,
        "b": known.city == "b",
        "2025Q4": known.day > "2025-09-30",
    }.items():
        row, odds = table.loc[name], special.logit(chance[rows])[:, None]
        assert row.auc == pytest.approx(roc_auc_score(y[rows], chance[rows]))
        then = np.nan if name == "b" else model.origin["test_auc"]  # Its study had no segments.
        assert row.change == pytest.approx(row.auc - then, nan_ok=True)
        assert row.expected == pytest.approx(chance[rows].mean())
        wilson = stats.binomtest(y[rows].sum(), rows.sum()).proportion_ci(method="wilson")
        assert (row.observed_low, row.observed_high) == pytest.approx(tuple(wilson))
        slope = LogisticRegression(C=np.inf, tol=1e-10).fit(odds, y[rows]).coef_.item()
        assert row.slope == pytest.approx(slope, rel=1e-5)
    assert (table.rows["all rows"], table.verdict["all rows"]) == (3000, "worse")
    assert table.calibration["all rows"].startswith("too low, too extreme and off in")


def test_rows_like_those_of_training_raise_no_alarm(model):
    found = aucopt.monitor(model, book(3, n=1000), "status").finding
    for words in ("stable", "No column has shifted", "no detectable change", "no fault detected"):
        assert words in found


@pytest.mark.draws
def test_the_command_gives_the_same_report(model, cli, root):
    model.save("model.json")
    book(2, shift=1).to_csv("later.csv", index=False, sep=";", decimal=",")
    words = ["--target", "status", "--time", "day", "--decimal", ","]
    done = cli("monitor", "model.json", "later.csv", *words, command="aucopt")
    assert done.out.endswith("Report: results/later-monitoring/report.html\n"), done.error
    expected = aucopt.monitor(model, book(2, shift=1), "status", time="day").summary()
    stored = pd.read_csv("results/later-monitoring/summary.csv")
    numbers = expected.select_dtypes("number")
    np.testing.assert_allclose(stored[numbers.columns], numbers)

    old = max(Path(shutil.copytree(root / "tests/fixtures/format_1", "old")).glob("runs/*"))
    assert "--reference" in cli("monitor", old, "old/loans.csv", command="aucopt").error
    done = cli("monitor", old, "old/loans.csv", "--reference", "old/loans.csv", command="aucopt")
    assert "PSI of 0.000" in done.out


def test_segments_are_monitored_without_labels():
    options = {"target": "status", "positive": "bad", "seeds": [0], "progress": False}
    model = aucopt.compare(book(0), ["logistic"], segment="city", **options).model()
    found = aucopt.monitor(model, book(1).drop(columns="status")).summary()
    assert found.rows.sum() == 2 * 3000  # All rows, and then each city's.


def test_a_segment_in_another_letter_case_is_compared_with_its_own_past():
    options = {"target": "status", "positive": "bad", "seeds": [0], "progress": False}
    model = aucopt.compare(book(0), ["logistic"], segment="city", **options).model()
    later = book(1)
    clean = aucopt.monitor(model, later).summary().select_dtypes("number")
    found = aucopt.monitor(model, later.assign(city=later.city.str.upper())).summary()
    pd.testing.assert_frame_equal(found.select_dtypes("number"), clean)


def test_censored_times_cannot_be_monitored_without_their_event():
    rows = book(0, 300).assign(months=lambda frame: np.exp(frame.z)).drop(columns="z")
    options = {"target": "months", "event": "status", "positive": "bad", "progress": False}
    model = aucopt.compare(rows, ["cox"], seeds=[0], **options).model()
    with pytest.raises(ValueError, match="need event; name that column"):
        aucopt.monitor(model, rows, event="")
