"""Whole studies of many classes and many labels, against scikit-learn and written-out sums."""

import by_hand
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import ClassifierChain
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import aucopt
from aucopt.core.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
NAMES, TAGS = ["ant", "bee", "cow", "=dog"], ["p", "q", "r"]


def animals(seed=0, n=360):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3)).round(1)
    odds = X @ [[1, -1, 0, 0], [0, 0.5, 1, -1], [0.3, 0, 0, 0]] + [0.7, 0, 0, -0.5]
    frame = pd.DataFrame(X, columns=[*"abc"])
    frame["kind"] = np.array(NAMES)[(odds + rng.gumbel(size=odds.shape)).argmax(axis=1)]
    frame[TAGS] = 1.0 * (odds[:, 1:] + rng.logistic(size=(n, 3)) > 0.5)
    frame.loc[rng.random(n) < 0.2, "q"] = np.nan
    return frame.assign(w=rng.choice([1, 2, 5], n), g=np.arange(n) // 2, s=np.arange(n) // 2 % 2)


FRAME = animals()
KINDS = {
    "ovr": {"target": "kind", "multi_class": "ovr"},
    "ovo": {"target": "kind", "multi_class": "ovo"},
    "labels": {"target": TAGS},
}
TREES = {"n_estimators": 8}
METHODS = [
    "logistic",
    "logistic_ovr",
    "pairwise_logistic",
    {"name": "lightgbm", **TREES},
    {"name": "pairwise_boosting", **TREES},
]


def compare(kind, methods=("logistic",), frame=FRAME, **options):
    options = {"seeds": [0], "progress": False, "keep": [*"abc"], **KINDS[kind], **options}
    return aucopt.compare(frame, list(methods), independent=True, **options)


@pytest.fixture(scope="module", params=KINDS)
def stored(request, tmp_path_factory):
    folder, roles = tmp_path_factory.mktemp("many"), {"weight": "w", "group": "g", "segment": "s"}
    compare(request.param, METHODS, seeds=range(3), folder=folder, histogram=False, **roles)
    return request.param, aucopt.load_study(folder)


def contrasts(kind, lines):
    """Of one run: the lines of each contrast, as two classes."""
    own = {name: rows.dropna(subset="label") for name, rows in lines.groupby("output")}
    if kind != "ovo":
        return [*own.values()]
    rows_of = {name: set(rows.row[rows.label == 1]) for name, rows in own.items()}
    return [own[a][own[a].row.isin(rows_of[a] | rows_of[b])] for a in own for b in own if a != b]


def runs_of(study, method):
    return [run for _, run in study.scores(method, part="test").groupby("seed")]


def mean_auc(kind, lines):
    return np.mean([by_hand.value(rows) for rows in contrasts(kind, lines)])


def test_the_means_and_the_verdict(stored):
    kind, study = stored
    summary = study.summary().set_index("objective")
    figures = {m: np.array([mean_auc(kind, r) for r in runs_of(study, m)]) for m in summary.index}
    ratio = study.runs().n_test.sum() / study.runs().n_train.sum()
    for method, row in summary.drop("logistic").iterrows():
        gains = figures[method] - figures["logistic"]
        assert [row.test_auc, row.difference] == pytest.approx(
            [figures[method].mean(), gains.mean()]
        )
        t = gains.mean() / np.sqrt((1 / 3 + ratio) * gains.var(ddof=1))
        assert row.p_nadeau_bengio == pytest.approx(2 * stats.t.sf(abs(t), 2) if gains.any() else 1)


def test_one_runs_interval_adds_a_groups_influences_over_the_contrasts(stored):
    kind, study = stored
    each = contrasts(kind, runs_of(study, "logistic")[0])
    moved = pd.concat([by_hand.influences(rows, metrics.roc_auc_score) for rows in each])
    moved = moved.groupby(level=0).sum() / len(each)
    own = study.model("logistic", seed=0).origin["test_interval"]
    error = (own["high"] - own["low"]) / 2 / 1.96
    assert 1 < error / np.sqrt(moved @ moved) < 1.12  # Student's t, and the small classes.


def test_each_class(stored):
    kind, study = stored
    table = study.per_class()
    assert set(table.output) == set(TAGS if kind == "labels" else NAMES)
    if kind == "ovo":
        means = table.groupby("objective").test_metric.mean()
        assert means.to_dict() == pytest.approx(
            dict(study.summary()[["objective", "test_auc"]].values)
        )
        return
    ratio, p_values = study.runs().n_test.sum() / study.runs().n_train.sum(), []
    for cell in table.query("objective != 'logistic'").itertuples():
        ours, base = (
            [run[run.output == cell.output].dropna(subset="label") for run in runs_of(study, name)]
            for name in (cell.objective, "logistic")
        )
        if cell.difference:
            gain = by_hand.interval(ours, base, ratio)
            assert [cell.difference, cell.low, cell.high] == pytest.approx(gain[:3])
        p_values.append(gain[3] if cell.difference else 1.0)
    assert list(table.p_holm.dropna()) == pytest.approx(by_hand.holm(p_values))


def test_segments_and_scores_made_elsewhere(stored):
    kind, study = stored
    cell = study.segments().query("objective == 'lightgbm'").iloc[0]
    inside = [run[run.segment == cell.segment] for run in runs_of(study, "lightgbm")]
    assert cell.test_metric == pytest.approx(np.mean([mean_auc(kind, run) for run in inside]))
    again = aucopt.compare_scores(study.scores(), multi_class=KINDS[kind].get("multi_class"))
    columns = ["test_auc", "difference", "low", "high"]
    found, expected = (s.summary().set_index("objective").sort_index() for s in (again, study))
    pd.testing.assert_frame_equal(found[columns], expected[columns])


def test_a_stored_model_gives_a_column_for_each(stored, cli):
    kind, study = stored
    FRAME.to_csv("new.csv", index=False)
    for folder, method in study.runs().query("seed == 0")[["folder", "objective"]].values:
        model, lines = aucopt.load_model(folder), runs_of(study, method)[0]
        scores = pd.DataFrame(model.decision_function(FRAME), columns=model.order).stack()
        assert scores[[*zip(lines.row, lines.output, strict=True)]].to_numpy() == pytest.approx(
            lines.score.to_numpy(), abs=1e-12
        )
    assert cli(folder, "new.csv", "-o", "out.csv", command="predict").code == 0
    names = TAGS if kind == "labels" else sorted(NAMES)
    assert list(pd.read_csv("out.csv")) == [f"score_{name}" for name in names]


def test_another_loss_is_on_the_same_model(stored):
    kind, study = stored
    report = study.report().with_suffix(".md").read_text()
    assert ("## By label" if kind == "labels" else "## By class") in report
    if kind != "labels":
        assert "| pairwise_logistic | standard features | logistic_ovr |" in report
        assert "| pairwise_boosting | trees | lightgbm |" not in report
    assert len(pd.read_csv(study.folder / "classes.csv")) == len(study.per_class())


def test_multinomial_regression_is_judged_by_its_probabilities():
    study = compare("ovo", [{"name": "logistic", "C": 1}], features="none")
    train, test = (FRAME.iloc[study.scores(part=part).row.unique()] for part in ("train", "test"))
    fit = LogisticRegression(tol=1e-9).fit(train[[*"abc"]], train.kind)
    chances = fit.predict_proba(test[[*"abc"]])
    expected = metrics.roc_auc_score(test.kind, chances, multi_class="ovo")
    assert study.summary().test_auc[0] == pytest.approx(expected, abs=1e-4)
    assert study.model().predict_proba(test) == pytest.approx(chances, abs=1e-4)
    assert test.kind.value_counts().to_dict() == round(0.3 * FRAME.kind.value_counts()).to_dict()
    assert study.refit().origin["training_rows"] == len(FRAME)


@pytest.mark.parametrize("kind", KINDS)
def test_a_pairwise_fit_minimises_the_written_out_sum(kind):
    study = compare(kind, ["pairwise_logistic"], FRAME[:90], features="none", weight="w")
    lines, model = study.scores(part="train"), study.model()
    name = model.order[1]
    each = [rows for rows in contrasts(kind, lines) if rows.output.iloc[0] == name]

    def loss(coef):
        total = 0
        for rows in each:
            scores, high = FRAME.loc[rows.row, [*"abc"]].to_numpy() @ coef, rows.label.values == 1
            pairs = np.outer(rows.weight[high], rows.weight[~high])
            total += np.average(np.logaddexp(0, scores[~high] - scores[high, None]), weights=pairs)
        return total / len(each) + 1e-3 / 2 * coef @ coef

    assert model.coef[3:6] == pytest.approx(optimize.minimize(loss, np.zeros(3)).x, abs=2e-3)


def test_the_estimators_take_classes_and_labels():
    X, marks = FRAME[[*"abc"]].to_numpy(), FRAME[TAGS].to_numpy()
    classes, labels = (aucopt.PairwiseHinge().fit(X, y) for y in (FRAME.kind, marks))
    known = ~np.isnan(marks[:, 1])
    alone = aucopt.PairwiseHinge().fit(X, FRAME.kind == classes.classes_[2])
    assert classes.decision_function(X)[:, 2] == pytest.approx(alone.decision_function(X))
    assert labels.coef_[1] == pytest.approx(alone.fit(X[known], marks[known, 1]).coef_[0])
    assert set(classes.predict(X)) == set(NAMES)


def test_users_own_classifiers_with_tuning_a_test_set_and_arrays():
    whole, later = FRAME.fillna(0), animals(1, 120).fillna(0)
    chain = ClassifierChain(LogisticRegression())
    methods = {
        "forest": RandomForestClassifier(5, random_state=0),
        "pipe": make_pipeline(StandardScaler(), aucopt.PairwiseLogistic()),
        "search": GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [5, 25]}, cv=2),
        "logistic": "logistic",
    }
    options = {"seeds": [0], "progress": False, "tune": True, "features": "none"}
    X, X_test = (frame[[*"abc"]] for frame in (whole, later))
    classes = aucopt.compare(
        (X, whole.kind), methods, test=(X_test, later.kind), multi_class="ovr", **options
    )
    labels = aucopt.compare(
        (X, whole[TAGS]), methods | {"chain": chain}, test=(X_test, later[TAGS[::-1]]), **options
    )
    assert set(classes.runs().status) == set(labels.runs().status) == {"ok"}
    chances = chain.fit(X.to_numpy(), whole[TAGS]).predict_proba(X_test.to_numpy())
    found = labels.summary().set_index("objective").test_auc["chain"]
    assert found == pytest.approx(metrics.roc_auc_score(later[TAGS], chances))
    assert classes.summary().test_auc.min() > 0.55


