import numpy as np
import pandas as pd
import pytest
from scipy import stats

import aucopt

FIGURES = ["test_auc", "difference", "low", "high", "p_value", "p_holm", "ks"]
AT_A_HORIZON = {"event": "end", "positive": "ill", "competing": ["dead"], "horizon": 1}
METHODS = ["logistic", "pairwise_squared", "svm"]


def table(study):
    return study.summary().set_index(["dataset", "objective"]).sort_index()[FIGURES]


@pytest.fixture(scope="module")
def folded():
    return aucopt.compare(
        ["haberman", "iris", "ecoli3"], METHODS, split="kfold", seeds=[0, 1], progress=False
    )


@pytest.mark.parametrize("part", [None, "test"])
def test_a_studys_own_scores_give_its_figures(part, folded):
    again = aucopt.compare_scores(folded.scores(part=part))
    np.testing.assert_allclose(table(again), table(folded), atol=1e-12)


def test_the_scores_say_how_their_labels_are_read(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=150), "b": rng.normal(size=150)})
    risk = frame.a + rng.normal(size=150)
    grades = frame.assign(y=np.digitize(risk, [-0.8, 0.3]) - 1)
    lives = frame.assign(y=np.exp(-risk), end=rng.choice(["ill", "ill", "dead", "left"], 150))
    tables = {
        "grades": aucopt.table_from_frame(grades, "y", ordered=True),
        "classes": aucopt.table_from_frame(grades, "y", multi_class="ovo"),
        "lives": aucopt.table_from_frame(lives, "y", **AT_A_HORIZON),
    }
    methods = ["pairwise_squared", "pairwise_logistic"]
    columns = ["test_metric", "test_low", "difference", "low", "p_value"]
    for given in (tables, tables["lives"]):
        study = aucopt.compare(given, methods, seeds=[0], progress=False)
        study.scores().to_csv(tmp_path / "scores.csv", index=False)
        again = aucopt.compare_scores(pd.read_csv(tmp_path / "scores.csv"))
        found, right = (
            each.summary().set_index(["dataset", "objective"]) for each in (again, study)
        )
        pd.testing.assert_frame_equal(found[columns], right[columns])

    tested = lives.iloc[study.scores(methods[0], part="test").row]
    scores = {name: study.scores(name, part="test").score for name in methods}
    again = aucopt.compare_scores(scores, tested.y, **AT_A_HORIZON | {"event": tested.end})
    pd.testing.assert_frame_equal(again.summary()[columns], study.summary()[columns])


def test_variants_of_one_table_stay_one_table(folded):
    long = folded.scores(part="test")
    assert "variant_of" not in long
    twin = long.query("dataset == 'iris'").assign(dataset="twin", variant_of="iris")
    study = aucopt.compare_scores(pd.concat([long, twin]).query("seed == 0 and fold < 3"))
    assert study.across().datasets.max() == 3
    assert set(study.scores().dropna(subset="variant_of").dataset) == {"iris", "twin"}


def test_two_holdouts_without_n_train_are_not_taken_for_the_whole_table():
    """They test only half of the rows, so each would seem to train on fewer rows than it tests."""
    study = aucopt.compare("spambase", ["logistic", "svm"], seeds=range(2), progress=False)
    with pytest.warns(UserWarning, match="give it as n_train"):
        given = aucopt.compare_scores(study.scores(part="test"))
    assert given.runs().n_train[0] == pytest.approx(study.runs().n_train[0], rel=0.15)
    assert list(given.summary().test) == list(study.summary().test)
    np.testing.assert_allclose(table(given).high, table(study).high, atol=2e-4)


def test_n_train_stands_in_for_rows_that_were_never_tested(tmp_path):
    study = aucopt.compare("haberman", METHODS, seeds=range(3), progress=False)
    long = study.scores(part="test").sample(frac=1, random_state=0)
    long = long.assign(
        row="id" + long["row"].astype(str), label=long["label"].map({0: "no", 1: "yes"})
    )
    aucopt.compare_scores(
        long, n_train=int(study.runs().n_train[0]), positive="yes", folder=tmp_path
    )
    stored = aucopt.load_study(tmp_path)
    np.testing.assert_allclose(table(stored), table(study), atol=1e-12)
    assert "made elsewhere" in stored.report().read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda f: f.drop(index=[45, 47]),
            "b lacks 2 test rows that other methods score: '5', '7'",
        ),
        (
            lambda f: f.assign(label=f.label.mask(f.index == 43, 0)),
            "rows '3'. For the first, a has 1, b has 0",
        ),
        (lambda f: pd.concat([f, f[:1]]), "a scores the rows '0' twice"),
        (lambda f: f.assign(score=f.score.mask(f.index == 2)), "score is missing for row 2 of a"),
        (lambda f: f.drop(columns="row"), "lack 'row'"),
        (lambda f: f.assign(part="valid"), "part must be"),
        (lambda f: f.assign(competing=0), "goes with the column event"),
        (lambda f: f.assign(horizon=f.row), "one value for each dataset"),
    ],
)
def test_disagreement_is_named(change, message):
    one = pd.DataFrame({"row": range(40), "label": np.arange(40) % 2, "score": np.arange(40.0)})
    long = pd.concat([one.assign(objective="a"), one.assign(objective="b")], ignore_index=True)
    with pytest.raises(ValueError, match=message):
        aucopt.compare_scores(change(long))


def test_the_gains_over_tables(folded):
    aucs = folded.summary().pivot(index="dataset", columns="objective", values="test_auc")
    gains = (aucs["svm"] - aucs["logistic"]).to_numpy()
    row = folded.across().set_index("objective").loc["svm"]
    assert row.difference == pytest.approx(
        np.median((gains[:, None] + gains)[np.triu_indices(3)] / 2)
    )
    assert (row.p_value, row.ahead_on) == (stats.wilcoxon(gains).pvalue, (gains > 0).sum())
    with pytest.raises(ValueError, match="two different datasets"):
        aucopt.compare("iris", METHODS, seeds=[0], progress=False).across()
