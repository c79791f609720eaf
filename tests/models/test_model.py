import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import aucopt

LOANS = [
    "dataset=file",
    "dataset.path=loans.csv",
    "dataset.target=status",
    "dataset.positive=default",
    "histogram=false",
]


def own_scores(run):
    return pd.read_csv(run / "scores.csv", engine="pyarrow").sort_values("row")["score"].to_numpy()


def parsed(done):
    assert done.code == 0, done.error
    return pd.read_csv(io.StringIO(done.out), dtype={"id": str})


FEATURES = ["standard", "top_k features.k=3", "splines", "none", "quantile", "kernel", "binned"]


@pytest.mark.parametrize(
    ("objective", "features"),
    [
        *(("pairwise_hinge", features) for features in FEATURES),
        *(("logistic", features) for features in ("standard", "quantile", "kernel")),
        *(("pairwise_boosting", features) for features in ("standard", "none", "binned")),
        *(
            pytest.param(objective, FEATURES[k], marks=pytest.mark.slow)
            for objective, places in (
                ("logistic", (1, 2, 3, 6)),
                ("pairwise_boosting", (1, 2, 4, 5)),
            )
            for k in places
        ),
    ],
)
def test_a_model_gives_the_runs_own_scores(objective, features, loans, cli, records):
    loans.to_csv("loans.csv", index=False)
    assert cli(*LOANS, f"objective={objective}", *f"features={features}".split()).code == 0
    run = records()[0]["folder"]
    expected = own_scores(run)
    assert aucopt.load_model(run).decision_function(loans) == pytest.approx(expected, abs=1e-12)

    new = loans.assign(id=[f"{i:04}" for i in range(120)]).drop(columns="status").iloc[::-1, ::-1]
    new.rename(columns={"rate": " Rate"}).to_csv("new.csv", sep=";", index=False)
    scored = parsed(cli(run, "new.csv", "--id", "id", command="predict"))
    assert list(scored) == ["id", "score", "label", "probability"]
    assert list(scored["id"]) == list(new["id"])
    assert scored["score"].to_numpy() == pytest.approx(expected[::-1], abs=1e-12)


def test_threshold_and_calibration_of_a_final_model(loans, cli, records):
    loans.to_csv("loans.csv", index=False)
    cli(*LOANS, "split=none")
    model, y = (
        aucopt.load_model(records()[0]["folder"] / "model.json"),
        loans["status"] == "default",
    )
    assert model.predict_proba(loans)[:, 1].mean() == pytest.approx(y.mean(), abs=0.01)
    assert model.calibration["fitted_on"] == "held-out training folds"
    flagged = model.predict(loans) == "default"
    assert flagged[y].mean() - flagged[~y].mean() > records()[0]["metrics"]["ks"] - 0.1


def test_predicts_faults(loans, cli, records, tmp_path):
    loans.to_csv("loans.csv", index=False)
    cli(*LOANS, "objective=logistic")
    run = records()[0]["folder"]

    def predict(frame, *more):
        frame.to_csv("new.csv", index=False)
        return cli(run, "new.csv", *more, command="predict")

    assert "no column 'income', 'city'" in predict(loans[["rate", "status"]]).error
    assert "'high' in data row 1 of new.csv" in predict(loans.assign(rate="high")).error
    assert "unseen in training" in predict(loans.assign(city="Lima")).err
    assert "would be lost" in predict(loans, "--output", "new.csv").error
    assert "no model at" in cli(tmp_path, "new.csv", command="predict").error
    stored = json.loads((run / "model.json").read_text())
    (run / "model.json").write_text(json.dumps({**stored, "format_version": 99}))
    assert "Upgrade aucopt" in predict(loans).error
    (run / "model.json").write_text("{")
    assert "not a readable model" in predict(loans).error


def test_an_output_link_is_followed(root, cli, tmp_path):
    old = root / "tests/fixtures/format_1"
    (tmp_path / "link.csv").symlink_to("real.csv")
    cli(old / "runs/loans", old / "loans.csv", "--output", "link.csv", command="predict")
    assert len(pd.read_csv("real.csv")) == 30


def test_a_non_linear_run_says_that_it_has_no_model(cli, records):
    assert "No portable model" in cli("objective=boosting", "dataset=iris", "histogram=false").out
    assert "No portable model" in cli(records()[0]["folder"], "x.csv", command="predict").error


@pytest.mark.parametrize(
    "objective", ["pairwise_hinge", "logistic", "svm", "sampled_pairs", "partial_auc"]
)
def test_a_wide_libsvm_file(objective, cli, records):
    rng = np.random.default_rng(0)
    X = sparse.random_array((300, 50_000), density=4e-4, format="csr", rng=rng)
    y = rng.choice([-1, 1], 300)
    dump_svmlight_file(X, y, "wide", zero_based=False)
    dump_svmlight_file(X[:2], y[:2], "new", zero_based=False)
    wide = ["dataset=file", "dataset.path=wide", "histogram=false"]
    assert cli(*wide, f"objective={objective}").error == ""
    run = records()[0]["folder"]
    assert aucopt.load_model(run).encoding.centre is None
    scores = parsed(cli(run, "new", command="predict"))["score"].to_numpy()
    assert scores == pytest.approx(own_scores(run)[:2], abs=1e-12)


def test_predict_keeps_the_targets_type_and_every_id(loans, cli, records):
    loans = loans.assign(status=(loans["status"] == "default").astype(int), a=1, b=2)
    loans.to_csv("loans.csv", index=False)
    cli(*LOANS[:3], "histogram=false", "objective=logistic", "dataset.drop=[a,b]")
    run = records()[0]["folder"]
    assert (aucopt.load_model(run).predict(loans) == loans["status"]).mean() > 0.6
    assert list(parsed(cli(run, "loans.csv", "--id", "a", "--id", "b", command="predict")))[:2] == [
        "a",
        "b",
    ]


@pytest.mark.parametrize(
    ("change", "warning"),
    [({"rate": 600.0}, "far outside the training range"), ({"rate": np.nan}, "mostly empty")],
)
def test_new_rows_unlike_the_training_rows(change, warning, loans):
    model = aucopt.compare(
        loans, ["logistic"], target="status", positive="default", seeds=[0]
    ).model()
    with pytest.warns(UserWarning, match=warning):
        model.decision_function(loans.assign(**change))