def test_a_rare_label_reaches_both_sides_and_an_empty_one_is_named():
    frame = FRAME.assign(p=1 * FRAME.index.isin([5, 50, 90]), r=0)
    with pytest.warns(UserWarning, match="'r' has no pair in a split's test rows"):
        study = compare("labels", frame=frame, seeds=range(5))
    counts = study.scores().query("output == 'p'").groupby(["seed", "part"]).label.sum()
    assert set(counts) == {1, 2}


def test_a_class_that_only_the_test_set_has_scores_at_chance():
    study = compare(
        "ovr", ["logistic", "pairwise_hinge"], FRAME.query("kind != 'bee'"), test=animals(1)
    )
    assert set(study.per_class().query("output == 'bee'").test_metric) == {0.5}


def test_a_leak_is_told_but_a_class_that_stands_apart_is_none():
    codes = pd.factorize(FRAME.kind)[0]
    table = aucopt.table_from_frame(FRAME[["a", "kind"]].assign(code=codes), **KINDS["ovr"])
    assert ["'code' alone tells the classes apart" in text for text in table.warnings] == [True]
    table = aucopt.table_from_frame(FRAME[["a", *TAGS]].assign(copy=FRAME.r), TAGS)
    assert "'copy' alone separates the classes for 'r'" in table.warnings[0]
    study = aucopt.compare("iris_species", ["logistic"], seeds=[0], progress=False)
    assert study.runs().warnings[0] == []


