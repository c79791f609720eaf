"""What a credit modeller asks of a challenger."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

import aucopt

COLUMNS = ["income", "utilisation", "months_since_late"]


@pytest.fixture
def book(root):
    return pd.read_csv(root / "docs/examples/book.csv")


def compared(book, methods, **options):
    return aucopt.compare(
        book, methods, **{"target": "bad", "seeds": [0], "progress": False, **options}
    )


def test_an_existing_score_is_a_row_on_the_same_test_rows(book):
    study = compared(book, ["logistic"], scores="bureau", decreasing="bureau", baseline="bureau")
    ours, theirs = (study.scores(name, part="test") for name in ("logistic", "bureau"))
    assert list(ours["row"]) == list(theirs["row"])
    rows = book.iloc[theirs["row"]]
    expected = aucopt.delong_test(rows["bad"], ours["score"], -rows["bureau"])
    row = study.summary().set_index("objective").loc["logistic"]
    assert (row["difference"], row["p_value"]) == pytest.approx(
        (expected.difference, expected.p_value)
    )
    assert "bureau" not in study.model("logistic").columns


def test_scores_alone_are_compared_on_all_rows_and_never_turned(book):
    summary = compared(book, [], scores=["bureau", "utilisation"]).summary().set_index("objective")
    known = book.dropna()
    for name in ("bureau", "utilisation"):
        assert summary.test_auc[name] == pytest.approx(roc_auc_score(known["bad"], known[name]))
    assert summary.test_auc["bureau"] < 0.5


@pytest.mark.parametrize("features", ["standard", "quantile", "splines", "binned"])
def test_constraints_hold_against_the_data_and_beyond_its_range(features, book):
    methods = ["logistic", "pairwise_hinge", "pairwise_sigmoid", "lightgbm", "pairwise_boosting"]
    study = compared(
        book[:1200],
        methods,
        keep=COLUMNS,
        features=features,
        increasing=["income", "utilisation"],
        special={"months_since_late": [-9]},
        decreasing="months_since_late",
    )
    ranges = {"income": (-1e5, 4e5), "utilisation": (-1, 2), "months_since_late": (90, -8.5)}
    for method in methods:
        for column, ends in ranges.items():
            rows = book.iloc[[0] * 300].assign(**{column: np.linspace(*ends, 300)})
            with warnings.catch_warnings(action="ignore"):
                scores = study.model(method).decision_function(rows)
            assert np.diff(scores).min() >= -1e-12, (method, column)
            assert column == "income" or np.ptp(scores) > 0.1


def test_a_method_that_cannot_be_constrained_is_refused_by_name(book):
    with pytest.raises(ValueError, match="nelder_mead cannot keep its score monotone"):
        compared(book, ["nelder_mead"], increasing="utilisation")


def test_contributions_and_special_codes_in_raw_units(book):
    study = compared(
        book,
        ["logistic_unpenalised"],
        keep=COLUMNS,
        special={"months_since_late": [-9]},
        split="none",
    )
    coded = book["months_since_late"] == -9
    X = book[COLUMNS].assign(
        income=book["income"] / 1e4,
        months_since_late=book["months_since_late"] * ~coded,
        coded=coded,
    )
    expected = (
        LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
        .fit(X, book["bad"])
        .coef_[0]
    )
    found = study.contributions()
    assert list(found.groupby("column")["per_unit"].first()[COLUMNS]) == pytest.approx(
        expected[:3] / [1e4, 1, 1], rel=1e-3
    )
    months = found[found["column"] == "months_since_late"]
    assert months["value"].min() >= 0
    assert list(months["level"].dropna()) == ["-9"]


def test_segments_and_periods_on_a_split_at_a_date(book):
    study = compared(
        book,
        ["logistic", "svm"],
        drop="bureau",
        segment="channel",
        time="issued",
        split={"name": "time", "at": "2023-01-01"},
    )
    test = study.scores("svm", part="test")
    rows = book.iloc[test["row"]].assign(score=test["score"].to_numpy())
    assert list(test["row"]) == list(np.flatnonzero(book["issued"] >= "2023-01-01"))
    found = study.segments().query("objective == 'svm'").set_index("segment")
    quarter = pd.to_datetime(rows["issued"]).dt.to_period("Q").astype(str)
    for name, same in [*rows.groupby("channel"), *rows.groupby(quarter)]:
        interval = aucopt.delong_interval(same["bad"], same["score"])
        assert found.test_metric[name] == pytest.approx(roc_auc_score(same["bad"], same["score"]))
        assert found.test_low[name] == pytest.approx(interval.low, abs=0.005)
    assert len(found) == 7


def test_an_overfitting_model_is_calibrated_on_held_out_rows(book):
    deep = {
        "name": "lightgbm",
        "num_leaves": 64,
        "min_child_samples": 2,
        "learning_rate": 0.3,
        "n_estimators": 60,
    }
    study = compared(book, [deep], keep=COLUMNS, review=True)
    row, rows = study.summary().iloc[0], book.iloc[study.scores(part="test")["row"]]
    assert row["train_auc"] > 0.99
    assert row["brier"] == pytest.approx(
        brier_score_loss(rows["bad"], study.model().predict_proba(rows)[:, 1])
    )
    assert row["brier"] < rows["bad"].var()
    bands = study.bands()
    assert (bands["rows"].sum(), bands["captured"].iloc[-1]) == (len(rows), 1)
    assert bands["rows"] @ bands["bad_rate"] == pytest.approx(rows["bad"].sum())


def test_the_final_model_knows_its_origin(book, cli):
    book.to_csv("book.csv", index=False)
    study = compared(
        "book.csv",
        ["pairwise_logistic", "boosting"],
        keep=COLUMNS,
        seeds=[0, 1],
        folder="s",
        histogram=False,
    )
    model = aucopt.load_model(
        cli("s", "pairwise_logistic", command="refit").out.split("Model: ")[1].strip()
    )
    assert model.origin["training_rows"] == len(book)
    assert model.origin["test_auc"] == pytest.approx(
        study.summary().set_index("objective").test_auc["pairwise_logistic"]
    )
    assert model.coef == study.refit("pairwise_logistic").coef
    assert "no model that could be stored" in cli("s", "boosting", command="refit").error
    assert "Choose from" in cli("s", "nothing", command="refit").error
    book[1:].to_csv("book.csv", index=False)
    assert "has changed" in cli("s", "pairwise_logistic", command="refit").error


def test_scikit_learn_calibrates_our_estimators(book):
    X, y = book[["utilisation"]], book["bad"]
    model = CalibratedClassifierCV(aucopt.PairwiseHinge()).fit(X, y)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.005)