def test_the_commands(cli):
    FRAME.assign(p=FRAME.p.map({0: "0", 1: " 1 "})).to_csv("t.csv", index=False)
    words = ["t.csv", "--keep", "a,b,c", "objective=logistic,pairwise_hinge", "seed=0,1"]
    flags = [word for tag in TAGS for word in ("--target", tag)] + ["--independent"]
    assert "4 fitted" in cli("compare", *words, *flags, command="aucopt").out
    assert "4 reused" in cli("compare", *words, *flags, command="aucopt").out
    expected = compare("labels", seeds=[0, 1]).summary().test_auc[0]
    assert f"{expected:.4f}" in cli("results/t", command="report").out
    assert cli("results/t", "pairwise_hinge", command="refit").code == 0
    hydra = ["dataset=file", "dataset.path=t.csv", "dataset.keep=[a,b,c]", "objective=logistic"]
    assert "3 labels" in cli(*hydra, "dataset.target=[p,q,r]").out
    assert (
        "test one-against-one AUC"
        in cli(*hydra, "dataset.target=kind", "dataset.multi_class=ovo").out
    )


@pytest.mark.parametrize(
    ("kind", "change", "options", "message"),
    [
        ("ovr", {}, {"multi_class": None}, "positive.*multi_class.*ordered"),
        ("ovr", {}, {"multi_class": "all"}, "ovr, ovo|'ovr'"),
        ("ovr", {}, {"positive": "ant"}, "positive does not go with many classes"),
        ("ovr", {}, {"within": "g"}, "within does not go"),
        ("ovr", {"kind": ["elk", *FRAME.kind[1:]]}, {}, "only one row of 'elk'"),
        ("ovr", {"kind": ["elk"] * 3 + [*FRAME.kind[3:]]}, {"split": "kfold"}, "class, 'elk',"),
        ("ovr", {"kind": ["ant."] * 9 + [*FRAME.kind[9:]]}, {}, "only by punctuation"),
        ("ovr", {"kind": FRAME.p}, {}, "For two classes"),
        ("ovr", {"kind": None}, {}, "is empty"),
        ("ovo", {}, {"metric": "average_precision"}, "ROC curve"),
        ("labels", {"p": FRAME.p.replace(0, -1)}, {}, "Say which value"),
        ("labels", {"p": FRAME.p.replace(0, np.nan)}, {}, "'p' is either positive or empty"),
        ("ovr", {}, {"split": {"name": "holdout", "positive_share": 0.2}}, "cannot thin"),
        ("labels", {}, {"multi_class": "ovr"}, "does not go with many labels"),
        ("labels", {}, {"methods": [RandomForestClassifier()]}, "some are missing"),
        ("labels", {}, {"methods": [Ridge()]}, "is no classifier"),
    ],
)
def test_nothing_is_guessed(kind, change, options, message):
    with pytest.raises(InputError, match=message):
        compare(kind, frame=FRAME.assign(**change), **options)


def test_an_id_as_the_target_is_refused():
    frame = pd.DataFrame({"x": np.arange(5000) % 7, "id": np.arange(5000) // 2})
    with pytest.raises(InputError, match="2,500 values, and the limit is 1,000"):
        aucopt.compare(frame, target="id", multi_class="ovr")


def test_classes_that_are_numbers_are_in_the_order_of_their_values():
    frame = FRAME.assign(kind=FRAME.kind.map(dict(zip(NAMES, [10, -2, 9, -11], strict=True))))
    assert compare("ovr", frame=frame).model().classes == [-11, -2, 9, 10]


def test_the_matching_penalty_shrinks_as_the_pairwise_one_does():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 2))
    y = (
        rng.random((3000, 1)) > special.softmax(X @ [[0.2, 0, -0.2], [0] * 3], axis=1).cumsum(1)
    ).sum(1)
    methods = [{"name": name, "l2": 0.5} for name in ("logistic_ovr", "pairwise_logistic")]
    study = aucopt.compare((X, y), methods, multi_class="ovr", seeds=[0], progress=False)
    first, second = (study.model(method["name"]).coef for method in methods)
    assert first == pytest.approx(second, abs=0.005)


@pytest.mark.parametrize(
    ("change", "options"),
    [
        ({"p": FRAME.p > 0}, {}),
        ({"q": FRAME.q.fillna(-1)}, {"na_values": -1}),
        ({tag: FRAME[tag].map({0: "no", 1: "Yes"}) for tag in TAGS}, {"positive": "yes"}),
    ],
)
def test_labels_as_people_write_them(change, options):
    clean = aucopt.table_from_frame(FRAME, TAGS)
    written = aucopt.table_from_frame(FRAME.assign(**change), TAGS, **options)
    assert np.array_equal(written.target.marks, clean.target.marks)
    assert written.warnings == clean.warnings
